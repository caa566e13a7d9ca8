//! Sees each pass at work on a real JVM. A check of `programs.Passes` says with `@Code` what its code must hold, and that
//! must be so only while the pass is enabled.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use jitserver_compiler::Pass;
use tempfile::TempDir;

use crate::support::{Jdk, jitserver, root, run};

/// A `@Code` annotation.
struct Expectation {
    method: String,
    pass: String,
    has: Option<String>,
    times: Option<usize>,
    lacks: Option<String>,
    until: Option<u32>,
}

impl Expectation {
    fn parse(annotation: &str, declaration: &str) -> Self {
        let text = |name: &str| {
            let (_, rest) = annotation.split_once(&format!("{name} = \""))?;
            Some(rest.split('"').next()?.to_owned())
        };
        let number = |name: &str| {
            let (_, rest) = annotation.split_once(&format!("{name} = "))?;
            rest.split([',', ')']).next()?.parse::<u32>().ok()
        };
        let before_parameters = declaration.split('(').next().unwrap();
        Self {
            method: before_parameters.rsplit(' ').next().unwrap().into(),
            pass: text("pass").expect(annotation),
            has: text("has"),
            times: number("times").map(|times| times as usize),
            lacks: text("lacks"),
            until: number("until"),
        }
    }

    fn holds_of(&self, code: &str) -> bool {
        if self.lacks.as_ref().is_some_and(|text| code.contains(text)) {
            return false;
        }
        let Some(text) = &self.has else { return true };
        let count = code.matches(text).count();
        self.times.map_or(count > 0, |times| count == times)
    }
}

fn expectations() -> Vec<Expectation> {
    let source = fs::read_to_string(root().join("tests/java/programs/Passes.java")).unwrap();
    let lines: Vec<&str> = source.lines().map(str::trim).collect();
    let annotated = lines.windows(2).filter(|pair| pair[0].starts_with("@Code("));
    annotated.map(|pair| Expectation::parse(pair[0], pair[1])).collect()
}

/// The last is the one with a profile of all cases.
fn last_recording(folder: &Path, method: &str) -> PathBuf {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let suffix = format!("Passes.{method}.jitrec");
    files.filter(|file| file.to_str().unwrap().ends_with(&suffix)).max().expect(method)
}

fn replay(recording: &Path, options: &[&str]) -> String {
    let printed =
        run(jitserver(&["replay", "--stage", "anchors,keep-compressed,fuse-loads,code"]).args(options).arg(recording))
            .succeeded()
            .stdout;
    assert!(printed.contains("=== code"), "{printed}");
    // The rest names the file.
    printed.split(recording.to_str().unwrap()).next().unwrap().into()
}

#[test]
fn every_optional_pass_has_a_check() {
    let checked: BTreeSet<String> = expectations().into_iter().map(|expectation| expectation.pass).collect();
    let optional = Pass::ALL.iter().filter(|pass| pass.is_optional());
    assert_eq!(checked, optional.map(|pass| pass.name().into()).collect());
}

#[test]
fn each_check_sees_its_pass_and_fails_without_it() {
    let mut failures = Vec::new();
    for jdk in Jdk::all() {
        let folder = TempDir::new().unwrap();
        let mut check = jdk.script("check");
        check.env("JITSERVER__RECORD__DIR", folder.path()).env("JITSERVER__FILTER__ONLY", "programs.*");
        run(check.args(["-XX:+UseG1GC", "Passes"])).succeeded();
        for expectation in expectations().iter().filter(|it| it.until.is_none_or(|until| jdk.version <= until)) {
            let Expectation { method, pass, .. } = expectation;
            let recording = last_recording(folder.path(), method);
            let code = replay(&recording, &[]);
            if !expectation.holds_of(&code) {
                failures.push(format!("FAILED on {}: {pass} has not done its work in {method}:\n{code}", jdk.version));
            }
            if expectation.holds_of(&replay(&recording, &["--disable", pass])) {
                failures.push(format!("FAILED on {}: {method} holds without {pass}:\n{code}", jdk.version));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
