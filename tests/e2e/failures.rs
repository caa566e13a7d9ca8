//! The application runs on, whatever becomes of the server or of a compilation.

use rustix::process::Signal;
use tempfile::TempDir;

use crate::support::{BUSY_RESULT, Jdk, Process, Server, eventually, root};

const BUSY: &[&str] = &["-Xbatch", "scenarios.Busy"];

fn socket_in(folder: &TempDir) -> String {
    format!("unix://{}/socket", folder.path().display())
}

fn endless() -> String {
    root().join("examples/Endless.java").display().to_string()
}

/// Has `scenarios.Busy` do one more round.
fn work(jvm: &mut Process, rounds: &mut usize) {
    jvm.send_line();
    *rounds += 1;
    assert_eq!(jvm.line(*rounds), BUSY_RESULT);
}

#[test]
fn without_a_server_there_is_one_warning() {
    let folder = TempDir::new().unwrap();
    let url = socket_in(&folder);
    for jdk in Jdk::all() {
        let mut jvm = jdk.jvm(&url).lenient();
        let ended = jvm.run(BUSY).succeeded().said(&[&url]);
        assert_eq!((ended.stdout.trim(), ended.stderr.lines().count()), (BUSY_RESULT, 1), "{ended:?}");
        assert_eq!(jvm.report().installed, 0);
        jdk.jvm(&url).run(BUSY).failed().said(&[&url]);
    }
}

#[test]
fn code_outlives_its_server() {
    for jdk in Jdk::all() {
        let server = Server::start(&[]);
        let mut jvm = jdk.jvm(&server.url).lenient();
        let mut process = jvm.start(BUSY);
        assert_eq!(process.line(0), BUSY_RESULT);
        drop(server);
        let mut rounds = 0;
        work(&mut process, &mut rounds);
        work(&mut process, &mut rounds);
        let ended = process.end().succeeded();
        assert_eq!(ended.stderr.lines().count(), 1, "{ended:?}");
        assert!(jvm.report().installed > 0);
    }
}

#[test]
fn hot_methods_reach_a_server_that_starts_late() {
    for jdk in Jdk::all() {
        let folder = TempDir::new().unwrap();
        let mut jvm = jdk.jvm(&socket_in(&folder)).lenient();
        let mut process = jvm.start(BUSY);
        assert_eq!(process.line(0), BUSY_RESULT);
        let server = Server::start_at(&socket_in(&folder), &[]);
        let mut rounds = 0;
        eventually("code for a method that was hot before", || {
            work(&mut process, &mut rounds);
            std::thread::sleep(std::time::Duration::from_millis(300));
            (server.installed("scenarios.Busy::word") > 0).then_some(())
        });
        process.end().succeeded();
    }
}

#[test]
fn a_server_that_has_frozen_holds_up_neither_the_program_nor_its_exit() {
    for jdk in Jdk::all() {
        let server = Server::start(&[]);
        let mut jvm = jdk.jvm(&server.url).lenient();
        let mut process = jvm.start(&["scenarios.Busy"]);
        server.process.logged("session started");
        server.process.signal(Signal::STOP);
        let mut rounds = 0;
        (0..3).for_each(|_| work(&mut process, &mut rounds));
        process.end().succeeded();
    }
}

#[test]
fn a_panic_fails_one_method_or_in_strict_mode_the_jvm() {
    let server = Server::start(&["filter.panic=scenarios.Busy::mix"]);
    for jdk in Jdk::all() {
        let mut jvm = jdk.jvm(&server.url).lenient();
        assert_eq!(jvm.run(BUSY).succeeded().stdout.trim(), BUSY_RESULT);
        let report = jvm.report();
        assert!(report.refused["panic"] == 1 && report.installed > 5, "{report:?}");
        jdk.jvm(&server.url).run(BUSY).failed().said(&["panic", "Busy"]);
    }
    assert!(server.process.logged("a compilation failed").contains("scenarios.Busy::mix"));
}

#[test]
fn a_method_over_the_budget_is_refused_alone() {
    let server = Server::start(&["compiler.node_budget=40"]);
    let mut jvm = Jdk::any().jvm(&server.url);
    assert_eq!(jvm.run(BUSY).succeeded().stdout.trim(), BUSY_RESULT);
    let report = jvm.report();
    assert!(report.refused["too_large"] > 0 && report.installed > 0, "{report:?}");
}

#[test]
fn a_running_loop_is_not_entered_with_values_on_the_operand_stack() {
    let server = Server::start(&["filter.only=scenarios.StackedLoops::*"]);
    for jdk in Jdk::all() {
        let mut jvm = jdk.jvm(&server.url);
        let output = jvm.run(&["-Xbatch", "scenarios.StackedLoops"]).succeeded().stdout;
        assert_eq!(output.trim(), "3000000150000 sum=900000");
        assert_eq!(jvm.report().refused["osr_entry"], 2);
    }
}

#[test]
fn a_compilation_over_the_time_limit_is_refused_and_the_limit_named() {
    let server = Server::start(&["compiler.time_limit=0s"]);
    let mut jvm = Jdk::any().jvm(&server.url);
    assert_eq!(jvm.run(BUSY).succeeded().stdout.trim(), BUSY_RESULT);
    let report = jvm.report();
    assert!(report.refused["too_slow"] > 0 && report.installed == 0, "{report:?}");
    server.process.logged("which is compiler.time_limit");
}

#[test]
fn a_message_over_the_limit_ends_the_session_and_names_the_limit() {
    let server = Server::start(&["server.max_message_size=8KiB"]);
    let ended = Jdk::any().jvm(&server.url).lenient().run(BUSY).succeeded().said(&["too large", "8192"]);
    assert_eq!(ended.stdout.trim(), BUSY_RESULT);
}

#[test]
fn a_shim_under_an_unsupported_collector_compiles_nothing() {
    let server = Server::start(&[]);
    for jdk in Jdk::all() {
        for collector in ["ZGC", "ShenandoahGC"] {
            let ended = jdk.jvm(&server.url).lenient().run(&[&format!("-XX:+Use{collector}"), "scenarios.Busy"]);
            let ended = ended.succeeded();
            assert_eq!(ended.stdout.lines().last(), Some(BUSY_RESULT), "{ended:?}");
            // For some of these HotSpot itself turns JVMCI off, so that the shim never starts.
            if ended.stdout.contains("selected GC does not support JVMCI") {
                assert_eq!(ended.stderr, "");
            } else {
                assert_eq!(ended.stderr.lines().count(), 1, "{ended:?}");
                ended.said(&["runs on C1 code", &format!("-XX:+Use{collector}")]);
            }
        }
    }
    assert_eq!(server.final_status()["requests"], 0);
}

#[test]
fn a_jvm_that_falls_silent_loses_its_session_and_later_gets_another() {
    let server = Server::start(&["server.keepalive=1s"]);
    let mut jvm = Jdk::any().jvm(&server.url).lenient();
    let process = jvm.start(&[&endless()]);
    eventually("code", || (server.installed("Endless$Collatz") > 0).then_some(()));
    process.signal(Signal::STOP);
    server.final_status();
    let before = server.installed("Endless$Collatz");
    process.signal(Signal::CONT);
    eventually("more code", || (server.installed("Endless$Collatz") > before).then_some(()));
}

#[test]
fn a_jvm_moves_on_when_its_server_stops_or_is_killed() {
    let folder = TempDir::new().unwrap();
    let mut jvm = Jdk::any().jvm(&socket_in(&folder)).lenient();
    let process = jvm.start(&[&endless()]);
    for signal in [Signal::TERM, Signal::KILL, Signal::TERM] {
        let server = Server::start_at(&socket_in(&folder), &[]);
        eventually("code", || (server.installed("Endless$Collatz") > 0).then_some(()));
        server.process.signal(signal);
        assert_eq!(server.process.wait().status.success(), signal == Signal::TERM);
    }
    assert!(process.stderr().lines().count() <= 3, "{}", process.stderr());
}
