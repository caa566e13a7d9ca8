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
    let variables = [("JITSERVER_PORT", "tcp://127.0.0.1:1"), ("JITSERVER_LOG", "debug")];
    assert_eq!(load("", &variables, None).unwrap().log.level, None);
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
    load(&example.replace("\n#", "\n").replace("\n ", "\n# "), &[], None).unwrap();
}
