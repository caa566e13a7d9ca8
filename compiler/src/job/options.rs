//! The passes and stress modes, under the names that users set, and the compiler's other settings.

/// An enum of which each variant has a name.
macro_rules! named_enum {
    ($(#[$doc:meta])* pub enum $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        listed_enum! {
            $(#[$doc])*
            pub enum $name { $($(#[$variant_doc])* $variant,)* }
        }

        impl $name {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            pub fn named(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|it| it.name() == name)
            }
        }
    };
}

named_enum! {
    /// In the order in which they first run. `docs/compiler.md` says what each does.
    pub enum Pass {
        Parse = "parse",
        Rotate = "rotate",
        Inline = "inline",
        Intrinsics = "intrinsics",
        Speculate = "speculate",
        Itable = "itable",
        Cleanup = "cleanup",
        Rebuild = "rebuild",
        Hoist = "hoist",
        Thread = "thread",
        Escape = "escape",
        Merges = "merges",
        Sink = "sink",
        EmptyLoops = "idle-loops",
        Unswitch = "unswitch",
        Peel = "peel",
        IfConversion = "selects",
        Vectorize = "vectorize",
        Unroll = "unroll",
        ShortLoops = "short-loops",
        Coarsen = "coarsen",
        Initialize = "initialize",
        Anchors = "anchors",
        Lower = "lower",
        KeepCompressed = "keep-compressed",
        FuseLoads = "fuse-loads",
        ImplicitNulls = "implicit-nulls",
        Code = "code",
        SizedSearches = "sized-searches",
    }
}

impl Pass {
    /// Whether code is right without it.
    pub fn is_optional(self) -> bool {
        !matches!(self, Self::Parse | Self::Cleanup | Self::Anchors | Self::Lower | Self::Code)
    }
}

named_enum! {
    /// These make code slow, and its rare paths common.
    pub enum Stress {
        FewRegisters = "few-registers",
        InlineAll = "inline-all",
        SlowPaths = "slow-paths",
        Deoptimize = "deoptimize",
        Beliefs = "beliefs",
        Loads = "loads",
        Hostile = "hostile",
    }
}

#[derive(Clone, Debug)]
pub struct Options {
    /// Only optional passes count.
    pub disabled: Vec<Pass>,
    pub stress: Vec<Stress>,
    /// Check the IR after each pass, and the register allocation. A fault is a panic.
    pub verify: bool,
    /// The most IR nodes that one method may take. Inlining stops well before that.
    pub node_budget: u32,
    /// Go on without the facts that only make code better, and report only those that it cannot do without.
    pub do_without_optional_facts: bool,
}

impl Options {
    pub(crate) fn stresses(&self, mode: Stress) -> bool {
        self.stress.contains(&mode)
    }

    pub(crate) fn enables(&self, pass: Pass) -> bool {
        !pass.is_optional() || !self.disabled.contains(&pass)
    }

    pub(crate) fn enabled_among(&self, passes: &[Pass]) -> Vec<Pass> {
        passes.iter().copied().filter(|&pass| self.enables(pass)).collect()
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            disabled: Vec::new(),
            stress: Vec::new(),
            verify: false,
            node_budget: 200_000,
            do_without_optional_facts: false,
        }
    }
}
