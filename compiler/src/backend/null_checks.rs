//! Drops a guard against null where the access after it would fault on null anyway.

use rustc_hash::FxHashMap;

use crate::facts::Kind;
use crate::ir::*;

/// No VM maps anything below this.
const FIRST_PAGE: std::ops::Range<i32> = 0..4096;
/// JDK 25 has room for about twice as many, along with the code's assumptions.
const MAX_CHECKS: usize = 4000;

/// The nodes whose first instruction stands in for a guard, with that guard's trap. They have got its state.
pub type NullChecks = FxHashMap<Value, Trap>;

pub fn fold_null_checks(graph: &mut Graph) -> NullChecks {
    let mut checks = NullChecks::default();
    for block in (0..graph.blocks.len()).map(Block::new) {
        let mut body = std::mem::take(&mut graph[block].body);
        let mut pending: Option<(usize, Trap)> = None;
        let mut dropped = Vec::new();
        for (position, &value) in body.iter().enumerate() {
            if matches!(graph[value].op, Op::Unary(_) | Op::Binary(_)) {
                continue;
            }
            if let Some((guard, trap)) = pending.take().map(|(position, trap)| (body[position], trap))
                && faults_on_null(graph, value, graph[guard].args[0])
            {
                graph[value].state = graph[guard].state;
                checks.insert(value, trap);
                dropped.push(guard);
            } else if let Op::Guard(Predicate { test: Test::Equal, negated: true }, trap) = graph[value].op
                && graph[graph[value].args[1]].stamp == Stamp::NULL
                && graph[graph[value].args[1]].ty == Ty::Ref
                && trap.speculation.is_some()
                && checks.len() < MAX_CHECKS
            {
                pending = Some((position, trap));
            }
        }
        let mut dropped = dropped.into_iter().peekable();
        body.retain(|value| dropped.next_if_eq(value).is_none());
        graph[block].body = body;
    }
    checks
}

fn faults_on_null(graph: &Graph, value: Value, object: Value) -> bool {
    let node = &graph[value];
    let is_near = |access: Access| access.scale.is_none() && FIRST_PAGE.contains(&access.offset);
    node.args.first() == Some(&object)
        && match node.op {
            Op::Load(access) => is_near(access),
            Op::Store(access, _) => is_near(access) && access.kind != Kind::Object,
            Op::ClassOf => true,
            Op::Guard(predicate, _) | Op::If(predicate) => {
                matches!(predicate.test, Test::InstanceOf { null: Null::Impossible, .. })
            }
            _ => false,
        }
}
