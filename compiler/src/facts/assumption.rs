//! What code takes to stay true. The VM throws the code away once it is not.

use super::{ClassId, Constant, MethodId, ObjectId, ValueKey};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Assumption {
    LeafType(ClassId),
    ConcreteSubtype {
        context: ClassId,
        subtype: ClassId,
    },
    ConcreteMethod {
        context: ClassId,
        method: MethodId,
    },
    NoFinalizableSubclass(ClassId),
    CallSiteTarget {
        call_site: ObjectId,
        target: ObjectId,
    },
    /// Unlike the others, it is checked only as the code is installed.
    Value {
        key: ValueKey,
        value: Constant,
    },
}
