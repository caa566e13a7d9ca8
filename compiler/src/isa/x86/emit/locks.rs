//! The fast paths of locking, on the mark and on an inflated monitor. The VM deals with contention.

use super::*;
use crate::facts::Locking;
use crate::isa::x86::stubs::StubKind;
use crate::job::Stress;

/// The low bits of the mark.
const UNLOCKED: i32 = 1;
const INFLATED: i32 = 2;
const BIASED: i32 = 5;
const AGE: i32 = 0x78;
/// A box this near above rsp is this thread's.
const PAGE: i32 = 4096;

/// One `monitorenter` or `monitorexit`. rax and the scratch register are free.
#[derive(Clone, Copy)]
struct Monitor {
    object: Register,
    spare: Register,
    lock_box: Memory,
    /// Where to go if the mark may point to a monitor.
    inflated: Label,
    slow: Label,
}

impl<'a> Emitter<'a> {
    pub fn lock(&mut self, index: u16, allocated: &'a AllocatedNode) {
        let on_mark =
            if self.vm.conventions.locking == Locking::StackBox { Monitor::lock_in_box } else { Monitor::push };
        self.with_slow_path(StubKind::Lock, index, allocated, [on_mark, Monitor::enter_inflated]);
    }

    pub fn unlock(&mut self, index: u16, allocated: &'a AllocatedNode) {
        let on_mark =
            if self.vm.conventions.locking == Locking::StackBox { Monitor::unlock_from_box } else { Monitor::pop };
        self.with_slow_path(StubKind::Unlock, index, allocated, [on_mark, Monitor::exit_inflated]);
    }

    /// With a lock stack or a table of monitors the box caches a monitor. Otherwise a zero in it means a recursive lock.
    fn prepare_box_for_vm(&mut self, lock_box: Memory) {
        let is_cache = self.vm.monitors.owner == 0 || self.vm.conventions.locking == Locking::LockStack;
        self.asm.store_immediate(Qword, lock_box, if is_cache { 0 } else { UNLOCKED | INFLATED });
    }

    /// With biased locking, the VM must not be asked for an object that is biased to this thread. It would find the lock
    /// in the frame's state, and take it for one that is held already.
    fn skip_if_biased(&mut self, stub: StubKind, object: Register, spare: Register, done: Label) {
        let (asm, vm) = (&mut self.asm, self.vm);
        if !vm.objects.prototype_in_class || vm.objects.compact_headers {
            return;
        }
        if stub == StubKind::Lock {
            asm.load_class_of(spare, object);
            asm.load(Qword, spare, at(spare, vm.classes.prototype_header));
            asm.alu(Alu::Or, Qword, spare, THREAD);
            asm.alu(Alu::Xor, Qword, spare, at(object, 0));
            asm.alu_immediate(Alu::And, Qword, spare, !AGE);
        } else {
            asm.load(Dword, spare, at(object, 0));
            asm.alu_immediate(Alu::And, Dword, spare, BIASED | INFLATED);
            asm.alu_immediate(Alu::Cmp, Dword, spare, BIASED);
        }
        asm.jump_if(EQUAL, done);
    }

    fn with_slow_path(
        &mut self,
        stub: StubKind,
        index: u16,
        allocated: &'a AllocatedNode,
        [on_mark, on_monitor]: [fn(Monitor, &mut Assembler); 2],
    ) {
        let (object, lock_box) = (allocated.register(0), self.lock_box(index.into()));
        let slow_path = move |emitter: &mut Self| {
            emitter.asm.store(Qword, at(RSP, 0), object);
            emitter.asm.lea(Qword, SCRATCH, lock_box);
            emitter.asm.store(Qword, at(RSP, 8), SCRATCH);
            emitter.call_stub(stub, allocated);
        };
        if self.vm.conventions.locking == Locking::RuntimeOnly {
            let done = self.asm.label();
            self.skip_if_biased(stub, object, allocated.temporaries[0], done);
            if stub == StubKind::Lock {
                self.prepare_box_for_vm(lock_box);
            }
            slow_path(self);
            return self.asm.bind(done);
        }
        let (slow, done) = self.slow_path(slow_path);
        let mut monitor = Monitor { object, spare: allocated.temporaries[0], lock_box, inflated: slow, slow };
        let mut succeeded = self.asm.label();
        if self.vm.monitors.owner != 0 {
            (monitor.inflated, succeeded) = self.slow_path(move |emitter| on_monitor(monitor, &mut emitter.asm));
        }
        if stub == StubKind::Lock && self.input.options.stresses(Stress::SlowPaths) {
            self.prepare_box_for_vm(lock_box);
            self.stress_slow_path(slow);
        }
        on_mark(monitor, &mut self.asm);
        self.asm.bind(succeeded);
        if self.vm.thread.held_monitor_count != 0 {
            let change = if stub == StubKind::Lock { 1 } else { -1 };
            self.asm.alu_immediate(Alu::Add, Qword, at(THREAD, self.vm.thread.held_monitor_count), change);
        }
        self.asm.bind(done);
    }
}

impl Monitor {
    fn mark(self) -> Memory {
        at(self.object, 0)
    }

    fn lock_in_box(self, asm: &mut Assembler) {
        let locked = asm.label();
        asm.load(Qword, RAX, self.mark());
        asm.alu_immediate(Alu::Or, Qword, RAX, UNLOCKED);
        // Also for the slow path, which leaves the box alone when it enters a monitor again.
        asm.store(Qword, self.lock_box, RAX);
        asm.test_immediate(Byte, RAX, INFLATED);
        asm.jump_if(!EQUAL, self.inflated);
        asm.lea(Qword, SCRATCH, self.lock_box);
        asm.compare_and_exchange(Qword, self.mark(), SCRATCH);
        asm.jump_if(EQUAL, locked);
        // A zero in the box says that this thread held the lock already.
        asm.alu(Alu::Sub, Qword, RAX, RSP);
        asm.alu_immediate(Alu::And, Qword, RAX, 7 - PAGE);
        asm.store(Qword, self.lock_box, RAX);
        asm.jump_if(!EQUAL, self.slow);
        asm.bind(locked);
    }

    fn unlock_from_box(self, asm: &mut Assembler) {
        let unlocked = asm.label();
        asm.load(Qword, SCRATCH, self.lock_box);
        asm.test(Qword, SCRATCH, SCRATCH);
        asm.jump_if(EQUAL, unlocked);
        asm.test_immediate(Byte, SCRATCH, INFLATED);
        asm.jump_if(!EQUAL, self.inflated);
        asm.lea(Qword, RAX, self.lock_box);
        asm.compare_and_exchange(Qword, self.mark(), SCRATCH);
        asm.jump_if(!EQUAL, self.slow);
        asm.bind(unlocked);
    }

    fn push(self, asm: &mut Assembler) {
        let (top, push) = (at(THREAD, asm.vm.thread.lock_stack_top), asm.label());
        asm.store_immediate(Qword, self.lock_box, 0);
        asm.load(Qword, RAX, self.mark());
        asm.test_immediate(Byte, RAX, INFLATED);
        asm.jump_if(!EQUAL, self.inflated);
        asm.load(Dword, self.spare, top);
        asm.alu_immediate(Alu::Cmp, Dword, self.spare, asm.vm.thread.lock_stack_end);
        asm.jump_if(!BELOW, self.slow);
        asm.alu(Alu::Cmp, Qword, self.object, indexed(THREAD, self.spare, 0, -8));
        asm.jump_if(EQUAL, push);
        asm.alu_immediate(Alu::Or, Qword, RAX, UNLOCKED);
        asm.lea(Qword, SCRATCH, at(RAX, -UNLOCKED));
        asm.compare_and_exchange(Qword, self.mark(), SCRATCH);
        asm.jump_if(!EQUAL, self.slow);
        asm.bind(push);
        asm.store(Qword, indexed(THREAD, self.spare, 0, 0), self.object);
        asm.alu_immediate(Alu::Add, Dword, top, 8);
    }

    fn pop(self, asm: &mut Assembler) {
        let (top, pop) = (at(THREAD, asm.vm.thread.lock_stack_top), asm.label());
        asm.load(Dword, SCRATCH, top);
        asm.alu(Alu::Cmp, Qword, self.object, indexed(THREAD, SCRATCH, 0, -8));
        asm.jump_if(!EQUAL, self.inflated);
        asm.alu(Alu::Cmp, Qword, self.object, indexed(THREAD, SCRATCH, 0, -16));
        asm.jump_if(EQUAL, pop);
        asm.load(Qword, RAX, self.mark());
        asm.alu_immediate(Alu::And, Qword, RAX, !(UNLOCKED | INFLATED));
        asm.lea(Qword, SCRATCH, at(RAX, UNLOCKED));
        asm.compare_and_exchange(Qword, self.mark(), SCRATCH);
        asm.jump_if(!EQUAL, self.slow);
        asm.bind(pop);
        asm.alu_immediate(Alu::Sub, Dword, top, 8);
    }

    /// Puts the mark in the scratch register, and what this thread is as an owner in the spare one.
    fn find_inflated(self, asm: &mut Assembler) -> impl Fn(i32) -> Memory + use<> {
        asm.load(Qword, SCRATCH, self.mark());
        asm.test_immediate(Byte, SCRATCH, INFLATED);
        asm.jump_if(EQUAL, self.slow);
        match asm.vm.thread.monitor_owner_id {
            0 => asm.load(Qword, self.spare, THREAD),
            id => asm.load(Qword, self.spare, at(THREAD, id)),
        }
        |offset| at(SCRATCH, offset - INFLATED)
    }

    fn enter_inflated(self, asm: &mut Assembler) {
        let (field, layout, entered) = (self.find_inflated(asm), &asm.vm.monitors, asm.label());
        asm.clear(RAX);
        asm.compare_and_exchange(Qword, field(layout.owner), self.spare);
        asm.jump_if(EQUAL, entered);
        asm.alu(Alu::Cmp, Qword, RAX, self.spare);
        asm.jump_if(!EQUAL, self.slow);
        asm.alu_immediate(Alu::Add, Qword, field(layout.recursions), 1);
        asm.bind(entered);
    }

    fn exit_inflated(self, asm: &mut Assembler) {
        let (field, layout, [last, left]) = (self.find_inflated(asm), &asm.vm.monitors, [asm.label(), asm.label()]);
        asm.alu(Alu::Cmp, Qword, self.spare, field(layout.owner));
        asm.jump_if(!EQUAL, self.slow);
        asm.alu_immediate(Alu::Cmp, Qword, field(layout.recursions), 0);
        asm.jump_if(EQUAL, last);
        asm.alu_immediate(Alu::Sub, Qword, field(layout.recursions), 1);
        asm.jump(left);
        asm.bind(last);
        let may_be_deflated_once_free = layout.cxq == 0;
        if may_be_deflated_once_free && asm.vm.thread.unlocked_monitor == 0 {
            asm.jump(self.slow);
        }
        asm.store_immediate(Qword, field(layout.owner), 0);
        asm.full_fence();
        asm.load(Qword, RAX, field(layout.entry_list));
        asm.alu(Alu::Or, Qword, RAX, field(if layout.cxq != 0 { layout.cxq } else { layout.entry_list }));
        asm.jump_if(EQUAL, left);
        asm.alu_immediate(Alu::Cmp, Qword, field(layout.successor), 0);
        asm.jump_if(!EQUAL, left);
        // Someone has to wake a waiter: the VM for this thread, or else whoever took the monitor meanwhile.
        if may_be_deflated_once_free {
            // The deflater may hold it for a moment and wakes nobody. The VM can take it from there.
            asm.lea(Qword, RAX, field(0));
            asm.store(Qword, at(THREAD, asm.vm.thread.unlocked_monitor), RAX);
            asm.jump(self.slow);
        } else {
            asm.clear(RAX);
            asm.compare_and_exchange(Qword, field(layout.owner), self.spare);
            asm.jump_if(EQUAL, self.slow);
        }
        asm.bind(left);
    }
}
