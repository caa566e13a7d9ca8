//! The text form of facts, and of a VM's description.

use super::*;
use crate::text::*;

/// One line of a text test.
pub fn fact_as_text(query: &Query, fact: &Fact) -> String {
    format!("fact {} = {}", query.text(), fact.text())
}

impl std::fmt::Display for VmDescription {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text())
    }
}

text_ids! {
    ClassId: "class#", ClassId::get, ClassId::new;
    MethodId: "method#", MethodId::get, MethodId::new;
    PoolId: "pool#", PoolId::get, PoolId::new;
    ObjectId: "object#", ObjectId::get, ObjectId::new;
    AccessFlags: "", |flags: AccessFlags| flags.0, AccessFlags;
}

text_enums! {
    Query {
        Class(id), Method(id), Object(id), Body(id), Profile(id), Fields(id), Initialized(id), Hierarchy(id), Mirror(id),
        Link(key), Dispatch(class, method), UniqueMethod(class, method), Value(key),
    }
    Fact {
        Class(it), Method(it), Object(it), Body(it), Profile(it), Fields(it), Initialized(it), Hierarchy(it), Mirror(it),
        Link(it), Dispatch(it), UniqueMethod(it), Value(it),
    }
    ValueBase { Static(class), Object(object) }
    Kind { Void, Boolean, Byte, Char, Short, Int, Long, Float, Double, Object }
    Link { Unresolved, Class(it), Field(it), Call(it), Constant(it) }
    Architecture { X86_64 }
    Collector { CardTable, G1 }
    Locking { RuntimeOnly, StackBox, LockStack }
}

text_records! {
    LinkKey { pool, opcode, operand }
    ValueKey { base, offset, kind }
    ClassInfo {
        id, name, flags, is_jdk, is_hidden, is_record, superclass, supertypes, secondary_super_count, element_kind,
        element_class, instance_size, slow_allocation, has_finalizer, super_check_offset, hash_slot,
    }
    MethodInfo {
        id, holder, name, descriptor, flags, code_size, vtable_index, itable_index, force_inline, dont_inline,
        intrinsic_candidate, caller_sensitive, reserved_stack_access, changes_current_thread, scoped, blackhole,
        intrinsic_disabled,
    }
    Body { bytecode, pool, parameter_classes }
    Bytecode { code, max_locals, max_stack, handlers, class_file_version }
    Handler { start, end, handler, catch_type }
    Profile { invocations, records, decompilations, compiled_size, not_inlinable, must_inline }
    ProfileRecord { bci, counts, classes, null_seen, exception_seen }
    Field { holder, offset, kind, flags, stable, name, class, dimensions }
    Hierarchy { is_leaf, concrete_subtype, implementer, has_finalizable_subclass, most_secondary_supers }
    CallLink { method, appendix, named_class, return_class }
    Constant { kind, bits }
    ObjectInfo { class, array_length, mirrored_class, target_method }
    VmDescription {
        architecture, objects, classes, thread, monitors, heap, conventions, deopt, features, routines, known_classes,
    }
    ObjectLayout {
        compressed_oops, oop_base, oop_shift, compressed_classes, class_base, class_shift, compact_headers,
        mark_class_shift, prototype_in_class, alignment, array_length, array_base, wide_array_base, hash_valid_mask,
        hash_valid_bits, hash_shift, mirror_class, mirror_array_class, referent,
    }
    ClassLayout {
        super_check_offset, secondary_super_cache, secondary_supers, secondary_supers_length, secondary_supers_data,
        secondary_supers_bitmap, superclass, mirror_handle, layout_helper, element_class, access_flags,
        prototype_header, finalizer_flag, finalizer_mask, modifiers, hidden_flag, hidden_mask, init_state,
        fully_initialized, init_thread, vtable, method_compiled_entry, vtable_length, itable_entry_size,
        itable_entry_methods,
    }
    MonitorLayout { owner, recursions, cxq, entry_list, successor }
    ThreadLayout {
        tlab_top, tlab_end, polling_word, polling_page, saved_exception_pc, exception_oop, exception_pc,
        pending_exception, object_result, pending_deoptimization, pending_failed_speculation, last_java_sp,
        last_java_pc, last_java_fp, current_thread_handle, carrier_thread_handle, reserved_stack_activation,
        doing_unsafe_access, held_monitor_count, lock_stack_top, lock_stack_end, entry_guard, satb_active, satb_index,
        satb_buffer, card_queue_index, card_queue_buffer, monitor_owner_id, unlocked_monitor,
    }
    Heap {
        collector, card_table, card_shift, region_shift, young_card, fresh_objects_need_no_barriers,
        conditional_card_mark,
    }
    Conventions {
        locking, stack_shadow_bytes, preserve_frame_pointer, post_call_nops, continuations, return_poll_by_watermark,
        inline_cache_sentinel, inline_cache_class, max_oop_map_offset, safepoints_in_counted_loops, trusts_reflection,
        relocks_in_order,
    }
    DeoptCodes {
        reason_null_check, reason_range_check, reason_class_check, reason_array_check, reason_div0_check,
        reason_unreached, reason_unresolved, reason_constraint, action_none, action_reinterpret,
        action_make_not_entrant,
    }
}
