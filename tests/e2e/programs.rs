//! Runs each program of `tests/java/programs` with `tests/check`.

use crate::support::{Jdk, run};

const WIDE: &str = "-XX:-UseCompressedOops";
/// A heap so far up that compressed references need a base.
const BASED: &str = "-XX:HeapBaseMinAddress=40g";

/// Between them the JDKs pair each collector with each form of reference. Any one of them has all six.
fn layouts(jdk: &Jdk) -> [Vec<&'static str>; 3] {
    let [g1, parallel, serial] = ["-XX:+UseG1GC", "-XX:+UseParallelGC", "-XX:+UseSerialGC"];
    match jdk.version {
        17 => [vec![g1], vec![parallel, WIDE], vec![serial, BASED]],
        21 => [vec![parallel], vec![serial, WIDE], vec![g1, BASED]],
        _ => [vec![serial], vec![g1, WIDE], vec![parallel, BASED, "-XX:+UseCompactObjectHeaders"]],
    }
}

pub fn check(jdk: &Jdk, options: &[&str], program: &str) {
    let ended = run(jdk.script("check").args(options).arg(program)).succeeded();
    assert!(ended.stdout.contains(" checks hold"), "{ended:?}");
}

/// Deals slow cases out among the JDKs. A JDK that is tested alone gets them all.
pub fn dealt<T>(cases: impl IntoIterator<Item = T>) -> impl Iterator<Item = (&'static Jdk, T)> {
    Jdk::all().iter().cycle().zip(cases)
}

macro_rules! programs {
    (dealt: $($test:ident $program:literal),*) => {$(
        #[test]
        fn $test() {
            dealt(0..3).for_each(|(jdk, layout)| check(jdk, &layouts(jdk)[layout], $program));
        }
    )*};
    ($layouts:literal: $($test:ident $program:literal),*) => {$(
        #[test]
        fn $test() {
            for jdk in Jdk::all() {
                layouts(jdk)[..$layouts].iter().for_each(|options| check(jdk, options, $program));
            }
        }
    )*};
}

// These hardly touch the heap, so one layout for each JDK is enough.
programs!(1: integers "Integers", floating_point "FloatingPoint", control_flow "ControlFlow");
programs!(1: rare_bytecodes "RareBytecodes", dynamic_constants "DynamicConstants", assumptions "Assumptions");
programs!(1: reshaping "Reshaping", ciphers "Ciphers", vectors "Vectors");
programs!(1: folding "Folding", litmus "Litmus", exhaustion "Exhaustion");

programs!(dealt: calls "Calls", exceptions "Exceptions", loops "Loops", handles "Handles", intrinsics "Intrinsics");
programs!(dealt: array_access "ArrayAccess", type_checks "TypeChecks");
programs!(dealt: unsafe_access "UnsafeAccess", escapes "Escapes");

programs!(3: fields "Fields", monitors "Monitors");

#[test]
fn collector() {
    for jdk in Jdk::all() {
        for layout in layouts(jdk) {
            let verified = [&layout[..], &["-XX:+VerifyBeforeGC", "-XX:+VerifyDuringGC", "-Xmn8m"]].concat();
            check(jdk, &verified, "Collector");
        }
    }
}

#[test]
fn virtual_threads_where_there_are_any() {
    for jdk in Jdk::all().iter().filter(|jdk| jdk.version >= 21) {
        layouts(jdk).iter().for_each(|options| check(jdk, options, "VirtualThreads"));
    }
}

#[test]
fn options_that_change_what_code_has_to_do() {
    for jdk in Jdk::all() {
        let other_locking = if jdk.version == 17 { "-XX:+UseBiasedLocking" } else { "-XX:LockingMode=0" };
        check(jdk, &[other_locking, "-XX:+PreserveFramePointer"], "Monitors");
        check(jdk, &["-XX:-UseTLAB", "-XX:ObjectAlignmentInBytes=16", "-XX:-UseCompressedClassPointers"], "Fields");
    }
    for jdk in Jdk::all().iter().filter(|jdk| jdk.version >= 25) {
        check(jdk, &["-XX:+UseObjectMonitorTable", "-XX:DiagnoseSyncOnValueBasedClasses=2"], "Monitors");
    }
    check(Jdk::any(), &["-XX:-ReduceInitialCardMarks", "-XX:+VerifyBeforeGC", "-Xmn8m"], "Collector");
    check(Jdk::any(), &["-XX:UseAVX=0", "-XX:UseSSE=2", "-XX:-UsePopCountInstruction"], "Intrinsics");
    for narrow_vectors in ["-XX:UseAVX=0", "-XX:UseAVX=1"] {
        check(Jdk::any(), &[narrow_vectors], "Vectors");
    }
}

#[test]
fn what_the_compiler_believes_is_true() {
    let programs = ["Integers", "Loops", "Reshaping", "Escapes", "TypeChecks", "ArrayAccess"];
    for (jdk, program) in dealt(programs) {
        run(jdk.script("check").env("JITSERVER__COMPILER__STRESS", "loads").arg(program)).succeeded();
    }
}

#[test]
fn a_hostile_vm_changes_no_result() {
    for (jdk, program) in dealt(["Escapes", "Fields", "Calls"]) {
        let options =
            [format!("-javaagent:{}", jdk.built("agent.jar")), format!("-Dharness.hostile=programs.{program}")];
        run(jdk.script("check").env("JITSERVER__COMPILER__STRESS", "hostile").args(options).arg(program)).succeeded();
    }
}
