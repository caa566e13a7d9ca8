//! Hearing of new classes, through the JVM's tool interface.
//!
//! While its event is on, the VM keeps every virtual thread alive, even one that waits for ever and that nothing refers
//! to. So the event goes off before the first of them starts: the initialiser of their class loads further classes.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::memory::Ptr;
use super::scope::{Jni, call, table_entry};
use super::{Klass, Scope, Thrown, WeakObject};

const GET_ENV: usize = 6;
const JVMTI_VERSION_1_2: usize = 0x3001_0200;
const CLASS_LOAD_EVENT: usize = 55;
const FIRST_EVENT: usize = 50;

/// JVMTI's functions, by their place in its table.
const SET_EVENT_NOTIFICATION_MODE: usize = 1;
const DEALLOCATE: usize = 46;
const GET_LOADED_CLASSES: usize = 77;
const SET_EVENT_CALLBACKS: usize = 121;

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
static VIRTUAL_THREAD_STATE: OnceLock<(Ptr, usize)> = OnceLock::new();

/// Whether classes may be loaded that nobody hears of.
pub fn has_virtual_threads() -> bool {
    VIRTUAL_THREAD_STATE.get().is_some_and(|&(state, linked)| usize::from(state.read::<u8>(0)) > linked)
}

extern "C" fn on_class_load(jvmti_env: usize, env: usize, _thread: usize, mirror: usize) {
    let start = Instant::now();
    if has_virtual_threads() {
        jvmti(Ptr(jvmti_env), SET_EVENT_NOTIFICATION_MODE, [0, CLASS_LOAD_EVENT, 0]);
    }
    note_arrival(env, mirror);
    CALLBACK_NANOS.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
}

/// It runs on the application's threads, so it only takes note. It holds the lock over no call into the VM.
fn note_arrival(env: usize, mirror: usize) {
    let jni = |function: Jni, reference| call(table_entry(Ptr(env), function as usize), [env, reference, 0, 0]);
    if ARRIVALS.lock().len() >= MOST_ARRIVALS {
        return;
    }
    let weak = jni(Jni::NewWeakGlobalRef, mirror);
    if weak == 0 {
        jni(Jni::ExceptionClear, 0);
        return;
    }
    ARRIVALS.lock().push(WeakObject(weak));
}

fn jvmti(env: Ptr, function: usize, [first, second, third]: [usize; 3]) -> Option<()> {
    (call(table_entry(env, function), [env.0, first, second, third]) as u32 == 0).then_some(())
}

fn address_of<T>(place: &mut T) -> usize {
    std::ptr::from_mut(place) as usize
}

impl Scope {
    /// None while the JVM is still starting, if it was built without JVMTI, or once it has virtual threads.
    fn watch_loading(&self) -> Option<Ptr> {
        static ENV: OnceLock<Ptr> = OnceLock::new();
        if has_virtual_threads() {
            return None;
        }
        if let Some(&env) = ENV.get() {
            return Some(env);
        }
        let (mut vm, mut env) = (0, 0);
        self.jni(Jni::GetJavaVm, address_of(&mut vm), 0);
        if call(table_entry(Ptr(vm), GET_ENV), [vm, address_of(&mut env), JVMTI_VERSION_1_2, 0]) as i32 != 0 {
            return None;
        }
        let mut callbacks = [0; CLASS_LOAD_EVENT - FIRST_EVENT + 1];
        callbacks[CLASS_LOAD_EVENT - FIRST_EVENT] = on_class_load as *const () as usize;
        jvmti(Ptr(env), SET_EVENT_CALLBACKS, [address_of(&mut callbacks), size_of_val(&callbacks), 0])?;
        jvmti(Ptr(env), SET_EVENT_NOTIFICATION_MODE, [1, CLASS_LOAD_EVENT, 0])?;
        Some(*ENV.get_or_init(|| Ptr(env)))
    }

    /// Every loaded class, if the JVM can tell. `new_classes` goes on from here.
    pub fn all_classes(&self) -> Result<Option<Vec<Klass<'_>>>, Thrown> {
        if let Some(class) = self.object_class().find_loaded(b"Ljava/lang/VirtualThread;")? {
            let offsets = &self.vm.layout.class;
            VIRTUAL_THREAD_STATE.get_or_init(|| (class.ptr.at(offsets.init_state), offsets.linked));
        }
        let Some(env) = self.watch_loading() else { return Ok(None) };
        let (mut count, mut mirrors) = (0u32, 0usize);
        if jvmti(env, GET_LOADED_CLASSES, [address_of(&mut count), address_of(&mut mirrors), 0]).is_none() {
            return Ok(None);
        }
        let locals: Vec<usize> = (0..count as usize).map(|index| Ptr(mirrors).read(index * 8)).collect();
        jvmti(env, DEALLOCATE, [mirrors, 0, 0]);
        let mirrors = locals.into_iter().filter_map(|local| self.object(local));
        mirrors.filter_map(|mirror| mirror.mirrored_class().transpose()).collect::<Result<_, _>>().map(Some)
    }

    pub fn has_new_classes(&self) -> bool {
        !ARRIVALS.lock().is_empty()
    }

    /// The classes that were loaded since the last call, and some that were loaded before.
    pub fn new_classes(&self) -> Result<Vec<Klass<'_>>, Thrown> {
        let arrivals = std::mem::take(&mut *ARRIVALS.lock());
        let mirrors: Vec<_> = arrivals.iter().filter_map(|weak| weak.upgrade(self)).collect();
        arrivals.into_iter().for_each(|weak| weak.release(self));
        mirrors.into_iter().filter_map(|mirror| mirror.mirrored_class().transpose()).collect()
    }
}
