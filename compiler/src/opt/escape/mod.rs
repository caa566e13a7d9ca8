//! Does without the objects that never leave the compilation, and makes later those that seldom do.
//!
//! An object stays within if it is only read and written at known offsets, locked, and named in frame states. Boxes and
//! phis of such objects first become plain allocations, so that one replacement serves for all.

mod merges;
mod replace;
mod rewritten;
mod sink;
mod uses;

use crate::job::Pass;
use rustc_hash::{FxHashMap, FxHashSet};
use uses::Uses;

use crate::facts::{ClassId, FactReader, Kind, Need};
use crate::ir::*;
use crate::job::Options;

const MAX_ELEMENTS: i64 = 32;
const MAX_FIELDS: usize = 64;
const MAX_OBJECTS: usize = 512;

#[derive(Clone, PartialEq)]
struct Shape {
    class: ClassId,
    /// Deoptimisation takes it from `valueOf`'s cache if it is there.
    is_box: bool,
    /// The offset and kind of each field or element.
    layout: Vec<(i32, Kind)>,
}

type Shapes = FxHashMap<Value, Shape>;

struct Object {
    allocation: Value,
    shape: Shape,
    stored_in: Vec<Block>,
}

impl Shape {
    fn of(graph: &Graph, facts: &FactReader, value: Value) -> Option<Self> {
        let node = &graph[value];
        if let Op::Boxed(Access { alias: Alias::Field { holder, .. }, offset, kind, .. }) = node.op {
            return Some(Self { class: holder, is_box: true, layout: vec![(offset, kind)] });
        }
        let Op::Class(class) = graph[*node.args.first().filter(|_| node.op.is_allocation())?].op else { return None };
        let layout = if let Op::NewArray { element } = node.op {
            let (objects, kind) = (&facts.vm.objects, if element == Kind::Boolean { Kind::Byte } else { element });
            let length = graph.bits(node.args[1]).filter(|&length| length <= MAX_ELEMENTS)? as i32;
            (0..length).map(|index| (objects.elements(kind) + (index << objects.scale(kind)), kind)).collect()
        } else {
            graph.bits(node.args[1])?;
            let info = facts.known_class(class);
            if info.slow_allocation || info.is_subtype_of(facts.named_class("java/lang/ref/Reference")?) {
                return None;
            }
            let fields = facts.fields(class, Need::Wanted).filter(|fields| fields.len() <= MAX_FIELDS)?;
            fields.iter().map(|field| (field.offset as i32, field.kind)).collect()
        };
        Some(Self { class, is_box: false, layout })
    }

    fn field(&self, access: Access) -> Option<usize> {
        let is_whole = access.scale.is_none() && (access.is_plain() || access.alias == Alias::Unknown);
        self.layout.iter().position(|&field| is_whole && field == (access.offset, access.kind))
    }

    /// Whether the node only reads or writes one field of its argument at this position, keeps it alive or fences it.
    fn is_accessed_by(&self, node: &Node, position: usize) -> bool {
        matches!(node.op, Op::KeepAlive | Op::ConstructorFence)
            || matches!(node.op, Op::Load(access) | Op::Store(access, _) if position == 0 && self.field(access).is_some())
    }
}

/// Returns the passes that had a part, if any object went. `identities` counts the virtual objects of the compilation.
pub fn run(graph: &mut Graph, facts: &FactReader, options: &Options, identities: &mut u32) -> Vec<Pass> {
    let mut real: FxHashSet<Value> = graph.placed().flat_map(|value| graph.needed_by_handlers(&graph[value])).collect();
    if !facts.vm.conventions.relocks_in_order {
        real.extend(graph.placed().filter_map(|value| graph[value].state).flat_map(|state| locked_twice(graph, state)));
    }
    let candidates = graph.placed().filter(|value| !real.contains(value));
    let shapes = candidates.filter_map(|value| Some((value, Shape::of(graph, facts, value)?)));
    let mut shapes: Shapes = shapes.take(MAX_OBJECTS).collect();
    if shapes.is_empty() {
        return Vec::new();
    }
    let cfg = Cfg::new(graph);
    let mut uses = Uses::new(graph, &shapes);
    let mut passes = vec![Pass::Escape];
    if options.enables(Pass::Merges) && merges::dissolve(graph, &mut shapes, &mut uses, &real) {
        passes.push(Pass::Merges);
    } else if options.enables(Pass::Sink) && sink::sink_allocations(graph, &cfg, &shapes, &mut uses) {
        passes.push(Pass::Sink);
    }
    if passes.len() > 1 {
        uses = Uses::new(graph, &shapes);
    }
    let mut objects = Vec::new();
    for allocation in graph.placed() {
        let Some(shape) = shapes.remove(&allocation) else { continue };
        let users = || uses.of(allocation).iter().map(|&(user, position)| (&graph[user], position));
        let is_lock = |node: &Node| matches!(node.op, Op::Lock(_) | Op::Unlock(_)) && !shape.is_box;
        if users().all(|(node, position)| is_lock(node) || shape.is_accessed_by(node, position)) {
            let stored_in =
                users().filter(|user| matches!(user.0.op, Op::Store(..))).map(|user| user.0.block).collect();
            objects.push(Object { allocation, shape, stored_in });
        }
    }
    for object in &objects {
        for &(user, _) in uses.of(object.allocation) {
            keep_order_as_fence(graph, user);
        }
        if let Op::Boxed(access) = graph[object.allocation].op {
            let number = graph[object.allocation].args[1];
            make_anew(graph, object.allocation, &[(access, number)]);
        }
    }
    if objects.is_empty() {
        return Vec::new();
    }
    replace::replace_objects(graph, &cfg, &objects, identities);
    passes
}

/// For an access that is about to go. Other accesses keep the order that it gave them.
fn keep_order_as_fence(graph: &mut Graph, access: Value) {
    let Some(pairs) = graph[access].op.trailing_fence() else { return };
    let block = graph[access].block;
    let fence = graph.add_node(block, Op::Fence(pairs), Ty::Void, &[]);
    let position = graph[block].body.iter().position(|&value| value == access).expect("it is in its block");
    graph[block].body.insert(position + 1, fence);
}

/// The objects that more than one frame has locked. If the VM locked one for the callee first, its return would free it.
fn locked_twice(graph: &Graph, state: StateId) -> Vec<Value> {
    let (mut by_callees, mut twice) = (Vec::new(), Vec::new());
    for frame in graph.frames(state) {
        let owners = frame.slots.iter().rev().take(frame.locks.into()).flatten().copied();
        twice.extend(owners.clone().filter(|owner| by_callees.contains(owner)));
        by_callees.extend(owners);
    }
    twice
}

/// Makes a node of a block's body an allocation with these stores, which has no state since it is about to be replaced.
fn make_anew(graph: &mut Graph, object: Value, fields: &[(Access, Value)]) {
    let block = graph[object].block;
    (graph[object].op, graph[object].args) = (Op::New { zeroed: Zeroed::MAX }, Args::new());
    let store = |&(access, value): &(Access, Value)| {
        graph.add_node(block, Op::Store(access, StoreFacts::default()), Ty::Void, &[object, value])
    };
    let stores: Vec<Value> = fields.iter().map(store).collect();
    let after = 1 + graph[block].body.iter().position(|&value| value == object).expect("it is in its block");
    graph[block].body.splice(after..after, stores);
}

/// Takes away what only this pass reads.
pub fn remove_markers(graph: &mut Graph) {
    let mut replacements = super::replacements::Replacements::new(graph);
    let boxes: Vec<Value> = graph.placed().filter(|&value| matches!(graph[value].op, Op::Boxed(_))).collect();
    boxes.iter().for_each(|&boxed| replacements.set(boxed, graph[boxed].args[0]));
    for block in &mut graph.blocks {
        block.body.retain(|value| !matches!(graph.nodes[value.index()].op, Op::Boxed(_) | Op::Checkpoint));
    }
    if !boxes.is_empty() {
        graph.substitute(|value| replacements.resolve(value));
    }
}
