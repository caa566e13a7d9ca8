//! The commands and their flags.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Parser};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::config::{Config, DEFAULT_ADMIN_ADDRESS, LogFormat};
use crate::{daemon, launch, replay, status};

/// A remote optimising JIT compiler for unmodified OpenJDK 17, 21 and 25.
#[derive(Parser)]
#[command(version)]
pub enum Cli {
    /// Compile for any number of JVMs
    Serve {
        #[command(flatten)]
        settings: Settings,
        /// Where JVMs connect: IP:PORT or unix://PATH [default: 127.0.0.1:38400]
        #[arg(long, value_name = "ADDR")]
        listen: Option<String>,
        /// Where /healthz, /readyz, /metrics and /status answer [default: 127.0.0.1:38500]
        #[arg(long, value_name = "ADDR")]
        admin_listen: Option<String>,
    },
    /// Run a Java program on server code
    Run {
        #[command(flatten)]
        settings: Settings,
        /// Use this server, such as http://127.0.0.1:38400, and start no private one
        #[arg(long, value_name = "URL", conflicts_with_all = ["config", "summary"])]
        server: Option<String>,
        /// The java that a launcher such as mvn will start [default: by JAVA_HOME, else PATH]
        #[arg(long, value_name = "PATH")]
        java: Option<PathBuf>,
        /// End with a summary of what was compiled, on stderr
        #[arg(long)]
        summary: bool,
        /// java and its arguments, or a launcher that starts a JVM
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },
    /// Put the shim in place, and print the options that make a JVM load it
    JavaOptions {
        /// The JVM's launcher [default: by JAVA_HOME, else PATH]
        #[arg(long, value_name = "PATH")]
        java: Option<PathBuf>,
        /// The JVM's version, if it is not on this machine
        #[arg(long, value_name = "N", conflicts_with = "java")]
        jdk: Option<u32>,
        /// Where to put the shim [default: a folder in ~/.cache/jitserver]
        #[arg(long, value_name = "DIR")]
        shim_dir: Option<PathBuf>,
        /// The JVM's other arguments, some of which would rule the shim out
        #[arg(last = true)]
        jvm_args: Vec<OsString>,
    },
    /// Show the sessions, caches and callbacks of a running server
    Status {
        /// The server's admin address
        #[arg(long, value_name = "ADDR", default_value = DEFAULT_ADMIN_ADDRESS)]
        admin: String,
        /// Print JSON in place of tables
        #[arg(long)]
        json: bool,
    },
    /// Check a file of settings, and print the settings that would be in force
    CheckConfig {
        /// [default: none, so only JITSERVER__ variables count]
        file: Option<PathBuf>,
    },
    /// Find out whether a JVM can get code from a server, and if not, what to change
    Doctor {
        /// The server [default: by JITSERVER_URL, else http://127.0.0.1:38400]
        #[arg(long, value_name = "URL")]
        server: Option<String>,
        /// The JVM's launcher [default: by JAVA_HOME, else PATH]
        #[arg(long, value_name = "PATH")]
        java: Option<PathBuf>,
        /// The JVM's other options
        #[arg(last = true)]
        jvm_args: Vec<OsString>,
    },
    /// Repeat recorded compilations, showing the IR after each pass and the disassembly
    Replay {
        #[command(flatten)]
        settings: Settings,
        #[command(flatten)]
        arguments: replay::Arguments,
    },
}

#[derive(Args)]
pub struct Settings {
    /// A TOML file of settings; JITSERVER__SECTION__KEY variables and flags override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Settings {
    /// Also starts the log, which the settings govern.
    fn load(&self, flags: &[(&str, Option<String>)], default_level: Level) -> Result<Config> {
        let config = Config::load(self.config.as_deref(), None, flags)?;
        let level = config.log.level.unwrap_or(default_level);
        let targets = Targets::new().with_default(level.min(Level::WARN)).with_target("jitserver", level);
        let output =
            tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false).log_internal_errors(false);
        let output = match config.log.format {
            LogFormat::Text => output.boxed(),
            LogFormat::Json => output.json().flatten_event(true).boxed(),
        };
        tracing_subscriber::registry().with(output).with(targets).init();
        Ok(config)
    }
}

impl Cli {
    pub fn execute(self) -> Result<ExitCode> {
        match self {
            Self::Serve { settings, listen, admin_listen } => {
                let flags = [("server.listen", listen), ("server.admin_listen", admin_listen)];
                daemon::serve(settings.load(&flags, Level::INFO)?)?;
            }
            Self::Run { settings, server, java, summary, command } => {
                let server = match server {
                    Some(url) => launch::Server::At(url),
                    None => launch::Server::Private { config: Box::new(settings.load(&[], Level::WARN)?), summary },
                };
                return launch::run(server, java, &command);
            }
            Self::JavaOptions { java, jdk, shim_dir, jvm_args } => {
                launch::print_java_options(java, jdk, shim_dir.as_deref(), &jvm_args)?;
            }
            Self::CheckConfig { file } => {
                let config = Config::load(file.as_deref(), None, &[])?;
                daemon::Certificates::load(&config.tls)?;
                io::stdout().write_all(toml::to_string(&config)?.as_bytes())?;
            }
            Self::Doctor { server, java, jvm_args } => launch::doctor(server, java, &jvm_args)?,
            Self::Status { admin, json } => status::print(&admin, json)?,
            Self::Replay { settings, arguments } => replay::run(&settings.load(&[], Level::WARN)?, arguments)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
