//! Replaces objects that never leave the compilation by their fields.
//!
//! An object qualifies if it is only read and written at known offsets, locked, and named in frame states. Its content
//! at each point is an [`Op::Virtual`], which frame states then name in its place, so that deoptimisation can build it.

use rustc_hash::FxHashMap;

use super::cleanup::Replacements;
use crate::facts::{Kind, Oracle, Urgency};
use crate::ir::*;

const MAX_ELEMENTS: i64 = 32;
const MAX_FIELDS: usize = 64;
const MAX_OBJECTS: usize = 512;

struct Object {
    allocation: Value,
    /// The offset and kind of each field or element.
    layout: Vec<(i32, Kind)>,
    stored_in: Vec<Block>,
}

impl Object {
    fn field(&self, access: Access) -> Option<usize> {
        let is_whole = access.scale.is_none() && (access.is_plain() || access.alias == Alias::Unknown);
        self.layout.iter().position(|&field| is_whole && field == (access.offset, access.kind))
    }
}

/// For each object, its content, where it exists.
type Contents = Vec<Option<Value>>;

/// Returns whether there were any. `identities` counts the virtual objects of the compilation.
pub fn replace_objects(graph: &mut Graph, oracle: &Oracle, identities: &mut u32) -> bool {
    let objects = find_objects(graph, oracle);
    if objects.is_empty() {
        return false;
    }
    let cfg = Cfg::new(graph);
    let mut replacer = Replacer {
        index: objects.iter().enumerate().map(|(index, object)| (object.allocation, index)).collect(),
        replacements: Replacements::new(graph),
        contents: vec![None; objects.len()],
        rewritten: FxHashMap::default(),
        first_identity: *identities,
        objects: &objects,
        graph,
    };
    *identities += objects.len() as u32;
    let mut at_end: Vec<Contents> = vec![Vec::new(); replacer.graph.blocks.len()];
    let mut loop_contents = Vec::new();
    for &block in &cfg.order {
        if let Some(index) = cfg.loop_headed_by(block) {
            replacer.contents = at_end[replacer.graph[block].predecessors[0].index()].clone();
            loop_contents.extend(replacer.open_loop(block, |stored_in| cfg.is_in_loop(stored_in, index)));
        } else if block != Block::ENTRY {
            replacer.merge(block, &at_end);
        }
        replacer.rewritten.clear();
        let mut body = std::mem::take(&mut replacer.graph[block].body);
        body.retain(|&value| replacer.keeps(value));
        replacer.graph[block].body = body;
        at_end[block.index()] = replacer.contents.clone();
    }
    let Replacer { graph, replacements, .. } = replacer;
    for (header, object, phis) in loop_contents {
        for latch in graph[header].predecessors.clone().into_iter().skip(1) {
            let content = at_end[latch.index()][object].expect("the object was made before the loop");
            for (&phi, field) in phis.iter().zip(graph[content].args.clone()) {
                graph[phi].args.push(field);
            }
        }
    }
    graph.substitute(|value| replacements.resolve(value));
    true
}

fn find_objects(graph: &Graph, oracle: &Oracle) -> Vec<Object> {
    let placed = || graph.blocks.iter().flat_map(|block| block.phis.iter().chain(&block.body)).copied();
    let is_allocation = |value: Value| graph[value].op.is_allocation();
    let mut accesses: FxHashMap<Value, Option<Vec<Value>>> = FxHashMap::default();
    for user in placed() {
        for (position, &used) in graph[user].args.iter().enumerate().filter(|(_, used)| is_allocation(**used)) {
            let accesses = accesses.entry(used).or_insert(Some(Vec::new()));
            match (graph[user].op, position) {
                (Op::Lock(_) | Op::Unlock(_), _) => {}
                (Op::Load(_) | Op::Store(..), 0) => accesses.iter_mut().for_each(|accesses| accesses.push(user)),
                _ => *accesses = None,
            }
        }
    }
    let qualifies = |allocation: Value| {
        let accesses = accesses.remove(&allocation).unwrap_or(Some(Vec::new()))?;
        let mut object = Object { allocation, layout: layout(graph, oracle, allocation)?, stored_in: Vec::new() };
        for node in accesses.into_iter().map(|access| &graph[access]) {
            let (Op::Load(access) | Op::Store(access, _)) = node.op else { continue };
            object.field(access)?;
            object.stored_in.extend((node.ty == Ty::Void).then_some(node.block));
        }
        Some(object)
    };
    placed().filter(|&value| is_allocation(value)).filter_map(qualifies).take(MAX_OBJECTS).collect()
}

fn layout(graph: &Graph, oracle: &Oracle, allocation: Value) -> Option<Vec<(i32, Kind)>> {
    let node = &graph[allocation];
    let Op::Class(class) = graph[node.args[0]].op else { return None };
    if let Op::NewArray { element, .. } = node.op {
        let (objects, kind) = (&oracle.vm.objects, if element == Kind::Boolean { Kind::Byte } else { element });
        let length = graph.bits(node.args[1]).filter(|&length| length <= MAX_ELEMENTS)? as i32;
        return Some(
            (0..length).map(|index| (objects.elements(kind) + (index << objects.scale(kind)), kind)).collect(),
        );
    }
    let info = oracle.known_class(class);
    if info.slow_allocation || info.is_subtype_of(oracle.named_class("java/lang/ref/Reference")?) {
        return None;
    }
    let fields = oracle.fields(class, Urgency::Wanted).filter(|fields| fields.len() <= MAX_FIELDS)?;
    Some(fields.iter().map(|field| (field.offset as i32, field.kind)).collect())
}

struct Replacer<'a> {
    graph: &'a mut Graph,
    objects: &'a [Object],
    index: FxHashMap<Value, usize>,
    first_identity: u32,
    replacements: Replacements,
    contents: Contents,
    /// States as they are with the current contents.
    rewritten: FxHashMap<StateId, StateId>,
}

impl Replacer<'_> {
    fn set_content(&mut self, object: usize, fields: &[Value]) {
        let Op::Class(class) = self.graph[self.graph[self.objects[object].allocation].args[0]].op else {
            unreachable!("only objects of a known class qualify")
        };
        let op = Op::Virtual { class, identity: self.first_identity + object as u32, is_box: false };
        self.contents[object] = Some(self.graph.add_node(Block::ENTRY, op, Ty::Ref, fields));
        self.rewritten.clear();
    }

    fn fields(&self, object: usize) -> Args {
        self.graph[self.contents[object].expect("an allocation dominates its uses")].args.clone()
    }

    fn add_phi(&mut self, block: Block, args: &[Value]) -> Value {
        let phi = self.graph.add_node(block, Op::Phi, self.graph[args[0]].ty, args);
        self.graph[block].phis.push(phi);
        phi
    }

    fn merge(&mut self, block: Block, at_end: &[Contents]) {
        let before: Vec<&Contents> = self.graph[block].predecessors.iter().map(|from| &at_end[from.index()]).collect();
        for object in 0..self.objects.len() {
            let incoming: Option<Args> = before.iter().map(|contents| contents[object]).collect();
            self.contents[object] = incoming.as_ref().map(|incoming| incoming[0]);
            if let Some(incoming) = incoming.filter(|incoming| incoming.iter().any(|&content| content != incoming[0])) {
                let mut fields = self.fields(object);
                for (field, merged) in fields.iter_mut().enumerate() {
                    let args: Args = incoming.iter().map(|&content| self.graph[content].args[field]).collect();
                    if args.iter().any(|value| value != merged) {
                        *merged = self.add_phi(block, &args);
                    }
                }
                self.set_content(object, &fields);
            }
        }
    }

    /// Returns the phis that still lack their back edges.
    fn open_loop(&mut self, header: Block, contains: impl Fn(Block) -> bool) -> Vec<(Block, usize, Args)> {
        let mut opened = Vec::new();
        for (index, object) in self.objects.iter().enumerate() {
            if self.contents[index].is_some() && object.stored_in.iter().any(|&block| contains(block)) {
                let phis: Args = self.fields(index).into_iter().map(|field| self.add_phi(header, &[field])).collect();
                self.set_content(index, &phis);
                opened.push((header, index, phis));
            }
        }
        opened
    }

    fn keeps(&mut self, value: Value) -> bool {
        if let Some(&object) = self.index.get(&value) {
            let zeros: Args =
                self.objects[object].layout.iter().map(|field| self.graph.constant(Ty::of(field.1), 0)).collect();
            self.set_content(object, &zeros);
            return false;
        }
        let node = self.graph[value].clone();
        let Some(&object) = node.args.first().and_then(|first| self.index.get(first)) else {
            self.graph[value].state = node.state.map(|state| self.rewrite_state(state));
            return true;
        };
        let (Op::Load(access) | Op::Store(access, _)) = node.op else { return false };
        let (field, mut fields) =
            (self.objects[object].field(access).expect("the accesses were checked"), self.fields(object));
        let Some(&stored) = node.args.get(1) else {
            self.replacements.set(value, fields[field]);
            return false;
        };
        // The store would have cut the value down, so it turns into the operation that does.
        let cut = match access.kind {
            Kind::Byte | Kind::Boolean => Some(Unary::ToByte),
            Kind::Char => Some(Unary::ToChar),
            Kind::Short => Some(Unary::ToShort),
            _ => None,
        };
        let stamp = Stamp::of_kind(if access.kind == Kind::Boolean { Kind::Byte } else { access.kind });
        let cut = cut.filter(|_| !self.graph[stored].stamp.is_within(stamp));
        if let Some(cut) = cut {
            self.graph[value] =
                Node { op: Op::Unary(cut), ty: Ty::Int, args: Args::from_slice(&[stored]), stamp, ..node };
        }
        fields[field] = if cut.is_some() { value } else { stored };
        self.set_content(object, &fields);
        cut.is_some()
    }

    fn rewrite_state(&mut self, state: StateId) -> StateId {
        if let Some(&rewritten) = self.rewritten.get(&state) {
            return rewritten;
        }
        let mut frame = self.graph[state].clone();
        frame.caller = frame.caller.map(|caller| self.rewrite_state(caller));
        frame.slots.iter_mut().flatten().for_each(|value| *value = self.rewrite_value(*value));
        let rewritten = if frame == self.graph[state] { state } else { self.graph.add_state(frame) };
        self.rewritten.insert(state, rewritten);
        rewritten
    }

    fn rewrite_value(&mut self, value: Value) -> Value {
        match self.graph[value].op {
            Op::New { .. } | Op::NewArray { .. } => {
                self.index.get(&value).map_or(value, |&object| self.contents[object].expect("it dominates the state"))
            }
            op @ Op::Virtual { .. } => {
                let fields: Args =
                    self.graph[value].args.clone().into_iter().map(|field| self.rewrite_value(field)).collect();
                if fields == self.graph[value].args {
                    value
                } else {
                    self.graph.add_node(Block::ENTRY, op, Ty::Ref, &fields)
                }
            }
            _ => value,
        }
    }
}
