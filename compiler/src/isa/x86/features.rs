//! What the VM allows code to use beyond SSE2, and what that means for the rest of the compiler.

use crate::backend::gc;
use crate::facts::VmDescription;
use crate::ir::Unary;
use crate::target::{Target, VectorOperation, Vectors};

#[derive(Clone, Copy)]
pub struct Features {
    pub sse4_1: bool,
    pub popcnt: bool,
    pub lzcnt: bool,
    pub bmi1: bool,
    pub bmi2: bool,
    pub avx: bool,
    pub avx2: bool,
    pub fma: bool,
    pub f16c: bool,
}

impl Features {
    pub fn of(vm: &VmDescription) -> Self {
        let has = |name: &str| vm.features.iter().any(|feature| feature == name);
        Self {
            sse4_1: has("sse4_1"),
            popcnt: has("popcnt"),
            lzcnt: has("lzcnt"),
            bmi1: has("bmi1"),
            bmi2: has("bmi2"),
            avx: has("avx"),
            avx2: has("avx2"),
            fma: has("fma"),
            f16c: has("f16c"),
        }
    }
}

pub fn target(vm: &VmDescription, features: Features, vector_operations: Vec<VectorOperation>) -> Target {
    let optional = [
        (Unary::Floor, features.sse4_1),
        (Unary::Ceil, features.sse4_1),
        (Unary::Rint, features.sse4_1),
        (Unary::BitCount, features.popcnt),
        (Unary::LeadingZeros, features.lzcnt),
        (Unary::TrailingZeros, features.bmi1),
        (Unary::ToHalf, features.f16c),
        (Unary::FromHalf, features.f16c),
    ];
    let mut missing = Vec::new();
    for (operation, is_there) in optional {
        if !is_there {
            missing.push(operation);
        }
    }
    let vectors = Vectors { bytes: if features.avx2 { 32 } else { 16 }, operations: vector_operations };
    Target {
        missing,
        may_clone_as_words: gc::may_clone_as_words(&vm.heap),
        has_fused_multiply_add: features.fma && features.avx,
        vectors: features.sse4_1.then_some(vectors),
    }
}
