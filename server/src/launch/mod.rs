//! Starting a JVM with the shim: `jitserver run` and `jitserver java-options`.

mod arguments;
mod child;
mod doctor;
mod jdk;
mod shim;

use std::ffi::{OsStr, OsString};
use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, anyhow};
pub use doctor::doctor;
use jdk::Jdk;
use shim::Loaded;
pub use shim::Place;

use crate::config::{Address, AdminAddress, Config};
use crate::daemon::Daemon;

pub enum Server {
    At(String),
    Private { config: Box<Config>, summary: bool },
}

/// Why a JVM is left to C2.
struct Unsupported(String);

pub fn print_java_options(
    java: Option<PathBuf>,
    version: Option<u32>,
    place: &Place,
    jvm_args: &[OsString],
) -> Result<()> {
    let jdk = match version {
        Some(version) => Jdk::of_version(version),
        None => Jdk::probe(&java.unwrap_or_else(jdk::default_java))?,
    };
    let options = java_options(jdk, jvm_args, place, Loaded::AnyTime)?.unwrap_or_default();
    Ok(writeln!(io::stdout(), "{}", arguments::join(&options))?)
}

pub fn run(server: Server, java: Option<PathBuf>, place: &Place, command_line: &[OsString]) -> Result<ExitCode> {
    let (program, args) = command_line.split_first().context("there is no command to run")?;
    let mut command = Command::new(program);
    let is_java = Path::new(program).file_name() == Some(OsStr::new("java"));
    let options = if is_java {
        java_options(Jdk::probe(Path::new(program))?, args, place, Loaded::AtOnce)?
    } else {
        java_options(Jdk::probe(&java.unwrap_or_else(jdk::default_java))?, &[], place, Loaded::AnyTime)?
    };
    let Some(options) = options else { return Err(become_command(command.args(args))) };
    if is_java {
        command.args(options);
    } else {
        let mut variable = OsString::from(arguments::join(&options));
        if let Some(others) = std::env::var_os("JAVA_TOOL_OPTIONS") {
            variable.extend([" ".into(), others]);
        }
        command.env("JAVA_TOOL_OPTIONS", variable);
    }
    command.args(args);
    match server {
        Server::At(url) => Err(become_command(command.env("JITSERVER_URL", url))),
        Server::Private { config, summary } => run_with_private_server(command, *config, summary),
    }
}

fn run_with_private_server(mut command: Command, mut config: Config, summary: bool) -> Result<ExitCode> {
    let folder = tempfile::Builder::new().prefix("jitserver-").permissions(Permissions::from_mode(0o700)).tempdir();
    let folder = folder.context("cannot make a folder for the private server's socket")?;
    config.server.listen = Address::Unix(folder.path().join("socket"));
    config.server.admin_listen = AdminAddress::Off;
    config.server.socket_group = None;
    config.server.socket_mode = None;
    config.tls = Default::default();
    // Like the URL, they are about another server.
    for variable in ["JITSERVER_TLS_CA", "JITSERVER_TLS_CERT", "JITSERVER_TLS_KEY", "JITSERVER_TRUSTED_USER"] {
        command.env_remove(variable);
    }
    let daemon = Daemon::start(config)?;
    let ending = child::run(command.env("JITSERVER_URL", &daemon.url))?;
    // Whatever becomes of the server or of stderr now, the program's exit status counts.
    let _ = match daemon.stop() {
        Ok(status) if summary => writeln!(io::stderr(), "jitserver: {}", status.summary()),
        Ok(_) => Ok(()),
        Err(error) => writeln!(io::stderr(), "jitserver: {error:#}"),
    };
    drop(folder);
    child::end_like(ending)
}

/// Returns only if that fails.
fn become_command(command: &mut Command) -> anyhow::Error {
    anyhow!(command.exec()).context(format!("cannot run {}", command.get_program().display()))
}

/// `None`, after saying why, for a JVM that we cannot serve.
fn java_options(
    jdk: Result<Jdk, Unsupported>,
    jvm_args: &[OsString],
    place: &Place,
    loaded: Loaded,
) -> Result<Option<Vec<String>>> {
    match jdk.and_then(|jdk| arguments::check(jvm_args, |name| std::env::var_os(name)).map(|()| jdk)) {
        Ok(jdk) => Ok(Some(jdk.options(&shim::install(place, loaded)?))),
        Err(Unsupported(reason)) => {
            eprintln!("jitserver: {reason}; the JVM keeps its own compiler");
            Ok(None)
        }
    }
}
