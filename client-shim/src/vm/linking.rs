//! The few things that the shim has the VM work out, though the program has not asked for them yet.
//!
//! All else reads what the VM has resolved already. That is not enough, because C1's code uses classes and members
//! without resolving their entries. What is here may allocate, so it may fail, but it never calls a class loader.

use super::natives::Argument;
use super::peer::Ref;
use super::scope::{Jni, take_exception};
use super::{Klass, Member, Method, Pool, Symbol, Thrown, Value};
use crate::opcode::*;

impl<'s> Pool<'s> {
    /// None unless the class is loaded and this pool may access it.
    pub(super) fn look_up_class(self, index: u32) -> Result<Option<Klass<'s>>, Thrown> {
        // The VM would make a missing array class, and might have no room for it.
        if let Some(name) = self.unresolved_class_name(index)
            && name.bytes().starts_with(b"[")
            && self.holder().find_loaded(name.bytes())?.is_none()
        {
            return Ok(None);
        }
        let arguments = [self.argument(), Argument::Number(index.into())];
        Ok(self.scope.returned_class(self.scope.vm.jdk.natives.class_in_pool.object(&arguments)?))
    }

    /// Through JNI, whose errors stay as they are. To hand one over, JVMCI would initialise classes on the full heap.
    pub(super) fn intern(self, text: Symbol) -> Result<(), Thrown> {
        let terminated = [text.bytes(), b"\0"].concat();
        let string = self.scope.jni(Jni::NewStringUtf, terminated.as_ptr() as usize, 0);
        take_exception().map_or(Ok(()), Err)?;
        self.scope.call(self.scope.vm.layout.intern_string, [string, 0, 0]);
        take_exception().map_or(Ok(()), Err)
    }

    /// For a constant that is cached, or a string that is interned.
    pub(super) fn resolve_constant(self, index: u32) -> Result<Value<'s>, Thrown> {
        let arguments = [self.argument(), Argument::Number(index.into()), Argument::Number(1)];
        self.scope.returned_value(self.scope.vm.jdk.natives.constant_in_pool.object(&arguments)?)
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
        if knows_links && !member.is_resolved && member.opcode == INVOKEVIRTUAL && named.is_some_and(is_polymorphic) {
            return Ok(None);
        }
        // Neither kind of call can be to another class's private method, and the VM may never mark them as resolved.
        let is_own =
            |named: &Klass| *named == self.holder() || member.opcode == INVOKESPECIAL && self.holder().is_interface();
        if let Some(named) = named.filter(|named| !member.is_resolved && !is_own(named))
            && !self.may_check_access(named.ancestry())?
        {
            return Ok(None);
        }
        let (operand, opcode) = member.arguments();
        let arguments = [self.argument(), operand, opcode, caller.argument()];
        Ok(self.scope.method(self.scope.vm.jdk.natives.method_in_pool.object(&arguments)?))
    }

    /// For another class's private member, the VM loads the hosts of both nests, and never forgets a failure.
    fn may_check_access(self, holders: impl IntoIterator<Item = Klass<'s>>) -> Result<bool, Thrown> {
        for class in holders.into_iter().chain([self.holder()]).filter(|class| !class.is_array()) {
            let host: u16 = class.ptr.read(self.scope.vm.layout.nest_host_index);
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
        let link = if self.is_array() { offsets.higher_dimension } else { offsets.array_class };
        self.ptr.try_follow(link).map(|ptr| self.scope.class(ptr))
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
        let name = Argument::Object(Ref::string(&descriptor[dimensions..]));
        let mut class =
            self.scope.returned_class(self.scope.vm.jdk.natives.type_by_name.object(&[name, self.argument()])?);
        for _ in 0..dimensions {
            class = class.and_then(Self::array_class);
        }
        Ok(class)
    }
}
