//! Vectors: of 32 bytes with AVX2, and of 16 with SSE4.1.
//!
//! Without AVX an instruction overwrites its first operand, and wants its memory aligned, which no slot is sure to be.

use super::*;
use crate::code::Place;
use crate::facts::Kind;
use crate::target::VectorOperation;

/// A reduction needs a register beside the scratch one. The allocator has only general temporaries.
const PARTIAL_RESULTS: Register = Register(VECTOR_SCRATCH.0 - 1);
/// For `shuffle_ints`.
const SWAP_LONGS: [u8; 4] = [2, 3, 0, 1];
const SWAP_INTS: [u8; 4] = [1, 0, 3, 2];

#[derive(Clone, Copy)]
enum Instruction {
    Packed(VectorInstruction),
    Shift(Shift),
}

/// The one table of what this back end can do to lanes.
fn instruction(operation: Lanewise, lane: Lane) -> Option<Instruction> {
    use Lane::*;
    let scale = lane.scale();
    let packed = match (operation, lane) {
        (Lanewise::Add, F32 | F64) => packed_float_arithmetic(Binary::Add, scale),
        (Lanewise::Sub, F32 | F64) => packed_float_arithmetic(Binary::Sub, scale),
        (Lanewise::Mul, F32 | F64) => packed_float_arithmetic(Binary::Mul, scale),
        (Lanewise::Div, F32 | F64) => packed_float_arithmetic(Binary::Div, scale),
        (Lanewise::Sqrt, F32 | F64) => packed_square_root(scale),
        (Lanewise::ToFloat, F32) => CVTDQ2PS,
        (_, F32 | F64) => return None,

        (Lanewise::Add, _) => padd(scale),
        (Lanewise::Sub, _) => psub(scale),
        (Lanewise::Mul, I16) => PMULLW,
        (Lanewise::Mul, I32) => PMULLD,
        (Lanewise::And, _) => PAND,
        (Lanewise::Or, _) => POR,
        (Lanewise::Xor, _) => PXOR,
        (Lanewise::Minimum, I32) => PMINSD,
        (Lanewise::Maximum, I32) => PMAXSD,
        (Lanewise::Abs, I32) => PABSD,
        (Lanewise::Shl, I16 | I32 | I64) => return Some(Instruction::Shift(Shift::Left)),
        (Lanewise::Shr, I16 | I32) => return Some(Instruction::Shift(Shift::SignedRight)),
        (Lanewise::UnsignedShr, I16 | I32 | I64) => return Some(Instruction::Shift(Shift::Right)),
        _ => return None,
    };
    Some(Instruction::Packed(packed))
}

pub fn legal_operations() -> Vec<VectorOperation> {
    let mut operations = Vec::new();
    for &operation in Lanewise::ALL {
        for &lane in Lane::ALL {
            if instruction(operation, lane).is_some() {
                operations.push(VectorOperation { operation, lane });
            }
        }
    }
    operations
}

fn vector_type(ty: Ty) -> VectorType {
    let Ty::Vector(vector) = ty else { panic!("{ty:?} is no vector") };
    vector
}

/// It takes a whole ymm register.
fn is_long(vector: VectorType) -> bool {
    vector.bytes() == 32
}

impl Constrainer<'_> {
    pub(super) fn lanewise(&mut self, operation: Lanewise) {
        self.in_register(0);
        if operation.is_unary() || operation.is_shift() || self.isa.features.avx {
            return;
        }
        self.in_register(1);
        if !operation.is_commutative() {
            self.output(Output::Early);
        }
    }

    pub(super) fn reduce(&mut self) {
        self.in_register(0);
        self.clobber(PARTIAL_RESULTS.bit());
    }
}

impl Emitter<'_> {
    pub(super) fn lanewise(&mut self, operation: Lanewise, allocated: &AllocatedNode) {
        let vector = vector_type(self.node(allocated).ty);
        let is_long = is_long(vector);
        let to = allocated.output();
        let first = allocated.register(0);
        match instruction(operation, vector.lane()).expect("the target lists it") {
            Instruction::Shift(shift) => {
                let count = self.immediate(allocated.args[1]).expect("the count is a constant");
                self.asm.shift_lanes(shift, vector.lane().scale(), is_long, to, first, count as u8);
            }
            Instruction::Packed(packed) if operation.is_unary() => self.asm.packed(packed, is_long, to, None, first),
            Instruction::Packed(packed) => {
                let second = self.operand(allocated.args[1]);
                if operation.is_commutative() && second == to.into() {
                    self.asm.packed(packed, is_long, to, Some(to), first);
                } else {
                    self.asm.packed(packed, is_long, to, Some(first), second);
                }
            }
        }
    }

    /// Combines the two halves, until one lane is left.
    pub(super) fn reduce(&mut self, operation: Lanewise, allocated: &AllocatedNode) {
        let vector = vector_type(self.argument_type(allocated, 0));
        let Some(Instruction::Packed(combine)) = instruction(operation, vector.lane()) else {
            panic!("the target lists no {operation:?} of two vectors")
        };
        let mut lanes = allocated.register(0);
        if is_long(vector) {
            self.asm.extract_upper_half(VECTOR_SCRATCH, lanes);
            self.asm.packed(combine, false, PARTIAL_RESULTS, Some(lanes), VECTOR_SCRATCH);
            lanes = PARTIAL_RESULTS;
        }
        self.asm.shuffle_ints(VECTOR_SCRATCH, lanes, SWAP_LONGS);
        self.asm.packed(combine, false, PARTIAL_RESULTS, Some(lanes), VECTOR_SCRATCH);
        if vector.lane() == Lane::I32 {
            self.asm.shuffle_ints(VECTOR_SCRATCH, PARTIAL_RESULTS, SWAP_INTS);
            self.asm.packed(combine, false, PARTIAL_RESULTS, Some(PARTIAL_RESULTS), VECTOR_SCRATCH);
        }
        self.asm.load(Size::of(vector.lane().scalar()), allocated.output(), PARTIAL_RESULTS);
    }

    pub(super) fn broadcast(&mut self, allocated: &AllocatedNode) {
        let vector = vector_type(self.node(allocated).ty);
        self.load_location(allocated.output(), allocated.args[0], vector.lane().scalar());
        self.asm.fill_lanes(vector.lane().scale(), is_long(vector), allocated.output());
    }

    pub(super) fn vector_constant(&mut self, allocated: &AllocatedNode) {
        let node = self.node(allocated);
        let vector = vector_type(node.ty);
        let lane_bytes = 1 << vector.lane().scale();
        let mut bytes = Vec::new();
        for &lane in &node.args {
            let bits = self.graph.bits(lane).expect("each lane is a number");
            bytes.extend(&bits.to_le_bytes()[..lane_bytes]);
        }
        let data = Operand::Data(self.add_bytes(bytes));
        self.asm.packed(MOVDQU, is_long(vector), allocated.output(), None, data);
    }

    pub(super) fn vector_load(&mut self, access: Access, allocated: &AllocatedNode) {
        let vector = vector_type(self.node(allocated).ty);
        let element = Lane::of(access.kind).expect("a vector is of numbers");
        let extension = if access.kind == Kind::Char { Extension::Zero } else { Extension::Sign };
        let load = if element == vector.lane() {
            MOVDQU
        } else {
            pmov_extending(extension, element.scale(), vector.lane().scale())
        };
        self.asm.packed(load, is_long(vector), allocated.output(), None, memory::address(access, allocated));
    }

    pub(super) fn vector_store(&mut self, access: Access, allocated: &AllocatedNode) {
        let stored = access.operands();
        let vector = vector_type(self.argument_type(allocated, stored));
        self.asm.store_vector(is_long(vector), memory::address(access, allocated), allocated.register(stored));
    }

    pub(super) fn move_vector(&mut self, to: Place, from: Place, vector: VectorType) {
        let is_long = is_long(vector);
        match (to, from) {
            (Place::Register(to), Place::Register(from)) => {
                self.asm.packed(MOVAPS, is_long, Register(to), None, Register(from));
            }
            (Place::Register(to), Place::Stack(from)) => {
                self.asm.packed(MOVDQU, is_long, Register(to), None, moves::in_frame(from));
            }
            (Place::Stack(to), Place::Register(from)) => {
                self.asm.store_vector(is_long, moves::in_frame(to), Register(from));
            }
            (Place::Stack(to), Place::Stack(from)) => {
                self.asm.packed(MOVDQU, is_long, VECTOR_SCRATCH, None, moves::in_frame(from));
                self.asm.store_vector(is_long, moves::in_frame(to), VECTOR_SCRATCH);
            }
        }
    }

    /// This keeps the lower half of each register, and so all scalars.
    pub(in crate::isa::x86) fn end_vector_code(&mut self) {
        if self.asm.features.avx2 {
            self.asm.clear_upper_halves();
        }
    }
}
