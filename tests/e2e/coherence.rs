//! The JVM changes under what the server has cached. `scenarios.Coherence` checks the results.

use crate::support::{BUSY_RESULT, Jdk, Report, Server};

fn play(scenario: &str, options: &[&str], settings: &[&str], judge: impl Fn(&Report, &Server)) {
    for jdk in Jdk::all() {
        let server = Server::start(settings);
        let mut jvm = jdk.jvm(&server.url).steered();
        jvm.command.args(options);
        let ended = jvm.run(&["scenarios.Coherence", scenario, &server.process.id().to_string()]).succeeded();
        assert!(ended.stdout.ends_with("coherent\n"), "{ended:?}");
        server.final_status();
        judge(&jvm.report(), &server);
    }
}

fn was_stale(report: &Report, _: &Server) {
    assert!(report.stale > 0, "{report:?}");
}

/// So that no other request waits for the frozen server, and holds the scenario up.
const ONLY_CALLER: &[&str] = &["-XX:CompileCommand=compileonly,*::getAsInt"];

#[test]
fn a_subclass_is_loaded_between_request_and_installation() {
    play("subclassLoadedBeforeInstallation", ONLY_CALLER, &[], was_stale);
}

#[test]
fn a_class_is_unloaded_during_a_compilation_that_uses_it() {
    play("subclassUnloadedBeforeInstallation", ONLY_CALLER, &[], |_, server| {
        assert!(server.installed("Caller::getAsInt") >= 4);
    });
}

#[test]
fn a_class_of_the_same_name_takes_anothers_place_many_times() {
    play("sameNameWithAnotherLayout", &[], &[], |_, server| assert!(server.installed("Shifting::getAsInt") >= 40));
}

#[test]
fn classes_of_one_name_keep_their_own_statics_in_one_method() {
    play("namesakesInlinedIntoOneMethod", &[], &[], |_, server| {
        let line = server.compilations("scenarios.Coherence$Namesakes::sum").pop().unwrap();
        assert!(line.contains(" inlined=4 "), "{line}");
    });
}

#[test]
fn an_agent_keeps_redefining_an_inlined_method() {
    play("inlinedMethodKeepsBeingRedefined", &[], &[], |report, server| {
        was_stale(report, server);
        let line = server.compilations("Caller::getAsInt").pop().unwrap();
        assert!(line.contains("outcome=installed") && line.contains(" inlined=1 "), "{line}");
    });
}

#[test]
fn a_cache_that_evicts_all_the_time_costs_only_queries() {
    let tiny = ["cache.session_size=8KiB", "cache.bytecode_size=1KiB", "cache.class_table_size=8KiB"];
    play("sameNameWithAnotherLayout", &[], &tiny, |report, _| {
        assert!(report.round_trips > 2 * report.requests && report.refused.is_empty(), "{report:?}");
    });
}

#[test]
fn different_jvms_share_a_server_and_equal_bodies() {
    let server = Server::start(&[]);
    let layouts = [["-XX:+UseG1GC", "-XX:+UseCompressedOops"], ["-XX:+UseSerialGC", "-XX:-UseCompressedOops"]];
    let mut jvms: Vec<_> = Jdk::all().iter().flat_map(|jdk| layouts.map(|it| (jdk.jvm(&server.url), it))).collect();
    let running: Vec<_> =
        jvms.iter_mut().map(|(jvm, [gc, oops])| jvm.start(&[gc, oops, "-Xbatch", "scenarios.Busy"])).collect();
    running.iter().for_each(|process| assert_eq!(process.line(0), BUSY_RESULT));
    let status = server.status();
    assert_eq!(status["sessions"].as_array().unwrap().len(), jvms.len());
    assert!(status["bodies"]["shared"].as_u64().unwrap() > 10, "{status}");
    running.into_iter().for_each(|process| _ = process.end().succeeded());
    assert!(jvms.iter().all(|(jvm, _)| jvm.report().installed > 5));
}
