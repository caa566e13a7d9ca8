//! The ways into and out of the root method.

use super::Parser;
use crate::code::Resume;
use crate::facts::{Kind, Symbol};
use crate::ir::*;

impl Parser<'_> {
    pub fn parse_root(&mut self) {
        if self.request.osr_bci.is_some() {
            self.take_over_from_interpreter();
            self.walk_and_unlock();
        } else {
            self.receive_arguments();
            self.walk_from_start();
        }
        for (edge, result) in std::mem::take(&mut self.scope.returns) {
            self.build.resume(edge);
            self.build.append(Op::Return, Ty::Void, result.as_slice(), None);
        }
        let throws = std::mem::take(&mut self.scope.throws);
        if let Some(exception) = self.build.join(throws) {
            self.build.append(Op::Unwind, Ty::Void, &[exception], None);
        }
    }

    fn receive_arguments(&mut self) {
        let method = self.scope.method.clone();
        let receiver = (!method.info.flags.is_static()).then_some(Some(method.holder.id));
        let mut classes = receiver.into_iter().chain(method.body.parameter_classes.iter().copied());
        let mut arguments = Args::new();
        for (index, kind) in method.info.argument_kinds().into_iter().enumerate() {
            // The verifier lets any int pass for a boolean or a byte.
            let (ty, class) = (Ty::of(kind), classes.next().flatten());
            let stamp = self.build.declared(ty.kind(), class);
            let stamp = if index == 0 && receiver.is_some() { stamp.non_null() } else { stamp };
            let argument = self.build.append_with(Op::Parameter(index as u16), ty, &[], None, stamp);
            self.declared_arrays
                .extend(class.filter(|&class| Some(class) != stamp.class).map(|class| (argument, class)));
            arguments.push(argument);
        }
        self.set_arguments(&arguments);
        if method.holder.is("java/lang/Object") && *method.info.name == *"<init>" {
            self.leave_finalizers_to_interpreter(arguments[0]);
        }
    }

    /// The interpreter registers the object as the constructor returns.
    fn leave_finalizers_to_interpreter(&mut self, object: Value) {
        let state = self.state(0, Resume::Reexecute, &[]);
        let has_finalizer = self.has_finalizer(object);
        self.build.guard(!has_finalizer, Trap::every_time(Reason::Constraint), state);
    }

    /// Reads the buffer of an OSR entry: the locals, last first, and then each lock's box and owner, innermost first.
    fn take_over_from_interpreter(&mut self) {
        let method = self.scope.method.clone();
        let (analysis, locals) = (&method.analysis, usize::from(method.body.bytecode.max_locals));
        let buffer = self.build.append(Op::Parameter(0), Ty::Raw, &[], None);
        let word = |parser: &mut Self, kind, index: usize| {
            let offset = 8 * index as i32;
            if kind != Kind::Object {
                return parser.build.runtime_data(kind, buffer, offset);
            }
            parser.build.load(Access::off_heap_reference(Storage::OsrBuffer, offset), &[buffer], Stamp::any(Ty::Ref))
        };
        let locks = analysis.entry_locks + usize::from(method.info.flags.is_synchronized());
        for lock in 0..locks {
            let start = locals + 2 * (locks - 1 - lock);
            let (content, owner) = (word(self, Kind::Long, start), word(self, Kind::Object, start + 1));
            self.build.graph[owner].stamp = Stamp::NON_NULL;
            self.build.append(Op::AdoptLock(lock as u16), Ty::Void, &[content], None);
            self.scope.frame.locks.push(owner);
        }
        for local in 0..locals {
            let if_dead = analysis.local_types.at(method.first_instruction(self.scope.block), local);
            let Some(ty) = analysis.type_of_local(self.scope.block, local).or(if_dead) else { continue };
            let value = word(self, ty.kind(), locals - local - ty.kind().slots());
            self.set_local(local, value);
            if local == 0 && !method.info.flags.is_static() && !analysis.assigns_local(0) {
                self.build.graph[value].stamp = self.build.declared(Kind::Object, Some(method.holder.id)).non_null();
            }
        }
        let target = Routine::Vm(Symbol::OsrMigrationEnd);
        self.build.append(Op::Leaf { target, effect: Effect::Writes(Alias::Runtime) }, Ty::Void, &[buffer], None);
    }
}
