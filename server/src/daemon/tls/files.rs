//! Reads the PEM files, and finds the faults in them that every client would stumble over.

use std::fs;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jitserver_common::certificates::remedy;
use tokio_rustls::rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use tokio_rustls::rustls::crypto::{CryptoProvider, ring};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use tokio_rustls::rustls::server::danger::ClientCertVerifier;
use tokio_rustls::rustls::server::{ParsedCertificate, WebPkiClientVerifier};
use tokio_rustls::rustls::sign::CertifiedKey;
use tokio_rustls::rustls::{CertificateError, Error, RootCertStore};

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but neither has the shim")]
pub static PROVIDER: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| Arc::new(ring::default_provider()));

/// The server's certificate and its key.
#[derive(PartialEq)]
pub struct Identity {
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
}

/// The CAs whose clients are served.
#[derive(PartialEq)]
pub struct Authorities(Vec<CertificateDer<'static>>);

impl Identity {
    pub fn read(cert: &Path, key: &Path) -> Result<Self> {
        let parsed = PrivateKeyDer::from_pem_slice(&read(key, "tls.key")?);
        Ok(Self {
            chain: certificates(cert, "tls.cert")?,
            key: parsed.with_context(|| format!("{} (tls.key) holds no unencrypted key in PEM", key.display()))?,
        })
    }

    pub fn certified_key(&self) -> Result<Arc<CertifiedKey>> {
        ParsedCertificate::try_from(&self.chain[0]).map_err(explain).context("tls.cert is unusable")?;
        let key = CertifiedKey::from_der(self.chain.clone(), self.key.clone_key(), &PROVIDER);
        Ok(Arc::new(key.context("tls.cert and tls.key are not a certificate and its key")?))
    }

    /// Fails if a JVM would reject the certificate, whatever CA it trusts and whatever name it calls.
    pub fn check(&self) -> Result<()> {
        let certificate = ParsedCertificate::try_from(&self.chain[0]).map_err(explain)?;
        if let Some(fault) = own_fault(&certificate) {
            return Err(explain(fault));
        }
        let any_name = ServerName::try_from("jitserver.invalid")?;
        if let Err(Error::InvalidCertificate(CertificateError::NotValidForNameContext { presented, .. })) =
            verify_server_name(&certificate, &any_name)
            && presented.is_empty()
        {
            bail!("it names no host, and a common name does not count: make it again with `subjectAltName=DNS:NAME`");
        }
        Ok(())
    }
}

impl Authorities {
    pub fn read(file: &Path) -> Result<Self> {
        certificates(file, "tls.client_ca").map(Self)
    }

    pub fn verifier(&self) -> Result<Arc<dyn ClientCertVerifier>> {
        let mut roots = RootCertStore::empty();
        self.0.iter().try_for_each(|ca| roots.add(ca.clone())).context("tls.client_ca is unusable")?;
        Ok(WebPkiClientVerifier::builder_with_provider(roots.into(), PROVIDER.clone()).build()?)
    }

    /// Fails if all have expired. A bundle may well keep a former CA.
    pub fn check(&self) -> Result<()> {
        let expiry = |ca| {
            let fault = own_fault(&ParsedCertificate::try_from(ca).ok()?)?;
            matches!(fault, Error::InvalidCertificate(CertificateError::ExpiredContext { .. })).then_some(fault)
        };
        let expiries: Option<Vec<_>> = self.0.iter().map(expiry).collect();
        expiries.and_then(|mut all| all.pop()).map_or(Ok(()), |fault| Err(explain(fault)))
    }
}

/// Verification looks at the dates and then the uses of a certificate, before it looks for the issuer.
fn own_fault(certificate: &ParsedCertificate) -> Option<Error> {
    let no_roots = RootCertStore::empty();
    let algorithms = PROVIDER.signature_verification_algorithms.all;
    let verdict = verify_server_cert_signed_by_trust_anchor(certificate, &no_roots, &[], UnixTime::now(), algorithms);
    verdict.err().filter(|fault| *fault != CertificateError::UnknownIssuer.into())
}

pub fn explain(error: Error) -> anyhow::Error {
    let date = |time: UnixTime| humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(time.as_secs()));
    match error {
        Error::InvalidCertificate(CertificateError::ExpiredContext { not_after, .. }) => {
            anyhow!("it expired on {}; renew it", date(not_after))
        }
        Error::InvalidCertificate(CertificateError::NotValidYetContext { not_before, .. }) => {
            anyhow!("it is not valid until {}; is this machine's clock right?", date(not_before))
        }
        Error::InvalidCertificate(fault) => match remedy(&fault.to_string()) {
            Some(remedy) => anyhow!(remedy),
            None => anyhow!("{fault}"),
        },
        other => other.into(),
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
