//! A JVM with the shim, and the server's end of its session.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use jitserver_proto::PROTOCOL_VERSION;
use jitserver_proto::v1::compiler_server::{Compiler, CompilerServer};
use jitserver_proto::v1::fact::Fact;
use jitserver_proto::v1::query::Query;
use jitserver_proto::v1::server_message::Message as Reply;
use jitserver_proto::v1::shim_message::Message;
use jitserver_proto::v1::{self as pb, *};
use tempfile::TempDir;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio_stream::wrappers::{UnboundedReceiverStream, UnixListenerStream};
use tonic::{Response, Status, Streaming};

const PATIENCE: Duration = Duration::from_secs(30);
/// The file with the JVM's standard error.
const ERRORS: &str = "stderr";

pub struct Jdk {
    home: PathBuf,
    pub version: u32,
    classes: PathBuf,
}

pub static JDKS: LazyLock<Vec<Jdk>> = LazyLock::new(|| {
    let on_path = || {
        let java = env::split_paths(&env::var_os("PATH")?).map(|dir| dir.join("java")).find(|java| java.exists())?;
        Some(java.canonicalize().ok()?.parent()?.parent()?.into())
    };
    let homes = env::var_os("JITSERVER_TEST_JDKS").or_else(|| env::var_os("JAVA_HOME")).or_else(on_path);
    env::split_paths(&homes.expect("the tests need a JDK: set JAVA_HOME")).map(Jdk::at).collect()
});

impl Jdk {
    fn at(home: PathBuf) -> Self {
        let release = fs::read_to_string(home.join("release")).unwrap_or_else(|_| panic!("{home:?} is no JDK"));
        let version = release.split("JAVA_VERSION=\"").nth(1).unwrap()[..2].parse().unwrap();
        let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("shim-classes-{version}"));
        let sources = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/jvm/java")).unwrap();
        let mut javac = Command::new(home.join("bin/javac"));
        javac.args(OPENED).arg("-d").arg(&classes).args(sources.map(|source| source.unwrap().path()));
        assert!(javac.status().unwrap().success());
        Self { home, version, classes }
    }

    /// Only `main`'s methods whose names start with `hot` are compiled.
    fn command(&self, main: &str, options: &[&str]) -> Command {
        let mut java = Command::new(self.home.join("bin/java"));
        java.args(["-XX:+UnlockExperimentalVMOptions", "-XX:+UseJVMCICompiler", "-XX:+UseJVMCINativeLibrary"]);
        java.arg(format!("-XX:JVMCILibPath={}", env::current_exe().unwrap().parent().unwrap().display()));
        if self.version < 25 {
            java.arg("-XX:+EnableJVMCI");
        }
        if self.version > 17 {
            java.args(["-XX:JVMCIThreadsPerNativeLibraryRuntime=0", "-XX:JVMCICompilerIdleDelay=0"]);
        }
        java.args(["-Xmx64m", "-XX:CompileCommand=quiet", &format!("-XX:CompileCommand=compileonly,{main}::hot*")]);
        java.args(OPENED).args(options).arg("-cp").arg(&self.classes).arg(main);
        java
    }
}

const OPENED: [&str; 2] = [
    "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED",
    "--add-exports=java.base/jdk.internal.vm.annotation=ALL-UNNAMED",
];

type Outbound = Result<ServerMessage, Status>;

struct Relay {
    received: mpsc::Sender<Message>,
    replies: Mutex<Option<UnboundedReceiver<Outbound>>>,
}

#[tonic::async_trait]
impl Compiler for Relay {
    type SessionStream = UnboundedReceiverStream<Outbound>;

    async fn session(
        &self,
        call: tonic::Request<Streaming<ShimMessage>>,
    ) -> Result<Response<Self::SessionStream>, Status> {
        let replies = self.replies.lock().unwrap().take().ok_or_else(|| Status::unavailable("one session only"))?;
        let (mut stream, received) = (call.into_inner(), self.received.clone());
        tokio::spawn(async move {
            while let Ok(Some(message)) = stream.message().await {
                let _ = received.send(message.message.unwrap());
            }
        });
        Ok(Response::new(replies.into()))
    }
}

pub struct Session {
    jvm: Child,
    received: mpsc::Receiver<Message>,
    replies: UnboundedSender<Outbound>,
    pub vm: VmDescription,
    /// The latest.
    pub request: Request,
    pub updates: Vec<Update>,
    /// The names of all classes that were described.
    pub names: HashMap<u32, String>,
    folder: TempDir,
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.jvm.kill();
        let _ = self.jvm.wait();
        eprint!("{}", fs::read_to_string(self.folder.path().join(ERRORS)).unwrap_or_default());
    }
}

impl Session {
    /// Returns at the first request.
    pub fn start(jdk: &Jdk, main: &str, options: &[&str], welcome: impl FnOnce(&VmDescription) -> Welcome) -> Self {
        let mut session = Self::greet(jdk, main, options, welcome);
        session.next_request();
        session
    }

    /// Returns once the welcome is on its way.
    pub fn greet(jdk: &Jdk, main: &str, options: &[&str], welcome: impl FnOnce(&VmDescription) -> Welcome) -> Self {
        println!("JDK {} {options:?}", jdk.version);
        let folder = TempDir::new().unwrap();
        let socket = folder.path().join("socket");
        let listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
        listener.set_nonblocking(true).unwrap();
        let ((sender, received), (replies, outbound)) = (mpsc::channel(), unbounded_channel());
        let relay = CompilerServer::new(Relay { received: sender, replies: Mutex::new(Some(outbound)) });
        thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                let incoming = UnixListenerStream::new(tokio::net::UnixListener::from_std(listener).unwrap());
                tonic::transport::Server::builder().add_service(relay).serve_with_incoming(incoming).await
            })
        });
        let mut java = jdk.command(main, options);
        java.env("JITSERVER_URL", format!("unix://{}", socket.display())).env_remove("JITSERVER_STRICT");
        java.stderr(fs::File::create(folder.path().join(ERRORS)).unwrap());
        let jvm = java.current_dir(&folder).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (vm, request, updates, names) = Default::default();
        let mut session = Self { jvm, received, replies, vm, request, updates, names, folder };
        let Message::Hello(hello) = session.receive() else { panic!("the first message is no hello") };
        session.vm = hello.vm.unwrap();
        session.send(Reply::Welcome(Welcome { protocol_version: PROTOCOL_VERSION, ..welcome(&session.vm) }));
        session
    }

    /// Waits until the JVM has written this to its standard error.
    pub fn await_warning(&self, text: &str) {
        let start = Instant::now();
        while !fs::read_to_string(self.folder.path().join(ERRORS)).unwrap().contains(text) {
            assert!(start.elapsed() < PATIENCE, "no warning says {text:?}");
            thread::sleep(Duration::from_millis(20));
        }
    }

    pub fn has_unread_message(&self) -> bool {
        self.received.try_recv().is_ok()
    }

    fn send(&self, reply: Reply) {
        self.replies.send(Ok(ServerMessage { message: Some(reply) })).unwrap();
    }

    fn receive(&mut self) -> Message {
        loop {
            let message = (0..PATIENCE.as_secs()).find_map(|_| {
                assert_eq!(self.jvm.try_wait().unwrap(), None, "the JVM has ended");
                self.received.recv_timeout(Duration::from_secs(1)).ok()
            });
            let message = message.expect("the shim sends a message");
            let facts = match &message {
                Message::Hello(Hello { facts, .. })
                | Message::Request(Request { facts, .. })
                | Message::Answers(Answers { facts, .. }) => &facts[..],
                _ => &[],
            };
            for fact in facts {
                if let Some(Fact::Class(class)) = &fact.fact {
                    self.names.insert(class.id, class.name.clone());
                }
            }
            match message {
                Message::Update(update) => self.updates.push(update),
                other => return other,
            }
        }
    }

    pub fn next_request(&mut self) {
        let Message::Request(request) = self.receive() else { panic!("a request is due") };
        self.request = request;
    }

    /// The answers, or how the shim ended the compilation.
    pub fn callback(&mut self, queries: &[Query]) -> Result<Vec<Fact>, Finished> {
        let queries = queries.iter().map(|&query| pb::Query { query: Some(query) }).collect();
        self.send(Reply::Callback(Callback { compilation: self.request.compilation, queries }));
        match self.receive() {
            Message::Answers(answers) => Ok(answers.facts.into_iter().filter_map(|fact| fact.fact).collect()),
            Message::Finished(finished) => Err(finished),
            other => panic!("{other:?} is no answer"),
        }
    }

    /// With no prefetch, what a fact mentions comes before it.
    pub fn ask(&mut self, query: Query) -> Fact {
        self.callback(&[query]).unwrap().pop().unwrap()
    }

    pub fn conclude(&mut self, result: compilation_result::Result) -> Finished {
        self.send(Reply::Result(CompilationResult { compilation: self.request.compilation, result: Some(result) }));
        let Message::Finished(finished) = self.receive() else { panic!("the end of the compilation is due") };
        finished
    }

    /// Has HotSpot ask again.
    pub fn postpone(&mut self) {
        self.conclude(compilation_result::Result::Refusal(Refusal { retry: true, ..Refusal::default() }));
        self.next_request();
    }

    /// Has the program do its next step, and returns the line that it prints.
    pub fn step(&mut self) -> String {
        std::io::Write::write_all(self.jvm.stdin.as_mut().unwrap(), b"\n").unwrap();
        let bytes = std::io::BufReader::with_capacity(1, self.jvm.stdout.as_mut().unwrap()).bytes().map(Result::unwrap);
        String::from_utf8(bytes.take_while(|&byte| byte != b'\n').collect()).unwrap()
    }
}

macro_rules! questions {
    ($($name:ident($key:ty): $query:ident -> $answer:ty;)*) => {
        impl Session {$(
            pub fn $name(&mut self, key: $key) -> $answer {
                let Fact::$query(answer) = self.ask(Query::$query(key)) else { panic!("the answer is of another kind") };
                answer
            }
        )*}
    };
}

questions! {
    class(u32): Class -> ClassInfo;
    method(u32): Method -> MethodInfo;
    object(u32): Object -> ObjectInfo;
    body(u32): Body -> Body;
    profile(u32): Profile -> Profile;
    fields(u32): Fields -> FieldTable;
    initialized(u32): Initialized -> Initialized;
    hierarchy(u32): Hierarchy -> Hierarchy;
    mirror(u32): Mirror -> Mirror;
    link(LinkKey): Link -> Link;
    dispatch(MethodKey): Dispatch -> MethodChoice;
    unique_method(MethodKey): UniqueMethod -> MethodChoice;
    value(ValueKey): Value -> ValueFact;
}

impl Session {
    /// The link of each bytecode of a method without switches or wide instructions.
    pub fn links(&mut self, method: u32) -> Vec<Option<link::Target>> {
        let Body { code, pool, .. } = self.body(method);
        let (mut bci, mut links) = (0, Vec::new());
        while let Some(&opcode) = code.get(bci) {
            let (length, key) = match opcode {
                18 => (2, Some((18, 1))),
                19 | 20 => (3, Some((18, 2))),
                178..=184 | 187 | 189 | 193 => (3, Some((opcode, 2))),
                192 => (3, Some((193, 2))),
                185 => (5, Some((opcode, 2))),
                186 => (5, Some((opcode, 4))),
                16 | 21..=25 | 54..=58 | 188 => (2, None),
                17 | 132 | 153..=167 | 198 | 199 => (3, None),
                _ => (1, None),
            };
            if let Some((opcode, size)) = key {
                let operand = code[bci + 1..][..size].iter().fold(0, |all, &byte| all << 8 | u32::from(byte));
                links.push(self.link(LinkKey { pool, opcode: opcode.into(), operand }).target);
            }
            bci += length;
        }
        links
    }

    /// The methods that the root calls, by name.
    pub fn callees(&mut self) -> HashMap<String, CallLink> {
        let calls = self.links(self.request.method).into_iter().filter_map(|target| match target {
            Some(link::Target::Call(call)) => Some(call),
            _ => None,
        });
        Vec::from_iter(calls).into_iter().map(|call| (self.method(call.method).name, call)).collect()
    }
}
