//! Recording, replaying and filtering: the tools for finding a miscompilation.

use std::fs;

use tempfile::TempDir;

use crate::support::{Jdk, Server, jitserver, run};

const BUSY: &[&str] = &["-Xbatch", "scenarios.Busy"];

fn field<'a>(line: &'a str, name: &str) -> &'a str {
    line.split(' ').find_map(|word| word.strip_prefix(name)?.strip_prefix('=')).expect(line)
}

#[test]
fn a_recording_replays_to_the_same_code_without_a_jvm() {
    let folder = TempDir::new().unwrap();
    let server = Server::start(&[&format!("record.dir={}", folder.path().display())]);
    Jdk::any().jvm(&server.url).run(BUSY).succeeded();
    server.final_status();
    let live = server.compilations("scenarios.Busy::word").remove(0);
    let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let file = files.filter(|path| path.to_str().unwrap().contains("Busy.word")).min().unwrap();
    let replay = |options: &[&str]| {
        let text = run(jitserver(&["replay", "--verify"]).args(options).arg(&file)).succeeded().stdout;
        // The rest has CPU times.
        text[..text.rfind(" (").expect(&text)].to_owned()
    };

    let stages = replay(&[]);
    assert!(stages.contains(&format!(": {} bytes from", field(&live, "code_bytes"))), "{live}\n{stages}");
    assert!(stages.matches("=== ").count() > 2 && stages.contains("ret"), "{stages}");
    assert_eq!(replay(&[]), stages);
    for stage in ["inline", "cleanup", "implicit-nulls", "code"] {
        let heading = replay(&["--stage", stage]).lines().next().unwrap().to_owned();
        assert!(heading.starts_with("=== ") && heading.contains(stage), "{heading}");
    }
    run(jitserver(&["replay", "--stage", "vectorise"]).arg(&file)).failed().said(&["vectorise", "vectorize"]);
    let without_inlining = replay(&["--disable", "inline"]);
    assert!(!stages.contains("from 1 methods") && without_inlining.contains("from 1 methods"));
    let digest = |text: &str| text.rsplit_once("digest ").expect(text).1.to_owned();
    assert_eq!(digest(&replay(&["--list"])), digest(&stages));
    assert_ne!(digest(&without_inlining), digest(&stages));

    let totals = run(jitserver(&["replay", "--quiet"]).arg(folder.path())).succeeded().stdout;
    assert!(totals.contains(" 0 lacking facts, 0 failed") && totals.contains("s of CPU"), "{totals}");

    let bytes = fs::read(&file).unwrap();
    fs::write(&file, &bytes[..bytes.len() - 3]).unwrap();
    run(jitserver(&["replay"]).arg(&file)).failed().said(&["damaged"]);
}

#[test]
fn filters_pick_by_name() {
    let server = Server::start(&["filter.only=scenarios.*", "filter.skip=*::mix"]);
    let mut jvm = Jdk::any().jvm(&server.url);
    jvm.run(BUSY).succeeded();
    server.final_status();
    assert!(jvm.report().refused["filtered"] > 1);
    assert!(server.installed("scenarios.Busy::word") > 0);
    assert_eq!((server.installed("scenarios.Busy::mix"), server.installed("java.")), (0, 0));
}

#[test]
fn nothing_inside_a_skipped_method_reaches_the_server() {
    const KEY: i64 = 0x5ec2_e7c0_ffee_1234;
    // As the protocol has a constant: a varint, with the sign in its lowest bit.
    let encoded = |value: i64| {
        let mut bytes = Vec::new();
        prost::encoding::encode_varint((value << 1) as u64, &mut bytes);
        bytes
    };
    // The bytecode `sipush 0x7a5b; imul; sipush 0x6c3d`, a literal, and a static final that is set at run time.
    let secrets = [vec![0x11, 0x7a, 0x5b, 0x68, 0x11, 0x6c, 0x3d], encoded(0x1122_3344_5566_7788), encoded(KEY)];
    for jdk in Jdk::all() {
        let sent = |skip: &str| {
            let folder = TempDir::new().unwrap();
            let dir = format!("record.dir={}", folder.path().display());
            let server = Server::start(&[&dir, "record.sessions=true", &format!("filter.skip={skip}")]);
            let mut jvm = jdk.jvm(&server.url);
            let result = jvm.run(&[&format!("-Dkey={KEY}"), "-Xbatch", "scenarios.Vault"]).succeeded().stdout;
            server.final_status();
            assert!(server.installed("scenarios.Vault::caller") > 0);
            server.process.signal(rustix::process::Signal::TERM);
            server.process.wait();
            let bytes = fs::read(fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path()).unwrap();
            (secrets.each_ref().map(|secret| bytes.windows(secret.len()).any(|window| window == secret)), result)
        };
        let (seen, result) = sent("");
        assert_eq!(seen, [true; 3]);
        assert_eq!(sent(r#"["scenarios/Vault::secret"]"#), ([false; 3], result));
    }
}

#[test]
fn filters_pick_by_ordinal() {
    let server = Server::start(&["filter.ordinals=2-3,5"]);
    Jdk::any().jvm(&server.url).run(BUSY).succeeded();
    server.final_status();
    let lines = server.compilations("");
    let admitted = lines.iter().filter(|line| !line.contains("filtered")).map(|line| field(line, "ordinal"));
    assert_eq!(admitted.collect::<Vec<_>>(), ["2", "3", "5"]);
}

#[test]
fn a_false_belief_ends_the_jvm_with_the_method_and_the_pass() {
    for jdk in Jdk::all() {
        let server = Server::start(&["compiler.stress=beliefs"]);
        let ended = jdk.jvm(&server.url).steered().run(&["scenarios.Deceived"]).failed();
        let complaint = ended.stdout.lines().find(|line| line.contains("jitserver: a false stamp from the pass "));
        assert!(complaint.is_some_and(|line| line.ends_with("in scenarios/Deceived.read")), "{ended:?}");
    }
}

#[test]
fn directives_for_c2_exclude_and_inline() {
    const DIRECTIVES: &str = r#"[
        { match: "scenarios/Directed.excluded", c2: { Exclude: true } },
        { match: "scenarios.Directed::calls*", c2: { inline: ["-*.small", "+*.large"] } },
    ]"#;
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("directives"), DIRECTIVES).unwrap();
    let option = format!("-XX:CompilerDirectivesFile={}/directives", folder.path().display());
    for jdk in Jdk::all() {
        let methods_in_code = |option: &str| {
            let server = Server::start(&[]);
            jdk.jvm(&server.url)
                .run(&["-Xbatch", "-XX:+UnlockDiagnosticVMOptions", option, "scenarios.Directed"])
                .succeeded();
            server.final_status();
            ["excluded", "callsSmall", "callsLarge"].map(|name| {
                let lines = server.compilations(&format!("scenarios.Directed::{name}"));
                lines.last().map(|line| field(line, "inlined").parse::<u32>().unwrap())
            })
        };
        assert_eq!(methods_in_code("-Dnone"), [Some(1), Some(1), Some(0)]);
        assert_eq!(methods_in_code(&option), [None, Some(0), Some(1)]);
    }
}
