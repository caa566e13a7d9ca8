//! Code as a stream of bytes, in the format of JVMCI's `HotSpotCompiledCodeStream`.

use jitserver_common::ids::{ClassId, MethodId, ObjectId};
use jitserver_proto::v1::assumption::Assumption;
use jitserver_proto::v1::frame::Resume;

use jitserver_proto::v1::value::Location;
use jitserver_proto::v1::{DebugInfo, Frame, Kind, Mark, Value, patch};

use super::{Blob, DATA_ALIGNMENT, Role, jvmci_bci};
use crate::check::{CheckedSite, OopLocation, SiteKind};
use crate::id_numbers::FromMessage;
use crate::isa::{self, FIRST_FLOAT_REGISTER, MAX_REGISTER_SIZE};
use crate::vm::config::{Config, Found};

macro_rules! tags {
    ($($name:ident)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        #[derive(Clone, Copy)]
        enum Tag { $($name,)* }
        const TAG_NAMES: &[&str] = &[$(stringify!($name),)*];
    };
}

tags! {
    HCC_IS_NMETHOD HCC_HAS_ASSUMPTIONS HCC_HAS_METHODS HCC_HAS_DEOPT_RESCUE_SLOT
    DI_HAS_REFERENCE_MAP DI_HAS_CALLEE_SAVE_INFO DI_HAS_FRAMES
    DIF_HAS_LOCALS DIF_HAS_STACK DIF_HAS_LOCKS DIF_DURING_CALL DIF_RETHROW_EXCEPTION
    LEAF_TYPE CONCRETE_SUBTYPE CONCRETE_METHOD NO_FINALIZABLE_SUBCLASS CALLSITE_TARGET_VALUE
    SITE_MARK SITE_CALL SITE_FOREIGN_CALL SITE_FOREIGN_CALL_NO_DEBUG_INFO SITE_SAFEPOINT SITE_IMPLICIT_EXCEPTION
    SITE_IMPLICIT_EXCEPTION_DISPATCH SITE_EXCEPTION_HANDLER SITE_DATA_PATCH
    PATCH_JOBJECT PATCH_NARROW_JOBJECT PATCH_KLASS PATCH_NARROW_KLASS
    ILLEGAL NULL_CONSTANT PRIMITIVE_0 PRIMITIVE8 JOBJECT VIRTUAL_OBJECT_ID2
    REGISTER_PRIMITIVE REGISTER_OOP REGISTER_NARROW_OOP STACK_SLOT_PRIMITIVE STACK_SLOT_OOP STACK_SLOT_NARROW_OOP
}
use Tag::*;

const NO_REGISTER: u16 = u16::MAX;

/// The address of the next chunk and the length of this one.
const CHUNK_HEADER: usize = 12;

pub(in crate::vm) struct StreamFormat {
    tags: Vec<u8>,
    first_float_register: u32,
    /// The header has a flag for scoped access, and four bytes for the rescue slot.
    long_header: bool,
}

impl StreamFormat {
    pub fn read(config: &Config, long_header: bool) -> Found<Self> {
        let tags = TAG_NAMES.iter().map(|name| Ok(config.value(&format!("CodeInstaller::{name}"))? as u8));
        let first_float_register = isa::first_jvmci_float_register(config.version);
        Ok(Self { tags: tags.collect::<Found<_>>()?, first_float_register, long_header })
    }

    pub fn max_stack_offset(&self) -> u32 {
        i16::MAX as u32
    }
}

pub(super) fn encode(blob: &Blob, format: &StreamFormat) -> Vec<u8> {
    let mut writer = Writer { blob, format, bytes: vec![0; CHUNK_HEADER] };
    writer.header();
    for site in blob.sites {
        writer.u32(site.pc);
        writer.site(site.kind);
    }
    let mut bytes = writer.bytes;
    let length = (bytes.len() - CHUNK_HEADER) as u32;
    bytes[8..CHUNK_HEADER].copy_from_slice(&length.to_le_bytes());
    bytes
}

struct Writer<'a, 's> {
    blob: &'a Blob<'a, 's>,
    format: &'a StreamFormat,
    bytes: Vec<u8>,
}

impl Writer<'_, '_> {
    fn u8(&mut self, value: impl Into<u8>) {
        self.bytes.push(value.into());
    }

    fn u16(&mut self, value: impl TryInto<u16>) {
        self.bytes.extend(value.try_into().ok().expect("the check bounds every count and offset").to_le_bytes());
    }

    fn u32(&mut self, value: u32) {
        self.bytes.extend(value.to_le_bytes());
    }

    fn u64(&mut self, value: u64) {
        self.bytes.extend(value.to_le_bytes());
    }

    fn tag(&mut self, tag: Tag) {
        self.u8(self.format.tags[tag as usize]);
    }

    fn flags(&mut self, flags: &[(Tag, bool)]) {
        self.u8(flags.iter().filter(|flag| flag.1).fold(0, |all, flag| all | self.format.tags[flag.0 as usize]));
    }

    fn class(&mut self, id: ClassId) {
        self.u64(self.blob.referents.classes[&id].address() as u64);
    }

    fn method(&mut self, id: MethodId) {
        self.u64(self.blob.referents.methods[&id].address() as u64);
    }

    fn object(&mut self, tag: Tag, id: ObjectId) {
        self.tag(tag);
        self.u64(self.blob.referents.objects[&id].local() as u64);
    }

    fn register(&mut self, number: u32) {
        self.u16(if number < FIRST_FLOAT_REGISTER {
            number
        } else {
            number - FIRST_FLOAT_REGISTER + self.format.first_float_register
        });
    }

    fn header(&mut self) {
        let code = self.blob.code;
        let is_method = matches!(self.blob.role, Role::Method(_));
        self.flags(&[
            (HCC_IS_NMETHOD, is_method),
            (HCC_HAS_ASSUMPTIONS, !self.blob.assumptions.is_empty()),
            (HCC_HAS_METHODS, is_method),
            (HCC_HAS_DEOPT_RESCUE_SLOT, is_method),
        ]);
        match self.blob.role {
            Role::Stub(None) => self.u32(u32::MAX),
            Role::Stub(Some(name)) => {
                self.u32(name.len() as u32);
                self.bytes.extend(name.bytes().chain([0]));
            }
            Role::Method(task) => {
                self.u32(u32::MAX);
                self.u64(task.method.address() as u64);
                self.u32(task.entry_bci() as u32);
                self.u64(task.state.address() as u64);
                self.u8(code.has_unsafe_access);
                if self.format.long_header {
                    self.u8(code.has_scoped_access);
                }
                self.u32(task.id as u32);
                self.assumptions();
                self.u16(code.methods.len());
                for &id in &code.methods {
                    self.method(MethodId::checked(id));
                }
            }
        }
        self.u32(self.blob.sites.len() as u32);
        self.u32(self.blob.machine_code.len() as u32);
        self.u32(code.frame_size);
        if is_method {
            match self.format.long_header {
                true => self.u32(code.deopt_rescue_offset),
                false => self.u16(code.deopt_rescue_offset),
            }
            self.u8(false);
        }
        self.u32(0);
        self.u8(DATA_ALIGNMENT);
        let sites = self.blob.sites;
        let marks = |marks: [Mark; 2]| {
            let is_one = |site: &&CheckedSite| matches!(site.kind, SiteKind::Mark(mark) if marks.contains(&mark));
            sites.iter().filter(is_one).count()
        };
        let bound_calls = marks([Mark::Invokestatic, Mark::Invokespecial]);
        self.u16(bound_calls);
        self.u16(bound_calls + marks([Mark::Invokevirtual, Mark::Invokeinterface]));
        self.u16(0);
    }

    fn assumptions(&mut self) {
        let assumptions = self.blob.assumptions;
        if !assumptions.is_empty() {
            self.u16(assumptions.len());
        }
        for assumption in assumptions {
            match *assumption {
                Assumption::LeafType(class) => {
                    self.tag(LEAF_TYPE);
                    self.class(ClassId::checked(class));
                }
                Assumption::ConcreteSubtype(pair) => {
                    self.tag(CONCRETE_SUBTYPE);
                    self.class(ClassId::checked(pair.context));
                    self.class(ClassId::checked(pair.subtype));
                }
                Assumption::ConcreteMethod(key) => {
                    self.tag(CONCRETE_METHOD);
                    self.class(ClassId::checked(key.class));
                    self.method(MethodId::checked(key.method));
                }
                Assumption::NoFinalizableSubclass(class) => {
                    self.tag(NO_FINALIZABLE_SUBCLASS);
                    self.class(ClassId::checked(class));
                }
                Assumption::CallSiteTarget(pair) => {
                    self.tag(CALLSITE_TARGET_VALUE);
                    self.object(JOBJECT, ObjectId::checked(pair.call_site));
                    self.object(JOBJECT, ObjectId::checked(pair.target));
                }
            }
        }
    }

    fn site(&mut self, site: SiteKind) {
        match site {
            SiteKind::Mark(mark) => {
                self.tag(SITE_MARK);
                self.u8(self.blob.scope.vm.marks.id(mark));
            }
            SiteKind::JavaCall { method, is_direct, debug } => {
                self.tag(SITE_CALL);
                self.method(method);
                self.u8(is_direct);
                self.debug(debug);
            }
            SiteKind::ForeignCall { target, debug } => {
                self.tag(if debug.is_some() { SITE_FOREIGN_CALL } else { SITE_FOREIGN_CALL_NO_DEBUG_INFO });
                self.u64(self.blob.referents.target(target));
                if let Some(debug) = debug {
                    self.debug(debug);
                }
            }
            SiteKind::Safepoint(debug) => {
                self.tag(SITE_SAFEPOINT);
                self.debug(debug);
            }
            SiteKind::ImplicitException { dispatch: None, debug } => {
                self.tag(SITE_IMPLICIT_EXCEPTION);
                self.debug(debug);
            }
            SiteKind::ImplicitException { dispatch: Some(pc), debug } => {
                self.tag(SITE_IMPLICIT_EXCEPTION_DISPATCH);
                self.debug(debug);
                self.u32(pc);
            }
            SiteKind::ExceptionHandler(pc) => {
                self.tag(SITE_EXCEPTION_HANDLER);
                self.u32(pc);
            }
            SiteKind::Patch { constant, narrow } => {
                self.tag(SITE_DATA_PATCH);
                match constant {
                    patch::Constant::Object(id) => {
                        self.object(if narrow { PATCH_NARROW_JOBJECT } else { PATCH_JOBJECT }, ObjectId::checked(id))
                    }
                    patch::Constant::Class(id) => {
                        self.tag(if narrow { PATCH_NARROW_KLASS } else { PATCH_KLASS });
                        self.class(ClassId::checked(id));
                    }
                }
            }
        }
    }

    fn debug(&mut self, debug: &DebugInfo) {
        let saves_registers = !debug.saved_registers.is_empty();
        self.flags(&[
            (DI_HAS_REFERENCE_MAP, true),
            (DI_HAS_CALLEE_SAVE_INFO, saves_registers),
            (DI_HAS_FRAMES, debug.frame.is_some()),
        ]);
        self.u16(MAX_REGISTER_SIZE);
        self.u16(debug.references.len());
        for reference in debug.references.iter().map(|&entry| OopLocation::from(entry)) {
            self.u8(false);
            self.u16(reference.size());
            self.u16(if reference.on_stack { NO_REGISTER.into() } else { reference.position });
            self.u16(if reference.on_stack { reference.position } else { 0 });
        }
        if saves_registers {
            self.u16(debug.saved_registers.len());
            for (&register, offset) in debug.saved_registers.iter().zip(&debug.saved_offsets) {
                self.register(register);
                self.u16(offset / 8);
            }
        }
        self.u16(debug.virtual_objects.len());
        for object in &debug.virtual_objects {
            self.class(ClassId::checked(object.class));
            self.u8(object.is_box);
        }
        for object in &debug.virtual_objects {
            self.slots(&object.values);
        }
        if let Some(frame) = debug.frame {
            self.frames(frame, 1);
        }
    }

    /// The number of frames, then each from the outermost.
    fn frames(&mut self, index: u32, depth: u16) {
        let frame: &Frame = &self.blob.code.frames[index as usize];
        match frame.caller {
            Some(caller) => self.frames(caller, depth + 1),
            None => self.u16(depth),
        }
        self.method(MethodId::checked(frame.method));
        self.u32(jvmci_bci(frame.bci) as u32);
        self.flags(&[
            (DIF_HAS_LOCALS, !frame.locals.is_empty()),
            (DIF_HAS_STACK, !frame.stack.is_empty()),
            (DIF_HAS_LOCKS, !frame.locks.is_empty()),
            (DIF_DURING_CALL, frame.resume() == Resume::InCall),
            (DIF_RETHROW_EXCEPTION, frame.resume() == Resume::Rethrow),
        ]);
        for slots in [&frame.locals, &frame.stack] {
            if !slots.is_empty() {
                self.slots(slots);
            }
        }
        if !frame.locks.is_empty() {
            self.u16(frame.locks.len());
        }
        for lock in &frame.locks {
            self.u8(lock.eliminated);
            self.value(&self.blob.code.values[lock.owner as usize]);
            self.stack_slot(STACK_SLOT_OOP, lock.box_offset);
        }
    }

    fn slots(&mut self, indices: &[u32]) {
        self.u16(indices.len());
        for &index in indices {
            let value = &self.blob.code.values[index as usize];
            // HotSpot's `BasicType`.
            self.u8(match value.kind() {
                Kind::Float => 6,
                Kind::Double => 7,
                Kind::Int => 10,
                Kind::Long => 11,
                Kind::Object => 12,
                _ => 99,
            });
            self.value(value);
        }
    }

    fn stack_slot(&mut self, tag: Tag, offset: u32) {
        self.tag(tag);
        self.u16(offset);
        self.u8(false);
    }

    fn value(&mut self, value: &Value) {
        let is_reference = value.kind() == Kind::Object;
        let pick = |tags: [Tag; 3]| tags[usize::from(is_reference) + usize::from(is_reference && value.narrow)];
        match value.location {
            None => self.tag(ILLEGAL),
            Some(Location::Register(number)) => {
                self.tag(pick([REGISTER_PRIMITIVE, REGISTER_OOP, REGISTER_NARROW_OOP]));
                self.register(number);
            }
            Some(Location::StackOffset(offset)) => {
                self.stack_slot(pick([STACK_SLOT_PRIMITIVE, STACK_SLOT_OOP, STACK_SLOT_NARROW_OOP]), offset);
            }
            Some(Location::Constant(0)) => self.tag(if is_reference { NULL_CONSTANT } else { PRIMITIVE_0 }),
            Some(Location::Constant(id)) if is_reference => self.object(JOBJECT, ObjectId::checked(id as u32)),
            Some(Location::Constant(bits)) => {
                self.tag(PRIMITIVE8);
                self.u64(bits as u64);
            }
            Some(Location::VirtualObject(index)) => {
                self.tag(VIRTUAL_OBJECT_ID2);
                self.u16(index);
            }
        }
    }
}
