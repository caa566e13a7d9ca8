//! Integer arithmetic.

use super::*;

impl<'a> Emitter<'a> {
    pub fn unary(&mut self, operation: Unary, allocated: &AllocatedNode) {
        let node = &self.graph[allocated.value];
        let (to, from, argument) = (allocated.output(), allocated.register(0), &self.graph[node.args[0]]);
        let (asm, size) = (&mut self.asm, Size::of(argument.ty));
        match operation {
            Unary::Negate => {
                asm.mov(size, to, from);
                asm.single(Single::Negate, size, to);
            }
            Unary::Abs => {
                asm.load(size, SCRATCH, from);
                asm.single(Single::Negate, size, SCRATCH);
                asm.mov(size, to, from);
                asm.move_if(!SIGN, size, to, SCRATCH);
            }
            Unary::Convert if node.ty == Ty::Int => asm.load(Dword, to, from),
            Unary::Convert if argument.stamp.low < 0 => asm.widen(to, from),
            Unary::Convert | Unary::ZeroExtend => asm.mov(Dword, to, from),
            Unary::ToByte => asm.extend(Byte, true, to, from),
            Unary::ToChar => asm.extend(Word, false, to, from),
            Unary::ToShort => asm.extend(Word, true, to, from),
            Unary::BitCount => asm.count_bits(0xb8, size, to, from),
            Unary::TrailingZeros => asm.count_bits(0xbc, size, to, from),
            Unary::LeadingZeros => asm.count_bits(0xbd, size, to, from),
            Unary::ReverseBytes => {
                asm.mov(size, to, from);
                asm.encode_short(size, &[0x0f], 0xc8, to);
            }
            Unary::Reinterpret
            | Unary::Sqrt
            | Unary::Floor
            | Unary::Ceil
            | Unary::Rint
            | Unary::ToHalf
            | Unary::FromHalf => {
                unreachable!("it is for floats")
            }
        }
    }

    pub fn binary(&mut self, operation: Binary, allocated: &'a AllocatedNode) {
        match operation {
            Binary::Add => self.two_address(Some(Alu::Add), allocated),
            Binary::Sub => self.two_address(Some(Alu::Sub), allocated),
            Binary::And => self.two_address(Some(Alu::And), allocated),
            Binary::Or => self.two_address(Some(Alu::Or), allocated),
            Binary::Xor => self.two_address(Some(Alu::Xor), allocated),
            Binary::Mul => self.two_address(None, allocated),
            Binary::Shl => self.shift(Shift::Left, allocated),
            Binary::Shr => self.shift(Shift::SignedRight, allocated),
            Binary::UnsignedShr => self.shift(Shift::Right, allocated),
            Binary::RotateLeft => self.shift(Shift::Rotate, allocated),
            Binary::Div | Binary::Rem => self.divide(allocated),
            Binary::MulHigh | Binary::UnsignedMulHigh => {
                self.load_location(RAX, allocated.args[0], Ty::Long);
                let multiply = if operation == Binary::MulHigh { Single::SignedMultiply } else { Single::Multiply };
                self.asm.single(multiply, Qword, allocated.register(1));
            }
        }
    }

    /// No operation means a multiplication.
    fn two_address(&mut self, operation: Option<Alu>, allocated: &AllocatedNode) {
        let (ty, to) = (self.graph[allocated.value].ty, allocated.output());
        let (size, mut a, mut b) = (Size::of(ty), allocated.args[0], allocated.args[1]);
        if b == Location::Register(to) && a != b {
            if operation == Some(Alu::Sub) {
                self.asm.single(Single::Negate, size, to);
                return self.combine(Some(Alu::Add), size, to, a);
            }
            (a, b) = (b, a);
        }
        match (operation, a, b, self.immediate(b)) {
            (Some(Alu::Add), Location::Register(a), _, Some(constant)) if a != to => {
                self.asm.lea(size, to, at(a, constant))
            }
            (Some(Alu::Add), Location::Register(a), Location::Register(b), _) if a != to => {
                self.asm.lea(size, to, indexed(a, b, 0, 0))
            }
            (Some(Alu::And), Location::Register(a), _, Some(0xff)) => self.asm.extend(Byte, false, to, a),
            (Some(Alu::And), Location::Register(a), _, Some(0xffff)) => self.asm.extend(Word, false, to, a),
            (None, Location::Register(a), _, Some(factor @ (3 | 5 | 9))) => {
                self.asm.lea(size, to, indexed(a, a, (factor - 1).trailing_zeros() as u8, 0));
            }
            (None, Location::Register(a), _, Some(factor)) => {
                self.asm.encode(size, &[0x69], to.0, a);
                self.asm.put(&factor.to_le_bytes());
            }
            _ => {
                self.load_location(to, a, ty);
                self.combine(operation, size, to, b);
            }
        }
    }

    pub fn combine(&mut self, operation: Option<Alu>, size: Size, to: Register, with: Location) {
        if let (Some(operation), Some(immediate)) = (operation, self.immediate(with)) {
            return self.asm.alu_immediate(operation, size, to, immediate);
        }
        let with = self.operand(with);
        match operation {
            Some(operation) => self.asm.alu(operation, size, to, with),
            None => self.asm.multiply(size, to, with),
        }
    }

    fn shift(&mut self, shift: Shift, allocated: &AllocatedNode) {
        let (ty, to) = (self.graph[allocated.value].ty, allocated.output());
        let size = Size::of(ty);
        match (self.immediate(allocated.args[1]), allocated.args[0]) {
            (Some(count @ 1..=3), Location::Register(from)) if shift == Shift::Left && from != to => {
                self.asm.lea(size, to, Memory { base: None, index: Some((from, count as u8)), offset: 0 });
            }
            (Some(count), from) => {
                self.load_location(to, from, ty);
                self.asm.shift(shift, size, to, count as u32 & (ty.bits() - 1));
            }
            (None, _) if self.asm.features.bmi2 && shift != Shift::Rotate => {
                let prefix = match shift {
                    Shift::Left => 0x66,
                    Shift::SignedRight => 0xf3,
                    Shift::Right => 0xf2,
                    Shift::Rotate => unreachable!("BMI2 has no rotation by a register"),
                };
                self.asm.vex(
                    Vector(prefix, 2, 0xf7),
                    [size == Qword, false],
                    to,
                    Some(allocated.register(1)),
                    allocated.register(0).into(),
                );
            }
            (None, from) => {
                self.load_location(SCRATCH, from, ty);
                self.load_location(RCX, allocated.args[1], Ty::Int);
                self.asm.encode(size, &[0xd3], shift as u8, SCRATCH);
                self.asm.load(size, to, SCRATCH);
            }
        }
    }

    /// The processor faults on the one quotient that overflows, so -1 goes its own way.
    fn divide(&mut self, allocated: &AllocatedNode) {
        let node = &self.graph[allocated.value];
        let (size, divisor) = (Size::of(node.ty), allocated.register(1));
        self.load_location(RAX, allocated.args[0], node.ty);
        let (minus_one, done) = self.slow_path(move |emitter| {
            emitter.asm.single(Single::Negate, size, RAX);
            emitter.asm.clear(RDX);
        });
        self.asm.alu_immediate(Alu::Cmp, size, divisor, -1);
        self.asm.jump_if(EQUAL, minus_one);
        self.asm.put(if size == Qword { &[0x48, 0x99] } else { &[0x99] });
        self.asm.single(Single::SignedDivide, size, divisor);
        self.asm.bind(done);
    }

    pub fn three_way(&mut self, comparison: Comparison, allocated: &AllocatedNode) {
        let (a, b, to) = (allocated.register(0), allocated.register(1), allocated.output());
        let ty = self.graph[self.graph[allocated.value].args[0]].ty;
        // An unordered comparison sets the flags as for "below".
        let (greater, less) = match comparison {
            Comparison::Signed => {
                self.asm.alu(Alu::Cmp, Size::of(ty), a, b);
                (GREATER, LESS)
            }
            Comparison::UnorderedIsLess => {
                self.compare_floats(ty, a, b.into());
                (ABOVE, BELOW)
            }
            Comparison::UnorderedIsGreater => {
                self.compare_floats(ty, b, a.into());
                (BELOW, ABOVE)
            }
        };
        self.asm.set_if(greater, to);
        self.asm.set_if(less, SCRATCH);
        self.asm.alu(Alu::Sub, Byte, to, SCRATCH);
        self.asm.extend(Byte, true, to, to);
    }
}
