//! The questions that the compiler asks about a VM, and their answers. `facts.proto` explains each field.

mod assumption;
mod descriptor;
mod mentions;
mod reader;
mod records;
mod symbol;
mod text;
mod vm;

use std::sync::Arc;

pub use assumption::Assumption;
pub use jitserver_common::ids::{AnyId, ClassId, MethodId, ObjectId, PoolId};
pub use mentions::visit_ids;
pub(crate) use reader::{FactReader, Need};
pub use records::*;
pub use symbol::Symbol;
pub use text::fact_as_text;
pub use vm::*;

/// The compiler's only view of the VM.
pub trait Frontend {
    /// Answers at once, with `None` for a fact that is missing. Within a compilation an answer never changes.
    fn fact(&self, query: &Query) -> Option<Fact>;

    /// Asked after each stage.
    fn interrupts(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Query {
    Class(ClassId),
    Method(MethodId),
    Object(ObjectId),
    Body(MethodId),
    Profile(MethodId),
    Fields(ClassId),
    Initialized(ClassId),
    Hierarchy(ClassId),
    Mirror(ClassId),
    Link(LinkKey),
    Dispatch(ClassId, MethodId),
    UniqueMethod(ClassId, MethodId),
    Value(ValueKey),
}

/// The answer to the query of the same name. Cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    Class(Arc<ClassInfo>),
    Method(Arc<MethodInfo>),
    Object(ObjectInfo),
    Body(Arc<Body>),
    Profile(Arc<Profile>),
    Fields(Arc<[Field]>),
    Initialized(bool),
    Hierarchy(Hierarchy),
    Mirror(ObjectId),
    Link(Link),
    Dispatch(Option<MethodId>),
    UniqueMethod(Option<MethodId>),
    Value(Option<Constant>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LinkKey {
    pub pool: PoolId,
    pub opcode: u8,
    pub operand: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ValueKey {
    pub base: ValueBase,
    pub offset: u32,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ValueBase {
    Static(ClassId),
    Object(ObjectId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Void,
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Object,
}
