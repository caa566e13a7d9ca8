//! The numbers by which a shim names the things in its JVM. In messages each is a bare number, and 0 stands for none.

use std::hash::Hash;
use std::num::NonZeroU32;

/// An id of any of the four kinds, which are numbered apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AnyId {
    Class(ClassId),
    Method(MethodId),
    Pool(PoolId),
    Object(ObjectId),
}

/// For code that treats the kinds alike.
pub trait Id: Copy + Eq + Hash + Into<AnyId> {
    /// The kind, in a word.
    const KIND: &str;

    fn from_number(number: u32) -> Option<Self>;
    fn number(self) -> u32;
}

macro_rules! ids {
    ($($name:ident $variant:ident $kind:literal,)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(NonZeroU32);

        impl $name {
            #[inline]
            pub const fn new(number: u32) -> Option<Self> {
                match NonZeroU32::new(number) {
                    Some(number) => Some(Self(number)),
                    None => None,
                }
            }

            #[inline]
            pub const fn get(self) -> u32 {
                self.0.get()
            }
        }

        impl Id for $name {
            const KIND: &str = $kind;

            #[inline]
            fn from_number(number: u32) -> Option<Self> {
                Self::new(number)
            }

            #[inline]
            fn number(self) -> u32 {
                self.get()
            }
        }

        impl From<$name> for AnyId {
            #[inline]
            fn from(id: $name) -> Self {
                Self::$variant(id)
            }
        }
    )*};
}

ids! {
    ClassId Class "class",
    MethodId Method "method",
    PoolId Pool "pool",
    ObjectId Object "object",
}
