//! Code for the stress modes. Most take rare paths by chance. The time stamp counter is the dice.

use super::*;
use crate::code::{Resume, SiteKind};
use crate::facts::{Kind, Need, Symbol};
use crate::isa::x86::stubs::StubKind;
use crate::job::Stress;

/// One in two to the power of these.
const SLOW_PATH_ODDS: u32 = 2;
const TRAP_ODDS: u32 = 12;
const COLLECTION_ODDS: u32 = 15;
/// Mixes the counter's bits, of which the low ones may be coarse.
const GOLDEN_RATIO: u32 = 0x9e37_79b9;

impl<'a> Emitter<'a> {
    pub fn jump_by_chance(&mut self, odds: u32, target: Label) {
        let asm = &mut self.asm;
        asm.push(RAX);
        asm.push(RDX);
        asm.put(&[0x0f, 0x31]);
        asm.load_immediate(RDX, GOLDEN_RATIO.into());
        asm.multiply(Dword, RAX, RDX);
        asm.shift(Shift::Right, Dword, RAX, 32 - odds);
        asm.pop(RDX);
        asm.pop(RAX);
        asm.jump_if(EQUAL, target);
    }

    pub fn stress_slow_path(&mut self, slow: Label) {
        if self.input.options.stresses(Stress::SlowPaths) {
            self.jump_by_chance(SLOW_PATH_ODDS, slow);
        }
    }

    pub fn test_belief(&mut self, predicate: Predicate, belief: Belief, allocated: &'a AllocatedNode) {
        let known = self.complaints.get(&belief).copied();
        let (holds, fails) = (self.asm.label(), known.unwrap_or_else(|| self.defer(move |it| it.complain(belief))));
        self.complaints.insert(belief, fails);
        self.branch(predicate, allocated, [holds, fails], Some(holds));
        self.asm.bind(holds);
    }

    /// Has the VM report a fatal error.
    fn complain(&mut self, Belief { pass, subject }: Belief) {
        let facts = self.input.facts;
        let method = facts.method(self.input.request.method, Need::Incidental).expect("it was parsed");
        let (holder, subject, pass) = (facts.known_class(method.holder), subject.name(), pass.name());
        let text = format!("jitserver: a false {subject} from the pass {pass}, in {}.{}\0", holder.name, method.name);
        for (register, text) in [(RSI, "%s\0".into()), (RDX, text)] {
            let label = self.asm.label();
            self.data.push((label, Data::Bytes(String::into_bytes(text))));
            self.asm.lea(Qword, register, Operand::Data(label));
        }
        self.asm.load_immediate(RDI, 1);
        if self.vm.has(Symbol::VmMessage) {
            self.asm.call_leaf(self.vm.address_of(Symbol::VmMessage));
        }
        self.asm.breakpoint();
    }

    /// Goes before a poll or an allocation, and stays in the VM for as long as it takes to find the heap too small for
    /// a huge array. That collects all that can be, unloads classes, and gives other threads their handshakes.
    pub fn stress_collection(&mut self, allocated: &'a AllocatedNode) {
        let op = self.graph[allocated.value].op;
        if !(op == Op::Poll || op.is_allocation()) || !self.input.options.stresses(Stress::Hostile) {
            return;
        }
        // An argument that dies here is in no oop map, but these nodes take no references.
        let (collect, back) = self.slow_path(move |emitter| {
            emitter.asm.load_class(SCRATCH, emitter.input.facts.array_class(Kind::Long));
            let debug = Some(emitter.debug.safepoint_info(allocated));
            emitter.asm.call_by_site(SiteKind::ForeignCall { target: StubKind::Collect.target(), debug });
            emitter.after_call();
        });
        self.jump_by_chance(COLLECTION_ODDS, collect);
        self.asm.bind(back);
    }

    /// Goes before a node. The state of a lock is that after it.
    pub fn stress_trap(&mut self, allocated: &AllocatedNode) {
        let node = &self.graph[allocated.value];
        let can_restart = node.state.is_some_and(|state| self.graph[state].resume == Resume::Reexecute);
        if can_restart
            && !matches!(node.op, Op::Lock(_) | Op::Trap(_))
            && self.input.options.stresses(Stress::Deoptimize)
        {
            let exit = self.exit(Trap::every_time(Reason::Constraint), allocated);
            self.jump_by_chance(TRAP_ODDS, exit);
        }
    }
}
