//! Turns what the IR says of a reference's access into what the VM's collector must hear of it.

use crate::facts::{Collector, Heap, Kind};
use crate::ir::{Access, Storage, StoreFacts, Strength};

/// The barriers of a store or an atomic update.
#[derive(Clone, Copy)]
pub struct WriteBarriers {
    /// Tells a marking collector of the reference that is overwritten.
    pub pre: bool,
    /// Tells a generational collector of what may be a reference from an old object to a young one.
    pub post: bool,
}

/// Whether a load gives the program its object, or only looks at it.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Use,
    Peek,
}

/// It marks while the program runs, and keeps all that was reachable when it began.
fn marks_a_snapshot(collector: Collector) -> bool {
    match collector {
        Collector::CardTable => false,
        Collector::G1 => true,
    }
}

/// It moves objects while the program runs, so a reference in memory may be out of date.
fn has_load_barrier(collector: Collector) -> bool {
    match collector {
        Collector::CardTable | Collector::G1 => false,
    }
}

pub fn write_barriers(heap: &Heap, access: Access, facts: StoreFacts) -> WriteBarriers {
    assert!(access.kind == Kind::Object, "only references have barriers");
    let is_young = facts.object_is_new && heap.fresh_objects_need_no_barriers;
    WriteBarriers {
        // A new object is no part of the snapshot.
        pre: marks_a_snapshot(heap.collector) && !facts.object_is_new,
        post: !facts.value_is_null && !is_young,
    }
}

/// A marking collector must hear that the program has got hold of an object that was only weakly reachable.
pub fn needs_keep_alive_barrier(heap: &Heap, access: Access, purpose: Purpose) -> bool {
    marks_a_snapshot(heap.collector) && access.strength != Strength::Strong && purpose == Purpose::Use
}

/// No barrier needs the address of the object that this loads.
pub fn may_load_compressed(heap: &Heap, access: Access) -> bool {
    let is_in_heap = access.kind == Kind::Object && access.storage == Storage::Heap;
    is_in_heap && access.strength == Strength::Strong && !has_load_barrier(heap.collector)
}

/// No barrier needs the address of the object that this stores.
pub fn may_store_compressed(heap: &Heap, access: Access, facts: StoreFacts) -> bool {
    match heap.collector {
        Collector::CardTable => true,
        // It asks whether the two objects are in one region.
        Collector::G1 => !write_barriers(heap, access, facts).post,
    }
}

/// An object's references may be copied into a new one as if they were numbers.
pub fn may_clone_as_words(heap: &Heap) -> bool {
    heap.fresh_objects_need_no_barriers && !has_load_barrier(heap.collector)
}
