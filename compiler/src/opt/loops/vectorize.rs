//! Turns a counted loop without branches or guards into vector code, with the old loop after it for the rest.
//!
//! Its accesses must go up by one element at each iteration. Besides such indices it may carry one reduction.
//!
//! No guard is left, so each index is in bounds for each iteration that the counter allows. Lanes reorder only accesses of
//! different iterations, and where two of those may meet the distance is tested first. Floats are never reassociated.

use rustc_hash::FxHashMap;

use super::bounds;
use crate::analysis::{Counted, Loop};
use crate::facts::{Kind, VmDescription};
use crate::ir::*;
use crate::opt::copy::Copier;
use crate::target::Vectors;

/// Between two polls.
const MAX_ELEMENTS: i64 = 1 << 14;

pub struct Vectorized {
    body: VectorLoop,
    streams: Vec<Stream>,
    /// The arguments after the streams.
    invariants: Vec<Value>,
    /// Its place among the header's phis. All others count.
    reduced: Option<usize>,
    /// The streams of two accesses, in their order, that may touch the same element and of which one writes.
    conflicts: Vec<[usize; 2]>,
}

#[derive(Clone, Copy, PartialEq)]
struct Stream {
    access: Access,
    array: Value,
    /// The index is the phi at this place, plus the invariant.
    counter: usize,
    addend: Option<Value>,
}

struct Translator<'a> {
    it: &'a Loop<'a>,
    vm: &'a VmDescription,
    result: Vectorized,
    steps: FxHashMap<Value, usize>,
}

fn counts(graph: &Graph, phi: Value) -> bool {
    let next = &graph[graph[phi].args[1]];
    next.op == Op::Binary(Binary::Add)
        && next.ty == Ty::Int
        && next.args[0] == phi
        && graph.bits(next.args[1]) == Some(1)
}

/// The operands of a minimum or maximum of ints.
fn as_extreme(node: &Node) -> Option<(Combination, [Value; 2])> {
    let (Op::Select(Predicate { test: Test::Less, negated }), &[a, b, yes, no]) = (node.op, &node.args[..]) else {
        return None;
    };
    let takes_first = if [yes, no] == [a, b] { true } else { ([yes, no] == [b, a]).then_some(false)? };
    (node.ty == Ty::Int)
        .then_some((if takes_first != negated { Combination::Minimum } else { Combination::Maximum }, [a, b]))
}

/// How the phi's next value comes from itself and one other: the combination, the phi's factor and that other.
fn as_reduction(graph: &Graph, phi: Value) -> Option<(Combination, i32, Value)> {
    let next = &graph[graph[phi].args[1]];
    let (combination, operands) = match next.op {
        Op::Binary(how @ (Binary::Add | Binary::And | Binary::Or | Binary::Xor)) if !next.ty.is_float() => {
            (Combination::Integer(how), [next.args[0], next.args[1]])
        }
        _ => as_extreme(next)?,
    };
    [[0, 1], [1, 0]].into_iter().find_map(|[own, other]| {
        let product = &graph[operands[own]];
        let is_hash = combination == Combination::Integer(Binary::Add)
            && (product.op, product.ty) == (Op::Binary(Binary::Mul), Ty::Int)
            && product.args[0] == phi;
        let factor = if is_hash { graph.bits(product.args[1])? } else { (operands[own] == phi).then_some(1)? };
        Some((combination, factor as i32, operands[other]))
    })
}

impl Vectorized {
    pub(super) fn of(it: &Loop, counted: &Counted, vm: &VmDescription, limits: Vectors) -> Option<Self> {
        let (graph, phis) = (it.graph, &it.graph[it.header].phis);
        let is_simple = it.cfg.loops[it.index].blocks.len() == 2 && graph[it.header].body.len() == 1;
        let is_next = |value| phis.iter().any(|&phi| graph[phi].args[1] == value);
        let state = graph.state_values(it.state_at_back_edge()?);
        if !is_simple || counted.step != 1 || !state.into_iter().all(|value| it.is_invariant(value) || is_next(value)) {
            return None;
        }
        let reduced = match Vec::from_iter((0..phis.len()).filter(|&place| !counts(graph, phis[place])))[..] {
            [] => None,
            [place] => Some(place),
            _ => return None,
        };
        let reduction = reduced.map_or(Some(None), |place| as_reduction(graph, phis[place]).map(Some))?;
        let nodes = data_flow(it, reduction.map(|reduction| reduction.2))?;
        let scale = lane_scale(graph, vm, &nodes, reduced.map(|place| graph[phis[place]].ty))?;
        let lanes = limits.bytes >> scale;
        let body = VectorLoop { scale, lanes, streams: 0, steps: Vec::new(), reduction: None };
        let result = Self { body, streams: Vec::new(), invariants: Vec::new(), reduced, conflicts: Vec::new() };
        let mut translator = Translator { it, vm, result, steps: FxHashMap::default() };
        translator.translate(&nodes, reduction)?;
        let result = translator.result;
        let floats = result.invariants.iter().filter(|&&value| graph[value].ty.is_float()).count();
        let fits = floats <= limits.float_invariants && result.body.registers().1 <= limits.registers;
        (fits && (1..=limits.streams).contains(&result.streams.len())).then_some(result)
    }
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

/// The stores, and the nodes that they and the reduction need, in their order. The rest can only be about indices.
fn data_flow(it: &Loop, reduced: Option<Value>) -> Option<Vec<Value>> {
    let graph = it.graph;
    let (mut needed, mut nodes) = (Vec::from_iter(reduced), Vec::new());
    for &value in graph[it.only_latch()?].body.iter().rev().skip(2) {
        if needed.contains(&value) || !graph[value].op.is_pure() {
            nodes.push(value);
            needed.extend(data_operands(graph, &graph[value]));
        }
    }
    nodes.reverse();
    needed.into_iter().all(|value| it.is_invariant(value) || nodes.contains(&value)).then_some(nodes)
}

/// Lanes are as wide as what is stored. Without a store they are as wide as the reduction.
fn lane_scale(graph: &Graph, vm: &VmDescription, nodes: &[Value], reduced: Option<Ty>) -> Option<u8> {
    let stored = nodes
        .iter()
        .filter_map(|&value| if let Op::Store(access, _) = graph[value].op { Some(access.kind) } else { None });
    let mut scales = stored.chain(reduced.map(Ty::kind)).map(|kind| vm.objects.scale(kind));
    scales.next().filter(|&first| scales.all(|scale| scale == first))
}

impl Translator<'_> {
    fn translate(&mut self, nodes: &[Value], reduction: Option<(Combination, i32, Value)>) -> Option<()> {
        let graph = self.it.graph;
        for &value in nodes {
            if let Op::Load(access) | Op::Store(access, _) = graph[value].op {
                self.stream(access, &graph[value])?;
            }
        }
        let first = 1 + self.result.streams.len();
        let operands = nodes.iter().flat_map(|&value| data_operands(graph, &graph[value])).copied();
        for value in operands.chain(reduction.map(|reduction| reduction.2)).filter(|&value| self.it.is_invariant(value))
        {
            if !self.steps.contains_key(&value) {
                self.fits_lanes(graph[value].ty).then_some(())?;
                self.add(value, Lanewise::Invariant(first + self.result.invariants.len()));
                self.result.invariants.push(value);
            }
        }
        nodes.iter().try_for_each(|&value| self.node(value))?;
        self.result.body.streams = self.result.streams.len();
        self.result.body.reduction = reduction.map(|(combination, factor, value)| Reduction {
            combination,
            factor,
            value: self.steps[&value],
            start: first + self.result.invariants.len(),
        });
        self.find_conflicts()
    }

    /// In lanes of one or two bytes, only the low bits of an int are right.
    fn fits_lanes(&self, ty: Ty) -> bool {
        match self.result.body.scale {
            3 => matches!(ty, Ty::Long | Ty::Double),
            2 => matches!(ty, Ty::Int | Ty::Float),
            _ => ty == Ty::Int,
        }
    }

    fn add(&mut self, value: Value, step: Lanewise) {
        self.steps.insert(value, self.result.body.steps.len());
        self.result.body.steps.push(step);
    }

    fn stream(&mut self, access: Access, node: &Node) -> Option<usize> {
        let (it, graph) = (self.it, self.it.graph);
        let is_dense = matches!(access.alias, Alias::Element(_))
            && access.kind != Kind::Object
            && access.scale == Some(self.vm.objects.scale(access.kind));
        let &index = node.args.get(1).filter(|_| is_dense && it.is_invariant(node.args[0]))?;
        let mut sums = vec![(index, None)];
        if let (Op::Binary(Binary::Add), &[a, b]) = (graph[index].op, &graph[index].args[..]) {
            sums.extend([(a, Some(b)), (b, Some(a))]);
        }
        let stream = sums.into_iter().find_map(|(phi, addend)| {
            let counter =
                graph[it.header].phis.iter().position(|&other| other == phi).filter(|_| counts(graph, phi))?;
            addend.is_none_or(|addend| it.is_invariant(addend)).then_some(Stream {
                access,
                array: node.args[0],
                counter,
                addend,
            })
        })?;
        let streams = &mut self.result.streams;
        streams.iter().position(|&known| known == stream).or_else(|| {
            streams.push(stream);
            Some(streams.len() - 1)
        })
    }

    fn node(&mut self, value: Value) -> Option<()> {
        use Binary::*;
        let (graph, scale) = (self.it.graph, self.result.body.scale);
        let node = &graph[value];
        let operands: Vec<usize> = data_operands(graph, node).iter().map(|used| self.steps[used]).collect();
        let from = node.args.first().map(|&first| graph[first].ty);
        let step = match (node.op, &operands[..]) {
            // In wide lanes an int is good for nothing but widening, which the load does.
            (Op::Load(access), _)
                if self.vm.objects.scale(access.kind) <= scale && (node.ty == Ty::Int || self.fits_lanes(node.ty)) =>
            {
                Lanewise::Load(access.kind, self.stream(access, node)?)
            }
            (Op::Store(access, _), &[value]) => Lanewise::Store { stream: self.stream(access, node)?, value },
            _ if !self.fits_lanes(node.ty) => return None,
            (Op::Unary(Unary::Convert), &[a]) if (from, node.ty) == (Some(Ty::Int), Ty::Long) => {
                return Some(_ = self.steps.insert(value, a));
            }
            (Op::Unary(cut @ (Unary::ToByte | Unary::ToChar | Unary::ToShort)), &[a]) if scale < 2 => {
                return (scale == 0 || cut != Unary::ToByte).then(|| _ = self.steps.insert(value, a));
            }
            (Op::Unary(how @ Unary::Convert), &[a]) if (from, node.ty) == (Some(Ty::Int), Ty::Float) => {
                Lanewise::Unary(how, node.ty, a)
            }
            (Op::Unary(how @ Unary::Sqrt), &[a]) => Lanewise::Unary(how, node.ty, a),
            (Op::Unary(how @ Unary::Abs), &[a]) if (node.ty, scale) == (Ty::Int, 2) => Lanewise::Unary(how, node.ty, a),
            (Op::Binary(how @ (Add | Sub | Mul | Div)), &[a, b]) if node.ty.is_float() => {
                Lanewise::Combine(Combination::Float(how), a, b)
            }
            (Op::Binary(how @ (Add | Sub | And | Or | Xor)), &[a, b]) => {
                Lanewise::Combine(Combination::Integer(how), a, b)
            }
            (Op::Binary(Mul), &[a, b]) if matches!(scale, 1 | 2) => Lanewise::Combine(Combination::Integer(Mul), a, b),
            (Op::Binary(how), &[a]) if matches!((how, scale), (Shl, 1..=3) | (UnsignedShr, 2 | 3) | (Shr, 2)) => {
                Lanewise::Shift(how, a, graph.bits(node.args[1])? as u8 & (node.ty.bits() as u8 - 1))
            }
            (Op::Select(_), &[a, b, ..]) if scale == 2 => Lanewise::Combine(as_extreme(node)?.0, a, b),
            _ => return None,
        };
        self.add(value, step);
        Some(())
    }

    fn find_conflicts(&mut self) -> Option<()> {
        let Vectorized { body, streams, conflicts, .. } = &mut self.result;
        let accesses = Vec::from_iter(body.steps.iter().filter_map(|step| match *step {
            Lanewise::Load(_, stream) => Some((stream, false)),
            Lanewise::Store { stream, .. } => Some((stream, true)),
            _ => None,
        }));
        for (position, &(first, first_writes)) in accesses.iter().enumerate() {
            for &(second, second_writes) in &accesses[position + 1..] {
                let [a, b] = [first, second].map(|stream| streams[stream].access);
                if first != second && a.alias == b.alias && (first_writes || second_writes) {
                    (a.scale == b.scale && (a.offset - b.offset) % (1 << a.scale?) == 0).then_some(())?;
                    conflicts.push([first, second]);
                }
            }
        }
        Some(())
    }
}

impl Copier<'_> {
    fn stream_index(&mut self, stream: Stream, phis: &[Value]) -> Value {
        let addend = stream.addend.map(|addend| self.value(addend));
        addend.map_or(phis[stream.counter], |addend| self.build.binary(Binary::Add, phis[stream.counter], addend))
    }

    /// The counter's bound for vector code, and whether that code is sure to leave few iterations.
    ///
    /// It cannot run if a later access is to the same array, a few elements ahead of an earlier one.
    pub(super) fn vector_bound(&mut self, counted: &Counted, it: &Vectorized, start: &[Value]) -> (Value, bool) {
        let limit = self.value(counted.limit);
        let (free, never) =
            (bounds::leaving_room(&mut self.build, counted, limit, it.body.lanes), self.build.int(i32::MIN));
        let mut bound = free;
        for conflict in &it.conflicts {
            let [first, second] = conflict.map(|stream| it.streams[stream]);
            let [from, to] = [first, second].map(|stream| self.stream_index(stream, start));
            let is_same_array = Test::Equal.of(self.value(first.array), self.value(second.array));
            let lead = self.build.binary(Binary::Sub, to, from);
            let elements = (second.access.offset - first.access.offset) >> it.body.scale;
            let lead_less_one = self.build.binary_by(Binary::Add, lead, i64::from(elements) - 1);
            let is_near = Test::Below.of(lead_less_one, self.build.int(it.body.lanes as i32 - 1));
            let in_one_array = self.build.select(is_near, never, bound);
            bound = self.build.select(is_same_array, in_one_array, bound);
        }
        (bound, bound == free)
    }

    /// Does as many whole vectors as it may before a poll, and returns the next values of the phis.
    pub(super) fn vector_iteration(
        &mut self,
        index: usize,
        counted: &Counted,
        it: &Vectorized,
        phis: &[Value],
    ) -> Vec<Value> {
        let limit = self.value(counted.limit);
        let (end, counter) = (bounds::end(&mut self.build, counted, limit), self.build.widen(phis[counted.position]));
        let (left, most) = (self.build.binary(Binary::Sub, end, counter), self.build.long(MAX_ELEMENTS));
        let some = self.build.minimum(left, most);
        let some = self.build.unary(Unary::Convert, Ty::Int, some);
        let count = self.build.binary_by(Binary::And, some, -i64::from(it.body.lanes));
        let mut args = vec![count];
        for &stream in &it.streams {
            let address = [self.value(stream.array), self.stream_index(stream, phis)];
            args.push(self.build.address(stream.access, &address));
        }
        args.extend(it.invariants.iter().map(|&invariant| self.value(invariant)));
        args.extend(it.reduced.map(|place| phis[place]));
        let op = Op::Vector(self.build.graph.vector_loops.len() as u32);
        self.build.graph.vector_loops.push(it.body.clone());
        let ty = it.reduced.map_or(Ty::Void, |place| self.build.ty(phis[place]));
        let result = self.build.append(op, ty, &args, None);
        let mut next = Vec::new();
        for (place, &phi) in self.old[self.cfg.loops[index].header].phis.iter().enumerate() {
            next.push(if it.reduced == Some(place) {
                result
            } else {
                self.build.binary(Binary::Add, phis[place], count)
            });
            self.bind(self.old[phi].args[1], next[place]);
        }
        let state = self.state_of_next_iteration(index);
        self.build.append(Op::Poll, Ty::Void, &[], Some(state));
        next
    }
}
