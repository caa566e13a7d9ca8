//! Conditional branches.

use super::Parser;
use crate::bytecode::Relation;
use crate::ir::*;

/// Fewer executions than this say too little for a speculation.
pub const MIN_SAMPLES: u64 = 40;
/// Each way counts as taken this much more often than the profile says.
pub const PRIOR_SAMPLES: f64 = 0.2;
const MIN_PROBABILITY: f64 = 1e-6;

impl Relation {
    pub fn between(self, a: Value, b: Value) -> Condition {
        match self {
            Relation::Eq => Test::Equal.of(a, b),
            Relation::Ne => !Test::Equal.of(a, b),
            Relation::Lt => Test::Less.of(a, b),
            Relation::Ge => !Test::Less.of(a, b),
            Relation::Gt => Test::Less.of(b, a),
            Relation::Le => !Test::Less.of(b, a),
        }
    }
}

/// Never quite 0 or 1, and near a half for few samples.
pub fn probability(count: u64, total: u64) -> f32 {
    let smoothed = (count as f64 + PRIOR_SAMPLES) / (total as f64 + 2.0 * PRIOR_SAMPLES);
    smoothed.clamp(MIN_PROBABILITY, 1.0 - MIN_PROBABILITY) as f32
}

impl Parser<'_> {
    /// This copy of the subroutine has one place to return to. The interpreter takes any other.
    pub fn return_from_subroutine(&mut self, local: u16) {
        let blocks = &self.scope.method.analysis.blocks.blocks;
        let successor = blocks[self.scope.block].successors[0];
        let bci = blocks[successor].bci;
        let address = self.build.int(bci as i32);
        self.interpret_unless(Test::Equal.of(self.local(local), address), Reason::Constraint);
        self.jump(bci);
    }

    pub fn branch(&mut self, condition: Condition, target: u32) {
        let next = self.scope.method.bci_after(self.scope.block);
        let (taken, not_taken) = match self.record().map(|record| &record.counts[..]) {
            Some(&[taken, not_taken]) => (u64::from(taken), u64::from(not_taken)),
            _ => (0, 0),
        };
        if taken.min(not_taken) == 0
            && taken + not_taken >= MIN_SAMPLES
            // Method handles branch on whether a value is a constant, which it never was while they were profiled.
            && !(self.scope.method.info.force_inline && self.build.decide(condition).is_some())
            && let Some(trap) = self.speculate(SpeculationKind::OneWay, Reason::Unreached)
        {
            self.guard(condition.negated_if(taken == 0), trap);
            self.jump(if taken == 0 { next } else { target });
            return;
        }
        let fails = self.build.continue_if(condition, probability(taken, taken + not_taken));
        self.jump(target);
        self.build.resume_if_any(fails);
        self.jump(next);
    }
}
