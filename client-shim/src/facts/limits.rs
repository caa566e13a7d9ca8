//! How far the prefetch goes. The server says, and the shim caps what could cost it much work.

use jitserver_proto::v1::{InliningLimits, Welcome};

use super::summary::MethodTraits;

/// Other compilations wait while the prefetch runs, so these hold whatever a server says.
const MOST_METHODS: u32 = 4096;
const MOST_DEPTH: u32 = 100;
/// In bytes of bytecode. HotSpot compiles no larger method.
const LARGEST_CALLEE: u32 = 8000;

/// Nothing fits, so only the callees that must be inlined, or that the server asks about, are explored.
const UNKNOWN: InliningLimits = InliningLimits {
    trivial_size: 0,
    ordinary_size: 0,
    warm_size: 0,
    hot_size: 0,
    cold_frequency: 0.0,
    warm_frequency: 0.0,
    hot_frequency: 0.0,
    compiled_size: u32::MAX,
    hot_compiled_size: u32::MAX,
    max_depth: 0,
    min_receiver_share: 0.0,
    min_branch_samples: u32::MAX,
};

#[derive(Clone, Copy, Default)]
pub(super) struct Limits {
    /// The most methods whose profiles one message carries unasked.
    pub methods: u32,
    pub inlining: InliningLimits,
}

impl Limits {
    pub fn of(welcome: &Welcome) -> Self {
        Self { methods: welcome.prefetch_methods.min(MOST_METHODS), inlining: welcome.inlining.unwrap_or(UNKNOWN) }
    }

    /// Whether the compiler would inline the callee, as far as its bytecode goes.
    pub fn admit(&self, callee: MethodTraits, frequency: f32, depth: u32) -> bool {
        let limits = &self.inlining;
        let size_limit = if frequency >= limits.hot_frequency {
            limits.hot_size
        } else if frequency >= limits.warm_frequency {
            limits.warm_size
        } else if frequency >= limits.cold_frequency {
            if callee.is_constructor { limits.warm_size } else { limits.ordinary_size }
        } else {
            limits.trivial_size
        };
        let fits = callee.code_size <= size_limit.min(LARGEST_CALLEE) && depth < limits.max_depth.min(MOST_DEPTH);
        fits || callee.force_inline
    }

    /// With larger code of its own, the callee is called after all.
    pub fn max_compiled_size(&self, callee: MethodTraits, frequency: f32) -> u32 {
        if callee.force_inline || callee.code_size <= self.inlining.trivial_size {
            u32::MAX
        } else if frequency >= self.inlining.hot_frequency {
            self.inlining.hot_compiled_size
        } else {
            self.inlining.compiled_size
        }
    }
}

#[cfg(test)]
mod tests {
    use jitserver_common::ids::ClassId;

    use super::*;
    use crate::access::Access;

    fn callee(code_size: u32) -> MethodTraits {
        MethodTraits {
            holder: ClassId::new(1).unwrap(),
            access: Access(0),
            code_size,
            force_inline: false,
            dont_inline: false,
            statically_bound: true,
            is_constructor: false,
        }
    }

    #[test]
    fn a_server_cannot_lift_the_caps() {
        let inlining = InliningLimits { hot_size: u32::MAX, max_depth: u32::MAX, ..InliningLimits::default() };
        let limits =
            Limits::of(&Welcome { prefetch_methods: u32::MAX, inlining: Some(inlining), ..Welcome::default() });
        assert_eq!(limits.methods, MOST_METHODS);
        assert!(limits.admit(callee(LARGEST_CALLEE), 1.0, MOST_DEPTH - 1));
        assert!(!limits.admit(callee(LARGEST_CALLEE + 1), 1.0, 0));
        assert!(!limits.admit(callee(1), 1.0, MOST_DEPTH));
    }
}
