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

/// A JNI local frame. It makes records, which borrow it.
pub struct Frame(PhantomData<*const ()>);

impl Frame {
    pub fn enter() -> Self {
        Self::push();
        Self(PhantomData)
    }

    /// # Safety
    /// A frame of this thread lasts for `'f`, or no frame ends before `'f` does.
    pub unsafe fn current<'f>() -> &'f Self {
        const { &Self(PhantomData) }
    }

    pub(super) fn push() {
        DEPTH.set(DEPTH.get() + 1);
    }

    /// # Safety
    /// It ends the frame of one `push`, and nothing borrows that any more.
    pub(super) unsafe fn pop() {
        DEPTH.set(DEPTH.get().saturating_sub(1));
        if DEPTH.get() == 0 {
            ARENA.with_borrow_mut(Bump::reset);
        }
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        // SAFETY: `enter` pushed it, and its records borrowed it.
        unsafe { Self::pop() }
    }
}

impl AsRef<Self> for Frame {
    fn as_ref(&self) -> &Self {
        self
    }
}

/// The value of a field.
#[derive(Clone, Copy)]
pub enum Word<'f> {
    Number(u64),
    Reference(Ref<'f>),
}

impl<'f> Word<'f> {
    pub fn bits(self) -> u64 {
        match self {
            Self::Number(number) => number,
            Self::Reference(reference) => reference.word(),
        }
    }

    /// Null for a number.
    pub fn reference(self) -> Ref<'f> {
        match self {
            Self::Number(_) => Ref::NULL,
            Self::Reference(reference) => reference,
        }
    }
}

impl<'f> From<Ref<'f>> for Word<'f> {
    fn from(reference: Ref<'f>) -> Self {
        Self::Reference(reference)
    }
}

macro_rules! numbers {
($($type:ty)*) => {$(
        impl From<$type> for Word<'_> {
            fn from(number: $type) -> Self {
                Self::Number(number as u64)
            }
        }
    )*};
}

numbers!(bool u8 u16 u32 u64 usize);

#[derive(Clone, Copy, PartialEq)]
pub enum Contents {
    Fields,
    Bytes,
    Ints,
    Longs,
    References,
}

/// # Safety
/// An array with these contents holds values of this type.
pub unsafe trait Element: Copy {
    const CONTENTS: Contents;
}

macro_rules! elements {
($($type:ty = $contents:ident,)*) => {$(
        // SAFETY: no other type has these contents.
        unsafe impl Element for $type {
            const CONTENTS: Contents = Contents::$contents;
        }
    )*};
}

elements! {
    u8 = Bytes,
    u32 = Ints,
    u64 = Longs,
    Ref<'_> = References,
}

struct Record {
    class: Class,
    contents: Contents,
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
        Record { class, contents: Contents::Fields, length: 0, data: ptr::dangling_mut::<u64>().cast() }
    }
    let other = Class::Other;
    [empty(Class::Runtime), empty(other), empty(Class::NullConstant), empty(other), empty(other), empty(other)]
};

/// A `jobject` of the peer. Null has no fields or elements.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Ref<'f>(*const Record, PhantomData<&'f Frame>);

impl From<Static> for Ref<'_> {
    fn from(which: Static) -> Self {
        Self(&STATICS[which as usize], PhantomData)
    }
}

impl Frame {
    /// The address of a word that holds `value` for as long as a record would.
    pub fn cell(&self, value: usize) -> usize {
        ARENA.with_borrow(|arena| ptr::from_mut(arena.alloc(value)) as usize)
    }

    /// An object has the fields that it is made with. Any other reads as zero, and ignores what is written.
    pub fn object<'f>(&'f self, class: Class, fields: &[(Field, Word<'f>)]) -> Ref<'f> {
        self.allocate(class, Contents::Fields, |arena| arena.alloc_slice_copy(fields))
    }

    pub fn string(&self, text: &[u8]) -> Ref<'_> {
        self.allocate(Class::String, Contents::Bytes, |arena| arena.alloc_slice_copy(text))
    }

    pub fn array<'f, T: Element + 'f>(&'f self, elements: &[T]) -> Ref<'f> {
        self.allocate(Class::Other, T::CONTENTS, |arena| arena.alloc_slice_copy(elements))
    }

    pub fn array_of<'f, T: Element + 'f>(&'f self, elements: impl ExactSizeIterator<Item = T>) -> Ref<'f> {
        self.allocate(Class::Other, T::CONTENTS, |arena| arena.alloc_slice_fill_iter(elements))
    }

    fn allocate<T>(&self, class: Class, contents: Contents, fill: impl FnOnce(&Bump) -> *mut [T]) -> Ref<'_> {
        ARENA.with_borrow(|arena| {
            let data = fill(arena);
            let record = arena.alloc(Record { class, contents, length: data.len() as u32, data: data.cast() });
            Ref(record, PhantomData)
        })
    }

    /// # Safety
    /// The word is null, or a reference that the peer has given out on this thread since its outermost frame began.
    pub unsafe fn reference(&self, word: u64) -> Ref<'_> {
        Ref(word as *const Record, PhantomData)
    }
}

impl<'f> Ref<'f> {
    pub const NULL: Self = Self(ptr::null(), PhantomData);

    pub fn word(self) -> u64 {
        self.0 as u64
    }

    pub fn non_null(self) -> Option<Self> {
        (self != Self::NULL).then_some(self)
    }

    fn record(self) -> &'f Record {
        // SAFETY: a reference is null, static or in the arena, whose frame has not ended.
        unsafe { self.0.as_ref() }.unwrap_or(&STATICS[Static::Anything as usize])
    }

    pub fn class(self) -> Class {
        self.record().class
    }

    fn slot(self, field: Field) -> Option<*mut Word<'f>> {
        let record = self.record();
        if record.contents != Contents::Fields {
            return None;
        }
        // SAFETY: the record was made from this many fields, and only this thread has it.
        let slots = unsafe { slice::from_raw_parts_mut(record.data.cast::<(Field, Word)>(), record.length as usize) };
        slots.iter_mut().find(|slot| slot.0 == field).map(|slot| &raw mut slot.1)
    }

    fn value(self, field: Field) -> Option<Word<'f>> {
        // SAFETY: the slot is in this thread's arena.
        self.slot(field).map(|slot| unsafe { *slot })
    }

    pub fn get(self, field: Field) -> u64 {
        self.value(field).map_or(0, Word::bits)
    }

    /// Null if the field holds a number.
    pub fn get_ref(self, field: Field) -> Self {
        self.value(field).map_or(Self::NULL, Word::reference)
    }

    pub fn set(self, field: Field, value: Word<'f>) {
        if let Some(slot) = self.slot(field) {
            // SAFETY: the slot is in this thread's arena, all of whose records end at once.
            unsafe { *slot = value }
        }
    }

    pub fn len(self) -> usize {
        let record = self.record();
        if record.contents == Contents::Fields { 0 } else { record.length as usize }
    }

    /// The memory of some elements, if they exist.
    pub(super) fn region(self, start: usize, length: usize) -> Option<*mut [u8]> {
        let record = self.record();
        let width = match record.contents {
            Contents::Fields => 0,
            Contents::Bytes => 1,
            Contents::Ints => 4,
            Contents::Longs | Contents::References => 8,
        };
        if start.checked_add(length)? > self.len() {
            return None;
        }
        Some(ptr::slice_from_raw_parts_mut(record.data.wrapping_add(start * width), length * width))
    }

    /// Empty unless it is an array of `T`.
    fn slice<T: Element>(self) -> &'f [T] {
        let record = self.record();
        if record.contents != T::CONTENTS {
            return &[];
        }
        // SAFETY: the array was made from this many such elements, and HotSpot fills one before it hands it over.
        unsafe { slice::from_raw_parts(record.data.cast(), record.length as usize) }
    }

    pub fn bytes(self) -> &'f [u8] {
        self.slice()
    }

    pub fn references(self) -> &'f [Self] {
        self.slice()
    }

    pub fn text(self) -> String {
        String::from_utf8_lossy(self.bytes()).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_never_taken_for_a_reference() {
        let frame = Frame::enter();
        let name = frame.string(b"name");
        let object = frame.object(Class::Other, &[(Field::Name, name.into()), (Field::Value, 8u64.into())]);
        assert_eq!(object.get_ref(Field::Name).text(), "name");
        assert!(object.get_ref(Field::Value) == Ref::NULL);
        assert!(frame.array(&[8u64]).references().is_empty());
    }
}
