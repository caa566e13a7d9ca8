//! Drops a guard against null where the access after it would fault on null anyway. The VM turns the signal into a jump
//! to the guard's trap, and nothing has happened in between.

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
    let mut is_folded = vec![false; graph.nodes.len()];
    for block in (0..graph.blocks.len()).map(Block::new) {
        let mut body = std::mem::take(&mut graph[block].body);
        let mut pending: Option<NullGuard> = None;
        for &value in &body {
            // These have no effect, so it does not matter if they run before the check.
            if matches!(graph[value].op, Op::Unary(_) | Op::Binary(_)) {
                continue;
            }
            if let Some(NullGuard { guard, object, trap }) = pending.take()
                && faults_on_null(graph, value, object)
            {
                graph[value].state = graph[guard].state;
                checks.insert(value, trap);
                is_folded[guard.index()] = true;
            } else if checks.len() < MAX_CHECKS {
                pending = NullGuard::of(graph, value);
            }
        }
        body.retain(|value| !is_folded[value.index()]);
        graph[block].body = body;
    }
    checks
}

struct NullGuard {
    guard: Value,
    object: Value,
    trap: Trap,
}

impl NullGuard {
    /// A signal is too slow for a guard that may fail again and again, so it must have a speculation.
    fn of(graph: &Graph, guard: Value) -> Option<Self> {
        let node = &graph[guard];
        let Op::Guard(Predicate { test: Test::Equal, negated: true }, trap) = node.op else { return None };
        let other = &graph[node.args[1]];
        if other.ty != Ty::Ref || other.stamp != Stamp::NULL || trap.speculation.is_none() {
            return None;
        }
        Some(Self { guard, object: node.args[0], trap })
    }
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
