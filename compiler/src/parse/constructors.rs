//! The fence at the end of a constructor that writes a final or `@Stable` field. A thread that gets the object through
//! a race must still see that field, and all that the constructor wrote to what the field refers to (JLS 17.5).
//!
//! As with C2, a constructor that throws has none. Only one that has leaked `this` leaves an object behind.

use super::Parser;
use crate::ir::{Op, Ty, Value};

pub struct Constructor {
    /// The one object whose final fields it has written, if that is known.
    object: Option<Value>,
    needs_fence: bool,
}

impl Parser<'_> {
    pub fn start_constructor(&self) -> Option<Constructor> {
        if !self.scope.method.info.is_constructor() {
            return None;
        }
        if self.callers.is_empty() && self.request.osr_bci.is_some() {
            // The interpreter may have written any field before it came here.
            return Some(Constructor { object: None, needs_fence: true });
        }
        Some(Constructor { object: Some(self.local(0)), needs_fence: false })
    }

    pub fn note_final_store(&mut self, base: Value) {
        let Some(constructor) = &mut self.scope.constructor else { return };
        constructor.needs_fence = true;
        if constructor.object != Some(base) {
            constructor.object = None;
        }
    }

    pub fn finish_constructor(&mut self) {
        let Some(Constructor { object, needs_fence: true }) = self.scope.constructor else { return };
        for (edge, result) in std::mem::take(&mut self.scope.returns) {
            self.build.resume(edge);
            self.build.append(Op::ConstructorFence, Ty::Void, object.as_slice(), None);
            let outcome = self.leave_with(result);
            self.scope.returns.extend(outcome);
        }
    }
}
