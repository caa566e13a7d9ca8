//! The certificates in force, which follow their files while the server runs.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::{CertificateDer, UnixTime};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::server::danger::ClientCertVerifier;
use tokio_rustls::rustls::sign::{CertifiedKey, SingleCertAndKey};
use tracing::{info, warn};

use super::files::{Authorities, Identity, PROVIDER, explain};
use crate::config;

/// For so long, an unusable `tls.client_ca` is taken for one that is being written. Then it is taken at its word.
const WRITING_TIME: Duration = Duration::from_secs(10);
/// How soon a session ends after its client's certificate has expired.
const EXPIRY_CHECK_INTERVAL: Duration = Duration::from_secs(60);

/// None while no client is served.
type Verifier = Option<Arc<dyn ClientCertVerifier>>;

pub struct Certificates {
    cert: PathBuf,
    key: PathBuf,
    client_ca: Option<PathBuf>,
    loaded: Mutex<Loaded>,
    verifier: watch::Sender<Verifier>,
}

struct Loaded {
    identity: Identity,
    certified_key: Arc<CertifiedKey>,
    authorities: Option<Authorities>,
    authorities_unusable_since: Option<Instant>,
}

impl Certificates {
    /// None if the settings ask for no TLS.
    pub fn load(settings: &config::Tls) -> Result<Option<Self>> {
        let config::Tls { cert: Some(cert), key: Some(key), client_ca } = settings.clone() else { return Ok(None) };
        let identity = Identity::read(&cert, &key)?;
        let certified_key = identity.certified_key()?;
        identity.check().with_context(|| format!("no JVM would accept {} (tls.cert)", cert.display()))?;
        let mut authorities = None;
        let mut verifier = WebPkiClientVerifier::no_client_auth();
        if let Some(file) = &client_ca {
            let read = authorities.insert(Authorities::read(file)?);
            read.check().with_context(|| format!("{} (tls.client_ca) is unusable", file.display()))?;
            verifier = read.verifier()?;
        }
        let loaded = Mutex::new(Loaded { identity, certified_key, authorities, authorities_unusable_since: None });
        Ok(Some(Self { cert, key, client_ca, loaded, verifier: watch::Sender::new(Some(verifier)) }))
    }

    /// For one connection, so that no TLS session is resumed without a look at the client's certificate.
    pub fn acceptor(&self) -> Result<TlsAcceptor> {
        let verifier = self.verifier.borrow().clone().context("tls.client_ca names no CA")?;
        let certificate = SingleCertAndKey::from(self.loaded.lock().certified_key.clone());
        let config = ServerConfig::builder_with_provider(PROVIDER.clone()).with_safe_default_protocol_versions()?;
        let mut config = config.with_client_cert_verifier(verifier).with_cert_resolver(Arc::new(certificate));
        config.alpn_protocols = vec![b"h2".to_vec()];
        Ok(Arc::new(config).into())
    }

    /// Reads the files again, and returns what is wrong with them. A fault in one does not hold up the other's change.
    pub fn renew(&self) -> Vec<anyhow::Error> {
        let mut loaded = self.loaded.lock();
        let mut faults = Vec::from_iter(self.renew_identity(&mut loaded).err());
        if let Some(file) = &self.client_ca {
            match self.renew_authorities(file, &mut loaded) {
                Ok(()) => loaded.authorities_unusable_since = None,
                Err(fault) => {
                    let since = *loaded.authorities_unusable_since.get_or_insert_with(Instant::now);
                    if since.elapsed() < WRITING_TIME {
                        faults.push(fault);
                    } else if loaded.authorities.take().is_some() {
                        warn!("serving no client until tls.client_ca is mended: {fault:#}");
                        self.verifier.send_replace(None);
                    }
                }
            }
        }
        faults
    }

    fn renew_identity(&self, loaded: &mut Loaded) -> Result<()> {
        let identity = Identity::read(&self.cert, &self.key)?;
        if identity != loaded.identity {
            let certified_key = identity.certified_key()?;
            identity.check().context("no JVM would accept the renewed tls.cert")?;
            info!("loaded a renewed tls.cert");
            loaded.certified_key = certified_key;
            loaded.identity = identity;
        }
        Ok(())
    }

    fn renew_authorities(&self, file: &Path, loaded: &mut Loaded) -> Result<()> {
        let authorities = Authorities::read(file)?;
        if loaded.authorities.as_ref() != Some(&authorities) {
            self.verifier.send_replace(Some(authorities.verifier()?));
            loaded.authorities = Some(authorities);
            info!("loaded a renewed tls.client_ca");
        }
        Ok(())
    }

    /// Waits until a client with these certificates would no longer be let in, and says why.
    pub async fn distrusted(&self, chain: &[CertificateDer<'static>]) -> anyhow::Error {
        let Some((certificate, intermediates)) = chain.split_first() else { return std::future::pending().await };
        let mut verifiers = self.verifier.subscribe();
        loop {
            let verifier = verifiers.borrow_and_update().clone();
            let Some(verifier) = verifier else { return anyhow::anyhow!("it names no CA") };
            if let Err(fault) = verifier.verify_client_cert(certificate, intermediates, UnixTime::now()) {
                return explain(fault);
            }
            // The sender is in `self`, so it cannot have gone.
            let _ = tokio::time::timeout(EXPIRY_CHECK_INTERVAL, verifiers.changed()).await;
        }
    }
}
