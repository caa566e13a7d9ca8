//! The few things that the shim has the VM work out, though the program has not asked for them yet.
//!
//! All else reads what the VM has resolved already. That is not enough, because C1's code uses classes and members
//! without resolving their entries. What is here may allocate, so it may fail, but it never calls a class loader.

use super::jni::jni;
use super::native_call::Text;
use super::scope::check_exception;
use super::{Klass, Member, Method, Pool, Symbol, Thrown, Value};
use crate::opcode::*;

impl<'s> Pool<'s> {
    /// None unless the class is loaded and this pool may access it.
    ///
    /// # Safety
    /// The pool has a class at that index.
    pub(super) unsafe fn look_up_class(self, index: u32) -> Result<Option<Klass<'s>>, Thrown> {
        // The VM would make a missing array class, and might have no room for it.
        if let Some(name) = self.unresolved_class_name(index)
            && name.bytes().starts_with(b"[")
            && self.holder().find_loaded(name.bytes())?.is_none()
        {
            return Ok(None);
        }
        // SAFETY: the caller vouches for the index.
        unsafe { self.scope.natives().class_in_pool.call(self.scope, self.ptr, index as i32) }
    }

    /// Through JNI, whose errors stay as they are. To hand one over, JVMCI would initialise classes on the full heap.
    pub(super) fn intern(self, text: Symbol) -> Result<(), Thrown> {
        let terminated = [text.bytes(), b"\0"].concat();
        // SAFETY: a symbol is in modified UTF-8, and this copy ends in a NUL.
        let string = unsafe { jni!(self.scope.env(), NewStringUTF, terminated.as_ptr().cast()) };
        check_exception()?;
        // SAFETY: the reference is to a string.
        unsafe { (self.scope.vm.exports.intern_string)(self.scope.env(), string) };
        check_exception()
    }

    /// For a constant that is cached, or a string that is interned.
    ///
    /// # Safety
    /// The pool has a constant at that index.
    pub(super) unsafe fn resolve_constant(self, index: u32) -> Result<Value<'s>, Thrown> {
        // SAFETY: the caller vouches for the index.
        unsafe { self.scope.natives().constant_in_pool.call(self.scope, self.ptr, index as i32, true) }
    }

    /// The resolved method, or for a linked method handle or dynamic call its adapter.
    pub fn method(
        self,
        member: Member,
        named: Option<Klass<'s>>,
        caller: Method<'s>,
    ) -> Result<Option<Method<'s>>, Thrown> {
        // Asked for a polymorphic method that is not linked, the VM would construct a `NoSuchMethodError`.
        let is_polymorphic = |named: Klass| {
            named.is_named("java/lang/invoke/VarHandle")
                || named.is_named("java/lang/invoke/MethodHandle")
                    && matches!(member.name.bytes(), b"invoke" | b"invokeExact")
        };
        let knows_links = self.scope.vm.jdk.operands.methods.linked_bytecodes.is_some();
        if knows_links && !member.is_resolved && member.opcode() == INVOKEVIRTUAL && named.is_some_and(is_polymorphic) {
            return Ok(None);
        }
        // Neither kind of call can be to another class's private method, and the VM may never mark them as resolved.
        let is_own =
            |named: &Klass| *named == self.holder() || member.opcode() == INVOKESPECIAL && self.holder().is_interface();
        if let Some(named) = named.filter(|named| !member.is_resolved && !is_own(named))
            && !self.may_check_access(named.ancestry())?
        {
            return Ok(None);
        }
        let (operand, opcode) = member.call_in(self);
        // SAFETY: `call_in` has seen to it.
        unsafe { self.scope.natives().method_in_pool.call(self.scope, self.ptr, operand, opcode, caller.ptr) }
    }

    /// For another class's private member, the VM loads the hosts of both nests, and never forgets a failure.
    fn may_check_access(self, holders: impl IntoIterator<Item = Klass<'s>>) -> Result<bool, Thrown> {
        for class in holders.into_iter().chain([self.holder()]) {
            let Some(instance) = class.instance() else { continue };
            let host = instance.read(self.scope.vm.layout.nest_host_index);
            if host != 0 && !class.kept_pool().resolves_without_loader(host.into())? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A class that only a loader constraint makes visible does not count.
    fn resolves_without_loader(self, class_index: u32) -> Result<bool, Thrown> {
        let Some(name) = self.unresolved_class_name(class_index) else { return Ok(true) };
        Ok(self.holder().find_loaded(&[b"L", name.bytes(), b";"].concat())?.is_some())
    }
}

impl Klass<'_> {
    /// None until the VM has made it. Every way to make it here would initialise a class, or call an agent.
    pub fn array_class(self) -> Option<Self> {
        let offsets = &self.scope.vm.layout.class;
        let array_class = match self.instance() {
            Some(class) => class.try_follow(offsets.array_class),
            None => self.array()?.try_follow(offsets.higher_dimension),
        };
        array_class.map(|ptr| self.scope.class(ptr))
    }

    /// The class that this one's loader has already given for a field descriptor, or an array of such.
    pub fn find_loaded(self, descriptor: &[u8]) -> Result<Option<Self>, Thrown> {
        // The VM would warn of a longer symbol.
        let is_too_long = descriptor.len() > u16::MAX.into();
        if is_too_long || crate::descriptor::kind(descriptor) != jitserver_proto::v1::Kind::Object {
            return Ok(None);
        }
        // The classes of plain arrays of primitives always exist.
        let brackets = crate::descriptor::dimensions(descriptor);
        let dimensions = brackets - usize::from(descriptor[brackets] != b'L');
        let name = Text(&descriptor[dimensions..]);
        let mut class = self.scope.natives().type_by_name.call(self.scope, name, self.ptr)?;
        for _ in 0..dimensions {
            class = class.and_then(Self::array_class);
        }
        Ok(class)
    }
}
