//! Vector loops. r10 counts their elements.

use super::*;
use crate::facts::Kind;

/// The sum so far, and the factor by which it grows at each iteration.
const SUMS: usize = 0;
const GROWTH: usize = 1;

fn instruction(combination: Combination, scale: u8) -> VectorInstruction {
    match combination {
        Combination::Integer(Binary::Add) => padd(scale),
        Combination::Integer(Binary::Sub) => psub(scale),
        Combination::Integer(Binary::And) => PAND,
        Combination::Integer(Binary::Or) => POR,
        Combination::Integer(Binary::Xor) => PXOR,
        Combination::Integer(Binary::Mul) if scale == 1 => PMULLW,
        Combination::Integer(Binary::Mul) => PMULLD,
        Combination::Integer(other) => unreachable!("{other:?} has no vector form"),
        Combination::Float(operation) => packed_float_arithmetic(operation, scale),
        Combination::Minimum => PMINSD,
        Combination::Maximum => PMAXSD,
    }
}

impl Constrainer<'_> {
    pub(super) fn vector_loop(&mut self, index: u32) {
        let body = &self.graph.vector_loops[index as usize];
        for (position, &argument) in self.node.args.iter().enumerate() {
            if position <= body.streams || self.graph[argument].ty.is_float() {
                self.in_register(position);
            }
        }
        self.clobber((0..body.registers().1).map(|number| loop_register(number).bit()).sum());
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
                    asm.store_vector(is_long, element(stream, body.scale), register(value))
                }
                Lanewise::Unary(operation, _, a) => {
                    let instruction = match operation {
                        Unary::Convert => CVTDQ2PS,
                        Unary::Sqrt => packed_square_root(body.scale),
                        _ => PABSD,
                    };
                    asm.packed(instruction, is_long, to(), None, register(a));
                }
                Lanewise::Combine(combination, a, b) => {
                    asm.packed(instruction(combination, body.scale), is_long, to(), Some(register(a)), register(b))
                }
                Lanewise::Shift(operation, a, count) => {
                    let shift = match operation {
                        Binary::Shl => Shift::Left,
                        Binary::Shr => Shift::SignedRight,
                        _ => Shift::Right,
                    };
                    asm.shift_lanes(shift, body.scale, is_long, to(), register(a), count)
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
        let label = self.add_bytes(bytes.collect());
        self.asm.packed(MOVDQU, body.lanes << body.scale == 32, to, None, Operand::Data(label));
    }

    fn start_reduction(&mut self, body: &VectorLoop, reduction: &Reduction, allocated: &AllocatedNode) {
        let (sums, growth) = (loop_register(SUMS), loop_register(GROWTH));
        self.broadcast(body, sums, allocated, reduction.start);
        // These must count it once. The last lane is the one that a factor does not weigh.
        if let Combination::Integer(Binary::Add | Binary::Xor) = reduction.combination {
            self.load_lanes(body, growth, |lane| -i64::from(lane == body.lanes - 1));
            self.asm.packed(ANDPS, body.lanes << body.scale == 32, sums, Some(sums), growth);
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
            asm.extract_upper_half(other, sums);
            asm.packed(combine, false, sums, Some(sums), other);
        }
        for &order in &[[2, 3, 0, 1], [1, 0, 3, 2]][..usize::from(4 - body.scale)] {
            asm.shuffle_ints(other, sums, order);
            asm.packed(combine, false, sums, Some(sums), other);
        }
        asm.load(Size::of_scale(body.scale), to, sums);
    }
}

fn widening_load(kind: Kind, from: u8, to: u8) -> VectorInstruction {
    let extension = if kind == Kind::Char { Extension::Zero } else { Extension::Sign };
    if from == to { MOVDQU } else { pmov_extending(extension, from, to) }
}
