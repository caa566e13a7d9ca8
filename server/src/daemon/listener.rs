//! Opens a port, or a Unix socket with its permissions.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jitserver_common::socket;
use rustix::fs::{Mode, OFlags};
use tokio::net::{TcpListener, UnixListener, UnixSocket};

use super::connection::Connection;
use crate::config::{self, Address};
use crate::folder;

const BACKLOG: u32 = 1024;

pub enum Listener {
    Tcp(TcpListener),
    Unix(UnixListener),
}

impl Listener {
    pub async fn accept(&self) -> io::Result<Connection> {
        match self {
            Self::Tcp(listener) => Connection::tcp(listener.accept().await?.0),
            Self::Unix(listener) => Ok(Connection::unix(listener.accept().await?.0)),
        }
    }
}

pub struct Bound {
    pub listener: Listener,
    /// With the port that the system chose, if the settings say 0.
    pub address: Address,
    pub file: Option<SocketFile>,
}

/// Removed when it is dropped.
pub struct SocketFile(PathBuf);

impl Drop for SocketFile {
    fn drop(&mut self) {
        // The next server takes the place of one that is left.
        let _ = fs::remove_file(&self.0);
    }
}

pub async fn bind(address: &Address, settings: &config::Server) -> Result<Bound> {
    match address {
        Address::Tcp(address) => {
            let listener = TcpListener::bind(address).await?;
            Ok(Bound { address: Address::Tcp(listener.local_addr()?), listener: Listener::Tcp(listener), file: None })
        }
        Address::Unix(path) => {
            if let Some(own_folder) = path.parent().filter(|_| *path == socket::default_path()) {
                folder::open_private(own_folder)?;
            }
            remove_if_abandoned(path)?;
            let socket = UnixSocket::new_stream()?;
            socket.bind(path)?;
            let file = SocketFile(path.clone());
            // Nobody can connect before it listens.
            set_permissions(path, settings)?;
            Ok(Bound { listener: Listener::Unix(socket.listen(BACKLOG)?), address: address.clone(), file: Some(file) })
        }
    }
}

/// A killed server leaves its socket behind.
fn remove_if_abandoned(path: &Path) -> io::Result<()> {
    let is_socket = fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket());
    let refuses = |error: io::Error| error.kind() == ErrorKind::ConnectionRefused;
    if is_socket && std::os::unix::net::UnixStream::connect(path).is_err_and(refuses) {
        fs::remove_file(path)?;
    }
    Ok(())
}

fn set_permissions(path: &Path, settings: &config::Server) -> Result<()> {
    // Through a descriptor, or whoever can write to the folder could swap in a link to any file of ours.
    let socket = File::from(rustix::fs::open(path, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?);
    ensure!(socket.metadata()?.file_type().is_socket(), "another process has replaced the socket");
    let descriptor = format!("/proc/self/fd/{}", socket.as_raw_fd());
    if let Some(group) = &settings.socket_group {
        std::os::unix::fs::chown(&descriptor, None, Some(group.id()?))
            .with_context(|| format!("cannot give it to {group} (server.socket_group); is this user a member?"))?;
    }
    Ok(fs::set_permissions(&descriptor, Permissions::from_mode(settings.socket_mode_in_force().0))?)
}
