//! The running server: its ports, and its start and end.

mod admin;
mod caller;
mod connection;
mod conversation;
mod grpc;
mod http;
mod listener;
mod tls;

use std::sync::Arc;

use anyhow::{Context, Result};
use listener::{Bound, SocketFile};
pub use tls::Certificates;
use tokio::runtime::{self, Runtime};
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinHandle;
use tracing::{info, warn};

use crate::config::{Address, AdminAddress, Config};
use crate::session::Shared;
use crate::status::Status;

/// Moving messages takes a small part of what compiling them does.
const COMPILERS_PER_IO_THREAD: usize = 4;

pub struct Daemon {
    runtime: Runtime,
    shared: Arc<Shared>,
    grpc: JoinHandle<Result<()>>,
    /// As a shim's `JITSERVER_URL`.
    pub url: String,
    socket_files: [Option<SocketFile>; 2],
}

/// Serves until SIGTERM or SIGINT.
pub fn serve(config: Config) -> Result<()> {
    let runtime = runtime(&config)?;
    // Before the log says that it listens, since from then on it may be told to stop.
    let (mut terminate, mut interrupt) = {
        let _context = runtime.enter();
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?)
    };
    let daemon = Daemon::start_on(runtime, config)?;
    daemon.runtime.block_on(async {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    });
    info!("stopping");
    daemon.stop().map(drop)
}

fn runtime(config: &Config) -> Result<Runtime> {
    let threads = config.compiler.threads.get().div_ceil(COMPILERS_PER_IO_THREAD);
    Ok(runtime::Builder::new_multi_thread().worker_threads(threads).thread_name("io").enable_all().build()?)
}

impl Daemon {
    /// Accepts sessions from the moment it returns.
    pub fn start(config: Config) -> Result<Self> {
        Self::start_on(runtime(&config)?, config)
    }

    fn start_on(runtime: Runtime, config: Config) -> Result<Self> {
        let certificates = Certificates::load(&config.tls)?.map(Arc::new);
        let shared = Arc::new(Shared::new(config)?);
        let settings = &shared.config.server;
        let bind = |address: &Address, key: &str| {
            let bound = runtime.block_on(listener::bind(address, settings));
            bound.with_context(|| format!("cannot listen on {address} ({key})"))
        };
        let sessions = bind(&settings.listen, "server.listen")?;
        let (admin, admin_problem) = match &settings.admin_listen {
            AdminAddress::Off => (None, None),
            AdminAddress::At(address) => match bind(address, "server.admin_listen") {
                Ok(bound) => (Some(bound), None),
                // Another user's server may have it.
                Err(error) if settings.admin_listen_is_default => (None, Some(error)),
                Err(error) => return Err(error),
            },
        };

        let url = url(&sessions.address, &shared.config);
        let admin_address = admin.as_ref().map_or(AdminAddress::Off, |bound| AdminAddress::At(bound.address.clone()));
        info!(%url, admin = %admin_address, clients = clients(&shared.config), "listening");
        if let Some(problem) = admin_problem {
            warn!("running without an admin port: {problem:#}");
        }
        if let Some(folder) = &shared.recordings {
            folder.announce();
        }

        let mut admin_file = None;
        if let Some(Bound { listener, file, .. }) = admin {
            runtime.spawn(admin::serve(listener, shared.clone()));
            admin_file = file;
        }
        let grpc = runtime.spawn(grpc::serve(sessions.listener, certificates, shared.clone()));
        Ok(Self { runtime, shared, grpc, url, socket_files: [sessions.file, admin_file] })
    }

    /// Lets running compilations finish, and returns the final figures.
    pub fn stop(self) -> Result<Status> {
        // First, since a successor may take the path as soon as this server stops accepting.
        let [session_file, _admin_file] = self.socket_files;
        drop(session_file);
        self.shared.drain();
        let limit = self.shared.config.server.drain_time;
        if let Ok(served) = self.runtime.block_on(async { tokio::time::timeout(limit, self.grpc).await }) {
            served??;
        }
        // This ends the sessions that are left, which the figures must include.
        drop(self.runtime);
        Ok(self.shared.status())
    }
}

fn url(address: &Address, config: &Config) -> String {
    match address {
        Address::Tcp(address) if config.tls.cert.is_some() => format!("https://{address}"),
        Address::Tcp(address) => format!("http://{address}"),
        socket => socket.to_string(),
    }
}

/// Who gets a session, in words.
fn clients(config: &Config) -> String {
    let mode = config.server.socket_mode_in_force();
    match &config.server.listen {
        Address::Tcp(_) if config.tls.client_ca.is_some() => "authenticated by mutual TLS".into(),
        Address::Tcp(_) => "not authenticated: anyone who reaches the port".into(),
        Address::Unix(_) if mode.admits_everyone() => format!("not authenticated: any local user, by mode {mode}"),
        Address::Unix(_) if mode.admits_group() => "authenticated by the socket: its user, its group and root".into(),
        Address::Unix(_) => "authenticated by the socket: its user and root".into(),
    }
}
