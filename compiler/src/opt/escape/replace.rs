//! Replaces objects by their fields. The content of one at each point is an [`Op::Virtual`], which frame states then name
//! in its place, so that deoptimisation can build it.
//!
//! Nothing else refers to such an object, so only the accesses seen here touch it, and no other thread can contend for
//! its lock.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::rewritten::Rewritten;
use super::{Object, Shape};
use crate::facts::Kind;
use crate::ir::*;
use crate::opt::replacements::Replacements;

/// For each object, its content, where it exists.
type Contents = Vec<Option<Value>>;

/// `identities` counts the virtual objects of the compilation.
pub(super) fn replace_objects(graph: &mut Graph, cfg: &Cfg, objects: &[Object], identities: &mut u32) {
    let mut replacer = Replacer {
        index: objects.iter().enumerate().map(|(index, object)| (object.allocation, index)).collect(),
        replacements: Replacements::new(graph),
        contents: vec![None; objects.len()],
        rewritten: Rewritten::default(),
        first_identity: *identities,
        objects,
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
        replacer.rewritten = Rewritten::default();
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
}

struct Replacer<'a> {
    graph: &'a mut Graph,
    objects: &'a [Object],
    index: FxHashMap<Value, usize>,
    first_identity: u32,
    replacements: Replacements,
    contents: Contents,
    /// As they are with the current contents.
    rewritten: Rewritten,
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
                self.objects[object].shape.layout.iter().map(|field| self.graph.constant(Ty::of(field.1), 0)).collect();
            self.set_content(object, &zeros);
            return false;
        }
        let node = self.graph[value].clone();
        if node.op == Op::KeepAlive {
            // What a replaced object refers to is kept in its place.
            let held =
                |&kept: &Value| self.index.get(&kept).map_or(Args::from_slice(&[kept]), |&object| self.fields(object));
            let is_mortal = |&kept: &Value| self.graph[kept].ty == Ty::Ref && !self.graph.is_constant(kept);
            let kept: BTreeSet<Value> = node.args.iter().flat_map(held).filter(is_mortal).collect();
            self.graph[value].args = kept.into_iter().collect();
            return !self.graph[value].args.is_empty();
        }
        let Some(&object) = node.args.first().and_then(|first| self.index.get(first)) else {
            self.graph[value].state = node.state.map(|state| self.rewrite_state(state));
            return true;
        };
        let (Op::Load(access) | Op::Store(access, _)) = node.op else { return false };
        let (field, mut fields) =
            (self.objects[object].shape.field(access).expect("the accesses were checked"), self.fields(object));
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
        let content = |value| Some(self.contents[*self.index.get(&value)?].expect("it dominates the state"));
        self.rewritten.state(self.graph, state, &content)
    }
}
