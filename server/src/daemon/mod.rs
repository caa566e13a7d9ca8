//! The running server: its ports, and its start and end.

mod admin;
mod conversation;
mod grpc;
mod shared;
mod tls;

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use anyhow::{Context, Result};
pub use shared::Shared;
pub use tls::Certificates;
use tokio::net::{TcpListener, UnixListener};
use tokio::runtime::{self, Runtime};
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinHandle;
use tracing::info;

use crate::config::{Address, Config};
use crate::status::Status;

/// Moving messages takes a small part of what compiling them does.
const COMPILERS_PER_IO_THREAD: usize = 4;

pub struct Daemon {
    runtime: Runtime,
    shared: Arc<Shared>,
    grpc: JoinHandle<Result<()>>,
    /// With the port that the system chose, if the settings say 0.
    address: Address,
}

/// Serves until SIGTERM or SIGINT.
pub fn serve(config: Config) -> Result<()> {
    let admin_address = config.server.admin_listen;
    let daemon = Daemon::start(config)?;
    daemon.runtime.block_on(async {
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let admin = TcpListener::bind(admin_address).await;
        let admin = admin.with_context(|| format!("cannot listen on {admin_address} (server.admin_listen)"))?;
        info!(url = %daemon.url(), admin = %admin.local_addr()?, "listening");
        tokio::spawn(admin::serve(admin, daemon.shared.clone()));
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        anyhow::Ok(())
    })?;
    info!("stopping");
    daemon.stop().map(drop)
}

impl Daemon {
    /// Accepts sessions from the moment it returns.
    pub fn start(config: Config) -> Result<Self> {
        if let Some(dir) = &config.record.dir {
            fs::create_dir_all(dir).with_context(|| format!("cannot create {} (record.dir)", dir.display()))?;
        }
        let certificates = Certificates::load(&config.tls)?;
        let runtime = runtime::Builder::new_multi_thread()
            .worker_threads(config.compiler.threads.get().div_ceil(COMPILERS_PER_IO_THREAD))
            .thread_name("io")
            .enable_all()
            .build()?;
        let shared = Arc::new(Shared::new(config)?);
        let wanted = &shared.config.server.listen;
        let listening = runtime.block_on(async {
            io::Result::Ok(match wanted {
                Address::Tcp(address) => {
                    let listener = TcpListener::bind(address).await?;
                    let address = Address::Tcp(listener.local_addr()?);
                    (address, tokio::spawn(grpc::serve_tcp(listener, certificates, shared.clone())))
                }
                Address::Unix(path) => (wanted.clone(), tokio::spawn(grpc::serve_unix(bind(path)?, shared.clone()))),
            })
        });
        let (address, grpc) = listening.with_context(|| format!("cannot listen on {wanted} (server.listen)"))?;
        Ok(Self { runtime, shared, grpc, address })
    }

    /// As a shim's `JITSERVER_URL`.
    pub fn url(&self) -> String {
        match &self.address {
            Address::Tcp(address) if self.shared.config.tls.cert.is_some() => format!("https://{address}"),
            Address::Tcp(address) => format!("http://{address}"),
            socket => socket.to_string(),
        }
    }

    /// Lets running compilations finish, and returns the final figures.
    pub fn stop(self) -> Result<Status> {
        self.shared.drain();
        let limit = self.shared.config.server.drain_time;
        if let Ok(served) = self.runtime.block_on(async { tokio::time::timeout(limit, self.grpc).await }) {
            served??;
        }
        // This ends the sessions that are left, which the figures must include.
        drop(self.runtime);
        if let Address::Unix(path) = &self.address {
            fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        Ok(self.shared.status())
    }
}

/// Takes the place of a socket that a killed server left behind.
fn bind(path: &Path) -> io::Result<UnixListener> {
    use std::os::unix::fs::FileTypeExt;
    let is_socket = fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket());
    let refuses = |error: io::Error| error.kind() == io::ErrorKind::ConnectionRefused;
    if is_socket && std::os::unix::net::UnixStream::connect(path).is_err_and(refuses) {
        fs::remove_file(path)?;
    }
    UnixListener::bind(path)
}
