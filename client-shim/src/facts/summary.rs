//! As much of a fact as the prefetch needs to go on from it.

use std::sync::Arc;

use jitserver_common::ids::{ClassId, MethodId, ObjectId};
use jitserver_proto::v1::Kind;

use super::outline::Outline;
use crate::access::Access;
use crate::ids::Ids;

#[derive(Clone)]
pub(super) enum FactSummary {
    /// The fact leads nowhere.
    Nothing,
    Unresolved,
    Class(ClassId),
    Method(MethodId),
    Object(ObjectId),
    Call(CallSummary),
    Field(FieldSummary),
    MethodTraits(MethodTraits),
    ObjectTraits {
        class: ClassId,
        target_method: Option<MethodId>,
    },
    Body(Arc<Outline>),
}

#[derive(Clone, Copy)]
pub(super) struct CallSummary {
    pub method: MethodId,
    pub appendix: Option<ObjectId>,
    pub named_class: Option<ClassId>,
}

#[derive(Clone, Copy)]
pub(super) struct FieldSummary {
    pub holder: ClassId,
    pub offset: u32,
    pub kind: Kind,
    pub is_constant: bool,
}

#[derive(Clone, Copy)]
pub(super) struct MethodTraits {
    pub holder: ClassId,
    pub access: Access,
    pub code_size: u32,
    pub force_inline: bool,
    pub dont_inline: bool,
    pub statically_bound: bool,
    pub is_constructor: bool,
}

impl FactSummary {
    /// False if it leads to a dead id. The server has dropped the fact then, and the prefetch could not go on from it.
    pub fn is_alive(&self, ids: &Ids) -> bool {
        match *self {
            Self::Nothing | Self::Unresolved => true,
            Self::Class(class) => ids.has(class),
            Self::Method(method) => ids.has(method),
            Self::Object(object) => ids.has(object),
            Self::Call(CallSummary { method, appendix, named_class }) => {
                ids.has(method) && appendix.is_none_or(|id| ids.has(id)) && named_class.is_none_or(|id| ids.has(id))
            }
            Self::ObjectTraits { class, target_method } => ids.has(class) && target_method.is_none_or(|id| ids.has(id)),
            // A holder and a pool live for as long as what the fact is about.
            Self::Field(_) | Self::MethodTraits(_) | Self::Body(_) => true,
        }
    }
}
