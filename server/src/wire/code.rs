//! Machine code and its metadata, going out.

use std::hash::{DefaultHasher, Hasher};

use jitserver_compiler::Compiler;
use jitserver_compiler::code::*;
use jitserver_compiler::facts::{Assumption, Kind};
use jitserver_proto::v1 as pb;
use prost::Message;

use super::facts::{kind_number, value_key_message};

/// With the addresses of the compiler's VM.
pub fn code(mut code: Code, compiler: &Compiler) -> pb::Code {
    compiler.relocate(&mut code.machine_code, &code.relocations);
    pb::Code {
        machine_code: code.machine_code,
        frame_size: code.frame_size,
        deopt_rescue_offset: code.deopt_rescue_offset,
        sites: code.sites.into_iter().map(|it| site(it, compiler)).collect(),
        values: code.values.into_iter().map(value).collect(),
        frames: code.frames.into_iter().map(frame).collect(),
        constant_fields: code.assumptions.iter().filter_map(constant_field).collect(),
        assumptions: code.assumptions.into_iter().filter_map(assumption).collect(),
        methods: code.methods.into_iter().map(|method| method.get()).collect(),
        speculations: code.speculations,
        has_unsafe_access: code.has_unsafe_access,
        has_scoped_access: code.has_scoped_access,
    }
}

/// Makes digests of all that a JVM would get: the bytes, their metadata and the stubs. They can be forged.
pub struct Digester {
    encoded_stubs: Vec<u8>,
}

impl Digester {
    pub fn new(compiler: &Compiler) -> Self {
        let stubs = compiler.stubs().iter().map(|shared| stub(shared.clone(), compiler));
        Self { encoded_stubs: stubs.flat_map(|message| message.encode_to_vec()).collect() }
    }

    pub fn digest(&self, compiled: &Code, compiler: &Compiler) -> u64 {
        let mut hasher = DefaultHasher::new();
        hasher.write(&code(compiled.clone(), compiler).encode_to_vec());
        hasher.write(&self.encoded_stubs);
        hasher.finish()
    }
}

pub fn stub(mut stub: Stub, compiler: &Compiler) -> pb::Stub {
    compiler.relocate(&mut stub.machine_code, &stub.relocations);
    pb::Stub {
        name: stub.name,
        machine_code: stub.machine_code,
        frame_size: stub.frame_size,
        sites: stub.sites.into_iter().map(|it| site(it, compiler)).collect(),
    }
}

fn site(site: Site, compiler: &Compiler) -> pb::Site {
    use pb::site::Site as Out;
    let patch = |constant, narrow| Out::Patch(pb::Patch { constant: Some(constant), narrow });
    let kind = match site.kind {
        SiteKind::Mark(it) => Out::Mark(mark(it).into()),
        SiteKind::JavaCall { method, direct, debug } => {
            Out::JavaCall(pb::JavaCall { method: method.get(), direct, debug: Some(debug_info(debug)) })
        }
        SiteKind::ForeignCall { target, debug } => {
            let target = match target {
                ForeignTarget::Routine(symbol) => {
                    pb::foreign_call::Target::Address(compiler.address(VmAddress::Of(symbol)))
                }
                ForeignTarget::Stub(index) => pb::foreign_call::Target::Stub(index),
            };
            Out::ForeignCall(pb::ForeignCall { target: Some(target), debug: debug.map(debug_info) })
        }
        SiteKind::Safepoint(debug) => Out::Safepoint(debug_info(debug)),
        SiteKind::ImplicitException { dispatch, debug } => {
            Out::ImplicitException(pb::ImplicitException { dispatch, debug: Some(debug_info(debug)) })
        }
        SiteKind::ExceptionHandler { pad } => Out::ExceptionHandler(pad),
        SiteKind::ObjectPatch { object, narrow } => patch(pb::patch::Constant::Object(object.get()), narrow),
        SiteKind::ClassPatch { class, narrow } => patch(pb::patch::Constant::Class(class.get()), narrow),
    };
    pb::Site { pc: site.pc, site: Some(kind) }
}

fn mark(mark: Mark) -> pb::Mark {
    match mark {
        Mark::VerifiedEntry => pb::Mark::VerifiedEntry,
        Mark::UnverifiedEntry => pb::Mark::UnverifiedEntry,
        Mark::OsrEntry => pb::Mark::OsrEntry,
        Mark::ExceptionHandlerEntry => pb::Mark::ExceptionHandlerEntry,
        Mark::DeoptHandlerEntry => pb::Mark::DeoptHandlerEntry,
        Mark::DeoptMhHandlerEntry => pb::Mark::DeoptMhHandlerEntry,
        Mark::FrameComplete => pb::Mark::FrameComplete,
        Mark::EntryBarrierPatch => pb::Mark::EntryBarrierPatch,
        Mark::InvokeInterface => pb::Mark::Invokeinterface,
        Mark::InvokeVirtual => pb::Mark::Invokevirtual,
        Mark::InvokeStatic => pb::Mark::Invokestatic,
        Mark::InvokeSpecial => pb::Mark::Invokespecial,
        Mark::InlineInvoke => pb::Mark::InlineInvoke,
        Mark::PollFar => pb::Mark::PollFar,
        Mark::PollReturnFar => pb::Mark::PollReturnFar,
    }
}

fn debug_info(debug: DebugInfo) -> pb::DebugInfo {
    let (saved_registers, saved_offsets) =
        debug.saved_registers.into_iter().map(|(register, offset)| (u32::from(register), offset)).unzip();
    let virtual_object =
        |it: VirtualObject| pb::VirtualObject { class: it.class.get(), values: it.values, is_box: it.is_box };
    pb::DebugInfo {
        frame: debug.frame,
        references: debug.references.into_iter().map(reference).collect(),
        virtual_objects: debug.virtual_objects.into_iter().map(virtual_object).collect(),
        saved_registers,
        saved_offsets,
    }
}

fn reference(reference: Reference) -> u32 {
    let (position, on_stack) = match reference.place {
        Place::Register(register) => (register.into(), false),
        Place::Stack(offset) => (offset, true),
    };
    position << 2 | u32::from(on_stack) << 1 | u32::from(reference.narrow)
}

fn value(value: DebugValue) -> pb::Value {
    use pb::value::Location;
    let (kind, location, narrow) = match value {
        DebugValue::Dead => (Kind::Void, None, false),
        DebugValue::At { kind, place: Place::Register(register), narrow } => {
            (kind, Some(Location::Register(register.into())), narrow)
        }
        DebugValue::At { kind, place: Place::Stack(offset), narrow } => {
            (kind, Some(Location::StackOffset(offset)), narrow)
        }
        DebugValue::Constant { kind, bits } => (kind, Some(Location::Constant(bits)), false),
        DebugValue::Virtual(index) => (Kind::Object, Some(Location::VirtualObject(index)), false),
    };
    pb::Value { kind: kind_number(kind), location, narrow }
}

fn frame(frame: Frame) -> pb::Frame {
    let resume = match frame.resume {
        Resume::Reexecute => pb::frame::Resume::Reexecute,
        Resume::InCall => pb::frame::Resume::InCall,
        Resume::Rethrow => pb::frame::Resume::Rethrow,
    };
    let lock = |Lock { owner, box_offset, eliminated }| pb::frame::Lock { owner, box_offset, eliminated };
    pb::Frame {
        caller: frame.caller,
        method: frame.method.get(),
        bci: frame.bci,
        resume: resume.into(),
        locals: frame.locals,
        stack: frame.stack,
        locks: frame.locks.into_iter().map(lock).collect(),
    }
}

fn constant_field(assumption: &Assumption) -> Option<pb::ValueFact> {
    let &Assumption::Value { key, value } = assumption else { return None };
    let value = pb::Constant { kind: kind_number(value.kind), bits: value.bits };
    Some(pb::ValueFact { key: Some(value_key_message(key)), value: Some(value), settled: true })
}

/// One that HotSpot itself watches.
fn assumption(assumption: Assumption) -> Option<pb::Assumption> {
    use pb::assumption::{Assumption as Out, CallSiteTarget, ConcreteSubtype};
    let assumption = match assumption {
        Assumption::LeafType(class) => Out::LeafType(class.get()),
        Assumption::ConcreteSubtype { context, subtype } => {
            Out::ConcreteSubtype(ConcreteSubtype { context: context.get(), subtype: subtype.get() })
        }
        Assumption::ConcreteMethod { context, method } => {
            Out::ConcreteMethod(pb::MethodKey { class: context.get(), method: method.get() })
        }
        Assumption::NoFinalizableSubclass(class) => Out::NoFinalizableSubclass(class.get()),
        Assumption::CallSiteTarget { call_site, target } => {
            Out::CallSiteTarget(CallSiteTarget { call_site: call_site.get(), target: target.get() })
        }
        Assumption::Value { .. } => return None,
    };
    Some(pb::Assumption { assumption: Some(assumption) })
}
