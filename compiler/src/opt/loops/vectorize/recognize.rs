//! Decides whether a loop can become vector code, and which operation stands for each of its nodes.
//!
//! All lanes of a loop have one size. That need not be the size of a value's type:
//! - a lane of one or two bytes has just the low bits of an int, so only operations will do whose low bits depend on
//!   no higher ones;
//! - a lane of eight bytes has an int only as a load has extended it, so that it is good for nothing but becoming a long.

use rustc_hash::FxHashSet;

use super::reduction::as_extreme;
use super::*;
use crate::analysis::{Counted, Loop, sums};
use crate::target::Vectors;

/// Each pair of streams may need a test before the loop.
const MAX_STREAMS: usize = 8;
/// Each is broadcast before the first iteration, and may take room in the frame.
const MAX_INVARIANTS: usize = 32;

impl VectorPlan {
    pub fn of(old_loop: Loop, counted: &Counted, target: &Vectors) -> Option<Self> {
        if counted.step != 1 || !is_straight(old_loop) || !polls_between_iterations(old_loop) {
            return None;
        }
        let mut reduction = None;
        for (position, &phi) in old_loop.phis().iter().enumerate() {
            if counts(old_loop, phi) {
                continue;
            }
            if reduction.is_some() {
                return None;
            }
            reduction = Some(Reduction::of(old_loop, position)?);
        }
        let nodes = data_flow(old_loop, reduction)?;
        let scale = lane_scale(old_loop, &nodes, reduction)?;

        let plan = Self {
            lanes: target.bytes >> scale,
            streams: Vec::new(),
            invariants: Vec::new(),
            steps: Vec::new(),
            reduction,
            conflicts: Vec::new(),
        };
        let mut planner = Planner { old_loop, graph: old_loop.graph, target, scale, plan };
        for node in nodes {
            planner.add_step(node)?;
        }
        if let Some(reduction) = reduction {
            planner.add_reduction(reduction)?;
        }
        let mut plan = planner.plan;
        if !(1..=MAX_STREAMS).contains(&plan.streams.len()) || plan.invariants.len() > MAX_INVARIANTS {
            return None;
        }
        plan.conflicts = find_conflicts(&plan)?;
        Some(plan)
    }
}

/// The header only tests, and one block does all the work.
fn is_straight(old_loop: Loop) -> bool {
    old_loop.blocks().len() == 2 && old_loop.graph[old_loop.header].body.len() == 1
}

/// The state of the poll may name the next values of the phis, but nothing else of the iteration that has ended.
fn polls_between_iterations(old_loop: Loop) -> bool {
    let graph = old_loop.graph;
    let Some(state) = old_loop.state_at_back_edge() else { return false };
    let is_next = |value: Value| old_loop.phis().iter().any(|&phi| graph[phi].args[1] == value);
    graph.state_values(state).into_iter().all(|value| old_loop.is_invariant(value) || is_next(value))
}

/// Whether a value is a phi that goes up by one.
fn counts(old_loop: Loop, value: Value) -> bool {
    old_loop.induction_variable(value).is_some_and(|variable| variable.step == Some(1))
}

/// The arguments that are in lanes.
fn data_operands<'a>(graph: &Graph, node: &'a Node) -> &'a [Value] {
    match node.op {
        Op::Load(_) => &[],
        Op::Store(access, _) => &node.args[access.operands()..],
        Op::Binary(operation) if operation.is_shift() && graph.is_constant(node.args[1]) => &node.args[..1],
        _ => &node.args,
    }
}

/// The nodes that are not pure, and what they and the reduction need, in their order. The rest can only be about indices.
///
/// Fails if they need a phi, since that has no value for each lane.
fn data_flow(old_loop: Loop, reduction: Option<Reduction>) -> Option<Vec<Value>> {
    let graph = old_loop.graph;
    let [work @ .., _poll, _goto] = &graph[old_loop.only_latch()?].body[..] else { return None };
    let mut needed = FxHashSet::default();
    if let Some(reduction) = reduction {
        needed.insert(reduction.operand);
    }
    let mut nodes = Vec::new();
    for &value in work.iter().rev() {
        if needed.remove(&value) || !graph[value].op.is_pure() {
            nodes.push(value);
            needed.extend(data_operands(graph, &graph[value]));
        }
    }
    if !needed.into_iter().all(|value| old_loop.is_invariant(value)) {
        return None;
    }
    nodes.reverse();
    Some(nodes)
}

/// Lanes are as large as all that is stored, and as the reduction.
fn lane_scale(old_loop: Loop, nodes: &[Value], reduction: Option<Reduction>) -> Option<u8> {
    let graph = old_loop.graph;
    let mut scales = Vec::new();
    for &value in nodes {
        if let Op::Store(access, _) = graph[value].op {
            scales.push(Lane::of(access.kind)?.scale());
        }
    }
    if let Some(reduction) = reduction {
        let phi = old_loop.phis()[reduction.position];
        scales.push(Lane::of(graph[phi].ty.kind())?.scale());
    }
    scales.dedup();
    match scales[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// Each method gives `None` if the loop has to stay scalar.
struct Planner<'a> {
    old_loop: Loop<'a>,
    graph: &'a Graph,
    target: &'a Vectors,
    /// Of a lane.
    scale: u8,
    plan: VectorPlan,
}

impl Planner<'_> {
    /// The vector whose lanes hold values of this type.
    fn vector_for(&self, ty: Ty) -> Option<VectorType> {
        let &lane = Lane::ALL.iter().find(|lane| lane.scale() == self.scale && lane.scalar() == ty)?;
        Some(VectorType::of(lane, self.target.bytes))
    }

    fn add_step(&mut self, value: Value) -> Option<()> {
        let node = &self.graph[value];
        let action = match node.op {
            Op::Load(access) => self.load(access, node)?,
            Op::Store(access, _) => {
                Action::Store { stream: self.stream(access, node)?, stored: node.args[access.operands()] }
            }
            Op::Unary(operation) => self.unary(operation, node)?,
            Op::Binary(operation) if operation.is_shift() => self.shift(operation, node)?,
            Op::Binary(operation) => self.binary(operation, node)?,
            _ => {
                let extreme = as_extreme(node)?;
                self.lanewise(extreme.operation, node.ty, &extreme.operands)?
            }
        };
        for &operand in data_operands(self.graph, node) {
            self.add_if_invariant(operand)?;
        }
        self.plan.steps.push(Step { node: value, action });
        Some(())
    }

    fn add_if_invariant(&mut self, value: Value) -> Option<()> {
        let is_known = self.plan.invariants.iter().any(|invariant| invariant.value == value);
        if self.old_loop.is_invariant(value) && !is_known {
            let vector = self.vector_for(self.graph[value].ty)?;
            self.plan.invariants.push(Invariant { value, vector });
        }
        Some(())
    }

    fn add_reduction(&mut self, reduction: Reduction) -> Option<()> {
        let ty = self.graph[reduction.operand].ty;
        self.legal_vector(reduction.operation, ty)?;
        // For the first value.
        self.legal_vector(Lanewise::And, ty)?;
        if reduction.factor != 1 {
            self.legal_vector(Lanewise::Mul, ty)?;
        }
        self.add_if_invariant(reduction.operand)
    }

    fn load(&mut self, access: Access, node: &Node) -> Option<Action> {
        let is_extended_to_long = node.ty == Ty::Int && self.scale == Lane::I64.scale();
        let vector = self.vector_for(if is_extended_to_long { Ty::Long } else { node.ty })?;
        if !vector.lane().can_load(access.kind) {
            return None;
        }
        Some(Action::Load { stream: self.stream(access, node)?, vector })
    }

    /// Finds or adds the stream of an access.
    fn stream(&mut self, access: Access, node: &Node) -> Option<usize> {
        let old_loop = self.old_loop;
        let is_dense = access.scale == Some(Lane::of(access.kind)?.scale());
        let array = node.args[0];
        let is_plain_element = matches!(access.alias, Alias::Element(_)) && access.order == MemoryOrder::Plain;
        if !is_plain_element || !is_dense || !old_loop.is_invariant(array) {
            return None;
        }
        let index = sums(self.graph, node.args[1])
            .into_iter()
            .find(|sum| counts(old_loop, sum.base) && sum.addend.is_none_or(|addend| old_loop.is_invariant(addend)))?;
        let counter = old_loop.phis().iter().position(|&phi| phi == index.base)?;
        let stream = Stream { access, array, counter, addend: index.addend };

        let streams = &mut self.plan.streams;
        if !streams.contains(&stream) {
            streams.push(stream);
        }
        streams.iter().position(|&known| known == stream)
    }

    fn unary(&self, operation: Unary, node: &Node) -> Option<Action> {
        let operand = node.args[0];
        let is_from_int = self.graph[operand].ty == Ty::Int;
        match (operation, self.vector_for(node.ty)?.lane()) {
            (Unary::Convert, Lane::I64) if is_from_int => Some(Action::Keep { operand }),
            (Unary::ToByte, Lane::I8) => Some(Action::Keep { operand }),
            (Unary::ToChar | Unary::ToShort, Lane::I8 | Lane::I16) => Some(Action::Keep { operand }),
            (Unary::Convert, Lane::F32) if is_from_int => self.lanewise(Lanewise::ToFloat, node.ty, &[operand]),
            (Unary::Sqrt, _) => self.lanewise(Lanewise::Sqrt, node.ty, &[operand]),
            (Unary::Abs, _) => self.lanewise(Lanewise::Abs, node.ty, &[operand]),
            _ => None,
        }
    }

    fn binary(&self, operation: Binary, node: &Node) -> Option<Action> {
        let operation = match operation {
            Binary::Add => Lanewise::Add,
            Binary::Sub => Lanewise::Sub,
            Binary::Mul => Lanewise::Mul,
            Binary::Div => Lanewise::Div,
            Binary::And => Lanewise::And,
            Binary::Or => Lanewise::Or,
            Binary::Xor => Lanewise::Xor,
            _ => return None,
        };
        self.lanewise(operation, node.ty, &node.args)
    }

    fn shift(&self, operation: Binary, node: &Node) -> Option<Action> {
        let operation = match operation {
            Binary::Shl => Lanewise::Shl,
            Binary::Shr => Lanewise::Shr,
            Binary::UnsignedShr => Lanewise::UnsignedShr,
            _ => return None,
        };
        let vector = self.legal_vector(operation, node.ty)?;
        let count = self.graph.bits(node.args[1])? as u32 % node.ty.bits();
        let operand = node.args[0];
        if count >= vector.lane().bits() {
            // A shift to the left has cleared all of a narrow lane.
            return self.lanewise(Lanewise::Xor, node.ty, &[operand, operand]);
        }
        Some(Action::Shift { operation, vector, operand, count: count as i32 })
    }

    fn lanewise(&self, operation: Lanewise, ty: Ty, operands: &[Value]) -> Option<Action> {
        let vector = self.legal_vector(operation, ty)?;
        Some(Action::Lanewise { operation, vector, operands: operands.into() })
    }

    /// The vector for the result of an operation, if that is right in such lanes and the processor has it.
    fn legal_vector(&self, operation: Lanewise, ty: Ty) -> Option<VectorType> {
        use Lanewise::*;
        let vector = self.vector_for(ty)?;
        let has_all_bits = vector.lane().bits() == ty.bits();
        let is_right = has_all_bits || matches!(operation, Add | Sub | Mul | And | Or | Xor | Shl);
        if is_right && self.target.supports(operation, vector.lane()) { Some(vector) } else { None }
    }
}

/// Fails if the distance between two accesses may not be a whole number of elements.
fn find_conflicts(plan: &VectorPlan) -> Option<Vec<Conflict>> {
    let mut conflicts = Vec::new();
    // The streams of the accesses so far.
    let mut touched: Vec<usize> = Vec::new();
    let mut written: Vec<usize> = Vec::new();
    for step in &plan.steps {
        let (Action::Load { stream: later, .. } | Action::Store { stream: later, .. }) = step.action else { continue };
        let is_store = matches!(step.action, Action::Store { .. });
        for &earlier in if is_store { &touched } else { &written } {
            let first = plan.streams[earlier].access;
            let second = plan.streams[later].access;
            let conflict = Conflict { earlier, later };
            if earlier == later || first.alias != second.alias || conflicts.contains(&conflict) {
                continue;
            }
            let element_bytes = 1 << first.scale?;
            if first.scale != second.scale || (second.offset - first.offset) % element_bytes != 0 {
                return None;
            }
            conflicts.push(conflict);
        }
        touched.push(later);
        if is_store {
            written.push(later);
        }
    }
    Some(conflicts)
}
