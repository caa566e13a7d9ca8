//! The settings: defaults, then a TOML file, then `JITSERVER__SECTION__KEY` variables, then flags.

mod access;
mod container;
#[cfg(test)]
mod tests;
mod values;
mod variables;

use std::fs;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::thread::available_parallelism;
use std::time::Duration;

pub use access::{Address, AdminAddress, GroupName, SocketMode, Token};
use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use config::{Environment, File, FileFormat, Map};
use jitserver_common::pattern::MethodPattern;
use jitserver_common::socket;
use jitserver_compiler::Options;
use serde::{Deserialize, Serialize};
use tracing::Level;
pub use values::{CacheName, LogFormat, Ordinals, PassName, StressMode, one_of};
use values::{duration, list, optional_text, size, text};

const DEFAULT_ADMIN_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 38500);
/// A Unix socket has no TLS, so `tls.cert` asks for a port.
const DEFAULT_TLS_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 38400);
/// A JVM's first list of classes takes more.
const SMALLEST_MESSAGE_LIMIT: ByteSize = ByteSize::kib(8);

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
    #[serde(with = "optional_text")]
    pub socket_group: Option<GroupName>,
    #[serde(with = "optional_text")]
    pub socket_mode: Option<SocketMode>,
    #[serde(with = "text")]
    pub admin_listen: AdminAddress,
    /// Nobody asked for that address, so the server can do without it.
    #[serde(skip)]
    pub admin_listen_is_default: bool,
    #[serde(with = "optional_text")]
    pub admin_token: Option<Token>,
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

/// PEM files, which are read again while the server runs.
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

/// Picks the methods to compile. The shim gets `skip` too, and keeps those methods to itself.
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
            listen: Address::Unix(socket::default_path()),
            socket_group: None,
            socket_mode: None,
            admin_listen: AdminAddress::At(Address::Tcp(DEFAULT_ADMIN_ADDRESS)),
            admin_listen_is_default: true,
            admin_token: None,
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
        let config = Self::read(file, variables, flags)?;
        config.check()?;
        Ok(config)
    }

    /// For a client of the server: each value is checked, but not whether a server could run with them all.
    pub fn read(
        file: Option<&Path>,
        variables: Option<Map<String, String>>,
        flags: &[(&str, Option<String>)],
    ) -> Result<Self> {
        let names: Vec<_> = match &variables {
            Some(variables) => variables.keys().cloned().collect(),
            None => std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).collect(),
        };
        variables::check_spelling(names.iter().map(String::as_str), file.is_some())?;
        const CLIENT_CA: &str = "JITSERVER__TLS__CLIENT_CA";
        let client_ca =
            variables.as_ref().map_or_else(|| std::env::var(CLIENT_CA).ok(), |all| all.get(CLIENT_CA).cloned());
        // Any other empty variable counts as unset.
        ensure!(
            client_ca.as_deref() != Some(""),
            "{CLIENT_CA} is empty; name the CA's file, or unset it to serve any client"
        );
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
        const BAD: &str = "bad setting in a flag or a JITSERVER__ variable";
        let merged = sources.build().context(BAD)?;
        let is_set = |key| merged.get::<config::Value>(key).is_ok();
        let mut config: Self = merged.clone().try_deserialize().context(BAD)?;
        config.server.admin_listen_is_default = !is_set("server.admin_listen");
        if config.tls.cert.is_some() && !is_set("server.listen") {
            config.server.listen = Address::Tcp(DEFAULT_TLS_ADDRESS);
        }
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
        self.server.check()?;
        let Record { dir, only, panics_only, sessions } = &self.record;
        ensure!(
            dir.is_some() || (only.is_empty() && !panics_only && !sessions),
            "record.only, record.panics_only and record.sessions need record.dir, the folder for the recordings"
        );
        ensure!(
            !sessions || (only.is_empty() && !panics_only),
            "record.sessions records all that a JVM sends, so record.only and record.panics_only cannot limit it"
        );
        Ok(())
    }
}

impl Server {
    pub fn socket_mode_in_force(&self) -> SocketMode {
        self.socket_mode.unwrap_or(SocketMode(if self.socket_group.is_some() { 0o660 } else { 0o600 }))
    }

    fn check(&self) -> Result<()> {
        ensure!(!self.keepalive.is_zero(), "server.keepalive must be more than 0s");
        ensure!(
            self.max_message_size >= SMALLEST_MESSAGE_LIMIT,
            "no JVM could connect with a server.max_message_size of {}; write a size such as \"16MiB\"",
            self.max_message_size
        );
        if self.socket_mode.is_none() && self.socket_group.is_none() {
            return Ok(());
        }
        let mode = self.socket_mode_in_force();
        let has_socket = matches!(
            (&self.listen, &self.admin_listen),
            (Address::Unix(_), _) | (_, AdminAddress::At(Address::Unix(_)))
        );
        ensure!(has_socket, "server.socket_group and server.socket_mode need a unix:// address in server.listen");
        ensure!(
            !mode.admits_group() || self.listen != Address::Unix(socket::default_path()),
            "server.socket_group and server.socket_mode cannot open the default socket to others, since its folder is \
             private; set server.listen, as to unix:///run/jitserver/socket"
        );
        if let Some(group) = &self.socket_group {
            ensure!(mode.admits_group(), "server.socket_group is set, but server.socket_mode {mode} shuts it out");
            group.id()?;
        }
        Ok(())
    }
}

impl Compiler {
    pub fn options(&self) -> Options {
        Options {
            disabled: self.disabled.iter().map(|pass| pass.0).collect(),
            stress: self.stress.iter().map(|mode| mode.0).collect(),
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
