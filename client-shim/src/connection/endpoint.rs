//! From the settings to an address and its security.

use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity, Uri};

use crate::settings::Settings;

/// Together these bound how long a silent server goes unnoticed.
const PING_INTERVAL: Duration = Duration::from_secs(5);
const PING_TIMEOUT: Duration = Duration::from_secs(10);

/// It is made anew for each attempt, so renewed certificates are picked up.
pub fn endpoint(settings: &Settings) -> Result<Endpoint, String> {
    let url = &settings.url;
    let bad_url = |why: &dyn std::fmt::Display| format!("JITSERVER_URL is not a valid URL: {why}");
    let mut endpoint = Endpoint::from_shared(url.clone()).map_err(|error| bad_url(&super::explain(&error)))?;
    if url.starts_with("https://") {
        endpoint = endpoint
            .tls_config(tls(settings)?)
            .map_err(|error| format!("JITSERVER_TLS_*: {}", super::explain(&error)))?;
    } else if url.starts_with("http://") {
        if !is_loopback(endpoint.uri()) && !settings.allow_plaintext {
            return Err("whoever answers there runs code in this JVM, so beyond loopback it takes https://, or \
                        JITSERVER_ALLOW_PLAINTEXT=1"
                .into());
        }
    } else if !url.starts_with("unix://") {
        return Err(bad_url(&"it must start with http://, https:// or unix://"));
    }
    Ok(endpoint.http2_keep_alive_interval(PING_INTERVAL).keep_alive_timeout(PING_TIMEOUT))
}

fn is_loopback(uri: &Uri) -> bool {
    let host = uri.host().unwrap_or_default();
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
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
        endpoint(&Settings::of(variables).0).err()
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
    fn a_bad_setting_is_named() {
        assert!(complaint(&[("JITSERVER_URL", "localhost:38400")]).unwrap().contains("must start with"));
        let secure = ("JITSERVER_URL", "https://jit.invalid");
        assert!(complaint(&[secure]).unwrap().contains("needs JITSERVER_TLS_CA"));
        assert!(complaint(&[secure, ("JITSERVER_TLS_CA", "missing.pem")]).unwrap().contains("cannot read missing.pem"));
        assert!(complaint(&[secure, ("JITSERVER_TLS_CA", "Cargo.toml")]).unwrap().contains("not a PEM file"));
    }
}
