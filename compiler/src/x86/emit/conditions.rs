//! Branches, and values that depend on a condition.

use super::*;

/// Where to go if a condition holds, and if not.
pub type Targets = [Label; 2];

impl<'a> Emitter<'a> {
    /// `next` is the label that follows this code.
    pub fn branch(&mut self, predicate: Predicate, placed: &'a Placed, [yes, no]: Targets, next: Option<Label>) {
        if let Some(flags) = self.set_flags(predicate, placed) {
            return self.branch_on(flags, [yes, no], next);
        }
        let targets = if predicate.negated { [no, yes] } else { [yes, no] };
        match predicate.test {
            Test::InstanceOf { class, exact, null } => self.instance_test(class, exact, null, placed, targets, next),
            Test::Subclass => self.subclass_test(placed, targets, next),
            _ => {
                let b = self.operand(placed.args[1]);
                self.compare_floats(self.graph[self.graph[placed.value].args[0]].ty, placed.register(0), b);
                self.asm.jump_if(PARITY, targets[1]);
                self.branch_on(EQUAL, targets, next);
            }
        }
    }

    pub fn branch_on(&mut self, flags: Flags, [yes, no]: Targets, next: Option<Label>) {
        if next == Some(yes) {
            self.asm.jump_if(!flags, no);
        } else {
            self.asm.jump_if(flags, yes);
            self.go_to(no, next);
        }
    }

    /// Writes nothing for a test that one condition on the flags cannot express.
    fn set_flags(&mut self, predicate: Predicate, placed: &Placed) -> Option<Flags> {
        let (a, b, ty) = (placed.args[0], placed.args[1], self.graph[self.graph[placed.value].args[0]].ty);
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
                self.compare_floats(ty, placed.register(1), a);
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
    fn compare(&mut self, ty: Ty, a: Location, b: Location, flags: [Flags; 2]) -> Flags {
        match (a, b) {
            (Location::Register(a), _) if self.immediate(b) == Some(0) => self.asm.test(Size::of(ty), a, a),
            (Location::Register(a), _) => self.combine(Some(Alu::Cmp), Size::of(ty), a, b),
            (_, Location::Register(_)) => return self.compare(ty, b, a, [flags[1], flags[0]]),
            _ => unreachable!("the shape asks for a register"),
        }
        flags[0]
    }

    pub fn holds(&mut self, predicate: Predicate, placed: &'a Placed) {
        let to = placed.output();
        let Some(flags) = self.set_flags(predicate, placed) else {
            return self
                .choose_by_branch(predicate, placed, |emitter, holds| emitter.asm.load_immediate(to, holds.into()));
        };
        self.asm.set_if(flags, to);
        self.asm.extend(Byte, false, to, to);
    }

    pub fn select(&mut self, predicate: Predicate, placed: &'a Placed) {
        let (to, ty, yes, no) = (placed.output(), self.graph[placed.value].ty, placed.args[2], placed.args[3]);
        let Some(flags) = (!ty.is_float()).then(|| self.set_flags(predicate, placed)).flatten() else {
            return self.choose_by_branch(predicate, placed, |emitter, holds| {
                emitter.load_location(to, if holds { yes } else { no }, ty)
            });
        };
        let (flags, yes, no) = if yes == Location::Register(to) { (!flags, no, yes) } else { (flags, yes, no) };
        self.load_location(to, no, ty);
        let yes = self.operand(yes);
        self.asm.move_if(flags, Size::of(ty), to, yes);
    }

    fn choose_by_branch(&mut self, predicate: Predicate, placed: &'a Placed, arm: impl Fn(&mut Self, bool)) {
        let [yes, no, done] = [(); 3].map(|()| self.asm.label());
        self.branch(predicate, placed, [yes, no], Some(yes));
        self.asm.bind(yes);
        arm(self, true);
        self.asm.jump(done);
        self.asm.bind(no);
        arm(self, false);
        self.asm.bind(done);
    }
}
