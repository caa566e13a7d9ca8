//! The natives of HotSpot's `CompilerToVM`, each with its signature.
//!
//! The parameters after a `;` came with a later release, and an earlier one does not get them. Any further ones are
//! passed as zero. A native is `unsafe` if it trusts an argument further than its type says.

use super::hotspot as hs;
use super::memory::Ptr;
use super::method::UnpinnedMethod;
use super::native_call::{JavaKind, Text, natives};
use super::peer::{Frame, Ref, Static};
use super::{Klass, Method, Object, Pool, Scope, Value};

type KlassPtr<'a> = Ptr<'a, hs::Klass>;
type MethodPtr<'a> = Ptr<'a, hs::Method>;
type PoolPtr<'a> = Ptr<'a, hs::ConstantPool>;

/// What `JVMCI.getRuntime()` has to do. It also has HotSpot hand over the natives.
pub(super) fn initialize_runtime(frame: &Frame) -> Ref<'_> {
    let runtime = InitializeRuntime::find(false).ok().and_then(|native| native.call(frame).ok());
    if let Ok(register) = RegisterNatives::find(false) {
        // The first request says which native is missing.
        let _ = register.call(frame);
    }
    runtime.unwrap_or(Static::Runtime.into())
}

// These need no scope.
natives! {
    context: &'c Frame;

    InitializeRuntime = "initializeRuntime"() -> Ref<'c>;
    RegisterNatives = "registerNatives"() -> ();
    ReadConfiguration = "readConfiguration"() -> Ref<'c>;
    GetFlagValue = "getFlagValue"(name: Text) -> Ref<'c>;
    /// After 17 a loader's number comes before `may_load`, but an accessing class overrules it.
    LoadType = "lookupType"(descriptor: Text, accessing: KlassPtr; may_load_or_loader: bool, may_load: bool) -> Ref<'c>;
    EnsureInitialized = "ensureInitialized"(class: KlassPtr) -> ();
    GetCurrentJavaThread = "getCurrentJavaThread"() -> i64;
    /// False if the thread was attached already.
    AttachCurrentThread = "attachCurrentThread"(name: &[u8], is_daemon: bool) -> bool;
    /// The thread has no scope.
    DetachCurrentThread = unsafe "detachCurrentThread"() -> ();
}

natives! {
    context: &'c Scope;

    GetBytecode = "getBytecode"(method: MethodPtr) -> Ref<'c>;
    GetExceptionTableStart = "getExceptionTableStart"(method: MethodPtr) -> i64;
    GetExceptionTableLength = "getExceptionTableLength"(method: MethodPtr) -> i32;
    HasNeverInlineDirective = "hasNeverInlineDirective"(method: MethodPtr) -> bool;
    ShouldInlineMethod = "shouldInlineMethod"(method: MethodPtr) -> bool;
    GetFailedSpeculationsAddress = "getFailedSpeculationsAddress"(method: MethodPtr) -> i64;
    /// `address` is from the native above, and `known` is null.
    GetFailedSpeculations = unsafe "getFailedSpeculations"(address: i64, known: Ref) -> Ref<'c>;
    /// A record starts at `position` of the `MethodData`.
    MethodDataProfileDataSize = unsafe "methodDataProfileDataSize"(data: i64, position: i32) -> i32;

    /// `class` is no array, and has `method`.
    FindUniqueConcreteMethod =
        unsafe "findUniqueConcreteMethod"(class: KlassPtr, method: MethodPtr) -> Option<UnpinnedMethod>;
    /// `method` is neither static nor a constructor, and `receiver` is a subtype of its holder.
    ResolveMethod =
        unsafe "resolveMethod"(receiver: KlassPtr, method: MethodPtr, caller: KlassPtr) -> Option<Method<'c>>;
    GetImplementor = "getImplementor"(interface: KlassPtr) -> Option<Klass<'c>>;
    HasFinalizableSubclass = "hasFinalizableSubclass"(class: KlassPtr) -> bool;
    IsTrustedForIntrinsics = "isTrustedForIntrinsics"(class: KlassPtr) -> bool;
    GetDeclaredFieldsInfo = "getDeclaredFieldsInfo"(class: Ptr<hs::InstanceKlass>) -> Ref<'c>;
    /// It loads nothing.
    LookupType = "lookupType"(descriptor: Text, accessing: KlassPtr) -> Option<Klass<'c>>;
    /// `base` is null or stands for something alive, and there is a `Klass*` at `offset` from it.
    GetResolvedJavaType =
        unsafe "getResolvedJavaType0"(base: Ref, offset: i64, is_compressed: bool) -> Option<Klass<'c>>;
    /// `offset` is that of `ResolvedMethodName.vmtarget`.
    GetResolvedJavaMethod = unsafe "getResolvedJavaMethod"(name: Object, offset: i64) -> Option<Method<'c>>;

    /// `is_class` is true.
    GetConstantPool = unsafe "getConstantPool"(class: Ptr<hs::InstanceKlass>; is_class: bool) -> Option<Pool<'c>>;
    /// The pool has a class at `index`.
    LookupKlassInPool = unsafe "lookupKlassInPool"(pool: PoolPtr, index: i32) -> Option<Klass<'c>>;
    /// The pool has a constant at `index`.
    LookupConstantInPool = unsafe "lookupConstantInPool" | "resolvePossiblyCachedConstantInPool"
        (pool: PoolPtr, index: i32; may_resolve: bool) -> Value<'c>;
    /// The operand and the opcode are those of a call that uses this pool.
    LookupMethodInPool =
        unsafe "lookupMethodInPool"(pool: PoolPtr, operand: i32, opcode: u8; caller: MethodPtr) -> Option<Method<'c>>;
    /// As above.
    LookupAppendixInPool = unsafe "lookupAppendixInPool"(pool: PoolPtr, operand: i32; opcode: i32) -> Value<'c>;

    /// The VM checks the bounds, and that references are such.
    ReadFieldValue = "readFieldValue"(object: Object, holder: Option<KlassPtr>, offset: i64, kind: u16) -> Value<'c>;
    ReadFieldValueOfKind =
        "readFieldValue"(object: Object, holder: Option<KlassPtr>, offset: i64, kind: JavaKind) -> Value<'c>;
    AsJavaType = "asJavaType"(mirror: Object) -> Option<Klass<'c>>;
    GetArrayLength = "getArrayLength"(array: Object) -> i32;
    /// The handle is one that JVMCI gave, and is not used again.
    DeleteGlobalHandle = unsafe "deleteGlobalHandle"(handle: i64) -> ();
    /// As above.
    ClearOopHandle = unsafe "clearOopHandle"(handle: i64) -> ();
    ReleaseClearedOopHandles = "releaseClearedOopHandles"() -> ();

    /// The code has been checked, and all that it names is pinned.
    InstallCode = unsafe "installCode"
        (target: Ref, code: Ref, installed: Ref, failed_speculations: i64, speculations: &[u8]) -> i32;
    /// As above.
    InstallStream = unsafe "installCode0"(
        stream: i64, serialization_nanos: i64, has_types: bool, code: Ref, object_pool: Ref, installed: Ref,
        failed_speculations: i64, speculations: &[u8]
    ) -> i32;
    /// The mirror has an address in the code cache, and the id that the code there had.
    InvalidateNmethod = unsafe "invalidateHotSpotNmethod"(mirror: Ref; deoptimizes: bool, reason: i32) -> ();
}
