//! Vector loops. r10 counts their elements.

use super::*;
use crate::facts::Kind;

/// The sum so far, and the factor by which it grows at each iteration.
const SUMS: usize = 0;
const GROWTH: usize = 1;

fn integer_instruction(map: u8, opcode: u8) -> Vector {
    Vector(0x66, map, opcode)
}

fn float_instruction(scale: u8, opcode: u8) -> Vector {
    Vector(if scale == 3 { 0x66 } else { 0 }, 1, opcode)
}

fn instruction(combination: Combination, scale: u8) -> Vector {
    let by_scale = |opcodes: [u8; 4]| integer_instruction(1, opcodes[usize::from(scale)]);
    match combination {
        Combination::Integer(Binary::Add) => by_scale([0xfc, 0xfd, 0xfe, 0xd4]),
        Combination::Integer(Binary::Sub) => by_scale([0xf8, 0xf9, 0xfa, 0xfb]),
        Combination::Integer(Binary::And) => integer_instruction(1, 0xdb),
        Combination::Integer(Binary::Or) => integer_instruction(1, 0xeb),
        Combination::Integer(Binary::Xor) => integer_instruction(1, 0xef),
        Combination::Integer(Binary::Mul) if scale == 1 => integer_instruction(1, 0xd5),
        Combination::Integer(Binary::Mul) => integer_instruction(2, 0x40),
        Combination::Integer(other) => unreachable!("{other:?} has no vector form"),
        Combination::Float(operation) => float_instruction(scale, super::floats::opcode(operation)),
        Combination::Minimum => integer_instruction(2, 0x39),
        Combination::Maximum => integer_instruction(2, 0x3d),
    }
}

impl<'a> Emitter<'a> {
    pub fn vector_loop(&mut self, body: &VectorLoop, allocated: &'a AllocatedNode) {
        let (numbers, is_long) = (body.registers().0, body.lanes << body.scale == 32);
        let register = |step: usize| loop_register(numbers[step]);
        for (index, &step) in body.steps.iter().enumerate() {
            if let Lanewise::Invariant(argument) = step {
                self.broadcast(body, register(index), allocated, argument);
            }
        }
        body.reduction.inspect(|reduction| self.start_reduction(body, reduction, allocated));
        let element = |stream: usize, scale: u8| indexed(allocated.register(1 + stream), SCRATCH, scale, 0);
        let asm = &mut self.asm;
        asm.clear(SCRATCH);
        asm.align(16, 0);
        let again = asm.here();
        for (index, &step) in body.steps.iter().enumerate() {
            let to = || register(index);
            match step {
                Lanewise::Invariant(_) => {}
                Lanewise::Load(kind, stream) => {
                    let scale = self.vm.objects.scale(kind);
                    asm.packed(widening_load(kind, scale, body.scale), is_long, to(), None, element(stream, scale));
                }
                Lanewise::Store { stream, value } => {
                    asm.packed(Vector::STORE_UNALIGNED, is_long, register(value), None, element(stream, body.scale))
                }
                Lanewise::Unary(operation, _, a) => {
                    let instruction = match operation {
                        Unary::Convert => Vector(0, 1, 0x5b),
                        Unary::Sqrt => float_instruction(body.scale, 0x51),
                        _ => integer_instruction(2, 0x1e),
                    };
                    asm.packed(instruction, is_long, to(), None, register(a));
                }
                Lanewise::Combine(combination, a, b) => {
                    asm.packed(instruction(combination, body.scale), is_long, to(), Some(register(a)), register(b))
                }
                Lanewise::Shift(operation, a, count) => {
                    asm.shift_lanes(operation, body.scale, is_long, to(), register(a), count)
                }
            }
        }
        if let Some(Reduction { combination, factor, value, .. }) = body.reduction {
            let sums = loop_register(SUMS);
            if factor != 1 {
                asm.packed(
                    instruction(Combination::Integer(Binary::Mul), 2),
                    is_long,
                    sums,
                    Some(sums),
                    loop_register(GROWTH),
                );
            }
            asm.packed(instruction(combination, body.scale), is_long, sums, Some(sums), register(value));
        }
        asm.alu_immediate(Alu::Add, Dword, SCRATCH, body.lanes as i32);
        asm.alu(Alu::Cmp, Dword, SCRATCH, allocated.register(0));
        asm.jump_if(BELOW, again);
        body.reduction.inspect(|reduction| self.finish_reduction(body, reduction, allocated.output()));
        if is_long {
            self.asm.clear_upper_halves();
        }
    }

    fn broadcast(&mut self, body: &VectorLoop, to: Register, allocated: &AllocatedNode, argument: usize) {
        let ty = self.graph[self.graph[allocated.value].args[argument]].ty;
        let from = self.in_register(allocated.args[argument], ty);
        self.asm.load(Size::of(ty), to, from);
        self.asm.fill_lanes(body.scale, body.lanes << body.scale == 32, to);
    }

    /// Each lane has the low bytes of its number.
    fn load_lanes(&mut self, body: &VectorLoop, to: Register, lane: impl Fn(u32) -> i64) {
        let bytes = (0..body.lanes).flat_map(|index| lane(index).to_le_bytes().into_iter().take(1 << body.scale));
        let label = self.asm.label();
        self.data.push((label, Data::Bytes(bytes.collect())));
        self.asm.packed(Vector::LOAD_UNALIGNED, body.lanes << body.scale == 32, to, None, Operand::Data(label));
    }

    fn start_reduction(&mut self, body: &VectorLoop, reduction: &Reduction, allocated: &AllocatedNode) {
        let (sums, growth) = (loop_register(SUMS), loop_register(GROWTH));
        self.broadcast(body, sums, allocated, reduction.start);
        // These must count it once. The last lane is the one that a factor does not weigh.
        if let Combination::Integer(Binary::Add | Binary::Xor) = reduction.combination {
            self.load_lanes(body, growth, |lane| -i64::from(lane == body.lanes - 1));
            self.asm.packed(Vector::AND, body.lanes << body.scale == 32, sums, Some(sums), growth);
        }
        if reduction.factor != 1 {
            self.load_lanes(body, growth, |_| reduction.factor.wrapping_pow(body.lanes).into());
        }
    }

    fn finish_reduction(&mut self, body: &VectorLoop, reduction: &Reduction, to: Register) {
        let (sums, other, is_long) = (loop_register(SUMS), loop_register(GROWTH), body.lanes << body.scale == 32);
        if reduction.factor != 1 {
            self.load_lanes(body, other, |lane| reduction.factor.wrapping_pow(body.lanes - 1 - lane).into());
            self.asm.packed(instruction(Combination::Integer(Binary::Mul), 2), is_long, sums, Some(sums), other);
        }
        let (asm, combine) = (&mut self.asm, instruction(reduction.combination, body.scale));
        if is_long {
            asm.packed(integer_instruction(3, 0x39), true, sums, None, other);
            asm.put(&[1]);
            asm.packed(combine, false, sums, Some(sums), other);
        }
        for &order in &[0x4e, 0xb1][..usize::from(4 - body.scale)] {
            asm.packed(Vector::SHUFFLE, false, other, None, sums);
            asm.put(&[order]);
            asm.packed(combine, false, sums, Some(sums), other);
        }
        asm.load(Size::of_scale(body.scale), to, sums);
    }
}

fn widening_load(kind: Kind, from: u8, to: u8) -> Vector {
    let first = if kind == Kind::Char { 0x30 } else { 0x20 };
    if from == to {
        Vector::LOAD_UNALIGNED
    } else {
        integer_instruction(2, first + [0, 3, 5][usize::from(from)] + to - from - 1)
    }
}
