//! The `VmDescription`.

use std::collections::BTreeMap;

use jitserver_common::ids::ClassId;
use jitserver_proto::v1::*;

use super::config::{Config, Found, symbol};
use super::memory::{CText, Link, Ptr};
use super::{Klass, Scope, Unsupported, jdk};
use crate::isa;

/// The classes that the compiler knows by name, as descriptors.
const KNOWN_CLASSES: &[&str] = &[
    "Ljava/lang/Object;",
    "Ljava/lang/String;",
    "Ljava/lang/Class;",
    "Ljava/lang/Throwable;",
    "Ljava/lang/Cloneable;",
    "Ljava/lang/Thread;",
    "Ljava/lang/NullPointerException;",
    "Ljava/lang/ArithmeticException;",
    "Ljava/lang/ArrayIndexOutOfBoundsException;",
    "Ljava/lang/ArrayStoreException;",
    "Ljava/lang/ClassCastException;",
    "Ljava/lang/ref/Reference;",
    "[Ljava/lang/Object;",
    "[Z",
    "[B",
    "[C",
    "[S",
    "[I",
    "[J",
    "[F",
    "[D",
];

pub(super) fn describe(config: &Config) -> Found<VmDescription> {
    if config.value("ASSERT")? != 0 {
        return Err(Unsupported("it is a debug build of HotSpot, whose structures differ".into()));
    }
    let heap = heap(config)?;
    // SAFETY: it is a static pointer to a literal.
    let release = unsafe { Ptr::<Link<CText>>::new(config.address("Abstract_VM_Version::_s_vm_release")?) };
    let mut vm = VmDescription {
        version: release.target().text(),
        architecture: isa::ARCHITECTURE.into(),
        objects: Some(objects(config)?),
        classes: Some(classes(config)?),
        thread: Some(thread(config)?),
        monitors: None,
        heap: Some(heap),
        conventions: Some(Conventions {
            stack_shadow_bytes: (config.flag("StackShadowPages")? * config.data("vm_page_size")?) as u32,
            preserve_frame_pointer: config.is_on("PreserveFramePointer"),
            inline_cache_sentinel: config.data("Universe_non_oop_bits")? as u64,
            max_oop_map_offset: config.data("_max_oop_map_stack_offset")? as u32,
            safepoints_in_counted_loops: config.is_on("UseCountedLoopSafepoints"),
            ..Conventions::default()
        }),
        deopt: Some(deopt(config)?),
        processor: Some(isa::processor(
            config.version,
            |feature| jdk::has_cpu_feature(config, feature),
            |option| config.is_on(option),
        )?),
        routines: routines(config)?,
        known_classes: BTreeMap::new(),
    };
    jdk::add_capabilities(config, &mut vm)?;
    Ok(vm)
}

impl Scope {
    fn boot_class(&self, descriptor: &str) -> Option<Klass<'_>> {
        self.object_class().find_loaded(descriptor.as_bytes()).expect("the VM has made the arrays that we know")
    }

    /// The whole description. `name` gives a class its id.
    pub fn describe<'s>(&'s self, mut name: impl FnMut(Klass<'s>) -> ClassId) -> VmDescription {
        let mut vm = self.vm.description.clone();
        let objects = vm.objects.get_or_insert_default();
        for class in KNOWN_CLASSES.iter().filter_map(|known| self.boot_class(known)) {
            match class.name().bytes() {
                b"[I" => objects.array_base = class.array_base() as i32,
                b"[J" => objects.wide_array_base = class.array_base() as i32,
                b"java/lang/ref/Reference" => {
                    let referent = class.declared_fields().into_iter().find(|field| &*field.name == "referent");
                    objects.referent = referent.map_or(0, |field| field.offset as i32);
                }
                _ => {}
            }
            vm.known_classes.insert(class.name().text(), name(class).get());
        }
        let classes = vm.classes.get_or_insert_default();
        classes.finalizer_flag = self.vm.jdk.class_has_finalizer.offset.bytes() as i32;
        classes.finalizer_mask = self.vm.jdk.class_has_finalizer.mask.into();
        classes.hidden_flag = self.vm.jdk.class_is_hidden.offset.bytes() as i32;
        classes.hidden_mask = self.vm.jdk.class_is_hidden.mask.into();
        let string = self.boot_class("Ljava/lang/String;");
        // SAFETY: `String` has several interfaces, and the offsets are as HotSpot published them.
        let is_as_described = |string| unsafe { has_itable_as_described(string, classes) };
        if classes.itable_entry_size != 0 && !string.is_some_and(is_as_described) {
            classes.itable_entry_size = 0;
        }
        vm
    }
}

/// HotSpot does not publish the itable's layout, so it is tried on a class with several interfaces.
///
/// # Safety
/// The class has several, and the layout of its vtable is right.
unsafe fn has_itable_as_described(class: Klass, layout: &ClassLayout) -> bool {
    // SAFETY: the reads end at the first entry that names none of its interfaces, which is still within the class.
    let word = |offset: usize| unsafe { Ptr::<usize>::new(class.address() + offset) }.get();
    // SAFETY: as above.
    let int = |offset: usize| unsafe { Ptr::<u32>::new(class.address() + offset) }.get() as usize;
    let start = layout.vtable as usize + 8 * int(layout.vtable_length as usize);
    let entry = |index: usize| start + index * layout.itable_entry_size as usize;
    let is_interface = |address: usize| class.secondary_supers().any(|interface| interface.address() == address);
    let count = (0..).take_while(|&index| is_interface(word(entry(index)))).count();
    let first_methods = int(entry(0) + layout.itable_entry_methods as usize);
    count > 1 && word(entry(count)) == 0 && first_methods == entry(count + 1)
}

fn heap(config: &Config) -> Found<Heap> {
    let mut heap = Heap::default();
    if config.is_on("UseG1GC") {
        heap.set_collector(Collector::G1);
        heap.region_shift = config.value(jdk::renamed(config, "HeapRegion::LogOfHRGrainBytes"))? as u32;
        heap.young_card = config.value("G1CardTable::g1_young_gen")? as u32;
    } else if !config.is_on("UseSerialGC") && !config.is_on("UseParallelGC") {
        let option = ["UseZGC", "UseShenandoahGC", "UseEpsilonGC"].into_iter().find(|option| config.is_on(option));
        let collector = option.map_or("another collector".into(), |option| format!("-XX:+{option}"));
        return Err(Unsupported(format!("it runs with {collector}, and only G1, Parallel and Serial are supported")));
    }
    Ok(Heap {
        card_table: config.data("cardtable_start_address")? as u64,
        card_shift: config.data("cardtable_shift")? as u32,
        fresh_objects_need_no_barriers: config.is_on("ReduceInitialCardMarks"),
        conditional_card_mark: config.is_on("UseCondCardMark"),
        ..heap
    })
}

fn objects(config: &Config) -> Found<ObjectLayout> {
    Ok(ObjectLayout {
        compressed_oops: config.is_on("UseCompressedOops"),
        oop_base: config.data("Universe_narrow_oop_base")? as u64,
        oop_shift: config.data("Universe_narrow_oop_shift")? as u32,
        compressed_classes: config.is_on("UseCompressedClassPointers"),
        class_base: config.data("Universe_narrow_klass_base")? as u64,
        class_shift: config.data("Universe_narrow_klass_shift")? as u32,
        alignment: config.flag("ObjectAlignmentInBytes")? as u32,
        hash_shift: config.value("markWord::hash_shift")? as u32,
        mirror_class: config.value("java_lang_Class::_klass_offset")? as i32,
        mirror_array_class: config.value("java_lang_Class::_array_klass_offset")? as i32,
        ..ObjectLayout::default()
    })
}

fn classes(config: &Config) -> Found<ClassLayout> {
    let offset = |name| Ok(config.offset(name)? as i32);
    Ok(ClassLayout {
        super_check_offset: offset("Klass::_super_check_offset")?,
        secondary_super_cache: offset("Klass::_secondary_super_cache")?,
        secondary_supers: offset("Klass::_secondary_supers")?,
        secondary_supers_length: offset("Array<Klass*>::_length")?,
        secondary_supers_data: offset("Array<Klass*>::_data[0]")?,
        superclass: offset("Klass::_super")?,
        mirror_handle: offset("Klass::_java_mirror")?,
        layout_helper: offset("Klass::_layout_helper")?,
        element_class: offset("ObjArrayKlass::_element_klass")?,
        access_flags: offset("Klass::_access_flags")?,
        modifiers: offset("Klass::_modifier_flags").unwrap_or_default(),
        init_state: offset("InstanceKlass::_init_state")?,
        fully_initialized: config.value("InstanceKlass::fully_initialized")? as u32,
        init_thread: offset("InstanceKlass::_init_thread")?,
        vtable: config.data("Klass_vtable_start_offset")? as i32,
        method_compiled_entry: offset("Method::_from_compiled_entry")?,
        vtable_length: config.data("Klass_vtable_length_offset")? as i32,
        ..ClassLayout::default()
    })
}

fn thread(config: &Config) -> Found<ThreadLayout> {
    let offset = |name| Ok(config.offset(jdk::renamed(config, name))? as i32);
    let tlab = offset("Thread::_tlab")?;
    let poll = offset("JavaThread::_poll_data")?;
    let anchor = offset("JavaThread::_anchor")?;
    let g1 = |name| match config.is_on("UseG1GC") {
        true => Ok(config.value(&format!("G1ThreadLocalData::{name}_offset"))? as i32),
        false => Ok(0),
    };
    Ok(ThreadLayout {
        tlab_top: tlab + offset("ThreadLocalAllocBuffer::_top")?,
        tlab_end: tlab + offset("ThreadLocalAllocBuffer::_end")?,
        polling_word: poll + offset("SafepointMechanism::ThreadData::_polling_word")?,
        polling_page: poll + offset("SafepointMechanism::ThreadData::_polling_page")?,
        saved_exception_pc: offset("JavaThread::_saved_exception_pc").unwrap_or_default(),
        exception_oop: offset("JavaThread::_exception_oop")?,
        exception_pc: offset("JavaThread::_exception_pc")?,
        pending_exception: offset("ThreadShadow::_pending_exception")?,
        object_result: offset("JavaThread::_vm_result")?,
        pending_deoptimization: offset("JavaThread::_pending_deoptimization")?,
        pending_failed_speculation: offset("JavaThread::_pending_failed_speculation")?,
        last_java_sp: anchor + offset("JavaFrameAnchor::_last_Java_sp")?,
        last_java_pc: anchor + offset("JavaFrameAnchor::_last_Java_pc")?,
        last_java_fp: anchor + offset("JavaFrameAnchor::_last_Java_fp")?,
        carrier_thread_handle: offset("JavaThread::_threadObj")?,
        reserved_stack_activation: offset("JavaThread::_stack_overflow_state._reserved_stack_activation")?,
        doing_unsafe_access: offset("JavaThread::_doing_unsafe_access")?,
        satb_active: g1("satb_mark_queue_active")?,
        satb_index: g1("satb_mark_queue_index")?,
        satb_buffer: g1("satb_mark_queue_buffer")?,
        card_queue_index: g1("dirty_card_queue_index")?,
        card_queue_buffer: g1("dirty_card_queue_buffer")?,
        ..ThreadLayout::default()
    })
}

fn deopt(config: &Config) -> Found<DeoptCodes> {
    let code = |name| Ok(config.value(&format!("Deoptimization::{name}"))? as u32);
    Ok(DeoptCodes {
        reason_null_check: code("Reason_null_check")?,
        reason_range_check: code("Reason_range_check")?,
        reason_class_check: code("Reason_class_check")?,
        reason_array_check: code("Reason_array_check")?,
        reason_div0_check: code("Reason_div0_check")?,
        reason_unreached: code("Reason_unreached0")?,
        reason_unresolved: code("Reason_unresolved")?,
        reason_constraint: code("Reason_constraint")?,
        action_none: code("Action_none")?,
        action_reinterpret: code("Action_reinterpret")?,
        action_make_not_entrant: code("Action_make_not_entrant")?,
    })
}

fn routines(config: &Config) -> Found<BTreeMap<String, u64>> {
    const FUNCTIONS: &[&str] = &[
        "JVMCIRuntime::exception_handler_for_pc",
        "JVMCIRuntime::new_instance_or_null",
        "JVMCIRuntime::new_array_or_null",
        "JVMCIRuntime::new_multi_array_or_null",
        "JVMCIRuntime::monitorenter",
        "JVMCIRuntime::monitorexit",
        "JVMCIRuntime::throw_and_post_jvmti_exception",
        "JVMCIRuntime::throw_class_cast_exception",
        "JVMCIRuntime::throw_klass_external_name_exception",
        "SharedRuntime::exception_handler_for_return_address",
        "SharedRuntime::OSR_migration_end",
        "SharedRuntime::enable_stack_reserved_zone",
        "os::javaTimeMillis",
        "os::javaTimeNanos",
    ];
    const OPTIONAL_FUNCTIONS: &[&str] = &[
        "JVMCIRuntime::write_barrier_pre",
        "JVMCIRuntime::write_barrier_post",
        "JVMCIRuntime::object_notify",
        "JVMCIRuntime::object_notifyAll",
        "JVMCIRuntime::vm_message",
    ];
    let function = |name: &str| Ok(config.address(name)? as u64);
    let short = |name: &str| name.rsplit(':').next().unwrap_or(name).to_owned();

    let mut routines: BTreeMap<_, _> = config.stubs.iter().cloned().collect();
    for name in FUNCTIONS {
        routines.insert(short(name), function(name)?);
    }
    routines.extend(OPTIONAL_FUNCTIONS.iter().filter_map(|name| Some((short(name), function(name).ok()?))));
    for name in ["ic_miss_stub", "handle_wrong_method_stub", "deopt_blob_unpack", "deopt_blob_uncommon_trap"] {
        routines.insert(name.into(), config.data(&format!("SharedRuntime_{name}"))? as u64);
    }
    // The interpreter's own, stub or not, so that every tier gives the same bits.
    for name in ["dsin", "dcos", "dtan", "dexp", "dlog", "dlog10", "dpow"] {
        routines.insert(name.into(), config.data(name)? as u64);
    }
    let optional_data = ["dtanh", "dcbrt", "_should_notify_object_alloc"];
    routines.extend(optional_data.iter().filter_map(|&name| Some((name.into(), config.data(name).ok()? as u64))));
    let overflow = config.value(jdk::renamed(config, "StubRoutines::_throw_delayed_StackOverflowError_entry"))?;
    routines.insert("throw_delayed_StackOverflowError".into(), overflow as u64);
    routines.insert("fmod".into(), function("SharedRuntime::drem")?);
    routines.insert("fmodf".into(), function("SharedRuntime::frem")?);
    routines.insert("snprintf".into(), symbol(c"snprintf")? as u64);
    routines.retain(|_, address| *address != 0);
    Ok(routines)
}
