//! Floating point.

use super::*;

impl Constrainer<'_> {
    pub(super) fn float_binary(&mut self) {
        self.in_register(0);
    }
}

impl Emitter<'_> {
    pub(super) fn float_binary(&mut self, operation: Binary, allocated: &AllocatedNode) {
        let size = Size::of(self.node(allocated).ty);
        let b = self.operand(allocated.args[1]);
        self.asm.float_arithmetic(operation, size, allocated.output(), allocated.register(0), b);
    }

    /// Its arguments are in registers.
    pub(super) fn fused_multiply_add(&mut self, allocated: &AllocatedNode) {
        let size = Size::of(self.node(allocated).ty);
        let addend = allocated.register(2);
        let to = allocated.output();
        // The result's register may hold a factor.
        let sum = if to == addend { to } else { VECTOR_SCRATCH };
        self.asm.mov(Qword, sum, addend);
        self.asm.fused_multiply_add(size, sum, allocated.register(0), allocated.register(1));
        self.asm.mov(Qword, to, sum);
    }

    /// Its argument is in a register. That or the result is a float.
    pub(super) fn float_unary(&mut self, operation: Unary, allocated: &AllocatedNode) {
        let ty = self.node(allocated).ty;
        let size = Size::of(ty);
        let sign = 1 << (ty.bits() - 1);
        let from = allocated.register(0);
        let to = allocated.output();
        match operation {
            Unary::Reinterpret => self.asm.load(size, to, from),
            Unary::Negate => {
                let mask = self.load_mask(sign);
                self.asm.float_xor(to, from, mask);
            }
            Unary::Abs => {
                let mask = self.load_mask(!sign);
                self.asm.float_and(to, from, mask);
            }
            Unary::ToHalf => {
                self.asm.float_to_half(VECTOR_SCRATCH, from);
                self.asm.load(Dword, to, VECTOR_SCRATCH);
                self.asm.extend(Word, Extension::Sign, to, to);
            }
            Unary::FromHalf => {
                self.asm.load(Dword, to, from);
                self.asm.half_to_float(to, to);
            }
            Unary::Sqrt => self.asm.square_root(size, to, from),
            Unary::Rint => self.asm.round_double(Rounding::ToNearestEven, to, from),
            Unary::Floor => self.asm.round_double(Rounding::Down, to, from),
            Unary::Ceil => self.asm.round_double(Rounding::Up, to, from),
            Unary::Convert => self.convert(self.argument_type(allocated, 0), ty, to, from),
            _ => unreachable!("{operation:?} is for integers"),
        }
    }

    fn load_mask(&mut self, bits: i64) -> Register {
        let mask = self.add_word(bits);
        self.asm.load(Qword, VECTOR_SCRATCH, Operand::Data(mask));
        VECTOR_SCRATCH
    }

    fn convert(&mut self, from_type: Ty, to_type: Ty, to: Register, from: Register) {
        if !to_type.is_float() {
            self.truncate(Size::of(from_type), Size::of(to_type), to, from);
        } else if from_type.is_float() {
            self.asm.change_precision(Size::of(from_type), to, from);
        } else {
            // The conversion keeps the register's upper part, and would wait for it.
            self.asm.clear_vector(to);
            self.asm.integer_to_float(Size::of(to_type), Size::of(from_type), to, from);
        }
    }

    /// The processor gives the least integer for all that does not fit. Java wants 0 for NaN, and else the nearer end.
    fn truncate(&mut self, float: Size, integer: Size, to: Register, from: Register) {
        self.asm.float_to_integer(float, integer, to, from);
        // Only the least integer overflows if 1 is taken from it.
        self.asm.alu_immediate(Alu::Cmp, integer, to, 1);
        self.slow_path_if(OVERFLOW, move |Emitter { asm, .. }| {
            let is_number = asm.label();
            let done = asm.label();
            asm.clear_vector(VECTOR_SCRATCH);
            asm.compare_floats(float, from, VECTOR_SCRATCH);
            asm.jump_if(!PARITY, is_number);
            asm.clear(to);
            asm.jump(done);
            asm.bind(is_number);
            asm.jump_if(BELOW, done);
            asm.single(Single::Not, integer, to);
            asm.bind(done);
        });
    }
}
