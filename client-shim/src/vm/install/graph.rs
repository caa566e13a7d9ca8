//! Code as a graph of JVMCI's Java objects, which HotSpot reads field by field.

use jitserver_common::ids::{ClassId, MethodId, ObjectId};
use jitserver_proto::v1::assumption::Assumption;
use jitserver_proto::v1::frame::Resume;

use jitserver_proto::v1::value::Location;
use jitserver_proto::v1::{self as pb, Kind, patch};

use super::{Blob, DATA_ALIGNMENT, Role, jvmci_bci};
use crate::check::{CheckedSite, OopLocation, SiteKind};
use crate::id_numbers::FromMessage;
use crate::isa::MAX_REGISTER_SIZE;
use crate::vm::native_call::wrap;
use crate::vm::object::type_char;
use crate::vm::peer::{Class, Field, Frame, Ref, Static, Word};

macro_rules! object {
    ($arena:expr, $class:ident { $($field:ident: $value:expr),* $(,)? }) => {
        $arena.object(Class::$class, &[$((Field::$field, Word::from($value))),*])
    };
}

struct Builder<'a, 's> {
    blob: &'a Blob<'a, 's>,
    arena: &'s Frame,
    /// The `JavaKind`s, by `Kind`.
    kinds: Vec<Ref<'s>>,
    /// The `ValueKind`s of a full and a compressed reference.
    widths: [Ref<'s>; 2],
    values: Vec<Ref<'s>>,
    frames: Vec<Ref<'s>>,
}

/// A `TargetDescription` and a `HotSpotCompiledCode`.
pub(super) fn build<'s>(blob: &Blob<'_, 's>) -> (Ref<'s>, Ref<'s>) {
    let arena = blob.scope.frame();
    let code = blob.code;
    let word_kind = Ref::from(Static::Anything);
    let kinds = (0..).map_while(|number| Kind::try_from(number).ok());
    let mut builder = Builder {
        blob,
        arena,
        kinds: kinds.map(|kind| object!(arena, Other { TypeChar: type_char(kind) })).collect(),
        widths: [object!(arena, Other { PlatformKind: word_kind }), object!(arena, Other {})],
        values: Vec::new(),
        frames: Vec::with_capacity(code.frames.len()),
    };
    builder.values = code.values.iter().map(|value| builder.value(value)).collect();
    for frame in &code.frames {
        builder.frames.push(builder.frame(frame));
    }
    let mut fields = vec![
        (Field::Sites, arena.array_of(blob.sites.iter().map(|site| builder.site(site))).into()),
        (Field::TargetCodeSize, blob.machine_code.len().into()),
        (Field::TotalFrameSize, code.frame_size.into()),
        (Field::DataSectionAlignment, DATA_ALIGNMENT.into()),
        (Field::DataSectionPatches, arena.array::<Ref>(&[]).into()),
    ];
    match blob.role {
        Role::Stub(name) => {
            fields.push((Field::Name, name.map_or(Ref::NULL, |name| arena.string(name.as_bytes())).into()))
        }
        Role::Method(task) => fields.extend([
            (Field::Method, wrap(arena, Class::Method, task.method.address()).into()),
            (Field::EntryBci, (task.entry_bci() as u64).into()),
            (Field::Id, (task.id as u64).into()),
            (Field::CompileState, task.state.address().into()),
            (Field::HasUnsafeAccess, code.has_unsafe_access.into()),
            (Field::DeoptRescueSlot, object!(arena, StackSlot { Offset: code.deopt_rescue_offset }).into()),
            (
                Field::Methods,
                arena.array_of(code.methods.iter().map(|&id| builder.method(MethodId::checked(id)))).into(),
            ),
            (Field::Assumptions, arena.array_of(blob.assumptions.iter().map(|&it| builder.assumption(it))).into()),
        ]),
    }
    (object!(arena, Other { Arch: object!(arena, Other { WordKind: word_kind }) }), blob.compiled_code(fields))
}

impl<'s> Builder<'_, 's> {
    fn register(&self, number: u32) -> Ref<'s> {
        object!(self.arena, Other { Number: number })
    }

    fn class(&self, id: ClassId) -> Ref<'s> {
        wrap(self.arena, Class::Type, self.blob.referents.classes[&id].address())
    }

    fn method(&self, id: MethodId) -> Ref<'s> {
        wrap(self.arena, Class::Method, self.blob.referents.methods[&id].address())
    }

    fn object(&self, id: ObjectId, narrow: bool) -> Ref<'s> {
        self.blob.referents.objects[&id].wrap(narrow)
    }

    fn assumption(&self, assumption: Assumption) -> Ref<'s> {
        match assumption {
            Assumption::LeafType(class) => {
                object!(self.arena, LeafType { Context: self.class(ClassId::checked(class)) })
            }
            Assumption::ConcreteSubtype(pair) => {
                object!(
                    self.arena,
                    ConcreteSubtype {
                        Context: self.class(ClassId::checked(pair.context)),
                        Subtype: self.class(ClassId::checked(pair.subtype))
                    }
                )
            }
            Assumption::ConcreteMethod(key) => {
                object!(
                    self.arena,
                    ConcreteMethod {
                        Context: self.class(ClassId::checked(key.class)),
                        Impl: self.method(MethodId::checked(key.method))
                    }
                )
            }
            Assumption::NoFinalizableSubclass(class) => {
                object!(self.arena, NoFinalizableSubclass { Context: self.class(ClassId::checked(class)) })
            }
            // Its field `methodHandle` has the name that later releases give to a method's handle.
            Assumption::CallSiteTarget(pair) => object!(
                self.arena,
                CallSiteTargetValue {
                    CallSite: self.object(ObjectId::checked(pair.call_site), false),
                    MetadataHandle: self.object(ObjectId::checked(pair.target), false),
                }
            ),
        }
    }

    fn site(&self, site: &CheckedSite) -> Ref<'s> {
        let pc = site.pc;
        match site.kind {
            SiteKind::Mark(mark) => {
                object!(
                    self.arena,
                    Mark {
                        PcOffset: pc,
                        Id: object!(self.arena, Integer { Value: self.blob.scope.vm.marks.id(mark) })
                    }
                )
            }
            SiteKind::JavaCall { method, is_direct, debug } => object!(
                self.arena,
                Call { PcOffset: pc, Target: self.method(method), Direct: is_direct, DebugInfo: self.debug(debug) }
            ),
            SiteKind::ForeignCall { target, debug } => object!(
                self.arena,
                Call {
                    PcOffset: pc,
                    Target: object!(self.arena, ForeignCallTarget { Address: self.blob.referents.target(target) }),
                    DebugInfo: debug.map_or(Ref::NULL, |debug| self.debug(debug)),
                }
            ),
            SiteKind::Safepoint(debug) => {
                object!(
                    self.arena,
                    Infopoint { PcOffset: pc, Reason: Ref::from(Static::Safepoint), DebugInfo: self.debug(debug) }
                )
            }
            SiteKind::ImplicitException { dispatch: None, debug } => object!(
                self.arena,
                Infopoint { PcOffset: pc, Reason: Ref::from(Static::ImplicitException), DebugInfo: self.debug(debug) }
            ),
            SiteKind::ImplicitException { dispatch: Some(dispatch), debug } => object!(
                self.arena,
                ImplicitExceptionDispatch {
                    PcOffset: pc,
                    Reason: Ref::from(Static::ImplicitException),
                    DebugInfo: self.debug(debug),
                    DispatchOffset: dispatch,
                }
            ),
            SiteKind::ExceptionHandler(handler) => {
                object!(self.arena, ExceptionHandler { PcOffset: pc, HandlerPos: handler })
            }
            SiteKind::Patch { constant, narrow } => {
                let constant = match constant {
                    patch::Constant::Object(id) => self.object(ObjectId::checked(id), narrow),
                    patch::Constant::Class(id) => {
                        object!(
                            self.arena,
                            MetaspaceConstant { MetaspaceObject: self.class(ClassId::checked(id)), Compressed: narrow }
                        )
                    }
                };
                object!(
                    self.arena,
                    DataPatch {
                        PcOffset: pc,
                        Reference: object!(self.arena, ConstantReference { Constant: constant })
                    }
                )
            }
        }
    }

    fn debug(&self, debug: &pb::DebugInfo) -> Ref<'s> {
        let references = debug.references.iter().map(|&entry| OopLocation::from(entry));
        let location = |reference: OopLocation| match reference.on_stack {
            true => object!(self.arena, Other { Offset: reference.position }),
            false => object!(self.arena, Other { Reg: self.register(reference.position) }),
        };
        let map = object!(
            self.arena,
            ReferenceMap {
                Objects: self.arena.array_of(references.clone().map(location)),
                DerivedBase: self.arena.array_of(references.clone().map(|_| Ref::NULL)),
                SizeInBytes: self.arena.array_of(references.map(OopLocation::size)),
                MaxRegisterSize: MAX_REGISTER_SIZE,
            }
        );
        let saved = match debug.saved_registers.is_empty() {
            true => Ref::NULL,
            false => object!(
                self.arena,
                Other {
                    Registers: self.arena.array_of(debug.saved_registers.iter().map(|&number| self.register(number))),
                    Slots: self.arena.array_of(debug.saved_offsets.iter().map(|offset| offset / 8)),
                }
            ),
        };
        let virtual_object = |(id, object): (usize, &pb::VirtualObject)| {
            object!(
                self.arena,
                VirtualObject {
                    Id: id as u64,
                    Type: self.class(ClassId::checked(object.class)),
                    Values: self.arena.array_of(object.values.iter().map(|&index| self.values[index as usize])),
                    SlotKinds: self.arena.array_of(object.values.iter().map(|&index| self.kind(index))),
                    IsAutoBox: object.is_box,
                }
            )
        };
        let virtual_objects = match debug.virtual_objects.is_empty() {
            true => Ref::NULL,
            false => self.arena.array_of(debug.virtual_objects.iter().enumerate().map(virtual_object)),
        };
        object!(
            self.arena,
            Other {
                BytecodePosition: debug.frame.map_or(Ref::NULL, |index| self.frames[index as usize]),
                ReferenceMap: map,
                CalleeSaveInfo: saved,
                VirtualObjectMapping: virtual_objects,
            }
        )
    }

    fn kind(&self, value: u32) -> Ref<'s> {
        self.kinds[self.blob.code.values[value as usize].kind() as usize]
    }

    fn frame(&self, frame: &pb::Frame) -> Ref<'s> {
        let slots = || frame.locals.iter().chain(&frame.stack).copied();
        let lock = |lock: &pb::frame::Lock| {
            object!(
                self.arena,
                StackLockValue {
                    Owner: self.values[lock.owner as usize],
                    Slot: object!(self.arena, StackSlot { Offset: lock.box_offset }),
                    Eliminated: lock.eliminated,
                }
            )
        };
        let values: Vec<_> =
            slots().map(|index| self.values[index as usize]).chain(frame.locks.iter().map(lock)).collect();
        let kinds: Vec<_> = slots().map(|index| self.kind(index)).collect();
        object!(
            self.arena,
            BytecodeFrame {
                Values: self.arena.array(&values),
                SlotKinds: self.arena.array(&kinds),
                Caller: frame.caller.map_or(Ref::NULL, |index| self.frames[index as usize]),
                Method: self.method(MethodId::checked(frame.method)),
                Bci: jvmci_bci(frame.bci) as u32,
                NumLocals: frame.locals.len() as u64,
                NumStack: frame.stack.len() as u64,
                NumLocks: frame.locks.len() as u64,
                DuringCall: frame.resume() == Resume::InCall,
                RethrowException: frame.resume() == Resume::Rethrow,
            }
        )
    }

    fn value(&self, value: &pb::Value) -> Ref<'s> {
        let kind = value.kind();
        let width = self.widths[usize::from(value.narrow)];
        match value.location {
            None => Static::Illegal.into(),
            Some(Location::Register(number)) => {
                object!(self.arena, RegisterValue { Reg: self.register(number), ValueKind: width })
            }
            Some(Location::StackOffset(offset)) => object!(self.arena, StackSlot { Offset: offset, ValueKind: width }),
            Some(Location::Constant(0)) if kind == Kind::Object => Static::NullPointer.into(),
            Some(Location::Constant(id)) if kind == Kind::Object => self.object(ObjectId::checked(id as u32), false),
            Some(Location::Constant(bits)) => {
                object!(self.arena, PrimitiveConstant { Kind: self.kinds[kind as usize], Primitive: bits as u64 })
            }
            Some(Location::VirtualObject(index)) => object!(self.arena, VirtualObject { Id: index }),
        }
    }
}
