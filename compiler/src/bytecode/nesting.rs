//! Orders bytecode blocks and finds their loops, by taking strongly connected components apart from the outside in.
//!
//! A loop with a side entry, which an OSR entry into an inner loop makes of every outer one, gets a copy of the way
//! from that entry to its header. So the IR is always reducible.

use rustc_hash::{FxHashMap, FxHashSet};

use super::BlockMap;
use crate::job::Refusal;

const MAX_LOOP_DEPTH: usize = 64;
const MAX_COPIED_BLOCKS: usize = 20_000;

impl BlockMap {
    pub(super) fn order_from(&mut self, entry: usize) -> Result<(), Refusal> {
        let count = self.blocks.len();
        let only_forwards = |(index, block): (usize, &super::blocks::BytecodeBlock)| {
            block.successors.iter().all(|&successor| successor > index)
        };
        if self.blocks.iter().enumerate().all(only_forwards) {
            self.order = (entry..count).collect();
            return Ok(());
        }
        // Of a loop's blocks, the one that the method's own entry reaches first is its header, or names a better one.
        let mut rank = vec![usize::MAX; count];
        for (position, block) in self.postorder(0, |_| true).into_iter().rev().enumerate() {
            rank[block] = position;
        }
        // A block before the entry, so that the entry may be in a loop like any other.
        let mut start = self.blocks[entry].clone();
        start.successors = [entry].into_iter().collect();
        self.blocks.push(start);
        rank.push(0);
        let mut nester = Nester { limit: count + MAX_COPIED_BLOCKS, map: self, rank };
        nester.arrange(count, (0..count).collect(), 0)?;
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
    rank: Vec<usize>,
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
            if first == head || component.len() == 1 && !self.map.blocks[first].successors.contains(&first) {
                self.map.order.push(first);
            } else {
                let start = self.map.order.len();
                self.arrange(first, component[1..].iter().copied().collect(), depth + 1)?;
                self.map.blocks[first].loop_body = Some(start..self.map.order.len());
            }
        }
        Ok(())
    }

    /// In topological order, each with its header first. Edges to `head` do not count.
    fn components(&self, head: usize, rest: &FxHashSet<usize>) -> Vec<Vec<usize>> {
        let postorder = self.map.postorder(head, |block| rest.contains(&block));
        let mut predecessors = FxHashMap::<usize, Vec<usize>>::default();
        for &block in &postorder {
            for &successor in self.map.blocks[block].successors.iter().filter(|&next| rest.contains(next)) {
                predecessors.entry(successor).or_default().push(block);
            }
        }
        let (blocks, mut allocated) = (&self.map.blocks, FxHashSet::default());
        let mut components = Vec::new();
        for &root in postorder.iter().rev() {
            if !allocated.insert(root) {
                continue;
            }
            let mut component = vec![root];
            let mut next = 0;
            while let Some(block) = component.get(next) {
                let found = predecessors.remove(block).unwrap_or_default();
                component.extend(found.into_iter().filter(|&predecessor| allocated.insert(predecessor)));
                next += 1;
            }
            component.sort_unstable_by_key(|&block| (self.rank[block], block));
            let is_better = |&block: &usize| Some(blocks[block].bci) == blocks[component[0]].better_header;
            let header = component.iter().position(is_better).unwrap_or(0);
            component.swap(0, header);
            components.push(component);
        }
        components
    }

    /// Mends the first component that is entered elsewhere than at its header, and returns the new blocks.
    fn remove_side_entries(&mut self, components: &[Vec<usize>]) -> Option<std::ops::Range<usize>> {
        let mut inner = FxHashMap::default();
        for (index, component) in components.iter().enumerate() {
            inner.extend(component[1..].iter().map(|&block| (block, index)));
        }
        let entered = components.iter().enumerate().find_map(|(index, component)| {
            let mut successors = component.iter().flat_map(|&block| &self.map.blocks[block].successors);
            successors.find_map(|successor| inner.get(successor).copied().filter(|&other| other != index))
        })?;
        let first_copy = self.map.blocks.len();
        let mut copies = FxHashMap::default();
        let mut redirect: Vec<usize> = components[..entered].iter().flatten().copied().collect();
        while let Some(block) = redirect.pop() {
            for position in 0..self.map.blocks[block].successors.len() {
                let successor = self.map.blocks[block].successors[position];
                if inner.get(&successor) == Some(&entered) {
                    let copy = *copies.entry(successor).or_insert_with(|| {
                        redirect.push(self.map.blocks.len());
                        self.map.blocks.push(self.map.blocks[successor].clone());
                        self.rank.push(self.rank[successor]);
                        self.map.blocks.len() - 1
                    });
                    self.map.blocks[block].successors[position] = copy;
                }
            }
        }
        Some(first_copy..self.map.blocks.len())
    }
}
