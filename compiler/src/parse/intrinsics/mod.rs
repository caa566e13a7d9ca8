//! Methods of the JDK that the compiler knows better than their bytecode, or that have none.
//!
//! An intrinsic may decline, as long as it has had no side effect. If it speculates on the usual case, it declines once that
//! has failed.

mod classes;
mod copies;
mod handles;
mod list;
mod memory;
mod numbers;
mod objects;
mod strings;
mod stubs;

pub use list::INTRINSICS;

use super::Parser;
use super::calls::CallSite;
use crate::facts::{ClassInfo, MethodInfo, Need, Symbol};
use crate::ir::*;
use crate::job::Pass;

enum Expansion {
    /// The current path goes on, with this result.
    Value(Value),
    Void,
    /// All paths have ended, or have returned to the call site.
    Finished,
}

impl Parser<'_> {
    pub(super) fn intrinsic(&mut self, site: &mut CallSite, method: &MethodInfo, args: &[Value]) -> bool {
        if method.blackhole {
            self.ensure_initialized(method.holder);
            self.build.append(Op::Blackhole, Ty::Void, args, None);
            self.return_to(site, None);
            return true;
        }
        // Inlining these would lose a finaliser, or let an object die early.
        let is_essential =
            *method.name == *"reachabilityFence" || *method.name == *"<init>" && method.intrinsic_candidate;
        if !is_essential && !method.intrinsic_candidate && !method.flags.is_native() {
            return false;
        }
        let Some(holder) = self.facts.class(method.holder, Need::Required).filter(|holder| holder.is_jdk) else {
            return false;
        };
        if !is_essential && (method.intrinsic_disabled || !self.options.enables(Pass::Intrinsics)) {
            return self.call_if_vm_differs(site, &holder, method);
        }
        if method.flags.is_static() {
            self.ensure_initialized(holder.id);
        }
        let expansion = match &*holder.name {
            class if !list::has(class, &method.name) => None,
            "java/lang/Object" | "java/lang/System" | "java/lang/Thread" => self.object_intrinsic(site, method, args),
            "java/lang/ref/Reference" | "java/lang/ref/PhantomReference" => {
                self.reference_intrinsic(site, method, args)
            }
            "java/lang/Class" => self.class_intrinsic(site, method, args),
            "jdk/internal/reflect/Reflection" if *method.name == *"getCallerClass" => self.caller_class(),
            "java/util/Arrays" if *method.name == *"equals" => self.string_intrinsic(site, &holder, method, args),
            "java/util/Arrays" | "java/lang/reflect/Array" => self.array_intrinsic(method, args),
            "java/lang/Math" | "java/lang/StrictMath" => self.math_intrinsic(&holder, method, args),
            "java/lang/Integer" | "java/lang/Long" | "java/lang/Short" | "java/lang/Character" | "java/lang/Byte"
                if *method.name == *"valueOf" =>
            {
                self.box_value(site, &holder, method, args)
            }
            "java/lang/Integer" | "java/lang/Long" | "java/lang/Float" | "java/lang/Double" => {
                self.bit_intrinsic(method, args)
            }
            "java/lang/StringLatin1"
            | "java/lang/StringUTF16"
            | "java/lang/StringCoding"
            | "jdk/internal/util/ArraysSupport"
            | "sun/nio/cs/ISO_8859_1$Encoder" => self.string_intrinsic(site, &holder, method, args),
            "jdk/internal/util/Preconditions" => self.check_index_intrinsic(method, args),
            "jdk/internal/misc/Unsafe" => self.unsafe_intrinsic(method, args),
            "java/lang/invoke/MethodHandle" | "java/lang/invoke/MethodHandleImpl" => {
                self.handle_intrinsic(site, method, args)
            }
            _ if method.intrinsic_candidate => self.stub_intrinsic(&holder, method, args),
            _ => None,
        };
        match expansion {
            Some(Expansion::Value(value)) => self.return_to(site, Some(value)),
            Some(Expansion::Void) => self.return_to(site, None),
            Some(Expansion::Finished) => {}
            None => return self.call_if_vm_differs(site, &holder, method),
        }
        true
    }

    /// For some methods the interpreter has code of its own, whose bits differ from those of their bytecode.
    fn call_if_vm_differs(&mut self, site: &mut CallSite, holder: &ClassInfo, method: &MethodInfo) -> bool {
        let differs = match &*method.name {
            "sin" | "cos" | "tan" | "exp" | "log" | "log10" | "pow" | "tanh" | "cbrt" | "fma" => {
                holder.is("java/lang/Math")
            }
            "floatToFloat16" | "float16ToFloat" => holder.is("java/lang/Float"),
            _ => false,
        };
        if differs {
            self.call(site);
        }
        differs
    }

    fn routine(&self, symbol: Symbol) -> Option<Routine> {
        self.facts.vm.has(symbol).then_some(Routine::Vm(symbol))
    }

    fn usual_case(&self) -> Option<Trap> {
        self.speculate(SpeculationKind::Usual, Reason::Constraint)
    }

    fn guard_not_null(&mut self, object: Value, trap: Trap) {
        let is_null = self.build.is_null(object);
        self.guard(!is_null, trap);
    }

    fn guard_not_negative(&mut self, number: Value, trap: Trap) {
        let is_negative = self.build.is_negative(number);
        self.guard(!is_negative, trap);
    }

    /// Returns `result` where the condition holds, and goes on where it fails.
    fn return_if(&mut self, site: &mut CallSite, condition: Condition, probability: f32, result: Value) {
        let others = self.build.continue_if(condition, probability);
        self.return_to(site, Some(result));
        self.build.resume_if_any(others);
    }
}
