//! `jitserver doctor`: tries out a JVM, its options and the way to the server, with the real shim.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail};

use super::jdk::{Jdk, default_java};
use super::{Unsupported, arguments, shim};

/// Has the JVM ask at once for a few small methods, in a program that every runtime has.
const TRIAL: [&str; 7] = [
    "-Xcomp",
    "-XX:-TieredCompilation",
    "-XX:CompileCommand=quiet",
    "-XX:CompileCommand=compileonly,java.lang.module.ModuleDescriptor$Exports::*",
    "-XX:-CreateCoredumpOnCrash",
    "--describe-module",
    "java.base",
];

/// Words of the shim's complaint, and what to do about it.
const REMEDIES: [(&str, &str); 15] = [
    ("asks for TLS", "set JITSERVER_URL to the server's https:// URL, or unset the JITSERVER_TLS_ variables"),
    ("not named in JITSERVER_TRUSTED_USER", "start a server of your own, or name that user if you trust them"),
    ("`jitserver certificates`", "make that certificate again, as said above"),
    (
        "CertificateUnknown",
        "read why the server's log rejects the client's certificate; one from `openssl req -x509` needs \
         `-addext basicConstraints=critical,CA:FALSE`",
    ),
    ("UnknownIssuer", "set JITSERVER_TLS_CA to the CA that signed the server's certificate"),
    ("not valid for name", "use a name in the URL that the server's certificate lists as a subjectAltName"),
    ("expired", "renew the certificate, or set this machine's clock"),
    ("CertificateRequired", "set JITSERVER_TLS_CERT and JITSERVER_TLS_KEY, as the server demands"),
    ("UnknownCA", "use a client certificate that the server's tls.client_ca has signed"),
    ("InvalidContentType", "this server has no TLS, so its URL starts with http://"),
    ("refused", "start `jitserver serve` there, or correct JITSERVER_URL"),
    ("cannot read", "check the paths and permissions of the files in the JITSERVER_TLS_ variables"),
    ("No such file", "start `jitserver serve` as this user, or set JITSERVER_URL to a running server"),
    ("Permission denied", "join the socket's group, which the server's server.socket_group sets"),
    ("protocol version", "take the shim from the server's release, with `jitserver java-options`"),
];

pub fn doctor(server: Option<String>, java: Option<PathBuf>, place: &shim::Place, jvm_args: &[OsString]) -> Result<()> {
    let passed = |what: String| writeln!(io::stdout(), "ok: {what}");
    let java = java.unwrap_or_else(default_java);
    let jdk = Jdk::probe(&java).context("pass --java, or set JAVA_HOME")?.map_err(|Unsupported(why)| anyhow!(why))?;
    passed(format!("{} is a JVM that can be served", java.display()))?;
    arguments::check(jvm_args, |name| std::env::var_os(name))
        .map_err(|Unsupported(why)| anyhow!("{why}; remove it"))?;
    passed("no option rules the shim out".into())?;
    let shim_dir = shim::install(place, shim::Loaded::AtOnce)?;
    passed(format!("the shim is in {shim_dir}"))?;

    let folder = tempfile::tempdir()?;
    let report = folder.path().join("report.json");
    let mut trial = Command::new(&java);
    trial.args(jdk.options(&shim_dir)).args(jvm_args).args(TRIAL);
    trial.env("JITSERVER_STRICT", "1").env("JITSERVER_REPORT", &report).envs(server.map(|url| ("JITSERVER_URL", url)));
    let output = trial.output().with_context(|| format!("cannot run {}", java.display()))?;
    if !output.status.success() {
        // HotSpot's own complaints go to stdout.
        let said = String::from_utf8_lossy(if output.stderr.is_empty() { &output.stdout } else { &output.stderr });
        let remedy = REMEDIES
            .iter()
            .find(|(words, _)| said.to_lowercase().contains(&words.to_lowercase()))
            .map(|(_, remedy)| *remedy);
        let remedy = remedy.unwrap_or("check the URL's scheme, host and port, and read the server's log");
        bail!("the JVM got no code:\n{}\nTo fix it, {remedy}.", said.trim_end());
    }
    let report: serde_json::Value = serde_json::from_slice(&fs::read(report).context("the shim did not start")?)?;
    match report["installed"].as_u64() {
        Some(1..) => Ok(passed(format!("the JVM installed {} methods from the server", report["installed"]))?),
        _ => bail!("the JVM got no code; refusals by reason: {}", report["refused"]),
    }
}
