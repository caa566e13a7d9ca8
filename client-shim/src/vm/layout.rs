//! Offsets and constants that every supported release publishes under the same name.

use jni_sys::JNIEnv;

use super::config::{Config, Found};
use super::hotspot::*;
use super::memory::{Array, Link, Nullable, Offset, Ptr};

pub(super) type Classes = Array<Link<Klass>>;

/// An offset or a plain number.
trait Published {
    /// # Safety
    /// As for [`Offset::new`].
    unsafe fn from_number(number: usize) -> Self;
}

impl Published for usize {
    unsafe fn from_number(number: usize) -> Self {
        number
    }
}

impl<S, T> Published for Offset<S, T> {
    unsafe fn from_number(number: usize) -> Self {
        // SAFETY: the caller vouches for it.
        unsafe { Self::new(number) }
    }
}

macro_rules! unsafe_offsets {
    ($($group:ident { $($field:ident: $type:ty = $name:literal,)* })*) => {$(
        pub(super) struct $group {
            $(pub $field: $type,)*
        }

        impl $group {
            fn read(config: &Config) -> Found<Self> {
                let number = |name| config.offset(name).or_else(|_| config.value(name).map(|value| value as usize));
                // SAFETY: see the macro's use.
                Ok(unsafe { Self { $($field: Published::from_number(number($name)?),)* } })
            }
        }
    )*};
}

// SAFETY: each type is that of the C++ field, or a narrower integer. A pointer that may dangle is a `usize`.
unsafe_offsets! {
    ClassOffsets {
        name: Offset<Klass, Link<Symbol>> = "Klass::_name",
        superclass: Offset<Klass, Nullable<Klass>> = "Klass::_super",
        subclass: Offset<Klass, usize> = "Klass::_subklass",
        next_sibling: Offset<Klass, usize> = "Klass::_next_sibling",
        secondary_supers: Offset<Klass, Nullable<Classes>> = "Klass::_secondary_supers",
        super_check_offset: Offset<Klass, u32> = "Klass::_super_check_offset",
        layout_helper: Offset<Klass, i32> = "Klass::_layout_helper",
        access_flags: Offset<Klass, u16> = "Klass::_access_flags",
        mirror: Offset<Klass, Link<OopSlot>> = "Klass::_java_mirror",
        loader_data: Offset<Klass, Link<ClassLoaderData>> = "Klass::_class_loader_data",
        loader: Offset<ClassLoaderData, Nullable<OopSlot>> = "ClassLoaderData::_class_loader",
        is_for_one_class: Offset<ClassLoaderData, u8> = "ClassLoaderData::_has_class_mirror_holder",
        array_class: Offset<InstanceKlass, Nullable<Klass>> = "InstanceKlass::_array_klasses",
        higher_dimension: Offset<ArrayKlass, Nullable<Klass>> = "ArrayKlass::_higher_dimension",
        element: Offset<ObjArrayKlass, Link<Klass>> = "ObjArrayKlass::_element_klass",
        innermost_element: Offset<ObjArrayKlass, Link<Klass>> = "ObjArrayKlass::_bottom_klass",
        init_state: Offset<InstanceKlass, u8> = "InstanceKlass::_init_state",
        linked: usize = "InstanceKlass::linked",
        initialized: usize = "InstanceKlass::fully_initialized",
        pool: Offset<InstanceKlass, usize> = "InstanceKlass::_constants",
        interfaces: Offset<InstanceKlass, Nullable<Classes>> = "InstanceKlass::_local_interfaces",
        default_methods: Offset<InstanceKlass, Nullable<Array<usize>>> = "InstanceKlass::_default_methods",
        annotations: Offset<InstanceKlass, Nullable<Annotations>> = "InstanceKlass::_annotations",
        field_annotations: Offset<Annotations, Nullable<Array<Nullable<Array<u8>>>>> =
            "Annotations::_fields_annotations",
        osr_nmethods: Offset<InstanceKlass, usize> = "InstanceKlass::_osr_nmethods_head",
        symbol_length: Offset<Symbol, u16> = "Symbol::_length",
        symbol_body: Offset<Symbol, u8> = "Symbol::_body",
    }
    MethodOffsets {
        constant_part: Offset<Method, Link<ConstMethod>> = "Method::_constMethod",
        access_flags: Offset<Method, u16> = "Method::_access_flags",
        vtable_index: Offset<Method, i32> = "Method::_vtable_index",
        data: Offset<Method, Nullable<MethodData>> = "Method::_method_data",
        counters: Offset<Method, Nullable<MethodCounters>> = "Method::_method_counters",
        code: Offset<Method, Nullable<Nmethod>> = "Method::_code",
        breakpoints: Offset<MethodCounters, u16> = "MethodCounters::_number_of_breakpoints",
        pool: Offset<ConstMethod, Link<ConstantPool>> = "ConstMethod::_constants",
        name: Offset<ConstMethod, u16> = "ConstMethod::_name_index",
        signature: Offset<ConstMethod, u16> = "ConstMethod::_signature_index",
        code_size: Offset<ConstMethod, u16> = "ConstMethod::_code_size",
        max_locals: Offset<ConstMethod, u16> = "ConstMethod::_max_locals",
        max_stack: Offset<ConstMethod, u16> = "ConstMethod::_max_stack",
        extra_stack: usize = "CompilerToVM::Data::Method_extra_stack_entries",
    }
    PoolOffsets {
        tags: Offset<ConstantPool, Link<Array<u8>>> = "ConstantPool::_tags",
        cache: Offset<ConstantPool, Nullable<ConstantPoolCache>> = "ConstantPool::_cache",
        holder: Offset<ConstantPool, Link<Klass>> = "ConstantPool::_pool_holder",
        resolved_classes: Offset<ConstantPool, Link<Array<Nullable<Klass>>>> = "ConstantPool::_resolved_klasses",
        major_version: Offset<ConstantPool, u16> = "ConstantPool::_major_version",
        slots: usize = "CompilerToVM::Data::sizeof_ConstantPool",
        resolved_references: Offset<ConstantPoolCache, Nullable<OopSlot>> = "ConstantPoolCache::_resolved_references",
        reference_map: Offset<ConstantPoolCache, Nullable<Array<u16>>> = "ConstantPoolCache::_reference_map",
    }
    ProfileOffsets {
        size: Offset<MethodData, u32> = "MethodData::_size",
        records: usize = "MethodData::_data[0]",
        records_size: Offset<MethodData, u32> = "MethodData::_data_size",
        decompilations: Offset<MethodData, u32> = "MethodData::_compiler_counters._nof_decompiles",
        tenure_traps: usize = "MethodData::_tenure_traps",
        tag: usize = "DataLayout::_header._struct._tag",
        flags: usize = "DataLayout::_header._struct._flags",
        bci: usize = "DataLayout::_header._struct._bci",
        cells: usize = "DataLayout::_cells[0]",
        null_seen: usize = "BitData::null_seen_flag",
        exception_seen: usize = "BitData::exception_seen_flag",
        first_receiver: usize = "ReceiverTypeData::receiver0_offset",
        bit_tag: usize = "DataLayout::bit_data_tag",
        counter_tag: usize = "DataLayout::counter_data_tag",
        typed_call_tag: usize = "DataLayout::call_type_data_tag",
        jump_tag: usize = "DataLayout::jump_data_tag",
        branch_tag: usize = "DataLayout::branch_data_tag",
        switch_tag: usize = "DataLayout::multi_branch_data_tag",
        type_check_tag: usize = "DataLayout::receiver_type_data_tag",
        virtual_call_tag: usize = "DataLayout::virtual_call_data_tag",
        typed_virtual_call_tag: usize = "DataLayout::virtual_call_type_data_tag",
    }
    CodeOffsets {
        level: Offset<Nmethod, u8> = "nmethod::_comp_level",
        compile_id: Offset<Nmethod, u32> = "nmethod::_compile_id",
        next_osr: Offset<Nmethod, usize> = "nmethod::_osr_link",
        stubs: Offset<Nmethod, u32> = "nmethod::_stub_offset",
        cache_start: usize = "CodeCache::_low_bound",
        cache_end: usize = "CodeCache::_high_bound",
    }
    StateOffsets {
        jni: Offset<JavaThread, JNIEnv> = "JavaThread::_jni_environment",
        pending_exception: Offset<JavaThread, usize> = "ThreadShadow::_pending_exception",
        can_read_locals: Offset<CompileState, u8> = "JVMCICompileState::_jvmti_can_access_local_variables",
        can_pop_frame: Offset<CompileState, u8> = "JVMCICompileState::_jvmti_can_pop_frame",
        can_watch_exceptions: Offset<CompileState, u8> = "JVMCICompileState::_jvmti_can_post_on_exceptions",
    }
}

pub(super) struct Layout {
    pub class: ClassOffsets,
    pub method: MethodOffsets,
    pub pool: PoolOffsets,
    pub profile: ProfileOffsets,
    pub code: CodeOffsets,
    pub state: StateOffsets,
    pub hash_slot: Option<Offset<Klass, u8>>,
    /// Where a class's pool names the host of its nest, or 0.
    pub nest_host_index: Offset<InstanceKlass, u16>,
    /// Null until the VM has validated the host of the nest.
    pub nest_host: Offset<InstanceKlass, usize>,
    /// How many redefinitions the JVM had seen when a task began.
    pub redefinitions: Offset<CompileState, u64>,
    pub receiver_rows: usize,
    pub object_class: Ptr<'static, Klass>,
    /// The address of an array of symbols. The names and descriptors of injected fields are indices into it.
    pub vm_symbols: usize,
    /// Every pause that moves objects raises it.
    pub collections: Ptr<'static, u32>,
}

pub(super) fn object_class(config: &Config) -> Found<Ptr<'static, Klass>> {
    let address = config.address("vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]")?;
    // SAFETY: it is a static pointer to a class that is loaded first, and never unloaded.
    Ok(unsafe { Ptr::<Link<Klass>>::new(address) }.target())
}

impl Layout {
    pub fn read(config: &Config) -> Found<Self> {
        let heap = config.data("Universe_collectedHeap")? as usize;
        Ok(Self {
            class: ClassOffsets::read(config)?,
            method: MethodOffsets::read(config)?,
            pool: PoolOffsets::read(config)?,
            profile: ProfileOffsets::read(config)?,
            code: CodeOffsets::read(config)?,
            state: StateOffsets::read(config)?,
            // SAFETY: it is a byte.
            hash_slot: config.offset("Klass::_hash_slot").ok().map(|bytes| unsafe { Offset::new(bytes) }),
            // SAFETY: it is not published, but comes next.
            nest_host_index: unsafe { Offset::new(config.offset("InstanceKlass::_itable_len")? + 4) },
            // SAFETY: nor is this, which comes after the list of members.
            nest_host: unsafe { Offset::new(config.offset("InstanceKlass::_inner_classes")? + 16) },
            // SAFETY: nor this, which lies just before the published flags.
            redefinitions: unsafe {
                Offset::new(config.offset("JVMCICompileState::_jvmti_can_hotswap_or_post_breakpoint")? - 8)
            },
            receiver_rows: config.flag("TypeProfileWidth")? as usize,
            object_class: object_class(config)?,
            vm_symbols: config.address("Symbol::_vm_symbols[0]")?,
            // SAFETY: it is an `unsigned int`, and the heap is never freed.
            collections: unsafe { Ptr::new(heap + config.offset("CollectedHeap::_total_collections")?) },
        })
    }
}
