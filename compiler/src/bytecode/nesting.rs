//! Orders bytecode blocks and finds their loops, by taking strongly connected components apart from the outside in.
//!
//! A loop with a side entry, which an OSR entry into an inner loop makes of every outer one, gets a copy of the way
//! from that entry to its header. So the IR is always reducible.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::blocks::{BlockMap, BytecodeBlock};
use crate::job::Refusal;

const MAX_LOOP_DEPTH: usize = 64;
const MAX_COPIED_BLOCKS: usize = 20_000;

impl BlockMap {
    /// Fills in [`BlockMap::order`], and the body of each loop.
    pub(super) fn order_from(&mut self, entry: usize) -> Result<(), Refusal> {
        let count = self.blocks.len();
        let leads_only_forwards = |block: usize| self.blocks[block].successors.iter().all(|&next| next > block);
        if (0..count).all(leads_only_forwards) {
            self.order = (entry..count).collect();
            return Ok(());
        }
        // Of a loop's blocks, the one that the method's own entry reaches first is its header, or names a better one.
        let mut rank = vec![usize::MAX; count];
        for (position, block) in self.postorder(0, |_| true).into_iter().rev().enumerate() {
            rank[block] = position;
        }
        // A block before the entry, so that the entry may be in a loop like any other.
        let start = count;
        self.blocks.push(BytecodeBlock { successors: smallvec![entry], ..self.blocks[entry].clone() });
        rank.push(0);

        let mut nester = Nester { limit: count + MAX_COPIED_BLOCKS, map: self, rank };
        nester.arrange(start, (0..count).collect(), 0)?;

        // That block is the first in the order, and has done its job.
        self.order.remove(0);
        for body in self.blocks.iter_mut().filter_map(|block| block.loop_body.as_mut()) {
            *body = body.start - 1..body.end - 1;
        }
        Ok(())
    }

    fn postorder(&self, start: usize, allowed: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut seen = FxHashSet::from_iter([start]);
        let mut stack = vec![(start, self.blocks[start].successors.iter().rev())];
        let mut order = Vec::new();
        while let Some((block, successors)) = stack.last_mut() {
            match successors.find(|&&next| allowed(next) && seen.insert(next)) {
                Some(&next) => stack.push((next, self.blocks[next].successors.iter().rev())),
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order
    }
}

struct Nester<'a> {
    map: &'a mut BlockMap,
    /// Of each block, in reverse postorder. A copy has that of its original.
    rank: Vec<usize>,
    /// On the number of blocks.
    limit: usize,
}

impl Nester<'_> {
    /// Appends `head` and the rest of its region to the order.
    fn arrange(&mut self, head: usize, mut rest: FxHashSet<usize>, depth: usize) -> Result<(), Refusal> {
        if depth > MAX_LOOP_DEPTH {
            return Err(Refusal::new("too_large", format!("loops nest deeper than {MAX_LOOP_DEPTH}")));
        }
        let mut components = self.components(head, &rest);
        while let Some(copies) = self.remove_side_entries(&components) {
            if self.map.blocks.len() > self.limit {
                return Err(Refusal::new("too_large", "its irreducible loops need too many copies"));
            }
            rest.extend(copies);
            components = self.components(head, &rest);
        }
        for component in components {
            let first = component[0];
            let is_cycle = component.len() > 1 || self.map.blocks[first].successors.contains(&first);
            if first == head || !is_cycle {
                self.map.order.push(first);
            } else {
                let start = self.map.order.len();
                self.arrange(first, component[1..].iter().copied().collect(), depth + 1)?;
                self.map.blocks[first].loop_body = Some(start..self.map.order.len());
            }
        }
        Ok(())
    }

    /// In topological order, each with its header first. Edges to `head` do not count. This is Kosaraju's method.
    fn components(&self, head: usize, rest: &FxHashSet<usize>) -> Vec<Vec<usize>> {
        let postorder = self.map.postorder(head, |block| rest.contains(&block));
        let mut predecessors = FxHashMap::<usize, Vec<usize>>::default();
        for &block in &postorder {
            for &successor in &self.map.blocks[block].successors {
                if rest.contains(&successor) {
                    predecessors.entry(successor).or_default().push(block);
                }
            }
        }
        let mut assigned = FxHashSet::default();
        let mut components = Vec::new();
        for &root in postorder.iter().rev() {
            if !assigned.insert(root) {
                continue;
            }
            let mut component = vec![root];
            let mut next = 0;
            while next < component.len() {
                for predecessor in predecessors.remove(&component[next]).unwrap_or_default() {
                    if assigned.insert(predecessor) {
                        component.push(predecessor);
                    }
                }
                next += 1;
            }
            self.put_header_first(&mut component);
            components.push(component);
        }
        components
    }

    fn put_header_first(&self, component: &mut [usize]) {
        let blocks = &self.map.blocks;
        component.sort_unstable_by_key(|&block| (self.rank[block], block));
        if let Some(bci) = blocks[component[0]].better_header
            && let Some(better) = component.iter().position(|&block| blocks[block].bci == bci)
        {
            component.swap(0, better);
        }
    }

    /// Mends the first component that is entered elsewhere than at its header, and returns the new blocks.
    fn remove_side_entries(&mut self, components: &[Vec<usize>]) -> Option<Range<usize>> {
        // The component of each block that is no header.
        let mut owners = FxHashMap::default();
        for (index, component) in components.iter().enumerate() {
            for &block in &component[1..] {
                owners.insert(block, index);
            }
        }
        let entered = self.entered_from_the_side(components, &owners)?;
        let first_copy = self.map.blocks.len();
        let mut copies = FxHashMap::default();
        // Only earlier components can lead there. Their edges go to copies, and so do the edges of those.
        let mut work = components[..entered].concat();
        while let Some(block) = work.pop() {
            for position in 0..self.map.blocks[block].successors.len() {
                let successor = self.map.blocks[block].successors[position];
                if owners.get(&successor) != Some(&entered) {
                    continue;
                }
                let copy = *copies.entry(successor).or_insert_with(|| {
                    let copy = self.copy_block(successor);
                    work.push(copy);
                    copy
                });
                self.map.blocks[block].successors[position] = copy;
            }
        }
        Some(first_copy..self.map.blocks.len())
    }

    fn entered_from_the_side(&self, components: &[Vec<usize>], owners: &FxHashMap<usize, usize>) -> Option<usize> {
        for (index, component) in components.iter().enumerate() {
            for successor in component.iter().flat_map(|&block| &self.map.blocks[block].successors) {
                if let Some(&owner) = owners.get(successor)
                    && owner != index
                {
                    return Some(owner);
                }
            }
        }
        None
    }

    fn copy_block(&mut self, block: usize) -> usize {
        self.map.blocks.push(self.map.blocks[block].clone());
        self.rank.push(self.rank[block]);
        self.map.blocks.len() - 1
    }
}
