//! The fast paths of locking. The VM deals with contention and with inflated monitors.

use super::*;
use crate::facts::Locking;
use crate::x86::stubs::StubKind;

/// The low bits of the mark.
const UNLOCKED: i32 = 1;
const INFLATED: i32 = 2;
/// A box this near above rsp is this thread's.
const PAGE: i32 = 4096;

impl<'a> Emitter<'a> {
    pub fn lock(&mut self, index: u16, placed: &'a Placed) {
        self.with_slow_path(StubKind::Lock, index, placed, |asm, object, lock_box, slow| {
            match asm.vm.conventions.locking {
                Locking::StackBox => lock_in_box(asm, object, lock_box, slow),
                _ => push_lock(asm, object, lock_box, slow),
            }
        });
    }

    pub fn unlock(&mut self, index: u16, placed: &'a Placed) {
        self.with_slow_path(StubKind::Unlock, index, placed, |asm, object, lock_box, slow| {
            match asm.vm.conventions.locking {
                Locking::StackBox => unlock_from_box(asm, object, lock_box, slow),
                _ => pop_lock(asm, object, slow),
            }
        });
    }

    fn with_slow_path(
        &mut self,
        stub: StubKind,
        index: u16,
        placed: &'a Placed,
        fast: fn(&mut Assembler, Register, Memory, Label),
    ) {
        let (object, lock_box) = (placed.register(0), self.frame.lock_box(index.into()));
        let slow_path = move |emitter: &mut Self| {
            emitter.asm.store(Qword, at(RSP, 0), object);
            emitter.asm.lea(Qword, SCRATCH, lock_box);
            emitter.asm.store(Qword, at(RSP, 8), SCRATCH);
            emitter.call_stub(stub, placed);
        };
        if self.vm.conventions.locking == Locking::RuntimeOnly {
            if stub == StubKind::Lock {
                // With compact headers the box caches a monitor. Otherwise a zero in it would mean a recursive lock.
                self.asm.store_immediate(
                    Qword,
                    lock_box,
                    if self.vm.objects.compact_headers { 0 } else { UNLOCKED | INFLATED },
                );
            }
            return slow_path(self);
        }
        let (slow, done) = self.detour(slow_path);
        fast(&mut self.asm, object, lock_box, slow);
        if self.vm.thread.held_monitor_count != 0 {
            let change = if stub == StubKind::Lock { 1 } else { -1 };
            self.asm.alu_immediate(Alu::Add, Qword, at(THREAD, self.vm.thread.held_monitor_count), change);
        }
        self.asm.bind(done);
    }
}

fn lock_in_box(asm: &mut Assembler, object: Register, lock_box: Memory, slow: Label) {
    let locked = asm.label();
    asm.load(Qword, RAX, at(object, 0));
    asm.alu_immediate(Alu::Or, Qword, RAX, UNLOCKED);
    // Also for the slow path, which leaves the box alone when it enters a monitor again.
    asm.store(Qword, lock_box, RAX);
    asm.test_immediate(Byte, RAX, INFLATED);
    asm.jump_if(!EQUAL, slow);
    asm.lea(Qword, SCRATCH, lock_box);
    asm.compare_and_exchange(Qword, at(object, 0), SCRATCH);
    asm.jump_if(EQUAL, locked);
    // A zero in the box says that this thread held the lock already.
    asm.alu(Alu::Sub, Qword, RAX, RSP);
    asm.alu_immediate(Alu::And, Qword, RAX, 7 - PAGE);
    asm.store(Qword, lock_box, RAX);
    asm.jump_if(!EQUAL, slow);
    asm.bind(locked);
}

fn unlock_from_box(asm: &mut Assembler, object: Register, lock_box: Memory, slow: Label) {
    let unlocked = asm.label();
    asm.load(Qword, SCRATCH, lock_box);
    asm.test(Qword, SCRATCH, SCRATCH);
    asm.jump_if(EQUAL, unlocked);
    asm.lea(Qword, RAX, lock_box);
    asm.compare_and_exchange(Qword, at(object, 0), SCRATCH);
    asm.jump_if(!EQUAL, slow);
    asm.bind(unlocked);
}

fn push_lock(asm: &mut Assembler, object: Register, lock_box: Memory, slow: Label) {
    let (top, push) = (at(THREAD, asm.vm.thread.lock_stack_top), asm.label());
    asm.store_immediate(Qword, lock_box, 0);
    asm.load(Dword, SCRATCH, top);
    asm.alu_immediate(Alu::Cmp, Dword, SCRATCH, asm.vm.thread.lock_stack_end);
    asm.jump_if(!BELOW, slow);
    asm.load(Qword, RAX, at(object, 0));
    asm.test_immediate(Byte, RAX, INFLATED);
    asm.jump_if(!EQUAL, slow);
    asm.alu(Alu::Cmp, Qword, object, indexed(THREAD, SCRATCH, 0, -8));
    asm.jump_if(EQUAL, push);
    asm.alu_immediate(Alu::Or, Qword, RAX, UNLOCKED);
    asm.lea(Qword, SCRATCH, at(RAX, -UNLOCKED));
    asm.compare_and_exchange(Qword, at(object, 0), SCRATCH);
    asm.jump_if(!EQUAL, slow);
    asm.load(Dword, SCRATCH, top);
    asm.bind(push);
    asm.store(Qword, indexed(THREAD, SCRATCH, 0, 0), object);
    asm.alu_immediate(Alu::Add, Dword, top, 8);
}

fn pop_lock(asm: &mut Assembler, object: Register, slow: Label) {
    let (top, pop) = (at(THREAD, asm.vm.thread.lock_stack_top), asm.label());
    asm.load(Dword, SCRATCH, top);
    asm.alu(Alu::Cmp, Qword, object, indexed(THREAD, SCRATCH, 0, -8));
    asm.jump_if(!EQUAL, slow);
    asm.alu(Alu::Cmp, Qword, object, indexed(THREAD, SCRATCH, 0, -16));
    asm.jump_if(EQUAL, pop);
    asm.load(Qword, RAX, at(object, 0));
    asm.alu_immediate(Alu::And, Qword, RAX, !(UNLOCKED | INFLATED));
    asm.lea(Qword, SCRATCH, at(RAX, UNLOCKED));
    asm.compare_and_exchange(Qword, at(object, 0), SCRATCH);
    asm.jump_if(!EQUAL, slow);
    asm.bind(pop);
    asm.alu_immediate(Alu::Sub, Dword, top, 8);
}
