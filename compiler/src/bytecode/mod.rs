//! Java bytecode: its instructions, and what can be learnt of a method before it is parsed.

mod blocks;
mod decode;
mod handlers;
mod liveness;
mod local_types;
mod monitors;
mod nesting;
mod rotation;
mod stack;
mod subroutines;

pub use blocks::BlockMap;
pub use decode::*;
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
        let mut instructions = decode(&bytecode.code)?;
        let mut blocks = BlockMap::new(&instructions, &bytecode.handlers, options.enables(Pass::Rotate))?;
        let entry = blocks.starting_at(osr_bci.unwrap_or(0))?;
        let has_subroutines = instructions.iter().any(|located| located.instruction.is_jsr_or_ret());
        if has_subroutines && !blocks.expand_subroutines(&mut instructions)?[entry] {
            return Err(Refusal::new("osr_entry", "the loop is in a subroutine"));
        }
        let liveness = Liveness::new(&instructions, &blocks, bytecode)?;
        let entry_locks = monitors::depths(&instructions, &blocks)?[entry];
        if osr_bci.is_some() {
            monitors::check_entry(&instructions, &blocks, &bytecode.handlers, entry, entry_locks)?;
        }
        // A return address would pass for a reference.
        let arguments = arguments.filter(|_| !has_subroutines);
        let local_types = arguments.map(|kinds| LocalTypes::new(&instructions, &blocks, bytecode, kinds));
        blocks.order_from(entry)?;
        let analysis =
            Self { instructions, blocks, liveness, local_types: local_types.unwrap_or_default(), entry_locks };
        let mut locals = 0..usize::from(bytecode.max_locals);
        if osr_bci.is_some() && has_subroutines && locals.any(|local| analysis.may_be_stale(entry, local)) {
            return Err(Refusal::new("osr_entry", "the collector may have skipped a local that a handler reads"));
        }
        Ok(analysis)
    }
}

/// The handlers that an exception at `bci` is matched against, in order.
pub fn handlers_at(handlers: &[Handler], bci: u32) -> impl Iterator<Item = &Handler> {
    let mut caught_all = false;
    handlers
        .iter()
        .filter(move |handler| (u32::from(handler.start)..u32::from(handler.end)).contains(&bci))
        .take_while(move |handler| !std::mem::replace(&mut caught_all, handler.catch_type == 0))
}

fn malformed(detail: impl Into<String>) -> Refusal {
    Refusal::new("malformed_bytecode", detail)
}
