//! All that differs between JDK 17, 21 and 25, turned into data for the other modules.
//!
//! A number that is written out here is one that HotSpot does not publish.

use jitserver_proto::v1::{Locking, MonitorLayout, VmDescription};

use super::Unsupported;
use super::config::{Config, Found};
use super::install::StreamFormat;
use super::memory::{Flag, Ptr};
use super::natives::Native;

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
    pub class_is_hidden: Flag,
    pub class_has_finalizer: Flag,
    pub fields: FieldFormat,
    /// Deoptimisation fills an object's fields by rising offset, as opposed to superclass first and as declared.
    pub fields_by_offset: bool,
    pub operands: Operands,
    pub receiver_rows: ReceiverRows,
    /// Absent if code is installed from Java objects.
    pub stream: Option<StreamFormat>,
    pub nmethod_method: usize,
    pub nmethod_entry: NmethodEntry,
    /// What `getResolvedJavaType0` takes for the offset of an object's class word.
    pub class_word: usize,
}

pub(super) struct Natives {
    pub bytecode: Native,
    pub exception_table_start: Native,
    pub exception_table_length: Native,
    pub never_inline: Native,
    pub should_inline: Native,
    pub unique_concrete_method: Native,
    pub implementor: Native,
    pub has_finalizable_subclass: Native,
    pub resolve_method: Native,
    pub method_at: Native,
    pub type_at: Native,
    pub type_by_name: Native,
    pub is_trusted: Native,
    pub pool: Native,
    pub class_in_pool: Native,
    pub method_in_pool: Native,
    pub appendix_in_pool: Native,
    pub constant_in_pool: Native,
    pub read_field: Native,
    /// Kinds are passed as `JavaKind` objects.
    pub kinds_are_objects: bool,
    pub mirrored_type: Native,
    pub array_length: Native,
    pub release: Release,
    pub profile_record_size: Native,
    pub failed_speculations_address: Native,
    pub failed_speculations: Native,
    pub install: Native,
    pub invalidate: Native,
    /// The last argument of `invalidate`, where it has one.
    pub invalidation_reason: i64,
    pub current_thread: Native,
    pub attach: Native,
    pub detach: Native,
}

/// How a JVMCI object handle is given back.
pub(super) enum Release {
    Delete(Native),
    /// Without `clear`, storing null clears it. `sweep` frees all that were cleared.
    Clear {
        clear: Option<Native>,
        sweep: Native,
    },
}

pub(super) struct MethodFlags {
    pub is_old: Flag,
    /// At tier 4: for calls and for OSR.
    pub not_compilable: [Flag; 2],
    /// The flags below are the `ConstMethod`'s, not the `Method`'s.
    pub annotations_are_const: bool,
    pub caller_sensitive: Flag,
    pub intrinsic_candidate: Flag,
    pub reserved_stack_access: Flag,
    pub scoped: Flag,
    pub changes_current_thread: Option<Flag>,
}

pub(super) enum FieldFormat {
    /// An array of six `u16` for each field, with HotSpot's own flags among the class file's.
    Array { table: usize, generic: u16, injected: u16, stable: u16, updated_final: u16 },
    /// A compressed stream that `decode` unpacks, and beside it an array of one status byte for each field.
    Stream { decode: Native, injected: u64, stable: u64, statuses: usize, updated_final: u8 },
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
    /// The offset in the pool's cache of a pointer to the table. If absent, the cache is the table.
    pub pointer: Option<usize>,
    pub first: usize,
    pub stride: usize,
    pub pool_index: usize,
    /// Two bytes that are zero until the entry is resolved.
    pub linked_bytecodes: Option<usize>,
}

/// How the classes in a profile are read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ReceiverRows {
    ByAddress,
    ByMethodData,
}

/// Where an nmethod's verified entry is.
pub(super) enum NmethodEntry {
    Address(usize),
    /// The offset in the blob of the `u32` offset of the code.
    CodeOffset(usize),
}

impl Jdk {
    pub fn read(config: &Config) -> Found<Self> {
        let version = config.version;
        let class_flag = |in_access_flags: &str, in_misc_flags: &str| {
            Ok(match version {
                25 => Flag::new(config.offset("Klass::_misc_flags._flags")?, config.value(in_misc_flags)?),
                _ => Flag::new(config.offset("Klass::_access_flags")?, config.value(in_access_flags)?),
            })
        };
        Ok(Self {
            natives: natives(config)?,
            method_flags: method_flags(config)?,
            class_is_hidden: class_flag("JVM_ACC_IS_HIDDEN_CLASS", "KlassFlags::_misc_is_hidden_class")?,
            class_has_finalizer: class_flag("JVM_ACC_HAS_FINALIZER", "KlassFlags::_misc_has_finalizer")?,
            fields: field_format(config)?,
            fields_by_offset: version < 25,
            operands: operands(config)?,
            receiver_rows: if version == 17 { ReceiverRows::ByAddress } else { ReceiverRows::ByMethodData },
            stream: match version {
                17 => None,
                21 => Some(StreamFormat::read(config, false)?),
                _ => Some(StreamFormat::read(config, true)?),
            },
            nmethod_method: config.offset(if version == 25 {
                "nmethod::_method"
            } else {
                "CompiledMethod::_method"
            })?,
            nmethod_entry: match version {
                25 => NmethodEntry::CodeOffset(config.offset("CodeBlob::_code_offset")?),
                _ => NmethodEntry::Address(config.offset("nmethod::_verified_entry_point")?),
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
    let find = |name, shape| Native::find_with(name, shape, passes_pointers(config));
    Ok(Natives {
        bytecode: find("getBytecode", "M")?,
        exception_table_start: find("getExceptionTableStart", "M")?,
        exception_table_length: find("getExceptionTableLength", "M")?,
        never_inline: find("hasNeverInlineDirective", "M")?,
        should_inline: find("shouldInlineMethod", "M")?,
        unique_concrete_method: find("findUniqueConcreteMethod", "MM")?,
        implementor: find("getImplementor", "M")?,
        has_finalizable_subclass: find("hasFinalizableSubclass", "M")?,
        resolve_method: find("resolveMethod", "MMM")?,
        method_at: find("getResolvedJavaMethod", "LJ")?,
        type_at: find("getResolvedJavaType0", "LJZ")?,
        type_by_name: find("lookupType", "LM")?,
        is_trusted: find("isTrustedForIntrinsics", "M")?,
        pool: find("getConstantPool", "M")?,
        class_in_pool: find("lookupKlassInPool", "MI")?,
        method_in_pool: find("lookupMethodInPool", "MIB")?,
        appendix_in_pool: find("lookupAppendixInPool", "MI")?,
        constant_in_pool: find("lookupConstantInPool", "MIZ")
            .or_else(|_| find("resolvePossiblyCachedConstantInPool", "MI"))?,
        read_field: find("readFieldValue", if is_17 { "LMJL" } else { "LMJC" })?,
        kinds_are_objects: is_17,
        mirrored_type: find("asJavaType", "L")?,
        array_length: find("getArrayLength", "L")?,
        release: match is_17 {
            true => Release::Delete(find("deleteGlobalHandle", "J")?),
            false => {
                Release::Clear { clear: find("clearOopHandle", "J").ok(), sweep: find("releaseClearedOopHandles", "")? }
            }
        },
        profile_record_size: find("methodDataProfileDataSize", "JI")?,
        failed_speculations_address: find("getFailedSpeculationsAddress", "M")?,
        failed_speculations: find("getFailedSpeculations", "JL")?,
        install: if is_17 { find("installCode", "LLLJL")? } else { find("installCode0", "JJZLLLJL")? },
        invalidate: find("invalidateHotSpotNmethod", "L")?,
        invalidation_reason: config.value("nmethod::InvalidationReason::JVMCI_INVALIDATE").unwrap_or_default(),
        current_thread: find("getCurrentJavaThread", "")?,
        attach: find("attachCurrentThread", "LZ")?,
        detach: find("detachCurrentThread", "")?,
    })
}

fn method_flags(config: &Config) -> Found<MethodFlags> {
    if config.version == 17 {
        let (status, annotations) = (config.offset("Method::_access_flags")?, config.offset("Method::_flags")?);
        let annotation = |name| Ok(Flag::new(annotations, config.value(&format!("Method::_{name}"))?));
        return Ok(MethodFlags {
            is_old: Flag::new(status, 0x1_0000),
            not_compilable: [Flag::new(status, 0x200_0000), Flag::new(status, 0x800_0000)],
            annotations_are_const: false,
            caller_sensitive: annotation("caller_sensitive")?,
            intrinsic_candidate: annotation("intrinsic_candidate")?,
            reserved_stack_access: annotation("reserved_stack_access")?,
            scoped: Flag::new(annotations, 0x80),
            changes_current_thread: None,
        });
    }
    let (status, annotations) =
        (config.offset("Method::_flags._status")?, config.offset("ConstMethod::_flags._flags")?);
    let annotation = |name| Ok(Flag::new(annotations, config.value(&format!("ConstMethodFlags::_misc_{name}"))?));
    Ok(MethodFlags {
        is_old: Flag::new(status, 0x4),
        not_compilable: [Flag::new(status, 0x100), Flag::new(status, 0x400)],
        annotations_are_const: true,
        caller_sensitive: annotation("caller_sensitive")?,
        intrinsic_candidate: annotation("intrinsic_candidate")?,
        reserved_stack_access: annotation("reserved_stack_access")?,
        scoped: annotation("is_scoped").unwrap_or(Flag::new(annotations, 0x1_0000)),
        changes_current_thread: Some(annotation("changes_current_thread")?),
    })
}

fn field_format(config: &Config) -> Found<FieldFormat> {
    Ok(match config.version {
        17 => FieldFormat::Array {
            table: config.offset("InstanceKlass::_fields")?,
            generic: config.value("JVM_ACC_FIELD_HAS_GENERIC_SIGNATURE")? as u16,
            injected: config.value("JVM_ACC_FIELD_INTERNAL")? as u16,
            stable: config.value("JVM_ACC_FIELD_STABLE")? as u16,
            updated_final: config.value("JVM_ACC_FIELD_INITIALIZED_FINAL_UPDATE")? as u16,
        },
        _ => FieldFormat::Stream {
            decode: Native::find_with("getDeclaredFieldsInfo", "M", true)?,
            injected: 1 << config.value("FieldInfo::FieldFlags::_ff_injected")?,
            stable: 1 << config.value("FieldInfo::FieldFlags::_ff_stable")?,
            // `_fields_status` is the last member.
            statuses: config.size("InstanceKlass")? - 8,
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
            pool_index: config.offset("ConstantPoolCacheEntry::_indices")?,
            linked_bytecodes: Some(config.offset("ConstantPoolCacheEntry::_indices")? + 2),
        })
    };
    let own = |table: &str, entry: &str, from_index_to_bytecodes: Option<usize>| {
        let pool_index = config.offset(&format!("{entry}::_cpool_index"))?;
        Ok(OperandTable {
            pointer: Some(config.offset(&format!("ConstantPoolCache::_resolved_{table}_entries"))?),
            first: config.offset(&format!("Array<{entry}>::_data[0]"))?,
            stride: config.size(entry)?,
            pool_index,
            linked_bytecodes: from_index_to_bytecodes.map(|distance| pool_index + distance),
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
            let bitmap: Ptr = config.address("VM_Version::_features")?;
            let offset = config.offset("VM_Version::VM_Features::_features_bitmap[0]")?;
            bitmap.read::<u8>(offset + feature as usize / 8) >> (feature % 8) & 1 != 0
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
    (objects.hash_valid_mask, objects.hash_valid_bits) = match (config.version, mode) {
        (17, _) => (7, 1),
        (25, LIGHTWEIGHT) if config.is_on("UseObjectMonitorTable") => (0, 0),
        (25, LIGHTWEIGHT) => (2, 0),
        _ => (3, 1),
    };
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
        (classes.itable_entry_size, classes.itable_entry_methods) = (16, 8);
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
