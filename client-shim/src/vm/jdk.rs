//! All that differs between JDK 17, 21 and 25, turned into data for the other modules.
//!
//! A number that is written out here is one that HotSpot does not publish.

use jitserver_proto::v1::{Locking, MonitorLayout, VmDescription};

use super::Unsupported;
use super::config::{Config, Found};
use super::hotspot as hs;
use super::install::StreamFormat;
use super::memory::{Array, Flag, Link, Nullable, Offset, Ptr};
use super::natives::*;

pub(super) fn check_version(version: u32) -> Found<()> {
    match version {
        17 | 21 | 25 => Ok(()),
        _ => Err(Unsupported(format!("it is JDK {version}, and only 17, 21 and 25 are supported"))),
    }
}

/// By default 21 and 25 start the library once for each compiler thread, and shut it down when they idle.
pub(super) fn check_options(config: &Config) -> Found<()> {
    match ["JVMCIThreadsPerNativeLibraryRuntime", "JVMCICompilerIdleDelay"].iter().find(|option| config.is_on(option)) {
        Some(option) => Err(Unsupported(format!("it needs -XX:{option}=0, as `jitserver java-options` prints"))),
        None => Ok(()),
    }
}

pub(super) struct Jdk {
    pub natives: Natives,
    pub method_flags: MethodFlags,
    pub class_is_hidden: Flag<hs::Klass>,
    pub class_has_finalizer: Flag<hs::Klass>,
    pub fields: FieldFormat,
    /// Deoptimisation fills an object's fields by rising offset, as opposed to superclass first and as declared.
    pub fields_by_offset: bool,
    pub operands: Operands,
    pub receiver_rows: ReceiverRows,
    pub installer: Installer,
    pub nmethod_method: Offset<hs::Nmethod, usize>,
    pub nmethod_entry: NmethodEntry,
    /// What `getResolvedJavaType0` takes for the offset of an object's class word.
    pub class_word: usize,
}

pub(super) struct Natives {
    pub bytecode: GetBytecode,
    pub exception_table_start: GetExceptionTableStart,
    pub exception_table_length: GetExceptionTableLength,
    pub never_inline: HasNeverInlineDirective,
    pub should_inline: ShouldInlineMethod,
    pub unique_concrete_method: FindUniqueConcreteMethod,
    pub implementor: GetImplementor,
    pub has_finalizable_subclass: HasFinalizableSubclass,
    pub resolve_method: ResolveMethod,
    pub method_at: GetResolvedJavaMethod,
    pub type_at: GetResolvedJavaType,
    pub type_by_name: LookupType,
    pub is_trusted: IsTrustedForIntrinsics,
    pub pool: GetConstantPool,
    pub class_in_pool: LookupKlassInPool,
    pub method_in_pool: LookupMethodInPool,
    pub appendix_in_pool: LookupAppendixInPool,
    pub constant_in_pool: LookupConstantInPool,
    pub read_field: ReadField,
    pub mirrored_type: AsJavaType,
    pub array_length: GetArrayLength,
    pub release: Release,
    pub profile_record_size: MethodDataProfileDataSize,
    pub failed_speculations_address: GetFailedSpeculationsAddress,
    pub failed_speculations: GetFailedSpeculations,

    pub invalidate: InvalidateNmethod,
    /// The last argument of `invalidate`, where it has one.
    pub invalidation_reason: i32,
    pub current_thread: GetCurrentJavaThread,
    pub attach: AttachCurrentThread,
    pub detach: DetachCurrentThread,
}

/// How the kind of a field is passed.
pub(super) enum ReadField {
    ByObject(ReadFieldValueOfKind),
    ByLetter(ReadFieldValue),
}

pub(super) enum Installer {
    Graph(InstallCode),
    Stream(InstallStream, StreamFormat),
}

/// How a JVMCI object handle is given back.
pub(super) enum Release {
    Delete(DeleteGlobalHandle),
    /// Without `clear`, storing null clears it. `sweep` frees all that were cleared.
    Clear {
        clear: Option<ClearOopHandle>,
        sweep: ReleaseClearedOopHandles,
    },
}

pub(super) struct MethodFlags {
    pub is_old: Flag<hs::Method>,
    /// At tier 4: for calls and for OSR.
    pub not_compilable: [Flag<hs::Method>; 2],
    pub caller_sensitive: Annotation,
    pub intrinsic_candidate: Annotation,
    pub reserved_stack_access: Annotation,
    pub scoped: Annotation,
    pub changes_current_thread: Option<Annotation>,
}

/// Where a method has the flag for one of the JDK's annotations.
pub(super) enum Annotation {
    InMethod(Flag<hs::Method>),
    InConstMethod(Flag<hs::ConstMethod>),
}

pub(super) enum FieldFormat {
    /// An array of six `u16` for each field, with HotSpot's own flags among the class file's.
    Array {
        table: Offset<hs::InstanceKlass, Link<Array<u16>>>,
        generic: u16,
        injected: u16,
        stable: u16,
        updated_final: u16,
    },
    /// A compressed stream that `decode` unpacks, and beside it an array of one status byte for each field.
    Stream {
        decode: GetDeclaredFieldsInfo,
        injected: u64,
        stable: u64,
        statuses: Offset<hs::InstanceKlass, Nullable<Array<u8>>>,
        updated_final: u8,
    },
}

/// Where the operand of a field access or call leads to its index in the constant pool.
pub(super) struct Operands {
    pub fields: OperandTable,
    pub methods: OperandTable,
    pub dynamic_calls: OperandTable,
    /// The operand of `invokedynamic` is the complement of its index.
    pub dynamic_complemented: bool,
}

#[derive(Clone, Copy)]
pub(super) struct OperandTable {
    /// If absent, the cache is the table. Either starts with the number of its entries.
    pub pointer: Option<Offset<hs::ConstantPoolCache, Nullable<u32>>>,
    pub first: usize,
    pub stride: usize,
    pub pool_index: Offset<hs::ResolvedEntry, u16>,
    /// Two bytes that are zero until the entry is resolved.
    pub linked_bytecodes: Option<Offset<hs::ResolvedEntry, u16>>,
}

/// How the classes in a profile are read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ReceiverRows {
    ByAddress,
    ByMethodData,
}

/// Where an nmethod's verified entry is.
pub(super) enum NmethodEntry {
    Address(Offset<hs::Nmethod, usize>),
    /// From the start of the blob.
    CodeOffset(Offset<hs::Nmethod, u32>),
}

impl Jdk {
    pub fn read(config: &Config) -> Found<Self> {
        let version = config.version;
        let class_flag = |in_access_flags: &str, in_misc_flags: &str| {
            let (word, bit) = match version {
                25 => ("Klass::_misc_flags._flags", in_misc_flags),
                _ => ("Klass::_access_flags", in_access_flags),
            };
            // SAFETY: HotSpot publishes the bit for that word.
            Ok(unsafe { Flag::new(config.offset(word)?, config.value(bit)?) })
        };
        let nmethod_method = if version == 25 { "nmethod::_method" } else { "CompiledMethod::_method" };
        Ok(Self {
            natives: natives(config)?,
            method_flags: method_flags(config)?,
            class_is_hidden: class_flag("JVM_ACC_IS_HIDDEN_CLASS", "KlassFlags::_misc_is_hidden_class")?,
            class_has_finalizer: class_flag("JVM_ACC_HAS_FINALIZER", "KlassFlags::_misc_has_finalizer")?,
            fields: field_format(config)?,
            fields_by_offset: version < 25,
            operands: operands(config)?,
            receiver_rows: if version == 17 { ReceiverRows::ByAddress } else { ReceiverRows::ByMethodData },
            installer: match version {
                17 => Installer::Graph(InstallCode::find(false)?),
                _ => Installer::Stream(InstallStream::find(true)?, StreamFormat::read(config, version >= 25)?),
            },
            // SAFETY: it is a pointer.
            nmethod_method: unsafe { config.field(nmethod_method)? },
            nmethod_entry: match version {
                // SAFETY: it is an `int` of the superclass.
                25 => NmethodEntry::CodeOffset(unsafe { config.field("CodeBlob::_code_offset")? }),
                // SAFETY: it is a pointer.
                _ => NmethodEntry::Address(unsafe { config.field("nmethod::_verified_entry_point")? }),
            },
            class_word: if version == 25 { config.data("oopDesc_klass_offset_in_bytes")? as usize } else { 8 },
        })
    }
}

/// Whether natives take the address of metadata beside its wrapper.
pub(super) fn passes_pointers(config: &Config) -> bool {
    config.version != 17
}

fn natives(config: &Config) -> Found<Natives> {
    let is_17 = config.version == 17;
    let by_pointer = passes_pointers(config);
    Ok(Natives {
        bytecode: GetBytecode::find(by_pointer)?,
        exception_table_start: GetExceptionTableStart::find(by_pointer)?,
        exception_table_length: GetExceptionTableLength::find(by_pointer)?,
        never_inline: HasNeverInlineDirective::find(by_pointer)?,
        should_inline: ShouldInlineMethod::find(by_pointer)?,
        unique_concrete_method: FindUniqueConcreteMethod::find(by_pointer)?,
        implementor: GetImplementor::find(by_pointer)?,
        has_finalizable_subclass: HasFinalizableSubclass::find(by_pointer)?,
        resolve_method: ResolveMethod::find(by_pointer)?,
        method_at: GetResolvedJavaMethod::find(by_pointer)?,
        type_at: GetResolvedJavaType::find(by_pointer)?,
        type_by_name: LookupType::find(by_pointer)?,
        is_trusted: IsTrustedForIntrinsics::find(by_pointer)?,
        pool: GetConstantPool::find(by_pointer)?,
        class_in_pool: LookupKlassInPool::find(by_pointer)?,
        method_in_pool: LookupMethodInPool::find(by_pointer)?,
        appendix_in_pool: LookupAppendixInPool::find(by_pointer)?,
        constant_in_pool: LookupConstantInPool::find(by_pointer)?,
        read_field: match is_17 {
            true => ReadField::ByObject(ReadFieldValueOfKind::find(by_pointer)?),
            false => ReadField::ByLetter(ReadFieldValue::find(by_pointer)?),
        },
        mirrored_type: AsJavaType::find(by_pointer)?,
        array_length: GetArrayLength::find(by_pointer)?,
        release: match is_17 {
            true => Release::Delete(DeleteGlobalHandle::find(by_pointer)?),
            false => Release::Clear {
                clear: ClearOopHandle::find(by_pointer).ok(),
                sweep: ReleaseClearedOopHandles::find(by_pointer)?,
            },
        },
        profile_record_size: MethodDataProfileDataSize::find(by_pointer)?,
        failed_speculations_address: GetFailedSpeculationsAddress::find(by_pointer)?,
        failed_speculations: GetFailedSpeculations::find(by_pointer)?,

        invalidate: InvalidateNmethod::find(by_pointer)?,
        invalidation_reason: config.value("nmethod::InvalidationReason::JVMCI_INVALIDATE").unwrap_or_default() as i32,
        current_thread: GetCurrentJavaThread::find(by_pointer)?,
        attach: AttachCurrentThread::find(by_pointer)?,
        detach: DetachCurrentThread::find(by_pointer)?,
    })
}

fn method_flags(config: &Config) -> Found<MethodFlags> {
    if config.version == 17 {
        let status = config.offset("Method::_access_flags")?;
        // SAFETY: the word has four bytes, and the masks below fit them.
        let status = |mask| unsafe { Flag::new(status, mask) };
        let annotations = config.offset("Method::_flags")?;
        // SAFETY: the masks below are this word's.
        let annotation = |mask| Annotation::InMethod(unsafe { Flag::new(annotations, mask) });
        let mask = |name| config.value(&format!("Method::_{name}"));
        return Ok(MethodFlags {
            is_old: status(0x1_0000),
            not_compilable: [status(0x200_0000), status(0x800_0000)],
            caller_sensitive: annotation(mask("caller_sensitive")?),
            intrinsic_candidate: annotation(mask("intrinsic_candidate")?),
            reserved_stack_access: annotation(mask("reserved_stack_access")?),
            scoped: annotation(0x80),
            changes_current_thread: None,
        });
    }
    let status = config.offset("Method::_flags._status")?;
    // SAFETY: the word has four bytes, and the masks below fit them.
    let status = |mask| unsafe { Flag::new(status, mask) };
    let annotations = config.offset("ConstMethod::_flags._flags")?;
    // SAFETY: the masks below are this word's.
    let annotation = |mask| Annotation::InConstMethod(unsafe { Flag::new(annotations, mask) });
    let mask = |name| config.value(&format!("ConstMethodFlags::_misc_{name}"));
    Ok(MethodFlags {
        is_old: status(0x4),
        not_compilable: [status(0x100), status(0x400)],
        caller_sensitive: annotation(mask("caller_sensitive")?),
        intrinsic_candidate: annotation(mask("intrinsic_candidate")?),
        reserved_stack_access: annotation(mask("reserved_stack_access")?),
        scoped: annotation(mask("is_scoped").unwrap_or(0x1_0000)),
        changes_current_thread: Some(annotation(mask("changes_current_thread")?)),
    })
}

fn field_format(config: &Config) -> Found<FieldFormat> {
    Ok(match config.version {
        17 => FieldFormat::Array {
            // SAFETY: it is an `Array<u2>*`.
            table: unsafe { config.field("InstanceKlass::_fields")? },
            generic: config.value("JVM_ACC_FIELD_HAS_GENERIC_SIGNATURE")? as u16,
            injected: config.value("JVM_ACC_FIELD_INTERNAL")? as u16,
            stable: config.value("JVM_ACC_FIELD_STABLE")? as u16,
            updated_final: config.value("JVM_ACC_FIELD_INITIALIZED_FINAL_UPDATE")? as u16,
        },
        _ => FieldFormat::Stream {
            decode: GetDeclaredFieldsInfo::find(true)?,
            injected: 1 << config.value("FieldInfo::FieldFlags::_ff_injected")?,
            stable: 1 << config.value("FieldInfo::FieldFlags::_ff_stable")?,
            // SAFETY: `_fields_status`, a pointer to an array of bytes, is the last member.
            statuses: unsafe { Offset::new(config.size("InstanceKlass")? - 8) },
            updated_final: 0x4,
        },
    })
}

fn operands(config: &Config) -> Found<Operands> {
    let shared = || {
        Ok(OperandTable {
            pointer: None,
            first: config.size("ConstantPoolCache")?,
            stride: config.size("ConstantPoolCacheEntry")?,
            // SAFETY: the word holds an index of two bytes,
            pool_index: unsafe { config.field("ConstantPoolCacheEntry::_indices")? },
            // SAFETY: and after it two bytecodes.
            linked_bytecodes: Some(unsafe { Offset::new(config.offset("ConstantPoolCacheEntry::_indices")? + 2) }),
        })
    };
    let own = |table: &str, entry: &str, from_index_to_bytecodes: Option<usize>| {
        // SAFETY: it is a `u2`.
        let pool_index = unsafe { config.field(&format!("{entry}::_cpool_index"))? };
        Ok(OperandTable {
            // SAFETY: it is null or points to an `Array`.
            pointer: Some(unsafe { config.field(&format!("ConstantPoolCache::_resolved_{table}_entries"))? }),
            first: config.offset(&format!("Array<{entry}>::_data[0]"))?,
            stride: config.size(entry)?,
            pool_index,
            // SAFETY: the two bytecodes are the last members of the entry.
            linked_bytecodes: from_index_to_bytecodes
                .map(|distance| unsafe { Offset::new(pool_index.bytes() + distance) }),
        })
    };
    let version = config.version;
    Ok(Operands {
        fields: if version < 25 { shared()? } else { own("field", "ResolvedFieldEntry", Some(4))? },
        methods: if version < 25 { shared()? } else { own("method", "ResolvedMethodEntry", Some(6))? },
        dynamic_calls: if version < 21 { shared()? } else { own("indy", "ResolvedIndyEntry", None)? },
        dynamic_complemented: version < 25,
    })
}

/// `VM_Version::CPU_*`, without the prefix.
pub(super) fn has_cpu_feature(config: &Config, name: &str) -> Found<bool> {
    let feature = config.value(&format!("VM_Version::CPU_{name}"))?;
    Ok(match config.version {
        25 => {
            let features = config.address("VM_Version::_features")?;
            let offset = config.offset("VM_Version::VM_Features::_features_bitmap[0]")?;
            // SAFETY: the bitmap is static, and has a bit for each feature.
            let byte = unsafe { Ptr::<u8>::new(features + offset + feature as usize / 8) };
            byte.get() >> (feature % 8) & 1 != 0
        }
        _ => config.value("Abstract_VM_Version::_features")? & feature != 0,
    })
}

/// The name under which this release publishes what 17 calls `name`.
pub(super) fn renamed(config: &Config, name: &'static str) -> &'static str {
    match (config.version, name) {
        (25, "JavaThread::_poll_data") => "Thread::_poll_data",
        (25, "JavaThread::_vm_result") => "JavaThread::_vm_result_oop",
        (25, "HeapRegion::LogOfHRGrainBytes") => "G1HeapRegion::LogOfHRGrainBytes",
        (25, "StubRoutines::_throw_delayed_StackOverflowError_entry") => {
            "CompilerToVM::Data::SharedRuntime_throw_delayed_StackOverflowError_entry"
        }
        _ => name,
    }
}

/// Fills in the capabilities that came with a release. What is not set here stays off.
pub(super) fn add_capabilities(config: &Config, vm: &mut VmDescription) -> Found<()> {
    let offset = |name| Ok(config.offset(name)? as i32);
    let objects = vm.objects.get_or_insert_default();
    let classes = vm.classes.get_or_insert_default();
    let thread = vm.thread.get_or_insert_default();
    let conventions = vm.conventions.get_or_insert_default();

    const LEGACY: i64 = 1;
    const LIGHTWEIGHT: i64 = 2;
    let mode = if config.version == 17 { LEGACY } else { config.flag("LockingMode")? };
    let biased = config.version == 17 && config.is_on("UseBiasedLocking");
    let locking = match (config.version, mode) {
        _ if biased || config.is_on("UseHeavyMonitors") || config.is_on("DiagnoseSyncOnValueBasedClasses") => {
            Locking::RuntimeOnly
        }
        (17 | 21, LEGACY) => Locking::StackBox,
        (25, LIGHTWEIGHT) => Locking::LockStack,
        _ => Locking::RuntimeOnly,
    };
    conventions.set_locking(locking);
    // A mark that points to a box or a monitor has moved the hash there.
    let (mask, bits) = match (config.version, mode) {
        (17, _) => (7, 1),
        (25, LIGHTWEIGHT) if config.is_on("UseObjectMonitorTable") => (0, 0),
        (25, LIGHTWEIGHT) => (2, 0),
        _ => (3, 1),
    };
    objects.hash_valid_mask = mask;
    objects.hash_valid_bits = bits;
    objects.prototype_in_class = biased;
    objects.array_length = if objects.compressed_classes { 12 } else { 16 };
    if config.version != 21 {
        classes.prototype_header = offset("Klass::_prototype_header")?;
    }
    thread.current_thread_handle = thread.carrier_thread_handle;
    conventions.inline_cache_class = -1;

    if !config.is_on("UseObjectMonitorTable") {
        vm.monitors = Some(MonitorLayout {
            owner: offset("ObjectMonitor::_owner")?,
            recursions: offset("ObjectMonitor::_recursions")?,
            cxq: if config.version < 25 { offset("ObjectMonitor::_cxq")? } else { 0 },
            entry_list: offset(if config.version < 25 {
                "ObjectMonitor::_EntryList"
            } else {
                "ObjectMonitor::_entry_list"
            })?,
            successor: offset("ObjectMonitor::_succ")?,
        });
        thread.monitor_owner_id = if config.version < 25 { 0 } else { offset("JavaThread::_monitor_owner_id")? };
    }
    // Later releases cannot deoptimise a parked virtual thread at an inline call.
    if config.version == 17 {
        classes.itable_entry_size = 16;
        classes.itable_entry_methods = 8;
    }
    if config.version >= 21 {
        thread.current_thread_handle = offset("JavaThread::_vthread")?;
        thread.saved_exception_pc = offset("JavaThread::_saved_exception_pc")?;
        if locking == Locking::StackBox {
            thread.held_monitor_count = offset("JavaThread::_held_monitor_count")?;
        }
        conventions.continuations = config.data("continuations_enabled")? != 0;
        conventions.post_call_nops = conventions.continuations;
        conventions.return_poll_by_watermark = true;
        conventions.trusts_reflection = true;
        // The first updates of 21 do not.
        conventions.relocks_in_order = config.version >= 25;
        let poll_handler = config.data("SharedRuntime_polling_page_return_handler")?;
        vm.routines.insert("polling_page_return_handler".into(), poll_handler as u64);
        let barrier = config.data("nmethod_entry_barrier")?;
        if barrier != 0 {
            thread.entry_guard = config.data("thread_disarmed_guard_value_offset")? as i32;
            vm.routines.insert("nmethod_entry_barrier".into(), barrier as u64);
        }
    }
    if config.version >= 25 {
        objects.compact_headers = config.is_on("UseCompactObjectHeaders");
        objects.prototype_in_class = objects.compact_headers;
        objects.mark_class_shift = config.value("markWord::klass_shift")? as u32;
        objects.array_length = config.data("arrayOopDesc_length_offset_in_bytes")? as i32;
        if config.is_on("UseSecondarySupersTable") {
            classes.secondary_supers_bitmap = offset("Klass::_secondary_supers_bitmap")?;
        }
        thread.lock_stack_top = offset("JavaThread::_lock_stack")? + offset("LockStack::_top")?;
        thread.lock_stack_end = config.value("LockStack::_end_offset")? as i32;
        conventions.inline_cache_class = offset("CompiledICData::_speculated_klass")?;
        thread.unlocked_monitor = offset("JavaThread::_unlocked_inflated_monitor")?;
    }
    Ok(())
}
