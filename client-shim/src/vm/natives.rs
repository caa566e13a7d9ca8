//! Calling the natives of HotSpot's `CompilerToVM`.

use super::config::Found;
use super::memory::Ptr;
use super::peer::{self, Class, Field, Ref, Static};
use super::{Thrown, Unsupported};
use crate::descriptor;

/// No native that we use has more parameters.
const MAX_WORDS: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Argument {
    Number(i64),
    Object(Ref),
    /// A `Klass*`, `Method*` or `ConstantPool*`, which may be null.
    Metadata(Class, Ptr),
}

#[derive(Clone, Copy)]
pub(super) struct Native {
    function: usize,
    /// Metadata is passed as a wrapper, which may be null, and the pointer. Otherwise it is the wrapper alone.
    by_pointer: bool,
    parameters: usize,
}

/// The object that stands for metadata in the peer.
pub(super) fn wrap(class: Class, metadata: Ptr) -> Ref {
    match class {
        _ if metadata.0 == 0 => Ref::NULL,
        Class::Method | Class::Pool => Ref::object(class, &[(Field::MetadataHandle, peer::cell(metadata.0) as u64)]),
        _ => Ref::object(class, &[(Field::MetadataPointer, metadata.0 as u64)]),
    }
}

pub(super) fn wrap_object(handle: usize, narrow: bool) -> Ref {
    Ref::object(Class::ObjectConstant, &[(Field::ObjectHandle, handle as u64), (Field::Compressed, narrow.into())])
}

/// What `JVMCI.getRuntime()` has to do. It also has HotSpot hand over the natives.
pub(super) fn initialize_runtime() -> Ref {
    let call = |name| Native::find(name, "").ok()?.object(&[]).ok();
    let runtime = call("initializeRuntime").unwrap_or(Static::Runtime.into());
    call("registerNatives");
    runtime
}

impl Native {
    /// A native whose parameters begin with `shape`: `L` for an object or array, or a primitive's letter. Later
    /// releases append parameters, and those are passed as zero.
    pub fn find(name: &str, shape: &str) -> Found<Self> {
        Self::find_with(name, shape, false)
    }

    /// In `shape`, `M` stands for metadata.
    pub fn find_with(name: &str, shape: &str, by_pointer: bool) -> Found<Self> {
        let expected = shape.replace('M', if by_pointer { "LJ" } else { "L" });
        let overload = peer::registered(name).into_iter().find_map(|overload| {
            let letter = |parameter: &[u8]| if parameter[0] == b'[' { b'L' } else { parameter[0] };
            let actual: Vec<u8> = descriptor::parameters(overload.signature.as_bytes()).map(letter).collect();
            (actual.starts_with(expected.as_bytes()) && actual.len() <= MAX_WORDS).then_some(Self {
                function: overload.function,
                by_pointer,
                parameters: actual.len(),
            })
        });
        overload.ok_or_else(|| Unsupported(format!("this build of HotSpot has no JVMCI native {name}({expected})")))
    }

    /// Arguments that this release does not have yet may be given, and are dropped.
    pub fn call(&self, arguments: &[Argument]) -> Result<u64, Thrown> {
        let mut words = [0; MAX_WORDS];
        let mut next = 0;
        for &argument in arguments {
            if next >= self.parameters {
                break;
            }
            let word = match argument {
                Argument::Number(number) => number as u64,
                Argument::Object(object) => object.into(),
                Argument::Metadata(_, metadata) if self.by_pointer => {
                    next += 1;
                    metadata.0 as u64
                }
                Argument::Metadata(class, metadata) => wrap(class, metadata).into(),
            };
            words[next] = word;
            next += 1;
        }
        type Function = extern "C" fn(usize, Ref, u64, u64, u64, u64, u64, u64, u64, u64) -> u64;
        // SAFETY: `find` checked the signature. All parameters are integers or pointers, and in the System V ABI
        // a function ignores the surplus.
        let function = unsafe { std::mem::transmute::<usize, Function>(self.function) };
        let [a, b, c, d, e, f, g, h] = words;
        let result = function(peer::env(), Static::Anything.into(), a, b, c, d, e, f, g, h);
        // Some natives leave their exception on the real thread, where the next call into the VM would abort on it.
        let (on_peer, on_real_thread) = (peer::take_exception(), super::scope::take_exception());
        on_real_thread.or(on_peer).map_or(Ok(result), Err)
    }

    pub fn object(&self, arguments: &[Argument]) -> Result<Ref, Thrown> {
        self.call(arguments).map(Ref::from_word)
    }

    pub fn boolean(&self, arguments: &[Argument]) -> Result<bool, Thrown> {
        self.call(arguments).map(|word| word as u8 != 0)
    }

    pub fn int(&self, arguments: &[Argument]) -> Result<i32, Thrown> {
        self.call(arguments).map(|word| word as i32)
    }
}
