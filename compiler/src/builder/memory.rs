//! What a path knows of the heap's contents.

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
        let is_same =
            |cell: &&Cell| (cell.base, cell.index, cell.access) == (address[0], address.get(1).copied(), access);
        self.cells.iter().rev().find(is_same).map(|cell| cell.content)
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
            self.publish(oldest.base);
        }
        self.cells.push(Cell { access, base: address[0], index: address.get(1).copied(), content });
    }

    pub fn are_distinct(&self, graph: &Graph, a: Value, b: Value) -> bool {
        let is_older = |value: Value| matches!(graph[value].op, Op::Constant(_) | Op::Object(_) | Op::Parameter(_));
        let is_apart = |new: Value, other: Value| {
            self.private.contains(&new)
                || graph[new].op.is_allocation() && (graph[other].op.is_allocation() || is_older(other))
        };
        a != b && (is_apart(a, b) || is_apart(b, a) || graph.is_constant(a) && graph.is_constant(b))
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
        published.iter().for_each(|&object| self.publish(object));
        match node.op {
            Op::Store(access, _) if access.is_plain() => self.overwrite(graph, access, &node.args),
            op if op.writes().is_some() || op.is_safepoint() => {
                self.cells.retain(|cell| !op.outdates(cell.access.alias) || self.private.contains(&cell.base));
            }
            _ => {}
        }
        if graph[value].op.is_allocation() {
            if self.private.len() == MAX_PRIVATE_OBJECTS {
                self.private.remove(0);
            }
            self.private.push(value);
        }
    }

    fn overwrite(&mut self, graph: &Graph, access: Access, args: &[Value]) {
        let index = access.scale.map(|_| args[1]);
        let mut cells = std::mem::take(&mut self.cells);
        cells.retain(|cell| {
            let is_beside = (cell.index, cell.access.kind, cell.access.scale) == (index, access.kind, access.scale)
                && cell.access.offset != access.offset;
            cell.access.alias != access.alias || is_beside || self.are_distinct(graph, cell.base, args[0])
        });
        self.cells = cells;
    }

    pub fn intersect(&mut self, other: &Memory) {
        self.private.retain(|object| other.private.contains(object));
        for (these, those) in [(&self.cells, &other.cells), (&other.cells, &self.cells)] {
            let lost = these.iter().filter(|cell| self.private.contains(&cell.base) && !those.contains(cell));
            let lost: SmallVec<[Value; 4]> = lost.map(|cell| cell.base).collect();
            self.private.retain(|object| !lost.contains(object));
        }
        self.cells.retain(|cell| other.cells.contains(cell));
    }

    pub fn enter_loop(&mut self, writes: impl Fn(Alias) -> bool) {
        self.private.clear();
        self.cells.retain(|cell| !writes(cell.access.alias));
    }
}
