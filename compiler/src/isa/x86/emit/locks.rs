//! The fast paths of locking, on the mark and on an inflated monitor. The VM deals with contention.

use super::calls::stub_argument;
use super::*;
use crate::facts::Locking;
use crate::isa::x86::objects::MARK;
use crate::job::Stress;

/// The low bits of the mark.
const UNLOCKED: i32 = 1;
const INFLATED: i32 = 2;
const BIASED: i32 = 5;
const AGE: i32 = 0x78;
/// A box this near above rsp is this thread's.
const PAGE: i32 = 4096;
/// The bytes of an entry of the lock stack, whose top is an offset in the thread.
const ENTRY: i32 = 8;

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

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Enter,
    Exit,
}

impl Constrainer<'_> {
    pub(super) fn lock_or_unlock(&mut self) {
        self.in_register(0);
        self.temporaries(1);
        if self.vm.conventions.locking != Locking::RuntimeOnly {
            self.clobber(RAX.bit());
        }
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn lock(&mut self, index: u16, allocated: &'a AllocatedNode) {
        self.lock_or_unlock(Direction::Enter, self.lock_box(index), allocated);
    }

    pub(super) fn unlock(&mut self, index: u16, allocated: &'a AllocatedNode) {
        self.lock_or_unlock(Direction::Exit, self.lock_box(index), allocated);
    }

    pub(super) fn adopt_lock(&mut self, index: u16, allocated: &AllocatedNode) {
        let lock_box = self.lock_box(index);
        self.load_location(SCRATCH, allocated.args[0], Ty::Long);
        self.asm.store(Qword, lock_box, SCRATCH);
    }

    fn lock_box(&self, index: u16) -> Memory {
        at(RSP, self.frame.lock_box_offset(index.into()) as i32)
    }

    fn lock_or_unlock(&mut self, direction: Direction, lock_box: Memory, allocated: &'a AllocatedNode) {
        let locking = self.vm.conventions.locking;
        if locking == Locking::RuntimeOnly {
            return self.without_fast_path(direction, lock_box, allocated);
        }
        let in_vm = self.slow_path(move |emitter| emitter.call_monitor_stub(direction, lock_box, allocated));
        let mut monitor = Monitor {
            object: allocated.register(0),
            spare: allocated.temporaries[0],
            lock_box,
            inflated: in_vm.start,
            slow: in_vm.start,
        };
        let mut succeeded = self.asm.label();
        if self.vm.monitors.owner != 0 {
            let inflated = self.slow_path(move |Emitter { asm, .. }| match direction {
                Direction::Enter => monitor.enter_inflated(asm),
                Direction::Exit => monitor.exit_inflated(asm),
            });
            monitor.inflated = inflated.start;
            succeeded = inflated.rejoin;
        }
        if direction == Direction::Enter && self.input.options.stresses(Stress::SlowPaths) {
            self.prepare_box_for_vm(lock_box);
            self.stress_slow_path(in_vm.start);
        }

        let asm = &mut self.asm;
        match (direction, locking) {
            (Direction::Enter, Locking::StackBox) => monitor.lock_in_box(asm),
            (Direction::Exit, Locking::StackBox) => monitor.unlock_from_box(asm),
            (Direction::Enter, _) => monitor.push(asm),
            (Direction::Exit, _) => monitor.pop(asm),
        }
        asm.bind(succeeded);
        if self.vm.thread.held_monitor_count != 0 {
            let change = if direction == Direction::Enter { 1 } else { -1 };
            asm.alu_immediate(Alu::Add, Qword, at(THREAD, self.vm.thread.held_monitor_count), change);
        }
        asm.bind(in_vm.rejoin);
    }

    fn without_fast_path(&mut self, direction: Direction, lock_box: Memory, allocated: &AllocatedNode) {
        let done = self.asm.label();
        self.skip_if_biased(direction, allocated.register(0), allocated.temporaries[0], done);
        if direction == Direction::Enter {
            self.prepare_box_for_vm(lock_box);
        }
        self.call_monitor_stub(direction, lock_box, allocated);
        self.asm.bind(done);
    }

    fn call_monitor_stub(&mut self, direction: Direction, lock_box: Memory, allocated: &AllocatedNode) {
        self.asm.store(Qword, stub_argument(0), allocated.register(0));
        self.asm.lea(Qword, SCRATCH, lock_box);
        self.asm.store(Qword, stub_argument(1), SCRATCH);
        self.call_stub(if direction == Direction::Enter { StubKind::Lock } else { StubKind::Unlock }, allocated);
    }

    /// With a lock stack or a table of monitors the box caches a monitor. Otherwise a zero in it means a recursive lock.
    fn prepare_box_for_vm(&mut self, lock_box: Memory) {
        let is_cache = self.vm.monitors.owner == 0 || self.vm.conventions.locking == Locking::LockStack;
        self.asm.store_immediate(Qword, lock_box, if is_cache { 0 } else { UNLOCKED | INFLATED });
    }

    /// With biased locking, the VM must not be asked for an object that is biased to this thread. It would find the lock
    /// in the frame's state, and take it for one that is held already.
    fn skip_if_biased(&mut self, direction: Direction, object: Register, spare: Register, done: Label) {
        if !self.vm.objects.prototype_in_class || self.vm.objects.compact_headers {
            return;
        }
        let asm = &mut self.asm;
        if direction == Direction::Enter {
            asm.load_class_of(spare, object);
            asm.load(Qword, spare, at(spare, self.vm.classes.prototype_header));
            asm.alu(Alu::Or, Qword, spare, THREAD);
            asm.alu(Alu::Xor, Qword, spare, at(object, MARK));
            asm.alu_immediate(Alu::And, Qword, spare, !AGE);
        } else {
            asm.load(Dword, spare, at(object, MARK));
            asm.alu_immediate(Alu::And, Dword, spare, BIASED | INFLATED);
            asm.alu_immediate(Alu::Cmp, Dword, spare, BIASED);
        }
        asm.jump_if(EQUAL, done);
    }
}

/// Of the monitor to which the mark in the scratch register points.
fn field(offset: i32) -> Memory {
    at(SCRATCH, offset - INFLATED)
}

impl Monitor {
    fn mark(self) -> Memory {
        at(self.object, MARK)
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
        let top = at(THREAD, asm.vm.thread.lock_stack_top);
        let push = asm.label();
        asm.store_immediate(Qword, self.lock_box, 0);
        asm.load(Qword, RAX, self.mark());
        asm.test_immediate(Byte, RAX, INFLATED);
        asm.jump_if(!EQUAL, self.inflated);
        asm.load(Dword, self.spare, top);
        asm.alu_immediate(Alu::Cmp, Dword, self.spare, asm.vm.thread.lock_stack_end);
        asm.jump_if(!BELOW, self.slow);
        asm.alu(Alu::Cmp, Qword, self.object, indexed(THREAD, self.spare, 0, -ENTRY));
        asm.jump_if(EQUAL, push);
        asm.alu_immediate(Alu::Or, Qword, RAX, UNLOCKED);
        asm.lea(Qword, SCRATCH, at(RAX, -UNLOCKED));
        asm.compare_and_exchange(Qword, self.mark(), SCRATCH);
        asm.jump_if(!EQUAL, self.slow);
        asm.bind(push);
        asm.store(Qword, indexed(THREAD, self.spare, 0, 0), self.object);
        asm.alu_immediate(Alu::Add, Dword, top, ENTRY);
    }

    fn pop(self, asm: &mut Assembler) {
        let top = at(THREAD, asm.vm.thread.lock_stack_top);
        let pop = asm.label();
        asm.load(Dword, SCRATCH, top);
        asm.alu(Alu::Cmp, Qword, self.object, indexed(THREAD, SCRATCH, 0, -ENTRY));
        asm.jump_if(!EQUAL, self.inflated);
        asm.alu(Alu::Cmp, Qword, self.object, indexed(THREAD, SCRATCH, 0, -2 * ENTRY));
        asm.jump_if(EQUAL, pop);
        asm.load(Qword, RAX, self.mark());
        asm.alu_immediate(Alu::And, Qword, RAX, !(UNLOCKED | INFLATED));
        asm.lea(Qword, SCRATCH, at(RAX, UNLOCKED));
        asm.compare_and_exchange(Qword, self.mark(), SCRATCH);
        asm.jump_if(!EQUAL, self.slow);
        asm.bind(pop);
        asm.alu_immediate(Alu::Sub, Dword, top, ENTRY);
    }

    /// Puts the mark in the scratch register, and what this thread is as an owner in the spare one.
    fn find_inflated(self, asm: &mut Assembler) {
        asm.load(Qword, SCRATCH, self.mark());
        asm.test_immediate(Byte, SCRATCH, INFLATED);
        asm.jump_if(EQUAL, self.slow);
        match asm.vm.thread.monitor_owner_id {
            0 => asm.load(Qword, self.spare, THREAD),
            id => asm.load(Qword, self.spare, at(THREAD, id)),
        }
    }

    fn enter_inflated(self, asm: &mut Assembler) {
        let layout = &asm.vm.monitors;
        let entered = asm.label();
        self.find_inflated(asm);
        asm.clear(RAX);
        asm.compare_and_exchange(Qword, field(layout.owner), self.spare);
        asm.jump_if(EQUAL, entered);
        asm.alu(Alu::Cmp, Qword, RAX, self.spare);
        asm.jump_if(!EQUAL, self.slow);
        asm.alu_immediate(Alu::Add, Qword, field(layout.recursions), 1);
        asm.bind(entered);
    }

    fn exit_inflated(self, asm: &mut Assembler) {
        let layout = &asm.vm.monitors;
        let last = asm.label();
        let left = asm.label();
        self.find_inflated(asm);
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
