//! One open stream, as the compiler threads see it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jitserver_common::pattern::MethodPattern;
use jitserver_proto::v1::{ShimMessage, Welcome, server_message, shim_message};
use parking_lot::Mutex;
use prost::Message;
use rustc_hash::FxHashMap;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

pub type Reply = server_message::Message;

pub static BYTES_SENT: AtomicU64 = AtomicU64::new(0);
pub static BYTES_RECEIVED: AtomicU64 = AtomicU64::new(0);

pub struct Session {
    /// A later session has a greater one.
    pub serial: u64,
    pub welcome: Welcome,
    /// The methods that the server must not see.
    pub skipped: Arc<[MethodPattern]>,
    /// `None` ends the stream.
    outbox: UnboundedSender<Option<Vec<u8>>>,
    /// By compilation. Absent once the session has ended.
    waiting: Mutex<Option<FxHashMap<u64, UnboundedSender<Reply>>>>,
}

/// Where the replies about one compilation arrive.
pub struct Mailbox<'a> {
    pub compilation: u64,
    session: &'a Session,
    pub replies: UnboundedReceiver<Reply>,
}

/// Why no reply came.
pub enum ReceiveError {
    TimedOut,
    Disconnected,
}

pub fn encode(message: shim_message::Message) -> Vec<u8> {
    ShimMessage { message: Some(message) }.encode_to_vec()
}

impl Session {
    pub fn new(serial: u64, welcome: Welcome, outbox: UnboundedSender<Option<Vec<u8>>>) -> Result<Self, String> {
        let skipped: Result<_, String> = welcome.skipped_methods.iter().map(|pattern| pattern.parse()).collect();
        let skipped = skipped.map_err(|error| format!("this shim cannot obey its filter.skip: {error}"))?;
        Ok(Self { serial, welcome, skipped, outbox, waiting: Mutex::new(Some(FxHashMap::default())) })
    }

    /// It leaves when someone next waits for a reply, or soon after. If the session has ended, that shows then.
    pub fn send(&self, message: shim_message::Message) {
        let _ = self.outbox.send(Some(encode(message)));
    }

    pub fn open_mailbox(&self) -> Mailbox<'_> {
        static LAST: AtomicU64 = AtomicU64::new(0);
        let compilation = LAST.fetch_add(1, Relaxed) + 1;
        let (sender, replies) = unbounded_channel();
        if let Some(waiting) = &mut *self.waiting.lock() {
            waiting.insert(compilation, sender);
        }
        Mailbox { compilation, session: self, replies }
    }

    /// A reply may come after its compilation has given up.
    pub fn deliver(&self, reply: Reply) {
        let compilation = match &reply {
            Reply::Callback(callback) => callback.compilation,
            Reply::Result(result) => result.compilation,
            Reply::Welcome(_) => return,
        };
        let sender = self.waiting.lock().as_ref().and_then(|waiting| waiting.get(&compilation).cloned());
        if let Some(sender) = sender {
            let _ = sender.send(reply);
        }
    }

    /// Ends our half of the stream, after all that has been sent.
    pub fn hang_up(&self) {
        let _ = self.outbox.send(None);
    }

    pub fn end(&self) {
        self.waiting.lock().take();
    }
}

impl Drop for Mailbox<'_> {
    fn drop(&mut self) {
        if let Some(waiting) = &mut *self.session.waiting.lock() {
            waiting.remove(&self.compilation);
        }
    }
}
