//! Runs the table of `scenarios.IntrinsicRows`, and holds it against the compiler's list of intrinsics.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use jitserver_compiler::intrinsic_names;
use jitserver_proto::v1::{MethodInfo, fact};
use prost::Message;
use tempfile::TempDir;

use crate::support::{Jdk, Server, command, jitserver, root, run};
use crate::wire::Recording;

/// HotSpot must not ask for code itself, or a row would take other recordings for its own.
const THRESHOLDS: [&str; 4] = ["Invocation", "MinInvocation", "Compile", "BackEdge"];

/// A line of `harness.Table`.
struct Row<'a> {
    must_be_expanded: bool,
    folder: &'a str,
    class: String,
    name: &'a str,
    /// Its start, which may be empty.
    descriptor: &'a str,
}

impl<'a> Row<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let ["row", need, folder, class, method] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
        let (name, descriptor) = method.split_at(method.find('(').unwrap_or(method.len()));
        Some(Self { must_be_expanded: need == "expanded", folder, class: class.replace('.', "/"), name, descriptor })
    }
}

/// `None` if the compilation never heard of the row's intrinsic.
fn edited(file: &[u8], row: &Row, edit: impl Fn(&mut MethodInfo)) -> Option<Vec<u8>> {
    let (header, message) = file.split_at(file.iter().position(|&byte| byte == b'\n').unwrap() + 1);
    let mut recording = Recording::decode(message).unwrap();
    let holder = recording.facts.iter().find_map(|it| match &it.fact {
        Some(fact::Fact::Class(class)) if class.name == row.class => Some(class.id),
        _ => None,
    })?;
    let methods = recording.facts.iter_mut().filter_map(|it| match &mut it.fact {
        Some(fact::Fact::Method(method)) if method.holder == holder => Some(method),
        _ => None,
    });
    let mut meant = methods.filter(|it| it.name == row.name && it.descriptor.starts_with(row.descriptor)).peekable();
    meant.peek()?;
    meant.for_each(edit);
    Some([header, &recording.encode_to_vec()].concat())
}

/// An intrinsic was expanded if the row's code changes when the method gets a name that is not on the list.
fn not_expanded(rows: &[Row], recordings: &Path) -> Vec<String> {
    let (pairs, mut owners) = (TempDir::new().unwrap(), Vec::new());
    let rows: Vec<_> = rows.iter().filter(|row| row.must_be_expanded).collect();
    for (index, row) in rows.iter().enumerate() {
        for entry in fs::read_dir(recordings.join(row.folder)).unwrap() {
            let file = fs::read(entry.unwrap().path()).unwrap();
            for suffix in ["", "_"] {
                let edit = |method: &mut MethodInfo| {
                    // Its bytecode might come to the same code. But a box is expanded by inlining it.
                    method.dont_inline |= method.name != "valueOf";
                    method.name += suffix;
                };
                let Some(bytes) = edited(&file, row, edit) else { break };
                fs::write(pairs.path().join(format!("{:05}.jitrec", owners.len())), bytes).unwrap();
                owners.push(index);
            }
        }
    }
    let text = run(jitserver(&["replay", "--stage", "code"]).arg(pairs.path())).succeeded().stdout;
    // Each replay ends in a line with its file. A renamed one may lack the facts for a call, and so have no code.
    let parts = text.split(pairs.path().to_str().unwrap()).take(owners.len());
    let codes: Vec<_> = parts.map(|part| part.split_once("=== code").map(|(_, code)| code)).collect();
    assert!(codes.iter().step_by(2).all(Option::is_some), "{}", text.lines().last().unwrap());
    let expanded: BTreeSet<_> =
        codes.chunks(2).zip(owners.chunks(2)).filter(|(pair, _)| pair[0] != pair[1]).map(|(_, of)| of[0]).collect();
    let others = rows.iter().enumerate().filter(|(index, _)| !expanded.contains(index));
    others.map(|(_, row)| format!("{}.{}{} in {}", row.class, row.name, row.descriptor, row.folder)).collect()
}

#[test]
fn every_intrinsic_has_a_row_that_expands_it_and_agrees_with_the_interpreter() {
    let listed = intrinsic_names();
    for jdk in Jdk::all() {
        let folder = TempDir::new().unwrap();
        let (outcomes, recordings) = (folder.path().join("outcomes"), folder.path().join("recordings"));
        let (outcomes, recordings) = (outcomes.to_str().unwrap(), recordings.to_str().unwrap());
        // Reflection by method handles would make classes for each caller.
        let table = ["-Djdk.reflect.useNativeAccessorOnly=true", "scenarios.IntrinsicRows", outcomes, recordings];
        let mut interpreter = command(jdk.java());
        interpreter.arg(format!("@{}", root().join("tests/java/harness/jvm.args").display()));
        run(interpreter.args(["-Xint", "-cp", &jdk.built("classes")]).args(table)).succeeded();

        let server = Server::start(&[&format!("record.dir={recordings}"), "log.level=info"]);
        let mut jvm = jdk.jvm(&server.url).steered();
        jvm.command.args(THRESHOLDS.map(|name| format!("-XX:Tier4{name}Threshold=2000000000")));
        let printed = jvm.run(&table).succeeded().stdout;
        let rows: Vec<_> = printed.lines().filter_map(Row::parse).collect();

        let covered: BTreeSet<_> = rows.iter().map(|row| format!("{}.{}", row.class, row.name)).collect();
        let unmatched: Vec<_> = listed.symmetric_difference(&covered).collect();
        assert!(unmatched.is_empty(), "listed without a row, or in a row but not listed: {unmatched:#?}");
        let missed = not_expanded(&rows, Path::new(recordings));
        assert!(missed.is_empty(), "not expanded on JDK {}: {missed:#?}", jdk.version);
    }
}
