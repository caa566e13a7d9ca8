//! Replaces objects by their fields. The content of one at each point is an [`Op::Virtual`], which frame states then
//! name in its place, so that deoptimisation can build it.
//!
//! Nothing else refers to such an object, so only the accesses seen here touch it, and no other thread can contend for
//! its lock.

use std::collections::BTreeSet;
use std::mem;

use rustc_hash::FxHashMap;

use super::rewritten::Rewritten;
use super::shape::Shape;
use crate::facts::Kind;
use crate::ir::*;
use crate::opt::replacements::Replacements;

/// One that does not escape.
pub struct Object {
    pub allocation: Value,
    pub shape: Shape,
    pub stored_in: Vec<Block>,
}

/// For each object, its content, where it exists.
type Contents = Vec<Option<Value>>;

/// The phis for the fields of an object that a loop writes.
struct LoopPhis {
    header: Block,
    object: usize,
    phis: Args,
}

/// Makes a node of a block's body an allocation with these stores. It has no state, so it must then be replaced.
pub fn turn_into_allocation(graph: &mut Graph, object: Value, stores: &[(Access, Value)]) {
    let block = graph[object].block;
    graph[object].op = Op::New { zeroed: Zeroed::MAX };
    graph[object].args.clear();
    let mut added = Vec::new();
    for &(access, value) in stores {
        added.push(graph.add_node(block, Op::Store(access, StoreFacts::default()), Ty::Void, &[object, value]));
    }
    let after = 1 + graph[block].body.iter().position(|&value| value == object).expect("it is in its block");
    graph[block].body.splice(after..after, added);
}

/// `identities` counts the virtual objects of the compilation.
pub fn replace_objects(graph: &mut Graph, cfg: &Cfg, objects: &[Object], identities: &mut u32) {
    let mut replacer = Replacer {
        indices: objects.iter().enumerate().map(|(index, object)| (object.allocation, index)).collect(),
        first_identity: *identities,
        replacements: Replacements::new(graph),
        contents: vec![None; objects.len()],
        contents_at_end: vec![Vec::new(); graph.blocks.len()],
        rewritten: Rewritten::default(),
        loop_phis: Vec::new(),
        objects,
        graph,
    };
    *identities += objects.len() as u32;
    for &block in &cfg.order {
        if let Some(index) = cfg.loop_headed_by(block) {
            replacer.open_loop(cfg, index);
        } else if block != Block::ENTRY {
            replacer.merge(block);
        }
        replacer.rewrite_body(block);
    }
    replacer.close_loops();
    replacer.replacements.apply(replacer.graph);
}

/// An object is named by its index in `objects`.
struct Replacer<'a> {
    graph: &'a mut Graph,
    objects: &'a [Object],
    /// By allocation.
    indices: FxHashMap<Value, usize>,
    first_identity: u32,
    replacements: Replacements,
    contents: Contents,
    /// By block.
    contents_at_end: Vec<Contents>,
    /// As they are with the current contents.
    rewritten: Rewritten,
    /// They lack their back edges until all blocks are done.
    loop_phis: Vec<LoopPhis>,
}

impl Replacer<'_> {
    fn set_content(&mut self, object: usize, fields: &[Value]) {
        let Shape { class, is_box, .. } = self.objects[object].shape;
        let op = Op::Virtual { class, identity: self.first_identity + object as u32, is_box };
        self.contents[object] = Some(self.graph.add_node(Block::ENTRY, op, Ty::Ref, fields));
        self.rewritten = Rewritten::default();
    }

    fn fields(&self, object: usize) -> Args {
        self.graph[self.contents[object].expect("an allocation dominates its uses")].args.clone()
    }

    fn add_phi(&mut self, block: Block, args: &[Value]) -> Value {
        let phi = self.graph.add_node(block, Op::Phi, self.graph[args[0]].ty, args);
        self.graph[block].phis.push(phi);
        phi
    }

    fn merge(&mut self, block: Block) {
        for object in 0..self.objects.len() {
            let content_after = |from: &Block| self.contents_at_end[from.index()][object];
            let Some(incoming): Option<Args> = self.graph[block].predecessors.iter().map(content_after).collect()
            else {
                self.contents[object] = None;
                continue;
            };
            self.contents[object] = Some(incoming[0]);
            if incoming.iter().all(|&content| content == incoming[0]) {
                continue;
            }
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

    fn open_loop(&mut self, cfg: &Cfg, index: usize) {
        let header = cfg.loops[index].header;
        let preheader = self.graph[header].predecessors[0];
        self.contents = self.contents_at_end[preheader.index()].clone();
        for object in 0..self.objects.len() {
            let is_written = || self.objects[object].stored_in.iter().any(|&block| cfg.is_in_loop(block, index));
            if self.contents[object].is_some() && is_written() {
                let phis: Args = self.fields(object).into_iter().map(|field| self.add_phi(header, &[field])).collect();
                self.set_content(object, &phis);
                self.loop_phis.push(LoopPhis { header, object, phis });
            }
        }
    }

    fn close_loops(&mut self) {
        for LoopPhis { header, object, phis } in mem::take(&mut self.loop_phis) {
            for latch in self.graph[header].predecessors.clone().into_iter().skip(1) {
                let content = self.contents_at_end[latch.index()][object].expect("the object was made before the loop");
                for (&phi, field) in phis.iter().zip(self.graph[content].args.clone()) {
                    self.graph[phi].args.push(field);
                }
            }
        }
    }

    fn rewrite_body(&mut self, block: Block) {
        self.rewritten = Rewritten::default();
        let mut body = mem::take(&mut self.graph[block].body);
        body.retain(|&value| self.rewrite_node(value));
        self.graph[block].body = body;
        self.contents_at_end[block.index()] = self.contents.clone();
    }

    /// Returns whether the node stays.
    fn rewrite_node(&mut self, value: Value) -> bool {
        if let Some(&object) = self.indices.get(&value) {
            let fields = &self.objects[object].shape.fields;
            let zeros: Args = fields.iter().map(|field| self.graph.constant(Ty::of(field.kind), 0)).collect();
            self.set_content(object, &zeros);
            return false;
        }
        let node = &self.graph[value];
        if node.op == Op::KeepAlive {
            return self.rewrite_keep_alive(value);
        }
        let Some(&object) = node.args.first().and_then(|first| self.indices.get(first)) else {
            self.rewrite_state(value);
            return true;
        };
        match node.op {
            Op::Load(access) => {
                let content = self.fields(object)[self.field(object, access)];
                self.replacements.set(value, content);
                false
            }
            Op::Store(access, _) => self.rewrite_store(value, object, access),
            // A lock or a fence.
            _ => false,
        }
    }

    fn field(&self, object: usize, access: Access) -> usize {
        self.objects[object].shape.field(access).expect("the accesses were checked")
    }

    /// What a replaced object refers to is kept in its place. Returns whether anything is left to keep.
    fn rewrite_keep_alive(&mut self, node: Value) -> bool {
        let mut kept = BTreeSet::new();
        for &value in &self.graph[node].args {
            match self.indices.get(&value) {
                Some(&object) => kept.extend(self.fields(object)),
                None => kept.extend([value]),
            }
        }
        kept.retain(|&value| self.graph[value].ty == Ty::Ref && !self.graph.is_constant(value));
        self.graph[node].args = kept.into_iter().collect();
        !self.graph[node].args.is_empty()
    }

    /// If the store would have cut its value down, it turns into the operation that does. Returns whether it has.
    fn rewrite_store(&mut self, store: Value, object: usize, access: Access) -> bool {
        let mut content = self.graph[store].args[1];
        if let Some((cut, stamp)) = narrowing(access.kind)
            && !self.graph[content].stamp.is_within(stamp)
        {
            let node = &mut self.graph[store];
            node.op = Op::Unary(cut);
            node.ty = Ty::Int;
            node.args = Args::from_slice(&[content]);
            node.stamp = stamp;
            content = store;
        }
        let mut fields = self.fields(object);
        fields[self.field(object, access)] = content;
        self.set_content(object, &fields);
        content == store
    }

    fn rewrite_state(&mut self, node: Value) {
        let Some(state) = self.graph[node].state else { return };
        let content_of = |value| match self.indices.get(&value) {
            Some(&object) => self.contents[object].expect("an allocation dominates the states that name it"),
            None => value,
        };
        self.graph[node].state = Some(self.rewritten.state(self.graph, state, &content_of));
    }
}

/// What a store of this kind does to an int, and the range that it leaves.
fn narrowing(kind: Kind) -> Option<(Unary, Stamp)> {
    match kind {
        Kind::Byte | Kind::Boolean => Some((Unary::ToByte, Stamp::of_kind(Kind::Byte))),
        Kind::Char => Some((Unary::ToChar, Stamp::of_kind(Kind::Char))),
        Kind::Short => Some((Unary::ToShort, Stamp::of_kind(Kind::Short))),
        _ => None,
    }
}
