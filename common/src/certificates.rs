//! How to mend the certificates that `openssl` makes by default, which TLS libraries other than its own refuse.

/// For an error of rustls, in any of its wrappings.
pub fn remedy(error: &str) -> Option<&'static str> {
    if error.contains("CaUsedAsEndEntity") {
        Some(
            "that certificate is a CA's, as `openssl req -x509` makes them: make it again with \
             `-addext basicConstraints=critical,CA:FALSE`, or use `jitserver certificates`",
        )
    } else if error.contains("UnsupportedCertVersion") {
        Some(
            "that certificate is of version 1, as `openssl x509 -req` makes them without extensions: sign it again \
             with an `-extfile` that holds `subjectAltName=DNS:NAME`, or use `jitserver certificates`",
        )
    } else {
        None
    }
}
