//! The JVM's real JNI and JVMTI, and the few of its exports that take a `JNIEnv`.

use std::ffi::{c_char, c_void};

use jni_sys::{JNIEnv, jboolean, jclass, jint, jobject};

use super::config::{Config, Found, symbol};

/// Calls a function of JNI 1.6 by its name. It needs an `unsafe` block.
macro_rules! jni {
    ($env:expr, $function:ident $(, $argument:expr)*) => {{
        let env: *mut jni_sys::JNIEnv = $env;
        ((**env).v1_6.$function)(env $(, $argument)*)
    }};
}
pub(super) use jni;

pub(super) struct Exports {
    pub intern_string: unsafe extern "C" fn(*mut JNIEnv, jobject) -> jobject,
    pub is_record: unsafe extern "C" fn(*mut JNIEnv, jclass) -> jboolean,
    pub find_boot_class: unsafe extern "C" fn(*mut JNIEnv, *const c_char) -> jclass,
    /// Present if `-Xcheck:jni` is on.
    pub unchecked: Option<UncheckedArrayAccess>,
}

/// Checked JNI does not look at the references that these take.
pub(super) struct UncheckedArrayAccess {
    pub set: unsafe extern "C" fn(*mut JNIEnv, jobject, jint, jobject),
    pub get: unsafe extern "C" fn(*mut JNIEnv, jobject, jint) -> jobject,
}

impl Exports {
    pub fn read(config: &Config) -> Found<Self> {
        // SAFETY: the fields have the signatures of `jvm.h`.
        unsafe {
            let mut exports = Self {
                intern_string: std::mem::transmute_copy(&symbol(c"JVM_InternString")?),
                is_record: std::mem::transmute_copy(&symbol(c"JVM_IsRecord")?),
                find_boot_class: std::mem::transmute_copy(&symbol(c"JVM_FindClassFromBootLoader")?),
                unchecked: None,
            };
            if config.is_on("CheckJNICalls") {
                exports.unchecked = Some(UncheckedArrayAccess {
                    set: std::mem::transmute_copy(&symbol(c"JVM_SetArrayElement")?),
                    get: std::mem::transmute_copy(&symbol(c"JVM_GetArrayElement")?),
                });
            }
            Ok(exports)
        }
    }
}

pub(super) const JVMTI_VERSION_1_2: jint = 0x3001_0200;
pub(super) const JVMTI_ERROR_NONE: u32 = 0;
pub(super) const JVMTI_EVENT_CLASS_LOAD: u32 = 55;

/// A `jvmtiEnv*`. The shim disposes of none, and any thread may use it.
pub(super) type Jvmti = &'static &'static JvmtiFunctions;

/// The gaps put each function at the position that JVMTI's specification gives it, counted from 1.
#[repr(C)]
pub(super) struct JvmtiFunctions {
    position_1: usize,
    pub set_event_notification_mode: unsafe extern "C" fn(Jvmti, u32, u32, jobject, ...) -> u32,
    positions_3_to_46: [usize; 44],
    pub deallocate: unsafe extern "C" fn(Jvmti, *mut c_void) -> u32,
    positions_48_to_77: [usize; 30],
    pub get_loaded_classes: unsafe extern "C" fn(Jvmti, &mut jint, &mut *mut jclass) -> u32,
    positions_79_to_121: [usize; 43],
    pub set_event_callbacks: unsafe extern "C" fn(Jvmti, &EventCallbacks, jint) -> u32,
}

/// The start of `jvmtiEventCallbacks`.
#[repr(C)]
pub(super) struct EventCallbacks {
    pub events_50_to_54: [usize; 5],
    pub class_load: unsafe extern "C" fn(Jvmti, *mut JNIEnv, jobject, jclass),
}
