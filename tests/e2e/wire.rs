//! A quick, seeded slice of the fuzzers in `tests/wire`: real messages, with a few bytes changed.

#[path = "../wire/agreeable.rs"]
mod agreeable;

use std::path::Path;
use std::{env, fs};

use jitserver::fuzzing::{compile, converse};
use jitserver_proto::v1::{Fact, Kind, compilation_result, fact, server_message};
use prost::Message;
use rustix::process::Signal;
use tempfile::TempDir;

use crate::support::{Jdk, Server, run};

/// `tests/hunt` has them kept, for `cargo fuzz` to start from.
fn seeds(target: &str, seeds: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    if let Some(folder) = env::var_os("WIRE_SEEDS").map(|folder| Path::new(&folder).join(target)) {
        fs::create_dir_all(&folder).unwrap();
        seeds.iter().enumerate().for_each(|(number, seed)| fs::write(folder.join(number.to_string()), seed).unwrap());
    }
    seeds
}

fn files_in(folder: &TempDir) -> Vec<Vec<u8>> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().map(|path| fs::read(path).unwrap()).collect()
}

fn recordings(program: &str) -> Vec<Vec<u8>> {
    let folder = TempDir::new().unwrap();
    let mut script = Jdk::any().script("check");
    run(script.env("JITSERVER__RECORD__DIR", folder.path()).env("JITSERVER__FILTER__ONLY", "programs.*").arg(program))
        .succeeded();
    files_in(&folder)
}

/// Some of the changed messages must be taken and some refused, or they have tried little.
fn mutate(seeds: &[Vec<u8>], runs: usize, is_taken: impl Fn(&[u8]) -> bool) {
    let mut random = fastrand::Rng::with_seed(1);
    let try_one = |_: &usize| {
        let mut bytes = seeds[random.usize(..seeds.len())].clone();
        for _ in 0..random.usize(1..4) {
            let (place, other) = (random.usize(..bytes.len()), random.usize(..bytes.len()));
            bytes[place] = random.choice([0, 0x7f, 0xff, bytes[place] ^ 1, bytes[other]]).unwrap();
        }
        is_taken(&bytes)
    };
    assert!((1..runs).contains(&(0..runs).filter(try_one).count()));
}

#[test]
fn damaged_facts_and_code_are_refused_or_harmless() {
    let recordings = seeds("recording", [recordings("Exceptions"), recordings("Escapes")].concat());
    mutate(&recordings, 1000, |bytes| compile(bytes).is_ok());
    let code = |recording: &Vec<u8>| match compile(recording).unwrap().message {
        Some(server_message::Message::Result(result)) => match result.result {
            Some(compilation_result::Result::Code(code)) => code.encode_to_vec(),
            other => panic!("{other:?}"),
        },
        other => panic!("{other:?}"),
    };
    mutate(&seeds("result", recordings.iter().map(code).collect()), 5000, agreeable::check_and_install);
}

#[test]
fn a_damaged_session_ends_or_goes_on() {
    let folder = TempDir::new().unwrap();
    let server = Server::start(&[&format!("record.dir={}", folder.path().display()), "record.sessions=true"]);
    for watch_loading in ["0", "1"] {
        let mut jvm = Jdk::any().jvm(&server.url);
        jvm.command.env("JITSERVER_WATCH_LOADING", watch_loading);
        jvm.run(&["-Xbatch", "scenarios.Busy"]).succeeded();
    }
    server.process.signal(Signal::TERM);
    server.process.wait().succeeded();
    mutate(&seeds("session", files_in(&folder)), 60, |bytes| converse(bytes).is_ok());
}

/// What follows the first line of a recording.
#[derive(Message)]
pub struct Recording {
    #[prost(bytes, tag = "1")]
    vm: Vec<u8>,
    #[prost(bytes, tag = "2")]
    request: Vec<u8>,
    #[prost(message, repeated, tag = "3")]
    pub facts: Vec<Fact>,
}

#[test]
fn classes_that_extend_and_contain_themselves_end_a_compilation() {
    const HEADER: &[u8] = b"jitserver recording 1\n";
    let compiled = recordings("TypeChecks").into_iter().filter(|bytes| {
        let mut recording = Recording::decode(&bytes[HEADER.len()..]).unwrap();
        for fact in &mut recording.facts {
            if let Some(fact::Fact::Class(class)) = &mut fact.fact {
                (class.superclass, class.element_class, class.element_kind) = (class.id, class.id, Kind::Object.into());
                class.supertypes.clear();
            }
        }
        compile(&[HEADER, &recording.encode_to_vec()].concat()).is_ok()
    });
    assert!(compiled.count() > 0);
}
