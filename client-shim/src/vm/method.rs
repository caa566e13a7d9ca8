//! Methods.

use std::sync::Arc;

use jitserver_proto::v1::body::Handler;

use super::layout::MethodOffsets;
use super::memory::{Flag, Ptr};
use super::natives::Argument;
use super::peer::{Class, Field, Ref};
use super::{Klass, Pool, Scope, Symbol, Thrown};
use crate::access::Access;

/// Beyond this many subclasses, a unique implementation is not worth finding.
const MAX_SUBCLASSES: usize = 1024;

/// A JVMCI handle of a method or pool. It outlasts redefinition, but does not keep the class loaded.
pub(super) struct MetadataHandle(Ptr);

impl MetadataHandle {
    pub(super) fn owning(handle: u64) -> Self {
        Self(Ptr(handle as usize))
    }
}

impl Drop for MetadataHandle {
    fn drop(&mut self) {
        // SAFETY: the handle is a word that is ours until it holds null, which is how JVMCI takes it back.
        unsafe { (self.0.0 as *mut usize).write_volatile(0) }
    }
}

/// A method that stays readable while the scope lasts.
#[derive(Clone, Copy)]
pub struct Method<'s> {
    pub(super) ptr: Ptr,
    pub(super) scope: &'s Scope,
    /// Its place in `Scope::metadata`.
    handle: usize,
}

impl PartialEq for Method<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.ptr == other.ptr
    }
}

/// A method at rest. Its address is not reused unless its class is unloaded.
pub struct KeptMethod {
    ptr: Ptr,
    holder: Ptr,
    is_permanent: bool,
    handle: Arc<MetadataHandle>,
}

impl KeptMethod {
    pub fn upgrade<'s>(&self, holder: Klass<'s>) -> Method<'s> {
        assert!(holder.ptr == self.holder, "a method is read only while its own class is pinned");
        holder.scope.keep_method(self.ptr, self.handle.clone())
    }

    /// For a method whose class needs no pin.
    pub fn upgrade_if_permanent<'s>(&self, scope: &'s Scope) -> Option<Method<'s>> {
        self.is_permanent.then(|| scope.keep_method(self.ptr, self.handle.clone()))
    }

    pub fn address(&self) -> usize {
        self.ptr.0
    }
}

impl Scope {
    /// Takes the handle out of a wrapper that HotSpot made, and gives what it holds.
    pub(super) fn returned_metadata(&self, wrapper: Ref) -> Option<Ptr> {
        let handle = MetadataHandle::owning(wrapper.non_null()?.get(Field::MetadataHandle));
        let metadata = handle.0.follow(0);
        self.metadata.borrow_mut().push(Arc::new(handle));
        Some(metadata)
    }

    /// For a method of a class that a pinned one depends on.
    pub(super) fn method(&self, wrapper: Ref) -> Option<Method<'_>> {
        let ptr = self.returned_metadata(wrapper)?;
        Some(Method { ptr, scope: self, handle: self.metadata.borrow().len() - 1 })
    }

    fn keep_method(&self, ptr: Ptr, handle: Arc<MetadataHandle>) -> Method<'_> {
        let mut handles = self.metadata.borrow_mut();
        handles.push(handle);
        Method { ptr, scope: self, handle: handles.len() - 1 }
    }
}

impl<'s> Method<'s> {
    pub(super) fn offsets(self) -> &'static MethodOffsets {
        &self.scope.vm.layout.method
    }

    pub(super) fn argument(self) -> Argument {
        Argument::Metadata(Class::Method, self.ptr)
    }

    fn constant_part(self) -> Ptr {
        self.ptr.follow(self.offsets().constant_part)
    }

    fn short(self, offset: usize) -> u32 {
        self.constant_part().read::<u16>(offset).into()
    }

    pub fn keep(self) -> KeptMethod {
        let handle = self.scope.metadata.borrow()[self.handle].clone();
        KeptMethod { ptr: self.ptr, holder: self.holder().ptr, is_permanent: self.holder().is_permanent(), handle }
    }

    pub fn address(self) -> usize {
        self.ptr.0
    }

    pub fn pool(self) -> Pool<'s> {
        Pool { ptr: self.constant_part().follow(self.offsets().pool), scope: self.scope }
    }

    pub fn holder(self) -> Klass<'s> {
        self.pool().holder()
    }

    pub fn name(self) -> Symbol<'s> {
        self.pool().symbol(self.short(self.offsets().name))
    }

    pub fn descriptor(self) -> Symbol<'s> {
        self.pool().symbol(self.short(self.offsets().signature))
    }

    /// Such as `java/lang/String.length()I`.
    pub fn label(self) -> String {
        format!("{}.{}{}", self.holder().name().text(), self.name().text(), self.descriptor().text())
    }

    /// As patterns match it, such as `java/lang/String::length()I`.
    pub fn full_name(self) -> String {
        format!("{}::{}{}", self.holder().name().text(), self.name().text(), self.descriptor().text())
    }

    pub fn access(self) -> Access {
        Access(self.ptr.read::<u16>(self.offsets().access_flags) & 0x7fff)
    }

    pub fn code_size(self) -> u32 {
        self.short(self.offsets().code_size)
    }

    pub fn max_locals(self) -> u32 {
        self.short(self.offsets().max_locals)
    }

    /// With room for an appendix.
    pub fn max_stack(self) -> u32 {
        self.short(self.offsets().max_stack) + self.offsets().extra_stack as u32
    }

    pub fn vtable_index(self) -> Option<u32> {
        let index = u32::try_from(self.ptr.read::<i32>(self.offsets().vtable_index)).ok();
        index.filter(|_| !self.holder().is_interface())
    }

    pub fn itable_index(self) -> Option<u32> {
        // It shares the word of the vtable index, and counts down from here.
        const FIRST: i32 = -10;
        u32::try_from(FIRST - self.ptr.read::<i32>(self.offsets().vtable_index)).ok()
    }

    /// Its class has been redefined.
    pub fn is_old(self) -> bool {
        self.scope.vm.jdk.method_flags.is_old.is_set(self.ptr)
    }

    /// No subclass can override it.
    pub fn is_statically_bound(self) -> bool {
        self.access().has(Access::STATIC | Access::PRIVATE | Access::FINAL)
            || self.holder().access().has(Access::FINAL)
            || self.name().bytes() == b"<init>"
    }

    fn annotation(self, flag: Flag) -> bool {
        flag.is_set(if self.scope.vm.jdk.method_flags.annotations_are_const { self.constant_part() } else { self.ptr })
    }

    pub fn is_caller_sensitive(self) -> bool {
        self.annotation(self.scope.vm.jdk.method_flags.caller_sensitive)
    }

    pub fn is_intrinsic_candidate(self) -> bool {
        self.annotation(self.scope.vm.jdk.method_flags.intrinsic_candidate)
    }

    pub fn has_reserved_stack_access(self) -> bool {
        self.annotation(self.scope.vm.jdk.method_flags.reserved_stack_access)
    }

    pub fn is_scoped(self) -> bool {
        self.annotation(self.scope.vm.jdk.method_flags.scoped)
    }

    pub fn changes_current_thread(self) -> bool {
        self.scope.vm.jdk.method_flags.changes_current_thread.is_some_and(|flag| self.annotation(flag))
    }

    pub fn is_forced_inline(self) -> Result<bool, Thrown> {
        self.scope.vm.jdk.natives.should_inline.boolean(&[self.argument()])
    }

    pub fn is_never_inlined(self) -> Result<bool, Thrown> {
        self.scope.vm.jdk.natives.never_inline.boolean(&[self.argument()])
    }

    /// False while its class is not linked, for the VM cannot give out the bytecode until then.
    pub fn is_readable(self) -> bool {
        self.code_size() == 0 || self.holder().is_linked()
    }

    pub fn bytecode(self) -> Result<Vec<u8>, Thrown> {
        match (self.code_size(), self.is_readable()) {
            (0, _) => Ok(Vec::new()),
            (_, true) => Ok(self.scope.vm.jdk.natives.bytecode.object(&[self.argument()])?.elements().to_vec()),
            (_, false) => Err(Thrown::Complaint(format!("the class of {} is not linked", self.label()))),
        }
    }

    pub fn handlers(self) -> Result<Vec<Handler>, Thrown> {
        let natives = &self.scope.vm.jdk.natives;
        let count = natives.exception_table_length.int(&[self.argument()])? as usize;
        if count == 0 {
            return Ok(Vec::new());
        }
        let table = Ptr(natives.exception_table_start.call(&[self.argument()])? as usize);
        let handler = |index: usize| {
            let [start, end, handler, catch_type] = [0, 2, 4, 6].map(|at| table.read::<u16>(index * 8 + at).into());
            Handler { start, end, handler, catch_type }
        };
        Ok((0..count).map(handler).collect())
    }

    /// The method that a virtual or interface call of this one selects for the receiver.
    pub fn select_for(self, receiver: Klass<'s>) -> Result<Option<Self>, Thrown> {
        let holder = self.holder();
        // The VM would index the receiver's vtable without looking.
        if self.access().has(Access::STATIC) || self.name().bytes() == b"<init>" || !receiver.is_subtype_of(holder) {
            return Ok(None);
        }
        let arguments = [receiver.argument(), self.argument(), holder.argument()];
        let selected = self.scope.method(self.scope.vm.jdk.natives.resolve_method.object(&arguments)?);
        // Where the VM's lookup finds nothing, as below a private namesake, it answers with the method that it was given.
        let is_default = |method: &Self| method.holder().is_interface() && !method.access().has(Access::PRIVATE);
        Ok(selected.filter(|method| !is_default(method) || receiver.has_default_method(method.ptr)))
    }

    /// The one implementation that the VM would accept a dependency on, for receivers below `context`.
    pub fn unique_implementation(self, context: Klass<'s>) -> Result<Option<Self>, Thrown> {
        if context.is_array() || context.is_interface() {
            return Ok(None);
        }
        let Some(root) = self.select_for(context)?.filter(|root| !root.holder().is_interface()) else {
            return Ok(None);
        };
        if root.is_statically_bound() {
            return Ok(Some(root));
        }
        let natives = &self.scope.vm.jdk.natives;
        let found = self.scope.method(natives.unique_concrete_method.object(&[context.argument(), root.argument()])?);
        if found.is_none_or(|found| found == root) {
            return Ok(found);
        }
        // The VM checks later classes by name. So a namesake above the context, in another package, would pass for an
        // implementation of a package-private method.
        if !root.access().has(Access::PUBLIC | Access::PROTECTED) && root.holder() != context {
            return Ok(None);
        }
        // It is a subclass's, which nothing keeps loaded. So it may be read only once a pinned class selects it.
        let mut subclasses = Vec::new();
        context.walk_subclasses(|subclass| {
            subclasses.push(subclass);
            subclasses.len() < MAX_SUBCLASSES
        })?;
        for subclass in
            subclasses.into_iter().filter(|class| class.is_linked() && !class.access().has(Access::ABSTRACT))
        {
            // For this method and not the root, since an interface call may select only a public one.
            let selected = self.select_for(subclass)?;
            if selected == found {
                return Ok(selected);
            }
        }
        Ok(None)
    }

    pub(super) fn failed_speculations_address(self) -> Result<Argument, Thrown> {
        let address = self.scope.vm.jdk.natives.failed_speculations_address.call(&[self.argument()])?;
        Ok(Argument::Number(address as i64))
    }

    pub fn failed_speculations(self) -> Result<Vec<Vec<u8>>, Thrown> {
        let list = self.scope.vm.jdk.natives.failed_speculations.object(&[self.failed_speculations_address()?])?;
        Ok(list.elements::<Ref>().iter().map(|bytes| bytes.elements().to_vec()).collect())
    }
}
