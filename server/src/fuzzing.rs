//! What the fuzzers in `tests/wire` feed. A compiler's panic is caught here just as in the daemon.

use std::sync::{Arc, LazyLock, Once};
use std::thread;

use anyhow::{Result, anyhow};
use jitserver_compiler::{Compiler, Options};
use prost::Message;
use tokio::sync::mpsc;

use crate::config::Config;
use crate::frontend::PinnedFacts;
use crate::guard::{STACK_SIZE, catching_panics, install_panic_hook};
use crate::session::{Session, Shared};
use crate::wire::{self, Recording, Reply, ServerMessage, ShimMessage};

static HOOK: Once = Once::new();

/// What a shim would get for a recorded compilation.
pub fn compile(recording: &[u8]) -> Result<ServerMessage> {
    HOOK.call_once(install_panic_hook);
    let Recording { vm, request, facts, .. } = Recording::decode(recording)?;
    let compile = move || {
        let mut frontend = PinnedFacts::default();
        frontend.offer(facts);
        let options = Options { do_without_optional_facts: true, ..Options::default() };
        catching_panics(|| {
            let compiler = Compiler::new(vm).ok()?;
            let code = compiler.compile(&request, &frontend, &options, None).ok()?;
            Some(wire::reply(1, Reply::Code(code), &compiler))
        })
    };
    let compiled = thread::Builder::new().stack_size(STACK_SIZE).spawn(compile)?.join().expect("no panic escapes");
    compiled.ok().flatten().ok_or_else(|| anyhow!("there is no code"))
}

/// Plays a recorded session, and returns the number of replies.
pub fn converse(recording: &[u8]) -> Result<usize> {
    static SHARED: LazyLock<Arc<Shared>> =
        LazyLock::new(|| Arc::new(Shared::new(Config::default()).expect("the defaults work")));
    HOOK.call_once(install_panic_hook);
    let mut rest = recording.strip_prefix(wire::SESSION_HEADER).unwrap_or(recording);
    let (pool, mut attempts) = mpsc::unbounded_channel();
    let hello = wire::hello(ShimMessage::decode_length_delimited(&mut rest)?, false)?;
    let mut session = Session::open(SHARED.clone(), SHARED.next_session_id(), hello, pool)?;
    let mut replies = vec![session.welcome()];
    while !rest.is_empty() {
        if let Some(message) = wire::inbound(ShimMessage::decode_length_delimited(&mut rest)?, false)? {
            replies.extend(session.receive(message)?);
        }
        while session.is_compiling() {
            replies.extend(session.attempted(attempts.blocking_recv().expect("the session holds a sender")));
        }
    }
    Ok(replies.len())
}
