//! Java bytecode: its instructions, and what can be learnt of a method before it is parsed.

mod blocks;
mod decode;
mod liveness;
mod monitors;
mod nesting;

pub use blocks::BlockMap;
pub use decode::*;
pub use liveness::Liveness;

use crate::Refusal;
use crate::facts::{Bytecode, Handler};

/// A decoded method with its analyses.
pub struct Analysis {
    pub instructions: Vec<Located>,
    pub blocks: BlockMap,
    pub liveness: Liveness,
    /// The monitors that bytecodes hold at the entry, which for an OSR entry may be some.
    pub entry_locks: usize,
}

impl Analysis {
    pub fn new(bytecode: &Bytecode, entry_bci: u32) -> Result<Self, Refusal> {
        let instructions = decode(&bytecode.code)?;
        let mut blocks = BlockMap::new(&instructions, &bytecode.handlers)?;
        let liveness = Liveness::new(&instructions, &blocks, bytecode)?;
        let entry = blocks.starting_at(entry_bci)?;
        let entry_locks = monitors::depths(&instructions, &blocks)?[entry];
        blocks.order_from(entry)?;
        Ok(Self { instructions, blocks, liveness, entry_locks })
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
