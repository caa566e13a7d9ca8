//! Reading HotSpot's own structures.
//!
//! Two things take `unsafe`: to say that an address holds a structure for some time, and to say that a structure has a
//! field of some type at an offset. Reading follows from those, and is safe.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU8, Ordering};

/// A type of which any bits are a value.
pub(super) trait Integer: Copy {}
impl Integer for u8 {}
impl Integer for u16 {}
impl Integer for u32 {}
impl Integer for i32 {}
impl Integer for u64 {}
impl Integer for i64 {}
impl Integer for usize {}

/// A pointer that is never null, and whose target lives as long as its owner. A weak one is a `usize`.
#[repr(transparent)]
pub(super) struct Link<T>(usize, PhantomData<T>);

/// A [`Link`], or null.
#[repr(transparent)]
pub(super) struct Nullable<T>(usize, PhantomData<T>);

/// HotSpot's `Array<T>`: a `u32` length, and then the elements.
pub(super) struct Array<T>(PhantomData<T>);

pub(super) enum CText {}

/// Where an `S` has a `T`.
pub(super) struct Offset<S, T>(usize, PhantomData<fn(S) -> T>);

/// An `S` of the VM that stays readable for `'a`.
pub(super) struct Ptr<'a, S>(usize, PhantomData<(&'a (), Offset<(), S>)>);

impl<S, T> Copy for Offset<S, T> {}

impl<S, T> Clone for Offset<S, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S, T> Offset<S, T> {
    /// # Safety
    /// Every `S` has a `T` there.
    pub unsafe fn new(bytes: usize) -> Self {
        Self(bytes, PhantomData)
    }

    pub fn bytes(self) -> usize {
        self.0
    }
}

impl<S> Copy for Ptr<'_, S> {}

impl<S> Clone for Ptr<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> PartialEq for Ptr<'_, S> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<'a, S> Ptr<'a, S> {
    /// # Safety
    /// The address holds an `S` for all of `'a`.
    pub unsafe fn new(address: usize) -> Self {
        Self(address, PhantomData)
    }

    /// # Safety
    /// This `S` is a `T` too.
    pub unsafe fn cast<T>(self) -> Ptr<'a, T> {
        Ptr(self.0, PhantomData)
    }

    pub fn address(self) -> usize {
        self.0
    }

    pub fn at<T>(self, offset: Offset<S, T>) -> Ptr<'a, T> {
        Ptr(self.0 + offset.0, PhantomData)
    }

    pub fn read<T: Integer>(self, offset: Offset<S, T>) -> T {
        self.at(offset).get()
    }

    pub fn follow<T>(self, offset: Offset<S, Link<T>>) -> Ptr<'a, T> {
        self.at(offset).target()
    }

    pub fn try_follow<T>(self, offset: Offset<S, Nullable<T>>) -> Option<Ptr<'a, T>> {
        self.at(offset).target()
    }
}

impl<T: Integer> Ptr<'_, T> {
    /// Other threads may be writing, so each call reads once.
    pub fn get(self) -> T {
        // SAFETY: the address holds a `T`, and any bits are one.
        unsafe { std::ptr::read_volatile(self.0 as *const T) }
    }
}

impl<'a, T> Ptr<'a, Link<T>> {
    pub fn target(self) -> Ptr<'a, T> {
        // SAFETY: a link is a word, and its target lives as long as it does.
        unsafe { Ptr::new(self.cast::<usize>().get()) }
    }
}

impl<'a, T> Ptr<'a, Nullable<T>> {
    pub fn target(self) -> Option<Ptr<'a, T>> {
        // SAFETY: a link is a word.
        let address = unsafe { self.cast::<usize>() }.get();
        // SAFETY: its target lives as long as it does.
        (address != 0).then(|| unsafe { Ptr::new(address) })
    }
}

impl Ptr<'_, CText> {
    pub fn text(self) -> String {
        // SAFETY: the address holds a C string.
        unsafe { std::ffi::CStr::from_ptr(self.0 as *const _) }.to_string_lossy().into_owned()
    }
}

impl<'a, T> Ptr<'a, Array<T>> {
    pub fn length(self) -> usize {
        // SAFETY: an array starts with its length.
        unsafe { self.cast::<u32>() }.get() as usize
    }

    /// `T` is an integer or a link.
    fn element_address(self, index: usize) -> usize {
        const { assert!(size_of::<T>() != 0) }
        self.0 + size_of::<T>().max(4) + index * size_of::<T>()
    }

    pub fn element(self, index: usize) -> Option<Ptr<'a, T>> {
        (index < self.length()).then(|| Ptr(self.element_address(index), PhantomData))
    }

    pub fn elements(self) -> impl Iterator<Item = Ptr<'a, T>> {
        (0..self.length()).map(move |index| Ptr(self.element_address(index), PhantomData))
    }
}

impl<'a> Ptr<'a, Array<u8>> {
    /// # Safety
    /// The elements no longer change.
    pub unsafe fn bytes(self) -> &'a [u8] {
        // SAFETY: the array has this many, and the caller vouches for the rest.
        unsafe { std::slice::from_raw_parts(self.element_address(0) as *const u8, self.length()) }
    }
}

/// Memory whose layout depends on its contents. It gives only integers, and tests the bounds.
#[derive(Clone, Copy)]
pub(super) struct Region<'a> {
    start: Ptr<'a, u8>,
    length: usize,
}

impl Region<'_> {
    /// # Safety
    /// The bytes stay readable for the region's lifetime.
    pub unsafe fn new(address: usize, length: usize) -> Self {
        Self { start: Ptr(address, PhantomData), length }
    }

    pub fn address(self) -> usize {
        self.start.0
    }

    pub fn length(self) -> usize {
        self.length
    }

    /// The rest, from `offset` on.
    pub fn skip(self, offset: usize) -> Self {
        let length = self.length.checked_sub(offset).expect("an offset is within its region");
        Self { start: Ptr(self.start.0 + offset, PhantomData), length }
    }

    pub fn read<T: Integer>(self, offset: usize) -> T {
        let rest = self.skip(offset);
        assert!(rest.length >= size_of::<T>() && rest.address().is_multiple_of(align_of::<T>()), "a read is astray");
        // SAFETY: it is aligned, and within the region.
        unsafe { rest.start.cast::<T>() }.get()
    }
}

/// One bit of an `S`.
pub(super) struct Flag<S> {
    pub offset: Offset<S, u8>,
    pub mask: u8,
}

impl<S> Flag<S> {
    /// The bit `mask` of the little-endian word at `offset`.
    ///
    /// # Safety
    /// Every `S` has a word of flags there, with that bit.
    pub unsafe fn new(offset: usize, mask: i64) -> Self {
        let byte = mask.trailing_zeros() as usize / 8;
        Self { offset: Offset(offset + byte, PhantomData), mask: (mask >> (byte * 8)) as u8 }
    }

    pub fn is_set(&self, structure: Ptr<S>) -> bool {
        structure.read(self.offset) & self.mask != 0
    }

    /// # Safety
    /// HotSpot changes the word's other bits atomically too, and this bit guards no memory.
    pub unsafe fn clear(&self, structure: Ptr<S>) {
        // SAFETY: the structure is alive, and the caller vouches for the other writers.
        let byte = unsafe { AtomicU8::from_ptr(structure.at(self.offset).0 as *mut u8) };
        byte.fetch_and(!self.mask, Ordering::SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_array_ends_at_its_length() {
        let words = [2u32, 0x0009_0007, u32::MAX];
        // SAFETY: that is an array of two shorts, which outlives the pointer.
        let array = unsafe { Ptr::<Array<u16>>::new(words.as_ptr() as usize) };
        assert_eq!(Vec::from_iter(array.elements().map(Ptr::get)), [7, 9]);
        assert!(array.element(2).is_none());
    }

    #[test]
    #[should_panic(expected = "a read is astray")]
    fn a_region_is_not_read_beyond_its_end() {
        let words = [0u64; 2];
        // SAFETY: the words outlive the region.
        let region = unsafe { Region::new(words.as_ptr() as usize, 12) };
        region.read::<u64>(8);
    }
}
