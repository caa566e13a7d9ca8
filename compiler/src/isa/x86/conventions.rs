//! The calling conventions: HotSpot's for Java methods, and System V's for C functions.

use smallvec::SmallVec;

use super::registers::*;
use crate::backend::regalloc::{Register, Registers};
use crate::code::Place;
use crate::ir::{Dispatch, Graph, Node, Op, Ty};

pub const JAVA_ARGUMENTS: [Register; 6] = [RSI, RDX, RCX, R8, R9, RDI];
const C_ARGUMENTS: [Register; 6] = [RDI, RSI, RDX, RCX, R8, R9];
const FLOAT_ARGUMENTS: u8 = 8;
/// Where a callee that was found in a table, or its adapter, expects the method.
pub const METHOD: Register = RBX;
pub const STACK_ARGUMENT_BYTES: u32 = 8;

/// What a C function may change.
pub const C_VOLATILE: Registers = ALL_REGISTERS & !set_of(&[RBX, RSP, RBP, HEAP_BASE, R13, R14, THREAD]);

pub fn result_register(ty: Ty) -> Register {
    if ty.is_float() { XMM0 } else { RAX }
}

/// A place on the stack is an offset from the caller's rsp.
pub type Places = SmallVec<[Place; 8]>;

/// Where each argument of a call node goes.
pub fn call_arguments(graph: &Graph, node: &Node) -> Places {
    let types = node.args.iter().map(|&argument| graph[argument].ty);
    match node.op {
        Op::Call(call) if call.dispatch == Dispatch::Found => {
            let mut places = assign_arguments(types.take(node.args.len() - 1), JAVA_ARGUMENTS);
            places.push(Place::Register(METHOD.0));
            places
        }
        Op::Call(_) => assign_arguments(types, JAVA_ARGUMENTS),
        _ => assign_arguments(types, C_ARGUMENTS),
    }
}

pub fn assign_arguments(types: impl Iterator<Item = Ty>, general: [Register; 6]) -> Places {
    let mut general = general.into_iter();
    let mut floats = (0..FLOAT_ARGUMENTS).map(|index| Register(XMM0.0 + index));
    let mut offset = 0;
    let mut places = Places::new();
    for ty in types {
        let register = if ty.is_float() { floats.next() } else { general.next() };
        if let Some(register) = register {
            places.push(Place::Register(register.0));
        } else {
            places.push(Place::Stack(offset));
            offset += STACK_ARGUMENT_BYTES;
        }
    }
    places
}
