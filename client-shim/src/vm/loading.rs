//! Hearing of new classes, through the JVM's tool interface.
//!
//! While its event is on, the VM keeps every virtual thread alive, even one that waits for ever and that nothing refers
//! to. So the event goes off before the first of them starts: the initialiser of their class loads further classes.

use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use jni_sys::{JNI_OK, JNIEnv, jclass, jint, jobject};

use super::jni::*;
use super::memory::Ptr;
use super::{Klass, Scope, Thrown, WeakObject};

/// The mirrors of the classes that have been loaded since the last look. A class may be there several times.
static ARRIVALS: Mutex<Vec<WeakObject>> = Mutex::new(Vec::new());

/// A JVM may load classes for ever, with no more requests to empty the queue. One that the table misses costs at most a
/// stale compilation.
const MOST_ARRIVALS: usize = 1 << 14;

static CALLBACK_NANOS: AtomicU64 = AtomicU64::new(0);

/// What the application's threads have spent on telling us of classes.
pub fn class_load_time() -> Duration {
    Duration::from_nanos(CALLBACK_NANOS.load(Relaxed))
}

/// Where the class of virtual threads has its state, and the last state before its initialiser runs.
static VIRTUAL_THREAD_STATE: OnceLock<(Ptr<'static, u8>, usize)> = OnceLock::new();

/// Whether classes may be loaded that nobody hears of.
pub fn has_virtual_threads() -> bool {
    VIRTUAL_THREAD_STATE.get().is_some_and(|&(state, linked)| usize::from(state.get()) > linked)
}

/// It runs on the application's threads, so it only takes note. It holds the lock over no call into the VM.
///
/// # Safety
/// Only JVMTI calls it.
unsafe extern "C" fn on_class_load(jvmti: Jvmti, env: *mut JNIEnv, _thread: jobject, mirror: jclass) {
    let start = Instant::now();
    if has_virtual_threads() {
        // After a failure the next class tries again.
        switch_event(jvmti, false);
    }
    if ARRIVALS.lock().len() < MOST_ARRIVALS {
        // SAFETY: JVMTI passes this thread's environment and a local reference, and the weak reference is new.
        unsafe {
            let weak = jni!(env, NewWeakGlobalRef, mirror);
            if weak.is_null() {
                jni!(env, ExceptionClear);
            } else {
                ARRIVALS.lock().push(WeakObject::new(weak));
            }
        }
    }
    CALLBACK_NANOS.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
}

/// Returns whether it could.
fn switch_event(jvmti: Jvmti, is_on: bool) -> bool {
    // SAFETY: a null thread stands for all.
    let error = unsafe { (jvmti.set_event_notification_mode)(jvmti, is_on.into(), JVMTI_EVENT_CLASS_LOAD, null_mut()) };
    error == JVMTI_ERROR_NONE
}

impl Scope {
    /// None while the JVM is still starting, or if it was built without JVMTI.
    fn new_jvmti(&self) -> Option<Jvmti> {
        let mut vm = null_mut();
        let mut jvmti = null_mut();
        // SAFETY: each call fills in its pointer if it succeeds, and we never dispose of the environment.
        unsafe {
            if jni!(self.env(), GetJavaVM, &mut vm) != JNI_OK {
                return None;
            }
            if ((**vm).v1_2.GetEnv)(vm, &mut jvmti, JVMTI_VERSION_1_2) != JNI_OK {
                return None;
            }
            Some(&*jvmti.cast())
        }
    }

    /// None without JVMTI, or once the JVM has virtual threads.
    fn watch_loading(&self) -> Option<Jvmti> {
        static JVMTI: OnceLock<Jvmti> = OnceLock::new();
        if has_virtual_threads() {
            return None;
        }
        if let Some(&jvmti) = JVMTI.get() {
            return Some(jvmti);
        }
        let jvmti = self.new_jvmti()?;
        let callbacks = EventCallbacks { events_50_to_54: [0; 5], class_load: on_class_load };
        // SAFETY: JVMTI copies that many bytes.
        let error = unsafe { (jvmti.set_event_callbacks)(jvmti, &callbacks, size_of_val(&callbacks) as jint) };
        if error != JVMTI_ERROR_NONE || !switch_event(jvmti, true) {
            return None;
        }
        Some(*JVMTI.get_or_init(|| jvmti))
    }

    /// Every loaded class, if the JVM can tell. `new_classes` goes on from here.
    pub fn all_classes(&self) -> Result<Option<Vec<Klass<'_>>>, Thrown> {
        if let Some(class) = self.object_class().find_loaded(b"Ljava/lang/VirtualThread;")?.and_then(Klass::instance) {
            let offsets = &self.vm.layout.class;
            // SAFETY: the class is the boot loader's, so it is never unloaded.
            let state = unsafe { Ptr::new(class.at(offsets.init_state).address()) };
            VIRTUAL_THREAD_STATE.get_or_init(|| (state, offsets.linked));
        }
        let Some(jvmti) = self.watch_loading() else { return Ok(None) };
        let mut count = 0;
        let mut locals = null_mut();
        let mut mirrors = Vec::new();
        // SAFETY: after a success the array holds that many new local references, and is ours to free.
        unsafe {
            if (jvmti.get_loaded_classes)(jvmti, &mut count, &mut locals) != JVMTI_ERROR_NONE {
                return Ok(None);
            }
            for index in 0..count as usize {
                mirrors.extend(self.object(*locals.add(index)));
            }
            (jvmti.deallocate)(jvmti, locals.cast());
        }
        mirrors.into_iter().filter_map(|mirror| mirror.mirrored_class().transpose()).collect::<Result<_, _>>().map(Some)
    }

    pub fn has_new_classes(&self) -> bool {
        !ARRIVALS.lock().is_empty()
    }

    /// The classes that were loaded since the last call, and some that were loaded before.
    pub fn new_classes(&self) -> Result<Vec<Klass<'_>>, Thrown> {
        let arrivals = std::mem::take(&mut *ARRIVALS.lock());
        let mirrors: Vec<_> = arrivals.iter().filter_map(|weak| weak.upgrade(self)).collect();
        for weak in arrivals {
            weak.release(self);
        }
        mirrors.into_iter().filter_map(|mirror| mirror.mirrored_class().transpose()).collect()
    }
}
