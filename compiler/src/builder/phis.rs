//! Phis, and what can be known of them.

use super::Builder;
use crate::ir::*;

const MAX_STEPS_TO_PHI: u32 = 6;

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
        self.graph[phi].stamp = self.incoming_stamp(phi, 0..args.len());
        phi
    }

    /// A phi that may get further arguments, so that nothing is known of it.
    pub fn open_phi(&mut self, args: &[Value]) -> Value {
        let phi = self.graph.add_node(self.block, Op::Phi, self.ty(args[0]), args);
        self.graph[self.block].phis.push(phi);
        args.iter().for_each(|&object| self.flow.memory.publish(object));
        phi
    }

    fn incoming_stamp(&self, phi: Value, edges: std::ops::Range<usize>) -> Stamp {
        let node = &self.graph[phi];
        let stamps = edges.map(|edge| self.stamp_in(node.args[edge], self.graph[node.block].predecessors[edge]));
        stamps.reduce(|a, b| self.union(a, b)).unwrap_or(node.stamp)
    }

    /// Narrows the stamps of a loop's phis, now that it has all its back edges. The next pass gains by that.
    pub fn finish_loop(&mut self, header: Block) {
        for phi in self.graph[header].phis.clone() {
            let mut stamp = self.incoming_stamp(phi, 0..self.graph[phi].args.len());
            if matches!(self.ty(phi), Ty::Int | Ty::Long) {
                let start = self.incoming_stamp(phi, 0..1);
                let keeps_going = |up| {
                    let mut steps = self.graph[phi].args[1..].iter();
                    steps.all(|&next| self.is_step_from(phi, stamp, next, up, MAX_STEPS_TO_PHI))
                };
                match (keeps_going(true), keeps_going(false)) {
                    (true, _) => stamp.low = start.low,
                    (_, true) => stamp.high = start.high,
                    _ => {}
                }
            }
            self.graph[phi].stamp = self.intersection(self.graph[phi].stamp, stamp);
        }
    }

    /// Whether `value` is at least `phi`, or at most if not `up`.
    fn is_step_from(&self, phi: Value, range: Stamp, value: Value, up: bool, steps: u32) -> bool {
        let node = &self.graph[value];
        let goes_on = |value| self.is_step_from(phi, range, value, up, steps - 1);
        match node.op {
            _ if value == phi => true,
            _ if steps == 0 => false,
            Op::Phi => node.args.len() <= 4 && node.args.iter().all(|&value| goes_on(value)),
            Op::Binary(Binary::Add) => [[0, 1], [1, 0]].into_iter().any(|[from, by]| {
                let (from, step, any) = (node.args[from], self.graph[node.args[by]].stamp, Stamp::any(node.ty));
                let from_range = if from == phi { range } else { self.stamp_in(from, node.block) };
                let from_range = self.intersection(from_range, self.stamp_in(from, node.block));
                let fits = if up {
                    step.low >= 0 && from_range.high <= any.high - step.high
                } else {
                    step.high <= 0 && from_range.low >= any.low - step.low
                };
                fits && goes_on(from)
            }),
            _ => false,
        }
    }
}
