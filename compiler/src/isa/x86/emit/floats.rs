//! Floating point.

use super::*;

pub fn opcode(operation: Binary) -> u8 {
    match operation {
        Binary::Add => 0x58,
        Binary::Mul => 0x59,
        Binary::Sub => 0x5c,
        Binary::Div => 0x5e,
        _ => unreachable!("{operation:?} is for integers"),
    }
}

impl Emitter<'_> {
    pub fn compare_floats(&mut self, ty: Ty, a: Register, b: Operand) {
        self.asm.vector(Vector(if ty == Ty::Float { 0 } else { 0x66 }, 1, 0x2e), Dword, a, None, b);
    }

    /// `to = a op b`, also where only the two-address form exists.
    fn three_address(&mut self, instruction: Vector, to: Register, a: Register, b: Operand) {
        if self.asm.features.avx {
            return self.asm.vector(instruction, Dword, to, Some(a), b);
        }
        let work = if b == to.into() && a != to { VECTOR_SCRATCH } else { to };
        self.asm.mov(Qword, work, a);
        self.asm.vector(instruction, Dword, work, Some(work), b);
        self.asm.mov(Qword, to, work);
    }

    pub fn float_binary(&mut self, operation: Binary, allocated: &AllocatedNode) {
        let b = self.operand(allocated.args[1]);
        self.three_address(
            Vector::scalar(self.graph[allocated.value].ty, opcode(operation)),
            allocated.output(),
            allocated.register(0),
            b,
        );
    }

    pub fn fused_multiply_add(&mut self, allocated: &AllocatedNode) {
        let is_double = self.graph[allocated.value].ty == Ty::Double;
        let sum = if allocated.output() == allocated.register(2) { allocated.output() } else { VECTOR_SCRATCH };
        self.asm.mov(Qword, sum, allocated.register(2));
        self.asm.vex(
            Vector(0x66, 2, 0xb9),
            [is_double, false],
            sum,
            Some(allocated.register(0)),
            allocated.register(1).into(),
        );
        self.asm.mov(Qword, allocated.output(), sum);
    }

    pub fn float_unary(&mut self, operation: Unary, allocated: &AllocatedNode) {
        let node = &self.graph[allocated.value];
        let (to, from, from_ty) = (allocated.output(), allocated.register(0), self.graph[node.args[0]].ty);
        let sign = 1 << (node.ty.bits() - 1);
        match operation {
            Unary::Reinterpret => self.asm.load(Size::of(node.ty), to, from),
            Unary::Negate | Unary::Abs => {
                let (instruction, mask) =
                    if operation == Unary::Negate { (Vector::XOR, sign) } else { (Vector::AND, !sign) };
                let mask = self.constant_data(mask);
                self.asm.load(Qword, VECTOR_SCRATCH, mask);
                self.three_address(instruction, to, from, VECTOR_SCRATCH.into());
            }
            Unary::ToHalf => {
                // The last byte asks for the usual rounding.
                self.asm.vex(Vector(0x66, 3, 0x1d), [false; 2], from, None, VECTOR_SCRATCH.into());
                self.asm.put(&[4]);
                self.asm.load(Dword, to, VECTOR_SCRATCH);
                self.asm.extend(Word, true, to, to);
            }
            Unary::FromHalf => {
                self.asm.load(Dword, to, from);
                self.asm.vex(Vector(0x66, 2, 0x13), [false; 2], to, None, to.into());
            }
            Unary::Sqrt => self.three_address(Vector::scalar(from_ty, 0x51), to, from, from.into()),
            Unary::Rint | Unary::Floor | Unary::Ceil => {
                self.three_address(Vector(0x66, 3, 0x0b), to, from, from.into());
                self.asm.put(&[u8::from(operation == Unary::Floor) | u8::from(operation == Unary::Ceil) << 1]);
            }
            Unary::Convert if !node.ty.is_float() => self.truncate(from_ty, Size::of(node.ty), to, from),
            Unary::Convert if from_ty.is_float() => {
                self.three_address(Vector::scalar(from_ty, 0x5a), to, from, from.into())
            }
            Unary::Convert => {
                // The conversion keeps the register's upper part, and would wait for it.
                self.asm.clear_vector(to);
                self.asm.vector(Vector::scalar(node.ty, 0x2a), Size::of(from_ty), to, Some(to), from);
            }
            _ => unreachable!("{operation:?} is for integers"),
        }
    }

    /// The processor gives the least integer for all that does not fit. Java wants 0 for NaN, and else the nearer end.
    fn truncate(&mut self, ty: Ty, size: Size, to: Register, from: Register) {
        self.asm.vector(Vector::scalar(ty, 0x2c), size, to, None, from);
        self.asm.alu_immediate(Alu::Cmp, size, to, 1);
        self.slow_path_if(OVERFLOW, move |emitter| {
            let (ordered, done) = (emitter.asm.label(), emitter.asm.label());
            emitter.asm.clear_vector(VECTOR_SCRATCH);
            emitter.compare_floats(ty, from, VECTOR_SCRATCH.into());
            emitter.asm.jump_if(!PARITY, ordered);
            emitter.asm.clear(to);
            emitter.asm.jump(done);
            emitter.asm.bind(ordered);
            emitter.asm.jump_if(BELOW, done);
            emitter.asm.single(Single::Not, size, to);
            emitter.asm.bind(done);
        });
    }
}
