//! Classes.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use jitserver_proto::v1::Kind;

use super::hotspot as hs;
use super::layout::Classes;
use super::memory::{Offset, Ptr};
use super::native_call::{Output, wrap};
use super::peer::{Class, Field};
use super::{Object, Scope, Thrown, WeakObject};
use crate::access::Access;

/// The data of the platform and the application loader, once seen. Like the boot loader, they are never collected.
static BUILT_IN_LOADERS: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];

/// A class that stays loaded while the scope lasts: it is pinned, or a pinned one depends on it.
#[derive(Clone, Copy)]
pub struct Klass<'s> {
    pub(super) ptr: Ptr<'s, hs::Klass>,
    pub(super) scope: &'s Scope,
}

impl PartialEq for Klass<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.ptr == other.ptr
    }
}

/// A name or descriptor. The VM has one symbol for each text.
#[derive(Clone, Copy)]
pub struct Symbol<'s> {
    pub(super) ptr: Ptr<'s, hs::Symbol>,
    pub(super) scope: &'s Scope,
}

impl<'s> Symbol<'s> {
    pub fn bytes(self) -> &'s [u8] {
        let offsets = &self.scope.vm.layout.class;
        let body = self.ptr.at(offsets.symbol_body).address();
        let length = self.ptr.read(offsets.symbol_length);
        // SAFETY: the body has that many bytes, which never change.
        unsafe { std::slice::from_raw_parts(body as *const u8, length.into()) }
    }

    pub fn text(self) -> String {
        String::from_utf8_lossy(self.bytes()).into_owned()
    }

    /// Equal for equal texts, while a loaded class uses the symbol.
    pub fn key(self) -> usize {
        self.ptr.address()
    }
}

/// A class at rest. It keeps nothing alive.
pub struct WeakClass {
    address: usize,
    /// Absent for a class that is never unloaded.
    mirror: Option<WeakObject>,
    pinned_in: Cell<u64>,
}

impl WeakClass {
    pub fn upgrade<'s>(&self, scope: &'s Scope) -> Option<Klass<'s>> {
        if let Some(mirror) = &self.mirror
            && self.pinned_in.get() != scope.serial()
        {
            mirror.upgrade(scope)?;
            self.pinned_in.set(scope.serial());
        }
        // SAFETY: the class is never unloaded, or this scope has a reference to its mirror.
        Some(scope.class(unsafe { Ptr::new(self.address) }))
    }

    pub fn is_unloadable(&self) -> bool {
        self.mirror.is_some()
    }

    /// True before its address can be reused.
    pub fn is_unloaded(&self) -> bool {
        self.mirror.as_ref().is_some_and(WeakObject::is_collected)
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn release(self, scope: &Scope) {
        if let Some(mirror) = self.mirror {
            mirror.release(scope);
        }
    }
}

impl Scope {
    pub(super) fn class<'s>(&'s self, ptr: Ptr<'s, hs::Klass>) -> Klass<'s> {
        Klass { ptr, scope: self }
    }

    pub fn object_class(&self) -> Klass<'_> {
        self.class(self.vm.layout.object_class)
    }
}

/// None unless the native returned a class.
impl<'s> Output<'s, Scope> for Option<Klass<'s>> {
    const LETTER: Option<u8> = Some(b'L');

    unsafe fn from_word(scope: &'s Scope, word: u64) -> Result<Self, Thrown> {
        // SAFETY: the caller vouches for the word.
        let wrapper = unsafe { scope.frame().reference(word) };
        if wrapper.class() != Class::Type {
            return Ok(None);
        }
        // SAFETY: `pin_arriving_class` pinned it in this scope as HotSpot made the wrapper.
        Ok(Some(scope.class(unsafe { Ptr::new(wrapper.get(Field::MetadataPointer) as usize) })))
    }
}

impl<'s> Klass<'s> {
    fn offsets(self) -> &'static super::layout::ClassOffsets {
        &self.scope.vm.layout.class
    }

    /// None for an array class.
    pub(super) fn instance(self) -> Option<Ptr<'s, hs::InstanceKlass>> {
        // SAFETY: every other class is one.
        (!self.is_array()).then(|| unsafe { self.ptr.cast() })
    }

    pub(super) fn array(self) -> Option<Ptr<'s, hs::ArrayKlass>> {
        // SAFETY: every array class is one.
        self.is_array().then(|| unsafe { self.ptr.cast() })
    }

    fn object_array(self) -> Option<Ptr<'s, hs::ObjArrayKlass>> {
        // SAFETY: every class of arrays of references is one.
        (self.element_kind() == Kind::Object).then(|| unsafe { self.ptr.cast() })
    }

    pub(super) fn pin(self) {
        if !self.is_permanent() {
            self.scope.adopt(self.ptr.follow(self.offsets().mirror));
        }
    }

    fn loader_data(self) -> Ptr<'s, hs::ClassLoaderData> {
        self.ptr.follow(self.offsets().loader_data)
    }

    pub(super) fn is_permanent(self) -> bool {
        let data = self.loader_data();
        data == self.scope.object_class().loader_data()
            || BUILT_IN_LOADERS.iter().any(|known| known.load(Relaxed) == data.address())
    }

    /// None for the boot loader.
    fn loader(self) -> Option<Object<'s>> {
        let handle = self.loader_data().try_follow(self.offsets().loader)?;
        self.scope.adopt(handle)
    }

    /// By identity, since a program can make further instances of their classes.
    fn note_if_loader_is_built_in(self) -> Result<(), Thrown> {
        const CLASSES_AND_FIELDS: [(&str, &str); 2] = [
            ("jdk/internal/loader/ClassLoaders$PlatformClassLoader", "PLATFORM_LOADER"),
            ("jdk/internal/loader/ClassLoaders$AppClassLoader", "APP_LOADER"),
        ];
        let data = self.loader_data();
        if data.read(self.offsets().is_for_one_class) != 0 {
            return Ok(());
        }
        let Some(loader) = self.loader() else { return Ok(()) };
        let class = loader.class()?;
        let Some(index) = CLASSES_AND_FIELDS.iter().position(|(name, _)| class.is_named(name)) else { return Ok(()) };
        let Some(holder) = class.find_loaded(b"Ljdk/internal/loader/ClassLoaders;")? else { return Ok(()) };
        for field in holder.declared_fields() {
            if &*field.name == CLASSES_AND_FIELDS[index].1
                && holder.mirror().read(field.offset, Kind::Object)?.object().is_some_and(|it| it.is(loader))
            {
                BUILT_IN_LOADERS[index].store(data.address(), Relaxed);
            }
        }
        Ok(())
    }

    pub fn shares_loader_with(self, other: Self) -> bool {
        // A hidden class that can be unloaded by itself has data of its own.
        let has_own_data = |class: Self| class.loader_data().read(self.offsets().is_for_one_class) != 0;
        if !has_own_data(self) && !has_own_data(other) {
            return self.loader_data() == other.loader_data();
        }
        match (self.loader(), other.loader()) {
            (Some(ours), Some(theirs)) => ours.is(theirs),
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        }
    }

    /// False until the VM has had a reason to find out.
    pub fn is_known_nestmate_of(self, other: Self) -> bool {
        let host = |class: Self| class.instance().map_or(0, |class| class.read(self.scope.vm.layout.nest_host));
        let ours = host(self);
        ours != 0 && ours == host(other)
    }

    pub fn downgrade(self) -> WeakClass {
        if !self.is_permanent() {
            // After a failure the class counts as unloadable, which is always safe.
            let _ = self.note_if_loader_is_built_in();
        }
        let mirror = (!self.is_permanent()).then(|| self.mirror().downgrade());
        WeakClass { address: self.address(), mirror, pinned_in: Cell::new(self.scope.serial()) }
    }

    /// It names this class only while that is loaded.
    pub fn address(self) -> usize {
        self.ptr.address()
    }

    pub fn mirror(self) -> Object<'s> {
        self.scope.adopt(self.ptr.follow(self.offsets().mirror)).expect("a loaded class has a mirror")
    }

    pub fn name(self) -> Symbol<'s> {
        Symbol { ptr: self.ptr.follow(self.offsets().name), scope: self.scope }
    }

    fn layout_helper(self) -> i32 {
        self.ptr.read(self.offsets().layout_helper)
    }

    pub fn is_array(self) -> bool {
        self.layout_helper() < 0
    }

    /// `Void` unless it is an array. The name would mislead for the collector's filler, an array of ints.
    pub fn element_kind(self) -> Kind {
        /// By HotSpot's `BasicType`.
        const LETTERS: &[u8] = b"VVVVZCFDBSIJL";
        let basic_type = if self.is_array() { self.layout_helper() >> 8 & 0xff } else { 0 };
        crate::descriptor::kind(&LETTERS[basic_type as usize..])
    }

    pub fn element_class(self) -> Option<Self> {
        Some(self.scope.class(self.object_array()?.follow(self.offsets().element)))
    }

    /// The class itself unless it is an array, and none for arrays of primitives.
    fn innermost_element(self) -> Option<Self> {
        if !self.is_array() {
            return Some(self);
        }
        self.scope.class(self.object_array()?.follow(self.offsets().innermost_element)).innermost_element()
    }

    /// Where an array's elements start.
    pub fn array_base(self) -> u32 {
        (self.layout_helper() >> 16 & 0xff) as u32
    }

    pub fn element_size(self) -> u32 {
        1 << (self.layout_helper() & 0x3f)
    }

    pub fn instance_size(self) -> u32 {
        if self.is_array() || self.is_interface() { 0 } else { self.layout_helper() as u32 & !1 }
    }

    pub fn needs_slow_allocation(self) -> bool {
        !self.is_array() && self.layout_helper() & 1 != 0
    }

    pub fn access(self) -> Access {
        match self.innermost_element() {
            Some(class) if class == self => Access(self.ptr.read(self.offsets().access_flags) & 0x7fff),
            Some(element) => Access(element.access().0 & (Access::PUBLIC | Access::FINAL)),
            None => Access(Access::PUBLIC | Access::FINAL),
        }
    }

    pub fn is_interface(self) -> bool {
        self.access().has(Access::INTERFACE)
    }

    pub fn is_hidden(self) -> bool {
        !self.is_array() && self.scope.vm.jdk.class_is_hidden.is_set(self.ptr)
    }

    pub fn is_record(self) -> bool {
        if !self.superclass().is_some_and(|superclass| superclass.is_named("java/lang/Record")) {
            return false;
        }
        // SAFETY: the reference is to a mirror.
        unsafe { (self.scope.vm.exports.is_record)(self.scope.env(), self.mirror().local()) }
    }

    pub fn has_finalizer(self) -> bool {
        !self.is_array() && self.scope.vm.jdk.class_has_finalizer.is_set(self.ptr)
    }

    pub fn is_boot(self) -> bool {
        self.loader_data().try_follow(self.offsets().loader).is_none()
    }

    /// Defined by the boot or the platform loader.
    pub fn is_jdk(self) -> Result<bool, Thrown> {
        match self.innermost_element() {
            Some(class) if !class.is_boot() => self.scope.natives().is_trusted.call(self.scope, class.ptr),
            _ => Ok(true),
        }
    }

    pub fn is_named(self, boot_class: &str) -> bool {
        self.name().bytes() == boot_class.as_bytes() && self.is_boot()
    }

    fn init_state(self) -> usize {
        match self.instance() {
            Some(class) => class.read(self.offsets().init_state).into(),
            None => self.offsets().initialized,
        }
    }

    pub fn is_linked(self) -> bool {
        self.init_state() >= self.offsets().linked
    }

    pub fn is_initialized(self) -> bool {
        self.init_state() == self.offsets().initialized
    }

    pub fn super_check_offset(self) -> u32 {
        self.ptr.read(self.offsets().super_check_offset)
    }

    pub fn hash_slot(self) -> u32 {
        self.scope.vm.layout.hash_slot.map_or(0, |offset| self.ptr.read(offset).into())
    }

    pub fn superclass(self) -> Option<Self> {
        self.ptr.try_follow(self.offsets().superclass).map(|ptr| self.scope.class(ptr))
    }

    /// Itself first.
    pub fn ancestry(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |class| class.superclass())
    }

    fn classes_in(self, list: Option<Ptr<'s, Classes>>) -> impl Iterator<Item = Self> {
        list.into_iter().flat_map(Ptr::elements).map(move |link| self.scope.class(link.target()))
    }

    /// All interfaces, and those superclasses that are too deep for the primary table.
    pub fn secondary_supers(self) -> impl Iterator<Item = Self> {
        self.classes_in(self.ptr.try_follow(self.offsets().secondary_supers))
    }

    pub fn direct_interfaces(self) -> impl Iterator<Item = Self> {
        self.classes_in(self.instance().and_then(|class| class.try_follow(self.offsets().interfaces)))
    }

    /// Whether the VM has filled the class's vtable and itable with this method of an interface.
    pub(super) fn has_default_method(self, method: Ptr<hs::Method>) -> bool {
        let methods = self.instance().and_then(|class| class.try_follow(self.offsets().default_methods));
        methods.is_some_and(|methods| methods.elements().any(|listed| listed.get() == method.address()))
    }

    pub fn is_subtype_of(self, other: Self) -> bool {
        self.ancestry().chain(self.secondary_supers()).any(|class| class == other)
    }

    pub fn has_subclass(self) -> bool {
        self.ptr.read(self.offsets().subclass) != 0
    }

    /// The links to subclasses are weak, so only the VM may follow them.
    ///
    /// # Safety
    /// The field is a `Klass*`.
    unsafe fn weak_link(self, offset: Offset<hs::Klass, usize>) -> Result<Option<Self>, Thrown> {
        if self.ptr.read(offset) == 0 {
            return Ok(None);
        }
        let base = wrap(self.scope.frame(), Class::Type, self.address());
        // SAFETY: this class is alive, and the caller vouches for the field.
        unsafe { self.scope.natives().type_at.call(self.scope, base, offset.bytes() as i64, false) }
    }

    fn first_subclass(self) -> Result<Option<Self>, Thrown> {
        // SAFETY: it is a `Klass*`.
        unsafe { self.weak_link(self.offsets().subclass) }
    }

    fn next_sibling(self) -> Result<Option<Self>, Thrown> {
        // SAFETY: it is a `Klass*`.
        unsafe { self.weak_link(self.offsets().next_sibling) }
    }

    /// Pins the subclasses, at any depth, and shows them to `go_on`. False if that stopped the walk.
    pub fn walk_subclasses(self, mut go_on: impl FnMut(Self) -> bool) -> Result<bool, Thrown> {
        let mut pending = Vec::from_iter(self.first_subclass()?);
        while let Some(class) = pending.pop() {
            if !go_on(class) {
                return Ok(false);
            }
            pending.extend(class.next_sibling()?);
            pending.extend(class.first_subclass()?);
        }
        Ok(true)
    }

    /// Of an interface: the class that all its implementers are or extend.
    pub fn implementer(self) -> Result<Option<Self>, Thrown> {
        let implementer = self.scope.natives().implementor.call(self.scope, self.ptr)?;
        Ok(implementer.filter(|&class| class != self))
    }

    pub fn has_finalizable_subclass(self) -> Result<bool, Thrown> {
        self.scope.natives().has_finalizable_subclass.call(self.scope, self.ptr)
    }
}
