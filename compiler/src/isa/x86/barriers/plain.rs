//! The accesses themselves, for the collectors under which a reference in memory is just an address, compressed or not.

use super::*;
use crate::backend::regalloc::Location;
use crate::code::SiteKind;
use crate::ir::{Storage, Ty};

pub fn load(asm: &mut Assembler, ReferenceLoad { access, to, from, .. }: ReferenceLoad) {
    if access.ty == Ty::Narrow {
        asm.load(Dword, to, from);
    } else if access.storage == Storage::Heap {
        asm.load(asm.reference_size(), to, from);
        asm.decompress(to);
    } else {
        asm.load(Qword, to, from);
    }
}

/// Uses the scratch register.
pub fn store(emitter: &mut Emitter, access: Access, allocated: &AllocatedNode) {
    assert!(access.storage == Storage::Heap, "code writes no root of the VM");
    let size = emitter.asm.reference_size();
    let to = address(access, allocated);
    let value = allocated.args[access.operands()];
    if access.ty == Ty::Narrow {
        emitter.store_location(Dword, to, value);
    } else if let Location::Register(register) = value {
        let compressed = emitter.asm.compressed(register, SCRATCH);
        emitter.asm.store(size, to, compressed);
    } else if let Some(object) = emitter.graph.object(emitter.argument(allocated, access.operands()))
        && size == Dword
    {
        emitter.asm.site(SiteKind::ObjectPatch { object, narrow: true });
        emitter.asm.store_immediate(Dword, to, 0);
    } else {
        emitter.store_location(size, to, value);
    }
}

/// Uses the scratch register.
pub fn atomic(emitter: &mut Emitter, atomic: Atomic, access: Access, allocated: &AllocatedNode) {
    let size = emitter.asm.reference_size();
    emitter.asm.compressed(RAX, RAX);
    let new = emitter.asm.compressed(allocated.register(access.operands()), SCRATCH);
    emitter.update(atomic, size, address(access, allocated), new);
    if atomic != Atomic::CompareAndSet {
        emitter.asm.decompress(RAX);
    }
}
