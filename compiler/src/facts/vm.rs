//! What the compiler knows of a VM before it asks anything. `vm.proto` explains each field.

use std::collections::BTreeMap;

use super::{ClassId, Kind, Symbol};

/// What every VM must have, whatever its collector and conventions.
const REQUIRED_SYMBOLS: &[Symbol] = &[
    Symbol::InlineCacheMiss,
    Symbol::HandleWrongMethod,
    Symbol::DeoptUnpack,
    Symbol::UncommonTrap,
    Symbol::HandlerForPc,
    Symbol::HandlerForReturnAddress,
    Symbol::OsrMigrationEnd,
    Symbol::NewInstance,
    Symbol::NewArray,
    Symbol::NewMultiArray,
    Symbol::MonitorEnter,
    Symbol::MonitorExit,
    Symbol::ThrowWithMessage,
    Symbol::ThrowClassCast,
    Symbol::ThrowWithClassName,
    Symbol::EnableReservedStack,
    Symbol::ThrowDelayedStackOverflow,
    Symbol::TimeMillis,
    Symbol::TimeNanos,
    Symbol::Snprintf,
    Symbol::DoubleRemainder,
    Symbol::FloatRemainder,
];

#[derive(Clone, Debug, Default)]
pub struct VmDescription {
    pub architecture: Architecture,
    pub objects: ObjectLayout,
    pub classes: ClassLayout,
    pub thread: ThreadLayout,
    pub monitors: MonitorLayout,
    pub heap: Heap,
    pub conventions: Conventions,
    pub deopt: DeoptCodes,
    /// What the VM allows code to use of the processor, by the names that the protocol has.
    pub features: Vec<String>,
    /// The addresses of the VM's code and data, by [`Symbol::name`].
    pub routines: BTreeMap<String, u64>,
    pub known_classes: BTreeMap<String, ClassId>,
}

impl VmDescription {
    pub(crate) fn has(&self, symbol: Symbol) -> bool {
        self.routines.get(symbol.name()).is_some_and(|&address| address != 0)
    }

    /// For a symbol that [`Self::has`] or [`Self::first_lack`] has found.
    pub(crate) fn address_of(&self, symbol: Symbol) -> u64 {
        assert!(self.has(symbol), "the description was not checked for {}", symbol.name());
        self.routines[symbol.name()]
    }

    /// The first routine or class that the compiler cannot do without, and that is not there.
    pub(crate) fn first_lack(&self) -> Option<&'static str> {
        let mut required = REQUIRED_SYMBOLS.to_vec();
        if self.heap.collector == Collector::G1 {
            required.extend([Symbol::PreBarrier, Symbol::PostBarrier]);
        }
        if self.thread.entry_guard != 0 {
            required.push(Symbol::EntryBarrier);
        }
        if self.conventions.return_poll_by_watermark {
            required.push(Symbol::ReturnPollHandler);
        }
        if let Some(symbol) = required.into_iter().find(|&symbol| !self.has(symbol)) {
            return Some(symbol.name());
        }
        let mut arrays = b"ZBCSIJFDL".iter().map(|&letter| Kind::from_letter(letter).array_name());
        arrays.find(|&name| !self.known_classes.contains_key(name))
    }
}

/// Those that the compiler has a back end for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Architecture {
    #[default]
    X86_64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Collector {
    /// Serial and Parallel.
    #[default]
    CardTable,
    G1,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Locking {
    /// No fast path.
    #[default]
    RuntimeOnly,
    /// The mark points to a box in the frame.
    StackBox,
    /// The thread has a stack of locked objects.
    LockStack,
}

/// How objects and references look.
#[derive(Clone, Debug, Default)]
pub struct ObjectLayout {
    pub compressed_oops: bool,
    pub oop_base: u64,
    pub oop_shift: u32,
    pub compressed_classes: bool,
    pub class_base: u64,
    pub class_shift: u32,
    pub compact_headers: bool,
    pub mark_class_shift: u32,
    pub prototype_in_class: bool,
    pub alignment: u32,
    pub array_length: i32,
    pub array_base: i32,
    pub wide_array_base: i32,
    pub hash_valid_mask: u32,
    pub hash_valid_bits: u32,
    pub hash_shift: u32,
    pub mirror_class: i32,
    pub mirror_array_class: i32,
    pub referent: i32,
}

impl ObjectLayout {
    /// The base-2 logarithm of the bytes that a field or element takes.
    pub(crate) fn scale(&self, kind: Kind) -> u8 {
        match kind {
            Kind::Void | Kind::Boolean | Kind::Byte => 0,
            Kind::Char | Kind::Short => 1,
            Kind::Int | Kind::Float => 2,
            Kind::Object if self.compressed_oops => 2,
            Kind::Long | Kind::Double | Kind::Object => 3,
        }
    }

    /// Where the elements of an array start.
    pub(crate) fn elements(&self, kind: Kind) -> i32 {
        if self.scale(kind) == 3 { self.wide_array_base } else { self.array_base }
    }

    /// Where the fields of an instance may start.
    pub(crate) fn header_size(&self) -> i32 {
        match (self.compact_headers, self.compressed_classes) {
            (true, _) => 8,
            (false, true) => 12,
            (false, false) => 16,
        }
    }
}

/// Offsets in a class (HotSpot's Klass), unless a comment says otherwise.
#[derive(Clone, Debug, Default)]
pub struct ClassLayout {
    pub super_check_offset: i32,
    pub secondary_super_cache: i32,
    pub secondary_supers: i32,
    pub secondary_supers_length: i32,
    pub secondary_supers_data: i32,
    pub secondary_supers_bitmap: i32,
    pub superclass: i32,
    pub mirror_handle: i32,
    pub layout_helper: i32,
    pub element_class: i32,
    pub access_flags: i32,
    pub prototype_header: i32,
    pub finalizer_flag: i32,
    pub finalizer_mask: u32,
    pub modifiers: i32,
    pub hidden_flag: i32,
    pub hidden_mask: u32,
    pub init_state: i32,
    pub fully_initialized: u32,
    pub init_thread: i32,
    pub vtable: i32,
    pub method_compiled_entry: i32,
    pub vtable_length: i32,
    pub itable_entry_size: u32,
    pub itable_entry_methods: i32,
}

/// Offsets in an inflated monitor. All 0 if the mark does not lead to it.
#[derive(Clone, Debug, Default)]
pub struct MonitorLayout {
    pub owner: i32,
    pub recursions: i32,
    pub cxq: i32,
    pub entry_list: i32,
    pub successor: i32,
}

/// Offsets in a thread (HotSpot's JavaThread).
#[derive(Clone, Debug, Default)]
pub struct ThreadLayout {
    pub tlab_top: i32,
    pub tlab_end: i32,
    pub polling_word: i32,
    pub polling_page: i32,
    pub saved_exception_pc: i32,
    pub exception_oop: i32,
    pub exception_pc: i32,
    pub pending_exception: i32,
    pub object_result: i32,
    pub pending_deoptimization: i32,
    pub pending_failed_speculation: i32,
    pub last_java_sp: i32,
    pub last_java_pc: i32,
    pub last_java_fp: i32,
    pub current_thread_handle: i32,
    pub carrier_thread_handle: i32,
    pub reserved_stack_activation: i32,
    pub doing_unsafe_access: i32,
    pub held_monitor_count: i32,
    pub lock_stack_top: i32,
    pub lock_stack_end: i32,
    pub entry_guard: i32,
    pub satb_active: i32,
    pub satb_index: i32,
    pub satb_buffer: i32,
    pub card_queue_index: i32,
    pub card_queue_buffer: i32,
    pub monitor_owner_id: i32,
    pub unlocked_monitor: i32,
}

/// The collector's part.
#[derive(Clone, Debug, Default)]
pub struct Heap {
    pub collector: Collector,
    pub card_table: u64,
    pub card_shift: u32,
    pub region_shift: u32,
    pub young_card: u32,
    pub fresh_objects_need_no_barriers: bool,
    pub conditional_card_mark: bool,
}

/// What code has to do to live in this VM.
#[derive(Clone, Debug, Default)]
pub struct Conventions {
    pub locking: Locking,
    pub stack_shadow_bytes: u32,
    pub preserve_frame_pointer: bool,
    pub post_call_nops: bool,
    pub continuations: bool,
    pub return_poll_by_watermark: bool,
    pub inline_cache_sentinel: u64,
    pub inline_cache_class: i32,
    pub max_oop_map_offset: u32,
    pub safepoints_in_counted_loops: bool,
    pub trusts_reflection: bool,
    pub relocks_in_order: bool,
}

/// The VM's numbers for the reasons and actions of traps.
#[derive(Clone, Debug, Default)]
pub struct DeoptCodes {
    pub reason_null_check: u32,
    pub reason_range_check: u32,
    pub reason_class_check: u32,
    pub reason_array_check: u32,
    pub reason_div0_check: u32,
    pub reason_unreached: u32,
    pub reason_unresolved: u32,
    pub reason_constraint: u32,
    pub action_none: u32,
    pub action_reinterpret: u32,
    pub action_make_not_entrant: u32,
}
