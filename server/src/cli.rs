//! The commands and their flags.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Result, ensure};
use clap::{Args, Parser};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::config::{Config, LogFormat};
use crate::{admin_client, daemon, issuer, launch, replay};

/// A remote optimising JIT compiler for unmodified OpenJDK 17, 21 and 25.
#[derive(Parser)]
#[command(version)]
pub enum Cli {
    /// Compile for any number of JVMs
    Serve {
        #[command(flatten)]
        settings: Settings,
        /// Where JVMs connect: IP:PORT or unix://PATH [default: a socket in ~/.jitserver, for this user alone]
        #[arg(long, value_name = "ADDR")]
        listen: Option<String>,
        /// Where /healthz, /readyz, /metrics and /status answer: IP:PORT, unix://PATH or off
        /// [default: 127.0.0.1:38500, if it is free]
        #[arg(long, value_name = "ADDR")]
        admin_listen: Option<String>,
    },
    /// Run a Java program on server code
    Run {
        #[command(flatten)]
        settings: Settings,
        /// Use this server, such as https://jitserver:38400, and start no private one
        #[arg(long, value_name = "URL", conflicts_with_all = ["config", "summary"])]
        server: Option<String>,
        /// The java that a launcher such as mvn will start [default: by JAVA_HOME, else PATH]
        #[arg(long, value_name = "PATH")]
        java: Option<PathBuf>,
        #[command(flatten)]
        place: launch::Place,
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
        #[command(flatten)]
        place: launch::Place,
        /// The JVM's other arguments, some of which would rule the shim out
        #[arg(last = true)]
        jvm_args: Vec<OsString>,
    },
    /// Show the sessions, caches and callbacks of a running server
    Status {
        #[command(flatten)]
        settings: Settings,
        /// The server's admin address: HOST:PORT or unix://PATH [default: by the settings, else this user's server]
        #[arg(long, value_name = "ADDR")]
        admin: Option<String>,
        /// Print JSON in place of tables
        #[arg(long)]
        json: bool,
    },
    /// Succeed if the server that has these settings is ready, as a container's health check
    Health {
        #[command(flatten)]
        settings: Settings,
        /// If this process runs `jitserver serve`, take the file and the addresses from its command line
        #[arg(long, value_name = "PID")]
        process: Option<u32>,
    },
    /// Make a CA and certificates for mutual TLS: ca.crt, server.crt, server.key, client.crt and client.key
    Certificates {
        /// The folder for the files
        dir: PathBuf,
        /// The server's names or IP addresses, as in its clients' URLs
        #[arg(required = true, value_name = "HOST")]
        hosts: Vec<String>,
    },
    /// Check a file of settings, and print the settings that would be in force
    CheckConfig {
        /// [default: by JITSERVER_CONFIG, else only JITSERVER__ variables count]
        file: Option<PathBuf>,
    },
    /// Find out whether a JVM can get code from a server, and if not, what to change
    Doctor {
        /// The server [default: by JITSERVER_URL, else this user's own]
        #[arg(long, value_name = "URL")]
        server: Option<String>,
        /// The JVM's launcher [default: by JAVA_HOME, else PATH]
        #[arg(long, value_name = "PATH")]
        java: Option<PathBuf>,
        #[command(flatten)]
        place: launch::Place,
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
    /// A TOML file of settings; JITSERVER__SECTION__KEY variables and flags override it [default: by JITSERVER_CONFIG]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Settings {
    fn file(&self) -> Option<PathBuf> {
        self.config.clone().or_else(|| env::var_os("JITSERVER_CONFIG").filter(|file| !file.is_empty()).map(Into::into))
    }

    /// Also starts the log, which the settings govern.
    fn load(&self, flags: &[(&str, Option<String>)], default_level: Level) -> Result<Config> {
        let config = Config::load(self.file().as_deref(), None, flags)?;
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

fn address_flags(listen: Option<String>, admin_listen: Option<String>) -> [(&'static str, Option<String>); 2] {
    [("server.listen", listen), ("server.admin_listen", admin_listen)]
}

impl Cli {
    /// An init process has words of its own before ours.
    fn of_process(id: u32) -> Option<Self> {
        let command_line = fs::read_to_string(format!("/proc/{id}/cmdline")).ok()?;
        let arguments = command_line.split_terminator('\0').skip_while(|word| *word != "serve");
        Self::try_parse_from(["jitserver"].into_iter().chain(arguments)).ok()
    }

    pub fn execute(self) -> Result<ExitCode> {
        match self {
            Self::Serve { settings, listen, admin_listen } => {
                daemon::serve(settings.load(&address_flags(listen, admin_listen), Level::INFO)?)?;
            }
            Self::Run { settings, server, java, place, summary, command } => {
                let server = match server {
                    Some(url) => {
                        ensure!(
                            Config::read(settings.file().as_deref(), None, &[])?.filter.skip.is_empty(),
                            "filter.skip is set here, but with --server only that server's own setting counts"
                        );
                        launch::Server::At(url)
                    }
                    None => launch::Server::Private { config: Box::new(settings.load(&[], Level::WARN)?), summary },
                };
                return launch::run(server, java, &place, &command);
            }
            Self::JavaOptions { java, jdk, place, jvm_args } => {
                launch::print_java_options(java, jdk, &place, &jvm_args)?;
            }
            Self::CheckConfig { file } => {
                let config = Config::load(Settings { config: file }.file().as_deref(), None, &[])?;
                daemon::Certificates::load(&config.tls)?;
                io::stdout().write_all(toml::to_string(&config)?.as_bytes())?;
            }
            Self::Doctor { server, java, place, jvm_args } => launch::doctor(server, java, &place, &jvm_args)?,
            Self::Status { settings, admin, json } => {
                let config = Config::read(settings.file().as_deref(), None, &[])?;
                admin_client::print_status(admin.as_deref(), &config.server, json)?;
            }
            Self::Health { settings, process } => {
                let (settings, flags) = match process.and_then(Self::of_process) {
                    Some(Self::Serve { settings, listen, admin_listen }) => {
                        (settings, address_flags(listen, admin_listen))
                    }
                    _ => (settings, address_flags(None, None)),
                };
                admin_client::check_health(&Config::read(settings.file().as_deref(), None, &flags)?.server)?;
            }
            Self::Certificates { dir, hosts } => issuer::write_certificates(&dir, hosts)?,
            Self::Replay { settings, arguments } => replay::run(&settings.load(&[], Level::WARN)?, arguments)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
