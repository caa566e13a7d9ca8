//! `jitserver replay`: compiles again from a recording, with no JVM.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, anyhow, ensure};
use jitserver_compiler::code::Code;
use jitserver_compiler::facts::{Fact, Query, VmDescription, fact_as_text};
use jitserver_compiler::{Compiler, Failure, Options, Pass, Refusal, Request};

use crate::config::{Config, PassName, one_of};
use crate::frontend::{MethodName, PinnedFacts};
use crate::guard::{STACK_SIZE, catching_panics, with_cpu_time};
use crate::model::{Answer, Encoded};
use crate::recorder::SUBFOLDER_PREFIX;
use crate::wire::{Digester, RECORDING_EXTENSION, Recording};

#[derive(clap::Args)]
pub struct Arguments {
    /// Recordings, or folders of them
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Show no stages: only what fails, and the totals
    #[arg(short, long)]
    quiet: bool,
    /// Show one line for each compilation, and no stages
    #[arg(short, long, conflicts_with = "quiet")]
    list: bool,
    /// Show only the stages in which these passes ran
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = stage, conflicts_with_all = ["quiet", "list"])]
    stage: Vec<Pass>,
    /// Also show what the compiler knew: the VM, the request and the facts, as a text test has them
    #[arg(long, conflicts_with_all = ["quiet", "list"])]
    facts: bool,
    /// Switch these passes off
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    disable: Vec<PassName>,
    /// Check the IR after each pass
    #[arg(long)]
    verify: bool,
}

fn stage(text: &str) -> Result<Pass, String> {
    one_of(Pass::ALL.iter().copied(), Pass::name, text)
}

#[derive(Default)]
struct Totals {
    compiled: usize,
    refused: usize,
    lacking_facts: usize,
    failed: usize,
    code_bytes: usize,
    cpu: Duration,
}

/// The compiler for one JVM.
struct Target {
    encoded_vm: Encoded,
    compiler: Compiler,
    digester: Digester,
}

/// What the last attempt gave.
struct Replayed {
    method: String,
    outcome: Outcome,
    /// Of the code, if there is any.
    digest: Option<u64>,
    stages: String,
    without_optional_facts: bool,
    presumes_initialized: bool,
    cpu: Duration,
}

enum Outcome {
    Compiled(Code),
    Refused(Refusal),
    LacksFacts(Vec<Query>),
    Panicked(String),
}

pub fn run(config: &Config, arguments: Arguments) -> Result<()> {
    let mut options = config.compiler.options();
    options.verify |= arguments.verify;
    options.disabled.extend(arguments.disable.iter().map(|pass| pass.0));
    let replayer = thread::Builder::new().stack_size(STACK_SIZE).spawn(move || replay_all(&arguments, &options))?;
    replayer.join().map_err(|_| anyhow!("the replay broke off"))?
}

fn replay_all(arguments: &Arguments, options: &Options) -> Result<()> {
    let mut out = io::stdout().lock();
    let mut totals = Totals::default();
    let mut last_target = None;
    for path in recordings(&arguments.paths)? {
        match replay(&path, arguments, options, &mut last_target) {
            Ok(replayed) => {
                let outcome = totals.count(&replayed);
                if !arguments.quiet || matches!(replayed.outcome, Outcome::Panicked(_)) {
                    let Replayed { stages, method, cpu, without_optional_facts, presumes_initialized, .. } = replayed;
                    let mut note = String::new();
                    if without_optional_facts {
                        note += ", without optional facts";
                    }
                    if presumes_initialized {
                        note += ", with classes presumed initialised";
                    }
                    let digest = replayed.digest.map(|digest| format!(", digest {digest:016x}")).unwrap_or_default();
                    writeln!(out, "{stages}{}: {method}: {outcome}{digest} ({cpu:.2?}{note})", path.display())?;
                }
            }
            Err(error) => {
                totals.failed += 1;
                eprintln!("jitserver: cannot replay {}: {error:#}", path.display());
            }
        }
    }
    let Totals { compiled, refused, lacking_facts, failed, code_bytes, cpu } = totals;
    writeln!(
        out,
        "{compiled} compiled, {refused} refused, {lacking_facts} lacking facts, {failed} failed; \
         {code_bytes} bytes of code in {:.3} s of CPU",
        cpu.as_secs_f64()
    )?;
    ensure!(failed == 0, "{failed} of the recordings failed");
    Ok(())
}

fn recordings(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let mut found = list(path)?;
        let is_subfolder = |entry: &&PathBuf| {
            entry.file_name().is_some_and(|name| name.to_string_lossy().starts_with(SUBFOLDER_PREFIX))
        };
        // Those of other users are closed.
        let inner: Vec<_> =
            found.iter().filter(is_subfolder).flat_map(|folder| list(folder).unwrap_or_default()).collect();
        found.extend(inner);
        found.retain(|file| file.extension().is_some_and(|extension| extension == RECORDING_EXTENSION));
        ensure!(!found.is_empty(), "{} holds no .{RECORDING_EXTENSION} file", path.display());
        found.sort();
        files.append(&mut found);
    }
    Ok(files)
}

fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    entries.with_context(|| format!("cannot list {}", folder.display()))
}

impl Target {
    fn new(vm: VmDescription, encoded_vm: Encoded) -> Result<Self> {
        let compiler = catching_panics(|| Compiler::new(vm)).map_err(|panic| anyhow!(panic))?;
        let compiler = compiler.map_err(|refusal| anyhow!("its VM is refused: {refusal}"))?;
        Ok(Self { encoded_vm, digester: Digester::new(&compiler), compiler })
    }
}

/// `last_target` is that of the recording before, which is most often from the same JVM.
fn replay(path: &Path, arguments: &Arguments, options: &Options, last_target: &mut Option<Target>) -> Result<Replayed> {
    let Recording { vm, encoded_vm, request, facts } = Recording::decode(&fs::read(path)?)?;
    let mut knowledge = String::new();
    if arguments.facts {
        let lines: Vec<String> = facts.iter().map(|(query, answer)| fact_as_text(query, &answer.fact)).collect();
        knowledge = format!("=== vm\n{vm}\n\n=== facts\n{request}\n{}\n\n", lines.join("\n"));
    }
    let target = match last_target {
        Some(target) if target.encoded_vm == encoded_vm => target,
        _ => last_target.insert(Target::new(vm, encoded_vm)?),
    };
    let mut frontend = PinnedFacts::default();
    frontend.offer(facts);
    let mut method = match frontend.method_name(request.method) {
        MethodName::Known(name) => name,
        MethodName::Needs(_) => String::new(),
    };
    if let Some(bci) = request.osr_bci {
        method = format!("{method} @ {bci}");
    }
    let mut replay = Replay { arguments, options, target, request, frontend, method, knowledge };
    Ok(replay.run())
}

/// One recording, ready to compile.
struct Replay<'a> {
    arguments: &'a Arguments,
    options: &'a Options,
    target: &'a Target,
    request: Request,
    frontend: PinnedFacts,
    method: String,
    /// What `--facts` shows.
    knowledge: String,
}

impl Replay<'_> {
    fn run(&mut self) -> Replayed {
        let mut replayed = self.attempt(false);
        if let Outcome::LacksFacts(_) = replayed.outcome {
            replayed = self.attempt(true);
        }
        // The compiler that made the recording may have taken for granted what this one asks. No JVM runs the code.
        while let Outcome::LacksFacts(queries) = &replayed.outcome
            && queries.iter().all(|query| matches!(query, Query::Initialized(_)))
            && queries.iter().any(|query| !self.frontend.holds(query))
        {
            let initialized = Answer { fact: Fact::Initialized(true), lasting: true, encoded: None };
            self.frontend.offer(queries.iter().map(|&query| (query, initialized.clone())).collect());
            replayed = Replayed { presumes_initialized: true, ..self.attempt(true) };
        }
        replayed
    }

    fn attempt(&self, without_optional_facts: bool) -> Replayed {
        let arguments = self.arguments;
        let options = Options { do_without_optional_facts: without_optional_facts, ..self.options.clone() };
        let mut stages = self.knowledge.clone();
        let mut add_stage = |passes: &[Pass], text: &str| {
            if arguments.stage.is_empty() || arguments.stage.iter().any(|wanted| passes.contains(wanted)) {
                let names: Vec<&str> = passes.iter().map(|pass| pass.name()).collect();
                stages += &format!("=== {}\n{}\n\n", names.join(", "), text.trim_end());
            }
        };
        let trace = if arguments.quiet || arguments.list { None } else { Some(&mut add_stage as _) };
        let compile = || self.target.compiler.compile(&self.request, &self.frontend, &options, trace);
        let (result, cpu) = with_cpu_time(|| catching_panics(compile));
        let outcome = match result {
            Ok(Ok(code)) => Outcome::Compiled(code),
            Ok(Err(Failure::Refused(refusal))) => Outcome::Refused(refusal),
            Ok(Err(Failure::Missing(queries))) => Outcome::LacksFacts(queries),
            Ok(Err(Failure::Interrupted)) => unreachable!("a replay has no limit"),
            Err(panic) => Outcome::Panicked(panic),
        };
        let digest = match &outcome {
            Outcome::Compiled(code) if !arguments.quiet => {
                Some(self.target.digester.digest(code, &self.target.compiler))
            }
            _ => None,
        };
        let method = self.method.clone();
        Replayed { method, outcome, digest, stages, without_optional_facts, presumes_initialized: false, cpu }
    }
}

impl Totals {
    /// Returns the outcome in words.
    fn count(&mut self, replayed: &Replayed) -> String {
        self.cpu += replayed.cpu;
        match &replayed.outcome {
            Outcome::Compiled(code) => {
                self.compiled += 1;
                self.code_bytes += code.machine_code.len();
                format!("{} bytes from {} methods", code.machine_code.len(), code.methods.len())
            }
            Outcome::Refused(refusal) => {
                self.refused += 1;
                format!("refused: {refusal}")
            }
            Outcome::LacksFacts(queries) => {
                self.lacking_facts += 1;
                format!("lacks {queries:?}")
            }
            Outcome::Panicked(report) => {
                self.failed += 1;
                report.clone()
            }
        }
    }
}
