//! The type that each local has on all paths, for a debugger, which may ask for those that no bytecode reads again.

use rustc_hash::FxHashMap;

use super::{BlockMap, Instruction, Located};
use crate::facts::{Bytecode, Kind};
use crate::ir::Ty;

const MAX_CELLS: usize = 1 << 22;

type Types = Vec<Option<Ty>>;

/// By the first instruction of each block.
#[derive(Default)]
pub struct LocalTypes(FxHashMap<usize, Types>);

impl LocalTypes {
    /// Knows nothing of a huge method.
    pub(super) fn new(instructions: &[Located], map: &BlockMap, bytecode: &Bytecode, arguments: &[Kind]) -> Self {
        let mut known = Self::default();
        let mut at_entry: Types = vec![None; bytecode.max_locals.into()];
        if at_entry.len() * instructions.len() > MAX_CELLS {
            return known;
        }
        let mut next = 0;
        for &kind in arguments {
            store(&mut at_entry, next, Ty::of(kind));
            next += kind.slots();
        }
        known.narrow(0, &at_entry);
        let mut work = vec![0];
        while let Some(index) = work.pop() {
            let block = &map.blocks[index];
            let mut types = known.0[&block.instructions.start].clone();
            known.flow_to(map, &block.handlers, &types, &mut work);
            for located in &instructions[block.instructions.clone()] {
                if let Instruction::Store(ty, local) = located.instruction {
                    store(&mut types, local.into(), ty);
                    known.flow_to(map, &block.handlers, &types, &mut work);
                }
            }
            known.flow_to(map, &block.successors, &types, &mut work);
        }
        known
    }

    /// Adds the blocks that this changes to the work.
    fn flow_to(&mut self, map: &BlockMap, blocks: &[usize], types: &Types, work: &mut Vec<usize>) {
        for &block in blocks {
            if self.narrow(map.blocks[block].instructions.start, types) {
                work.push(block);
            }
        }
    }

    /// Returns whether that changed anything.
    fn narrow(&mut self, start: usize, incoming: &Types) -> bool {
        let Some(types) = self.0.get_mut(&start) else {
            self.0.insert(start, incoming.clone());
            return true;
        };
        let mut has_changed = false;
        for (ty, other) in types.iter_mut().zip(incoming) {
            if ty.is_some() && ty != other {
                *ty = None;
                has_changed = true;
            }
        }
        has_changed
    }

    pub fn at(&self, first_instruction: usize, local: usize) -> Option<Ty> {
        self.0.get(&first_instruction)?[local]
    }
}

fn store(types: &mut Types, local: usize, ty: Ty) {
    if local > 0 && types[local - 1].is_some_and(|before| before.kind().slots() == 2) {
        types[local - 1] = None;
    }
    types[local..][..ty.kind().slots()].fill(None);
    types[local] = Some(ty);
}
