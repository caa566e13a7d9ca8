//! The peer's `JavaVM` and `JNIEnv`: the JNI functions that HotSpot calls.

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::mem::offset_of;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use jni_sys::{JNIInvokeInterface_, JNINativeInterface_, JNINativeMethod};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::record::Element;
use super::upcalls::JavaMethod;
use super::{Class, Field, Frame, Ref, Static, Word};
use crate::isa::VaList;
use crate::vm::Thrown;

/// A `JNIEnv*` or `JavaVM*`. The peer keeps its state by thread, so one of each serves all threads.
type Env = usize;

/// More than JNI has, so that a later function meets `unknown`.
const TABLE_LENGTH: usize = 256;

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
    if THROWING.load(Relaxed) == 0 {
        return None;
    }
    let exception = EXCEPTION.take()?;
    THROWING.fetch_sub(1, Relaxed);
    Some(exception)
}

pub(super) fn throw(exception: Thrown) {
    if EXCEPTION.replace(Some(exception)).is_none() {
        THROWING.fetch_add(1, Relaxed);
    }
}

/// A table with these functions under their names in `jni-sys`. One function may serve several, if in the C calling
/// convention it fits them all.
macro_rules! table {
    ($interface:ty, $version:ident: $($($name:ident)|+ => $function:expr,)*) => {{
        let table = vec![unknown as *const (); TABLE_LENGTH].leak();
        $($(table[offset_of!($interface, $version.$name) / size_of::<usize>()] = $function as *const ();)+)*
        std::ptr::from_mut(Box::leak(Box::new(table.as_ptr()))) as Env
    }};
}

pub fn java_vm() -> Env {
    static VM: LazyLock<Env> = LazyLock::new(vm_table);
    *VM
}

pub fn env() -> Env {
    static ENV: LazyLock<Env> = LazyLock::new(env_table);
    *ENV
}

fn vm_table() -> Env {
    table! { JNIInvokeInterface_, v1_4:
        DestroyJavaVM | DetachCurrentThread => zero,
        AttachCurrentThread | GetEnv | AttachCurrentThreadAsDaemon => get_env,
    }
}

fn env_table() -> Env {
    table! { JNINativeInterface_, v1_6:
        FindClass => find_class,
        Throw => throw_object,
        ThrowNew => throw_new,
        ExceptionOccurred => exception_occurred,
        ExceptionDescribe | ExceptionClear => exception_clear,
        PushLocalFrame => push_local_frame,
        PopLocalFrame => pop_local_frame,
        NewGlobalRef | NewLocalRef => identity,
        DeleteGlobalRef | DeleteLocalRef | SetStaticObjectField => zero,
        IsSameObject => is_same_object,
        NewObjectV => new_object_v,
        NewObjectA => new_object_a,
        GetObjectClass => get_object_class,
        IsInstanceOf => is_instance_of,
        GetMethodID | GetStaticMethodID => get_method_id,
        CallObjectMethodV | CallBooleanMethodV | CallIntMethodV | CallLongMethodV
        | CallVoidMethodV | CallStaticObjectMethodV | CallStaticBooleanMethodV
        | CallStaticIntMethodV | CallStaticLongMethodV | CallStaticVoidMethodV => call_v,
        CallNonvirtualObjectMethodV | CallNonvirtualBooleanMethodV | CallNonvirtualIntMethodV
        | CallNonvirtualLongMethodV | CallNonvirtualVoidMethodV => call_nonvirtual_v,
        GetFieldID | GetStaticFieldID => get_field_id,
        GetObjectField | GetBooleanField | GetByteField | GetCharField | GetShortField
        | GetIntField | GetLongField => get_field,
        SetObjectField => set_field::<Ref>,
        SetLongField => set_field::<u64>,
        SetBooleanField => set_field::<u8>,
        SetIntField => set_field::<u32>,
        GetStaticObjectField => get_static_object_field,
        GetStaticIntField => get_static_int_field,
        GetStringLength | GetStringUTFLength | GetArrayLength => get_length,
        NewStringUTF => new_string_utf,
        NewObjectArray => new_object_array,
        NewLongArray => new_array::<u64>,
        GetObjectArrayElement => get_object_array_element,
        SetObjectArrayElement => set_object_array_element,
        NewBooleanArray | NewByteArray => new_array::<u8>,
        NewIntArray => new_array::<u32>,
        GetBooleanArrayRegion | GetByteArrayRegion | GetIntArrayRegion | GetLongArrayRegion => get_array_region,
        SetBooleanArrayRegion | SetByteArrayRegion | SetIntArrayRegion | SetLongArrayRegion => set_array_region,
        RegisterNatives => register_natives,
        GetJavaVM => get_java_vm,
        GetStringUTFRegion => get_string_utf_region,
        ExceptionCheck => exception_check,
    }
}

/// The first parameter of each function. Only HotSpot can pass one, and the lifetime is that of its local frame.
#[repr(transparent)]
#[derive(Clone, Copy)]
struct Caller<'f>(Env, PhantomData<&'f Frame>);

impl<'f> Caller<'f> {
    fn frame(self) -> &'f Frame {
        // SAFETY: HotSpot has pushed a frame, and uses no reference after it has popped that.
        unsafe { Frame::current() }
    }
}

/// A C string that HotSpot passes, or null.
#[repr(transparent)]
#[derive(Clone, Copy)]
struct Utf<'a>(*const c_char, PhantomData<&'a CStr>);

impl<'a> Utf<'a> {
    fn bytes(self) -> &'a [u8] {
        // SAFETY: only HotSpot makes one, and it outlasts the call.
        if self.0.is_null() { &[] } else { unsafe { CStr::from_ptr(self.0) }.to_bytes() }
    }
}

extern "C" fn unknown() -> usize {
    throw(Thrown::Complaint("HotSpot called a JNI function that the shim lacks".into()));
    0
}

extern "C" fn zero() -> usize {
    0
}

extern "C" fn identity(_: Caller, handle: usize) -> usize {
    handle
}

extern "C" fn get_env(_: Caller, result: &mut Env) -> i32 {
    *result = env();
    0
}

extern "C" fn get_java_vm(_: Caller, result: &mut Env) -> i32 {
    *result = java_vm();
    0
}

extern "C" fn find_class(_: Caller, name: Utf) -> usize {
    Class::named(name.bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default()).handle()
}

extern "C" fn get_object_class(_: Caller, object: Ref) -> usize {
    object.class().handle()
}

extern "C" fn is_instance_of(_: Caller, object: Ref, class: usize) -> bool {
    object.class().is_subclass_of(Class::from_handle(class))
}

extern "C" fn is_same_object(_: Caller, one: Ref, other: Ref) -> bool {
    one == other
}

extern "C" fn throw_object(_: Caller, exception: Ref) -> i32 {
    throw(Thrown::Complaint(exception.get_ref(Field::Value).text()));
    0
}

extern "C" fn throw_new(_: Caller, _class: usize, message: Utf) -> i32 {
    throw(Thrown::Complaint(String::from_utf8_lossy(message.bytes()).into_owned()));
    0
}

extern "C" fn exception_check(_: Caller) -> bool {
    THROWING.load(Relaxed) != 0 && EXCEPTION.with_borrow(Option::is_some)
}

extern "C" fn exception_occurred(caller: Caller<'_>) -> Ref<'_> {
    let frame = caller.frame();
    EXCEPTION.with_borrow(|message| match message {
        Some(thrown) => {
            frame.object(Class::Other, &[(Field::Value, frame.string(thrown.to_string().as_bytes()).into())])
        }
        None => Ref::NULL,
    })
}

extern "C" fn exception_clear(_: Caller) {
    take_exception();
}

extern "C" fn push_local_frame(_: Caller) -> i32 {
    Frame::push();
    0
}

extern "C" fn pop_local_frame(_: Caller<'_>) -> Ref<'_> {
    // SAFETY: HotSpot pops only the frames that it has pushed.
    unsafe { Frame::pop() };
    Ref::NULL
}

extern "C" fn get_method_id(_: Caller, class: usize, name: Utf, signature: Utf) -> &'static JavaMethod {
    Box::leak(Box::new(JavaMethod::new(Class::from_handle(class), name.bytes(), signature.bytes())))
}

/// # Safety
/// The list has an argument for each parameter. So it is for the three functions below.
unsafe extern "C" fn new_object_v<'f>(
    caller: Caller<'f>,
    class: usize,
    constructor: &JavaMethod,
    list: &mut VaList,
) -> Ref<'f> {
    // SAFETY: the ABI puts each argument there.
    let arguments = unsafe { constructor.arguments(caller.frame(), |letter| *list.advance(is_float(letter))) };
    JavaMethod::construct(caller.frame(), Class::from_handle(class), &arguments)
}

unsafe extern "C" fn new_object_a<'f>(
    caller: Caller<'f>,
    class: usize,
    constructor: &JavaMethod,
    mut next: *const u64,
) -> Ref<'f> {
    // SAFETY: JNI passes one `jvalue` for each parameter.
    let arguments = unsafe {
        constructor.arguments(caller.frame(), |_| {
            let value = *next;
            next = next.add(1);
            value
        })
    };
    JavaMethod::construct(caller.frame(), Class::from_handle(class), &arguments)
}

unsafe extern "C" fn call_v(caller: Caller, receiver: usize, method: &JavaMethod, list: &mut VaList) -> u64 {
    // SAFETY: HotSpot is calling the method, and the ABI puts each argument there.
    unsafe {
        let arguments = method.arguments(caller.frame(), |letter| *list.advance(is_float(letter)));
        method.call(caller.frame(), receiver, &arguments)
    }
}

unsafe extern "C" fn call_nonvirtual_v(
    caller: Caller,
    receiver: usize,
    _class: usize,
    method: &JavaMethod,
    list: &mut VaList,
) -> u64 {
    // SAFETY: it is the same call.
    unsafe { call_v(caller, receiver, method, list) }
}

fn is_float(letter: u8) -> bool {
    matches!(letter, b'F' | b'D')
}

extern "C" fn get_field_id(_: Caller, _class: usize, name: Utf) -> usize {
    Field::named(name.bytes()).handle()
}

extern "C" fn get_field(_: Caller, object: Ref, field: usize) -> u64 {
    object.get(Field::from_handle(field))
}

extern "C" fn set_field<'f, T: Into<Word<'f>>>(_: Caller, object: Ref<'f>, field: usize, value: T) {
    object.set(Field::from_handle(field), value.into());
}

extern "C" fn get_static_object_field(_: Caller, _class: usize, field: usize) -> Ref<'static> {
    Ref::from(match Field::from_handle(field) {
        Field::Illegal => Static::Illegal,
        Field::NullPointer => Static::NullPointer,
        Field::Safepoint => Static::Safepoint,
        Field::ImplicitException => Static::ImplicitException,
        _ => Static::Anything,
    })
}

extern "C" fn get_static_int_field(_: Caller, _class: usize, field: usize) -> i64 {
    // The others are special bytecode indices too, which must match none that we use.
    if Field::from_handle(field) == Field::BeforeBci { BEFORE_BCI } else { i32::MIN.into() }
}

extern "C" fn get_length(_: Caller, object: Ref) -> usize {
    object.len()
}

extern "C" fn new_string_utf<'f>(caller: Caller<'f>, text: Utf) -> Ref<'f> {
    caller.frame().string(text.bytes())
}

extern "C" fn new_array<T: Element + Default + 'static>(caller: Caller<'_>, length: u32) -> Ref<'_> {
    caller.frame().array_of(std::iter::repeat_n(T::default(), length as usize))
}

extern "C" fn new_object_array(caller: Caller<'_>, length: u32) -> Ref<'_> {
    caller.frame().array_of(std::iter::repeat_n(Ref::NULL, length as usize))
}

extern "C" fn get_object_array_element<'f>(_: Caller, array: Ref<'f>, index: u32) -> Ref<'f> {
    array.references().get(index as usize).copied().unwrap_or(Ref::NULL)
}

extern "C" fn set_object_array_element(caller: Caller, array: Ref, index: u32, value: Ref) {
    // SAFETY: HotSpot passes an array of references, and this is one of them.
    unsafe { set_array_region(caller, array, index, 1, (&raw const value).cast()) }
}

/// HotSpot only ever asks for the whole string.
///
/// # Safety
/// The buffer has room for `length` bytes and a final NUL.
unsafe extern "C" fn get_string_utf_region(caller: Caller, string: Ref, _start: u32, length: u32, buffer: *mut u8) {
    // SAFETY: the caller vouches for the room.
    unsafe {
        get_array_region(caller, string, 0, length, buffer);
        *buffer.add(length as usize) = 0;
    }
}

/// # Safety
/// The buffer has room for `length` elements of this array.
unsafe extern "C" fn get_array_region(_: Caller, array: Ref, start: u32, length: u32, buffer: *mut u8) {
    if let Some(region) = array.region(start as usize, length as usize) {
        // SAFETY: the caller vouches for the room.
        unsafe { buffer.copy_from(region.cast(), region.len()) }
    }
}

/// # Safety
/// The buffer holds `length` elements of this array's type.
unsafe extern "C" fn set_array_region(_: Caller, array: Ref, start: u32, length: u32, buffer: *const u8) {
    if let Some(region) = array.region(start as usize, length as usize) {
        // SAFETY: the caller vouches for them.
        unsafe { buffer.copy_to(region.cast(), region.len()) }
    }
}

/// # Safety
/// There are `count` entries, and each function has the signature that it states.
unsafe extern "C" fn register_natives(_: Caller, _class: usize, methods: *const JNINativeMethod, count: u32) -> i32 {
    // SAFETY: a name and a signature are C strings.
    let text = |text| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned();
    let mut registered = REGISTERED.lock();
    // SAFETY: the caller vouches for the count.
    for method in unsafe { std::slice::from_raw_parts(methods, count as usize) } {
        let overloads = registered.entry(text(method.name)).or_default();
        let signature = text(method.signature);
        overloads.retain(|overload| overload.signature != signature);
        overloads.push(Registered { signature, function: method.fnPtr as usize });
    }
    0
}
