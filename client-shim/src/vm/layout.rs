//! Offsets and constants that every supported release publishes under the same name.

use super::config::{Config, Found, symbol};
use super::memory::Ptr;

macro_rules! offsets {
    ($($type:ident { $($field:ident: $name:literal,)* })*) => {$(
        pub(super) struct $type {
            $(pub $field: usize,)*
        }

        impl $type {
            fn read(config: &Config) -> Found<Self> {
                Ok(Self { $($field: config.offset($name).or_else(|_| config.value($name).map(|it| it as usize))?,)* })
            }
        }
    )*};
}

offsets! {
    ClassOffsets {
        name: "Klass::_name",
        superclass: "Klass::_super",
        subclass: "Klass::_subklass",
        next_sibling: "Klass::_next_sibling",
        secondary_supers: "Klass::_secondary_supers",
        super_check_offset: "Klass::_super_check_offset",
        layout_helper: "Klass::_layout_helper",
        access_flags: "Klass::_access_flags",
        mirror: "Klass::_java_mirror",
        loader_data: "Klass::_class_loader_data",
        loader: "ClassLoaderData::_class_loader",
        is_for_one_class: "ClassLoaderData::_has_class_mirror_holder",
        array_class: "InstanceKlass::_array_klasses",
        higher_dimension: "ArrayKlass::_higher_dimension",
        element: "ObjArrayKlass::_element_klass",
        innermost_element: "ObjArrayKlass::_bottom_klass",
        init_state: "InstanceKlass::_init_state",
        linked: "InstanceKlass::linked",
        initialized: "InstanceKlass::fully_initialized",
        pool: "InstanceKlass::_constants",
        interfaces: "InstanceKlass::_local_interfaces",
        default_methods: "InstanceKlass::_default_methods",
        annotations: "InstanceKlass::_annotations",
        field_annotations: "Annotations::_fields_annotations",
        osr_nmethods: "InstanceKlass::_osr_nmethods_head",
        symbol_length: "Symbol::_length",
        symbol_body: "Symbol::_body",
    }
    MethodOffsets {
        constant_part: "Method::_constMethod",
        access_flags: "Method::_access_flags",
        vtable_index: "Method::_vtable_index",
        data: "Method::_method_data",
        counters: "Method::_method_counters",
        code: "Method::_code",
        breakpoints: "MethodCounters::_number_of_breakpoints",
        pool: "ConstMethod::_constants",
        name: "ConstMethod::_name_index",
        signature: "ConstMethod::_signature_index",
        code_size: "ConstMethod::_code_size",
        max_locals: "ConstMethod::_max_locals",
        max_stack: "ConstMethod::_max_stack",
        extra_stack: "CompilerToVM::Data::Method_extra_stack_entries",
    }
    PoolOffsets {
        tags: "ConstantPool::_tags",
        cache: "ConstantPool::_cache",
        holder: "ConstantPool::_pool_holder",
        resolved_classes: "ConstantPool::_resolved_klasses",
        major_version: "ConstantPool::_major_version",
        slots: "CompilerToVM::Data::sizeof_ConstantPool",
        resolved_references: "ConstantPoolCache::_resolved_references",
        reference_map: "ConstantPoolCache::_reference_map",
    }
    ProfileOffsets {
        size: "MethodData::_size",
        records: "MethodData::_data[0]",
        records_size: "MethodData::_data_size",
        decompilations: "MethodData::_compiler_counters._nof_decompiles",
        tenure_traps: "MethodData::_tenure_traps",
        tag: "DataLayout::_header._struct._tag",
        flags: "DataLayout::_header._struct._flags",
        bci: "DataLayout::_header._struct._bci",
        cells: "DataLayout::_cells[0]",
        null_seen: "BitData::null_seen_flag",
        exception_seen: "BitData::exception_seen_flag",
        first_receiver: "ReceiverTypeData::receiver0_offset",
        bit_tag: "DataLayout::bit_data_tag",
        counter_tag: "DataLayout::counter_data_tag",
        typed_call_tag: "DataLayout::call_type_data_tag",
        jump_tag: "DataLayout::jump_data_tag",
        branch_tag: "DataLayout::branch_data_tag",
        switch_tag: "DataLayout::multi_branch_data_tag",
        type_check_tag: "DataLayout::receiver_type_data_tag",
        virtual_call_tag: "DataLayout::virtual_call_data_tag",
        typed_virtual_call_tag: "DataLayout::virtual_call_type_data_tag",
    }
    CodeOffsets {
        level: "nmethod::_comp_level",
        compile_id: "nmethod::_compile_id",
        next_osr: "nmethod::_osr_link",
        stubs: "nmethod::_stub_offset",
        cache_start: "CodeCache::_low_bound",
        cache_end: "CodeCache::_high_bound",
    }
    StateOffsets {
        jni: "JavaThread::_jni_environment",
        pending_exception: "ThreadShadow::_pending_exception",
        can_redefine: "JVMCICompileState::_jvmti_can_hotswap_or_post_breakpoint",
        can_read_locals: "JVMCICompileState::_jvmti_can_access_local_variables",
        can_pop_frame: "JVMCICompileState::_jvmti_can_pop_frame",
        can_watch_exceptions: "JVMCICompileState::_jvmti_can_post_on_exceptions",
    }
}

pub(super) struct Layout {
    pub class: ClassOffsets,
    pub method: MethodOffsets,
    pub pool: PoolOffsets,
    pub profile: ProfileOffsets,
    pub code: CodeOffsets,
    pub state: StateOffsets,
    pub hash_slot: Option<usize>,
    /// Of a `u16` in a class: where its pool names the host of its nest, or 0.
    pub nest_host_index: usize,
    /// Of a pointer in a class, which is null until the VM has validated the host of its nest.
    pub nest_host: usize,
    pub receiver_rows: usize,
    pub object_class: Ptr,
    /// The names and descriptors of injected fields are indices into this array.
    pub vm_symbols: Ptr,
    /// A `u32` that every pause which moves objects raises.
    pub collections: Ptr,
    pub intern_string: usize,
    pub is_record: usize,
    pub find_boot_class: usize,
    /// `JVM_SetArrayElement` and `JVM_GetArrayElement`, if `-Xcheck:jni` is on.
    pub unchecked_jni: Option<[usize; 2]>,
}

pub(super) fn object_class(config: &Config) -> Found<Ptr> {
    Ok(config.address("vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]")?.follow(0))
}

impl Layout {
    pub fn read(config: &Config) -> Found<Self> {
        let heap = Ptr(config.data("Universe_collectedHeap")? as usize);
        Ok(Self {
            class: ClassOffsets::read(config)?,
            method: MethodOffsets::read(config)?,
            pool: PoolOffsets::read(config)?,
            profile: ProfileOffsets::read(config)?,
            code: CodeOffsets::read(config)?,
            state: StateOffsets::read(config)?,
            hash_slot: config.offset("Klass::_hash_slot").ok(),
            // It is not published, but comes next.
            nest_host_index: config.offset("InstanceKlass::_itable_len")? + 4,
            // Nor is this, which comes after the list of members.
            nest_host: config.offset("InstanceKlass::_inner_classes")? + 16,
            receiver_rows: config.flag("TypeProfileWidth")? as usize,
            object_class: object_class(config)?,
            vm_symbols: config.address("Symbol::_vm_symbols[0]")?,
            collections: heap.at(config.offset("CollectedHeap::_total_collections")?),
            intern_string: symbol(c"JVM_InternString")?,
            is_record: symbol(c"JVM_IsRecord")?,
            find_boot_class: symbol(c"JVM_FindClassFromBootLoader")?,
            unchecked_jni: match config.is_on("CheckJNICalls") {
                true => Some([symbol(c"JVM_SetArrayElement")?, symbol(c"JVM_GetArrayElement")?]),
                false => None,
            },
        })
    }
}
