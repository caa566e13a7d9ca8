//! The settings: defaults, then a TOML file, then `JITSERVER__SECTION__KEY` variables, then flags.

mod container;
#[cfg(test)]
mod tests;
mod values;

use std::fs;
use std::net::SocketAddr;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::thread::available_parallelism;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use config::{Environment, File, FileFormat, Map};
use jitserver_compiler::Options;
use serde::{Deserialize, Serialize};
use tracing::Level;
pub use values::{Address, CacheName, LogFormat, MethodPattern, Ordinals, PassName, StressMode};
use values::{duration, list, optional_text, size, socket_address, text};

pub const DEFAULT_ADMIN_ADDRESS: &str = "127.0.0.1:38500";

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub server: Server,
    pub tls: Tls,
    pub compiler: Compiler,
    pub cache: Cache,
    pub log: Log,
    pub filter: Filter,
    pub record: Record,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    #[serde(with = "text")]
    pub listen: Address,
    #[serde(deserialize_with = "socket_address")]
    pub admin_listen: SocketAddr,
    pub allow_plaintext: bool,
    #[serde(deserialize_with = "size")]
    pub max_message_size: ByteSize,
    pub max_sessions: NonZeroUsize,
    pub compilations_per_session: NonZeroUsize,
    #[serde(serialize_with = "humantime_serde::serialize", deserialize_with = "duration")]
    pub keepalive: Duration,
    #[serde(serialize_with = "humantime_serde::serialize", deserialize_with = "duration")]
    pub drain_time: Duration,
}

/// PEM files, which are read again for each connection.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tls {
    pub cert: Option<PathBuf>,
    pub key: Option<PathBuf>,
    /// With this, each JVM must show a certificate that it has signed.
    pub client_ca: Option<PathBuf>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Compiler {
    pub threads: NonZeroUsize,
    pub queue: NonZeroUsize,
    pub node_budget: NonZeroU32,
    #[serde(serialize_with = "humantime_serde::serialize", deserialize_with = "duration")]
    pub time_limit: Duration,
    /// After this many callbacks a compilation does without the facts that only make its code better.
    pub optional_rounds: u32,
    pub max_rounds: u32,
    pub prefetch_methods: u32,
    pub trust_stable_in_user_classes: bool,
    pub verify: bool,
    #[serde(with = "list")]
    pub disabled: Vec<PassName>,
    #[serde(with = "list")]
    pub stress: Vec<StressMode>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cache {
    #[serde(deserialize_with = "size")]
    pub total_size: ByteSize,
    #[serde(deserialize_with = "size")]
    pub session_size: ByteSize,
    #[serde(deserialize_with = "size")]
    pub class_table_size: ByteSize,
    #[serde(deserialize_with = "size")]
    pub bytecode_size: ByteSize,
    #[serde(with = "list")]
    pub disabled: Vec<CacheName>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Log {
    #[serde(with = "optional_text")]
    pub level: Option<Level>,
    #[serde(with = "text")]
    pub format: LogFormat,
}

/// Picks the methods to compile, for finding the one that is miscompiled.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    #[serde(with = "list")]
    pub only: Vec<MethodPattern>,
    #[serde(with = "list")]
    pub skip: Vec<MethodPattern>,
    #[serde(with = "list")]
    pub ordinals: Vec<Ordinals>,
    /// Compiling these panics, to try out what a fault of the compiler does to a deployment.
    #[serde(with = "list")]
    pub panic: Vec<MethodPattern>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Record {
    pub dir: Option<PathBuf>,
    #[serde(with = "list")]
    pub only: Vec<MethodPattern>,
    pub panics_only: bool,
    /// All that each shim sends, for the load generator, in place of single compilations.
    pub sessions: bool,
}

impl Default for Server {
    fn default() -> Self {
        Self {
            listen: Address::Tcp(SocketAddr::from(([127, 0, 0, 1], 38400))),
            admin_listen: DEFAULT_ADMIN_ADDRESS.parse().expect("a valid address"),
            allow_plaintext: false,
            max_message_size: ByteSize::mib(16),
            max_sessions: const { NonZeroUsize::new(512).unwrap() },
            compilations_per_session: const { NonZeroUsize::new(64).unwrap() },
            keepalive: Duration::from_secs(30),
            drain_time: Duration::from_secs(10),
        }
    }
}

impl Default for Compiler {
    fn default() -> Self {
        Self {
            threads: available_parallelism().unwrap_or(NonZeroUsize::MIN),
            queue: const { NonZeroUsize::new(1024).unwrap() },
            node_budget: NonZeroU32::new(Options::default().node_budget).expect("the compiler has a budget"),
            time_limit: Duration::from_secs(10),
            optional_rounds: 6,
            max_rounds: 64,
            prefetch_methods: 256,
            trust_stable_in_user_classes: false,
            verify: false,
            stress: Vec::new(),
            disabled: Vec::new(),
        }
    }
}

impl Default for Cache {
    fn default() -> Self {
        let memory = container::memory_limit().unwrap_or(u64::MAX);
        Self {
            total_size: ByteSize(memory / 2).min(ByteSize::gib(2)),
            session_size: ByteSize::mib(48),
            class_table_size: ByteSize::mib(64),
            bytecode_size: ByteSize(memory / 16).min(ByteSize::mib(64)),
            disabled: Vec::new(),
        }
    }
}

impl Config {
    /// `variables` stands in for the process's environment.
    pub fn load(
        file: Option<&Path>,
        variables: Option<Map<String, String>>,
        flags: &[(&str, Option<String>)],
    ) -> Result<Self> {
        let mut sources = config::Config::builder();
        if let Some(file) = file {
            let text = fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
            sources = sources.add_source(File::from_str(&text, FileFormat::Toml));
            // On its own first, so that its mistakes are reported with its name.
            let alone = sources.build_cloned().and_then(config::Config::try_deserialize::<Self>);
            alone.with_context(|| format!("bad settings in {}", file.display()))?;
        }
        let environment = Environment::with_prefix("JITSERVER").separator("__").ignore_empty(true);
        sources = sources.add_source(environment.source(variables));
        for (key, value) in flags {
            sources = sources.set_override_option(key, value.as_deref())?;
        }
        let config: Self = sources
            .build()
            .and_then(config::Config::try_deserialize)
            .context("bad setting in a flag or a JITSERVER__ variable")?;
        config.check()?;
        Ok(config)
    }

    fn check(&self) -> Result<()> {
        if let Address::Tcp(address) = self.server.listen {
            ensure!(
                address.ip().is_loopback() || self.tls.cert.is_some() || self.server.allow_plaintext,
                "server.listen is {address}, beyond loopback, and whoever can tamper with the connection can run \
                 code in the JVMs; set tls.cert and tls.key or, if the network is trusted, server.allow_plaintext = true"
            );
        }
        let Tls { cert, key, client_ca } = &self.tls;
        ensure!(cert.is_some() == key.is_some(), "tls.cert and tls.key need each other");
        ensure!(cert.is_some() || client_ca.is_none(), "tls.client_ca needs tls.cert and tls.key");
        ensure!(
            cert.is_none() || matches!(self.server.listen, Address::Tcp(_)),
            "tls.cert is set, but server.listen is a Unix socket, which has no TLS"
        );
        ensure!(!self.server.keepalive.is_zero(), "server.keepalive must be more than 0s");
        let Record { dir, only, panics_only, sessions } = &self.record;
        ensure!(
            dir.is_some() || (only.is_empty() && !panics_only && !sessions),
            "record.only, record.panics_only and record.sessions need record.dir, the folder for the recordings"
        );
        Ok(())
    }
}

impl Compiler {
    pub fn options(&self) -> Options {
        Options {
            disabled: self.disabled.iter().map(|pass| pass.0.to_owned()).collect(),
            stress: self.stress.iter().map(|mode| mode.0.to_owned()).collect(),
            verify: self.verify,
            node_budget: self.node_budget.get(),
            ..Options::default()
        }
    }
}

impl Record {
    pub fn keeps_compilations(&self) -> bool {
        self.dir.is_some() && !self.sessions
    }
}

impl Filter {
    pub fn admits(&self, method: &str, ordinal: u64) -> bool {
        (self.only.is_empty() || MethodPattern::any_matches(&self.only, method))
            && !MethodPattern::any_matches(&self.skip, method)
            && (self.ordinals.is_empty() || self.ordinals.iter().any(|range| range.0.contains(&ordinal)))
    }
}
