//! Constant pools, as far as the VM has resolved them.

use std::sync::Arc;

use jitserver_proto::v1::Kind;

use super::hotspot as hs;
use super::jdk::OperandTable;
use super::jni::jni;
use super::layout::PoolOffsets;
use super::memory::{Integer, Ptr};
use super::method::MetadataHandle;
use super::native_call::Output;
use super::{Klass, Object, Scope, Symbol, Thrown, Value};
use crate::opcode::*;

mod tag {
    pub const UTF8: u8 = 1;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const LONG: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub const FIELD: u8 = 9;
    pub const METHOD: u8 = 10;
    pub const INTERFACE_METHOD: u8 = 11;
    pub const METHOD_HANDLE: u8 = 15;
    pub const METHOD_TYPE: u8 = 16;
    pub const DYNAMIC: u8 = 17;
    pub const INVOKE_DYNAMIC: u8 = 18;
    /// HotSpot's own.
    pub const UNRESOLVED_CLASS: u8 = 100;
    pub const UNRESOLVED_CLASS_IN_ERROR: u8 = 103;
}

/// The pool of a method that the scope keeps.
#[derive(Clone, Copy)]
pub struct Pool<'s> {
    pub(super) ptr: Ptr<'s, hs::ConstantPool>,
    pub(super) scope: &'s Scope,
}

/// What a field access or call names.
#[derive(Clone, Copy)]
pub struct Member<'s> {
    pool: Ptr<'s, hs::ConstantPool>,
    opcode: u8,
    operand: u32,
    /// The interpreter has linked it for some bytecode, so it has passed the VM's checks.
    pub is_resolved: bool,
    /// Meaningless for `invokedynamic`.
    pub class_index: u32,
    pub name: Symbol<'s>,
    pub descriptor: Symbol<'s>,
}

impl<'s> Pool<'s> {
    fn offsets(self) -> &'static PoolOffsets {
        &self.scope.vm.layout.pool
    }

    pub fn address(self) -> usize {
        self.ptr.address()
    }

    pub fn holder(self) -> Klass<'s> {
        self.scope.class(self.ptr.follow(self.offsets().holder))
    }

    pub fn class_file_version(self) -> u32 {
        self.ptr.read(self.offsets().major_version).into()
    }

    /// 0 beyond the pool.
    fn tag(self, index: u32) -> u8 {
        self.ptr.follow(self.offsets().tags).element(index as usize).map_or(0, Ptr::get)
    }

    fn slot<T: Integer>(self, index: u32) -> T {
        let index = index as usize;
        assert!(index < self.ptr.follow(self.offsets().tags).length(), "an index is within its pool");
        // SAFETY: a slot of eight bytes follows the pool for each tag.
        unsafe { Ptr::<T>::new(self.address() + self.offsets().slots + index * 8) }.get()
    }

    /// The two indices that a slot holds.
    fn pair(self, index: u32) -> (u32, u32) {
        let slot: u32 = self.slot(index);
        (slot & 0xffff, slot >> 16)
    }

    /// # Safety
    /// The slot holds a symbol.
    pub(super) unsafe fn symbol(self, index: u32) -> Symbol<'s> {
        // SAFETY: a pool keeps its symbols.
        Symbol { ptr: unsafe { Ptr::new(self.slot(index)) }, scope: self.scope }
    }

    pub(super) fn has_text_at(self, index: u32, text: &str) -> bool {
        // SAFETY: the tag says so.
        self.tag(index) == tag::UTF8 && unsafe { self.symbol(index) }.bytes() == text.as_bytes()
    }

    /// # Safety
    /// The entry is of a member, a dynamic call or a dynamic constant.
    unsafe fn name_and_type(self, index: u32) -> (Symbol<'s>, Symbol<'s>) {
        let (name, descriptor) = self.pair(self.pair(index).1);
        // SAFETY: such an entry leads to two symbols.
        unsafe { (self.symbol(name), self.symbol(descriptor)) }
    }

    /// None unless the class is loaded and this pool may access it.
    pub fn class(self, index: u32) -> Result<Option<Klass<'s>>, Thrown> {
        match self.tag(index) {
            tag::CLASS => {
                let entry = self.ptr.follow(self.offsets().resolved_classes).element(self.pair(index).0 as usize);
                Ok(entry.and_then(|entry| entry.target()).map(|ptr| self.scope.class(ptr)))
            }
            // SAFETY: the tag says that it is a class.
            tag::UNRESOLVED_CLASS => unsafe { self.look_up_class(index) },
            _ => Ok(None),
        }
    }

    /// Also of an entry whose resolution has failed.
    pub(super) fn unresolved_class_name(self, index: u32) -> Option<Symbol<'s>> {
        let is_unresolved = matches!(self.tag(index), tag::UNRESOLVED_CLASS | tag::UNRESOLVED_CLASS_IN_ERROR);
        // SAFETY: a class's slot holds the index of its name.
        is_unresolved.then(|| unsafe { self.symbol(self.pair(index).1) })
    }

    /// None if the operand is not one that this bytecode can have.
    pub fn member(self, opcode: u8, operand: u32) -> Option<Member<'s>> {
        let operands = &self.scope.vm.jdk.operands;
        let (table, entry, tags): (OperandTable, u32, &[u8]) = match opcode {
            GETSTATIC..=PUTFIELD => (operands.fields, operand, &[tag::FIELD]),
            INVOKEVIRTUAL..=INVOKEINTERFACE => (operands.methods, operand, &[tag::METHOD, tag::INTERFACE_METHOD]),
            INVOKEDYNAMIC if operands.dynamic_complemented => {
                (operands.dynamic_calls, !operand, &[tag::INVOKE_DYNAMIC])
            }
            INVOKEDYNAMIC => (operands.dynamic_calls, operand, &[tag::INVOKE_DYNAMIC]),
            _ => return None,
        };
        let cache = self.ptr.try_follow(self.offsets().cache)?;
        let length = match table.pointer {
            Some(pointer) => cache.try_follow(pointer)?,
            // SAFETY: a cache that is a table starts with its length.
            None => unsafe { cache.cast::<u32>() },
        };
        if entry >= length.get() {
            return None;
        }
        // SAFETY: the entry is within the table.
        let entry =
            unsafe { Ptr::<hs::ResolvedEntry>::new(length.address() + table.first + entry as usize * table.stride) };
        let index = entry.read(table.pool_index).into();
        let is_resolved = table.linked_bytecodes.is_some_and(|offset| entry.read(offset) != 0);
        if !tags.contains(&self.tag(index)) {
            return None;
        }
        // SAFETY: the tag says so.
        let (name, descriptor) = unsafe { self.name_and_type(index) };
        Some(Member { pool: self.ptr, opcode, operand, is_resolved, class_index: self.pair(index).0, name, descriptor })
    }

    pub fn appendix(self, member: Member) -> Result<Option<Object<'s>>, Thrown> {
        let (operand, opcode) = member.call_in(self);
        // SAFETY: `call_in` has seen to it.
        let found =
            unsafe { self.scope.natives().appendix_in_pool.call(self.scope, self.ptr, operand, opcode.into())? };
        Ok(found.object())
    }

    /// What `ldc` pushes, unless finding that out would run Java code.
    pub fn constant(self, index: u32) -> Result<Option<(Kind, Value<'s>)>, Thrown> {
        let kind = match self.tag(index) {
            tag::INTEGER => return Ok(Some((Kind::Int, Value::Primitive(self.slot::<i32>(index).into())))),
            tag::FLOAT => return Ok(Some((Kind::Float, Value::Primitive(self.slot::<u32>(index).into())))),
            tag::LONG => return Ok(Some((Kind::Long, Value::Primitive(self.slot(index))))),
            tag::DOUBLE => return Ok(Some((Kind::Double, Value::Primitive(self.slot(index))))),
            tag::STRING if self.is_cached(index) => Kind::Object,
            tag::STRING => {
                // SAFETY: a string's slot holds its symbol.
                self.intern(unsafe { self.symbol(index) })?;
                Kind::Object
            }
            tag::METHOD_HANDLE | tag::METHOD_TYPE if self.is_cached(index) => Kind::Object,
            tag::DYNAMIC if self.is_cached(index) => {
                // SAFETY: the tag says so.
                let (_, descriptor) = unsafe { self.name_and_type(index) };
                crate::descriptor::kind(descriptor.bytes())
            }
            _ => return Ok(self.class(index)?.map(|class| (Kind::Object, Value::Reference(Some(class.mirror()))))),
        };
        // SAFETY: the tag says that it is a constant.
        let value = unsafe { self.resolve_constant(index)? };
        Ok(Some(match (kind, value) {
            (Kind::Float, Value::Primitive(bits)) => (kind, Value::Primitive((bits as u32).into())),
            (Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short, value) => (Kind::Int, value),
            other => other,
        }))
    }

    fn is_cached(self, index: u32) -> bool {
        let cached = || {
            let cache = self.ptr.try_follow(self.offsets().cache)?;
            let map = cache.try_follow(self.offsets().reference_map)?;
            let position = map.elements().position(|entry| u32::from(entry.get()) == index)?;
            let references = self.scope.adopt(cache.try_follow(self.offsets().resolved_references)?)?;
            // SAFETY: that is an array of references, with an element for each of the map's.
            unsafe {
                self.scope.object(jni!(self.scope.env(), GetObjectArrayElement, references.local(), position as i32))
            }
        };
        cached().is_some()
    }
}

/// For the native that returns the pool of a pinned class.
impl<'s> Output<'s, Scope> for Option<Pool<'s>> {
    const LETTER: Option<u8> = Some(b'L');

    unsafe fn from_word(scope: &'s Scope, word: u64) -> Result<Self, Thrown> {
        // SAFETY: the caller vouches for the word.
        let Some(handle) = (unsafe { MetadataHandle::take(scope.frame().reference(word)) }) else { return Ok(None) };
        // SAFETY: the class is pinned, and the scope holds the handle.
        let ptr = unsafe { Ptr::new(handle.target()) };
        scope.hold(Arc::new(handle));
        Ok(Some(Pool { ptr, scope }))
    }
}

impl Member<'_> {
    pub(super) fn opcode(self) -> u8 {
        self.opcode
    }

    /// The operand and the opcode, which the VM takes on trust.
    pub(super) fn call_in(self, pool: Pool) -> (i32, u8) {
        assert!(self.pool == pool.ptr && self.opcode >= INVOKEVIRTUAL, "the member is no call in this pool");
        (self.operand as i32, self.opcode)
    }
}
