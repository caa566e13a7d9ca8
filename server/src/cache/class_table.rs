//! The CHTable: which classes a JVM has loaded, and for each type a tally of its subtypes.
//!
//! Loading or unloading a class touches only the tallies of its supertypes, and no answer needs a walk. A clone is
//! a snapshot that costs nothing, so each compilation keeps the table that it started with.

use std::collections::BTreeMap;
use std::sync::Arc;

use jitserver_compiler::facts::{ClassId, Hierarchy};

use crate::model::LoadedClass;

/// Counts the table's changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Generation(u64);

#[derive(Clone, Default)]
pub struct ClassTable {
    types: imbl::HashMap<ClassId, Arc<Type>>,
    generation: Generation,
    links: usize,
}

#[derive(Clone, Default)]
struct Type {
    /// None while it is known only as a supertype.
    listing: Option<Arc<Listing>>,
    subtypes: Tally,
    concrete: Tally,
    /// The classes that are subtypes though their superclass is not.
    roots: Tally,
    finalizable: Tally,
    /// How many concrete subtypes have each number of secondary supers.
    secondary_super_counts: BTreeMap<u32, u32>,
    changed: Generation,
    /// The latest change that may have left a method with exactly one implementation.
    narrowed: Generation,
    /// HotSpot disagreed, so the shim may have missed a class.
    doubted: bool,
}

struct Listing {
    class: LoadedClass,
    /// For each supertype, whether it is among that type's `roots`.
    is_root: Box<[bool]>,
}

/// A set of classes that can tell its size, and its member if it has only one.
#[derive(Clone, Copy, Default)]
struct Tally {
    count: u32,
    xor: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Load,
    Unload,
}

impl Tally {
    fn apply(&mut self, change: Change, class: ClassId, is_member: bool) {
        if is_member {
            self.count = change.counted(self.count);
            self.xor ^= class.get();
        }
    }

    fn only(self) -> Option<ClassId> {
        ClassId::new(self.xor).filter(|_| self.count == 1)
    }
}

impl Change {
    fn counted(self, count: u32) -> u32 {
        if self == Self::Load { count + 1 } else { count.saturating_sub(1) }
    }
}

impl ClassTable {
    pub fn generation(&self) -> Generation {
        self.generation
    }

    pub fn len(&self) -> usize {
        self.types.len()
    }

    pub fn bytes(&self) -> u64 {
        const PER_TYPE: usize = size_of::<Type>() + size_of::<Listing>() + 160;
        (self.types.len() * PER_TYPE + self.links * size_of::<(ClassId, bool)>()) as u64
    }

    /// The class's superclass should come first. One that is listed already is ignored.
    pub fn load(&mut self, class: LoadedClass) {
        if self.listing(class.id).is_some() {
            return;
        }
        let superclass = class.superclass.and_then(|id| self.listing(id));
        let is_inherited = |id| superclass.is_some_and(|it| it.class.supertypes.binary_search(id).is_ok());
        let is_root = class.supertypes.iter().map(|id| !class.flags.is_interface() && !is_inherited(id)).collect();
        let listing = Arc::new(Listing { class, is_root });
        self.links += listing.class.supertypes.len();
        for &id in &listing.class.supertypes {
            self.types.entry(id).or_default();
        }
        self.update_supertypes(&listing, Change::Load);
        Arc::make_mut(self.types.entry(listing.class.id).or_default()).listing = Some(listing.clone());
    }

    pub fn unload(&mut self, class: ClassId) {
        if let Some(listing) = self.types.remove(&class).and_then(|removed| removed.listing.clone()) {
            self.links -= listing.class.supertypes.len();
            self.update_supertypes(&listing, Change::Unload);
        }
    }

    fn update_supertypes(&mut self, Listing { class, is_root }: &Listing, change: Change) {
        self.generation.0 += 1;
        let is_concrete = !class.flags.is_abstract() && !class.flags.is_interface();
        for (id, &is_root) in class.supertypes.iter().zip(is_root) {
            // A supertype may have been unloaded first, in the same collection.
            let Some(above) = self.types.get_mut(id).map(Arc::make_mut) else { continue };
            above.changed = self.generation;
            above.doubted &= change == Change::Unload;
            if change == Change::Unload || above.concrete.count == 0 {
                above.narrowed = self.generation;
            }
            above.subtypes.apply(change, class.id, true);
            above.concrete.apply(change, class.id, is_concrete);
            above.roots.apply(change, class.id, is_root);
            above.finalizable.apply(change, class.id, class.has_finalizer);
            if is_concrete {
                let counts = &mut above.secondary_super_counts;
                match change.counted(counts.get(&class.secondary_super_count).copied().unwrap_or(0)) {
                    0 => counts.remove(&class.secondary_super_count),
                    classes => counts.insert(class.secondary_super_count, classes),
                };
            }
        }
    }

    /// Code that relied on this type as of `then` was stale. Unless a change since explains that, the table
    /// gives no answer for it until the next class is loaded below it.
    pub fn doubt(&mut self, class: ClassId, then: Generation) {
        if let Some(doubted) = self.types.get_mut(&class).filter(|it| it.changed <= then) {
            Arc::make_mut(doubted).doubted = true;
        }
    }

    pub fn hierarchy(&self, class: ClassId) -> Option<Hierarchy> {
        let it = self.types.get(&class).filter(|it| !it.doubted)?;
        let LoadedClass { flags, has_finalizer, .. } = it.listing.as_ref()?.class;
        Some(Hierarchy {
            is_leaf: !flags.is_interface() && it.subtypes.count == 0,
            concrete_subtype: it.concrete.only().filter(|_| flags.is_abstract() && !flags.is_interface()),
            implementer: it.roots.only().filter(|_| flags.is_interface()),
            // The VM can check that only for subclasses.
            has_finalizable_subclass: flags.is_interface() || has_finalizer || it.finalizable.count > 0,
            most_secondary_supers: it.secondary_super_counts.keys().next_back().copied().unwrap_or(0),
        })
    }

    pub fn has_changed(&self, class: ClassId, since: Generation) -> bool {
        self.types.get(&class).is_some_and(|it| it.changed > since)
    }

    /// If not, a method that had no unique implementation below this type still has none.
    pub fn has_narrowed(&self, class: ClassId, since: Generation) -> bool {
        self.types.get(&class).is_some_and(|it| it.narrowed > since)
    }

    fn listing(&self, class: ClassId) -> Option<&Listing> {
        self.types.get(&class)?.listing.as_deref()
    }
}
