//! Integer arithmetic.

use super::*;

/// An instruction that combines a register with a second operand.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum TwoAddress {
    Alu(Alu),
    Multiply,
}

impl TwoAddress {
    pub(super) fn of(operation: Binary) -> Self {
        match operation {
            Binary::Add => Self::Alu(Alu::Add),
            Binary::Sub => Self::Alu(Alu::Sub),
            Binary::And => Self::Alu(Alu::And),
            Binary::Or => Self::Alu(Alu::Or),
            Binary::Xor => Self::Alu(Alu::Xor),
            Binary::Mul => Self::Multiply,
            _ => unreachable!("{operation:?} has no such instruction"),
        }
    }
}

impl Emitter<'_> {
    /// Its argument is in a register.
    pub(super) fn unary(&mut self, operation: Unary, allocated: &AllocatedNode) {
        let result_type = self.node(allocated).ty;
        let argument = &self.graph[self.argument(allocated, 0)];
        let size = Size::of(argument.ty);
        let from = allocated.register(0);
        let to = allocated.output();
        let asm = &mut self.asm;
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
            Unary::Convert if result_type == Ty::Int => asm.load(Dword, to, from),
            Unary::Convert if argument.stamp.low < 0 => asm.widen(to, from),
            Unary::Convert | Unary::ZeroExtend => asm.mov(Dword, to, from),
            Unary::ToByte => asm.extend(Byte, Extension::Sign, to, from),
            Unary::ToChar => asm.extend(Word, Extension::Zero, to, from),
            Unary::ToShort => asm.extend(Word, Extension::Sign, to, from),
            Unary::BitCount => asm.count_bits(BitCount::Ones, size, to, from),
            Unary::TrailingZeros => asm.count_bits(BitCount::TrailingZeros, size, to, from),
            Unary::LeadingZeros => asm.count_bits(BitCount::LeadingZeros, size, to, from),
            Unary::ReverseBytes => {
                asm.mov(size, to, from);
                asm.reverse_bytes(size, to);
            }
            Unary::Reinterpret
            | Unary::Sqrt
            | Unary::Floor
            | Unary::Ceil
            | Unary::Rint
            | Unary::ToHalf
            | Unary::FromHalf => unreachable!("{operation:?} is for floats"),
        }
    }
}

impl Constrainer<'_> {
    pub(super) fn binary(&mut self, operation: Binary) {
        match operation {
            Binary::Add | Binary::Sub | Binary::And | Binary::Or | Binary::Xor | Binary::Mul => {
                self.in_register_or_constant(0)
            }
            Binary::Shl | Binary::Shr | Binary::UnsignedShr | Binary::RotateLeft => self.shift(operation),
            Binary::Div => self.in_rax_and_rdx(RAX),
            Binary::Rem | Binary::MulHigh | Binary::UnsignedMulHigh => self.in_rax_and_rdx(RDX),
        }
    }

    fn in_rax_and_rdx(&mut self, result: Register) {
        self.in_register(1);
        self.clobber(set_of(&[RAX, RDX]));
        self.output(Output::Fixed(result));
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn binary(&mut self, operation: Binary, allocated: &'a AllocatedNode) {
        match operation {
            Binary::Add | Binary::Sub | Binary::And | Binary::Or | Binary::Xor | Binary::Mul => {
                self.two_address(operation, allocated)
            }
            Binary::Shl => self.shift(Shift::Left, allocated),
            Binary::Shr => self.shift(Shift::SignedRight, allocated),
            Binary::UnsignedShr => self.shift(Shift::Right, allocated),
            Binary::RotateLeft => self.shift(Shift::Rotate, allocated),
            Binary::Div | Binary::Rem => self.divide(allocated),
            Binary::MulHigh => self.multiply_high(Single::SignedMultiply, allocated),
            Binary::UnsignedMulHigh => self.multiply_high(Single::Multiply, allocated),
        }
    }

    fn two_address(&mut self, operation: Binary, allocated: &AllocatedNode) {
        let ty = self.node(allocated).ty;
        let size = Size::of(ty);
        let to = allocated.output();
        let mut a = allocated.args[0];
        let mut b = allocated.args[1];
        // Moving the first operand to the result's register would destroy the second.
        if b == Location::Register(to) && a != b {
            if operation == Binary::Sub {
                self.asm.single(Single::Negate, size, to);
                return self.combine(TwoAddress::Alu(Alu::Add), size, to, a);
            }
            std::mem::swap(&mut a, &mut b);
        }
        if let Location::Register(a) = a
            && self.try_three_address(operation, size, to, a, b)
        {
            return;
        }
        self.load_location(to, a, ty);
        self.combine(TwoAddress::of(operation), size, to, b);
    }

    /// Returns whether there is one instruction for this, which spares the move.
    fn try_three_address(&mut self, operation: Binary, size: Size, to: Register, a: Register, b: Location) -> bool {
        let constant = self.immediate(b);
        let asm = &mut self.asm;
        match (operation, b, constant) {
            (Binary::Add, _, Some(addend)) if a != to => asm.lea(size, to, at(a, addend)),
            (Binary::Add, Location::Register(b), _) if a != to => asm.lea(size, to, indexed(a, b, 0, 0)),
            (Binary::And, _, Some(0xff)) => asm.extend(Byte, Extension::Zero, to, a),
            (Binary::And, _, Some(0xffff)) => asm.extend(Word, Extension::Zero, to, a),
            (Binary::Mul, _, Some(factor @ (3 | 5 | 9))) => {
                let scale = (factor - 1).trailing_zeros() as u8;
                asm.lea(size, to, indexed(a, a, scale, 0));
            }
            (Binary::Mul, _, Some(factor)) => asm.multiply_immediate(size, to, a, factor),
            _ => return false,
        }
        true
    }

    pub(super) fn combine(&mut self, instruction: TwoAddress, size: Size, to: Register, with: Location) {
        if let TwoAddress::Alu(operation) = instruction
            && let Some(immediate) = self.immediate(with)
        {
            return self.asm.alu_immediate(operation, size, to, immediate);
        }
        let with = self.operand(with);
        self.combine_with_operand(instruction, size, to, with);
    }

    fn combine_with_operand(&mut self, instruction: TwoAddress, size: Size, to: Register, with: Operand) {
        match instruction {
            TwoAddress::Alu(operation) => self.asm.alu(operation, size, to, with),
            TwoAddress::Multiply => self.asm.multiply(size, to, with),
        }
    }

    /// The processor faults on the one quotient that overflows, so -1 goes its own way.
    fn divide(&mut self, allocated: &AllocatedNode) {
        let ty = self.node(allocated).ty;
        let size = Size::of(ty);
        let divisor = allocated.register(1);
        self.load_location(RAX, allocated.args[0], ty);
        let by_minus_one = self.slow_path(move |Emitter { asm, .. }| {
            asm.single(Single::Negate, size, RAX);
            asm.clear(RDX);
        });
        self.asm.alu_immediate(Alu::Cmp, size, divisor, -1);
        self.asm.jump_if(EQUAL, by_minus_one.start);
        self.asm.extend_dividend(size);
        self.asm.single(Single::SignedDivide, size, divisor);
        self.asm.bind(by_minus_one.rejoin);
    }

    fn multiply_high(&mut self, multiply: Single, allocated: &AllocatedNode) {
        self.load_location(RAX, allocated.args[0], Ty::Long);
        self.asm.single(multiply, Qword, allocated.register(1));
    }
}

impl Constrainer<'_> {
    pub(super) fn binary_with_load(&mut self, access: Access) {
        for argument in 0..access.operands() {
            self.in_register(argument);
        }
        self.in_register_or_constant(access.operands());
    }
}

impl Emitter<'_> {
    pub(super) fn binary_with_load(&mut self, operation: Binary, access: Access, allocated: &AllocatedNode) {
        let size = Size::of(access.ty);
        let instruction = TwoAddress::of(operation);
        let memory = super::memory::address(access, allocated);
        let first = allocated.args[access.operands()];
        let to = allocated.output();
        let is_in_address = memory.base == Some(to) || memory.index == Some(to);
        if first == Location::Register(to) || !is_in_address {
            self.load_location(to, first, access.ty);
            self.combine_with_operand(instruction, size, to, memory.into());
        } else if operation.is_commutative() {
            self.asm.load(size, to, memory);
            self.combine(instruction, size, to, first);
        } else {
            self.asm.load(size, SCRATCH, memory);
            self.load_location(to, first, access.ty);
            self.combine_with_operand(instruction, size, to, SCRATCH.into());
        }
    }
}

impl Constrainer<'_> {
    fn shift(&mut self, operation: Binary) {
        if self.is_constant(1) {
            self.in_register_or_constant(0);
        } else if self.isa.features.bmi2 && operation != Binary::RotateLeft {
            self.all_in_registers();
        } else {
            self.clobber(RCX.bit());
        }
    }
}

impl Emitter<'_> {
    fn shift(&mut self, shift: Shift, allocated: &AllocatedNode) {
        let ty = self.node(allocated).ty;
        let size = Size::of(ty);
        let to = allocated.output();
        match (self.immediate(allocated.args[1]), allocated.args[0]) {
            (Some(count @ 1..=3), Location::Register(from)) if shift == Shift::Left && from != to => {
                self.asm.lea(size, to, Memory { base: None, index: Some(from), scale: count as u8, offset: 0 });
            }
            (Some(count), from) => {
                self.load_location(to, from, ty);
                self.asm.shift(shift, size, to, count as u32 & (ty.bits() - 1));
            }
            (None, _) if self.asm.features.bmi2 && shift != Shift::Rotate => {
                self.asm.shift_by_register(shift, size, to, allocated.register(0), allocated.register(1));
            }
            (None, from) => {
                self.load_location(SCRATCH, from, ty);
                self.load_location(RCX, allocated.args[1], Ty::Int);
                self.asm.shift_by_cl(shift, size, SCRATCH);
                self.asm.load(size, to, SCRATCH);
            }
        }
    }

    /// Its arguments are in registers.
    pub(super) fn three_way(&mut self, comparison: Comparison, allocated: &AllocatedNode) {
        let size = Size::of(self.argument_type(allocated, 0));
        let a = allocated.register(0);
        let b = allocated.register(1);
        let to = allocated.output();
        let asm = &mut self.asm;
        // An unordered comparison sets the flags as for "below".
        let (greater, less) = match comparison {
            Comparison::Signed => {
                asm.alu(Alu::Cmp, size, a, b);
                (GREATER, LESS)
            }
            Comparison::UnorderedIsLess => {
                asm.compare_floats(size, a, b);
                (ABOVE, BELOW)
            }
            Comparison::UnorderedIsGreater => {
                asm.compare_floats(size, b, a);
                (BELOW, ABOVE)
            }
        };
        asm.set_byte_if(greater, to);
        asm.set_byte_if(less, SCRATCH);
        asm.alu(Alu::Sub, Byte, to, SCRATCH);
        asm.extend(Byte, Extension::Sign, to, to);
    }
}
