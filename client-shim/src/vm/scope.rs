//! One thread's stay in the VM, and what it keeps alive.
//!
//! Beside JVMCI the shim uses the JVM's real JNI, for its references: local ones pin classes and objects until
//! the scope ends, and weak ones watch them in between.

use std::cell::{Cell, RefCell};
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use jni_sys::{JNI_OK, JNIEnv, jint, jobject};

use super::hotspot as hs;
use super::jdk::{Natives, Release};
use super::jni::jni;
use super::memory::Ptr;
use super::method::MetadataHandle;
use super::peer::Frame;
use super::{Object, Thrown, Vm};

/// HotSpot allocates nothing for it, but `-Xcheck:jni` warns of every reference beyond.
const LOCAL_CAPACITY: jint = 60_000;

thread_local! {
    static CURRENT: Cell<*const Scope> = const { Cell::new(std::ptr::null()) };
    /// For `adopt`. It is made once, so that a full heap does no harm later.
    static SCRATCH_ARRAY: Cell<jobject> = const { Cell::new(null_mut()) };
}

/// Only the innermost scope of a thread can be reached, so a new local reference is always in the frame of `self`.
pub struct Scope {
    pub(super) vm: &'static Vm,
    /// The current thread, which outlives the scope.
    thread: Ptr<'static, hs::JavaThread>,
    serial: u64,
    metadata: RefCell<Vec<Arc<MetadataHandle>>>,
    cleared_handles: Cell<bool>,
    outer: *const Scope,
}

/// HotSpot is handing over a class, and keeps it loaded only until we return.
///
/// # Safety
/// That is so.
pub(super) unsafe fn pin_arriving_class(address: usize) {
    // SAFETY: `Scope::enter` sets the pointer for just as long as its scope lives.
    if let Some(scope) = unsafe { CURRENT.get().as_ref() } {
        // SAFETY: the caller vouches for the class.
        scope.class(unsafe { Ptr::new(address) }).pin();
    }
}

/// Clears what is pending on the real thread, if it has a scope.
pub(super) fn check_exception() -> Result<(), Thrown> {
    // SAFETY: `Scope::enter` sets the pointer for just as long as its scope lives.
    let Some(scope) = (unsafe { CURRENT.get().as_ref() }) else { return Ok(()) };
    if scope.thread.read(scope.vm.layout.state.pending_exception) == 0 {
        return Ok(());
    }
    // SAFETY: it takes no reference.
    unsafe { jni!(scope.env(), ExceptionClear) };
    Err(Thrown::Java)
}

impl AsRef<Frame> for Scope {
    fn as_ref(&self) -> &Frame {
        self.frame()
    }
}

impl Scope {
    /// For a thread that HotSpot knows.
    ///
    /// # Safety
    /// `work` can reach no other scope.
    pub(super) unsafe fn run<T>(vm: &'static Vm, work: impl FnOnce(&Self) -> T) -> Result<T, Thrown> {
        let frame = Frame::enter();
        let thread = vm.jdk.natives.current_thread.call(&frame)?;
        // SAFETY: the thread cannot end or be detached while it has a scope, which is all that keeps this pointer. The
        // frame lasts, and the caller vouches for `work`.
        unsafe { Self::enter(vm, Ptr::new(thread as usize), |scope| scope.prepare_to_adopt().map(|()| work(scope))) }
    }

    fn prepare_to_adopt(&self) -> Result<(), Thrown> {
        if self.vm.exports.unchecked.is_none() || !SCRATCH_ARRAY.get().is_null() {
            return Ok(());
        }
        // SAFETY: each call takes the local reference that the last one gave without an exception.
        unsafe {
            // Unlike the VM's other ways to make an array, JNI's tells no agent.
            let class = (self.vm.exports.find_boot_class)(self.env(), c"java/lang/Object".as_ptr());
            check_exception()?;
            let array = jni!(self.env(), NewObjectArray, 1, class, null_mut());
            check_exception()?;
            SCRATCH_ARRAY.set(jni!(self.env(), NewGlobalRef, array));
        }
        Ok(())
    }

    /// What `work` pins is let go when it returns.
    ///
    /// ```no_run
    /// fn has_mirror(outer: &jvmcicompiler::Scope) -> bool {
    ///     outer.nested(|inner| inner.object_class().mirror().class().is_ok())
    /// }
    /// ```
    ///
    /// So no handle of the inner scope can leave it:
    ///
    /// ```compile_fail
    /// fn has_mirror(outer: &jvmcicompiler::Scope) -> bool {
    ///     outer.nested(|inner| inner.object_class().mirror()).class().is_ok()
    /// }
    /// ```
    ///
    /// And neither the outer scope nor its handles can enter, for what they made there would be let go too. They are
    /// not `Send`, which is the only reason for that bound:
    ///
    /// ```compile_fail,E0277
    /// fn has_mirror(outer: &jvmcicompiler::Scope) -> bool {
    ///     outer.nested(|_| outer.object_class().mirror()).class().is_ok()
    /// }
    /// ```
    ///
    /// ```compile_fail,E0277
    /// fn has_mirror(outer: &jvmcicompiler::Scope) -> bool {
    ///     let class = outer.object_class();
    ///     outer.nested(move |_| class.mirror()).class().is_ok()
    /// }
    /// ```
    pub fn nested<T>(&self, work: impl FnOnce(&Self) -> T + Send) -> T {
        // SAFETY: this scope's thread and frame last, and `work` cannot hold a scope.
        unsafe { Self::enter(self.vm, self.thread, work) }
    }

    /// # Safety
    /// The thread is the current one, it has a [`Frame`] throughout, and `work` can reach no other scope.
    unsafe fn enter<T>(vm: &'static Vm, thread: Ptr<'static, hs::JavaThread>, work: impl FnOnce(&Self) -> T) -> T {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        let scope = Self {
            vm,
            thread,
            serial: SERIAL.fetch_add(1, Ordering::Relaxed),
            metadata: RefCell::default(),
            cleared_handles: Cell::new(false),
            outer: CURRENT.get(),
        };
        // SAFETY: it takes no reference.
        let is_pushed = |capacity| unsafe { jni!(scope.env(), PushLocalFrame, capacity) } == JNI_OK;
        // -XX:MaxJNILocalCapacity may be lower. Nothing else makes this fail.
        if !is_pushed(LOCAL_CAPACITY) && !is_pushed(0) {
            std::mem::forget(scope);
            panic!("the VM has no room for references");
        }
        CURRENT.set(&scope);
        work(&scope)
    }

    /// Makes this thread, one of the shim's own, a daemon thread of the JVM while `work` runs.
    pub fn attach<T>(vm: &'static Vm, name: &str, work: impl FnOnce(&Self) -> T) -> Result<T, Thrown> {
        struct Attached<'f>(&'static Vm, &'f Frame);
        impl Drop for Attached<'_> {
            fn drop(&mut self) {
                // SAFETY: the thread's only scope has ended. It fails only for a thread that is not attached.
                let _ = unsafe { self.0.jdk.natives.detach.call(self.1) };
            }
        }
        assert!(CURRENT.get().is_null(), "a thread with a scope is attached already");
        let frame = Frame::enter();
        vm.jdk.natives.attach.call(&frame, name.as_bytes(), true)?;
        let _attached = Attached(vm, &frame);
        // SAFETY: the thread has no other scope.
        unsafe { Self::run(vm, work) }
    }

    pub fn vm(&self) -> &'static Vm {
        self.vm
    }

    pub(super) fn natives(&self) -> &'static Natives {
        &self.vm.jdk.natives
    }

    pub(super) fn env(&self) -> *mut JNIEnv {
        self.thread.at(self.vm.layout.state.jni).address() as *mut JNIEnv
    }

    pub(super) fn frame(&self) -> &Frame {
        // SAFETY: `enter` demands one.
        unsafe { Frame::current() }
    }

    /// No two scopes have the same.
    pub(super) fn serial(&self) -> u64 {
        self.serial
    }

    /// Holds the handle until the scope ends. Returns its index for `held`.
    pub(super) fn hold(&self, handle: Arc<MetadataHandle>) -> usize {
        let mut handles = self.metadata.borrow_mut();
        handles.push(handle);
        handles.len() - 1
    }

    pub(super) fn held(&self, index: usize) -> Arc<MetadataHandle> {
        self.metadata.borrow()[index].clone()
    }

    /// Changes whenever objects may have moved or died.
    pub fn collections(&self) -> u32 {
        self.vm.layout.collections.get()
    }

    /// Returns once no collection is under way: every JNI call waits for that.
    pub(super) fn await_collection(&self) {
        // SAFETY: null is a reference.
        unsafe { jni!(self.env(), IsSameObject, null_mut(), null_mut()) };
    }

    /// The object in one of the VM's own handles.
    pub(super) fn adopt(&self, slot: Ptr<hs::OopSlot>) -> Option<Object<'_>> {
        let handle = slot.address() as jobject;
        let Some(unchecked) = &self.vm.exports.unchecked else {
            // SAFETY: the handle has the form of a local reference, and the result is a new one.
            return unsafe { self.object(jni!(self.env(), NewLocalRef, handle)) };
        };
        let array = SCRATCH_ARRAY.get();
        // SAFETY: as above, though checked JNI would reject the handle. `run` has made the array, of one `Object`.
        unsafe {
            (unchecked.set)(self.env(), array, 0, handle);
            let local = (unchecked.get)(self.env(), array, 0);
            (unchecked.set)(self.env(), array, 0, null_mut());
            self.object(local)
        }
    }

    /// Trades a JVMCI object handle, which is a global root, for a local reference.
    ///
    /// # Safety
    /// JVMCI has given us the handle, and it is not used again.
    pub(super) unsafe fn take_over(&self, handle: usize) -> Result<Option<Object<'_>>, Thrown> {
        // SAFETY: the handle is ours. Storing null is how JVMCI's own Java code gives one back on 21.
        unsafe {
            let object = self.adopt(Ptr::new(handle));
            match &self.natives().release {
                Release::Delete(delete) => delete.call(self, handle as i64)?,
                Release::Clear { clear: Some(clear), .. } => clear.call(self, handle as i64)?,
                Release::Clear { clear: None, .. } => (handle as *mut usize).write_volatile(0),
            }
            self.cleared_handles.set(true);
            Ok(object)
        }
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        if let Release::Clear { sweep, .. } = &self.natives().release
            && self.cleared_handles.get()
        {
            // What one sweep leaves, the next one takes.
            let _ = sweep.call(self);
        }
        CURRENT.set(self.outer);
        self.metadata.take();
        // SAFETY: `enter` pushed the frame, and every handle into it borrowed this scope.
        unsafe { jni!(self.env(), PopLocalFrame, null_mut()) };
    }
}
