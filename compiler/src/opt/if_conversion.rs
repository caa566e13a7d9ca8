//! Turns a branch that only chooses between values into conditional moves, if the processor may find it hard to
//! predict, and drops one that chooses nothing.
//!
//! The arms hold only fences of constructors and arithmetic that cannot fail, so both may run. Their nodes lose their
//! stamps, which held under the test alone. Cleaning up must follow, for the phis that are left with one input.

use smallvec::smallvec;

use crate::ir::*;

/// Of the rarer arm. Below it the processor predicts the branch well.
const MIN_PROBABILITY: f32 = 0.15;
const MAX_SELECTS: usize = 2;
/// Both arms will run.
const MAX_ARM_NODES: usize = 2;

/// Returns whether there were any.
pub fn convert_branches(graph: &mut Graph) -> bool {
    let cfg = Cfg::new(graph);
    let mut has_converted = false;
    for &block in cfg.order.iter().rev() {
        if let Some(diamond) = Diamond::at(graph, &cfg, block)
            && diamond.is_worth_converting(graph)
        {
            diamond.convert(graph);
            has_converted = true;
        }
    }
    has_converted
}

/// A branch whose two arms are cheap blocks that meet again.
struct Diamond {
    block: Block,
    predicate: Predicate,
    probability: f32,
    yes: Block,
    no: Block,
    merge: Block,
}

/// What a phi gets from each arm.
#[derive(Clone, Copy)]
struct Choice {
    yes: Value,
    no: Value,
}

impl Choice {
    /// For a choice between the ints 1 and 0: the predicate that holds where it is 1.
    fn as_truth(self, graph: &Graph, predicate: Predicate) -> Option<Predicate> {
        match (graph[self.yes].ty, graph.bits(self.yes)?, graph.bits(self.no)?) {
            (Ty::Int, 1, 0) => Some(predicate),
            (Ty::Int, 0, 1) => Some(Predicate { negated: !predicate.negated, ..predicate }),
            _ => None,
        }
    }
}

/// Where a block goes, if it is fit to be an arm.
fn end_of_arm(graph: &Graph, arm: Block) -> Option<Block> {
    let (&last, rest) = graph[arm].body.split_last()?;
    let is_cheap = |&value: &Value| match graph[value].op {
        Op::Binary(Binary::Div | Binary::Rem) => false,
        Op::Binary(_) | Op::Unary(_) => !graph[value].ty.is_float(),
        // The stores that it follows come before the branch.
        Op::ConstructorFence => true,
        _ => false,
    };
    if graph[last].op != Op::Goto || !rest.iter().all(is_cheap) {
        return None;
    }
    let weight: usize = rest.iter().map(|&value| graph[value].op.weight()).sum();
    if weight <= MAX_ARM_NODES { graph.successors(arm).next() } else { None }
}

impl Diamond {
    fn at(graph: &Graph, cfg: &Cfg, block: Block) -> Option<Self> {
        let [(yes, probability), (no, _)] = graph[block].successors[..] else { return None };
        let Op::If(predicate) = graph[graph.terminator(block)].op else { return None };
        let merge = end_of_arm(graph, yes)?;
        if end_of_arm(graph, no)? != merge || cfg.loop_headed_by(merge).is_some() {
            return None;
        }
        Some(Self { block, predicate, probability, yes, no, merge })
    }

    fn choice(&self, graph: &Graph, phi: Value) -> Choice {
        let from = |arm| graph[phi].args[graph.predecessor_index(arm, self.merge)];
        Choice { yes: from(self.yes), no: from(self.no) }
    }

    fn is_worth_converting(&self, graph: &Graph) -> bool {
        let mut choices: Vec<Choice> = graph[self.merge].phis.iter().map(|&phi| self.choice(graph, phi)).collect();
        choices.retain(|choice| choice.yes != choice.no);
        if choices.is_empty() {
            return true;
        }
        // These take branches of their own.
        if matches!(self.predicate.test, Test::InstanceOf { .. } | Test::Subclass | Test::FloatEqual) {
            return false;
        }
        if let [choice] = choices[..]
            && choice.as_truth(graph, self.predicate).is_some()
        {
            return true;
        }
        let are_integers = choices.iter().all(|choice| matches!(graph[choice.yes].ty, Ty::Int | Ty::Long | Ty::Ref));
        let is_unpredictable = self.probability.min(1.0 - self.probability) >= MIN_PROBABILITY;
        are_integers && is_unpredictable && choices.len() <= MAX_SELECTS
    }

    fn convert(&self, graph: &mut Graph) {
        let Self { block, merge, .. } = *self;
        let kept_edge = graph.predecessor_index(self.yes, merge);
        let dropped_edge = graph.predecessor_index(self.no, merge);
        let mut added = Vec::new();
        for arm in [self.yes, self.no] {
            added.extend(std::mem::take(&mut graph[arm]).body);
            let _goto = added.pop();
        }
        for phi in graph[merge].phis.clone() {
            let choice = self.choice(graph, phi);
            if choice.yes != choice.no {
                let select = self.add_select(graph, choice);
                added.push(select);
                graph[phi].args[kept_edge] = select;
            }
            graph[phi].args.remove(dropped_edge);
        }
        for &value in &added {
            graph.lift(value, block);
        }

        let branch = graph.terminator(block);
        graph[branch].op = Op::Goto;
        graph[branch].args.clear();
        let end = graph[block].body.len() - 1;
        graph[block].body.splice(end..end, added);
        graph[block].successors = smallvec![(merge, 1.0)];
        graph[merge].predecessors[kept_edge] = block;
        graph[merge].predecessors.remove(dropped_edge);
    }

    fn add_select(&self, graph: &mut Graph, choice: Choice) -> Value {
        let [a, b] = self.predicate.on(&graph[graph.terminator(self.block)].args).operands;
        let ty = graph[choice.yes].ty;
        match choice.as_truth(graph, self.predicate) {
            Some(predicate) => graph.add_node(self.block, Op::Holds(predicate), ty, &[a, b]),
            None => graph.add_node(self.block, Op::Select(self.predicate), ty, &[a, b, choice.yes, choice.no]),
        }
    }
}
