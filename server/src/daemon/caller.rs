//! Who is calling, and whether the admin routes may show them names.

use std::fs;
use std::net::{IpAddr, SocketAddr};

use axum::http::header::{AUTHORIZATION, FORWARDED, HOST, VIA};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue};
use jitserver_common::users::{self, Uid};
use tokio::net::{TcpStream, UnixStream};

use crate::config::Token;

#[derive(Clone, Copy)]
pub enum Caller {
    Socket(Uid),
    Tcp { ours: SocketAddr, theirs: SocketAddr },
    Unknown,
}

impl Caller {
    pub fn of_port(stream: &TcpStream) -> Self {
        let Ok(ours) = stream.local_addr() else { return Self::Unknown };
        let Ok(theirs) = stream.peer_addr() else { return Self::Unknown };
        Self::Tcp { ours, theirs }
    }

    pub fn of_socket(stream: &UnixStream) -> Self {
        stream.peer_cred().map_or(Self::Unknown, |peer| Self::Socket(Uid::from_raw(peer.uid())))
    }

    /// Its IP address for the log, or nothing.
    pub fn host(self) -> String {
        match self {
            Self::Tcp { theirs, .. } => theirs.ip().to_string(),
            Self::Socket(_) | Self::Unknown => String::new(),
        }
    }

    /// It may read the kernel's table of sockets, and so block.
    pub fn may_see_names(self, headers: &HeaderMap, token: Option<&Token>) -> bool {
        if token.zip(bearer_token(headers)).is_some_and(|(token, shown)| token.is(shown)) {
            return true;
        }
        !is_forwarded(headers) && self.user(headers).is_some_and(users::is_own_or_root)
    }

    fn user(self, headers: &HeaderMap) -> Option<Uid> {
        match self {
            Self::Socket(user) => Some(user),
            Self::Tcp { ours, theirs } => {
                let is_local = theirs.ip().to_canonical().is_loopback() || theirs.ip() == ours.ip();
                if !is_local || !headers.get(HOST).is_none_or(names_this_machine) {
                    return None;
                }
                // A rootless container's published ports are relayed by what looks like its root.
                owner_of_connection(theirs, ours).filter(|user| !(user.is_root() && users::is_in_user_namespace()))
            }
            Self::Unknown => None,
        }
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") { Some(token.trim()) } else { None }
}

/// A proxy's user says nothing about its clients.
fn is_forwarded(headers: &HeaderMap) -> bool {
    let names = [FORWARDED.as_str(), VIA.as_str(), "x-forwarded-for", "x-real-ip"];
    names.into_iter().any(|name| headers.contains_key(name))
}

/// Any web page can point a name of its own at loopback, and so call through its reader's browser.
fn names_this_machine(host: &HeaderValue) -> bool {
    let Ok(authority) = Authority::try_from(host.as_bytes()) else { return false };
    let host = authority.host();
    host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
        || host.eq_ignore_ascii_case("localhost")
        || nix::unistd::gethostname().is_ok_and(|own| own.eq_ignore_ascii_case(host))
}

/// The user who made the socket at `from`, if it is in this network namespace.
fn owner_of_connection(from: SocketAddr, to: SocketAddr) -> Option<Uid> {
    const ESTABLISHED: &str = "01";
    let is =
        |entry: &str, wanted: SocketAddr| parse_address(entry) == Some((wanted.ip().to_canonical(), wanted.port()));
    for table in ["/proc/net/tcp", "/proc/net/tcp6"] {
        for line in fs::read_to_string(table).unwrap_or_default().lines() {
            // A socket that no process holds any more has no inode, and shows as root's.
            if let [_, local, remote, ESTABLISHED, _, _, _, user, _, inode, ..] =
                line.split_whitespace().collect::<Vec<_>>()[..]
                && inode != "0"
                && is(local, from)
                && is(remote, to)
            {
                return user.parse().ok().map(Uid::from_raw);
            }
        }
    }
    None
}

/// From `0100007F:9664`: words of the address in the processor's byte order, and the port.
fn parse_address(entry: &str) -> Option<(IpAddr, u16)> {
    let (words, port) = entry.split_once(':')?;
    let mut bytes = Vec::new();
    for start in (0..words.len()).step_by(8) {
        bytes.extend(u32::from_str_radix(words.get(start..start + 8)?, 16).ok()?.to_ne_bytes());
    }
    let address = match <[u8; 4]>::try_from(&bytes[..]) {
        Ok(bytes) => IpAddr::from(bytes),
        Err(_) => IpAddr::from(<[u8; 16]>::try_from(bytes).ok()?),
    };
    Some((address.to_canonical(), u16::from_str_radix(port, 16).ok()?))
}
