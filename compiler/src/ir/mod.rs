//! The intermediate representation: SSA on a reducible control-flow graph, with nodes in the order that they run.
//!
//! Constants and virtual objects belong to no block. A block with several successors is the only predecessor of each,
//! and a loop header's first predecessor is its only one from outside. `verify` lists the other rules.

mod belief;
mod cfg;
mod condition;
mod effects;
mod handlers;
mod inlined;
mod memory;
mod op;
mod stamp;
mod state;
mod text;
mod trap;
mod vector;
mod verify;

use std::ops::{Index, IndexMut};

pub use belief::*;
pub use cfg::Cfg;
pub use condition::*;
pub use handlers::*;
pub use inlined::Inlined;
pub use memory::*;
pub use op::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
pub use stamp::Stamp;
pub use state::*;
#[cfg(test)]
pub use text::parse_graph;
pub use trap::*;
pub use vector::*;
pub use verify::{verify, verify_anchors};

use crate::facts::{Kind, ObjectId};

macro_rules! entities {
    ($($name:ident indexes $field:ident of $data:ty;)*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);

        impl $name {
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$name> for Graph {
            type Output = $data;

            fn index(&self, id: $name) -> &$data {
                &self.$field[id.index()]
            }
        }

        impl IndexMut<$name> for Graph {
            fn index_mut(&mut self, id: $name) -> &mut $data {
                &mut self.$field[id.index()]
            }
        }
    )*};
}
entities! {
    Value indexes nodes of Node;
    Block indexes blocks of BlockData;
    StateId indexes states of FrameState;
}

impl Block {
    pub const ENTRY: Block = Block(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    Int,
    /// Also an address that no safepoint can spoil, such as one that `Unsafe` was given.
    Long,
    Float,
    Double,
    /// A full-width reference.
    Ref,
    /// A compressed reference.
    Narrow,
    /// An address in a class, or zero. It is valid while the object lives from which it was read.
    Class,
    /// An address that is valid up to the next safepoint: in an object, of a method, or of the thread.
    Raw,
    Vector(VectorType),
}

impl Ty {
    pub fn of(kind: Kind) -> Ty {
        match kind {
            Kind::Void => Ty::Void,
            Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short | Kind::Int => Ty::Int,
            Kind::Long => Ty::Long,
            Kind::Float => Ty::Float,
            Kind::Double => Ty::Double,
            Kind::Object => Ty::Ref,
        }
    }

    pub fn kind(self) -> Kind {
        match self {
            Ty::Void | Ty::Vector(_) => Kind::Void,
            Ty::Int => Kind::Int,
            Ty::Long | Ty::Class | Ty::Raw => Kind::Long,
            Ty::Float => Kind::Float,
            Ty::Double => Kind::Double,
            Ty::Ref | Ty::Narrow => Kind::Object,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Ty::Float | Ty::Double)
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Ty::Vector(_))
    }

    /// The collector must know where it is.
    pub fn is_reference(self) -> bool {
        matches!(self, Ty::Ref | Ty::Narrow)
    }

    pub fn is_address(self) -> bool {
        matches!(self, Ty::Class | Ty::Raw)
    }

    pub fn bits(self) -> u32 {
        match self {
            Ty::Int | Ty::Float | Ty::Narrow => 32,
            Ty::Vector(vector) => vector.bytes() * u8::BITS,
            _ => 64,
        }
    }
}

pub type Args = SmallVec<[Value; 4]>;

#[derive(Clone)]
pub struct Node {
    pub op: Op,
    pub ty: Ty,
    pub args: Args,
    /// Where the interpreter would take over.
    pub state: Option<StateId>,
    pub block: Block,
    /// What holds of the result wherever it is used.
    pub stamp: Stamp,
    /// The stamp may rest on any test that dominates this block, so the node must stay below it.
    pub proven_in: Block,
}

#[derive(Clone, Default)]
pub struct BlockData {
    pub phis: Vec<Value>,
    /// The last one is the terminator.
    pub body: Vec<Value>,
    pub predecessors: SmallVec<[Block; 2]>,
    /// Each with the probability of going there.
    pub successors: SmallVec<[(Block, f32); 2]>,
    /// It is the header of a loop that needs no poll.
    pub heads_short_loop: bool,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub blocks: Vec<BlockData>,
    pub states: Vec<FrameState>,
    /// For each [`Op::Table`], the successor to take for each index.
    pub tables: Vec<Vec<u32>>,
    constants: FxHashMap<(Op, Ty), Value>,
}

impl Graph {
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default());
        Block::new(self.blocks.len() - 1)
    }

    pub fn add_edge(&mut self, from: Block, to: Block, probability: f32) {
        self[from].successors.push((to, probability));
        self[to].predecessors.push(from);
    }

    /// The caller puts it into the block.
    pub fn add_node(&mut self, block: Block, op: Op, ty: Ty, args: &[Value]) -> Value {
        let args = Args::from_slice(args);
        let stamp = Stamp::any(ty);
        self.nodes.push(Node { op, ty, args, state: None, block, stamp, proven_in: block });
        Value::new(self.nodes.len() - 1)
    }

    /// For a node that moves up to a dominator, where nothing is known of it.
    pub fn lift(&mut self, value: Value, block: Block) {
        let node = &mut self[value];
        node.block = block;
        node.proven_in = block;
        node.stamp = Stamp::any(node.ty);
    }

    pub fn add_state(&mut self, state: FrameState) -> StateId {
        self.states.push(state);
        StateId::new(self.states.len() - 1)
    }

    /// Equal constants are one value.
    pub fn intern(&mut self, op: Op, ty: Ty) -> Value {
        if let Some(&value) = self.constants.get(&(op, ty)) {
            return value;
        }
        let value = self.add_node(Block::ENTRY, op, ty, &[]);
        self[value].stamp = Stamp::of_constant(op, ty);
        self.constants.insert((op, ty), value);
        value
    }

    pub fn constant(&mut self, ty: Ty, bits: i64) -> Value {
        assert!(!ty.is_reference() || bits == 0, "no number is an object");
        let bits = match ty {
            Ty::Int => i64::from(bits as i32),
            Ty::Float => i64::from(bits as u32),
            _ => bits,
        };
        self.intern(Op::Constant(bits), ty)
    }

    /// The bits of a constant number, or 0 for null.
    pub fn bits(&self, value: Value) -> Option<i64> {
        match self[value].op {
            Op::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn object(&self, value: Value) -> Option<ObjectId> {
        match self[value].op {
            Op::Object(id) => Some(id),
            _ => None,
        }
    }

    pub fn is_constant(&self, value: Value) -> bool {
        self[value].op.is_constant()
    }

    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + '_ {
        self[block].successors.iter().map(|&(successor, _)| successor)
    }

    pub fn terminator(&self, block: Block) -> Value {
        *self[block].body.last().expect("a finished block has a terminator")
    }

    /// Which argument of `to`'s phis comes from `from`.
    pub fn predecessor_index(&self, from: Block, to: Block) -> usize {
        self[to].predecessors.iter().position(|&block| block == from).expect("an edge is listed at both ends")
    }

    /// The nodes of all blocks.
    pub fn placed(&self) -> impl Iterator<Item = Value> + '_ {
        self.blocks.iter().flat_map(|block| block.phis.iter().chain(&block.body)).copied()
    }

    /// Makes every user of a value use `replacement(value)`.
    pub fn substitute(&mut self, replacement: impl Fn(Value) -> Value) {
        let arguments = self.nodes.iter_mut().flat_map(|node| &mut node.args);
        let slots = self.states.iter_mut().flat_map(|state| state.slots.iter_mut().flatten());
        for value in arguments.chain(slots) {
            *value = replacement(*value);
        }
    }
}
