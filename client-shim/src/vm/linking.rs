//! The few things that the shim has the VM work out, though the program has not asked for them yet.
//!
//! All else reads what the VM has resolved already. That is not enough, because C1's code uses classes and members
//! without resolving their entries. What is here may allocate, so it may fail, but it never calls a class loader.

use super::memory::Ptr;
use super::natives::Argument;
use super::peer::{Class, Ref};
use super::scope::{Jni, take_exception};
use super::{Klass, Member, Method, Pool, Scope, Symbol, Thrown, Value};
use crate::access::Access;
use crate::opcode::*;

impl<'s> Pool<'s> {
    /// None unless the class is loaded and this pool may access it.
    pub(super) fn look_up_class(self, index: u32) -> Result<Option<Klass<'s>>, Thrown> {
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

    /// Has the VM check access and loader constraints, as for reading the field. False if it cannot say yet.
    pub fn may_access_field(self, member: Member, holder: Klass<'s>, access: Access) -> Result<bool, Thrown> {
        if member.is_resolved {
            return Ok(true);
        }
        // To hand over a refusal the VM loads and initialises classes, which on a full heap would fail for good. But it
        // marks no static as resolved while the holder's initialiser runs, so that one cannot wait.
        let can_wait = !access.has(Access::STATIC) || !holder.has_begun_initializing() || holder.is_initialized();
        if can_wait && (self.scope.is_heap_nearly_full() || self.scope.has_java_agent()?) {
            return Ok(false);
        }
        if access.has(Access::PRIVATE) && !self.may_check_access([holder])?
            || !self.resolves_without_loader(member.class_index)?
        {
            return Ok(false);
        }
        let natives = &self.scope.vm.jdk.natives;
        // No Java code will run, but the VM does not look at an unresolved class unless it may.
        let switch = natives.can_call_java.filter(|_| self.unresolved_class_name(member.class_index).is_some());
        let allow_java = |allow: bool| switch.map(|switch| switch.call(&[Argument::Number(allow.into())])).transpose();
        let opcode = Argument::Number(if access.has(Access::STATIC) { GETSTATIC } else { GETFIELD } as i64);
        let info = Argument::Object(Ref::array(&[0u32; 4][..natives.field_info_length]));
        let no_method = Argument::Metadata(Class::Method, Ptr(0));
        allow_java(true)?;
        let holder = natives.field_in_pool.object(&[self.argument(), member.arguments().0, no_method, opcode, info]);
        allow_java(false)?;
        // The VM refuses by throwing. Whatever it threw, the link stays open, and is asked for again.
        Ok(holder.is_ok_and(|holder| holder != Ref::NULL))
    }

    /// For another class's private member, the VM loads the hosts of both nests, and never forgets a failure.
    fn may_check_access(self, holders: impl IntoIterator<Item = Klass<'s>>) -> Result<bool, Thrown> {
        for class in holders.into_iter().chain([self.holder()]).filter(|class| !class.is_array()) {
            let host: u16 = class.ptr.read(self.scope.vm.layout.nest_host_index);
            let must_load = host != 0 && !class.kept_pool().resolves_without_loader(host.into())?;
            if must_load && (!class.is_boot() || self.scope.has_java_agent()?) {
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

impl Scope {
    /// Garbage counts, and some of the free part may be out of reach. To try an allocation could end the JVM, by
    /// `-XX:+ExitOnOutOfMemoryError`.
    fn is_heap_nearly_full(&self) -> bool {
        let [most, committed, free] = self.vm.layout.heap_sizes.map(|function| self.call(function, [0; 3]));
        committed.saturating_sub(free) > most / 8 * 7
    }

    /// Its transformers would run on our thread, even for a class of the boot loader.
    fn has_java_agent(&self) -> Result<bool, Thrown> {
        Ok(self.object_class().find_loaded(b"Lsun/instrument/InstrumentationImpl;")?.is_some())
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
        if crate::descriptor::kind(descriptor) != jitserver_proto::v1::Kind::Object {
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
