//! Type checks. A class lists its first few superclasses at fixed offsets, and its other supertypes, the secondary ones,
//! in an array.

use super::*;
use crate::facts::{ClassId, ClassInfo, Need, VmDescription};
use crate::job::Pass;

const MAX_UNROLLED: u32 = 8;
/// The scale of an address.
const WORDS: u8 = 3;

/// A search for a class among the secondary supertypes of another.
#[derive(Clone, Copy)]
struct Search {
    subtype: Register,
    supertype: Register,
    /// These two are free.
    index: Register,
    array: Register,
}

fn is_secondary(vm: &VmDescription, class: &ClassInfo) -> bool {
    class.super_check_offset as i32 == vm.classes.secondary_super_cache
}

impl Emitter<'_> {
    /// Its argument is in a register.
    pub(super) fn class_of(&mut self, allocated: &AllocatedNode) {
        self.may_fault(allocated);
        self.asm.load_class_of(allocated.output(), allocated.register(0));
    }
}

impl Constrainer<'_> {
    pub(super) fn instance_test(&mut self, class: ClassId, exact: bool) {
        let info = self.facts.known_class(class);
        self.in_register(0);
        if exact {
            self.temporaries(if self.vm.objects.compressed_classes { 0 } else { 1 });
        } else {
            self.temporaries(if is_secondary(self.vm, &info) { 3 } else { 1 });
        }
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn instance_test(
        &mut self,
        class: ClassId,
        exact: bool,
        null: Null,
        allocated: &'a AllocatedNode,
        targets: Targets,
    ) {
        let object = allocated.register(0);
        if null != Null::Impossible {
            self.asm.test(Qword, object, object);
            self.asm.jump_if(EQUAL, if null == Null::Passes { targets.yes } else { targets.no });
        }
        self.may_fault(allocated);
        if exact && self.vm.objects.compressed_classes {
            self.asm.compare_narrow_class(object, class);
            return self.branch_on(EQUAL, targets);
        }

        let info = self.input.facts.known_class(class);
        let subtype = allocated.temporaries[0];
        self.asm.load_class_of(subtype, object);
        self.asm.load_class(SCRATCH, class);
        if exact {
            self.asm.alu(Alu::Cmp, Qword, subtype, SCRATCH);
        } else if is_secondary(self.vm, &info) {
            let search = Search {
                subtype,
                supertype: SCRATCH,
                index: allocated.temporaries[1],
                array: allocated.temporaries[2],
            };
            return self.secondary_test(&info, search, targets);
        } else {
            self.asm.alu(Alu::Cmp, Qword, SCRATCH, at(subtype, info.super_check_offset as i32));
        }
        self.branch_on(EQUAL, targets);
    }

    /// Tries the likeliest place first: the one that the subtype's bitmap leads to, or without bitmaps its last hit.
    fn secondary_test(&mut self, class: &ClassInfo, search: Search, targets: Targets) {
        let Search { subtype, supertype, index, array } = search;
        let layout = &self.vm.classes;
        // A class does not list itself.
        if class.is_array() || !class.flags.is_interface() {
            self.asm.alu(Alu::Cmp, Qword, subtype, supertype);
            self.asm.jump_if(EQUAL, targets.yes);
        }
        let has_bitmap = layout.secondary_supers_bitmap != 0;
        let unrolled = if has_bitmap { 0 } else { self.unrolled_steps(class.id) };
        let full_search = self.defer(move |emitter| emitter.search(search, unrolled, targets));
        if has_bitmap {
            // The slot's bit becomes the sign, and the bits that are left count the entries up to its own.
            self.asm.load(Qword, index, at(subtype, layout.secondary_supers_bitmap));
            self.asm.shift(Shift::Left, Qword, index, u64::BITS - 1 - class.hash_slot);
            self.asm.test(Qword, index, index);
            self.asm.jump_if(!SIGN, targets.no);
            if !self.asm.features.popcnt {
                return self.asm.jump(full_search);
            }
            self.asm.count_bits(BitCount::Ones, Qword, index, index);
            self.asm.load(Qword, array, at(subtype, layout.secondary_supers));
            let before_first = layout.secondary_supers_data - (1 << WORDS);
            self.asm.alu(Alu::Cmp, Qword, supertype, indexed(array, index, WORDS, before_first));
        } else {
            self.asm.alu(Alu::Cmp, Qword, supertype, at(subtype, layout.secondary_super_cache));
        }
        self.branch_on(EQUAL, Targets { no: full_search, ..targets });
    }

    /// No loaded implementer has more interfaces than this. A later one may, so a loop follows the unrolled steps.
    fn unrolled_steps(&self, interface: ClassId) -> u32 {
        if !self.input.options.enables(Pass::SizedSearches) {
            return 0;
        }
        let hierarchy = self.input.facts.hierarchy(interface, Need::Incidental);
        hierarchy.map_or(0, |hierarchy| hierarchy.most_secondary_supers.min(MAX_UNROLLED))
    }

    fn search(&mut self, Search { subtype, supertype, index, array }: Search, unrolled: u32, targets: Targets) {
        let layout = &self.vm.classes;
        let asm = &mut self.asm;
        asm.load(Qword, array, at(subtype, layout.secondary_supers));
        asm.load(Dword, index, at(array, layout.secondary_supers_length));
        repeat_until_equal(asm, unrolled, |asm| {
            asm.alu_immediate(Alu::Sub, Dword, index, 1);
            asm.jump_if(BELOW, targets.no);
            asm.alu(Alu::Cmp, Qword, supertype, indexed(array, index, WORDS, layout.secondary_supers_data));
        });
        if layout.secondary_supers_bitmap == 0 {
            asm.store(Qword, at(subtype, layout.secondary_super_cache), supertype);
        }
        asm.jump(targets.yes);
    }
}

impl Constrainer<'_> {
    pub(super) fn subclass_test(&mut self) {
        self.in_register(0);
        self.in_register(1);
        self.temporaries(2);
    }
}

impl Emitter<'_> {
    pub(super) fn subclass_test(&mut self, allocated: &AllocatedNode, targets: Targets) {
        let layout = &self.vm.classes;
        let subtype = allocated.register(0);
        let supertype = allocated.register(1);
        let search = Search { subtype, supertype, index: allocated.temporaries[0], array: allocated.temporaries[1] };
        self.asm.alu(Alu::Cmp, Qword, subtype, supertype);
        self.asm.jump_if(EQUAL, targets.yes);
        self.asm.load(Dword, SCRATCH, at(supertype, layout.super_check_offset));
        self.asm.alu(Alu::Cmp, Qword, supertype, indexed(subtype, SCRATCH, 0, 0));
        let missed = self.defer(move |emitter| {
            emitter.asm.alu_immediate(Alu::Cmp, Dword, SCRATCH, layout.secondary_super_cache);
            emitter.asm.jump_if(!EQUAL, targets.no);
            emitter.search(search, 0, targets);
        });
        self.branch_on(EQUAL, Targets { no: missed, ..targets });
    }
}

impl Constrainer<'_> {
    pub(super) fn search_itable(&mut self) {
        self.in_register(0);
        self.temporaries(1);
        self.output(Output::Early);
    }
}

impl Emitter<'_> {
    /// The itable follows the vtable, and ends in an entry for no interface.
    pub(super) fn search_itable(&mut self, interface: ClassId, allocated: &AllocatedNode) {
        let layout = &self.vm.classes;
        let entry_size = layout.itable_entry_size as i32;
        let class = allocated.register(0);
        let entry = allocated.output();
        let wanted = allocated.temporaries[0];
        let unrolled = self.unrolled_steps(interface);
        let missing = self.slow_path(move |emitter| emitter.asm.clear(entry));

        let asm = &mut self.asm;
        // An array's class has no itable.
        asm.alu_immediate(Alu::Cmp, Dword, at(class, layout.layout_helper), 0);
        asm.jump_if(LESS, missing.start);
        asm.load(Dword, entry, at(class, layout.vtable_length));
        asm.lea(Qword, entry, indexed(class, entry, WORDS, layout.vtable - entry_size));
        asm.load_class(wanted, interface);
        repeat_until_equal(asm, unrolled, |asm| {
            asm.alu_immediate(Alu::Add, Qword, entry, entry_size);
            asm.load(Qword, SCRATCH, at(entry, 0));
            asm.test(Qword, SCRATCH, SCRATCH);
            asm.jump_if(EQUAL, missing.start);
            asm.alu(Alu::Cmp, Qword, SCRATCH, wanted);
        });
        asm.load(Dword, entry, at(entry, layout.itable_entry_methods));
        asm.alu(Alu::Add, Qword, entry, class);
        asm.bind(missing.rejoin);
    }
}

/// `step` ends in a comparison. Its first few runs each get a branch of their own, which predicts better.
fn repeat_until_equal(asm: &mut Assembler, unrolled: u32, step: impl Fn(&mut Assembler)) {
    let found = asm.label();
    for _ in 0..unrolled {
        step(asm);
        asm.jump_if(EQUAL, found);
    }
    let again = asm.here();
    step(asm);
    asm.jump_if(!EQUAL, again);
    asm.bind(found);
}
