//! Making HotSpot ask again for a method that we sent to tier 1.

use super::hotspot as hs;
use super::memory::Ptr;
use super::peer::{Class, Field};
use super::{Method, Thrown};

const TIER_1: u8 = 1;

/// The list is read without its lock, so it may seem not to end.
const MAX_OSR_NMETHODS: usize = 4096;

impl Method<'_> {
    /// Tier-1 code has no counters, so it has to go. The profile stays.
    pub fn rearm(self) -> Result<(), Thrown> {
        let jdk = &self.scope.vm.jdk;
        let layout = &self.scope.vm.layout;
        for flag in &jdk.method_flags.not_compilable {
            // SAFETY: HotSpot changes this word atomically, and the bit only steers its policy.
            unsafe { flag.clear(self.ptr) };
        }

        let in_code_cache = |address: usize| {
            let is_inside = (layout.code.cache_start..layout.code.cache_end).contains(&address);
            // SAFETY: the address was an nmethod's, and the code cache stays mapped.
            is_inside.then(|| unsafe { Ptr::<hs::Nmethod>::new(address) })
        };
        let first_osr =
            self.holder().instance().and_then(|holder| in_code_cache(holder.read(layout.class.osr_nmethods)));
        let osr = std::iter::successors(first_osr, |code| in_code_cache(code.read(layout.code.next_osr)));
        let mut obsolete = Vec::new();
        for code in self.ptr.try_follow(self.offsets().code).into_iter().chain(osr.take(MAX_OSR_NMETHODS)) {
            // The id is read first: HotSpot ignores an address whose code has been replaced since.
            let id = code.read(layout.code.compile_id);
            if code.read(jdk.nmethod_method) == self.address() && code.read(layout.code.level) == TIER_1 {
                obsolete.push([(Field::Address, code.address().into()), (Field::CompileIdSnapshot, id.into())]);
            }
        }
        for fields in obsolete {
            let mirror = self.scope.frame().object(Class::Nmethod, &fields);
            // SAFETY: the address is in the code cache, and the id is the one that was read there.
            unsafe { jdk.natives.invalidate.call(self.scope, mirror, true, jdk.natives.invalidation_reason)? };
        }
        Ok(())
    }
}
