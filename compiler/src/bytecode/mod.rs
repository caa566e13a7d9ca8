//! Java bytecode: its instructions, and what can be learnt of a method before it is parsed.

mod blocks;
mod decode;
mod handlers;
mod instruction;
mod liveness;
mod local_types;
mod monitors;
mod nesting;
pub mod opcode;
mod rotation;
mod stack;
mod subroutines;

pub use blocks::BlockMap;
use decode::decode;
pub use instruction::*;
pub use liveness::Liveness;
pub use local_types::LocalTypes;

use crate::facts::{Bytecode, Handler, Kind};
use crate::job::{Options, Pass, Refusal};

/// A decoded method with its analyses.
pub struct Analysis {
    pub instructions: Vec<Located>,
    pub blocks: BlockMap,
    pub liveness: Liveness,
    /// Empty unless the method keeps its dead locals.
    pub local_types: LocalTypes,
    /// The monitors that bytecodes hold at the entry, which for an OSR entry may be some.
    pub entry_locks: usize,
}

impl Analysis {
    /// The kinds of the arguments are needed only if the method keeps its dead locals.
    pub fn new(
        bytecode: &Bytecode,
        osr_bci: Option<u32>,
        arguments: Option<&[Kind]>,
        options: &Options,
    ) -> Result<Self, Refusal> {
        let is_osr = osr_bci.is_some();
        let mut instructions = decode(&bytecode.code)?;
        let mut blocks = BlockMap::new(&instructions, &bytecode.handlers, options.enables(Pass::Rotate))?;
        let entry = blocks.starting_at(osr_bci.unwrap_or(0))?;
        let has_subroutines = has_subroutines(&instructions);
        if has_subroutines {
            let runs_outside_subroutines = blocks.expand_subroutines(&mut instructions)?;
            if !runs_outside_subroutines[entry] {
                return Err(Refusal::new("osr_entry", "the loop is in a subroutine"));
            }
        }
        let liveness = Liveness::new(&instructions, &blocks, bytecode)?;
        let entry_locks = monitors::depths(&instructions, &blocks)?[entry];
        if is_osr {
            monitors::check_entry(&instructions, &blocks, &bytecode.handlers, entry, entry_locks)?;
        }
        let local_types = match arguments {
            // A return address would pass for a reference.
            Some(kinds) if !has_subroutines => LocalTypes::new(&instructions, &blocks, bytecode, kinds),
            _ => LocalTypes::default(),
        };
        blocks.order_from(entry)?;

        let analysis = Self { instructions, blocks, liveness, local_types, entry_locks };
        let mut locals = 0..usize::from(bytecode.max_locals);
        if is_osr && has_subroutines && locals.any(|local| analysis.may_be_stale(entry, local)) {
            return Err(Refusal::new("osr_entry", "the collector may have skipped a local that a handler reads"));
        }
        Ok(analysis)
    }
}

fn has_subroutines(instructions: &[Located]) -> bool {
    instructions.iter().any(|located| located.instruction.is_jsr_or_ret())
}

/// The handlers that an exception at `bci` is matched against, in order. None comes after one that catches everything.
pub fn handlers_at(handlers: &[Handler], bci: u32) -> impl Iterator<Item = &Handler> {
    let covers = move |handler: &Handler| (u32::from(handler.start)..u32::from(handler.end)).contains(&bci);
    let catch_all = handlers.iter().position(|handler| covers(handler) && handler.catch_type == 0);
    let end = catch_all.map_or(handlers.len(), |index| index + 1);
    handlers[..end].iter().filter(move |handler| covers(handler))
}

fn malformed(detail: impl Into<String>) -> Refusal {
    Refusal::new("malformed_bytecode", detail)
}
