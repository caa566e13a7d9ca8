//! Starts servers and JVMs, and reads what they say.

mod jdk;
mod process;
mod server;

use std::path::Path;
use std::process::Command;

pub use jdk::{Jdk, Report};
pub use process::{Ended, Process, eventually};
pub use server::Server;

/// What `scenarios.Busy` prints after each round.
pub const BUSY_RESULT: &str = "-3842151705994893004";

/// The one that Cargo built, unless a hunt names one with faults.
pub fn binary() -> String {
    std::env::var("JITSERVER_BINARY").unwrap_or_else(|_| env!("CARGO_BIN_EXE_jitserver").into())
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A command that none of the caller's own settings reach, and that keeps the shim out of the caller's home.
pub fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("JITSERVER") || name.contains("JAVA_")) {
            command.env_remove(name);
        }
    }
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    command
}

pub fn jitserver(arguments: &[&str]) -> Command {
    let mut command = command(binary());
    command.args(arguments);
    command
}

/// Sets each `section.key=value` as a variable.
pub fn configure(command: &mut Command, settings: &[&str]) {
    for setting in settings {
        let (key, value) = setting.split_once('=').unwrap();
        command.env(format!("JITSERVER__{}", key.to_uppercase().replace('.', "__")), value);
    }
}

pub fn run(command: &mut Command) -> Ended {
    Process::start(command).end()
}
