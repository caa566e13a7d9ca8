//! Copies the graph through the builder, which now knows what the parser could not: what each loop writes, the ranges
//! of its phis, and the fields of objects that are gone. Hoisting and threading work during the same copy.
//!
//! Each loop must still have its entry marked. `copy.rs` says why a copy is sound.

use super::copy::{Copier, Hooks, NoHooks};
use super::licm::Hoisting;
use super::range_checks::RangeChecks;
use super::threading;
use crate::builder::Builder;
use crate::ir::*;

/// Code is hoisted if there are speculations for it. `threaded` is from [`threading::threadable_blocks`].
pub fn rebuild(old: &Graph, cfg: &Cfg, build: Builder, hoisting: Option<&SpeculationLog>, threaded: &[Block]) -> Graph {
    let hooks: &mut dyn Hooks = match hoisting {
        Some(speculations) => &mut (Hoisting::new(old, cfg, speculations), RangeChecks { speculations }),
        None => &mut NoHooks,
    };
    let carried = threaded.iter().flat_map(|&block| &old[block].phis).copied().collect();
    let mut copier = Copier::new(old, cfg, build, carried);
    for &block in &cfg.order {
        if threaded.binary_search(&block).is_ok() {
            threading::thread(&mut copier, block);
        }
        copier.copy_block(block, hooks);
    }
    copier.finish()
}
