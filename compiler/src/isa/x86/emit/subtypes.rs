//! Type checks. A class lists its first few superclasses at fixed offsets, and its other supertypes in an array.

use super::conditions::Targets;
use super::*;
use crate::facts::{ClassId, ClassInfo, Need};
use crate::job::Pass;

const MAX_UNROLLED: u32 = 8;

impl<'a> Emitter<'a> {
    pub fn instance_test(
        &mut self,
        class: ClassId,
        exact: bool,
        null: Null,
        allocated: &'a AllocatedNode,
        targets: Targets,
        next: Option<Label>,
    ) {
        let object = allocated.register(0);
        if null != Null::Impossible {
            self.asm.test(Qword, object, object);
            self.asm.jump_if(EQUAL, targets[usize::from(null == Null::Fails)]);
        }
        self.may_fault(allocated);
        if exact {
            self.asm.compare_class(object, class, allocated.temporaries.first().copied());
            return self.branch_on(EQUAL, targets, next);
        }
        let (info, sub) = (self.input.facts.known_class(class), allocated.temporaries[0]);
        self.asm.load_class_of(sub, object);
        self.asm.load_class(SCRATCH, class);
        if info.super_check_offset as i32 == self.vm.classes.secondary_super_cache {
            return self.secondary_test(
                &info,
                sub,
                [allocated.temporaries[1], allocated.temporaries[2]],
                targets,
                next,
            );
        }
        self.asm.alu(Alu::Cmp, Qword, SCRATCH, at(sub, info.super_check_offset as i32));
        self.branch_on(EQUAL, targets, next);
    }

    /// The supertype is in the scratch register.
    fn secondary_test(
        &mut self,
        sup: &ClassInfo,
        sub: Register,
        spare: [Register; 2],
        targets: Targets,
        next: Option<Label>,
    ) {
        let (layout, [yes, no]) = (&self.vm.classes, targets);
        if sup.is_array() || !sup.flags.is_interface() {
            self.asm.alu(Alu::Cmp, Qword, sub, SCRATCH);
            self.asm.jump_if(EQUAL, yes);
        }
        let unrolled = if layout.secondary_supers_bitmap == 0 { self.unrolled_steps(sup.id) } else { 0 };
        let search = self.defer(move |emitter| emitter.search([sub, SCRATCH], spare, unrolled, targets));
        if layout.secondary_supers_bitmap == 0 {
            self.asm.alu(Alu::Cmp, Qword, SCRATCH, at(sub, layout.secondary_super_cache));
            return self.branch_on(EQUAL, [yes, search], next);
        }
        let [index, supers] = spare;
        self.asm.load(Qword, index, at(sub, layout.secondary_supers_bitmap));
        self.asm.shift(Shift::Left, Qword, index, 63 - sup.hash_slot);
        self.asm.test(Qword, index, index);
        self.asm.jump_if(!SIGN, no);
        if !self.asm.features.popcnt {
            return self.asm.jump(search);
        }
        self.asm.count_bits(0xb8, Qword, index, index);
        self.asm.load(Qword, supers, at(sub, layout.secondary_supers));
        self.asm.alu(Alu::Cmp, Qword, SCRATCH, indexed(supers, index, 3, layout.secondary_supers_data - 8));
        self.branch_on(EQUAL, [yes, search], next);
    }

    pub fn subclass_test(&mut self, allocated: &'a AllocatedNode, targets: Targets, next: Option<Label>) {
        let (sub, sup, layout) = (allocated.register(0), allocated.register(1), &self.vm.classes);
        self.asm.alu(Alu::Cmp, Qword, sub, sup);
        self.asm.jump_if(EQUAL, targets[0]);
        self.asm.load(Dword, SCRATCH, at(sup, layout.super_check_offset));
        self.asm.alu(Alu::Cmp, Qword, sup, indexed(sub, SCRATCH, 0, 0));
        let missed = self.defer(move |emitter| {
            emitter.asm.alu_immediate(Alu::Cmp, Dword, SCRATCH, layout.secondary_super_cache);
            emitter.asm.jump_if(!EQUAL, targets[1]);
            emitter.search([sub, sup], [allocated.temporaries[0], allocated.temporaries[1]], 0, targets);
        });
        self.branch_on(EQUAL, [targets[0], missed], next);
    }

    /// No loaded implementer has more interfaces than this. A later one may, so a loop follows the unrolled steps.
    fn unrolled_steps(&self, interface: ClassId) -> i32 {
        let hierarchy = self
            .input
            .options
            .enables(Pass::SizedSearches)
            .then(|| self.input.facts.hierarchy(interface, Need::Incidental));
        hierarchy.flatten().map_or(0, |hierarchy| hierarchy.most_secondary_supers.min(MAX_UNROLLED) as i32)
    }

    fn search(&mut self, [sub, sup]: [Register; 2], [index, supers]: [Register; 2], unrolled: i32, [yes, no]: Targets) {
        let (asm, layout) = (&mut self.asm, &self.vm.classes);
        let found = asm.label();
        asm.load(Qword, supers, at(sub, layout.secondary_supers));
        asm.load(Dword, index, at(supers, layout.secondary_supers_length));
        let step = |asm: &mut Assembler| {
            asm.alu_immediate(Alu::Sub, Dword, index, 1);
            asm.jump_if(BELOW, no);
            asm.alu(Alu::Cmp, Qword, sup, indexed(supers, index, 3, layout.secondary_supers_data));
        };
        for _ in 0..unrolled {
            step(asm);
            asm.jump_if(EQUAL, found);
        }
        let again = asm.here();
        step(asm);
        asm.jump_if(!EQUAL, again);
        asm.bind(found);
        if layout.secondary_supers_bitmap == 0 {
            asm.store(Qword, at(sub, layout.secondary_super_cache), sup);
        }
        asm.jump(yes);
    }

    pub fn search_itable(&mut self, interface: ClassId, allocated: &AllocatedNode) {
        let (class, entry, wanted, layout) =
            (allocated.register(0), allocated.output(), allocated.temporaries[0], &self.vm.classes);
        let unrolled = self.unrolled_steps(interface);
        let (missing, done) = self.slow_path(move |emitter| emitter.asm.clear(entry));
        let (asm, size) = (&mut self.asm, layout.itable_entry_size as i32);
        let found = asm.label();
        // An array's class has no itable.
        asm.alu_immediate(Alu::Cmp, Dword, at(class, layout.layout_helper), 0);
        asm.jump_if(LESS, missing);
        asm.load(Dword, entry, at(class, layout.vtable_length));
        asm.lea(Qword, entry, indexed(class, entry, 3, layout.vtable - size));
        asm.load_class(wanted, interface);
        let step = |asm: &mut Assembler| {
            asm.alu_immediate(Alu::Add, Qword, entry, size);
            asm.load(Qword, SCRATCH, at(entry, 0));
            asm.test(Qword, SCRATCH, SCRATCH);
            asm.jump_if(EQUAL, missing);
            asm.alu(Alu::Cmp, Qword, SCRATCH, wanted);
        };
        for _ in 0..unrolled {
            step(asm);
            asm.jump_if(EQUAL, found);
        }
        let again = asm.here();
        step(asm);
        asm.jump_if(!EQUAL, again);
        asm.bind(found);
        asm.load(Dword, entry, at(entry, layout.itable_entry_methods));
        asm.alu(Alu::Add, Qword, entry, class);
        asm.bind(done);
    }
}
