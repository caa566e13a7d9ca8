//! The JDKs under test, and JVMs that load the shim.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{LazyLock, OnceLock};
use std::{env, fs};

use serde::Deserialize;
use tempfile::TempDir;

use super::{Ended, Process, binary, command, jitserver, root, run};

pub struct Jdk {
    pub home: PathBuf,
    pub version: u32,
    built: OnceLock<PathBuf>,
}

static JDKS: LazyLock<Vec<Jdk>> = LazyLock::new(|| {
    let on_path = || {
        let java = env::split_paths(&env::var_os("PATH")?).map(|dir| dir.join("java")).find(|java| java.exists())?;
        Some(java.canonicalize().ok()?.parent()?.parent()?.into())
    };
    let homes = env::var_os("JITSERVER_TEST_JDKS").or_else(|| env::var_os("JAVA_HOME")).or_else(on_path);
    env::split_paths(&homes.expect("the tests need a JDK: set JAVA_HOME")).map(Jdk::at).collect()
});

impl Jdk {
    pub fn all() -> &'static [Self] {
        &JDKS
    }

    /// For what does not depend on the JDK.
    pub fn any() -> &'static Self {
        &JDKS[0]
    }

    fn at(home: PathBuf) -> Self {
        let release = fs::read_to_string(home.join("release")).unwrap_or_else(|_| panic!("{home:?} is no JDK"));
        let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\"")).unwrap();
        Self { home, version: version[..2].parse().unwrap(), built: OnceLock::new() }
    }

    pub fn java(&self) -> String {
        self.home.join("bin/java").display().to_string()
    }

    /// A script of `tests/`, set up for this JDK.
    pub fn script(&self, name: &str) -> Command {
        let mut script = command(root().join("tests").join(name));
        script.env("JAVA_HOME", &self.home).env("JITSERVER_BINARY", binary());
        script
    }

    /// The path of `classes`, `boot` or `agent.jar`.
    pub fn built(&self, name: &str) -> String {
        let folder = self.built.get_or_init(|| run(&mut self.script("compile-java")).succeeded().stdout.trim().into());
        folder.join(name).display().to_string()
    }

    /// In strict mode, with the options of `jitserver java-options`.
    pub fn jvm(&self, url: &str) -> Jvm<'_> {
        let options = run(&mut jitserver(&["java-options", "--java", &self.java()])).succeeded().stdout;
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("options"), options).unwrap();
        let mut command = command(self.java());
        command.current_dir(&folder).args(["@options", "-Xmx128m", "-cp", &self.built("classes")]);
        command.env("JITSERVER_URL", url).env("JITSERVER_STRICT", "1").env("JITSERVER_REPORT", "report.json");
        Jvm { jdk: self, command, folder }
    }
}

pub struct Jvm<'a> {
    jdk: &'a Jdk,
    pub command: Command,
    folder: TempDir,
}

#[derive(Debug, Deserialize)]
pub struct Report {
    pub requests: u64,
    pub installed: u64,
    pub stale: u64,
    pub refused: BTreeMap<String, u64>,
    pub round_trips: u64,
    pub callbacks: BTreeMap<String, u64>,
}

impl Jvm<'_> {
    pub fn lenient(mut self) -> Self {
        self.command.env_remove("JITSERVER_STRICT");
        self
    }

    /// For scenarios that use `harness.Vm` or `harness.Agent`.
    pub fn steered(mut self) -> Self {
        self.command.arg(format!("@{}", root().join("tests/java/harness/jvm.args").display()));
        self.command.arg(format!("-Xbootclasspath/a:{}", self.jdk.built("boot")));
        self.command.arg(format!("-javaagent:{}", self.jdk.built("agent.jar")));
        self
    }

    pub fn start(&mut self, arguments: &[&str]) -> Process {
        Process::start(self.command.args(arguments))
    }

    pub fn run(&mut self, arguments: &[&str]) -> Ended {
        self.start(arguments).end()
    }

    pub fn report(&self) -> Report {
        serde_json::from_slice(&fs::read(self.folder.path().join("report.json")).unwrap()).unwrap()
    }
}
