//! Methods.

use std::sync::Arc;

use jitserver_proto::v1::body::Handler;

use super::hotspot as hs;
use super::jdk::Annotation;
use super::layout::MethodOffsets;
use super::memory::{Offset, Ptr, Region};
use super::native_call::Output;
use super::peer::{Field, Ref};
use super::{Klass, Pool, Scope, Symbol, Thrown};
use crate::access::Access;

/// Beyond this many subclasses, a unique implementation is not worth finding.
const MAX_SUBCLASSES: usize = 1024;

/// A JVMCI handle of a method or pool. It outlasts redefinition, but does not keep the class loaded.
pub(super) struct MetadataHandle(usize);

impl MetadataHandle {
    /// # Safety
    /// HotSpot made the wrapper for a method or pool, and nothing else takes its handle.
    pub(super) unsafe fn take(wrapper: Ref) -> Option<Self> {
        Some(Self(wrapper.non_null()?.get(Field::MetadataHandle) as usize))
    }

    /// The address of the metadata. It is 1 once the class has been unloaded.
    pub(super) fn target(&self) -> usize {
        // SAFETY: the handle is a word that is ours.
        unsafe { Ptr::<usize>::new(self.0) }.get()
    }
}

impl Drop for MetadataHandle {
    fn drop(&mut self) {
        // SAFETY: the handle is a word that is ours until it holds null, which is how JVMCI takes it back.
        unsafe { (self.0 as *mut usize).write_volatile(0) }
    }
}

/// A method that stays readable while the scope lasts.
#[derive(Clone, Copy)]
pub struct Method<'s> {
    pub(super) ptr: Ptr<'s, hs::Method>,
    pub(super) scope: &'s Scope,
    /// For `Scope::held`.
    handle: usize,
}

impl PartialEq for Method<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.ptr == other.ptr
    }
}

/// A method at rest. Its address is not reused unless its class is unloaded.
pub struct KeptMethod {
    address: usize,
    holder: usize,
    is_permanent: bool,
    handle: Arc<MetadataHandle>,
}

impl KeptMethod {
    pub fn upgrade<'s>(&self, holder: Klass<'s>) -> Method<'s> {
        // The handle tells its holder from a later class at the same address.
        let is_pinned = holder.address() == self.holder && self.handle.target() == self.address;
        assert!(is_pinned, "a method is read only while its own class is pinned");
        // SAFETY: it is.
        unsafe { holder.scope.method(self.handle.clone()) }
    }

    /// For a method whose class needs no pin.
    pub fn upgrade_if_permanent<'s>(&self, scope: &'s Scope) -> Option<Method<'s>> {
        // SAFETY: the class is never unloaded.
        self.is_permanent.then(|| unsafe { scope.method(self.handle.clone()) })
    }

    pub fn address(&self) -> usize {
        self.address
    }
}

impl Scope {
    /// # Safety
    /// The handle is a method's, whose class stays loaded while the scope lasts.
    pub(super) unsafe fn method(&self, handle: Arc<MetadataHandle>) -> Method<'_> {
        // SAFETY: the scope holds the handle, and the caller vouches for the class.
        let ptr = unsafe { Ptr::new(handle.target()) };
        Method { ptr, scope: self, handle: self.hold(handle) }
    }
}

/// For natives that return a method of a class that a pinned one depends on.
impl<'s> Output<'s, Scope> for Option<Method<'s>> {
    const LETTER: Option<u8> = Some(b'L');

    unsafe fn from_word(scope: &'s Scope, word: u64) -> Result<Self, Thrown> {
        // SAFETY: the caller vouches for the word, and the native for the class.
        Ok(unsafe { MetadataHandle::take(scope.frame().reference(word)).map(|handle| scope.method(Arc::new(handle))) })
    }
}

/// A method whose class may be unloaded at any time. It can only be compared.
pub(super) struct UnpinnedMethod {
    address: usize,
}

impl Output<'_, Scope> for Option<UnpinnedMethod> {
    const LETTER: Option<u8> = Some(b'L');

    unsafe fn from_word(scope: &Scope, word: u64) -> Result<Self, Thrown> {
        // SAFETY: the caller vouches for the word.
        let Some(handle) = (unsafe { MetadataHandle::take(scope.frame().reference(word)) }) else { return Ok(None) };
        let address = handle.target();
        scope.hold(Arc::new(handle));
        Ok(Some(UnpinnedMethod { address }))
    }
}

impl<'s> Method<'s> {
    pub(super) fn offsets(self) -> &'static MethodOffsets {
        &self.scope.vm.layout.method
    }

    fn constant_part(self) -> Ptr<'s, hs::ConstMethod> {
        self.ptr.follow(self.offsets().constant_part)
    }

    fn short(self, offset: Offset<hs::ConstMethod, u16>) -> u32 {
        self.constant_part().read(offset).into()
    }

    pub fn keep(self) -> KeptMethod {
        let holder = self.holder();
        let handle = self.scope.held(self.handle);
        KeptMethod { address: self.address(), holder: holder.address(), is_permanent: holder.is_permanent(), handle }
    }

    pub fn address(self) -> usize {
        self.ptr.address()
    }

    pub fn pool(self) -> Pool<'s> {
        Pool { ptr: self.constant_part().follow(self.offsets().pool), scope: self.scope }
    }

    pub fn holder(self) -> Klass<'s> {
        self.pool().holder()
    }

    pub fn name(self) -> Symbol<'s> {
        // SAFETY: the index is of a symbol in the method's own pool.
        unsafe { self.pool().symbol(self.short(self.offsets().name)) }
    }

    pub fn descriptor(self) -> Symbol<'s> {
        // SAFETY: the index is of a symbol in the method's own pool.
        unsafe { self.pool().symbol(self.short(self.offsets().signature)) }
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
        Access(self.ptr.read(self.offsets().access_flags) & 0x7fff)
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
        let index = u32::try_from(self.ptr.read(self.offsets().vtable_index)).ok();
        index.filter(|_| !self.holder().is_interface())
    }

    pub fn itable_index(self) -> Option<u32> {
        // It shares the word of the vtable index, and counts down from here.
        const FIRST: i32 = -10;
        u32::try_from(FIRST - self.ptr.read(self.offsets().vtable_index)).ok()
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

    fn annotation(self, annotation: &Annotation) -> bool {
        match annotation {
            Annotation::InMethod(flag) => flag.is_set(self.ptr),
            Annotation::InConstMethod(flag) => flag.is_set(self.constant_part()),
        }
    }

    pub fn is_caller_sensitive(self) -> bool {
        self.annotation(&self.scope.vm.jdk.method_flags.caller_sensitive)
    }

    pub fn is_intrinsic_candidate(self) -> bool {
        self.annotation(&self.scope.vm.jdk.method_flags.intrinsic_candidate)
    }

    pub fn has_reserved_stack_access(self) -> bool {
        self.annotation(&self.scope.vm.jdk.method_flags.reserved_stack_access)
    }

    pub fn is_scoped(self) -> bool {
        self.annotation(&self.scope.vm.jdk.method_flags.scoped)
    }

    pub fn changes_current_thread(self) -> bool {
        self.scope.vm.jdk.method_flags.changes_current_thread.as_ref().is_some_and(|flag| self.annotation(flag))
    }

    pub fn is_forced_inline(self) -> Result<bool, Thrown> {
        self.scope.natives().should_inline.call(self.scope, self.ptr)
    }

    pub fn is_never_inlined(self) -> Result<bool, Thrown> {
        self.scope.natives().never_inline.call(self.scope, self.ptr)
    }

    /// False while its class is not linked, for the VM cannot give out the bytecode until then.
    pub fn is_readable(self) -> bool {
        self.code_size() == 0 || self.holder().is_linked()
    }

    pub fn bytecode(self) -> Result<Vec<u8>, Thrown> {
        match (self.code_size(), self.is_readable()) {
            (0, _) => Ok(Vec::new()),
            (_, true) => Ok(self.scope.natives().bytecode.call(self.scope, self.ptr)?.bytes().to_vec()),
            (_, false) => Err(Thrown::Complaint(format!("the class of {} is not linked", self.label()))),
        }
    }

    pub fn handlers(self) -> Result<Vec<Handler>, Thrown> {
        let natives = self.scope.natives();
        let count = natives.exception_table_length.call(self.scope, self.ptr)? as usize;
        if count == 0 {
            return Ok(Vec::new());
        }
        let start = natives.exception_table_start.call(self.scope, self.ptr)?;
        // SAFETY: the table is a part of the method, with four shorts for each handler.
        let table = unsafe { Region::new(start as usize, count * 8) };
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
        // SAFETY: see the test above.
        let selected =
            unsafe { self.scope.natives().resolve_method.call(self.scope, receiver.ptr, self.ptr, holder.ptr)? };
        // Where the VM's lookup finds nothing, as below a private namesake, it gives back the method that it was given.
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
        let natives = self.scope.natives();
        // SAFETY: the context is no array, and has selected the root.
        let found = unsafe { natives.unique_concrete_method.call(self.scope, context.ptr, root.ptr)? };
        let Some(found) = found else { return Ok(None) };
        if found.address == root.address() {
            return Ok(Some(root));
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
            if selected.is_some_and(|selected| selected.address() == found.address) {
                return Ok(selected);
            }
        }
        Ok(None)
    }

    pub(super) fn failed_speculations_address(self) -> Result<i64, Thrown> {
        self.scope.natives().failed_speculations_address.call(self.scope, self.ptr)
    }

    pub fn failed_speculations(self) -> Result<Vec<Vec<u8>>, Thrown> {
        let address = self.failed_speculations_address()?;
        // SAFETY: the address is in this method's data.
        let list = unsafe { self.scope.natives().failed_speculations.call(self.scope, address, Ref::NULL)? };
        Ok(list.references().iter().map(|bytes| bytes.bytes().to_vec()).collect())
    }
}
