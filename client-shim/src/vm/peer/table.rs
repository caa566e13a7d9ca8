//! The peer's `JavaVM` and `JNIEnv`: the JNI functions that HotSpot calls.

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::upcalls::JavaMethod;
use super::{Class, Field, Frame, Ref, Static};
use crate::isa::VaList;
use crate::vm::Thrown;

/// A `JNIEnv*` or `JavaVM*`. The peer keeps its state by thread, so one of each serves all threads.
type Env = usize;

/// `BytecodeFrame.BEFORE_BCI`.
const BEFORE_BCI: i64 = -2;

/// A function that HotSpot handed over by `RegisterNatives`.
#[derive(Clone)]
pub struct Registered {
    pub signature: String,
    pub function: usize,
}

static REGISTERED: LazyLock<Mutex<FxHashMap<String, Vec<Registered>>>> = LazyLock::new(Mutex::default);

thread_local! {
    static EXCEPTION: RefCell<Option<Thrown>> = const { RefCell::new(None) };
}

/// The threads with an exception. HotSpot checks after each call, and this is cheaper to read than a thread-local.
static THROWING: AtomicUsize = AtomicUsize::new(0);

/// All overloads.
pub fn registered(name: &str) -> Vec<Registered> {
    REGISTERED.lock().get(name).cloned().unwrap_or_default()
}

pub fn take_exception() -> Option<Thrown> {
    (THROWING.load(Relaxed) != 0).then(|| EXCEPTION.take())?.inspect(|_| _ = THROWING.fetch_sub(1, Relaxed))
}

pub(super) fn throw(exception: Thrown) {
    if EXCEPTION.replace(Some(exception)).is_none() {
        THROWING.fetch_add(1, Relaxed);
    }
}

fn leak_table(size: usize, entries: &[(&[usize], *const ())]) -> Env {
    let table = vec![unknown as *const (); size].leak();
    for &(indices, function) in entries {
        indices.iter().for_each(|&index| table[index] = function);
    }
    std::ptr::from_mut(Box::leak(Box::new(table.as_ptr()))) as Env
}

pub fn java_vm() -> Env {
    static VM: LazyLock<Env> = LazyLock::new(|| {
        leak_table(
            8,
            &[
                (&[3, 5], zero as _),       // DestroyJavaVM, DetachCurrentThread
                (&[4, 6, 7], get_env as _), // AttachCurrentThread, GetEnv, AttachCurrentThreadAsDaemon
            ],
        )
    });
    *VM
}

/// The numbers are those of the JNI specification's function table.
pub fn env() -> Env {
    static ENV: LazyLock<Env> = LazyLock::new(|| {
        leak_table(
            256,
            &[
                (&[6], find_class as _),
                (&[13], throw_object as _),
                (&[14], throw_new as _),
                (&[15], exception_occurred as _),
                (&[16, 17], exception_clear as _),
                (&[19], push_local_frame as _),
                (&[20], pop_local_frame as _),
                (&[21, 25], identity as _),  // NewGlobalRef, NewLocalRef
                (&[22, 23, 154], zero as _), // DeleteGlobalRef, DeleteLocalRef, SetStaticObjectField
                (&[24], is_same_object as _),
                (&[29], new_object_v as _),
                (&[30], new_object_a as _),
                (&[31], get_object_class as _),
                (&[32], is_instance_of as _),
                (&[33, 113], get_method_id as _),
                (&[35, 38, 50, 53, 62, 115, 118, 130, 133, 142], call_v as _), // Call[Static]*MethodV
                (&[65, 68, 80, 83, 92], call_nonvirtual_v as _),
                (&[94, 144], get_field_id as _),
                (&[95, 96, 97, 98, 99, 100, 101], get_field as _),
                (&[104, 110], set_field::<u64> as _),
                (&[105], set_field::<u8> as _),
                (&[109], set_field::<u32> as _),
                (&[145], get_static_object_field as _),
                (&[150], get_static_int_field as _),
                (&[164, 168, 171], get_length as _), // of a string, in characters and in bytes, and of an array
                (&[167], new_string_utf as _),
                (&[172, 180], new_array::<u64> as _),
                (&[173], get_object_array_element as _),
                (&[174], set_object_array_element as _),
                (&[175, 176], new_array::<u8> as _),
                (&[179], new_array::<u32> as _),
                (&[199, 200, 203, 204], get_array_region as _),
                (&[207, 208, 211, 212], set_array_region as _),
                (&[215], register_natives as _),
                (&[219], get_java_vm as _),
                (&[221], get_string_utf_region as _),
                (&[228], exception_check as _),
            ],
        )
    });
    *ENV
}

fn bytes<'a>(text: *const c_char) -> &'a [u8] {
    // SAFETY: JNI passes null or a C string that outlasts the call.
    if text.is_null() { &[] } else { unsafe { CStr::from_ptr(text) }.to_bytes() }
}

fn next_argument(list: &mut VaList, letter: u8) -> u64 {
    // SAFETY: the caller passed an argument for each parameter, and the ABI puts it here.
    unsafe { *list.advance(matches!(letter, b'F' | b'D')) }
}

extern "C" fn unknown() -> usize {
    throw(Thrown::Complaint("HotSpot called a JNI function that the shim lacks".into()));
    0
}

extern "C" fn zero() -> usize {
    0
}

extern "C" fn identity(_: Env, handle: usize) -> usize {
    handle
}

extern "C" fn get_env(_: Env, result: &mut Env) -> i32 {
    *result = env();
    0
}

extern "C" fn get_java_vm(_: Env, result: &mut Env) -> i32 {
    *result = java_vm();
    0
}

extern "C" fn find_class(_: Env, name: *const c_char) -> usize {
    Class::named(bytes(name).rsplit(|&byte| byte == b'/').next().unwrap_or_default()).handle()
}

extern "C" fn get_object_class(_: Env, object: Ref) -> usize {
    object.class().handle()
}

extern "C" fn is_instance_of(_: Env, object: Ref, class: usize) -> bool {
    object.class().is_subclass_of(Class::from_handle(class))
}

extern "C" fn is_same_object(_: Env, one: Ref, other: Ref) -> bool {
    one == other
}

extern "C" fn throw_object(_: Env, exception: Ref) -> i32 {
    throw(Thrown::Complaint(exception.get_ref(Field::Value).text()));
    0
}

extern "C" fn throw_new(_: Env, _class: usize, message: *const c_char) -> i32 {
    throw(Thrown::Complaint(String::from_utf8_lossy(bytes(message)).into_owned()));
    0
}

extern "C" fn exception_check(_: Env) -> bool {
    THROWING.load(Relaxed) != 0 && EXCEPTION.with_borrow(Option::is_some)
}

extern "C" fn exception_occurred(_: Env) -> Ref {
    EXCEPTION.with_borrow(|message| match message {
        Some(thrown) => Ref::object(Class::Other, &[(Field::Value, Ref::string(thrown.to_string().as_bytes()).into())]),
        None => Ref::NULL,
    })
}

extern "C" fn exception_clear(_: Env) {
    take_exception();
}

extern "C" fn push_local_frame(_: Env) -> i32 {
    Frame::push();
    0
}

extern "C" fn pop_local_frame(_: Env) -> Ref {
    Frame::pop();
    Ref::NULL
}

extern "C" fn get_method_id(
    _: Env,
    class: usize,
    name: *const c_char,
    signature: *const c_char,
) -> &'static JavaMethod {
    Box::leak(Box::new(JavaMethod::new(Class::from_handle(class), bytes(name), bytes(signature))))
}

extern "C" fn new_object_v(_: Env, class: usize, constructor: &JavaMethod, arguments: &mut VaList) -> Ref {
    JavaMethod::construct(Class::from_handle(class), &constructor.arguments(|letter| next_argument(arguments, letter)))
}

extern "C" fn new_object_a(_: Env, class: usize, constructor: &JavaMethod, mut next: *const u64) -> Ref {
    let arguments = constructor.arguments(|_| {
        // SAFETY: JNI passes one `jvalue` for each parameter of the constructor.
        let value = unsafe { *next };
        next = next.wrapping_add(1);
        value
    });
    JavaMethod::construct(Class::from_handle(class), &arguments)
}

extern "C" fn call_v(_: Env, receiver: usize, method: &JavaMethod, arguments: &mut VaList) -> Ref {
    method.call(receiver, &method.arguments(|letter| next_argument(arguments, letter)))
}

extern "C" fn call_nonvirtual_v(env: Env, receiver: usize, _: usize, method: &JavaMethod, list: &mut VaList) -> Ref {
    call_v(env, receiver, method, list)
}

extern "C" fn get_field_id(_: Env, _class: usize, name: *const c_char) -> usize {
    Field::named(bytes(name)).handle()
}

extern "C" fn get_field(_: Env, object: Ref, field: usize) -> u64 {
    object.get(Field::from_handle(field))
}

extern "C" fn set_field<T: Into<u64>>(_: Env, object: Ref, field: usize, value: T) {
    object.set(Field::from_handle(field), value.into());
}

extern "C" fn get_static_object_field(_: Env, _class: usize, field: usize) -> Ref {
    Ref::from(match Field::from_handle(field) {
        Field::Illegal => Static::Illegal,
        Field::NullPointer => Static::NullPointer,
        Field::Safepoint => Static::Safepoint,
        Field::ImplicitException => Static::ImplicitException,
        _ => Static::Anything,
    })
}

extern "C" fn get_static_int_field(_: Env, _class: usize, field: usize) -> i64 {
    // The others are special bytecode indices too, which must match none that we use.
    if Field::from_handle(field) == Field::BeforeBci { BEFORE_BCI } else { i32::MIN.into() }
}

extern "C" fn get_length(_: Env, object: Ref) -> usize {
    object.len()
}

extern "C" fn new_string_utf(_: Env, text: *const c_char) -> Ref {
    Ref::string(bytes(text))
}

/// HotSpot only ever asks for the whole string.
extern "C" fn get_string_utf_region(env: Env, string: Ref, _start: u32, length: u32, buffer: *mut u8) {
    get_array_region(env, string, 0, length, buffer);
    // SAFETY: the caller leaves room for a final NUL.
    unsafe { *buffer.add(length as usize) = 0 }
}

extern "C" fn new_array<T: Default + Clone>(_: Env, length: u32) -> Ref {
    Ref::array_of(std::iter::repeat_n(T::default(), length as usize))
}

extern "C" fn get_object_array_element(_: Env, array: Ref, index: u32) -> Ref {
    array.elements().get(index as usize).copied().unwrap_or(Ref::NULL)
}

extern "C" fn set_object_array_element(env: Env, array: Ref, index: u32, value: Ref) {
    set_array_region(env, array, index, 1, (&raw const value).cast());
}

extern "C" fn get_array_region(_: Env, array: Ref, start: u32, length: u32, buffer: *mut u8) {
    if let Some(region) = array.region(start as usize, length as usize) {
        // SAFETY: the caller's buffer has room for `length` elements of this array.
        unsafe { buffer.copy_from(region.cast(), region.len()) }
    }
}

extern "C" fn set_array_region(_: Env, array: Ref, start: u32, length: u32, buffer: *const u8) {
    if let Some(region) = array.region(start as usize, length as usize) {
        // SAFETY: the caller's buffer holds `length` elements of this array.
        unsafe { buffer.copy_to(region.cast(), region.len()) }
    }
}

#[repr(C)]
struct NativeMethod {
    name: *const c_char,
    signature: *const c_char,
    function: usize,
}

extern "C" fn register_natives(_: Env, _class: usize, methods: *const NativeMethod, count: u32) -> i32 {
    let text = |text| String::from_utf8_lossy(bytes(text)).into_owned();
    let mut registered = REGISTERED.lock();
    // SAFETY: JNI passes `count` entries.
    for method in unsafe { std::slice::from_raw_parts(methods, count as usize) } {
        let overloads = registered.entry(text(method.name)).or_default();
        let signature = text(method.signature);
        overloads.retain(|overload| overload.signature != signature);
        overloads.push(Registered { signature, function: method.function });
    }
    0
}
