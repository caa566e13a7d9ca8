//! Files from the last release still work. That release recorded `scenarios.Busy` on JDK 17, with `-Xbatch` and
//! `-XX:CompileCommand=compileonly,scenarios.Busy::*`.

#[path = "../../bench/load/player.rs"]
mod player;
#[path = "../../bench/load/script.rs"]
mod script;

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;
use tonic::transport::Endpoint;

use crate::support::{Server, jitserver, root, run};

fn sample(name: &str) -> PathBuf {
    root().join("tests/e2e/last-release").join(name)
}

#[test]
fn a_recording_compiles() {
    let output = run(jitserver(&["replay", "--list", "--verify"]).arg(sample("round.jitrec"))).succeeded().stdout;
    assert!(output.contains("scenarios.Busy::round()J @ 12: "), "{output}");
    assert!(output.contains("\n1 compiled, 0 refused, 0 lacking facts, 0 failed"), "{output}");
    // Inlining takes the recorded profiles, links and bodies.
    assert!(!output.contains(" from 1 methods"), "{output}");
    // That release did not ask whether the class of an intrinsic is initialised.
    assert!(output.contains("with classes presumed initialised"), "{output}");
}

#[tokio::test]
async fn a_recorded_session_gets_code_for_each_request() {
    let server = Server::start(&[]);
    let script = script::Script::read(&sample("busy.jitsession")).unwrap();
    let endpoint = Endpoint::from_shared(server.url.clone()).unwrap();
    let counts = player::play(&script, endpoint, usize::MAX).await.unwrap();
    assert_eq!(counts.get("compiled"), Some(&3), "{counts:?}");
}

#[test]
fn each_setting_in_a_file_takes_effect() {
    let folder = TempDir::new().unwrap();
    run(jitserver(&["certificates", "pki", "localhost"]).current_dir(&folder)).succeeded();
    let file = sample("jitserver.toml");
    let printed = run(jitserver(&["check-config"]).arg(&file).current_dir(&folder)).succeeded().stdout;
    let in_force = settings(&printed);
    let written = settings(&fs::read_to_string(file).unwrap());
    assert_eq!(written.len(), 37);
    for setting in written {
        assert!(in_force.contains(&setting), "{setting} is not in force:\n{printed}");
    }
}

/// Each as `[section] key = value`, in lower case.
fn settings(toml: &str) -> Vec<String> {
    let mut settings = Vec::new();
    let mut section = "";
    for line in toml.lines() {
        if line.starts_with('[') {
            section = line;
        } else if line.contains(" = ") {
            settings.push(format!("{section} {line}").to_lowercase());
        }
    }
    settings
}
