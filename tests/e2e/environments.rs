//! JVMs as people run them: large heaps, small code caches, archives, recorders, debuggers and old processors.

use rustix::process::Signal;
use tempfile::TempDir;

use crate::programs::{check, dealt};
use crate::support::{BUSY_RESULT, Jdk, Process, Server, command, jitserver, run};

/// Parallel puts new objects at the top of the heap's range, where a compressed reference has its high bits set.
#[test]
fn heaps_on_both_sides_of_the_limits_of_compression() {
    for (jdk, heap) in dealt(["-Xmx3900m", "-Xmx4200m", "-Xmx31g", "-Xmx33g"]) {
        check(jdk, &[heap, "-Xms32m", "-XX:HeapBaseMinAddress=128m", "-XX:+UseParallelGC"], "Escapes");
    }
}

#[test]
fn a_full_code_cache_leaves_the_program_running() {
    for jdk in Jdk::all() {
        let server = Server::start(&[]);
        let mut jvm = jdk.jvm(&server.url).steered();
        let mut process =
            jvm.start(&["-XX:+BackgroundCompilation", "-XX:ReservedCodeCacheSize=32m", "scenarios.FullCache"]);
        process.printed("connected");
        server.process.signal(Signal::STOP);
        process.send_line();
        process.printed("full");
        server.process.signal(Signal::CONT);
        process.logged("the code cache is full");
        process.send_line();
        let ended = process.end().succeeded();
        assert!(ended.stdout.contains("\n1056\n") && ended.stdout.contains(BUSY_RESULT), "{ended:?}");
        assert!(jvm.report().refused["code_cache_full"] > 0);
    }
}

#[test]
fn classes_may_come_from_an_archive_or_not() {
    for jdk in Jdk::all() {
        let (server, folder) = (Server::start(&[]), TempDir::new().unwrap());
        let [jar, archive] = ["busy.jar", "busy.jsa"].map(|name| folder.path().join(name).display().to_string());
        let pack = ["--create", "--file", &jar, "-C", &jdk.built("classes"), "scenarios"];
        run(command(jdk.home.join("bin/jar")).args(pack)).succeeded();
        let busy = |options: &[&str]| {
            let mut jvm = jdk.jvm(&server.url);
            let ended = jvm.run(&[options, &["-cp", &jar, "-Xbatch", "scenarios.Busy"]].concat()).succeeded();
            assert!(ended.stdout.contains(BUSY_RESULT) && jvm.report().installed > 5, "{ended:?}");
            ended.stdout
        };
        busy(&["-Xshare:off"]);
        busy(&[&format!("-XX:ArchiveClassesAtExit={archive}")]);
        let loaded = busy(&["-Xshare:on", &format!("-XX:SharedArchiveFile={archive}"), "-Xlog:class+load"]);
        assert!(loaded.contains("scenarios.Busy source: shared objects file"), "{loaded}");
    }
}

#[test]
fn the_flight_recorder_samples_server_code() {
    for jdk in Jdk::all() {
        let (server, folder) = (Server::start(&[]), TempDir::new().unwrap());
        let file = folder.path().join("busy.jfr").display().to_string();
        let recording = format!("-XX:StartFlightRecording:filename={file},jdk.ExecutionSample#period=1ms");
        let mut jvm = jdk.jvm(&server.url);
        let mut process = jvm.start(&[&recording, "-Xlog:jfr+startup=off", "-Xbatch", "scenarios.Busy"]);
        (0..30).for_each(|_| process.send_line());
        assert_eq!(process.end().succeeded().stdout, format!("{BUSY_RESULT}\n").repeat(31));
        assert!(server.installed("scenarios.Busy::round") > 0);
        let print = ["print", "--events", "jdk.ExecutionSample", "--stack-depth", "20", &file];
        let samples = run(command(jdk.home.join("bin/jfr")).args(print)).succeeded().stdout;
        let in_round: Vec<_> = samples.lines().filter(|line| line.contains("scenarios.Busy.round()")).collect();
        assert!(in_round.iter().any(|line| line.ends_with("line: 20")), "{samples}");
    }
}

#[test]
fn a_debugger_reads_stops_and_changes_a_compiled_frame() {
    for jdk in Jdk::all() {
        let server = Server::start(&[]);
        let mut jvm = jdk.jvm(&server.url);
        let agent = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0";
        let debugged = jvm.start(&[agent, "-Xbatch", "scenarios.Debugged"]);
        let port = debugged.line(0).rsplit(' ').next().unwrap().to_owned();
        assert_eq!(debugged.line(1), "warm");
        crate::support::eventually("code", || (server.installed("scenarios.Debugged::spin") > 0).then_some(()));
        let arguments = ["-cp", &jdk.built("classes"), "scenarios.Debugger", &port];
        let seen = Process::start(command(jdk.java()).args(arguments)).end().succeeded().stdout;
        assert_eq!(seen, "unused \"kept\"\nat scenarios.Debugged:24 from scenarios.Debugged:18\nconsistent true\n");
        assert!(debugged.end().succeeded().stdout.contains("off by 0\n"));
    }
}

#[test]
fn an_old_processor_gets_none_of_the_newer_instructions() {
    let folder = TempDir::new().unwrap();
    let mut script = Jdk::any().script("check");
    script.env("JITSERVER__RECORD__DIR", folder.path()).env("JITSERVER__FILTER__ONLY", "programs.*");
    run(script.args(["-XX:UseAVX=0", "-XX:-UseCountLeadingZerosInstruction", "Integers"])).succeeded();
    let code = run(jitserver(&["replay", "--stage", "code"]).arg(folder.path())).succeeded().stdout;
    let has = |mnemonic: &str| code.lines().any(|line| line.split_whitespace().nth(1) == Some(mnemonic));
    assert!(code.contains(",cl"), "no shift has a variable count");
    for newer in ["shlx", "shrx", "sarx", "lzcnt", "tzcnt", "vmovups", "vxorps"] {
        assert!(!has(newer), "{newer}");
    }
}

#[test]
fn a_slice_of_the_jdk_compiles() {
    for jdk in Jdk::all() {
        let server = Server::start(&["log.level=info"]);
        let mut jvm = jdk.jvm(&server.url).steered();
        jvm.run(&["scenarios.World", "150", "java.base", "jdk.compiler"]).succeeded();
        let report = jvm.report();
        assert!(report.installed > 300 && report.refused.is_empty(), "{report:?}");
    }
}
