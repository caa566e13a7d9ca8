//! Branches, and values that depend on a condition.

use super::arithmetic::TwoAddress;
use super::*;

impl Constrainer<'_> {
    /// For the first two arguments of any node with a predicate.
    pub(super) fn test(&mut self, test: Test) {
        match test {
            Test::Equal | Test::Less | Test::Below | Test::NoCommonBits => {
                self.in_register(if self.is_constant(0) { 1 } else { 0 })
            }
            Test::FloatEqual => self.in_register(0),
            Test::FloatLess | Test::FloatLessOrEqual | Test::Overflows(_) => self.in_register(1),
            Test::InstanceOf { class, exact, .. } => self.instance_test(class, exact),
            Test::Subclass => self.subclass_test(),
        }
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn branch_to_successors(&mut self, predicate: Predicate, allocated: &'a AllocatedNode) {
        let yes = self.successor(allocated, 0);
        let no = self.successor(allocated, 1);
        self.branch(predicate, allocated, Targets { yes, no, next: self.next_block });
    }

    pub(super) fn guard(&mut self, predicate: Predicate, trap: Trap, allocated: &'a AllocatedNode) {
        let exit = self.exit(trap, allocated);
        self.jump_unless(predicate, allocated, exit);
    }

    pub(super) fn jump_unless(&mut self, predicate: Predicate, allocated: &'a AllocatedNode, target: Label) {
        let holds = self.asm.label();
        self.branch(predicate, allocated, Targets { yes: holds, no: target, next: Some(holds) });
        self.asm.bind(holds);
    }

    fn branch(&mut self, predicate: Predicate, allocated: &'a AllocatedNode, targets: Targets) {
        if let Some(condition) = self.set_flags(predicate, allocated) {
            return self.branch_on(condition, targets);
        }
        let targets = targets.swapped_if(predicate.negated);
        match predicate.test {
            Test::InstanceOf { class, exact, null } => self.instance_test(class, exact, null, allocated, targets),
            Test::Subclass => self.subclass_test(allocated, targets),
            Test::FloatEqual => {
                let size = Size::of(self.argument_type(allocated, 0));
                let b = self.operand(allocated.args[1]);
                self.asm.compare_floats(size, allocated.register(0), b);
                self.asm.jump_if(PARITY, targets.no);
                self.branch_on(EQUAL, targets);
            }
            test => unreachable!("{test:?} has set the flags"),
        }
    }

    pub(super) fn branch_on(&mut self, condition: ConditionCode, Targets { yes, no, next }: Targets) {
        if next == Some(yes) {
            self.asm.jump_if(!condition, no);
        } else {
            self.asm.jump_if(condition, yes);
            self.go_to(no, next);
        }
    }

    /// Writes nothing for a test that one condition on the flags cannot express.
    fn set_flags(&mut self, predicate: Predicate, allocated: &AllocatedNode) -> Option<ConditionCode> {
        let ty = self.argument_type(allocated, 0);
        let size = Size::of(ty);
        let a = allocated.args[0];
        let b = allocated.args[1];
        let condition = match predicate.test {
            Test::Equal => self.compare(size, a, b, EQUAL),
            Test::Less => self.compare(size, a, b, LESS),
            Test::Below => self.compare(size, a, b, BELOW),
            Test::NoCommonBits => self.test_bits(size, a, b),
            // Turned round, these are false for NaN.
            Test::FloatLess | Test::FloatLessOrEqual => {
                let a = self.operand(a);
                self.asm.compare_floats(size, allocated.register(1), a);
                if predicate.test == Test::FloatLess { ABOVE } else { !BELOW }
            }
            Test::Overflows(operation) => {
                self.load_location(SCRATCH, a, ty);
                self.combine(TwoAddress::of(operation), size, SCRATCH, b);
                OVERFLOW
            }
            Test::FloatEqual | Test::InstanceOf { .. } | Test::Subclass => return None,
        };
        Some(if predicate.negated { !condition } else { condition })
    }

    /// Returns what to test for, which differs if the operands had to be swapped.
    fn compare(&mut self, size: Size, a: Location, b: Location, condition: ConditionCode) -> ConditionCode {
        match (a, b) {
            (Location::Register(a), _) if self.immediate(b) == Some(0) => self.asm.test(size, a, a),
            (Location::Register(a), _) => self.combine(TwoAddress::Alu(Alu::Cmp), size, a, b),
            (_, Location::Register(_)) => return self.compare(size, b, a, condition.for_swapped_operands()),
            _ => unreachable!("the constraints ask for a register"),
        }
        condition
    }

    fn test_bits(&mut self, size: Size, a: Location, b: Location) -> ConditionCode {
        let Location::Register(a) = a else { return self.test_bits(size, b, a) };
        match self.immediate(b) {
            Some(mask @ 0..128) => self.asm.test_immediate(Byte, a, mask),
            Some(mask) => self.asm.test_immediate(size, a, mask),
            None => {
                let b = self.operand(b);
                self.asm.test(size, a, b);
            }
        }
        EQUAL
    }

    pub(super) fn holds(&mut self, predicate: Predicate, allocated: &'a AllocatedNode) {
        let to = allocated.output();
        match self.set_flags(predicate, allocated) {
            Some(condition) => self.asm.set_int_if(condition, to),
            None => self
                .choose_by_branch(predicate, allocated, |emitter, holds| emitter.asm.load_immediate(to, holds.into())),
        }
    }

    pub(super) fn select(&mut self, predicate: Predicate, allocated: &'a AllocatedNode) {
        let ty = self.node(allocated).ty;
        let to = allocated.output();
        let mut yes = allocated.args[2];
        let mut no = allocated.args[3];
        // There is no conditional move for floats.
        let condition = if ty.is_float() { None } else { self.set_flags(predicate, allocated) };
        let Some(mut condition) = condition else {
            return self.choose_by_branch(predicate, allocated, |emitter, holds| {
                emitter.load_location(to, if holds { yes } else { no }, ty)
            });
        };
        if yes == Location::Register(to) {
            std::mem::swap(&mut yes, &mut no);
            condition = !condition;
        }
        self.load_location(to, no, ty);
        let yes = self.operand(yes);
        self.asm.move_if(condition, Size::of(ty), to, yes);
    }

    fn choose_by_branch(&mut self, predicate: Predicate, allocated: &'a AllocatedNode, arm: impl Fn(&mut Self, bool)) {
        let no = self.asm.label();
        let done = self.asm.label();
        self.jump_unless(predicate, allocated, no);
        arm(self, true);
        self.asm.jump(done);
        self.asm.bind(no);
        arm(self, false);
        self.asm.bind(done);
    }
}

impl Constrainer<'_> {
    pub(super) fn jump_by_table(&mut self) {
        self.in_register(0);
        self.temporaries(1);
    }
}

impl Emitter<'_> {
    pub(super) fn jump_by_table(&mut self, table: u32, allocated: &AllocatedNode) {
        let successors = &self.graph.tables[table as usize];
        let targets = successors.iter().map(|&index| self.successor(allocated, index as usize)).collect();
        let table = self.add_jump_table(targets);
        let distance = allocated.temporaries[0];
        self.asm.lea(Qword, SCRATCH, Operand::Data(table));
        self.asm.widen(distance, indexed(SCRATCH, allocated.register(0), 2, 0));
        self.asm.alu(Alu::Add, Qword, SCRATCH, distance);
        self.asm.jump_indirect(SCRATCH);
    }
}
