//! The ways into and out of the root method.

use super::Parser;
use crate::code::Resume;
use crate::facts::{Kind, Symbol};
use crate::ir::*;

const WORD_BYTES: i32 = 8;
const WORDS_PER_LOCK: usize = 2;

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
        let mut classes = method.argument_classes();
        let mut arguments = Args::new();
        for (index, kind) in method.info.argument_kinds().into_iter().enumerate() {
            let ty = Ty::of(kind);
            let class = classes.next().flatten();
            // The verifier lets any int pass for a boolean or a byte, so the type counts and not the kind.
            let mut stamp = self.build.declared(ty.kind(), class);
            if index == 0 && !method.info.flags.is_static() {
                stamp = stamp.non_null();
            }
            let argument = self.build.append_with(Op::Parameter(index as u16), ty, &[], None, stamp);
            if let Some(class) = class
                && stamp.class != Some(class)
            {
                self.declared_arrays.insert(argument, class);
            }
            arguments.push(argument);
        }
        self.set_arguments(&arguments);
        if method.holder.is("java/lang/Object") && method.info.is_constructor() {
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
        let buffer = self.build.append(Op::Parameter(0), Ty::Raw, &[], None);
        self.take_over_locks(buffer);
        self.take_over_locals(buffer);
        let free_buffer =
            Op::Leaf { target: Routine::Vm(Symbol::OsrMigrationEnd), effect: Effect::Writes(Alias::Runtime) };
        self.build.append(free_buffer, Ty::Void, &[buffer], None);
    }

    fn take_over_locks(&mut self, buffer: Value) {
        let method = self.scope.method.clone();
        let locals = usize::from(method.body.bytecode.max_locals);
        let locks = method.analysis.entry_locks + usize::from(method.info.flags.is_synchronized());
        for lock in 0..locks {
            let start = locals + WORDS_PER_LOCK * (locks - 1 - lock);
            let content = self.buffer_word(buffer, Kind::Long, start);
            let owner = self.buffer_word(buffer, Kind::Object, start + 1);
            self.build.graph[owner].stamp = Stamp::NON_NULL;
            self.build.append(Op::AdoptLock(lock as u16), Ty::Void, &[content], None);
            self.scope.frame.locks.push(owner);
        }
    }

    fn take_over_locals(&mut self, buffer: Value) {
        let method = self.scope.method.clone();
        let analysis = &method.analysis;
        let locals = usize::from(method.body.bytecode.max_locals);
        for local in 0..locals {
            let if_live = analysis.type_of_local(self.scope.block, local);
            let if_dead = analysis.local_types.at(method.first_instruction(self.scope.block), local);
            let Some(ty) = if_live.or(if_dead) else { continue };
            let value = self.buffer_word(buffer, ty.kind(), locals - local - ty.kind().slots());
            self.set_local(local, value);
            let is_receiver = local == 0 && !method.info.flags.is_static() && !analysis.assigns_local(0);
            if is_receiver {
                self.build.graph[value].stamp = self.build.declared(Kind::Object, Some(method.holder.id)).non_null();
            }
        }
    }

    fn buffer_word(&mut self, buffer: Value, kind: Kind, index: usize) -> Value {
        let offset = WORD_BYTES * index as i32;
        if kind != Kind::Object {
            return self.build.runtime_data(kind, buffer, offset);
        }
        self.build.load(Access::off_heap_reference(Storage::OsrBuffer, offset), &[buffer], Stamp::any(Ty::Ref))
    }
}
