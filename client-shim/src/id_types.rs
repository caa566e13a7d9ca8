//! The four kinds of id. In messages each is a bare number, and 0 stands for none.

use std::hash::Hash;

pub trait Id: Copy + Eq + Hash {
    /// For messages.
    const KIND: &str;

    fn new(number: u32) -> Self;
    fn number(self) -> u32;
}

macro_rules! id_types {
    ($($type:ident $kind:literal,)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $type(pub u32);

        impl $type {
            pub const NONE: Self = Self(0);
        }

        impl Id for $type {
            const KIND: &str = $kind;

            fn new(number: u32) -> Self {
                Self(number)
            }

            fn number(self) -> u32 {
                self.0
            }
        }
    )*};
}

id_types! {
    ClassId "class",
    MethodId "method",
    PoolId "pool",
    ObjectId "object",
}
