//! Recognises the phis that combine a value from each iteration, in a way for which the order does not matter.

use super::Reduction;
use crate::analysis::Loop;
use crate::ir::*;

/// An operation on two values.
pub struct Combination {
    pub operation: Lanewise,
    pub operands: [Value; 2],
}

impl Reduction {
    /// The caller sees to it that nothing else uses the phi, not even the operand.
    pub fn of(old_loop: Loop, position: usize) -> Option<Self> {
        let graph = old_loop.graph;
        let phi = old_loop.phis()[position];
        let next = &graph[graph[phi].args[1]];
        let Combination { operation, operands: [first, second] } = as_associative(next)?;
        for (own, operand) in [(first, second), (second, first)] {
            if own == phi {
                return Some(Self { position, operation, factor: 1, operand });
            }
            if operation == Lanewise::Add
                && let Some(factor) = constant_factor(graph, own, phi)
            {
                return Some(Self { position, operation, factor, operand });
            }
        }
        None
    }
}

fn as_associative(node: &Node) -> Option<Combination> {
    if node.ty.is_float() {
        return None;
    }
    let operation = match node.op {
        Op::Binary(Binary::Add) => Lanewise::Add,
        Op::Binary(Binary::And) => Lanewise::And,
        Op::Binary(Binary::Or) => Lanewise::Or,
        Op::Binary(Binary::Xor) => Lanewise::Xor,
        _ => return as_extreme(node),
    };
    Some(Combination { operation, operands: [node.args[0], node.args[1]] })
}

/// If the product is the phi times a constant int, as in a polynomial hash.
fn constant_factor(graph: &Graph, product: Value, phi: Value) -> Option<i32> {
    let node = &graph[product];
    if node.op != Op::Binary(Binary::Mul) || node.ty != Ty::Int || node.args[0] != phi {
        return None;
    }
    Some(graph.bits(node.args[1])? as i32)
}

/// A minimum or maximum of ints, which the IR has as a choice.
pub fn as_extreme(node: &Node) -> Option<Combination> {
    let Op::Select(Predicate { test: Test::Less, negated }) = node.op else { return None };
    let [first, second, yes, no] = node.args[..] else { return None };
    let takes_first = [yes, no] == [first, second];
    let takes_second = [yes, no] == [second, first];
    if node.ty != Ty::Int || !(takes_first || takes_second) {
        return None;
    }
    let operation = if takes_first != negated { Lanewise::Minimum } else { Lanewise::Maximum };
    Some(Combination { operation, operands: [first, second] })
}
