//! How nodes describe memory: the place, its alias class, the order among threads, and what the collector must know.
//!
//! All of this is what the Java program asks for. Which instructions and barriers that takes is up to the back end.

use super::Ty;
use crate::facts::{ClassId, Kind};

/// Memory at `base + (index << scale) + offset`. An int index is not negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub kind: Kind,
    /// [`Ty::of`] the kind, unless the word is an address.
    pub ty: Ty,
    pub alias: Alias,
    pub offset: i32,
    /// Absent without an index.
    pub scale: Option<u8>,
    pub order: MemoryOrder,
    /// These two matter only for a reference.
    pub storage: Storage,
    pub strength: Strength,
}

impl Access {
    /// A plain access. If it is of a reference, that is a strong one in the heap.
    pub fn at(kind: Kind, alias: Alias, offset: i32) -> Self {
        Self {
            kind,
            ty: Ty::of(kind),
            alias,
            offset,
            scale: None,
            order: MemoryOrder::Plain,
            storage: Storage::Heap,
            strength: Strength::Strong,
        }
    }

    pub fn indexed(kind: Kind, alias: Alias, offset: i32, scale: u8) -> Self {
        Self { scale: Some(scale), ..Self::at(kind, alias, offset) }
    }

    /// Of a reference that the VM keeps outside the heap.
    pub fn off_heap_reference(storage: Storage, offset: i32) -> Self {
        Self { storage, ..Self::at(Kind::Object, Alias::Runtime, offset) }
    }

    /// For another kind at the same place.
    pub fn seen_as(self, kind: Kind) -> Self {
        Self { kind, ty: Ty::of(kind), ..self }
    }

    pub fn ordered(self, order: MemoryOrder) -> Self {
        Self { order, ..self }
    }

    /// For a place that is, or may be, the referent of a `Reference`.
    pub fn of_referent(self, strength: Strength) -> Self {
        Self { alias: Alias::Referent, strength, ..self }
    }

    /// It covers exactly one field or element, and has no order to keep with other threads.
    pub fn is_plain(self) -> bool {
        let is_whole = matches!(self.alias, Alias::Field { .. }) || self.alias == Alias::Element(self.kind);
        is_whole && self.order == MemoryOrder::Plain
    }

    /// How many of a node's arguments make the address.
    pub fn operands(self) -> usize {
        1 + usize::from(self.scale.is_some())
    }
}

/// Accesses of different classes never touch the same memory, except for [`Alias::Unknown`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alias {
    /// Even a final one may be written, by reflection or `Unsafe`.
    Field {
        holder: ClassId,
        offset: u32,
        /// Its base is then the mirror of the holder.
        is_static: bool,
        /// It says whether an arena is open, and is read without synchronisation.
        is_arena_state: bool,
    },
    Element(Kind),
    ArrayLength,
    /// Data of the VM that never changes.
    Metadata,
    /// Data of the VM that may change at any time.
    Runtime,
    /// What `Reference.get` reads, and the collector may clear at any time.
    Referent,
    /// What `Unsafe` touches, and volatile fields.
    Unknown,
}

/// The access modes of `VarHandle`. An atomic update that acquires does so as it reads, and releases as it writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryOrder {
    Plain,
    /// It really happens, and in program order among the accesses of the same place.
    Opaque,
    /// Later accesses stay after this load.
    Acquire,
    /// Earlier accesses stay before this store.
    Release,
    /// A load acquires and a store releases, and all threads see all such accesses in one order.
    Volatile,
}

/// Where a reference is kept. Outside the heap it is never compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    Heap,
    /// A root of the VM's own, which a collector may process while the program runs.
    Handle,
    /// The interpreter's copy of a frame, which no collector sees.
    OsrBuffer,
}

/// How a place holds its object. A load keeps that object alive, however it was held; [`super::Op::RefersTo`] does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Strength {
    Strong,
    /// The referent of a soft or weak reference.
    Weak,
    Phantom,
    /// Any of these, since `Unsafe` was given the offset.
    Unknown,
}

/// What passes have found out about a store. The back end may spare barriers for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StoreFacts {
    /// The base is the latest allocation, and there has been no safepoint since.
    pub object_is_new: bool,
    pub value_is_null: bool,
}

/// Which accesses before a fence stay ahead of which after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fence {
    pub load_load: bool,
    pub load_store: bool,
    pub store_load: bool,
    pub store_store: bool,
}

impl Fence {
    pub const ACQUIRE: Fence = Fence { load_load: true, load_store: true, store_load: false, store_store: false };
    pub const RELEASE: Fence = Fence { load_load: false, load_store: true, store_load: false, store_store: true };
    pub const STORE_STORE: Fence = Fence { load_load: false, load_store: false, store_load: false, store_store: true };
    pub const FULL: Fence = Fence { load_load: true, load_store: true, store_load: true, store_store: true };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    /// Gives 1 if it stored.
    CompareAndSet,
    /// These give the old value.
    CompareAndExchange,
    Exchange,
    Add,
}
