//! The peer's objects. They lie in an arena of their thread, and last until its outermost [`Frame`] ends.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::{ptr, slice};

use bumpalo::Bump;

use super::{Class, Field};

thread_local! {
    static ARENA: RefCell<Bump> = RefCell::default();
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// A JNI local frame.
pub struct Frame(PhantomData<*const ()>);

impl Frame {
    pub fn enter() -> Self {
        Self::push();
        Self(PhantomData)
    }

    pub(super) fn push() {
        DEPTH.set(DEPTH.get() + 1);
    }

    pub(super) fn pop() {
        DEPTH.set(DEPTH.get().saturating_sub(1));
        if DEPTH.get() == 0 {
            ARENA.with_borrow_mut(Bump::reset);
        }
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        Self::pop();
    }
}

/// A word that holds `value` for as long as a record would.
pub fn cell(value: usize) -> usize {
    ARENA.with_borrow(|arena| ptr::from_mut(arena.alloc(value)) as usize)
}

struct Record {
    class: Class,
    /// The bytes of one element, or 0 if `data` holds fields.
    width: u8,
    length: u32,
    data: *mut u8,
}

// SAFETY: only the static records are shared, and they have no data.
unsafe impl Sync for Record {}

/// The records that outlive every frame.
#[derive(Clone, Copy)]
pub enum Static {
    Runtime,
    Illegal,
    NullPointer,
    Safepoint,
    ImplicitException,
    Anything,
}

static STATICS: [Record; 6] = {
    const fn empty(class: Class) -> Record {
        Record { class, width: 0, length: 0, data: ptr::dangling_mut::<u64>().cast() }
    }
    let other = Class::Other;
    [empty(Class::Runtime), empty(other), empty(Class::NullConstant), empty(other), empty(other), empty(other)]
};

/// A `jobject` of the peer. Like one, it must not be kept beyond its frame. Null has no fields or elements.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Ref(*const Record);

impl From<Static> for Ref {
    fn from(which: Static) -> Self {
        Self(&STATICS[which as usize])
    }
}

impl From<Ref> for u64 {
    fn from(reference: Ref) -> Self {
        reference.0 as u64
    }
}

impl Ref {
    pub const NULL: Self = Self(ptr::null());

    /// An object has the fields that it is made with. Any other reads as zero, and ignores what is written.
    pub fn object(class: Class, fields: &[(Field, u64)]) -> Self {
        Self::allocate(class, 0, fields.len(), |arena| arena.alloc_slice_copy(fields).as_mut_ptr().cast())
    }

    pub fn string(text: &[u8]) -> Self {
        Self::allocate(Class::String, 1, text.len(), |arena| arena.alloc_slice_copy(text).as_mut_ptr())
    }

    /// Of bytes, ints, longs or references.
    pub fn array<T: Copy>(elements: &[T]) -> Self {
        Self::allocate(Class::Other, size_of::<T>(), elements.len(), |arena| {
            arena.alloc_slice_copy(elements).as_mut_ptr().cast()
        })
    }

    pub fn array_of<T>(elements: impl ExactSizeIterator<Item = T>) -> Self {
        Self::allocate(Class::Other, size_of::<T>(), elements.len(), |arena| {
            arena.alloc_slice_fill_iter(elements).as_mut_ptr().cast()
        })
    }

    fn allocate(class: Class, width: usize, length: usize, data: impl FnOnce(&Bump) -> *mut u8) -> Self {
        ARENA.with_borrow(|arena| {
            Self(arena.alloc(Record { class, width: width as u8, length: length as u32, data: data(arena) }))
        })
    }

    /// For a word that JNI's signatures say is a reference.
    pub fn from_word(word: u64) -> Self {
        Self(word as *const Record)
    }

    pub fn non_null(self) -> Option<Self> {
        (self != Self::NULL).then_some(self)
    }

    fn record(&self) -> &Record {
        // SAFETY: a reference is null, static or in the arena, whose frame has not ended.
        unsafe { self.0.as_ref() }.unwrap_or(&STATICS[Static::Anything as usize])
    }

    pub fn class(self) -> Class {
        self.record().class
    }

    fn slot(self, field: Field) -> Option<*mut u64> {
        let record = self.record();
        let length = if record.width == 0 { record.length } else { 0 };
        // SAFETY: a record of width 0 was made from this many fields.
        let mut slots =
            (0..length as usize).map(|index| unsafe { &mut *record.data.cast::<(Field, u64)>().add(index) });
        slots.find(|slot| slot.0 == field).map(|slot| &raw mut slot.1)
    }

    pub fn get(self, field: Field) -> u64 {
        // SAFETY: the slot is in this thread's arena.
        self.slot(field).map_or(0, |slot| unsafe { *slot })
    }

    pub fn set(self, field: Field, value: u64) {
        if let Some(slot) = self.slot(field) {
            // SAFETY: the slot is in this thread's arena.
            unsafe { *slot = value }
        }
    }

    pub fn get_ref(self, field: Field) -> Self {
        Self::from_word(self.get(field))
    }

    pub fn len(self) -> usize {
        let record = self.record();
        if record.width == 0 { 0 } else { record.length as usize }
    }

    /// The memory of some elements, if they exist.
    pub(super) fn region(self, start: usize, length: usize) -> Option<*mut [u8]> {
        let Record { width, data, .. } = *self.record();
        let width = usize::from(width);
        (start.checked_add(length)? <= self.len())
            .then(|| ptr::slice_from_raw_parts_mut(data.wrapping_add(start * width), length * width))
    }

    /// `T` is an integer or `Ref`.
    pub fn elements<T: Copy>(&self) -> &[T] {
        let record = self.record();
        if usize::from(record.width) != size_of::<T>() {
            return &[];
        }
        // SAFETY: the array was made from this many elements of this size, and nothing writes while Rust runs.
        unsafe { slice::from_raw_parts(record.data.cast(), record.length as usize) }
    }

    pub fn text(self) -> String {
        String::from_utf8_lossy(self.elements()).into_owned()
    }
}
