//! Branches, and values that depend on a condition.

use super::*;

/// Where to go if a condition holds, and if not.
pub type Targets = [Label; 2];

impl<'a> Emitter<'a> {
    /// `next` is the label that follows this code.
    pub fn branch(
        &mut self,
        predicate: Predicate,
        allocated: &'a AllocatedNode,
        [yes, no]: Targets,
        next: Option<Label>,
    ) {
        if let Some(flags) = self.set_flags(predicate, allocated) {
            return self.branch_on(flags, [yes, no], next);
        }
        let targets = if predicate.negated { [no, yes] } else { [yes, no] };
        match predicate.test {
            Test::InstanceOf { class, exact, null } => self.instance_test(class, exact, null, allocated, targets, next),
            Test::Subclass => self.subclass_test(allocated, targets, next),
            _ => {
                let b = self.operand(allocated.args[1]);
                self.compare_floats(self.graph[self.graph[allocated.value].args[0]].ty, allocated.register(0), b);
                self.asm.jump_if(PARITY, targets[1]);
                self.branch_on(EQUAL, targets, next);
            }
        }
    }

    pub fn branch_on(&mut self, flags: ConditionCode, [yes, no]: Targets, next: Option<Label>) {
        if next == Some(yes) {
            self.asm.jump_if(!flags, no);
        } else {
            self.asm.jump_if(flags, yes);
            self.go_to(no, next);
        }
    }

    /// Writes nothing for a test that one condition on the flags cannot express.
    fn set_flags(&mut self, predicate: Predicate, allocated: &AllocatedNode) -> Option<ConditionCode> {
        let (a, b, ty) = (allocated.args[0], allocated.args[1], self.graph[self.graph[allocated.value].args[0]].ty);
        let flags = match predicate.test {
            Test::Equal => self.compare(ty, a, b, [EQUAL, EQUAL]),
            Test::Less => self.compare(ty, a, b, [LESS, GREATER]),
            Test::Below => self.compare(ty, a, b, [BELOW, ABOVE]),
            Test::NoCommonBits => {
                let (a, b) = if matches!(a, Location::Register(_)) { (a, b) } else { (b, a) };
                let a = self.in_register(a, ty);
                match self.immediate(b) {
                    Some(mask) => {
                        self.asm.test_immediate(if (0..128).contains(&mask) { Byte } else { Size::of(ty) }, a, mask)
                    }
                    None => {
                        let b = self.operand(b);
                        self.asm.test(Size::of(ty), a, b);
                    }
                }
                EQUAL
            }
            Test::FloatLess | Test::FloatLessOrEqual => {
                let a = self.operand(a);
                self.compare_floats(ty, allocated.register(1), a);
                if predicate.test == Test::FloatLess { ABOVE } else { !BELOW }
            }
            Test::Overflows(operation) => {
                self.load_location(SCRATCH, a, ty);
                let operation =
                    (operation != Binary::Mul).then_some(if operation == Binary::Add { Alu::Add } else { Alu::Sub });
                self.combine(operation, Size::of(ty), SCRATCH, b);
                OVERFLOW
            }
            Test::FloatEqual | Test::InstanceOf { .. } | Test::Subclass => return None,
        };
        Some(if predicate.negated { !flags } else { flags })
    }

    /// `flags` are for the operands in this order, and swapped.
    fn compare(&mut self, ty: Ty, a: Location, b: Location, flags: [ConditionCode; 2]) -> ConditionCode {
        match (a, b) {
            (Location::Register(a), _) if self.immediate(b) == Some(0) => self.asm.test(Size::of(ty), a, a),
            (Location::Register(a), _) => self.combine(Some(Alu::Cmp), Size::of(ty), a, b),
            (_, Location::Register(_)) => return self.compare(ty, b, a, [flags[1], flags[0]]),
            _ => unreachable!("the constraints asks for a register"),
        }
        flags[0]
    }

    pub fn holds(&mut self, predicate: Predicate, allocated: &'a AllocatedNode) {
        let to = allocated.output();
        let Some(flags) = self.set_flags(predicate, allocated) else {
            return self
                .choose_by_branch(predicate, allocated, |emitter, holds| emitter.asm.load_immediate(to, holds.into()));
        };
        self.asm.set_if(flags, to);
        self.asm.extend(Byte, false, to, to);
    }

    pub fn select(&mut self, predicate: Predicate, allocated: &'a AllocatedNode) {
        let (to, ty, yes, no) =
            (allocated.output(), self.graph[allocated.value].ty, allocated.args[2], allocated.args[3]);
        let Some(flags) = (!ty.is_float()).then(|| self.set_flags(predicate, allocated)).flatten() else {
            return self.choose_by_branch(predicate, allocated, |emitter, holds| {
                emitter.load_location(to, if holds { yes } else { no }, ty)
            });
        };
        let (flags, yes, no) = if yes == Location::Register(to) { (!flags, no, yes) } else { (flags, yes, no) };
        self.load_location(to, no, ty);
        let yes = self.operand(yes);
        self.asm.move_if(flags, Size::of(ty), to, yes);
    }

    fn choose_by_branch(&mut self, predicate: Predicate, allocated: &'a AllocatedNode, arm: impl Fn(&mut Self, bool)) {
        let [yes, no, done] = [(); 3].map(|()| self.asm.label());
        self.branch(predicate, allocated, [yes, no], Some(yes));
        self.asm.bind(yes);
        arm(self, true);
        self.asm.jump(done);
        self.asm.bind(no);
        arm(self, false);
        self.asm.bind(done);
    }
}
