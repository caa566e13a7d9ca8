//! The peer's Java methods and constructors.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::table::throw;
use super::{Class, Field, Frame, Ref, Static, Word};
use crate::descriptor;
use crate::vm::entry::callbacks;
use crate::vm::{Task, Thrown, Verdict, natives, preload, scope};

/// No method that HotSpot calls has more parameters.
type Arguments<'f> = [Word<'f>; 8];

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

    /// # Safety
    /// `next` gives the arguments of a call of this method, one for each letter.
    pub(super) unsafe fn arguments<'f>(&self, frame: &'f Frame, mut next: impl FnMut(u8) -> u64) -> Arguments<'f> {
        let mut arguments = [Word::Number(0); 8];
        for (argument, &letter) in arguments.iter_mut().zip(&self.parameters) {
            let word = next(letter);
            *argument = match letter {
                b'Z' | b'B' => Word::from(word as u8),
                b'C' | b'S' => Word::from(word as u16),
                b'I' | b'F' => Word::Number(word as i32 as u64),
                // SAFETY: the signature says that it is a reference.
                b'L' | b'[' => Word::Reference(unsafe { frame.reference(word) }),
                _ => Word::Number(word),
            };
        }
        arguments
    }

    pub(super) fn construct<'f>(frame: &'f Frame, class: Class, arguments: &Arguments<'f>) -> Ref<'f> {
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
        frame.object(class, &slots[..fields.len()])
    }

    /// This is the only way from HotSpot into the rest of the shim, so no panic gets past it.
    /// It returns a reference or a boolean.
    ///
    /// # Safety
    /// HotSpot is calling the method with these arguments.
    pub(super) unsafe fn call<'f>(&self, frame: &'f Frame, receiver: usize, arguments: &Arguments<'f>) -> u64 {
        // SAFETY: the caller vouches for them.
        let run = AssertUnwindSafe(|| unsafe { self.run(frame, receiver, arguments) });
        let returned = catch_unwind(run).unwrap_or_else(|_| match self.meaning {
            Meaning::CompileMethod => result(frame, Verdict::Never("the shim failed".into())).into(),
            _ => Ref::NULL.into(),
        });
        returned.bits()
    }

    /// # Safety
    /// As for `call`.
    unsafe fn run<'f>(&self, frame: &'f Frame, receiver: usize, arguments: &Arguments<'f>) -> Word<'f> {
        Word::Reference(match self.meaning {
            Meaning::GetRuntime => {
                (callbacks().start)();
                natives::initialize_runtime(frame)
            }
            Meaning::Runtime => Static::Runtime.into(),
            // Only an eager start asks for it, on the main thread.
            Meaning::GetCompiler => {
                // The first request says why a JVM cannot be served.
                let _ = preload::initialize_classes(frame);
                Ref::NULL
            }
            Meaning::CompileMethod => {
                let [method, entry_bci, state, id, ..] = *arguments;
                // SAFETY: these are the parameters of `compileMethod`.
                let verdict = unsafe {
                    Task::run(
                        frame,
                        method.reference(),
                        entry_bci.bits() as i32,
                        state.bits() as usize,
                        id.bits() as i32,
                    )
                };
                result(frame, verdict)
            }
            Meaning::Shutdown => {
                (callbacks().stop)();
                Ref::NULL
            }
            Meaning::WrapType => {
                // SAFETY: the first parameter of `fromMetaspace` is the class.
                unsafe { scope::pin_arriving_class(arguments[0].bits() as usize) };
                frame.object(Class::Type, &[(Field::MetadataPointer, arguments[0])])
            }
            Meaning::WrapMetadata(class) => frame.object(class, &[(Field::MetadataHandle, arguments[0])]),
            Meaning::ForPrimitive => frame.object(Class::PrimitiveConstant, &[(Field::Primitive, arguments[1])]),
            Meaning::Throw => {
                throw(Thrown::Java);
                Ref::NULL
            }
            Meaning::ClassName => frame.string(format!("{:?}", Class::from_handle(receiver)).as_bytes()),
            Meaning::True => return true.into(),
            Meaning::Anything => Static::Anything.into(),
            Meaning::Nothing => Ref::NULL,
        })
    }
}

/// A `HotSpotCompilationRequestResult`.
fn result(frame: &Frame, verdict: Verdict) -> Ref<'_> {
    let failure = |message: String, retry: bool| {
        let message = frame.string(message.replace('\0', " ").as_bytes());
        frame.object(Class::Other, &[(Field::FailureMessage, message.into()), (Field::Retry, retry.into())])
    };
    match verdict {
        Verdict::Installed { inlined_bytecodes } => {
            frame.object(Class::Other, &[(Field::InlinedBytecodes, inlined_bytecodes.into())])
        }
        Verdict::Later(message) => failure(message, true),
        Verdict::Never(message) => failure(message, false),
    }
}
