//! The values that say where the server listens, and who may call it there.

use std::fmt::{self, Debug, Display};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::Context;
use nix::unistd::Group;
use subtle::ConstantTimeEq;

#[derive(Clone, Debug, PartialEq)]
pub enum Address {
    Tcp(SocketAddr),
    Unix(PathBuf),
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.strip_prefix("unix://") {
            Some(path) if !path.is_empty() => Ok(Self::Unix(path.into())),
            _ => text.parse().map(Self::Tcp).map_err(|_| {
                format!("{text:?} is not an address such as 127.0.0.1:38400 or unix:///run/jitserver/socket")
            }),
        }
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(address) => Display::fmt(address, f),
            Self::Unix(path) => write!(f, "unix://{}", path.display()),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum AdminAddress {
    Off,
    At(Address),
}

impl FromStr for AdminAddress {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("off") {
            return Ok(Self::Off);
        }
        text.parse().map(Self::At).map_err(|_| {
            format!("{text:?} is not \"off\" or an address such as 127.0.0.1:38500 or unix:///run/jitserver/admin")
        })
    }
}

impl Display for AdminAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Off => f.write_str("off"),
            Self::At(address) => Display::fmt(address, f),
        }
    }
}

/// Connecting takes the right to write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SocketMode(pub u32);

impl SocketMode {
    pub fn admits_group(self) -> bool {
        self.0 & 0o020 != 0
    }

    pub fn admits_everyone(self) -> bool {
        self.0 & 0o002 != 0
    }
}

impl FromStr for SocketMode {
    type Err = String;

    /// Only the modes that mean something for a socket, which also keeps TOML's `0o660` from being read as `432`.
    fn from_str(text: &str) -> Result<Self, String> {
        match u32::from_str_radix(text.trim_start_matches("0o"), 8) {
            Ok(mode @ (0o600 | 0o660 | 0o666 | 0o700 | 0o770 | 0o777)) => Ok(Self(mode)),
            _ => Err(format!(
                "{text:?} is no mode for a socket; write \"0600\" for its user, \"0660\" for its group too, or \
                 \"0666\" for everyone"
            )),
        }
    }
}

impl Display for SocketMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04o}", self.0)
    }
}

/// A group's name or number.
#[derive(Clone, Debug)]
pub struct GroupName(String);

impl GroupName {
    pub fn id(&self) -> anyhow::Result<u32> {
        if let Ok(number) = self.0.parse() {
            return Ok(number);
        }
        let group = Group::from_name(&self.0).ok().flatten();
        Ok(group.with_context(|| format!("there is no group called {:?} (server.socket_group)", self.0))?.gid.as_raw())
    }
}

impl FromStr for GroupName {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(text.into()))
    }
}

impl Display for GroupName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A secret, which is never printed.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    const SHORTEST: usize = 16;

    pub fn is(&self, shown: &str) -> bool {
        self.0.as_bytes().ct_eq(shown.as_bytes()).into()
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl FromStr for Token {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.len() < Self::SHORTEST || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(format!(
                "a token takes at least {} characters of ASCII and no space, as `openssl rand -hex 16` prints",
                Self::SHORTEST
            ));
        }
        Ok(Self(text.into()))
    }
}

impl Display for Token {
    /// Too short to be read back as a token.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(hidden)")
    }
}

impl Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}
