//! HotSpot's request for a compilation, and our answer.

use std::sync::Arc;

use super::entry::callbacks;
use super::hotspot as hs;
use super::memory::{Offset, Ptr};
use super::method::MetadataHandle;
use super::peer::{Frame, Ref};
use super::{Method, Scope, Vm};

pub struct Task<'s> {
    pub scope: &'s Scope,
    pub method: Method<'s>,
    pub osr_bci: Option<u32>,
    pub(super) id: i32,
    pub(super) state: Ptr<'s, hs::CompileState>,
}

pub enum Verdict {
    Installed {
        inlined_bytecodes: u32,
    },
    /// The method keeps profiling, and HotSpot soon asks again.
    Later(String),
    /// The method goes to tier 1, and HotSpot asks no more.
    Never(String),
}

impl Task<'_> {
    /// # Safety
    /// The arguments are those of HotSpot's call of `compileMethod`, which has not returned yet.
    pub(super) unsafe fn run(frame: &Frame, wrapper: Ref, entry_bci: i32, state: usize, id: i32) -> Verdict {
        let osr_bci = u32::try_from(entry_bci).ok();
        // SAFETY: the handle is this request's own.
        let handle = Arc::new(unsafe { MetadataHandle::take(wrapper) }.expect("a request names a method"));
        let compile = |scope: &Scope| {
            // SAFETY: HotSpot keeps the method's class loaded until the request returns.
            let method = unsafe { scope.method(handle) };
            // SAFETY: and its state alive.
            let state = unsafe { Ptr::new(state) };
            (callbacks().compile)(&Task { scope, method, osr_bci, id, state })
        };
        let vm = match Vm::get(frame) {
            Ok(vm) => vm,
            Err(reason) => return (callbacks().decline)(&reason, osr_bci.is_some()),
        };
        // SAFETY: `compile` holds no scope.
        unsafe { Scope::run(vm, compile) }.unwrap_or_else(|thrown| Verdict::Later(thrown.to_string()))
    }

    fn flag(&self, offset: Offset<hs::CompileState, u8>) -> bool {
        self.state.read(offset) != 0
    }

    /// How many redefinitions the JVM had seen when the task began.
    pub fn redefinitions(&self) -> u64 {
        self.state.read(self.scope.vm.layout.redefinitions)
    }

    pub fn keeps_locals(&self) -> bool {
        let offsets = &self.scope.vm.layout.state;
        self.flag(offsets.can_read_locals) || self.flag(offsets.can_pop_frame)
    }

    pub fn exceptions_watched(&self) -> bool {
        self.flag(self.scope.vm.layout.state.can_watch_exceptions)
    }
}
