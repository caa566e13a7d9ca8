//! The records that facts carry.

use std::sync::Arc;

use super::{ClassId, Kind, MethodId, ObjectId, PoolId};

/// A class file's access flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AccessFlags(pub u16);

impl AccessFlags {
    pub const INTERFACE: u16 = 0x200;

    pub fn is_private(self) -> bool {
        self.0 & 0x2 != 0
    }
    pub fn is_static(self) -> bool {
        self.0 & 0x8 != 0
    }
    pub fn is_final(self) -> bool {
        self.0 & 0x10 != 0
    }
    pub fn is_synchronized(self) -> bool {
        self.0 & 0x20 != 0
    }
    pub fn is_volatile(self) -> bool {
        self.0 & 0x40 != 0
    }
    pub fn is_native(self) -> bool {
        self.0 & 0x100 != 0
    }
    pub fn is_interface(self) -> bool {
        self.0 & Self::INTERFACE != 0
    }
    pub fn is_abstract(self) -> bool {
        self.0 & 0x400 != 0
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ClassInfo {
    pub id: ClassId,
    pub name: Box<str>,
    pub flags: AccessFlags,
    pub is_jdk: bool,
    pub is_hidden: bool,
    pub is_record: bool,
    pub superclass: Option<ClassId>,
    pub supertypes: Box<[ClassId]>,
    pub secondary_super_count: u32,
    pub element_kind: Kind,
    pub element_class: Option<ClassId>,
    pub instance_size: u32,
    pub slow_allocation: bool,
    pub has_finalizer: bool,
    pub super_check_offset: u32,
    pub hash_slot: u32,
}

impl ClassInfo {
    pub fn is_array(&self) -> bool {
        self.element_kind != Kind::Void
    }

    pub fn is_subtype_of(&self, other: ClassId) -> bool {
        self.id == other || self.supertypes.contains(&other)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct MethodInfo {
    pub id: MethodId,
    pub holder: ClassId,
    pub name: Box<str>,
    pub descriptor: Box<str>,
    pub flags: AccessFlags,
    pub code_size: u32,
    pub vtable_index: Option<u32>,
    pub itable_index: Option<u32>,
    pub force_inline: bool,
    pub dont_inline: bool,
    pub intrinsic_candidate: bool,
    pub caller_sensitive: bool,
    pub reserved_stack_access: bool,
    pub changes_current_thread: bool,
    pub scoped: bool,
    pub blackhole: bool,
    pub intrinsic_disabled: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    /// Apart from the rest, so that equal bodies can be stored once.
    pub bytecode: Arc<Bytecode>,
    pub pool: PoolId,
    pub parameter_classes: Box<[Option<ClassId>]>,
}

/// The part of a method that holds no ids.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bytecode {
    pub code: Box<[u8]>,
    pub max_locals: u16,
    pub max_stack: u32,
    pub handlers: Box<[Handler]>,
    pub class_file_version: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handler {
    pub start: u16,
    pub end: u16,
    pub handler: u16,
    pub catch_type: u16,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub invocations: u64,
    /// By rising bci.
    pub records: Box<[ProfileRecord]>,
    pub decompilations: u32,
    pub compiled_size: u32,
    pub not_inlinable: bool,
    pub must_inline: bool,
}

impl Profile {
    pub fn at(&self, bci: u32) -> Option<&ProfileRecord> {
        self.records.binary_search_by_key(&bci, |record| record.bci).ok().map(|index| &self.records[index])
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProfileRecord {
    pub bci: u32,
    pub counts: Vec<u32>,
    /// Each class with its count.
    pub classes: Vec<(ClassId, u32)>,
    pub null_seen: bool,
    pub exception_seen: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub holder: ClassId,
    pub offset: u32,
    pub kind: Kind,
    pub flags: AccessFlags,
    pub stable: bool,
    pub name: Arc<str>,
    pub class: Option<ClassId>,
    pub dimensions: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hierarchy {
    pub is_leaf: bool,
    pub concrete_subtype: Option<ClassId>,
    pub implementer: Option<ClassId>,
    pub has_finalizable_subclass: bool,
    pub most_secondary_supers: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Link {
    Unresolved,
    Class(ClassId),
    Field(Field),
    Call(CallLink),
    Constant(Constant),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallLink {
    pub method: MethodId,
    pub appendix: Option<ObjectId>,
    pub named_class: Option<ClassId>,
    pub return_class: Option<ClassId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    pub kind: Kind,
    /// An integer, the raw bits of a float or double, or an object's id (0 for null).
    pub bits: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObjectInfo {
    pub class: ClassId,
    pub array_length: u32,
    pub mirrored_class: Option<ClassId>,
    pub target_method: Option<MethodId>,
}
