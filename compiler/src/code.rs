//! The compiler's output. `code.proto` explains each field but the relocations, which the server fills in.
//!
//! It holds no address of the VM's process, and depends only on whether a base is zero, or fits 32 bits.

use crate::facts::{Assumption, ClassId, Kind, MethodId, ObjectId, Symbol, VmDescription};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Code {
    pub machine_code: Vec<u8>,
    pub frame_size: u32,
    pub deopt_rescue_offset: u32,
    pub sites: Vec<Site>,
    pub relocations: Vec<Relocation>,
    pub values: Vec<DebugValue>,
    pub frames: Vec<Frame>,
    pub assumptions: Vec<Assumption>,
    pub methods: Vec<MethodId>,
    pub speculations: Vec<u8>,
    pub has_unsafe_access: bool,
    pub has_scoped_access: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stub {
    pub name: String,
    pub machine_code: Vec<u8>,
    pub frame_size: u32,
    pub sites: Vec<Site>,
    pub relocations: Vec<Relocation>,
}

/// An instruction that has zeros in place of an address, until [`crate::Compiler::relocate`] writes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Relocation {
    pub pc: u32,
    pub address: VmAddress,
}

/// An address that differs from one VM's process to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VmAddress {
    Of(Symbol),
    CardTable,
    /// What compressed class pointers are relative to.
    ClassBase,
    NegatedClassBase,
}

impl VmAddress {
    pub(crate) fn in_vm(self, vm: &VmDescription) -> u64 {
        match self {
            Self::Of(symbol) => vm.address_of(symbol),
            Self::CardTable => vm.heap.card_table,
            Self::ClassBase => vm.objects.class_base,
            Self::NegatedClassBase => vm.objects.class_base.wrapping_neg(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    pub pc: u32,
    pub kind: SiteKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SiteKind {
    Mark(Mark),
    JavaCall { method: MethodId, direct: bool, debug: DebugInfo },
    ForeignCall { target: ForeignTarget, debug: Option<DebugInfo> },
    Safepoint(DebugInfo),
    ImplicitException { dispatch: Option<u32>, debug: DebugInfo },
    ExceptionHandler { pad: u32 },
    ObjectPatch { object: ObjectId, narrow: bool },
    ClassPatch { class: ClassId, narrow: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    VerifiedEntry,
    UnverifiedEntry,
    OsrEntry,
    ExceptionHandlerEntry,
    DeoptHandlerEntry,
    DeoptMhHandlerEntry,
    FrameComplete,
    EntryBarrierPatch,
    InvokeInterface,
    InvokeVirtual,
    InvokeStatic,
    InvokeSpecial,
    InlineInvoke,
    PollFar,
    PollReturnFar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForeignTarget {
    Routine(Symbol),
    Stub(u32),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DebugInfo {
    pub frame: Option<u32>,
    pub references: Vec<Reference>,
    pub virtual_objects: Vec<VirtualObject>,
    /// Each register with its stack offset.
    pub saved_registers: Vec<(u8, u32)>,
}

/// An entry of an oop map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    pub place: Place,
    pub narrow: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Register(u8),
    Stack(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DebugValue {
    Dead,
    At { kind: Kind, place: Place, narrow: bool },
    Constant { kind: Kind, bits: i64 },
    Virtual(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub caller: Option<u32>,
    pub method: MethodId,
    pub bci: i32,
    pub resume: Resume,
    pub locals: Vec<u32>,
    pub stack: Vec<u32>,
    pub locks: Vec<Lock>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resume {
    Reexecute,
    InCall,
    Rethrow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lock {
    pub owner: u32,
    pub box_offset: u32,
    pub eliminated: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct VirtualObject {
    pub class: ClassId,
    pub values: Vec<u32>,
    pub is_box: bool,
}
