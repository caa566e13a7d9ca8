//! Methods of the JDK that the compiler knows better than their bytecode, or that have none.
//!
//! An intrinsic is a row in `table.rs` and the function that the row names. That function may decline by returning
//! `None`, as long as it has had no side effect; the method is then inlined or called as usual. One that speculates on
//! the usual case declines once that has failed.

mod classes;
mod copies;
mod crypto;
mod handles;
mod memory;
mod numbers;
mod objects;
mod strings;
mod stubs;
mod table;

pub use table::intrinsic_names;

use super::Parser;
use super::calls::CallSite;
use crate::facts::{ClassInfo, MethodInfo, Need, Symbol};
use crate::ir::*;
use crate::job::Pass;

/// One call of an intrinsic.
struct Invocation<'a> {
    site: &'a mut CallSite,
    holder: &'a ClassInfo,
    method: &'a MethodInfo,
    /// The receiver comes first, and is not null. Behind a method handle they differ from those of the site.
    args: &'a [Value],
}

impl Invocation<'_> {
    fn args<const N: usize>(&self) -> [Value; N] {
        self.args.try_into().expect("the descriptor in the table fixes the number of arguments")
    }
}

enum Expansion {
    /// The current path goes on, with this result.
    Value(Value),
    Void,
    /// All paths have ended, or have returned to the call site.
    Finished,
}

/// Inlining these would lose a finaliser, or let an object die early, so no option turns them off.
fn is_essential(method: &MethodInfo) -> bool {
    match &*method.name {
        "reachabilityFence" => true,
        "<init>" => method.intrinsic_candidate,
        _ => false,
    }
}

/// For some methods the interpreter has code of its own, whose bits differ from those of their bytecode.
fn differs_from_its_bytecode(holder: &ClassInfo, method: &MethodInfo) -> bool {
    match &*method.name {
        "sin" | "cos" | "tan" | "exp" | "log" | "log10" | "pow" | "tanh" | "cbrt" | "fma" => {
            holder.is("java/lang/Math")
        }
        "floatToFloat16" | "float16ToFloat" => holder.is("java/lang/Float"),
        _ => false,
    }
}

impl Parser<'_> {
    /// Returns whether the call has been dealt with.
    pub(super) fn intrinsic(&mut self, site: &mut CallSite, method: &MethodInfo, args: &[Value]) -> bool {
        if method.blackhole {
            self.ensure_initialized(method.holder);
            self.build.append(Op::Blackhole, Ty::Void, args, None);
            self.return_to(site, None);
            return true;
        }
        let is_essential = is_essential(method);
        if !is_essential && !method.intrinsic_candidate && !method.flags.is_native() {
            return false;
        }
        let Some(holder) = self.facts.class(method.holder, Need::Required) else { return false };
        if !holder.is_jdk {
            return false;
        }
        let is_enabled = !method.intrinsic_disabled && self.options.enables(Pass::Intrinsics);
        if (is_essential || is_enabled) && self.expand_by_table(Invocation { site, holder: &holder, method, args }) {
            return true;
        }
        if differs_from_its_bytecode(&holder, method) {
            self.call(site);
            return true;
        }
        false
    }

    fn expand_by_table(&mut self, mut call: Invocation) -> bool {
        if call.method.flags.is_static() {
            self.ensure_initialized(call.holder.id);
        }
        let Some(expand) = table::find(call.holder, call.method) else { return false };
        let Some(expansion) = expand(self, &mut call) else { return false };
        match expansion {
            Expansion::Value(value) => self.return_to(call.site, Some(value)),
            Expansion::Void => self.return_to(call.site, None),
            Expansion::Finished => {}
        }
        true
    }

    /// Ends the path with a call of the method after all.
    fn call_instead(&mut self, call: &mut Invocation) -> Expansion {
        self.call(call.site);
        Expansion::Finished
    }

    /// `None` if this VM lacks it.
    fn routine(&self, symbol: Symbol) -> Option<Routine> {
        self.facts.vm.has(symbol).then_some(Routine::Vm(symbol))
    }

    /// The trap for the cases that an intrinsic leaves to the interpreter, unless one has been met here.
    fn usual_case(&self) -> Option<Trap> {
        self.speculate(SpeculationKind::Usual, Reason::Constraint)
    }

    fn guard_not_negative(&mut self, number: Value, trap: Trap) {
        let is_negative = self.build.is_negative(number);
        self.guard(!is_negative, trap);
    }

    /// Guards that `start..start + count` lies within `0..length`.
    fn guard_part(&mut self, length: Value, start: Value, count: Value, trap: Trap) {
        self.guard(!Test::Below.of(length, start), trap);
        let available = self.build.binary(Binary::Sub, length, start);
        self.build.refine(available, Stamp::LENGTH);
        self.guard(!Test::Below.of(available, count), trap);
    }

    /// Returns `result` where the condition holds, and goes on where it fails.
    fn return_if(&mut self, call: &mut Invocation, condition: Condition, probability: f32, result: Value) {
        let others = self.build.continue_if(condition, probability);
        self.return_to(call.site, Some(result));
        self.build.resume_if_any(others);
    }
}
