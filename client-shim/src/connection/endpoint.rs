//! From the settings to a channel, with a peer that may put code into this JVM.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use hyper_util::rt::TokioIo;
use jitserver_common::users::{self, Uid};
use tokio::net::{TcpStream, UnixStream};
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity, Uri};

use super::{Problem, explain};
use crate::settings::Settings;

/// Together these bound how long a silent server goes unnoticed.
const PING_INTERVAL: Duration = Duration::from_secs(5);
const PING_TIMEOUT: Duration = Duration::from_secs(10);

/// How the bytes get to the server.
enum Route {
    Socket(PathBuf),
    /// A resolver may take that name anywhere, so it is not asked.
    Localhost(u16),
    Network,
}

/// All is read anew for each attempt, so renewed certificates are picked up.
pub async fn connect(settings: &Settings) -> Result<Channel, Problem> {
    let (endpoint, route) = plan(settings)?;
    let endpoint = endpoint.http2_keep_alive_interval(PING_INTERVAL).keep_alive_timeout(PING_TIMEOUT);
    let channel = match route {
        Route::Socket(path) => {
            let stream = UnixStream::connect(path).await.map_err(|error| error.to_string())?;
            let peer = stream.peer_cred().map_err(|error| error.to_string())?;
            check_peer(Uid::from_raw(peer.uid()), &settings.trusted_users)?;
            over(&endpoint, stream).await
        }
        Route::Localhost(port) => {
            let addresses: [SocketAddr; 2] = [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()];
            let stream = TcpStream::connect(&addresses[..]).await.map_err(|error| error.to_string())?;
            stream.set_nodelay(true).map_err(|error| error.to_string())?;
            over(&endpoint, stream).await
        }
        Route::Network => endpoint.connect().await,
    };
    Ok(channel.map_err(|error| explain(&error))?)
}

/// The channel cannot reconnect by itself, so no byte goes to a peer that has not been checked.
async fn over<Stream>(endpoint: &Endpoint, stream: Stream) -> Result<Channel, tonic::transport::Error>
where
    Stream: tokio::io::AsyncRead + tokio::io::AsyncWrite + Send + Unpin + 'static,
{
    let mut unused = Some(TokioIo::new(stream));
    let connector = move |_: Uri| std::future::ready(unused.take().ok_or_else(|| io::Error::other("it hung up")));
    endpoint.connect_with_connector(tower::service_fn(connector)).await
}

fn check_peer(peer: Uid, trusted_users: &[String]) -> Result<(), Problem> {
    if users::is_ambiguous(peer) {
        let reason = "it belongs to a user outside this user namespace, and those cannot be told apart; use https://";
        return Err(Problem::Stranger(reason.into()));
    }
    if users::is_own_or_root(peer) || trusted_users.iter().any(|name| users::find(name) == Some(peer)) {
        return Ok(());
    }
    let mut reason = format!(
        "it belongs to {}, who could run any code in this JVM and is not named in JITSERVER_TRUSTED_USER",
        users::describe(peer)
    );
    if let Some(name) = trusted_users.iter().find(|name| users::find(name).is_none()) {
        reason += &format!(" (there is no user called {name:?})");
    }
    Err(Problem::Stranger(reason))
}

/// A setting that would protect the session either does, or there is no session.
fn plan(settings: &Settings) -> Result<(Endpoint, Route), String> {
    let url = &settings.url;
    let bad_url = |why: &str| format!("JITSERVER_URL is not a valid URL: {why}");
    let Some((scheme @ ("http" | "https" | "unix"), rest)) = url.split_once("://") else {
        return Err(bad_url("it must start with http://, https:// or unix://"));
    };
    let tls_variables = [
        ("JITSERVER_TLS_CA", &settings.tls_ca),
        ("JITSERVER_TLS_CERT", &settings.tls_cert),
        ("JITSERVER_TLS_KEY", &settings.tls_key),
    ];
    if let Some((name, _)) = tls_variables.iter().find(|(_, file)| file.is_some())
        && scheme != "https"
    {
        return Err(format!("{name} asks for TLS, so JITSERVER_URL must be set to an https:// URL"));
    }
    if scheme == "unix" {
        return Ok((Endpoint::from_static("http://localhost"), Route::Socket(rest.into())));
    }
    let endpoint = Endpoint::from_shared(url.clone()).map_err(|error| bad_url(&explain(&error)))?;
    if scheme == "https" {
        let endpoint = endpoint.tls_config(tls(settings)?);
        return Ok((endpoint.map_err(|error| format!("JITSERVER_TLS_*: {}", explain(&error)))?, Route::Network));
    }
    if !settings.trusted_users.is_empty() {
        return Err("JITSERVER_TRUSTED_USER is set, but only a unix:// URL shows which user answers".into());
    }
    let host = endpoint.uri().host().unwrap_or_default();
    if host.eq_ignore_ascii_case("localhost") {
        let port = endpoint.uri().port_u16().unwrap_or(80);
        return Ok((endpoint, Route::Localhost(port)));
    }
    let is_loopback = host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    if !is_loopback && !settings.allow_plaintext {
        return Err("whoever answers there runs code in this JVM, so beyond loopback it takes https://, or \
                    JITSERVER_ALLOW_PLAINTEXT=1"
            .into());
    }
    Ok((endpoint, Route::Network))
}

fn tls(settings: &Settings) -> Result<ClientTlsConfig, String> {
    let read = |variable: &str, path: &Path| {
        let pem =
            std::fs::read(path).map_err(|error| format!("{variable}: cannot read {}: {error}", path.display()))?;
        let is_pem = pem.windows(10).any(|window| window == b"-----BEGIN");
        if is_pem { Ok(pem) } else { Err(format!("{variable}: {} is not a PEM file", path.display())) }
    };
    let ca =
        settings.tls_ca.as_ref().ok_or("https:// needs JITSERVER_TLS_CA, the authority of the server's certificate")?;
    let config = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(read("JITSERVER_TLS_CA", ca)?));
    match (&settings.tls_cert, &settings.tls_key) {
        (None, None) => Ok(config),
        (Some(cert), Some(key)) => {
            Ok(config.identity(Identity::from_pem(read("JITSERVER_TLS_CERT", cert)?, read("JITSERVER_TLS_KEY", key)?)))
        }
        _ => Err("JITSERVER_TLS_CERT and JITSERVER_TLS_KEY must be set together".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Nothing here connects.
    fn complaint(variables: &[(&str, &str)]) -> Option<String> {
        plan(&Settings::of(variables).0).err()
    }

    #[test]
    fn plain_text_is_for_loopback_unless_allowed() {
        for url in ["http://127.0.0.1:1", "http://localhost:1", "http://[::1]:1", "unix:///run/jitserver.sock"] {
            assert_eq!(complaint(&[("JITSERVER_URL", url)]), None, "{url}");
        }
        let remote = ("JITSERVER_URL", "http://jit.invalid:1");
        assert!(complaint(&[remote]).unwrap().contains("JITSERVER_ALLOW_PLAINTEXT"));
        assert_eq!(complaint(&[remote, ("JITSERVER_ALLOW_PLAINTEXT", "1")]), None);
    }

    #[test]
    fn a_protection_that_the_url_cannot_give_means_no_session() {
        for url in ["", "http://127.0.0.1:1", "unix:///run/jitserver.sock"] {
            for name in ["JITSERVER_TLS_CA", "JITSERVER_TLS_CERT", "JITSERVER_TLS_KEY"] {
                let variables = [("JITSERVER_URL", url), (name, "a.pem"), ("JITSERVER_ALLOW_PLAINTEXT", "1")];
                assert!(complaint(&variables).unwrap().starts_with(&format!("{name} asks for TLS")));
            }
        }
        let variables = [("JITSERVER_URL", "http://127.0.0.1:1"), ("JITSERVER_TRUSTED_USER", "jitserver")];
        assert!(complaint(&variables).unwrap().contains("only a unix:// URL"));
    }

    #[test]
    fn a_bad_setting_is_named() {
        assert!(complaint(&[("JITSERVER_URL", "localhost:38400")]).unwrap().contains("must start with"));
        let secure = ("JITSERVER_URL", "https://jit.invalid");
        assert!(complaint(&[secure]).unwrap().contains("needs JITSERVER_TLS_CA"));
        assert!(complaint(&[secure, ("JITSERVER_TLS_CA", "missing.pem")]).unwrap().contains("cannot read missing.pem"));
        assert!(complaint(&[secure, ("JITSERVER_TLS_CA", "Cargo.toml")]).unwrap().contains("not a PEM file"));
    }
}
