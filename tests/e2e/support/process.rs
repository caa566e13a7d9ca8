//! A child process whose output can be read while it runs.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// Only so that a hang fails its test. No test is about speed.
const PATIENCE: Duration = Duration::from_secs(150);

pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "waited in vain for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

struct Output {
    text: Arc<Mutex<String>>,
    reader: JoinHandle<()>,
}

impl Output {
    fn collect(pipe: impl Read + Send + 'static) -> Self {
        let text = Arc::new(Mutex::new(String::new()));
        let collected = text.clone();
        let reader = thread::spawn(move || {
            for line in BufReader::new(pipe).split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line);
                // HotSpot lists the natives that our WhiteBox class leaves out.
                if !line.starts_with("Warning: 'NoSuchMethodError' on register of") {
                    *collected.lock() += &format!("{line}\n");
                }
            }
        });
        Self { text, reader }
    }

    fn so_far(&self) -> String {
        self.text.lock().clone()
    }
}

/// Killed, with its own children, when it is dropped.
pub struct Process {
    child: Child,
    description: String,
    stdout: Output,
    stderr: Output,
}

#[derive(Debug)]
pub struct Ended {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    description: String,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let description = format!("{command:?}");
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.process_group(0).spawn().expect(&description);
        let stdout = Output::collect(child.stdout.take().unwrap());
        let stderr = Output::collect(child.stderr.take().unwrap());
        Self { child, description, stdout, stderr }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn stderr(&self) -> String {
        self.stderr.so_far()
    }

    pub fn send_line(&mut self) {
        self.child.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Waits for that line of stdout, counting from 0.
    pub fn line(&self, index: usize) -> String {
        self.wait_for(&self.stdout, &format!("line {index}"), |text| text.lines().nth(index).map(String::from))
    }

    /// Waits for that very line of stdout.
    pub fn printed(&self, line: &str) {
        self.wait_for(&self.stdout, line, |text| text.lines().find(|it| *it == line).map(String::from));
    }

    /// Waits for a line of stderr that has these words.
    pub fn logged(&self, words: &str) -> String {
        self.wait_for(&self.stderr, words, |text| text.lines().find(|line| line.contains(words)).map(String::from))
    }

    fn wait_for(&self, output: &Output, what: &str, find: impl Fn(&str) -> Option<String>) -> String {
        eventually(what, || {
            let closed = output.reader.is_finished();
            let found = find(&output.so_far());
            let Self { description, stdout, stderr, .. } = self;
            assert!(found.is_some() || !closed, "no {what} from {description}\n{}{}", stdout.so_far(), stderr.so_far());
            found
        })
    }

    /// Closes its input, and waits.
    pub fn end(mut self) -> Ended {
        drop(self.child.stdin.take());
        self.wait()
    }

    pub fn wait(mut self) -> Ended {
        let status = eventually(&format!("the end of {}", self.description), || self.child.try_wait().unwrap());
        let Self { stdout, stderr, description, .. } = &self;
        eventually("its output", || (stdout.reader.is_finished() && stderr.reader.is_finished()).then_some(()));
        Ended { status, stdout: stdout.so_far(), stderr: stderr.so_far(), description: description.clone() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            kill_process_group(Pid::from_child(&self.child), Signal::KILL).unwrap();
            self.child.wait().unwrap();
        }
    }
}

impl Ended {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert!(self.status.success(), "{}\n{}\n{}{}", self.description, self.status, self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn failed(self) -> Self {
        assert!(!self.status.success(), "{} succeeded\n{}{}", self.description, self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn said(self, words: &[&str]) -> Self {
        let Self { description, stdout, stderr, .. } = &self;
        assert!(words.iter().all(|word| stderr.contains(word)), "{words:?} from {description}\n{stdout}{stderr}");
        self
    }
}
