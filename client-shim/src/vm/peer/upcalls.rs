//! The peer's Java methods and constructors.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::table::throw;
use super::{Class, Field, Ref, Static};
use crate::descriptor;
use crate::vm::entry::callbacks;
use crate::vm::{Task, Thrown, Verdict, natives, preload, scope};

/// No method that HotSpot calls has more parameters.
type Arguments = [u64; 8];

pub(super) struct JavaMethod {
    meaning: Meaning,
    /// The first letter of each one's descriptor.
    parameters: Vec<u8>,
}

enum Meaning {
    GetRuntime,
    Runtime,
    GetCompiler,
    CompileMethod,
    Shutdown,
    WrapType,
    WrapMetadata(Class),
    ForPrimitive,
    Throw,
    ClassName,
    True,
    Anything,
    Nothing,
}

impl JavaMethod {
    pub(super) fn new(class: Class, name: &[u8], signature: &[u8]) -> Self {
        let meaning = match (class, name) {
            (Class::Jvmci, b"getRuntime") => Meaning::GetRuntime,
            (Class::Runtime, b"runtime") => Meaning::Runtime,
            (Class::Runtime, b"getCompiler") => Meaning::GetCompiler,
            (Class::Runtime, b"compileMethod") => Meaning::CompileMethod,
            (Class::Runtime, b"shutdown") => Meaning::Shutdown,
            (Class::Runtime, b"isGCSupported") => Meaning::True,
            (Class::Type, b"fromMetaspace") => Meaning::WrapType,
            (Class::Method | Class::Pool, b"fromMetaspace") => Meaning::WrapMetadata(class),
            (_, b"fromMetaspace") => Meaning::Anything,
            (Class::JavaConstant, b"forPrimitive") => Meaning::ForPrimitive,
            (_, b"decodeAndThrowThrowable") => Meaning::Throw,
            (_, b"getName") => Meaning::ClassName,
            _ => Meaning::Nothing,
        };
        Self { meaning, parameters: descriptor::parameters(signature).map(|parameter| parameter[0]).collect() }
    }

    pub(super) fn arguments(&self, mut next: impl FnMut(u8) -> u64) -> Arguments {
        let mut arguments = Arguments::default();
        for (argument, &letter) in arguments.iter_mut().zip(&self.parameters) {
            let word = next(letter);
            *argument = match letter {
                b'Z' | b'B' => u64::from(word as u8),
                b'C' | b'S' => u64::from(word as u16),
                b'I' | b'F' => word as i32 as u64,
                _ => word,
            };
        }
        arguments
    }

    pub(super) fn construct(class: Class, arguments: &Arguments) -> Ref {
        use Field::*;
        let fields: &[Field] = match class {
            Class::ObjectConstant => &[ObjectHandle],
            Class::VmField => &[Name, Type, Offset, Address, Value],
            Class::IntrinsicMethod => &[Type, Name],
            Class::FieldInfo => &[NameIndex, SignatureIndex, Offset, ClassfileFlags, InternalFlags],
            _ => &[Value],
        };
        let slots: [_; 5] =
            std::array::from_fn(|index| (fields.get(index).copied().unwrap_or(Other), arguments[index]));
        Ref::object(class, &slots[..fields.len()])
    }

    /// This is the only way from HotSpot into the rest of the shim, so no panic gets past it.
    pub(super) fn call(&self, receiver: usize, arguments: &Arguments) -> Ref {
        catch_unwind(AssertUnwindSafe(|| self.run(receiver, arguments))).unwrap_or_else(|_| match self.meaning {
            Meaning::CompileMethod => result(Verdict::Never("the shim failed".into())),
            _ => Ref::NULL,
        })
    }

    fn run(&self, receiver: usize, arguments: &Arguments) -> Ref {
        match self.meaning {
            Meaning::GetRuntime => {
                (callbacks().start)();
                natives::initialize_runtime()
            }
            Meaning::Runtime => Static::Runtime.into(),
            // Only an eager start asks for it, on the main thread.
            Meaning::GetCompiler => {
                // The first request says why a JVM cannot be served.
                let _ = preload::initialize_classes();
                Ref::NULL
            }
            Meaning::CompileMethod => {
                let [method, entry_bci, state, id, ..] = *arguments;
                result(Task::run(Ref::from_word(method), entry_bci as i32, state as usize, id as i32))
            }
            Meaning::Shutdown => {
                (callbacks().stop)();
                Ref::NULL
            }
            Meaning::WrapType => {
                scope::pin_arriving_class(arguments[0] as usize);
                Ref::object(Class::Type, &[(Field::MetadataPointer, arguments[0])])
            }
            Meaning::WrapMetadata(class) => Ref::object(class, &[(Field::MetadataHandle, arguments[0])]),
            Meaning::ForPrimitive => Ref::object(Class::PrimitiveConstant, &[(Field::Primitive, arguments[1])]),
            Meaning::Throw => {
                throw(Thrown::Java);
                Ref::NULL
            }
            Meaning::ClassName => Ref::string(format!("{:?}", Class::from_handle(receiver)).as_bytes()),
            Meaning::True => Ref::from_word(1),
            Meaning::Anything => Static::Anything.into(),
            Meaning::Nothing => Ref::NULL,
        }
    }
}

/// A `HotSpotCompilationRequestResult`.
fn result(verdict: Verdict) -> Ref {
    let failure = |message: String, retry: bool| {
        let message = Ref::string(message.replace('\0', " ").as_bytes());
        Ref::object(Class::Other, &[(Field::FailureMessage, message.into()), (Field::Retry, retry.into())])
    };
    match verdict {
        Verdict::Installed { inlined_bytecodes } => {
            Ref::object(Class::Other, &[(Field::InlinedBytecodes, inlined_bytecodes.into())])
        }
        Verdict::Later(message) => failure(message, true),
        Verdict::Never(message) => failure(message, false),
    }
}
