//! Visits a method's blocks in order, merges the paths that reach each, and opens and closes its loops.

use std::ops::Range;

use super::{Frame, Parser};
use crate::builder::Edge;
use crate::bytecode::Instruction;
use crate::ir::{Args, Block, Op, Reason, Trap, Ty, Value};

/// One way to the start of a block.
pub struct Path {
    pub edge: Edge,
    pub frame: Frame,
}

/// A loop whose back edges are still to come.
pub struct OpenLoop {
    block: usize,
    header: Block,
    /// Where it ends in the order of the blocks.
    end: usize,
    /// The locals that have a phi. Each value on the stack has one too, after those.
    locals: Vec<usize>,
    stack: Vec<Option<Ty>>,
    locks: Vec<Value>,
}

impl Parser<'_> {
    /// Parses the scope's method from the current path and frame, into its lists of returns and throws.
    pub fn walk(&mut self) {
        let method = self.scope.method.clone();
        let order = &method.analysis.blocks.order;
        if let Some(path) = self.leave() {
            self.scope.incoming[order[0]].push(path);
        }
        for (position, &block) in order.iter().enumerate() {
            if self.build.graph.nodes.len() > self.options.node_budget as usize {
                self.refuse("too_large", format!("it needs more than {} nodes", self.options.node_budget));
            }
            let mut paths = std::mem::take(&mut self.scope.incoming[block]);
            if paths.len() > 1 && self.is_threaded(block) {
                paths = self.thread(block, paths);
            }
            if !paths.is_empty() && self.refusal.is_none() {
                self.merge(block, paths);
                if let Some(body) = &method.analysis.blocks.blocks[block].loop_body {
                    self.open_loop(block, body.clone());
                }
                self.parse_block(block);
            }
            while let Some(finished) = self.scope.loops.pop_if(|open| open.end == position + 1) {
                self.build.finish_loop(finished.header);
            }
        }
    }

    fn leave(&mut self) -> Option<Path> {
        Some(Path { edge: self.build.leave()?, frame: self.scope.frame.clone() })
    }

    fn resume(&mut self, path: Path) {
        self.build.resume(path.edge);
        self.scope.frame = path.frame;
    }

    fn parse_block(&mut self, block: usize) {
        let method = self.scope.method.clone();
        self.scope.block = block;
        for index in method.analysis.blocks.blocks[block].instructions.clone() {
            self.scope.instruction = index;
            self.scope.popped.clear();
            self.parse_instruction(&method.analysis.instructions[index].instruction);
            if self.build.is_dead() {
                return;
            }
        }
        self.jump(method.bci_after(block));
    }

    /// A block that only tests or returns the top of the stack may be parsed for each path apart.
    pub fn is_threaded(&self, block: usize) -> bool {
        let analysis = &self.scope.method.analysis;
        let block = &analysis.blocks.blocks[block];
        let first = &analysis.instructions[block.instructions.start].instruction;
        block.loop_body.is_none() && matches!(first, Instruction::If { with_zero: true, .. } | Instruction::Return(_))
    }

    /// Parses the block for the paths that gain by it, and returns the others.
    fn thread(&mut self, block: usize, paths: Vec<Path>) -> Vec<Path> {
        let mut others = Vec::new();
        for path in paths {
            self.resume(path);
            if self.gains_by_threading(block) {
                self.parse_block(block);
            } else {
                others.extend(self.leave());
            }
        }
        others
    }

    /// A return always does. A test does if this path decides it, or makes it a test of what the value came from.
    fn gains_by_threading(&mut self, block: usize) -> bool {
        let method = &self.scope.method;
        let first = &method.analysis.instructions[method.first_instruction(block)];
        let Instruction::If { ty, relation, .. } = first.instruction else { return true };
        let Some(&Some(top)) = self.scope.frame.stack.last() else { return false };
        let zero = self.build.zero(ty);
        matches!(self.build.graph[top].op, Op::Holds(_)) || self.build.decide(relation.between(top, zero)).is_some()
    }

    fn merge(&mut self, block: usize, paths: Vec<Path>) {
        let mut edges = Vec::with_capacity(paths.len());
        let mut frames = Vec::with_capacity(paths.len());
        for path in paths {
            edges.push(path.edge);
            frames.push(path.frame);
        }
        self.build.merge(edges);
        self.scope.frame = if frames.len() == 1 { frames.remove(0) } else { self.merge_frames(block, &frames) };
    }

    fn merge_frames(&mut self, block: usize, frames: &[Frame]) -> Frame {
        let start = self.scope.method.first_instruction(block);
        let mut merged = frames[0].clone();
        for (local, slot) in merged.locals.iter_mut().enumerate() {
            let incoming = frames.iter().map(|frame| frame.locals[local]);
            *slot = if self.keeps_local(start, local) { self.merge_slot(incoming) } else { None };
        }
        for (depth, slot) in merged.stack.iter_mut().enumerate() {
            *slot = self.merge_slot(frames.iter().map(|frame| frame.stack[depth]));
        }
        for (depth, owner) in merged.locks.iter_mut().enumerate() {
            let owners: Args = frames.iter().map(|frame| frame.locks[depth]).collect();
            *owner = self.build.phi(&owners);
        }
        merged
    }

    /// A slot that is empty on some path, or has different types, is one that verified code does not read.
    fn merge_slot(&mut self, slots: impl Iterator<Item = Option<Value>>) -> Option<Value> {
        let values: Args = slots.collect::<Option<_>>()?;
        let ty = self.build.ty(values[0]);
        if values.iter().any(|&value| self.build.ty(value) != ty) {
            return None;
        }
        Some(self.build.phi(&values))
    }

    /// `body` is the loop's part of the order of the blocks.
    fn open_loop(&mut self, block: usize, body: Range<usize>) {
        let method = self.scope.method.clone();
        let analysis = &method.analysis;
        let start = method.first_instruction(block);
        let state = self.state_at(start);
        let site = method.site.at(analysis.instructions[start].bci);
        self.build.append(Op::LoopEntry(site), Ty::Void, &[], Some(state));
        // What the loop writes is not known until it has been parsed.
        let header = self.build.open_loop(|_| true);

        let assigned = self.locals_assigned_in(body.clone());
        let mut frame = std::mem::take(&mut self.scope.frame);
        let mut locals = Vec::new();
        for (local, slot) in frame.locals.iter_mut().enumerate() {
            if !assigned[local] {
                continue;
            }
            let is_kept = analysis.liveness.is_live(start, local) || analysis.local_types.at(start, local).is_some();
            if let Some(value) = slot.take()
                && is_kept
            {
                *slot = Some(self.build.open_phi(&[value]));
                locals.push(local);
            }
        }
        for value in frame.stack.iter_mut().flatten() {
            *value = self.build.open_phi(&[*value]);
        }
        let stack = self.types_on(&frame.stack);
        self.scope.loops.push(OpenLoop { block, header, end: body.end, locals, stack, locks: frame.locks.clone() });
        self.scope.frame = frame;
    }

    fn locals_assigned_in(&self, body: Range<usize>) -> Vec<bool> {
        let analysis = &self.scope.method.analysis;
        let mut assigned = vec![false; self.scope.frame.locals.len()];
        for &block in &analysis.blocks.order[body] {
            for located in &analysis.instructions[analysis.blocks.blocks[block].instructions.clone()] {
                match located.instruction {
                    Instruction::Store(ty, local) => assigned[local.into()..][..ty.kind().slots()].fill(true),
                    Instruction::Increment(local, _) => assigned[usize::from(local)] = true,
                    _ => {}
                }
            }
        }
        assigned
    }

    /// Ends the path by going to a successor of the current block. The frame stays as it is.
    pub fn jump(&mut self, bci: u32) {
        if self.build.is_dead() {
            return;
        }
        let target = self.scope.method.analysis.blocks.successor(self.scope.block, bci);
        match self.scope.loops.iter().position(|open| open.block == target) {
            Some(depth) => self.jump_back(depth),
            None => {
                let path = self.leave();
                self.scope.incoming[target].extend(path);
            }
        }
    }

    fn types_on(&self, stack: &[Option<Value>]) -> Vec<Option<Ty>> {
        stack.iter().map(|slot| slot.map(|value| self.build.ty(value))).collect()
    }

    /// `depth` says to which of the open loops.
    fn jump_back(&mut self, depth: usize) {
        // A stack map may let a slot that nothing reads change its type.
        let fits_phis = self.types_on(&self.scope.frame.stack) == self.scope.loops[depth].stack;
        if !self.build.flow.polled || !fits_phis {
            let start = self.scope.method.first_instruction(self.scope.loops[depth].block);
            let state = self.state_at(start);
            if self.build.graph[state].repeats_throw || !fits_phis {
                self.build.trap(Trap::every_time(Reason::Constraint), state);
                return;
            }
            self.build.append(Op::Poll, Ty::Void, &[], Some(state));
        }
        let open = &self.scope.loops[depth];
        let frame = &self.scope.frame;
        if open.locks != frame.locks {
            self.refuse("unbalanced_monitors", "a loop swaps the object that it holds locked");
            return;
        }
        let mut values = Vec::new();
        for &local in &open.locals {
            values.push(frame.locals[local].expect("a kept local has a value"));
        }
        values.extend(frame.stack.iter().flatten());
        self.build.close_loop(open.header, &values);
    }
}
