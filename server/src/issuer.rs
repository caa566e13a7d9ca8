//! `jitserver certificates`: a CA, and the certificates of a server and of its JVMs, for mutual TLS.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use rcgen::ExtendedKeyUsagePurpose::{ClientAuth, ServerAuth};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const DAYS_VALID: u32 = 3650;

/// The CA's key is not kept, so nobody can add a server or a client later.
pub fn write_certificates(dir: &Path, hosts: Vec<String>) -> Result<()> {
    let mut ca = parameters("JITServer CA", Vec::new())?;
    ca.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    ca.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let ca = CertifiedIssuer::self_signed(ca, KeyPair::generate()?)?;

    let mut files = vec![(dir.join("ca.crt"), ca.pem(), 0o644)];
    // A client's certificate is of no use to someone who would pose as the server.
    for (name, hosts, purpose) in [("server", hosts, ServerAuth), ("client", Vec::new(), ClientAuth)] {
        let mut certificate = parameters(&format!("JITServer {name}"), hosts)?;
        let key = KeyPair::generate()?;
        certificate.extended_key_usages = vec![purpose];
        certificate.use_authority_key_identifier_extension = true;
        files.push((dir.join(format!("{name}.crt")), certificate.signed_by(&key, &ca)?.pem(), 0o644));
        files.push((dir.join(format!("{name}.key")), key.serialize_pem(), 0o600));
    }

    fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
    for (path, ..) in &files {
        ensure!(!path.exists(), "{} exists, and is left as it is", path.display());
    }
    for (path, text, mode) in files {
        let file = File::options().write(true).create_new(true).mode(mode).open(&path);
        let written = file.and_then(|mut file| file.write_all(text.as_bytes()));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

fn parameters(common_name: &str, hosts: Vec<String>) -> Result<CertificateParams> {
    for host in &hosts {
        let example = host.replacen("*.", "any.", 1);
        let is_valid = tokio_rustls::rustls::pki_types::ServerName::try_from(example).is_ok();
        ensure!(is_valid, "{host:?} is neither a host's name nor an IP address");
    }
    let mut parameters = CertificateParams::new(hosts)?;
    parameters.distinguished_name.push(DnType::CommonName, common_name);
    // Other machines' clocks may be behind.
    parameters.not_before = (SystemTime::now() - DAY).into();
    parameters.not_after = (SystemTime::now() + DAY * DAYS_VALID).into();
    Ok(parameters)
}
