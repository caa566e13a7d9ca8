//! Making HotSpot ask again for a method that we sent to tier 1.

use super::memory::Ptr;
use super::natives::Argument;
use super::peer::{Class, Field, Ref};
use super::{Method, Thrown};

const TIER_1: u8 = 1;

/// The list is read without its lock, so it may seem not to end.
const MAX_OSR_NMETHODS: usize = 4096;

impl Method<'_> {
    /// Tier-1 code has no counters, so it has to go. The profile stays.
    pub fn rearm(self) -> Result<(), Thrown> {
        let (jdk, layout) = (&self.scope.vm.jdk, &self.scope.vm.layout);
        jdk.method_flags.not_compilable.iter().for_each(|flag| flag.clear(self.ptr));

        let in_code_cache = |code: &Ptr| (layout.code.cache_start..layout.code.cache_end).contains(&code.0);
        let first_osr = self.holder().ptr.try_follow(layout.class.osr_nmethods).filter(in_code_cache);
        let osr = std::iter::successors(first_osr, |code| code.try_follow(layout.code.next_osr).filter(in_code_cache));
        let candidates = self.ptr.try_follow(self.offsets().code).into_iter().chain(osr.take(MAX_OSR_NMETHODS));
        // The id is read first: HotSpot ignores an address whose code has been replaced since.
        let obsolete: Vec<_> = candidates
            .map(|code| (code, code.read::<u32>(layout.code.compile_id)))
            .filter(|(code, _)| {
                code.follow(jdk.nmethod_method) == self.ptr && code.read::<u8>(layout.code.level) == TIER_1
            })
            .collect();
        for (code, id) in obsolete {
            let fields = [(Field::Address, code.0 as u64), (Field::CompileIdSnapshot, id.into())];
            let mirror = Argument::Object(Ref::object(Class::Nmethod, &fields));
            let (deoptimize, reason) = (Argument::Number(1), Argument::Number(jdk.natives.invalidation_reason));
            jdk.natives.invalidate.call(&[mirror, deoptimize, reason])?;
        }
        Ok(())
    }
}
