//! One thread's stay in the VM, and what it keeps alive.
//!
//! Beside JVMCI the shim uses the JVM's real JNI, for its references: local ones pin classes and objects until
//! the scope ends, and weak ones watch them in between.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::jdk::Release;
use super::memory::Ptr;
use super::method::MetadataHandle;
use super::natives::Argument;
use super::peer::{Frame, Ref};
use super::{Thrown, Vm};

/// The real JNI's functions, by their place in its table.
#[derive(Clone, Copy)]
pub(super) enum Jni {
    ExceptionClear = 17,
    PushLocalFrame = 19,
    PopLocalFrame = 20,
    NewGlobalRef = 21,
    IsSameObject = 24,
    NewLocalRef = 25,
    NewStringUtf = 167,
    NewObjectArray = 172,
    GetObjectArrayElement = 173,
    GetJavaVm = 219,
    NewWeakGlobalRef = 226,
    DeleteWeakGlobalRef = 227,
}

/// HotSpot allocates nothing for it, but `-Xcheck:jni` warns of every reference beyond.
const LOCAL_CAPACITY: usize = 60_000;

thread_local! {
    static CURRENT: Cell<*const Scope> = const { Cell::new(std::ptr::null()) };
    /// For `adopt`. It is made once, so that a full heap does no harm later.
    static SCRATCH_ARRAY: Cell<usize> = const { Cell::new(0) };
}

pub struct Scope {
    pub(super) vm: &'static Vm,
    env: Ptr,
    /// No two scopes have the same.
    pub(super) serial: u64,
    pub(super) metadata: RefCell<Vec<Arc<MetadataHandle>>>,
    cleared_handles: Cell<bool>,
    outer: *const Scope,
}

/// HotSpot is handing over a class, and keeps it loaded only until we return.
pub(super) fn pin_arriving_class(class: usize) {
    // SAFETY: `Scope::enter` sets the pointer for just as long as its scope lives.
    if let Some(scope) = unsafe { CURRENT.get().as_ref() } {
        scope.class(Ptr(class)).pin();
    }
}

/// Clears what is pending on the real thread, if it has a scope.
pub(super) fn take_exception() -> Option<Thrown> {
    // SAFETY: as above.
    let scope = unsafe { CURRENT.get().as_ref() }?;
    let offsets = &scope.vm.layout.state;
    Ptr(scope.env.0 - offsets.jni).try_follow(offsets.pending_exception)?;
    scope.jni(Jni::ExceptionClear, 0, 0);
    Some(Thrown::Java)
}

/// A function of a real `JNIEnv`, `JavaVM` or `jvmtiEnv`.
pub(super) fn table_entry(interface: Ptr, index: usize) -> usize {
    interface.follow(0).read(index * 8)
}

/// Calls a function of JNI or JVMTI.
pub(super) fn call(function: usize, [first, second, third, fourth]: [usize; 4]) -> usize {
    // SAFETY: the functions that come here take at most four integers or pointers, and ignore the surplus.
    unsafe {
        std::mem::transmute::<usize, unsafe extern "C" fn(usize, ...) -> usize>(function)(first, second, third, fourth)
    }
}

impl Scope {
    /// For a thread that HotSpot knows.
    pub(super) fn run<T>(vm: &'static Vm, work: impl FnOnce(&Self) -> T) -> Result<T, Thrown> {
        let _frame = Frame::enter();
        let thread = Ptr(vm.jdk.natives.current_thread.call(&[])? as usize);
        Self::enter(vm, thread.at(vm.layout.state.jni), |scope| scope.prepare_to_adopt().map(|()| work(scope)))
    }

    fn prepare_to_adopt(&self) -> Result<(), Thrown> {
        if self.vm.layout.unchecked_jni.is_some() && SCRATCH_ARRAY.get() == 0 {
            // Unlike the VM's other ways to make an array, JNI's tells no agent.
            let class = self.call(self.vm.layout.find_boot_class, [c"java/lang/Object".as_ptr() as usize, 0, 0]);
            take_exception().map_or(Ok(()), Err)?;
            let array = self.jni(Jni::NewObjectArray, 1, class);
            take_exception().map_or(Ok(()), Err)?;
            SCRATCH_ARRAY.set(self.jni(Jni::NewGlobalRef, array, 0));
        }
        Ok(())
    }

    /// What `work` pins is let go when it returns.
    pub fn nested<T>(&self, work: impl FnOnce(&Self) -> T) -> T {
        Self::enter(self.vm, self.env, work)
    }

    fn enter<T>(vm: &'static Vm, env: Ptr, work: impl FnOnce(&Self) -> T) -> T {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        let (metadata, cleared_handles) = Default::default();
        let scope = Self { vm, env, serial, metadata, cleared_handles, outer: CURRENT.get() };
        // -XX:MaxJNILocalCapacity may be lower. Nothing else makes this fail.
        let is_pushed = |capacity| scope.jni(Jni::PushLocalFrame, capacity, 0) as i32 == 0;
        if !is_pushed(LOCAL_CAPACITY) && !is_pushed(0) {
            std::mem::forget(scope);
            panic!("the VM has no room for references");
        }
        CURRENT.set(&scope);
        work(&scope)
    }

    /// Makes this thread, one of the shim's own, a daemon thread of the JVM while `work` runs.
    pub fn attach<T>(vm: &'static Vm, name: &str, work: impl FnOnce(&Self) -> T) -> Result<T, Thrown> {
        struct Attached(&'static Vm);
        impl Drop for Attached {
            fn drop(&mut self) {
                // It fails only for a thread that is not attached.
                let _ = self.0.jdk.natives.detach.call(&[]);
            }
        }
        let _frame = Frame::enter();
        vm.jdk.natives.attach.call(&[Argument::Object(Ref::array(name.as_bytes())), Argument::Number(1)])?;
        let _attached = Attached(vm);
        Self::run(vm, work)
    }

    pub fn vm(&self) -> &'static Vm {
        self.vm
    }

    /// Changes whenever objects may have moved or died.
    pub fn collections(&self) -> u32 {
        self.vm.layout.collections.read(0)
    }

    /// Returns once no collection is under way: every JNI call waits for that.
    pub(super) fn await_collection(&self) {
        self.jni(Jni::IsSameObject, 0, 0);
    }

    pub(super) fn jni(&self, function: Jni, first: usize, second: usize) -> usize {
        self.call(table_entry(self.env, function as usize), [first, second, 0])
    }

    pub(super) fn call(&self, function: usize, [first, second, third]: [usize; 3]) -> usize {
        call(function, [self.env.0, first, second, third])
    }

    /// A local reference to the object in one of the VM's own handles, which have the form of local references.
    pub(super) fn adopt(&self, handle: Ptr) -> usize {
        let Some([set, get]) = self.vm.layout.unchecked_jni else {
            return self.jni(Jni::NewLocalRef, handle.0, 0);
        };
        // Checked JNI would reject the handle. These functions do not check.
        let array = SCRATCH_ARRAY.get();
        self.call(set, [array, 0, handle.0]);
        let local = self.call(get, [array, 0, 0]);
        self.call(set, [array, 0, 0]);
        local
    }

    /// Trades a JVMCI object handle, which is a global root, for a local reference.
    pub(super) fn take_over(&self, handle: Ptr) -> Result<usize, Thrown> {
        let local = self.adopt(handle);
        match &self.vm.jdk.natives.release {
            Release::Delete(native) | Release::Clear { clear: Some(native), .. } => {
                native.call(&[Argument::Number(handle.0 as i64)])?;
            }
            // SAFETY: the handle is a word that is ours, and this is how JVMCI's own Java code gives one back.
            Release::Clear { clear: None, .. } => unsafe { (handle.0 as *mut usize).write_volatile(0) },
        }
        self.cleared_handles.set(true);
        Ok(local)
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        if let Release::Clear { sweep, .. } = &self.vm.jdk.natives.release
            && self.cleared_handles.get()
        {
            // What one sweep leaves, the next one takes.
            let _ = sweep.call(&[]);
        }
        CURRENT.set(self.outer);
        self.metadata.take();
        self.jni(Jni::PopLocalFrame, 0, 0);
    }
}
