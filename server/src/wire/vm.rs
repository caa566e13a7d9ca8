//! A VM's description of itself.

use anyhow::{Context, Result, bail};
use jitserver_compiler::facts::*;
use jitserver_proto::v1 as pb;

use super::facts::class;

/// Builds a record from the message's fields of the same names.
macro_rules! copy {
    ($record:ident from $message:ident $(with $converted:ident)? { $($field:ident)* }) => {
        $record { $($converted,)? $($field: $message.$field),* }
    };
}

pub fn description(vm: pb::VmDescription) -> Result<VmDescription> {
    let architecture = architecture(vm.architecture)?;
    let objects = vm.objects.context("the description of the VM lacks `objects`")?;
    let classes = vm.classes.context("the description of the VM lacks `classes`")?;
    let thread = vm.thread.context("the description of the VM lacks `thread`")?;
    let monitors = vm.monitors.unwrap_or_default();
    let heap = vm.heap.context("the description of the VM lacks `heap`")?;
    let conventions = vm.conventions.context("the description of the VM lacks `conventions`")?;
    let deopt = vm.deopt.context("the description of the VM lacks `deopt`")?;
    let processor = vm.processor.context("the description of the VM lacks `processor`")?;
    let collector = match pb::Collector::try_from(heap.collector).context("the collector is unknown")? {
        pb::Collector::CardTable => Collector::CardTable,
        pb::Collector::G1 => Collector::G1,
    };
    let locking = match pb::Locking::try_from(conventions.locking).context("the way of locking is unknown")? {
        pb::Locking::RuntimeOnly => Locking::RuntimeOnly,
        pb::Locking::StackBox => Locking::StackBox,
        pb::Locking::LockStack => Locking::LockStack,
    };
    Ok(VmDescription {
        architecture,
        objects: copy!(ObjectLayout from objects {
            compressed_oops oop_base oop_shift compressed_classes class_base class_shift compact_headers
            mark_class_shift prototype_in_class alignment array_length array_base wide_array_base
            hash_valid_mask hash_valid_bits hash_shift mirror_class mirror_array_class referent
        }),
        classes: copy!(ClassLayout from classes {
            super_check_offset secondary_super_cache secondary_supers secondary_supers_length
            secondary_supers_data secondary_supers_bitmap superclass mirror_handle layout_helper
            element_class access_flags prototype_header finalizer_flag finalizer_mask init_state
            fully_initialized init_thread vtable method_compiled_entry vtable_length itable_entry_size
            itable_entry_methods modifiers hidden_flag hidden_mask
        }),
        thread: copy!(ThreadLayout from thread {
            tlab_top tlab_end polling_word polling_page saved_exception_pc exception_oop exception_pc
            pending_exception object_result pending_deoptimization pending_failed_speculation last_java_sp
            last_java_pc last_java_fp current_thread_handle carrier_thread_handle reserved_stack_activation
            held_monitor_count lock_stack_top lock_stack_end entry_guard doing_unsafe_access satb_active
            satb_index satb_buffer card_queue_index card_queue_buffer monitor_owner_id unlocked_monitor
        }),
        monitors: copy!(MonitorLayout from monitors { owner recursions cxq entry_list successor }),
        heap: copy!(Heap from heap with collector {
            card_table card_shift region_shift young_card fresh_objects_need_no_barriers
            conditional_card_mark
        }),
        conventions: copy!(Conventions from conventions with locking {
            stack_shadow_bytes preserve_frame_pointer post_call_nops continuations return_poll_by_watermark
            inline_cache_sentinel inline_cache_class max_oop_map_offset
            safepoints_in_counted_loops trusts_reflection relocks_in_order
        }),
        deopt: copy!(DeoptCodes from deopt {
            reason_null_check reason_range_check reason_class_check reason_array_check reason_div0_check
            reason_unreached reason_unresolved reason_constraint action_none action_reinterpret
            action_make_not_entrant
        }),
        features: features(processor),
        routines: vm.routines,
        known_classes: vm.known_classes.into_iter().map(|(name, id)| Ok((name, class(id)?))).collect::<Result<_>>()?,
    })
}

fn architecture(number: i32) -> Result<Architecture> {
    match pb::Architecture::try_from(number) {
        Ok(pb::Architecture::X8664) => Ok(Architecture::X86_64),
        Ok(pb::Architecture::Aarch64) => bail!("the JVM runs on AArch64, and this server compiles only for x86-64"),
        Err(_) => bail!("the JVM runs on an unknown architecture ({number}), and this server compiles only for x86-64"),
    }
}

pub fn architecture_message(architecture: Architecture) -> pb::Architecture {
    match architecture {
        Architecture::X86_64 => pb::Architecture::X8664,
    }
}

fn features(processor: pb::Processor) -> Vec<String> {
    macro_rules! named {
        ($($feature:ident)*) => {{
            let pb::Processor { $($feature),* } = processor;
            [$((stringify!($feature), $feature)),*]
        }};
    }
    let all = named!(sse4_1 sse4_2 popcnt lzcnt bmi1 bmi2 avx avx2 fma f16c);
    all.into_iter().filter(|&(_, is_there)| is_there).map(|(name, _)| name.into()).collect()
}
