//! Constant pools, as far as the VM has resolved them.

use jitserver_proto::v1::Kind;

use super::jdk::OperandTable;
use super::layout::PoolOffsets;
use super::memory::Ptr;
use super::natives::Argument;
use super::peer::Class;
use super::scope::Jni;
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
    pub(super) ptr: Ptr,
    pub(super) scope: &'s Scope,
}

/// What a field access or call names.
#[derive(Clone, Copy)]
pub struct Member<'s> {
    pub(super) opcode: u8,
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

    pub(super) fn argument(self) -> Argument {
        Argument::Metadata(Class::Pool, self.ptr)
    }

    pub fn address(self) -> usize {
        self.ptr.0
    }

    pub fn holder(self) -> Klass<'s> {
        self.scope.class(self.ptr.follow(self.offsets().holder))
    }

    pub fn class_file_version(self) -> u32 {
        self.ptr.read::<u16>(self.offsets().major_version).into()
    }

    /// 0 beyond the pool.
    fn tag(self, index: u32) -> u8 {
        self.ptr.follow(self.offsets().tags).element(index as usize, 1).map_or(0, |tag| tag.read(0))
    }

    fn slot<T: Copy>(self, index: u32) -> T {
        self.ptr.read(self.offsets().slots + index as usize * 8)
    }

    /// The two indices that a slot holds.
    fn pair(self, index: u32) -> (u32, u32) {
        let slot: u32 = self.slot(index);
        (slot & 0xffff, slot >> 16)
    }

    /// For an index that the VM gave.
    pub(super) fn symbol(self, index: u32) -> Symbol<'s> {
        Symbol { ptr: Ptr(self.slot(index)), scope: self.scope }
    }

    pub(super) fn has_text_at(self, index: u32, text: &str) -> bool {
        self.tag(index) == tag::UTF8 && self.symbol(index).bytes() == text.as_bytes()
    }

    fn name_and_type(self, index: u32) -> (Symbol<'s>, Symbol<'s>) {
        let (name, descriptor) = self.pair(self.pair(index).1);
        (self.symbol(name), self.symbol(descriptor))
    }

    /// None unless the class is loaded and this pool may access it.
    pub fn class(self, index: u32) -> Result<Option<Klass<'s>>, Thrown> {
        match self.tag(index) {
            tag::CLASS => {
                let entry = self.ptr.follow(self.offsets().resolved_classes).element(self.pair(index).0 as usize, 8);
                Ok(entry.and_then(|entry| entry.try_follow(0)).map(|ptr| self.scope.class(ptr)))
            }
            tag::UNRESOLVED_CLASS => self.look_up_class(index),
            _ => Ok(None),
        }
    }

    /// Also of an entry whose resolution has failed.
    pub(super) fn unresolved_class_name(self, index: u32) -> Option<Symbol<'s>> {
        let is_unresolved = matches!(self.tag(index), tag::UNRESOLVED_CLASS | tag::UNRESOLVED_CLASS_IN_ERROR);
        is_unresolved.then(|| self.symbol(self.pair(index).1))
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
        let entries = table.pointer.map_or(Some(cache), |pointer| cache.try_follow(pointer))?;
        let entry = Some(entry as usize).filter(|&entry| entry < entries.length())?;
        let entry = entries.at(table.first + entry * table.stride);
        let index = entry.read::<u16>(table.pool_index).into();
        let is_resolved = table.linked_bytecodes.is_some_and(|offset| entry.read::<u16>(offset) != 0);
        tags.contains(&self.tag(index)).then(|| {
            let (name, descriptor) = self.name_and_type(index);
            Member { opcode, operand, is_resolved, class_index: self.pair(index).0, name, descriptor }
        })
    }

    pub fn appendix(self, member: Member) -> Result<Option<Object<'s>>, Thrown> {
        let (operand, opcode) = member.arguments();
        let found = self.scope.vm.jdk.natives.appendix_in_pool.object(&[self.argument(), operand, opcode])?;
        Ok(self.scope.returned_value(found)?.object())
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
                self.intern(self.symbol(index))?;
                Kind::Object
            }
            tag::METHOD_HANDLE | tag::METHOD_TYPE if self.is_cached(index) => Kind::Object,
            tag::DYNAMIC if self.is_cached(index) => crate::descriptor::kind(self.name_and_type(index).1.bytes()),
            _ => return Ok(self.class(index)?.map(|class| (Kind::Object, Value::Reference(Some(class.mirror()))))),
        };
        Ok(Some(match (kind, self.resolve_constant(index)?) {
            (Kind::Float, Value::Primitive(bits)) => (kind, Value::Primitive((bits as u32).into())),
            (Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short, value) => (Kind::Int, value),
            other => other,
        }))
    }

    fn is_cached(self, index: u32) -> bool {
        let cached = || {
            let cache = self.ptr.try_follow(self.offsets().cache)?;
            let map = cache.try_follow(self.offsets().reference_map)?;
            let pool_index = |position| map.element(position, 2).map(|entry| u32::from(entry.read::<u16>(0)));
            let position = (0..map.length()).find(|&position| pool_index(position) == Some(index))?;
            let references =
                self.scope.object(self.scope.adopt(cache.try_follow(self.offsets().resolved_references)?))?;
            self.scope.object(self.scope.jni(Jni::GetObjectArrayElement, references.local, position))
        };
        cached().is_some()
    }
}

impl Member<'_> {
    pub(super) fn arguments(self) -> (Argument, Argument) {
        (Argument::Number((self.operand as i32).into()), Argument::Number(self.opcode.into()))
    }
}
