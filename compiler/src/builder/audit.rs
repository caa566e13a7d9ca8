//! The stress modes `beliefs` and `loads`: code tests what the compiler took for granted.
//!
//! Without those modes nothing here adds a node.

use rustc_hash::FxHashSet;

use super::Builder;
use crate::facts::{FactReader, Need};
use crate::ir::*;
use crate::job::{Options, Pass, Request, Stress};

/// Which pass is being checked.
#[derive(Clone, Copy)]
pub struct Audit {
    pub pass: Pass,
    /// Apart, because another thread may have written the memory, with no fault of the compiler's.
    pub includes_loads: bool,
}

/// How far a compilation has got.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Stage {
    Parsing,
    Optimizing,
    Unrolling,
    Finishing,
}

impl Audit {
    /// The tests stand in the way of later passes, whose faults they would hide. So only every other method has them
    /// from the start, and each of the others starts at some later stage.
    pub fn of(pass: Pass, stage: Stage, options: &Options, request: &Request) -> Option<Self> {
        use Stage::*;
        let starts = [Parsing, Optimizing, Parsing, Unrolling, Parsing, Finishing];
        let start = starts[(request.method.get() as usize + request.failed_speculations.len()) % starts.len()];
        let includes_loads = options.stresses(Stress::Loads);
        let is_on = includes_loads || options.stresses(Stress::Beliefs);
        if is_on && stage >= start { Some(Self { pass, includes_loads }) } else { None }
    }
}

impl Builder<'_> {
    pub fn believe(&mut self, subject: Subject, mut condition: Condition) {
        let Some(Audit { pass, .. }) = self.audit else { return };
        if let Test::InstanceOf { class, ref mut null, .. } = condition.predicate.test {
            if self.facts.class(class, Need::Incidental).is_none() {
                return;
            }
            // The question may have been one for a place further on, where null has been ruled out.
            if *null == Null::Impossible {
                *null = if condition.predicate.negated { Null::Fails } else { Null::Passes };
            }
        }
        if !condition.operands.iter().all(|&operand| self.graph.is_constant(operand)) {
            let op = Op::Believe(condition.predicate, Belief { pass, subject });
            self.append(op, Ty::Void, &condition.operands, None);
        }
    }

    pub(super) fn believe_stamp(&mut self, value: Value, stamp: Stamp) {
        if self.audit.is_some() {
            for condition in conditions_of(&mut self.graph, self.facts, value, stamp) {
                self.believe(Subject::Stamp, condition);
            }
        }
    }

    pub fn believe_content(&mut self, access: Access, address: &[Value], content: Value) {
        if self.audit.is_some_and(|audit| audit.includes_loads) && !self.is_dead() {
            let actual = self.append(Op::Load(access), access.ty, address, None);
            let [a, b] = [actual, content].map(|value| match access.ty {
                Ty::Float => self.append(Op::Unary(Unary::Reinterpret), Ty::Int, &[value], None),
                Ty::Double => self.append(Op::Unary(Unary::Reinterpret), Ty::Long, &[value], None),
                _ => value,
            });
            self.believe(Subject::ForwardedLoad, Test::Equal.of(a, b));
        }
    }
}

/// What a stamp says of a value.
fn conditions_of(graph: &mut Graph, facts: &FactReader, value: Value, stamp: Stamp) -> Vec<Condition> {
    let ty = graph[value].ty;
    let mut conditions = Vec::new();
    match ty {
        Ty::Int | Ty::Long => {
            let low = graph.constant(ty, stamp.low);
            let high = graph.constant(ty, stamp.high);
            if stamp.low > Stamp::any(ty).low {
                conditions.push(!Test::Less.of(value, low));
            }
            if stamp.high < Stamp::any(ty).high {
                conditions.push(!Test::Less.of(high, value));
            }
        }
        Ty::Ref => {
            let null = graph.constant(ty, 0);
            if stamp.is_null() || stamp.is_non_null() {
                conditions.push(Test::Equal.of(value, null).negated_if(stamp.is_non_null()));
            }
            if let Some(class) = stamp.class
                && facts.class(class, Need::Incidental).is_some()
            {
                conditions.push(Test::InstanceOf { class, exact: stamp.exact, null: Null::Passes }.of(value, null));
            }
        }
        _ => {}
    }
    conditions
}

/// Tests each node's own stamp, as soon after the node as code may stand.
pub fn believe_stamps(graph: &mut Graph, facts: &FactReader, pass: Pass) {
    let belief = Belief { pass, subject: Subject::Stamp };
    let mut tested = FxHashSet::default();
    for value in graph.placed() {
        if let Op::Believe(predicate, _) = graph[value].op {
            tested.insert((graph[value].block, predicate.on(&graph[value].args)));
        }
    }
    // By the block in which a call that may be caught goes on.
    let mut results_of_calls: Vec<Option<Value>> = vec![None; graph.blocks.len()];
    for block in Cfg::new(graph).order {
        let mut untested = graph[block].phis.clone();
        untested.extend(results_of_calls[block.index()]);
        let mut body = Vec::new();
        for value in std::mem::take(&mut graph[block].body) {
            // No code may stand before these.
            let is_attached = matches!(graph[value].op, Op::Parameter(_) | Op::CaughtException | Op::Catch);
            if graph[value].op == Op::Catch {
                let (returned, _) = graph[block].successors[0];
                results_of_calls[returned.index()] = untested.pop();
            }
            if !is_attached {
                for checked in untested.drain(..) {
                    for condition in conditions_of(graph, facts, checked, graph[checked].stamp) {
                        if tested.insert((block, condition)) {
                            let op = Op::Believe(condition.predicate, belief);
                            body.push(graph.add_node(block, op, Ty::Void, &condition.operands));
                        }
                    }
                }
            }
            untested.push(value);
            body.push(value);
        }
        graph[block].body = body;
    }
}
