//! Runs each program of `tests/java/cases`: a whole application that once went wrong, and that prints `ok`.
//!
//! Its first line has the JDKs and the options, as in `// jdk 21 -Xbatch` or `// jdk 17-17`. Its second names the methods
//! that must get the server's code, after `// compiles`, or that must be asked for but get none, after `// postpones` or `// refuses`. Or it is
//! `// no server`. A line that starts with `// setting` has one for the server.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::support::{Jdk, Server, command, root, run};

fn run_case(name: &str, more_options: &[&str]) {
    let file = root().join(format!("tests/java/cases/{name}.java"));
    let source = fs::read_to_string(&file).unwrap();
    let mut header = source.lines().map(|line| line.split_whitespace().skip(1).collect::<Vec<_>>());
    let (first, second) = (header.next().unwrap().split_off(1), header.next().unwrap());
    let (verb, methods) = second.split_first().unwrap();
    let logged = if *verb == "compiles" { "installed" } else { "no code for" };
    let settings = Vec::from_iter(source.lines().filter_map(|line| line.strip_prefix("// setting ")));
    let (oldest, newest) = first[0].split_once('-').unwrap_or((first[0], "99"));
    let versions = oldest.parse().unwrap()..=newest.parse().unwrap();
    for jdk in Jdk::all().iter().filter(|jdk| versions.contains(&jdk.version)) {
        let (classes, server) = (TempDir::new().unwrap(), Server::start(&settings));
        let class_path = format!("{}:{}", classes.path().display(), jdk.built("classes"));
        let mut javac = command(jdk.home.join("bin/javac"));
        javac.arg("-sourcepath").arg(root().join("tests/java/helpers"));
        javac.args(["-J-Xmx256m", "-J-XX:TieredStopAtLevel=1", "-cp", &class_path, "-d"]).args([classes.path(), &file]);
        run(&mut javac).succeeded();

        let has_server = methods != ["server"];
        let mut jvm = if has_server { jdk.jvm(&server.url) } else { jdk.jvm("unix:///nonexistent").lenient() };
        jvm.command.env("JITSERVER_LOG", "jitserver=debug").args(["-Xmx512m", "-cp", &class_path]).args(&first[1..]);
        if source.contains("harness.Agent") {
            jvm.command.arg(format!("-javaagent:{}", jdk.built("agent.jar")));
        }
        if source.contains("void premain(") {
            jvm.command.arg(format!("-javaagent:{}", agent_jar(jdk, classes.path(), name).display()));
        }
        let ended = jvm.run(&[more_options, &[name]].concat()).succeeded();
        assert!(ended.stdout.lines().any(|line| line == "ok"), "on {}: {ended:?}", jdk.version);
        for method in methods.iter().filter(|_| has_server) {
            assert!(ended.stderr.contains(&format!("{logged} {method}(")), "no {method} on {}: {ended:?}", jdk.version);
        }
    }
}

/// For a case that is its own agent. The jar has only a manifest, since the classes are on the class path.
fn agent_jar(jdk: &Jdk, folder: &Path, class: &str) -> PathBuf {
    let manifest = folder.join("agent.mf");
    fs::write(&manifest, format!("Premain-Class: {class}\n")).unwrap();
    let jar = folder.join("agent.jar");
    let mut tool = command(jdk.home.join("bin/jar"));
    run(tool.args(["-J-Xmx64m", "--create", "--file"]).arg(&jar).arg("--manifest").arg(manifest)).succeeded();
    jar
}

/// Under checked JNI the shim needs an array on the Java heap to pin anything.
#[test]
fn checked_heap_full() {
    run_case("HeapFull", &["-Xcheck:jni"]);
}

macro_rules! cases {
    ($($test:ident $name:literal,)*) => {
        $(#[test] fn $test() { run_case($name, &[]) })*

        #[test]
        fn every_case_is_listed() {
            assert_eq!(fs::read_dir(root().join("tests/java/cases")).unwrap().count(), [$($name),*].len());
        }
    };
}

cases! {
    abandoned_executors "AbandonedExecutors",
    abandoned_threads "AbandonedThreads",
    agent_init_link "AgentInitLink",
    alloc_event_lost "AllocEventLost",
    alloc_event_on_compiler "AllocEventOnCompiler",
    arena_closed_in_allocation "ArenaClosedInAllocation",
    arena_closed_in_copy "ArenaClosedInCopy",
    arena_closed_in_sunk "ArenaClosedInSunk",
    arena_closed_in_throw "ArenaClosedInThrow",
    array_initializes "ArrayInitializes",
    arrivals_leak "ArrivalsLeak",
    blackhole_kept "BlackholeKept",
    boot_nest_host "BootNestHost",
    borrowed_poll "BorrowedPoll",
    box_cache_broken "BoxCacheBroken",
    box_cache_hook "BoxCacheHook",
    box_cache_loads "BoxCacheLoads",
    box_cache_oom "BoxCacheOom",
    checked_jni_alloc_event "CheckedJniAllocEvent",
    clone_finalizer "CloneFinalizer",
    clone_tiny "CloneTiny",
    commit_overload "CommitOverload",
    compress_rereads "CompressRereads",
    critical_no_poll "CriticalNoPoll",
    dead_class "DeadClass",
    debugger_write_lost "DebuggerWriteLost",
    deep_array_class "DeepArrayClass",
    deep_hierarchy "DeepHierarchy",
    disabled_intrinsic "DisabledIntrinsic",
    equals_itself "EqualsItself",
    error_class_hook "ErrorClassHook",
    evicted_values "EvictedValues",
    fake_clock "FakeClock",
    far_element "FarElement",
    fence_body "FenceBody",
    fence_lost "FenceLost",
    fence_on_holder "FenceOnHolder",
    field_poisons "FieldPoisons",
    filler_class "FillerClass",
    finalized_twice "FinalizedTwice",
    folded_offset "FoldedOffset",
    half_float_nan "HalfFloatNaN",
    heap_full "HeapFull",
    hidden_implementer "HiddenImplementer",
    hoist_from_constant "HoistFromConstant",
    inherited_finalizer "InheritedFinalizer",
    init_barrier "InitBarrier",
    init_link_hook "InitLinkHook",
    init_oom "InitOom",
    jsr_last "JsrLast",
    late_link "LateLink",
    length_before_alloc "LengthBeforeAlloc",
    loader_thread "LoaderThread",
    long_handler "LongHandler",
    loop_around_subroutine "LoopAroundSubroutine",
    loop_drops_local "LoopDropsLocal",
    many_invariants "ManyInvariants",
    many_null_checks "ManyNullChecks",
    math_call_no_poll "MathCallNoPoll",
    max_stack "MaxStack",
    metaspace_poisons "MetaspacePoisons",
    nested_ret "NestedRet",
    nested_virtual "NestedVirtual",
    new_class "NewClass",
    object_constructor "ObjectConstructor",
    object_init_deopt "ObjectInitDeopt",
    oom_finally "OomFinally",
    oom_multi_array "OomMultiArray",
    oom_unreported "OomUnreported",
    oom_virtual "OomVirtual",
    osr_catch_fails "OsrCatchFails",
    osr_catch_local "OsrCatchLocal",
    osr_drops_locals "OsrDropsLocals",
    osr_exit_local "OsrExitLocal",
    osr_locks_at_zero "OsrLocksAtZero",
    osr_locks_in_copy "OsrLocksInCopy",
    osr_other_locks "OsrOtherLocks",
    osr_stack_copy "OsrStackCopy",
    osr_stale_local "OsrStaleLocal",
    osr_stop_local "OsrStopLocal",
    osr_swapped_exit "OsrSwappedExit",
    outage_leak "OutageLeak",
    own_bias "OwnBias",
    pad_drops_object "PadDropsObject",
    pool_array_poisons "PoolArrayPoisons",
    preload_circular "PreloadCircular",
    preload_poisons_box "PreloadPoisonsBox",
    private_hides_default "PrivateHidesDefault",
    probe_exits "ProbeExits",
    queued_reference "QueuedReference",
    refers_to_pins "RefersToPins",
    refused_link_loads "RefusedLinkLoads",
    relock_order "RelockOrder",
    ret_before_store "RetBeforeStore",
    ret_other_address "RetOtherAddress",
    retransformed_link "RetransformedLink",
    second_app_loader "SecondAppLoader",
    select_range "SelectRange",
    shadowed_abstract "ShadowedAbstract",
    sink_narrow_store "SinkNarrowStore",
    skipped_intrinsic "SkippedIntrinsic",
    stable_alias "StableAlias",
    stable_alias_in_list "StableAliasInList",
    stale_element "StaleElement",
    stale_final "StaleFinal",
    stale_method "StaleMethod",
    stale_result "StaleResult",
    stop_lost "StopLost",
    stop_throwing "StopThrowing",
    stripped_record "StrippedRecord",
    stubs_no_room "StubsNoRoom",
    super_of_interface "SuperOfInterface",
    supplier_no_poll "SupplierNoPoll",
    throw_null "ThrowNull",
    thrown_poisons "ThrownPoisons",
    top_on_stack "TopOnStack",
    trivial_tree "TrivialTree",
    truncated_file "TruncatedFile",
    trusted_string "TrustedString",
    two_java_classes "TwoJavaClasses",
    two_latch_wrap "TwoLatchWrap",
    unblessed_link "UnblessedLink",
    unlinked_handle "UnlinkedHandle",
    unsafe_header_byte "UnsafeHeaderByte",
    unused_huge_array "UnusedHugeArray",
    wrapped_oom "WrappedOom",
    zero_step "ZeroStep",
    zero_step_plan "ZeroStepPlan",
}
