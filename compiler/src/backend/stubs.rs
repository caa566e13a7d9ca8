//! The code that all methods of a VM share. Each architecture says how a stub takes its arguments.

use super::Isa;
use super::buffer::Assembled;
use crate::code::{ForeignTarget, Stub};
use crate::facts::VmDescription;
use crate::ir::Kernel;

listed_enum! {
    pub enum StubKind {
        /// Takes a trap's code, and does not return.
        Trap,
        /// Called from a method's exception entry. It goes on at the landing pad.
        FindHandler,
        /// Jumped to with an exception, once the frame is popped.
        Unwind,
        /// If one of these three fails, the interpreter repeats the bytecode.
        NewInstance,
        NewArray,
        /// After the class and the number of dimensions come their lengths, four bytes each.
        NewMultiArray,
        /// If the heap is full, these two give the `OutOfMemoryError`, plus [`StubKind::ERROR_TAG`].
        NewInstanceOrError,
        NewArrayOrError,
        Lock,
        Unlock,
        /// These five make their exception, and do not throw it.
        NullPointer,
        DivisionByZero,
        IndexOutOfBounds,
        ClassCast,
        ArrayStore,
        /// The slow paths of barriers, which take a reference and a card's address. Other collectors leave them empty.
        SatbEnqueue,
        DirtyCard,
        /// For a stress mode: takes an array's class, and asks for one that no heap has room for.
        Collect,
    }
}

impl StubKind {
    pub const ERROR_TAG: i32 = 1;

    pub fn target(self) -> ForeignTarget {
        ForeignTarget::Stub(self as u32)
    }
}

/// The kernels are numbered after the other stubs.
pub fn kernel_target(kernel: Kernel) -> ForeignTarget {
    ForeignTarget::Stub(StubKind::ALL.len() as u32 + kernel as u32)
}

pub fn write_all<I: Isa>(isa: &I, vm: &VmDescription) -> Vec<Stub> {
    let mut stubs = Vec::new();
    for &kind in StubKind::ALL {
        let mut asm = isa.assembler(vm);
        I::write_stub(&mut asm, kind);
        stubs.push(finish::<I>(format!("jitserver {kind:?}"), asm));
    }
    for &kernel in Kernel::ALL {
        let mut asm = isa.assembler(vm);
        I::write_kernel(&mut asm, kernel);
        stubs.push(finish::<I>(format!("jitserver {kernel:?}"), asm));
    }
    stubs
}

fn finish<I: Isa>(name: String, mut asm: I::Assembler<'_>) -> Stub {
    let Assembled { machine_code, sites, relocations, .. } = std::mem::take(&mut *asm).finish();
    Stub { name, machine_code, frame_size: I::STUB_FRAME_SIZE, sites, relocations }
}
