//! Which of the collector's barriers an access needs, given what the IR says of it.

use crate::facts::{Heap, Kind};
use crate::ir::{Access, StoreFacts, Strength};

/// A marking collector must hear of the reference that is overwritten. It has not seen a new object.
pub fn needs_pre_barrier(access: Access, facts: StoreFacts) -> bool {
    access.kind == Kind::Object && !facts.object_is_new
}

/// A generational collector must hear of a reference from an old object to a young one.
pub fn needs_post_barrier(heap: &Heap, access: Access, facts: StoreFacts) -> bool {
    let is_young = facts.object_is_new && heap.fresh_objects_need_no_barriers;
    access.kind == Kind::Object && !facts.value_is_null && !is_young
}

/// A marking collector must hear that the program has got hold of an object that was only weakly reachable.
pub fn needs_keep_alive_barrier(access: Access) -> bool {
    access.strength != Strength::Strong
}
