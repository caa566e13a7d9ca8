//! The library's one export, and the calls that HotSpot makes through it.

use std::sync::OnceLock;

use super::{Task, Unsupported, Verdict, peer};

/// What HotSpot asks of its compiler.
pub struct Callbacks {
    /// This may run before `main`.
    pub start: fn(),
    pub compile: fn(&Task) -> Verdict,
    /// In place of `compile`, on a JVM that cannot be served.
    pub decline: fn(reason: &Unsupported, is_osr: bool) -> Verdict,
    pub stop: fn(),
}

static CALLBACKS: OnceLock<Callbacks> = OnceLock::new();

pub(super) fn callbacks() -> &'static Callbacks {
    CALLBACKS.get().expect("HotSpot creates the peer before it calls it")
}

/// The body of `JNI_CreateJavaVM`.
pub fn create_peer(vm: &mut usize, env: &mut usize, callbacks: Callbacks) {
    CALLBACKS.get_or_init(|| callbacks);
    *vm = peer::java_vm();
    *env = peer::env();
}

/// Exports `JNI_CreateJavaVM`, with these [`Callbacks`] behind it.
macro_rules! export_compiler {
    ($callbacks:expr) => {
        // SAFETY: HotSpot looks the name up in this library alone, and calls it with JNI's signature.
        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        extern "C" fn JNI_CreateJavaVM(vm: &mut usize, env: &mut usize, _arguments: usize) -> i32 {
            $crate::vm::create_peer(vm, env, $callbacks);
            0
        }
    };
}
pub(crate) use export_compiler;
