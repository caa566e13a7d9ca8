//! One compilation's view of its JVM: the facts sent for it, and behind them the session's cache.

use std::cell::{Cell, RefCell};
use std::collections::hash_map::Entry;

use jitserver_compiler::facts::{Fact, Frontend, MethodId, Query};
use rustc_hash::FxHashMap;

use crate::cache::{CacheView, Generation};
use crate::model::{Answer, Encoded, FactKind, Facts, Lookups};
use crate::wire;

/// Holds on to each fact that the compiler has read, so that neither eviction nor a newer answer changes it.
#[derive(Default)]
pub struct PinnedFacts {
    slots: RefCell<FxHashMap<Query, Slot>>,
    /// None in a replay.
    cache: Option<CacheView>,
    lookups: [Cell<Lookups>; FactKind::COUNT],
}

enum Slot {
    /// It stays so for this attempt, even if another compilation brings it into the cache.
    Missing,
    Offered(Answer),
    Read(Answer),
}

pub enum MethodName {
    /// Such as `java.lang.String::indexOf(II)I`.
    Known(String),
    Needs(Query),
}

impl PinnedFacts {
    pub fn over(cache: CacheView) -> Self {
        Self { cache: Some(cache), ..Self::default() }
    }

    /// Starts an attempt, with these facts more.
    pub fn offer(&mut self, facts: Facts) {
        let slots = self.slots.get_mut();
        slots.retain(|_, slot| !matches!(slot, Slot::Missing));
        slots.reserve(facts.len());
        for (query, answer) in facts {
            let slot = slots.entry(query).or_insert(Slot::Missing);
            if !matches!(slot, Slot::Read(_)) {
                *slot = Slot::Offered(answer);
            }
        }
    }

    /// Passes facts on to the cache, for other compilations.
    pub fn share(&self, facts: &mut Facts) {
        if let Some(cache) = &self.cache {
            cache.learn(facts);
        }
    }

    pub fn generation(&self) -> Generation {
        self.cache.as_ref().map(CacheView::generation).unwrap_or_default()
    }

    pub fn holds(&self, query: &Query) -> bool {
        matches!(self.slots.borrow().get(query), Some(Slot::Offered(_) | Slot::Read(_)))
    }

    pub fn into_read(self) -> Vec<Query> {
        let slots = self.slots.into_inner().into_iter();
        slots.filter_map(|(query, slot)| matches!(slot, Slot::Read(_)).then_some(query)).collect()
    }

    /// Unread facts too, for a later compiler may ask for them. In the order of their keys.
    pub fn encoded(&self) -> Vec<Encoded> {
        let slots = self.slots.borrow();
        let mut facts: Vec<_> = slots
            .iter()
            .filter_map(|(query, slot)| match slot {
                Slot::Missing => None,
                Slot::Offered(answer) | Slot::Read(answer) => Some((query, answer.encoded.clone()?)),
            })
            .collect();
        facts.sort_by_key(|(query, _)| **query);
        facts.into_iter().map(|(_, encoded)| encoded).collect()
    }

    pub fn take_lookups(&self) -> [Lookups; FactKind::COUNT] {
        self.lookups.each_ref().map(Cell::take)
    }

    pub fn method_name(&self, method: MethodId) -> MethodName {
        let query = Query::Method(method);
        let Some(Fact::Method(method)) = self.fact(&query) else { return MethodName::Needs(query) };
        let query = Query::Class(method.holder);
        let Some(Fact::Class(holder)) = self.fact(&query) else { return MethodName::Needs(query) };
        let name = format!("{}::{}{}", holder.name.replace('/', "."), method.name, method.descriptor);
        MethodName::Known(wire::label(&name))
    }

    fn look_up(&self, query: &Query) -> Slot {
        let answer = self.cache.as_ref().and_then(|cache| cache.get(query));
        self.lookups[FactKind::of(query) as usize].update(|Lookups { hits, misses }| Lookups {
            hits: hits + u64::from(answer.is_some()),
            misses: misses + u64::from(answer.is_none()),
        });
        answer.map_or(Slot::Missing, Slot::Read)
    }
}

impl Frontend for PinnedFacts {
    fn fact(&self, query: &Query) -> Option<Fact> {
        let mut slots = self.slots.borrow_mut();
        let slot = match slots.entry(*query) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(self.look_up(query)),
        };
        if let Slot::Offered(answer) = slot {
            *slot = Slot::Read(answer.clone());
        }
        match slot {
            Slot::Read(answer) => Some(answer.fact.clone()),
            _ => None,
        }
    }
}
