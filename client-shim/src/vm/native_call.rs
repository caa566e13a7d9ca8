//! How a typed call of a native becomes words, and its result a handle.

use super::config::Found;
use super::hotspot as hs;
use super::memory::Ptr;
use super::peer::{self, Class, Field, Frame, Ref, Static};
use super::{Object, Thrown, Unsupported};
use crate::descriptor;

/// No native that we use has more parameters.
const MAX_WORDS: usize = 8;

/// Declares a type for each native. Its `find` compares the signature with HotSpot's, and its `call` is typed.
macro_rules! natives {
    (
        context: &$lifetime:lifetime $context:ty;
        $(
            $(#[$doc:meta])*
            $native:ident = $($unsafe:ident)? $($name:literal)|+
                ($($parameter:ident: $type:ty),* $(; $($later:ident: $later_type:ty),*)?) -> $output:ty;
        )*
    ) => {$(
        $(#[$doc])*
        pub(super) struct $native(super::native_call::Function);

        impl<$lifetime> $native {
            /// `by_pointer`: the release takes the address of metadata beside its wrapper.
            pub fn find(by_pointer: bool) -> super::config::Found<Self> {
                use super::native_call::*;
                let parameters: &[u8] = &[$(<$type as Parameter>::LETTER),*];
                let result = <$output as Output<$lifetime, $context>>::LETTER;
                Function::find(&[$($name),+], parameters, result, by_pointer).map(Self)
            }

            #[allow(clippy::too_many_arguments)]
            pub $($unsafe)? fn call(
                &self, context: &$lifetime $context $(, $parameter: $type)* $($(, $later: $later_type)*)?
            ) -> Result<$output, super::Thrown> {
                use super::native_call::*;
                let frame: &Frame = context.as_ref();
                let arguments = [$($parameter.argument(frame),)* $($($later.argument(frame),)*)?];
                // SAFETY: `find` compared the signature. The types, or else the caller, vouch for the values.
                unsafe { Output::from_word(context, self.0.call(frame, &arguments)?) }
            }
        }
    )*};
}
pub(super) use natives;

pub(super) enum Argument {
    Word(u64),
    /// A `Klass*`, `Method*` or `ConstantPool*`, which may be null.
    Metadata(Class, usize),
}

pub(super) trait Parameter {
    /// A primitive's letter, `L` for an object or array, or `M` for metadata.
    const LETTER: u8;

    fn argument(self, frame: &Frame) -> Argument;
}

/// What a native returns, in a context `C` that keeps it alive.
pub(super) trait Output<'c, C>: Sized {
    /// None if the result is of no use.
    const LETTER: Option<u8>;

    /// # Safety
    /// A native with this result has just returned the word in this context, and nothing else has taken it.
    unsafe fn from_word(context: &'c C, word: u64) -> Result<Self, Thrown>;
}

/// A Java string.
pub(super) struct Text<'a>(pub &'a [u8]);

/// By its `typeChar`.
pub(super) struct JavaKind(pub u8);

macro_rules! parameters {
    ($($type:ty = $letter:literal, |$value:ident, $frame:pat_param| $argument:expr;)*) => {$(
        impl Parameter for $type {
            const LETTER: u8 = $letter;

            fn argument(self, $frame: &Frame) -> Argument {
                let $value = self;
                $argument
            }
        }
    )*};
}

parameters! {
    bool = b'Z', |flag, _| Argument::Word(flag.into());
    u8 = b'B', |number, _| Argument::Word(number.into());
    u16 = b'C', |number, _| Argument::Word(number.into());
    i32 = b'I', |number, _| Argument::Word(number as u64);
    i64 = b'J', |number, _| Argument::Word(number as u64);
    Ref<'_> = b'L', |reference, _| Argument::Word(reference.word());
    &[u8] = b'L', |bytes, frame| Argument::Word(frame.array(bytes).word());
    Text<'_> = b'L', |text, frame| Argument::Word(frame.string(text.0).word());
    JavaKind = b'L', |kind, frame| frame.object(Class::Other, &[(Field::TypeChar, kind.0.into())]).argument(frame);
    Object<'_> = b'L', |object, _| Argument::Word(object.wrap(false).word());
    Ptr<'_, hs::Klass> = b'M', |class, _| Argument::Metadata(Class::Type, class.address());
    Ptr<'_, hs::InstanceKlass> = b'M', |class, _| Argument::Metadata(Class::Type, class.address());
    Option<Ptr<'_, hs::Klass>> = b'M', |class, _| Argument::Metadata(Class::Type, class.map_or(0, Ptr::address));
    Ptr<'_, hs::Method> = b'M', |method, _| Argument::Metadata(Class::Method, method.address());
    Ptr<'_, hs::ConstantPool> = b'M', |pool, _| Argument::Metadata(Class::Pool, pool.address());
}

macro_rules! primitive_outputs {
    ($($type:ty = $letter:expr, |$word:pat_param| $value:expr;)*) => {$(
        impl<C> Output<'_, C> for $type {
            const LETTER: Option<u8> = $letter;

            unsafe fn from_word(_: &C, $word: u64) -> Result<Self, Thrown> {
                Ok($value)
            }
        }
    )*};
}

primitive_outputs! {
    () = None, |_| ();
    bool = Some(b'Z'), |word| word as u8 != 0;
    i32 = Some(b'I'), |word| word as i32;
    i64 = Some(b'J'), |word| word as i64;
}

impl<'c, C: AsRef<Frame>> Output<'c, C> for Ref<'c> {
    const LETTER: Option<u8> = Some(b'L');

    unsafe fn from_word(context: &'c C, word: u64) -> Result<Self, Thrown> {
        // SAFETY: HotSpot has the reference from the peer, on this thread.
        Ok(unsafe { context.as_ref().reference(word) })
    }
}

/// The object that stands for metadata in the peer.
pub(super) fn wrap(frame: &Frame, class: Class, address: usize) -> Ref<'_> {
    match class {
        _ if address == 0 => Ref::NULL,
        Class::Method | Class::Pool => frame.object(class, &[(Field::MetadataHandle, frame.cell(address).into())]),
        _ => frame.object(class, &[(Field::MetadataPointer, address.into())]),
    }
}

pub(super) struct Function {
    address: usize,
    /// Metadata is passed as a wrapper, which may be null, and the pointer. Otherwise it is the wrapper alone.
    by_pointer: bool,
    parameters: usize,
}

fn letter(descriptor: &[u8]) -> u8 {
    if descriptor[0] == b'[' { b'L' } else { descriptor[0] }
}

impl Function {
    /// The first native with one of these names, that result, and parameters that begin with those.
    pub fn find(names: &[&str], parameters: &[u8], result: Option<u8>, by_pointer: bool) -> Found<Self> {
        let expected = String::from_utf8_lossy(parameters).replace('M', if by_pointer { "LJ" } else { "L" });
        for overload in names.iter().flat_map(|name| peer::registered(name)) {
            let signature = overload.signature.as_bytes();
            let actual = Vec::from_iter(descriptor::parameters(signature).map(letter));
            let has_result = result.is_none_or(|result| result == letter(descriptor::result(signature)));
            if has_result && actual.starts_with(expected.as_bytes()) && actual.len() <= MAX_WORDS {
                return Ok(Self { address: overload.function, by_pointer, parameters: actual.len() });
            }
        }
        Err(Unsupported(format!("this build of HotSpot has no JVMCI native {}({expected})", names.join(" or "))))
    }

    /// Arguments that this release does not have yet are dropped.
    ///
    /// # Safety
    /// The native can take these arguments.
    pub unsafe fn call(&self, frame: &Frame, arguments: &[Argument]) -> Result<u64, Thrown> {
        let mut words = [0; MAX_WORDS];
        let mut next = 0;
        for argument in arguments {
            if next >= self.parameters {
                break;
            }
            let word = match *argument {
                Argument::Word(word) => word,
                Argument::Metadata(_, address) if self.by_pointer => {
                    next += 1;
                    address as u64
                }
                Argument::Metadata(class, address) => wrap(frame, class, address).word(),
            };
            words[next] = word;
            next += 1;
        }
        type Widest = unsafe extern "C" fn(usize, Ref, u64, u64, u64, u64, u64, u64, u64, u64) -> u64;
        let [a, b, c, d, e, f, g, h] = words;
        // SAFETY: HotSpot registered the address. All parameters are integers or pointers, and in the System V ABI a
        // function ignores the surplus.
        let result = unsafe {
            let function = std::mem::transmute::<usize, Widest>(self.address);
            function(peer::env(), Static::Anything.into(), a, b, c, d, e, f, g, h)
        };
        let on_peer = peer::take_exception();
        // Some natives leave their exception on the real thread, where the next call into the VM would abort on it.
        super::scope::check_exception()?;
        on_peer.map_or(Ok(result), Err)
    }
}
