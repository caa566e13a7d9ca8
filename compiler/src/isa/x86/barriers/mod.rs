//! Every access of a reference, with a file for each collector. An access and its barriers are one node, so no safepoint
//! can come between them.

mod card_table;
mod g1;
mod plain;

use super::assembler::*;
use super::emit::memory::address;
use super::registers::*;
use super::stubs::StubWriter;
use super::{Constrainer, Emitter};
use crate::backend::gc::{Purpose, WriteBarriers};
use crate::backend::regalloc::{AllocatedNode, Register};
use crate::backend::stubs::StubKind;
use crate::facts::{Collector, VmDescription};
use crate::ir::{Access, Atomic};

#[derive(Clone, Copy)]
pub struct ReferenceLoad {
    pub access: Access,
    pub purpose: Purpose,
    /// It may be the scratch register, or a part of the address.
    pub to: Register,
    pub from: Memory,
}

/// A collector's constraints, code and stubs.
pub trait BarrierSet {
    /// The first instruction reads the memory.
    fn load(&self, emitter: &mut Emitter, load: ReferenceLoad);

    /// So far the address is in registers, and the value in one or a constant.
    fn constrain_store(&self, constrainer: &mut Constrainer, access: Access, barriers: WriteBarriers);

    fn store(&self, emitter: &mut Emitter, access: Access, barriers: WriteBarriers, allocated: &AllocatedNode);

    /// So far the constraints are those for a number.
    fn constrain_atomic(&self, constrainer: &mut Constrainer);

    /// rax has the expected value, or without one the new value, and gets the result.
    fn atomic(&self, emitter: &mut Emitter, atomic: Atomic, access: Access, allocated: &AllocatedNode);

    /// Writes nothing for another collector's.
    fn write_stub(&self, writer: &mut StubWriter, kind: StubKind);
}

pub fn barrier_set(vm: &VmDescription) -> &'static dyn BarrierSet {
    match vm.heap.collector {
        Collector::CardTable => &card_table::CardTable,
        Collector::G1 => &g1::G1,
    }
}
