use super::*;

fn load(toml: &str, variables: &[(&str, &str)], listen: Option<&str>) -> Result<Config> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("settings.conf");
    fs::write(&file, toml)?;
    let variables = variables.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    Config::load(Some(&file), Some(variables), &[("server.listen", listen.map(String::from))])
}

fn complaint(toml: &str, variables: &[(&str, &str)]) -> String {
    format!("{:#}", load(toml, variables, None).unwrap_err())
}

#[test]
fn later_sources_win() {
    let toml = "[server]\nlisten = '127.0.0.1:1'\n[compiler]\nthreads = 3\nqueue = 5";
    let variables = [("JITSERVER__SERVER__LISTEN", "127.0.0.1:2"), ("JITSERVER__COMPILER__QUEUE", "7")];
    let config = load(toml, &variables, Some("unix:///run/a.sock")).unwrap();
    assert_eq!(config.server.listen, Address::Unix("/run/a.sock".into()));
    assert_eq!((config.compiler.threads.get(), config.compiler.queue.get()), (3, 7));
    assert_eq!(config.compiler.max_rounds, Compiler::default().max_rounds);
}

#[test]
fn variables_of_kubernetes_and_of_the_shim_are_no_settings() {
    let names = "PORT PORT_38400_TCP_ADDR SERVICE_HOST SERVICE_PORT_GRPC TLS_PORT CACHE_SERVICE_HOST URL TLS_CA TLS_CERT \
                 TLS_KEY ALLOW_PLAINTEXT TRUSTED_USER TIMEOUT WATCH_LOADING LOG STRICT REPORT CONFIG IMAGE DIR";
    let names: Vec<_> = names.split_whitespace().map(|name| format!("JITSERVER_{name}")).collect();
    let variables: Vec<_> = names.iter().map(|name| (name.as_str(), "debug")).collect();
    let config = load("", &variables, None).unwrap();
    assert_eq!(toml::to_string(&config).unwrap(), toml::to_string(&Config::default()).unwrap());
}

#[test]
fn a_variable_that_misspells_a_key_is_refused() {
    for name in [
        "JITSERVER_TLS_CLIENT_CA",
        "JITSERVER_TLS__CLIENT_CA",
        "JITSERVER__TLS_CLIENT_CA",
        "JITSERVER__TLS__CLIENTCA",
        "JITSERVER___TLS__CLIENT_CA",
        "JITSERVER_TLS_CLEINT_CA",
        "JITSERVER_CLIENT_CA",
        "JITSERVER_TLS_CLIENT_CA_FILE",
        "JITSERVER_SERVER_TLS_CLIENT_CA",
        "JIT_SERVER__TLS__CLIENT_CA",
        "jitserver.tls.client-ca",
    ] {
        let message = complaint("", &[(name, "ca.crt")]);
        assert!(
            message.contains(name) && message.contains("tls.client_ca write JITSERVER__TLS__CLIENT_CA"),
            "{message}"
        );
    }
    assert!(complaint("", &[("JITSERVER__TLS__CLIENT_CA", "")]).contains("is empty"));
    assert!(complaint("", &[("JITSERVER_TLS__CERT", "a")]).contains("tls.cert"));
    assert!(complaint("", &[("JITSERVER_FILTER_SKIP", "a.*")]).contains("filter.skip"));
    for name in ["JITSERVER_CONFG", "JITSERVER_CONFIG_FILE"] {
        let variables = [(name.to_string(), "a.toml".to_string())].into_iter().collect();
        assert!(
            Config::read(None, Some(variables), &[]).err().unwrap().to_string().ends_with("write JITSERVER_CONFIG")
        );
    }
}

#[test]
fn a_variable_may_be_written_as_an_array() {
    for text in [r#"["a.*", "b/B::f"]"#, "['a.*','b.B::f',]", "[a.*, b.B::f]", r#""a.*", "b/B.f*""#] {
        let filter = load("", &[("JITSERVER__FILTER__SKIP", text)], None).unwrap().filter;
        let admitted = ["a.A::f()V", "b.B::f()V", "b.B::g()V"].map(|method| filter.admits(method, 1));
        assert_eq!(admitted, [false, false, true], "{text}");
    }
    assert!(load("", &[("JITSERVER__FILTER__SKIP", "[]")], None).unwrap().filter.skip.is_empty());
}

#[test]
fn only_a_setting_opens_a_port_for_sessions() {
    let listen = |toml| load(toml, &[], None).unwrap().server.listen;
    assert_eq!(listen("[server]\nallow_plaintext = true"), Address::Unix(socket::default_path()));
    assert_eq!(listen("[tls]\ncert = 'a'\nkey = 'b'").to_string(), "127.0.0.1:38400");
}

#[test]
fn the_token_is_not_printed() {
    let config = load("", &[("JITSERVER__SERVER__ADMIN_TOKEN", "0123456789abcdef")], None).unwrap();
    assert!(!format!("{config:?} {}", toml::to_string(&config).unwrap()).contains("0123"));
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let config = load("\u{feff}[cache]\r\nsession_size = \"2 MiB\"\r\n", &[], None).unwrap();
    assert_eq!(config.cache.session_size, ByteSize::mib(2));
}

#[test]
fn lists_are_arrays_or_have_commas() {
    let variables = [("JITSERVER__FILTER__ORDINALS", "3, 10-20,90-")];
    let filter =
        load("[filter]\nonly = ['java.util.*', 'A::f']\nskip = '*::hash(I)I'", &variables, None).unwrap().filter;
    let admitted: Vec<_> = (1..=91).filter(|&ordinal| filter.admits("A::f()V", ordinal)).collect();
    assert_eq!(admitted, [3, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 90, 91]);
    assert!(filter.admits("java.util.HashMap::hash(J)I", 3));
    assert!(!filter.admits("java.util.HashMap::hash(I)I", 3));
    assert!(!filter.admits("A::fg()V", 3));
}

#[test]
fn mistakes_are_named() {
    for (toml, words) in [
        ("[compiler]\nthread = 2", ["settings.conf", "`thread`", "`threads`"]),
        ("[compiler]\nthreads = 0", ["settings.conf", "compiler.threads", "nonzero"]),
        ("[compiler]\ndisabled = ['inlined']", ["compiler.disabled", "\"inlined\"", "one of"]),
        ("[cache]\nsession_size = 'lots'", ["512MiB", "cache.session_size", "lots"]),
        ("[cache]\ntotal_size = 512", ["cache.total_size", "512 bytes", "\"512MiB\""]),
        ("[cache]\nbytecode_size = '2048'", ["cache.bytecode_size", "2048 bytes", "\"2048MiB\""]),
        ("[cache]\nsession_size = '48B'", ["cache.session_size", "too little", "512MiB"]),
        ("[server]\nmax_message_size = '1KiB'", ["server.max_message_size", "no JVM", "16MiB"]),
        ("[server]\nadmin_token = 'secret'", ["server.admin_token", "at least 16", "openssl rand"]),
        ("[server]\nsocket_mode = 0o660", ["server.socket_mode", "432", "\"0660\""]),
        ("[server]\nsocket_mode = '0666'", ["server.socket_mode", "private", "server.listen"]),
        ("[server]\nlisten = '[::1]:1'\nsocket_mode = 600", ["server.socket_mode", "need", "unix://"]),
        ("[server]\nlisten = 'unix:///a'\nsocket_group = 'no such'", ["server.socket_group", "no group", "no such"]),
        ("[server]\nlisten = 'unix:///a'\nsocket_group = 0\nsocket_mode = 600", ["socket_group", "0600", "shuts"]),
        ("[filter]\nskip = '[\"a.*\"'", ["filter.skip", "can match no method", "::"]),
        ("[server]\nadmin_listen = '38500'", ["settings.conf", "server.admin_listen", "127.0.0.1:38500"]),
        ("[filter]\nordinals = '9-3'", ["filter.ordinals", "9-3", "1-100"]),
        ("[filter]\nonly = 'String.indexOf'", ["filter.only", "String.indexOf", "::"]),
        ("[server]\nlisten = '0.0.0.0:38400'", ["server.listen", "loopback", "allow_plaintext"]),
        ("[record]\npanics_only = true", ["record.panics_only", "need", "record.dir"]),
        ("[server]\ndrain_time = '5 moments'", ["server.drain_time", "5 moments", "30s"]),
        ("[tls]\ncert = 'a.pem'", ["tls.cert", "tls.key", "need"]),
        ("[log]\nformat = 'xml'", ["settings.conf", "xml", "json"]),
        ("[server", ["settings.conf", "line 1", "]"]),
    ] {
        let message = complaint(toml, &[]);
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    }
    let message = complaint("", &[("JITSERVER__COMPILER__VERIFY", "maybe")]);
    assert!(message.contains("variable") && message.contains("compiler.verify"), "{message}");
}

#[test]
fn what_is_printed_reads_back_the_same() {
    let toml = "[filter]\nonly = 'a.*'\nordinals = '3,7-'\n[log]\nlevel = 'debug'\n[cache]\ndisabled = 'link'";
    let printed = toml::to_string(&load(toml, &[("JITSERVER__SERVER__KEEPALIVE", "90s")], None).unwrap()).unwrap();
    assert!(printed.contains("keepalive = \"1m 30s\"") && printed.contains("only = [\"a.*\"]"), "{printed}");
    assert_eq!(toml::to_string(&load(&printed, &[], None).unwrap()).unwrap(), printed);
}

#[test]
fn the_example_has_every_setting_and_its_default() {
    let example = include_str!("../../../deploy/jitserver.toml");
    let defaults = toml::to_string(&Config::default()).unwrap();
    assert_eq!(toml::to_string(&load(example, &[], None).unwrap()).unwrap(), defaults);
    for key in defaults.lines().filter_map(|line| line.split_once(" = ")).map(|(key, _)| key) {
        assert!(example.lines().any(|line| line.trim_start_matches('#').starts_with(&format!("{key} = "))), "{key}");
    }
    // Those without a fixed default are commented out, and must work too.
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, example.replace("\n#", "\n").replace("\n ", "\n# ")).unwrap();
    let all = Config::read(Some(file.path()), Some(Map::new()), &[]).unwrap();
    assert!(all.server.socket_group.is_some() && all.tls.client_ca.is_some() && all.record.dir.is_some());
}
