//! The layout of an object that could be replaced by its fields.

use rustc_hash::FxHashMap;

use crate::analysis::{Use, Uses};
use crate::facts::{ClassId, FactReader, Kind, Need};
use crate::ir::*;

const MAX_ELEMENTS: i64 = 32;
const MAX_FIELDS: usize = 64;

#[derive(Clone, PartialEq)]
pub struct Shape {
    pub class: ClassId,
    /// Deoptimisation takes it from `valueOf`'s cache if it is there.
    pub is_box: bool,
    /// An array's elements count as its fields.
    pub fields: Vec<Field>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Field {
    pub offset: i32,
    pub kind: Kind,
}

pub type Shapes = FxHashMap<Value, Shape>;

/// Of the objects, and of the phis that may hold them.
pub fn find_uses(graph: &Graph, shapes: &Shapes) -> Uses {
    let phis = graph.blocks.iter().flat_map(|block| &block.phis).filter(|&&phi| graph[phi].ty == Ty::Ref);
    Uses::new(graph, phis.chain(shapes.keys()).copied())
}

impl Shape {
    /// For a box, or the allocation of a small object whose class and size are constants.
    pub fn of(graph: &Graph, facts: &FactReader, value: Value) -> Option<Self> {
        let node = &graph[value];
        if let Op::Boxed(Access { alias: Alias::Field { holder, .. }, offset, kind, .. }) = node.op {
            return Some(Self { class: holder, is_box: true, fields: vec![Field { offset, kind }] });
        }
        if !node.op.is_allocation() {
            return None;
        }
        let Op::Class(class) = graph[*node.args.first()?].op else { return None };
        let size = graph.bits(node.args[1])?;
        let fields = match node.op {
            Op::NewArray { element } => array_fields(facts, element, size)?,
            _ => instance_fields(facts, class)?,
        };
        Some(Self { class, is_box: false, fields })
    }

    /// The index of the field that an access covers exactly.
    pub fn field(&self, access: Access) -> Option<usize> {
        let is_whole = access.scale.is_none() && (access.is_plain() || access.alias == Alias::Unknown);
        if !is_whole {
            return None;
        }
        self.fields.iter().position(|&field| field == Field { offset: access.offset, kind: access.kind })
    }

    /// Whether a use of such an object only reads or writes one of its fields, keeps it alive or fences it.
    pub fn is_only_accessed(&self, graph: &Graph, used: Use) -> bool {
        match graph[used.user].op {
            Op::KeepAlive | Op::ConstructorFence => true,
            Op::Load(access) | Op::Store(access, _) => used.position == 0 && self.field(access).is_some(),
            _ => false,
        }
    }
}

fn array_fields(facts: &FactReader, element: Kind, length: i64) -> Option<Vec<Field>> {
    if length > MAX_ELEMENTS {
        return None;
    }
    let kind = if element == Kind::Boolean { Kind::Byte } else { element };
    let first = facts.vm.objects.elements(kind);
    let scale = facts.vm.objects.scale(kind);
    Some((0..length as i32).map(|index| Field { offset: first + (index << scale), kind }).collect())
}

fn instance_fields(facts: &FactReader, class: ClassId) -> Option<Vec<Field>> {
    let info = facts.known_class(class);
    // The VM or the collector has to hear of these.
    if info.slow_allocation || info.is_subtype_of(facts.named_class("java/lang/ref/Reference")?) {
        return None;
    }
    let fields = facts.fields(class, Need::Wanted)?;
    if fields.len() > MAX_FIELDS {
        return None;
    }
    Some(fields.iter().map(|field| Field { offset: field.offset as i32, kind: field.kind }).collect())
}
