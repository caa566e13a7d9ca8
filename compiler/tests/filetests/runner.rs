//! Runs the text tests in this folder. `docs/testing.md` describes their form.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::facts::{Fact, FactReader, Frontend, Query, VmDescription};
use crate::ir::{self, Inlined, parse_graph};
use crate::job::{Options, Pass, Request};
use crate::text::{Parsed, Reader, Text};
use crate::{Compilation, backend_for};

const SEPARATOR: &str = "---\n";

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/filetests")
}

#[derive(Default)]
struct Facts {
    known: BTreeMap<Query, Fact>,
    read: RefCell<BTreeSet<Query>>,
}

impl Frontend for Facts {
    fn fact(&self, query: &Query) -> Option<Fact> {
        self.read.borrow_mut().insert(*query);
        self.known.get(query).cloned()
    }
}

#[derive(Default)]
struct Test {
    /// The first is the one under test.
    passes: Vec<Pass>,
    shows_code: bool,
    /// The pass under test must leave this input alone.
    is_unchanged: bool,
    has: Vec<String>,
    lacks: Vec<String>,
    vm: VmDescription,
    request: Option<Request>,
    facts: Facts,
    /// Empty if the graph comes from the bytecode among the facts.
    graph: String,
}

struct Stage {
    passes: Vec<Pass>,
    text: String,
}

impl Test {
    fn parse(text: &str) -> Parsed<Self> {
        let mut test = Self::default();
        for line in text.lines().filter(|line| !line.starts_with("//")) {
            test.parse_line(line).map_err(|why| format!("{why}, in: {line}"))?;
        }
        Ok(test)
    }

    fn parse_line(&mut self, line: &str) -> Parsed<()> {
        let (keyword, rest) = line.split_once(' ').unwrap_or((line, ""));
        let input = &mut Reader::new(rest);
        match keyword {
            "test" if rest == "compile" => {
                self.passes = [&[Pass::Code], Pass::ALL].concat();
                self.shows_code = true;
            }
            "test" => {
                while !input.is_at_end() {
                    self.passes.push(Pass::read(input)?);
                }
                self.shows_code = self.passes.contains(&Pass::Code);
            }
            "unchanged" => self.is_unchanged = true,
            "has" => self.has.push(rest.into()),
            "lacks" => self.lacks.push(rest.into()),
            "vm" => {
                let description = fs::read_to_string(folder().join(format!("vms/{rest}.vm")));
                self.vm = VmDescription::read(&mut Reader::new(&description.map_err(|error| error.to_string())?))?;
            }
            "request" => self.request = Some(Request::read(input)?),
            "fact" => {
                let query = Query::read(input)?;
                input.expect("=")?;
                self.facts.known.insert(query, Fact::read(input)?);
            }
            "" if rest.is_empty() => {}
            _ => self.graph += &format!("{line}\n"),
        }
        Ok(())
    }

    /// The text of the last stage that the test shows.
    fn output(&self, enabled: &[Pass]) -> Parsed<String> {
        let disabled = Pass::ALL.iter().copied().filter(|pass| !enabled.contains(pass)).collect();
        let options = Options { disabled, verify: true, do_without_optional_facts: true, ..Options::default() };
        let request = self.request.as_ref().ok_or("there is no request")?;
        let facts = FactReader::new(&self.vm, &self.facts, false);
        let mut stages: Vec<Stage> = Vec::new();
        let mut trace = |passes: &[Pass], text: &str| stages.push(Stage { passes: passes.into(), text: text.into() });
        let backend = &*backend_for(&self.vm);
        let mut compilation = Compilation::new(backend, &facts, &self.facts, request, &options, Some(&mut trace));
        let (graph, inlined) = if self.graph.is_empty() {
            compilation.parse().map_err(|failure| format!("{failure:?}"))?
        } else {
            let graph = parse_graph(&self.graph)?;
            ir::verify(&graph).map_err(|fault| format!("the input is bad: {fault}"))?;
            (graph, Inlined { methods: vec![request.method], ..Inlined::default() })
        };
        let reread = parse_graph(&graph.to_string())?;
        let code = compilation.finish(graph, &inlined).map_err(|failure| format!("{failure:?}"))?;

        let other_vm = in_another_process(&self.vm);
        let facts = FactReader::new(&other_vm, &self.facts, false);
        let again = Compilation::new(backend, &facts, &self.facts, request, &options, None).finish(reread, &inlined);
        let again = again.map_err(|failure| format!("{failure:?}"))?;
        if (again.machine_code, again.sites, again.frames) != (code.machine_code, code.sites, code.frames) {
            return Err("the graph gives other code once it has been printed and parsed, or at other addresses".into());
        }
        let disassembly = stages.pop().expect("the code is a stage");
        for Stage { text, .. } in &stages {
            if parse_graph(text)?.to_string() != *text {
                return Err(format!("this graph does not come back from its text:\n{text}"));
            }
        }
        if self.shows_code {
            return Ok(disassembly.text);
        }
        // A test of the optimiser shows the graph that the back end gets.
        if !self.passes.iter().any(|&pass| pass as usize >= Pass::Lower as usize) {
            stages.retain(|stage| stage.passes != [Pass::Lower]);
        }
        Ok(stages.pop().expect("some passes always run").text)
    }

    /// What a new expectation must satisfy too.
    fn check_intent(&self, output: &str) -> Parsed<()> {
        if let Some(missing) = self.has.iter().find(|text| !output.contains(*text)) {
            return Err(format!("the output lacks `{missing}`:\n{output}"));
        }
        if let Some(surplus) = self.lacks.iter().find(|text| output.contains(*text)) {
            return Err(format!("the output has `{surplus}`:\n{output}"));
        }
        let (subject, others) = self.passes.split_first().ok_or("no pass is named")?;
        if subject.is_optional() && (self.output(others)? == output) != self.is_unchanged {
            let effect = if self.is_unchanged { "changes the output" } else { "changes nothing" };
            return Err(format!("{} {effect}:\n{output}", subject.name()));
        }
        Ok(())
    }

    fn without_unread_facts(&self, input: &str) -> String {
        let is_needed = |line: &&str| {
            let query = line.strip_prefix("fact ").and_then(|rest| Reader::new(rest).optional::<Query>());
            query.is_none_or(|query| self.facts.read.borrow().contains(&query))
        };
        input.split_inclusive('\n').filter(is_needed).collect()
    }
}

/// With all its addresses moved.
fn in_another_process(vm: &VmDescription) -> VmDescription {
    let mut vm = vm.clone();
    let bases = [&mut vm.heap.card_table, &mut vm.objects.class_base, &mut vm.objects.oop_base];
    for address in vm.routines.values_mut().chain(bases).filter(|address| **address != 0) {
        *address += 1 << 16;
    }
    vm
}

fn run(file: &Path) -> Parsed<()> {
    let text = fs::read_to_string(file).map_err(|error| error.to_string())?;
    let (input, expected) = text.split_once(SEPARATOR).unwrap_or((&text, ""));
    let test = Test::parse(input)?;
    let output = test.output(&test.passes)?;
    test.check_intent(&output)?;
    if env::var_os("UPDATE_EXPECT").is_some() {
        return fs::write(file, test.without_unread_facts(input) + SEPARATOR + &output).map_err(|it| it.to_string());
    }
    if output != expected {
        return Err(format!("the output has changed; UPDATE_EXPECT=1 accepts it:\n{output}"));
    }
    Ok(())
}

fn tests_of(pass: Pass) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder().join(pass.name())).into_iter().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

#[test]
fn every_pass_has_text_tests_and_passes_them() {
    let mut failures = Vec::new();
    for &pass in Pass::ALL {
        let files = tests_of(pass);
        if files.is_empty() {
            failures.push(format!("{} has no text test", pass.name()));
        }
        for file in files {
            if let Err(why) = catch_unwind(|| run(&file)).unwrap_or_else(|_| Err("it panicked".into())) {
                failures.push(format!("FAILED {}: {why}", file.display()));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}
