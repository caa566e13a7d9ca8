//! HotSpot's request for a compilation, and our answer.

use super::entry::callbacks;
use super::memory::Ptr;
use super::peer::{Field, Ref};
use super::{Method, Scope, Vm};

pub struct Task<'s> {
    pub scope: &'s Scope,
    pub method: Method<'s>,
    pub osr_bci: Option<u32>,
    pub(super) id: i32,
    /// The `JVMCICompileState`.
    pub(super) state: Ptr,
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
    pub(super) fn run(method: Ref, entry_bci: i32, state: usize, id: i32) -> Verdict {
        let osr_bci = u32::try_from(entry_bci).ok();
        let verdict = Vm::get().map(|vm| {
            Scope::run(vm, |scope| {
                let method = scope.method(method).expect("a request names a method");
                (callbacks().compile)(&Task { scope, method, osr_bci, id, state: Ptr(state) })
            })
        });
        let declined = match verdict {
            Ok(Ok(verdict)) => return verdict,
            Ok(Err(thrown)) => Verdict::Later(thrown.to_string()),
            Err(reason) => (callbacks().decline)(&reason, osr_bci.is_some()),
        };
        drop(super::method::MetadataHandle::owning(method.get(Field::MetadataHandle)));
        declined
    }

    fn flag(&self, offset: usize) -> bool {
        self.state.read::<u8>(offset) != 0
    }

    /// How many redefinitions the JVM had seen when the task began. It lies just before the published flags.
    pub fn redefinitions(&self) -> u64 {
        self.state.read(self.scope.vm.layout.state.can_redefine - 8)
    }

    pub fn keeps_locals(&self) -> bool {
        let offsets = &self.scope.vm.layout.state;
        self.flag(offsets.can_read_locals) || self.flag(offsets.can_pop_frame)
    }

    pub fn exceptions_watched(&self) -> bool {
        self.flag(self.scope.vm.layout.state.can_watch_exceptions)
    }
}
