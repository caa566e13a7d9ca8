//! Phis, and what can be known of them.

use super::Builder;
use crate::analysis::Direction;
use crate::ir::*;

/// These bound the search from a back edge to its phi.
const MAX_STEPS_TO_PHI: u32 = 6;
const MAX_INPUTS_ON_THE_WAY: usize = 4;

/// The guess that a loop's phi moves only one way.
#[derive(Clone, Copy)]
struct Trend {
    phi: Value,
    /// What is known of it without the guess.
    range: Stamp,
    direction: Direction,
}

impl Builder<'_> {
    /// In the block that was just merged.
    pub fn phi(&mut self, args: &[Value]) -> Value {
        if args.iter().all(|&value| value == args[0]) {
            return args[0];
        }
        if let Some(&equal) = self.graph[self.block].phis.iter().find(|&&phi| self.graph[phi].args[..] == *args) {
            return equal;
        }
        let phi = self.open_phi(args);
        self.graph[phi].stamp = self.incoming_stamp(phi);
        phi
    }

    /// A phi that may get further arguments, so that nothing is known of it.
    pub fn open_phi(&mut self, args: &[Value]) -> Value {
        let phi = self.graph.add_node(self.block, Op::Phi, self.ty(args[0]), args);
        self.graph[self.block].phis.push(phi);
        for &object in args {
            self.flow.memory.publish(object);
        }
        phi
    }

    fn stamp_on_edge(&self, phi: Value, edge: usize) -> Stamp {
        let node = &self.graph[phi];
        self.stamp_in(node.args[edge], self.graph[node.block].predecessors[edge])
    }

    fn incoming_stamp(&self, phi: Value) -> Stamp {
        let mut stamp = self.stamp_on_edge(phi, 0);
        for edge in 1..self.graph[phi].args.len() {
            stamp = self.union(stamp, self.stamp_on_edge(phi, edge));
        }
        stamp
    }

    /// Narrows the stamps of a loop's phis, now that it has all its back edges. The next pass gains by that.
    ///
    /// The loop was built knowing nothing of them, so the stamps on its back edges hold whatever they are. And a phi
    /// that no back edge makes smaller is never below its start.
    pub fn finish_loop(&mut self, header: Block) {
        for phi in self.graph[header].phis.clone() {
            let mut stamp = self.incoming_stamp(phi);
            if matches!(self.ty(phi), Ty::Int | Ty::Long) {
                let start = self.stamp_on_edge(phi, 0);
                if self.never_turns(Trend { phi, range: stamp, direction: Direction::Up }) {
                    stamp.low = start.low;
                } else if self.never_turns(Trend { phi, range: stamp, direction: Direction::Down }) {
                    stamp.high = start.high;
                }
            }
            self.graph[phi].stamp = self.intersection(self.graph[phi].stamp, stamp);
        }
    }

    fn never_turns(&self, trend: Trend) -> bool {
        self.graph[trend.phi].args[1..].iter().all(|&next| self.follows(trend, next, MAX_STEPS_TO_PHI))
    }

    /// Whether a value is the phi, or lies beyond it in the trend's direction.
    fn follows(&self, trend: Trend, value: Value, steps_left: u32) -> bool {
        if value == trend.phi {
            return true;
        }
        if steps_left == 0 {
            return false;
        }
        let node = &self.graph[value];
        let follows = |input| self.follows(trend, input, steps_left - 1);
        match (node.op, &node.args[..]) {
            (Op::Phi, inputs) => inputs.len() <= MAX_INPUTS_ON_THE_WAY && inputs.iter().all(|&input| follows(input)),
            (Op::Binary(Binary::Add), &[a, b]) => {
                (self.moves_on(trend, node, a, b) && follows(a)) || (self.moves_on(trend, node, b, a) && follows(b))
            }
            _ => false,
        }
    }

    /// Whether a sum neither goes back from its base nor wraps.
    fn moves_on(&self, trend: Trend, sum: &Node, base: Value, addend: Value) -> bool {
        let mut range = self.stamp_in(base, sum.block);
        if base == trend.phi {
            range = self.intersection(trend.range, range);
        }
        let step = self.graph[addend].stamp;
        let any = Stamp::any(sum.ty);
        match trend.direction {
            Direction::Up => step.low >= 0 && range.high <= any.high - step.high,
            Direction::Down => step.high <= 0 && range.low >= any.low - step.low,
        }
    }
}
