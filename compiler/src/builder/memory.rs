//! What a path knows of the heap's contents.
//!
//! Only plain accesses are remembered. Another thread's write to such a place need not be seen until this one
//! synchronises, and the table of effects has each operation that does so outdate all reads.

use smallvec::SmallVec;

use crate::ir::*;

const MAX_CELLS: usize = 64;
const MAX_PRIVATE_OBJECTS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
struct Cell {
    access: Access,
    base: Value,
    index: Option<Value>,
    content: Value,
}

#[derive(Clone, Default)]
pub struct Memory {
    cells: Vec<Cell>,
    /// New objects that nothing else refers to yet. What `cells` does not list of them is still zero.
    private: SmallVec<[Value; 4]>,
}

impl Memory {
    pub fn content(&self, access: Access, address: &[Value]) -> Option<Value> {
        let index = address.get(1).copied();
        let is_same = |cell: &&Cell| cell.base == address[0] && cell.index == index && cell.access == access;
        Some(self.cells.iter().rev().find(is_same)?.content)
    }

    /// For a place that has no [`Self::content`].
    pub fn is_still_zero(&self, access: Access, address: &[Value]) -> bool {
        access.is_plain() && self.private.contains(&address[0]) && access.scale.is_none()
    }

    pub fn remember(&mut self, access: Access, address: &[Value], content: Value) {
        if !access.is_plain() {
            return;
        }
        if self.cells.len() == MAX_CELLS {
            let oldest = self.cells.remove(0);
            // Or else its place would be taken for zero.
            self.publish(oldest.base);
        }
        self.cells.push(Cell { access, base: address[0], index: address.get(1).copied(), content });
    }

    pub fn are_distinct(&self, graph: &Graph, a: Value, b: Value) -> bool {
        let are_constants = graph.is_constant(a) && graph.is_constant(b);
        a != b && (are_constants || self.is_new_to(graph, a, b) || self.is_new_to(graph, b, a))
    }

    /// Whether `new` is a new object that the other value cannot have come by.
    fn is_new_to(&self, graph: &Graph, new: Value, other: Value) -> bool {
        let other = graph[other].op;
        let has_own_source =
            other.is_allocation() || matches!(other, Op::Constant(_) | Op::Object(_) | Op::Parameter(_));
        self.private.contains(&new) || (graph[new].op.is_allocation() && has_own_source)
    }

    /// From here on there may be other references to the object.
    pub fn publish(&mut self, object: Value) {
        self.private.retain(|private| *private != object);
    }

    pub fn publish_all(&mut self) {
        self.private.clear();
    }

    /// Takes note of what a new node does.
    pub fn pass(&mut self, graph: &Graph, value: Value) {
        let node = &graph[value];
        let published = match node.op {
            Op::Store(access, _) if access.is_plain() && access.scale.is_none() => &node.args[1..],
            Op::Load(_) | Op::ClassOf | Op::Lock(_) | Op::Unlock(_) | Op::Guard(..) | Op::If(_) | Op::Holds(_) => &[],
            Op::KeepAlive | Op::ConstructorFence | Op::Believe(..) => &[],
            _ => &node.args[..],
        };
        for &object in published {
            self.publish(object);
        }
        match node.op {
            Op::Store(access, _) if access.is_plain() => self.overwrite(graph, access, &node.args),
            op if op.writes().is_some() || op.is_safepoint() => {
                self.cells.retain(|cell| !op.outdates(cell.access.alias) || self.private.contains(&cell.base));
            }
            _ => {}
        }
        if node.op.is_allocation() {
            if self.private.len() == MAX_PRIVATE_OBJECTS {
                self.private.remove(0);
            }
            self.private.push(value);
        }
    }

    fn overwrite(&mut self, graph: &Graph, access: Access, args: &[Value]) {
        let index = if access.scale.is_some() { Some(args[1]) } else { None };
        let mut cells = std::mem::take(&mut self.cells);
        cells.retain(|cell| {
            let is_alike = cell.index == index && cell.access.kind == access.kind && cell.access.scale == access.scale;
            let is_beside = is_alike && cell.access.offset != access.offset;
            cell.access.alias != access.alias || is_beside || self.are_distinct(graph, cell.base, args[0])
        });
        self.cells = cells;
    }

    /// Keeps what holds on both paths.
    pub fn intersect(&mut self, other: &Memory) {
        // An object that loses a cell cannot stay private, or else that place would be taken for zero.
        let has_all_of = |these: &[Cell], those: &[Cell], object: Value| {
            those.iter().all(|cell| cell.base != object || these.contains(cell))
        };
        self.private.retain(|&mut object| {
            other.private.contains(&object)
                && has_all_of(&self.cells, &other.cells, object)
                && has_all_of(&other.cells, &self.cells, object)
        });
        self.cells.retain(|cell| other.cells.contains(cell));
    }

    /// The body has not been seen yet, and may publish anything.
    pub fn enter_loop(&mut self, writes: impl Fn(Alias) -> bool) {
        self.private.clear();
        self.cells.retain(|cell| !writes(cell.access.alias));
    }
}
