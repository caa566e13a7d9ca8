//! Code as a graph of JVMCI's Java objects, which HotSpot reads field by field.

use jitserver_proto::v1::assumption::Assumption;
use jitserver_proto::v1::frame::Resume;

use jitserver_proto::v1::value::Location;
use jitserver_proto::v1::{self as pb, Kind, patch};

use super::{Blob, DATA_ALIGNMENT, Role, jvmci_bci};
use crate::check::{CheckedSite, OopLocation, SiteKind};
use crate::isa::MAX_REGISTER_SIZE;
use crate::vm::natives::{wrap, wrap_object};
use crate::vm::object::type_char;
use crate::vm::peer::{Class, Field, Ref, Static};

macro_rules! object {
    ($class:ident { $($field:ident: $value:expr),* $(,)? }) => {
        Ref::object(Class::$class, &[$((Field::$field, u64::from($value))),*])
    };
}

struct Builder<'a, 's> {
    blob: &'a Blob<'a, 's>,
    /// The `JavaKind`s, by `Kind`.
    kinds: Vec<Ref>,
    /// The `ValueKind`s of a full and a compressed reference.
    widths: [Ref; 2],
    values: Vec<Ref>,
    frames: Vec<Ref>,
}

/// A `TargetDescription` and a `HotSpotCompiledCode`.
pub(super) fn build(blob: &Blob) -> (Ref, Ref) {
    let code = blob.code;
    let word_kind = Ref::from(Static::Anything);
    let kinds = (0..).map_while(|number| Kind::try_from(number).ok());
    let mut builder = Builder {
        blob,
        kinds: kinds.map(|kind| object!(Other { TypeChar: type_char(kind) })).collect(),
        widths: [object!(Other { PlatformKind: word_kind }), object!(Other {})],
        values: Vec::new(),
        frames: Vec::with_capacity(code.frames.len()),
    };
    builder.values = code.values.iter().map(|value| builder.value(value)).collect();
    for frame in &code.frames {
        builder.frames.push(builder.frame(frame));
    }
    let mut fields = vec![
        (Field::Sites, Ref::array_of(blob.sites.iter().map(|site| builder.site(site))).into()),
        (Field::TargetCodeSize, blob.machine_code.len() as u64),
        (Field::TotalFrameSize, code.frame_size.into()),
        (Field::DataSectionAlignment, DATA_ALIGNMENT.into()),
        (Field::DataSectionPatches, Ref::array::<Ref>(&[]).into()),
    ];
    match blob.role {
        Role::Stub(name) => {
            fields.push((Field::Name, name.map_or(Ref::NULL, |name| Ref::string(name.as_bytes())).into()))
        }
        Role::Method(task) => fields.extend([
            (Field::Method, wrap(Class::Method, task.method.ptr).into()),
            (Field::EntryBci, task.entry_bci() as u64),
            (Field::Id, task.id as u64),
            (Field::CompileState, task.state.0 as u64),
            (Field::HasUnsafeAccess, code.has_unsafe_access.into()),
            (Field::DeoptRescueSlot, object!(StackSlot { Offset: code.deopt_rescue_offset }).into()),
            (Field::Methods, Ref::array_of(code.methods.iter().map(|&id| builder.method(id))).into()),
            (Field::Assumptions, Ref::array_of(blob.assumptions.iter().map(|&it| builder.assumption(it))).into()),
        ]),
    }
    (object!(Other { Arch: object!(Other { WordKind: word_kind }) }), blob.compiled_code(fields))
}

fn register(number: u32) -> Ref {
    object!(Other { Number: number })
}

impl Builder<'_, '_> {
    fn class(&self, id: u32) -> Ref {
        wrap(Class::Type, self.blob.referents.classes[&id].ptr)
    }

    fn method(&self, id: u32) -> Ref {
        wrap(Class::Method, self.blob.referents.methods[&id].ptr)
    }

    fn object(&self, id: u32, narrow: bool) -> Ref {
        wrap_object(self.blob.referents.objects[&id].local, narrow)
    }

    fn assumption(&self, assumption: Assumption) -> Ref {
        match assumption {
            Assumption::LeafType(class) => object!(LeafType { Context: self.class(class) }),
            Assumption::ConcreteSubtype(pair) => {
                object!(ConcreteSubtype { Context: self.class(pair.context), Subtype: self.class(pair.subtype) })
            }
            Assumption::ConcreteMethod(key) => {
                object!(ConcreteMethod { Context: self.class(key.class), Impl: self.method(key.method) })
            }
            Assumption::NoFinalizableSubclass(class) => object!(NoFinalizableSubclass { Context: self.class(class) }),
            // Its field `methodHandle` has the name that later releases give to a method's handle.
            Assumption::CallSiteTarget(pair) => object!(CallSiteTargetValue {
                CallSite: self.object(pair.call_site, false),
                MetadataHandle: self.object(pair.target, false),
            }),
        }
    }

    fn site(&self, site: &CheckedSite) -> Ref {
        let pc = site.pc;
        match site.kind {
            SiteKind::Mark(mark) => {
                object!(Mark { PcOffset: pc, Id: object!(Integer { Value: self.blob.vm.marks.id(mark) }) })
            }
            SiteKind::JavaCall { method, is_direct, debug } => object!(Call {
                PcOffset: pc,
                Target: self.method(method),
                Direct: is_direct,
                DebugInfo: self.debug(debug),
            }),
            SiteKind::ForeignCall { target, debug } => object!(Call {
                PcOffset: pc,
                Target: object!(ForeignCallTarget { Address: self.blob.referents.target(target) }),
                DebugInfo: debug.map_or(Ref::NULL, |debug| self.debug(debug)),
            }),
            SiteKind::Safepoint(debug) => {
                object!(Infopoint { PcOffset: pc, Reason: Ref::from(Static::Safepoint), DebugInfo: self.debug(debug) })
            }
            SiteKind::ImplicitException { dispatch: None, debug } => object!(Infopoint {
                PcOffset: pc,
                Reason: Ref::from(Static::ImplicitException),
                DebugInfo: self.debug(debug),
            }),
            SiteKind::ImplicitException { dispatch: Some(dispatch), debug } => object!(ImplicitExceptionDispatch {
                PcOffset: pc,
                Reason: Ref::from(Static::ImplicitException),
                DebugInfo: self.debug(debug),
                DispatchOffset: dispatch,
            }),
            SiteKind::ExceptionHandler(handler) => object!(ExceptionHandler { PcOffset: pc, HandlerPos: handler }),
            SiteKind::Patch { constant, narrow } => {
                let constant = match constant {
                    patch::Constant::Object(id) => self.object(id, narrow),
                    patch::Constant::Class(id) => {
                        object!(MetaspaceConstant { MetaspaceObject: self.class(id), Compressed: narrow })
                    }
                };
                object!(DataPatch { PcOffset: pc, Reference: object!(ConstantReference { Constant: constant }) })
            }
        }
    }

    fn debug(&self, debug: &pb::DebugInfo) -> Ref {
        let references = debug.references.iter().map(|&entry| OopLocation::from(entry));
        let location = |reference: OopLocation| match reference.on_stack {
            true => object!(Other { Offset: reference.position }),
            false => object!(Other { Reg: register(reference.position) }),
        };
        let map = object!(ReferenceMap {
            Objects: Ref::array_of(references.clone().map(location)),
            DerivedBase: Ref::array_of(references.clone().map(|_| Ref::NULL)),
            SizeInBytes: Ref::array_of(references.map(OopLocation::size)),
            MaxRegisterSize: MAX_REGISTER_SIZE,
        });
        let saved = match debug.saved_registers.is_empty() {
            true => Ref::NULL,
            false => object!(Other {
                Registers: Ref::array_of(debug.saved_registers.iter().map(|&number| register(number))),
                Slots: Ref::array_of(debug.saved_offsets.iter().map(|offset| offset / 8)),
            }),
        };
        let virtual_object = |(id, object): (usize, &pb::VirtualObject)| {
            object!(VirtualObject {
                Id: id as u64,
                Type: self.class(object.class),
                Values: Ref::array_of(object.values.iter().map(|&index| self.values[index as usize])),
                SlotKinds: Ref::array_of(object.values.iter().map(|&index| self.kind(index))),
                IsAutoBox: object.is_box,
            })
        };
        let virtual_objects = match debug.virtual_objects.is_empty() {
            true => Ref::NULL,
            false => Ref::array_of(debug.virtual_objects.iter().enumerate().map(virtual_object)),
        };
        object!(Other {
            BytecodePosition: debug.frame.map_or(Ref::NULL, |index| self.frames[index as usize]),
            ReferenceMap: map,
            CalleeSaveInfo: saved,
            VirtualObjectMapping: virtual_objects,
        })
    }

    fn kind(&self, value: u32) -> Ref {
        self.kinds[self.blob.code.values[value as usize].kind() as usize]
    }

    fn frame(&self, frame: &pb::Frame) -> Ref {
        let slots = || frame.locals.iter().chain(&frame.stack).copied();
        let lock = |lock: &pb::frame::Lock| {
            object!(StackLockValue {
                Owner: self.values[lock.owner as usize],
                Slot: object!(StackSlot { Offset: lock.box_offset }),
                Eliminated: lock.eliminated,
            })
        };
        let values: Vec<_> =
            slots().map(|index| self.values[index as usize]).chain(frame.locks.iter().map(lock)).collect();
        let kinds: Vec<_> = slots().map(|index| self.kind(index)).collect();
        object!(BytecodeFrame {
            Values: Ref::array(&values),
            SlotKinds: Ref::array(&kinds),
            Caller: frame.caller.map_or(Ref::NULL, |index| self.frames[index as usize]),
            Method: self.method(frame.method),
            Bci: jvmci_bci(frame.bci) as u32,
            NumLocals: frame.locals.len() as u64,
            NumStack: frame.stack.len() as u64,
            NumLocks: frame.locks.len() as u64,
            DuringCall: frame.resume() == Resume::InCall,
            RethrowException: frame.resume() == Resume::Rethrow,
        })
    }

    fn value(&self, value: &pb::Value) -> Ref {
        let (kind, width) = (value.kind(), self.widths[usize::from(value.narrow)]);
        match value.location {
            None => Static::Illegal.into(),
            Some(Location::Register(number)) => object!(RegisterValue { Reg: register(number), ValueKind: width }),
            Some(Location::StackOffset(offset)) => object!(StackSlot { Offset: offset, ValueKind: width }),
            Some(Location::Constant(0)) if kind == Kind::Object => Static::NullPointer.into(),
            Some(Location::Constant(id)) if kind == Kind::Object => self.object(id as u32, false),
            Some(Location::Constant(bits)) => {
                object!(PrimitiveConstant { Kind: self.kinds[kind as usize], Primitive: bits as u64 })
            }
            Some(Location::VirtualObject(index)) => object!(VirtualObject { Id: index }),
        }
    }
}
