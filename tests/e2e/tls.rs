//! TLS between a real shim and the server, and what `jitserver doctor` says when it fails.

use std::fs;
use std::net::TcpStream;
use std::path::PathBuf;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, date_time_ymd};
use tempfile::TempDir;

use crate::support::{Ended, Jdk, Server, command, eventually, jitserver, root, run};

/// Files `NAME.crt` and `NAME.key`.
struct Pki(TempDir);

type Ca = CertifiedIssuer<'static, KeyPair>;

impl Pki {
    fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    fn ca(&self, name: &str) -> Ca {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, name);
        let ca = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        fs::write(self.path(&format!("{name}.crt")), ca.pem()).unwrap();
        ca
    }

    fn issue(&self, ca: &Ca, name: &str, host: &str, last_year: i32) {
        let (mut params, key) = (CertificateParams::new([host.to_owned()]).unwrap(), KeyPair::generate().unwrap());
        params.not_after = date_time_ymd(last_year, 1, 1);
        fs::write(self.path(&format!("{name}.crt")), params.signed_by(&key, ca).unwrap().pem()).unwrap();
        fs::write(self.path(&format!("{name}.key")), key.serialize_pem()).unwrap();
    }

    fn shell(&self, script: &str) {
        run(command("sh").args(["-ec", script]).current_dir(&self.0)).succeeded();
    }

    fn serve(&self, more: &[(&str, &str)]) -> Server {
        let files = [&[("cert", "server.crt"), ("key", "server.key")], more].concat();
        let settings: Vec<_> =
            files.iter().map(|(key, file)| format!("tls.{key}={}", self.path(file).display())).collect();
        Server::start(&settings.iter().map(String::as_str).collect::<Vec<_>>())
    }

    fn doctor(&self, url: &str, ca: &str, identity: Option<&str>) -> Ended {
        let mut doctor = jitserver(&["doctor", "--server", url, "--java", &Jdk::any().java()]);
        doctor.env("JITSERVER_TLS_CA", self.path(&format!("{ca}.crt")));
        if let Some(name) = identity {
            doctor.env("JITSERVER_TLS_CERT", self.path(&format!("{name}.crt")));
            doctor.env("JITSERVER_TLS_KEY", self.path(&format!("{name}.key")));
        }
        run(&mut doctor)
    }
}

#[test]
fn both_sides_say_what_is_wrong_with_the_servers_certificate_until_it_is_renewed() {
    let pki = Pki(TempDir::new().unwrap());
    let (ca, other) = (pki.ca("ca"), pki.ca("other"));
    pki.issue(&other, "server", "127.0.0.1", 3000);
    let server = pki.serve(&[]);
    let doctor = || pki.doctor(&server.url, "ca", None);
    drop(TcpStream::connect(server.url.trim_start_matches("https://")).unwrap());

    doctor().failed().said(&["set JITSERVER_TLS_CA"]);
    server.process.logged("does not trust the CA");
    assert_eq!(server.process.stderr().matches(" WARN ").count(), 1);
    pki.issue(&ca, "server", "elsewhere.example", 3000);
    doctor().failed().said(&["elsewhere.example", "use a name"]);
    server.process.logged("the name in its URL");
    pki.issue(&ca, "server", "127.0.0.1", 3000);
    doctor().succeeded();

    pki.issue(&ca, "server", "127.0.0.1", 2001);
    doctor().succeeded();
    server.process.logged("no JVM would accept the renewed tls.cert");
    fs::write(pki.path("server.key"), "half written").unwrap();
    doctor().succeeded();
    server.process.logged("keeping the certificates");
    run(&mut jitserver(&["doctor", "--java", &Jdk::any().java(), "--server", &server.url.replace("https", "http")]))
        .failed();
    server.process.logged("does not speak TLS");
}

#[test]
fn mutual_tls_admits_only_clients_of_the_ca() {
    let pki = Pki(TempDir::new().unwrap());
    let (ca, other) = (pki.ca("ca"), pki.ca("other"));
    pki.issue(&ca, "server", "127.0.0.1", 3000);
    pki.issue(&ca, "member", "member", 3000);
    pki.issue(&ca, "former", "former", 2001);
    pki.issue(&other, "stranger", "stranger", 3000);
    let server = pki.serve(&[("client_ca", "ca.crt")]);
    for (identity, advice, logged) in [
        (None, "set JITSERVER_TLS_CERT", "has no certificate"),
        (Some("stranger"), "tls.client_ca", "not signed by tls.client_ca"),
        (Some("former"), "renew", "client's certificate has expired"),
    ] {
        pki.doctor(&server.url, "ca", identity).failed().said(&[advice]);
        server.process.logged(logged);
    }
    assert_eq!(server.status()["requests"], 0);
    pki.doctor(&server.url, "ca", Some("member")).succeeded();
}

#[test]
fn a_session_ends_when_its_ca_leaves() {
    let pki = Pki(TempDir::new().unwrap());
    pki.issue(&pki.ca("ca"), "server", "127.0.0.1", 3000);
    for name in ["kept", "dropped"] {
        pki.issue(&pki.ca(&format!("{name}-ca")), name, name, 3000);
    }
    pki.shell("cat kept-ca.crt dropped-ca.crt >clients.crt");
    let server = pki.serve(&[("client_ca", "clients.crt")]);
    server.process.logged("authenticated by mutual TLS");
    let mut jvms = ["kept", "dropped"].map(|name| {
        let mut jvm = Jdk::any().jvm(&server.url).lenient();
        jvm.command.env("JITSERVER_TLS_CA", pki.path("ca.crt"));
        jvm.command.env("JITSERVER_TLS_CERT", pki.path(&format!("{name}.crt")));
        jvm.command.env("JITSERVER_TLS_KEY", pki.path(&format!("{name}.key")));
        jvm
    });
    let [kept, dropped] = jvms.each_mut().map(|jvm| jvm.start(&["-Xbatch", "scenarios.Busy"]));
    let sessions = |count: usize| {
        let now = || server.status()["sessions"].as_array().unwrap().clone();
        eventually("that many sessions", || Some(now()).filter(|sessions| sessions.len() == count))
    };
    let before = sessions(2).into_iter().find(|session| session["process_id"] == kept.id()).unwrap();

    // A fault in the server's own files does not hold it up.
    pki.shell("echo half written >server.key; cat kept-ca.crt >clients.crt");
    assert_eq!(sessions(1)[0]["id"], before["id"]);
    server.process.logged("tls.client_ca no longer admits");
    dropped.logged("cannot use the server");

    pki.shell(": >clients.crt");
    sessions(0);
    server.process.logged("serving no client");
    pki.shell("cat kept-ca.crt >clients.crt");
    assert_eq!(sessions(1)[0]["process_id"], kept.id());
}

/// What people get from `openssl` without further options. Before its 3.2, `plain.crt` is of version 1.
const OPENSSL_DEFAULTS: &str = "
    new='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
    openssl req -x509 $new -subj /CN=self -addext subjectAltName=IP:127.0.0.1 -keyout self.key -out self.crt
    openssl req -x509 $new -subj /CN=localhost -addext basicConstraints=CA:FALSE -keyout nameless.key -out nameless.crt
    openssl req $new -subj /CN=plain -keyout plain.key | openssl x509 -req -CA self.crt -CAkey self.key -out plain.crt";

#[test]
fn the_documented_commands_make_certificates_that_work() {
    let page = fs::read_to_string(root().join("docs/deployment.md")).unwrap();
    let with_openssl = page.split("```").find(|block| block.starts_with("sh\nopenssl")).unwrap();
    let with_jitserver = format!("'{}' certificates . jitserver 127.0.0.1", crate::support::binary());
    for script in [&with_openssl[3..], &with_jitserver] {
        let pki = Pki(TempDir::new().unwrap());
        pki.shell(script);
        let server = pki.serve(&[("client_ca", "ca.crt")]);
        pki.doctor(&server.url, "ca", Some("client")).succeeded();
        run(jitserver(&["certificates", ".", "a"]).current_dir(&pki.0)).failed().said(&["ca.crt exists"]);

        pki.shell(OPENSSL_DEFAULTS);
        pki.shell("cat self.crt >>ca.crt");
        pki.doctor(&server.url, "ca", Some("self")).failed().said(&["basicConstraints=critical,CA:FALSE"]);
        server.process.logged("basicConstraints=critical,CA:FALSE");
    }
}

#[test]
fn bad_files_stop_the_start() {
    let pki = Pki(TempDir::new().unwrap());
    let ca = pki.ca("ca");
    pki.issue(&ca, "server", "127.0.0.1", 3000);
    pki.issue(&ca, "other", "127.0.0.1", 3000);
    pki.issue(&ca, "old", "127.0.0.1", 2001);
    pki.shell(OPENSSL_DEFAULTS);
    for (cert, key, words) in [
        ("old.crt", "old.key", "expired on 2001-01-01"),
        ("self.crt", "self.key", "basicConstraints=critical,CA:FALSE"),
        ("nameless.crt", "nameless.key", "subjectAltName=DNS:NAME"),
        ("plain.crt", "plain.key", "subjectAltName=DNS:NAME"),
        ("none.crt", "server.key", "cannot read none.crt (tls.cert)"),
        ("server.key", "server.key", "holds no certificate"),
        ("server.crt", "server.crt", "holds no unencrypted key"),
        ("server.crt", "other.key", "not a certificate and its key"),
    ] {
        fs::write(pki.path("a.toml"), format!("[tls]\ncert = '{cert}'\nkey = '{key}'")).unwrap();
        run(jitserver(&["check-config", "a.toml"]).current_dir(&pki.0)).failed().said(&[words]);
    }
}

#[test]
fn the_doctor_finds_a_plain_server_or_says_why_not() {
    let (pki, server) = (Pki(TempDir::new().unwrap()), Server::start(&[]));
    pki.ca("ca");
    let doctor = |jdk: &Jdk, url: &str| jitserver(&["doctor", "--java", &jdk.java(), "--server", url]);
    for jdk in Jdk::all() {
        assert!(run(&mut doctor(jdk, &server.url)).succeeded().stdout.contains("methods from the server"));
    }
    pki.doctor(&server.url.replace("http", "https"), "ca", None).failed().said(&["has no TLS"]);
    run(doctor(Jdk::any(), &server.url).args(["--", "-XX:+UseZGC"])).failed().said(&["UseZGC", "remove it"]);
    let socket = format!("unix://{}", pki.path("socket").display());
    drop(Server::start_at(&socket, &[]));
    run(&mut doctor(Jdk::any(), &socket)).failed().said(&["start `jitserver serve`"]);
}
