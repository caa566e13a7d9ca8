//! TLS for the gRPC port, with certificates that can be renewed while it runs.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{AlertDescription, CertificateError, Error, RootCertStore, ServerConfig};
use tokio_rustls::server::TlsStream;
use tokio_stream::wrappers::ReceiverStream;
use tracing::{debug, info};

use super::Shared;
use crate::config;

const HANDSHAKE_TIME: Duration = Duration::from_secs(10);
const LINGER_TIME: Duration = Duration::from_secs(1);

pub struct Certificates {
    files: Files,
    contents: Contents,
    acceptor: TlsAcceptor,
}

struct Files {
    cert: PathBuf,
    key: PathBuf,
    client_ca: Option<PathBuf>,
}

#[derive(PartialEq)]
struct Contents {
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
    client_cas: Option<Vec<CertificateDer<'static>>>,
}

impl Certificates {
    /// None if the settings ask for no TLS.
    pub fn load(settings: &config::Tls) -> Result<Option<Self>> {
        let config::Tls { cert: Some(cert), key: Some(key), client_ca } = settings.clone() else { return Ok(None) };
        let files = Files { cert, key, client_ca };
        let contents = files.read()?;
        Ok(Some(Self { acceptor: contents.acceptor()?, files, contents }))
    }

    /// Handshakes run side by side, so that a silent client holds up nobody.
    pub fn secure(
        mut self,
        mut plain: mpsc::Receiver<io::Result<TcpStream>>,
        shared: Arc<Shared>,
    ) -> ReceiverStream<io::Result<TlsStream<TcpStream>>> {
        let (accepted, connections) = mpsc::channel(1);
        tokio::spawn(async move {
            while let Some(Ok(stream)) = plain.recv().await {
                let peer = stream.peer_addr().map(|address| address.ip().to_string()).unwrap_or_default();
                if let Err(error) = self.renew() {
                    shared.warn_now_and_then("keeping the certificates that were loaded", "", &format!("{error:#}"));
                }
                let (handshake, accepted, shared) =
                    (self.acceptor.accept(stream).into_fallible(), accepted.clone(), shared.clone());
                tokio::spawn(async move {
                    match timeout(HANDSHAKE_TIME, handshake).await {
                        // The server may have stopped meanwhile.
                        Ok(Ok(stream)) => _ = accepted.send(Ok(stream)).await,
                        Ok(Err((error, mut stream))) => {
                            report(&shared, &peer, &error);
                            // Closing with data unread would reset the connection, and the client might lose the alert.
                            let _ = timeout(LINGER_TIME, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
                        }
                        Err(_) => debug!(peer, "a TLS handshake timed out"),
                    }
                });
            }
        });
        ReceiverStream::new(connections)
    }

    fn renew(&mut self) -> Result<()> {
        let contents = self.files.read()?;
        if contents != self.contents {
            self.acceptor = contents.acceptor()?;
            self.contents = contents;
            info!("loaded renewed certificates");
        }
        Ok(())
    }
}

impl Files {
    fn read(&self) -> Result<Contents> {
        let key = PrivateKeyDer::from_pem_slice(&read(&self.key, "tls.key")?);
        Ok(Contents {
            chain: certificates(&self.cert, "tls.cert")?,
            key: key.with_context(|| format!("{} (tls.key) holds no unencrypted key in PEM", self.key.display()))?,
            client_cas: self.client_ca.as_ref().map(|file| certificates(file, "tls.client_ca")).transpose()?,
        })
    }
}

fn read(file: &Path, setting: &str) -> Result<Vec<u8>> {
    fs::read(file).with_context(|| format!("cannot read {} ({setting})", file.display()))
}

fn certificates(file: &Path, setting: &str) -> Result<Vec<CertificateDer<'static>>> {
    let all: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&read(file, setting)?).collect();
    let all = all.with_context(|| format!("{} ({setting}) is damaged", file.display()))?;
    ensure!(!all.is_empty(), "{} ({setting}) holds no certificate in PEM", file.display());
    Ok(all)
}

impl Contents {
    fn acceptor(&self) -> Result<TlsAcceptor> {
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but neither has the shim")]
        let provider = Arc::new(ring::default_provider());
        let clients = match &self.client_cas {
            None => WebPkiClientVerifier::no_client_auth(),
            Some(cas) => {
                let mut roots = RootCertStore::empty();
                cas.iter().try_for_each(|ca| roots.add(ca.clone())).context("tls.client_ca is unusable")?;
                WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build()?
            }
        };
        let config = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        let config =
            config.with_client_cert_verifier(clients).with_single_cert(self.chain.clone(), self.key.clone_key());
        let mut config = config.context("tls.cert and tls.key are not a certificate and its key")?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        Ok(Arc::new(config).into())
    }
}

/// Probes and port scans break off or send rubbish, and only what a real client does deserves a warning.
fn report(shared: &Shared, peer: &str, error: &io::Error) {
    use AlertDescription::*;
    let reason = match error.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(Error::NoCertificatesPresented) => "the client has no certificate, and tls.client_ca demands one",
        Some(Error::InvalidCertificate(CertificateError::Expired | CertificateError::ExpiredContext { .. })) => {
            "the client's certificate has expired"
        }
        Some(Error::InvalidCertificate(CertificateError::UnknownIssuer | CertificateError::BadSignature)) => {
            "the client's certificate is not signed by tls.client_ca"
        }
        Some(Error::InvalidCertificate(other)) => &format!("the client's certificate is invalid: {other}"),
        Some(Error::AlertReceived(UnknownCA | DecryptError)) => "the client does not trust the CA that signed tls.cert",
        Some(Error::AlertReceived(CertificateExpired)) => "the client says that tls.cert has expired",
        Some(Error::AlertReceived(BadCertificate)) => "the client rejects tls.cert; does it hold the name in its URL?",
        Some(Error::InvalidMessage(_)) => "the client does not speak TLS; a shim's URL must start with https://",
        _ => return debug!(peer, %error, "a TLS handshake broke off"),
    };
    shared.metrics.sessions_failed.with_label_values(&["tls"]).inc();
    shared.warn_now_and_then("a TLS handshake failed", peer, reason);
}
