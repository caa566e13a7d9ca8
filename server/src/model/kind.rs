//! The kinds of fact, by the names that settings and metrics use.

use jitserver_compiler::facts::Query;

macro_rules! kinds {
    ($($kind:ident $name:literal),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum FactKind {
            $($kind),*
        }

        impl FactKind {
            pub const COUNT: usize = [$($name),*].len();
            pub const ALL: [Self; Self::COUNT] = [$(Self::$kind),*];

            pub fn of(query: &Query) -> Self {
                match query {
                    $(Query::$kind(..) => Self::$kind),*
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name),*
                }
            }
        }
    };
}

kinds! {
    Class "class",
    Method "method",
    Object "object",
    Body "body",
    Profile "profile",
    Fields "fields",
    Initialized "initialized",
    Hierarchy "hierarchy",
    Mirror "mirror",
    Link "link",
    Dispatch "dispatch",
    UniqueMethod "unique_method",
    Value "value",
}

impl FactKind {
    pub fn cached() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|&kind| kind != Self::Profile)
    }
}
