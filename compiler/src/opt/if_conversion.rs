//! Turns a branch that only chooses between values into conditional moves, if the processor may find it hard to
//! predict, and drops one that chooses nothing.
//!
//! The arms hold only arithmetic that cannot fail, so both may run. Their nodes lose their stamps, which held under the
//! test alone.

use crate::ir::*;

const MIN_PROBABILITY: f32 = 0.15;
const MAX_SELECTS: usize = 2;
/// Both arms will run.
const MAX_ARM_NODES: usize = 2;

/// Returns whether there were any.
pub fn convert_branches(graph: &mut Graph) -> bool {
    let (cfg, mut any) = (Cfg::new(graph), false);
    for &block in cfg.order.iter().rev() {
        if let [(yes, probability), (no, _)] = graph[block].successors[..]
            && let Op::If(predicate) = graph[graph.terminator(block)].op
            && let Some(merge) = end_of_arm(graph, yes).filter(|&merge| end_of_arm(graph, no) == Some(merge))
            && cfg.loop_headed_by(merge).is_none()
        {
            let diamond = Diamond { block, arms: [yes, no], merge, predicate };
            if diamond.is_worth_converting(graph, probability.min(1.0 - probability)) {
                diamond.convert(graph);
                any = true;
            }
        }
    }
    any
}

fn end_of_arm(graph: &Graph, arm: Block) -> Option<Block> {
    let (&last, rest) = graph[arm].body.split_last()?;
    let is_cheap = |&value: &Value| match graph[value].op {
        Op::Binary(Binary::Div | Binary::Rem) => false,
        Op::Binary(_) | Op::Unary(_) => !graph[value].ty.is_float(),
        // The stores that it follows come before the branch.
        Op::ConstructorFence => true,
        _ => false,
    };
    let weight: usize = rest.iter().map(|&value| graph[value].op.weight()).sum();
    (graph[last].op == Op::Goto && weight <= MAX_ARM_NODES && rest.iter().all(is_cheap))
        .then(|| graph[arm].successors[0].0)
}

struct Diamond {
    block: Block,
    arms: [Block; 2],
    merge: Block,
    predicate: Predicate,
}

impl Diamond {
    fn choice(&self, graph: &Graph, phi: Value) -> [Value; 2] {
        self.arms.map(|arm| graph[phi].args[graph.predecessor_index(arm, self.merge)])
    }

    fn is_worth_converting(&self, graph: &Graph, rarer: f32) -> bool {
        let choices = graph[self.merge].phis.iter().map(|&phi| self.choice(graph, phi));
        let choices: Vec<[Value; 2]> = choices.filter(|[yes, no]| yes != no).collect();
        let sets_flags = !matches!(self.predicate.test, Test::InstanceOf { .. } | Test::Subclass | Test::FloatEqual);
        match choices[..] {
            [] => true,
            [choice] if as_truth(graph, choice).is_some() => sets_flags,
            _ => {
                let are_integers =
                    choices.iter().all(|choice| matches!(graph[choice[0]].ty, Ty::Int | Ty::Long | Ty::Ref));
                sets_flags && are_integers && choices.len() <= MAX_SELECTS && rarer >= MIN_PROBABILITY
            }
        }
    }

    fn convert(&self, graph: &mut Graph) {
        let Self { block, arms, merge, predicate } = *self;
        let branch = graph.terminator(block);
        let [a, b] = predicate.on(&graph[branch].args).operands;
        let [kept, dropped] = arms.map(|arm| graph.predecessor_index(arm, merge));
        let mut added: Vec<Value> =
            arms.iter().flat_map(|&arm| graph[arm].body.iter().rev().skip(1).rev().copied()).collect();
        for phi in graph[merge].phis.clone() {
            let [yes, no] = self.choice(graph, phi);
            if yes != no {
                let select = match as_truth(graph, [yes, no]) {
                    Some(negated) => {
                        let predicate = Predicate { negated: predicate.negated ^ negated, ..predicate };
                        graph.add_node(block, Op::Holds(predicate), Ty::Int, &[a, b])
                    }
                    None => graph.add_node(block, Op::Select(predicate), graph[phi].ty, &[a, b, yes, no]),
                };
                added.push(select);
                graph[phi].args[kept] = select;
            }
            graph[phi].args.remove(dropped);
        }
        added.iter().for_each(|&value| graph.lift(value, block));
        (graph[branch].op, graph[branch].args) = (Op::Goto, Args::new());
        let end = graph[block].body.len() - 1;
        graph[block].body.splice(end..end, added);
        graph[block].successors = [(merge, 1.0)].into_iter().collect();
        graph[merge].predecessors[kept] = block;
        graph[merge].predecessors.remove(dropped);
        arms.into_iter().for_each(|arm| graph[arm] = BlockData::default());
    }
}

/// For a choice between the ints 1 and 0, whether 0 comes first.
fn as_truth(graph: &Graph, choice: [Value; 2]) -> Option<bool> {
    match choice.map(|value| graph.bits(value).filter(|_| graph[value].ty == Ty::Int)) {
        [Some(1), Some(0)] => Some(false),
        [Some(0), Some(1)] => Some(true),
        _ => None,
    }
}
