//! Reading HotSpot's own structures.

use std::sync::atomic::{AtomicU8, Ordering};

/// The address of a structure of the VM.
///
/// A `Ptr` is made only for what a [`Scope`](super::Scope) keeps alive or the VM never frees, and is read only at
/// offsets that the VM published for its type. That is why its methods are safe, and why it stays in this layer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Ptr(pub usize);

impl Ptr {
    pub fn at(self, offset: usize) -> Self {
        Self(self.0 + offset)
    }

    /// `T` is an integer. Other threads may be writing, so each call reads once.
    pub fn read<T: Copy>(self, offset: usize) -> T {
        // SAFETY: see the type.
        unsafe { std::ptr::read_volatile((self.0 + offset) as *const T) }
    }

    pub fn follow(self, offset: usize) -> Self {
        Self(self.read(offset))
    }

    pub fn try_follow(self, offset: usize) -> Option<Self> {
        Some(self.follow(offset)).filter(|target| target.0 != 0)
    }

    /// For memory that no longer changes.
    pub fn bytes<'a>(self, length: usize) -> &'a [u8] {
        // SAFETY: see the type.
        unsafe { std::slice::from_raw_parts(self.0 as *const u8, length) }
    }

    pub fn c_string(self) -> String {
        // SAFETY: see the type.
        unsafe { std::ffi::CStr::from_ptr(self.0 as *const _) }.to_string_lossy().into_owned()
    }

    /// The length of one of HotSpot's `Array<T>`.
    pub fn length(self) -> usize {
        self.read::<u32>(0) as usize
    }

    /// An element of an `Array<T>` whose elements are aligned to `size`, or to 8 if they are larger.
    pub fn element(self, index: usize, size: usize) -> Option<Self> {
        (index < self.length()).then(|| self.at(size.clamp(4, 8) + index * size))
    }

    /// The elements of an `Array<T*>`.
    pub fn pointers(self) -> impl Iterator<Item = Self> {
        (0..self.length()).map(move |index| self.follow(8 + index * 8))
    }
}

/// One bit of a structure.
#[derive(Clone, Copy)]
pub(super) struct Flag {
    pub offset: usize,
    pub mask: u8,
}

impl Flag {
    /// The bit `mask` of the little-endian word at `offset`.
    pub fn new(offset: usize, mask: i64) -> Self {
        let byte = mask.trailing_zeros() as usize / 8;
        Self { offset: offset + byte, mask: (mask >> (byte * 8)) as u8 }
    }

    pub fn is_set(self, structure: Ptr) -> bool {
        structure.read::<u8>(self.offset) & self.mask != 0
    }

    pub fn clear(self, structure: Ptr) {
        // SAFETY: the structure is alive, and HotSpot changes the word's other bits atomically too.
        unsafe { AtomicU8::from_ptr(structure.at(self.offset).0 as *mut u8) }.fetch_and(!self.mask, Ordering::SeqCst);
    }
}
