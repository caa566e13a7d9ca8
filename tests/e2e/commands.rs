//! `serve`, `run`, `java-options` and `status`, as their users see them.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;

use rustix::process::Signal;
use tempfile::TempDir;

use crate::support::{BUSY_RESULT, Jdk, Process, Server, jitserver, root, run};

fn installed_by_summary(stderr: &str) -> u32 {
    let summary = stderr.lines().find(|line| line.contains("compilations installed")).expect(stderr);
    summary.split(' ').nth(1).unwrap().parse().unwrap()
}

#[test]
fn the_example_runs_on_server_code() {
    for jdk in Jdk::all() {
        let mut command = jitserver(&["run", "--summary", "--", &jdk.java(), "examples/WordCount.java"]);
        let ended = run(command.current_dir(root()).env("JITSERVER_STRICT", "1")).succeeded();
        assert_eq!(ended.stdout.matches(": \"vaer\" 10660 times").count(), 8, "{ended:?}");
        assert!(installed_by_summary(&ended.stderr) > 10, "{ended:?}");
    }
}

#[test]
fn run_serves_the_jvm_of_a_launcher() {
    let jdk = Jdk::any();
    let script = format!("\"$JAVA_HOME/bin/java\" -Xbatch -cp '{}' scenarios.Busy 7", jdk.built("classes"));
    let ended = run(jitserver(&["run", "--summary", "sh", "-c", &script]).env("JAVA_HOME", &jdk.home));
    assert_eq!((ended.status.code(), ended.stdout.trim()), (Some(7), BUSY_RESULT), "{ended:?}");
    assert!(installed_by_summary(&ended.stderr) > 0, "{ended:?}");
}

#[test]
fn run_uses_the_server_that_it_is_given() {
    let (jdk, server) = (Jdk::any(), Server::start(&[]));
    let mut command = jitserver(&["run", "--server", &server.url, "--", &jdk.java()]);
    let mut jvm = Process::start(command.args(["-Xbatch", "-cp", &jdk.built("classes"), "scenarios.Busy"]));
    assert_eq!(jvm.line(0), BUSY_RESULT);
    let table = run(&mut jitserver(&["status", "--admin", &server.admin])).succeeded().stdout;
    assert!(table.lines().any(|row| row.contains(&jvm.id().to_string()) && row.contains("Busy")), "{table}");
    assert!(server.get("/metrics").unwrap().contains("jitserver_sessions 1\n"));
    jvm.send_line();
    assert_eq!(jvm.end().succeeded().stderr, "");
    assert!(server.installed("scenarios.Busy::") > 0);
}

#[test]
fn run_passes_on_signals_and_removes_its_private_folder() {
    let temporary = TempDir::new().unwrap();
    let start = |script| {
        let mut command = jitserver(&["run", "--java", &Jdk::any().java(), "sh", "-c", script]);
        let process = Process::start(command.env("TMPDIR", temporary.path()));
        assert_eq!(process.line(0), "ready");
        let folder = fs::read_dir(&temporary).unwrap().next().unwrap().unwrap();
        assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
        process.signal(Signal::TERM);
        let ending = process.wait().status;
        assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);
        ending
    };
    assert_eq!(start("trap 'exit 9' TERM; echo ready; read line").code(), Some(9));
    assert_eq!(start("echo ready; read line").signal(), Some(Signal::TERM.as_raw()));
}

#[test]
fn a_jvm_that_cannot_be_served_keeps_its_own_compiler() {
    let jdk = Jdk::any();
    let mut command = jitserver(&["run", "--", &jdk.java(), "-XX:+UseZGC", "-cp", &jdk.built("classes")]);
    let ended = run(command.arg("scenarios.Busy")).succeeded().said(&["UseZGC", "keeps its own compiler"]);
    assert_eq!(ended.stdout.trim(), BUSY_RESULT);
    let ended = run(&mut jitserver(&["java-options", "--jdk", "11"])).succeeded().said(&["JDK 11", "17, 21 and 25"]);
    assert_eq!(ended.stdout, "\n");
}

#[test]
fn java_options_put_the_shim_where_they_point() {
    let folder = TempDir::new().unwrap();
    let dir = folder.path().join("my shim");
    let options = run(jitserver(&["java-options", "--jdk", "21", "--shim-dir"]).arg(&dir)).succeeded().stdout;
    assert!(options.contains(&format!(" \"-XX:JVMCILibPath={}\" ", dir.display())), "{options}");
    assert_eq!(options.lines().count(), 1);
    assert!(fs::read(dir.join("libjvmcicompiler.so")).unwrap().starts_with(b"\x7fELF"));
}

#[test]
fn a_server_is_healthy_and_ready_until_it_is_told_to_stop() {
    let server = Server::start(&[]);
    assert_eq!(server.get("/healthz").unwrap(), "ok\n");
    assert_eq!(server.get("/readyz").unwrap(), "ready\n");
    server.process.signal(Signal::TERM);
    server.process.wait().succeeded().said(&["stopping"]);
}

#[test]
fn a_socket_that_a_killed_server_left_is_taken_over_but_not_a_living_ones() {
    let folder = TempDir::new().unwrap();
    let address = format!("unix://{}/socket", folder.path().display());
    let first = Server::start_at(&address, &[]);
    let mut second = jitserver(&["serve", "--listen", &address, "--admin-listen", "127.0.0.1:0"]);
    run(&mut second).failed().said(&["cannot listen", "server.listen", "in use"]);
    drop(first);
    assert_eq!(Server::start_at(&address, &[]).url, address);
}

#[test]
fn mistakes_are_named() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("a.toml"), "[cache]\nsize = 1\n").unwrap();
    fs::write(folder.path().join("a.txt"), "text").unwrap();
    let server = Server::start(&[]);
    let taken = server.url.trim_start_matches("http://");
    for (arguments, words) in [
        (&["serve", "--config", "a.toml"][..], &["a.toml", "`size`", "`session_size`"][..]),
        (&["serve", "--config", "none.toml"], &["cannot read none.toml"]),
        (&["serve", "--listen", "38400"], &["38400", "127.0.0.1:38400"]),
        (&["serve", "--listen", taken], &[taken, "in use"]),
        (&["serve", "--listen", "127.0.0.1:0", "--admin-listen", taken], &["server.admin_listen", "in use"]),
        (&["status", "--admin", taken], &[taken, "admin address"]),
        (&["run", "--", "./no/java"], &["cannot run ./no/java"]),
        (&["replay", "a.txt"], &["a.txt", "not a recording"]),
        (&["replay", "."], &["no .jitrec file"]),
    ] {
        run(jitserver(arguments).current_dir(&folder)).failed().said(words);
    }
}

#[test]
fn a_limit_on_what_is_sent_or_recorded_is_never_dropped() {
    let mut remote = jitserver(&["run", "--server", "unix:///nonexistent", "--", "true"]);
    run(remote.env("JITSERVER__FILTER__SKIP", "a.*")).failed().said(&["filter.skip", "--server"]);
    let mut check = jitserver(&["check-config"]);
    crate::support::configure(&mut check, &["record.dir=a", "record.sessions=true", "record.only=a.*"]);
    run(&mut check).failed().said(&["record.only"]);
}
