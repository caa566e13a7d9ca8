//! Checks an allocation by tracking which values each register and slot holds. Every argument and every value of a
//! frame state must be where the allocation says. A safepoint spoils each reference that its oop map leaves out, and
//! the map may list nothing but references.

use std::ops::Range;

use super::*;
use crate::ir::{Block, Op};

/// A register or a slot.
type Cell = u32;

fn register_cell(register: Register) -> Cell {
    register.0.into()
}

fn slot_cell(slot: Slot) -> Cell {
    match slot {
        Slot::Spill(index) => Registers::BITS + 2 * index,
        Slot::Incoming(offset) => Registers::BITS + 2 * offset + 1,
    }
}

/// Sorted. After an edge a cell holds both a phi and its argument.
#[derive(Clone, Default)]
struct Contents(Vec<(Cell, Value)>);

impl Contents {
    fn range(&self, cell: Cell) -> Range<usize> {
        let start = self.0.partition_point(|held| held.0 < cell);
        start..start + self.0[start..].iter().take_while(|held| held.0 == cell).count()
    }

    fn of(&self, cell: Cell) -> impl Iterator<Item = Value> {
        self.0[self.range(cell)].iter().map(|held| held.1)
    }

    /// The values are sorted.
    fn set(&mut self, cell: Cell, values: &[Value]) {
        self.0.splice(self.range(cell), values.iter().map(|&value| (cell, value)));
    }

    /// Returns whether anything was lost.
    fn intersect(&mut self, other: &Self) -> bool {
        let (before, mut others) = (self.0.len(), other.0.iter().peekable());
        self.0.retain(|held| {
            while others.next_if(|other| *other < held).is_some() {}
            others.peek() == Some(&held)
        });
        self.0.len() < before
    }
}

struct Checker<'a> {
    graph: &'a Graph,
    all_constraints: &'a [Constraints],
    allocation: &'a Allocation,
    contents: Contents,
}

pub fn check(graph: &Graph, cfg: &Cfg, all_constraints: &[Constraints], allocation: &Allocation) -> Result<(), String> {
    let mut at_start: Vec<Option<Contents>> = vec![None; graph.blocks.len()];
    at_start[Block::ENTRY.index()] = Some(Contents::default());
    let mut header_changed = true;
    while std::mem::take(&mut header_changed) {
        for &block in &cfg.order {
            let contents = at_start[block.index()].clone().unwrap_or_default();
            let mut checker = Checker { graph, all_constraints, allocation, contents };
            allocation.steps[block.index()]
                .iter()
                .try_for_each(|step| checker.step(step))
                .map_err(|fault| format!("{block:?}: {fault}"))?;
            for successor in graph.successors(block) {
                let arriving = checker.on_edge(block, successor);
                let known = at_start[successor.index()].get_or_insert_with(|| arriving.clone());
                header_changed |= known.intersect(&arriving) && cfg.is_back_edge(block, successor);
            }
        }
    }
    Ok(())
}

impl Checker<'_> {
    fn cell(&self, location: Location) -> Result<Cell, String> {
        match location {
            Location::Register(register) => Ok(register_cell(register)),
            Location::Slot(value) => {
                self.allocation.slots[value.index()].map(slot_cell).ok_or_else(|| format!("{value:?} has no slot"))
            }
            Location::Constant(value) => Err(format!("{value:?} is not a place")),
        }
    }

    fn read(&self, location: Location) -> Result<SmallVec<[Value; 4]>, String> {
        match location {
            Location::Constant(value) => Ok(smallvec::smallvec![value]),
            _ => Ok(self.contents.of(self.cell(location)?).collect()),
        }
    }

    fn expect(&self, value: Value, location: Location, user: Value) -> Result<(), String> {
        let is_there = self.read(location)?.contains(&value);
        is_there.then_some(()).ok_or_else(|| format!("{user:?} does not find {value:?} in {location:?}"))
    }

    fn shuffle(&mut self, moves: &[Move]) -> Result<(), String> {
        let moved = moves
            .iter()
            .map(|one| Ok((self.cell(one.to)?, self.read(one.from)?)))
            .collect::<Result<Vec<_>, String>>()?;
        moved.iter().for_each(|(cell, values)| self.contents.set(*cell, values));
        Ok(())
    }

    fn step(&mut self, step: &Step) -> Result<(), String> {
        match *step {
            Step::Move(one) => self.shuffle(&[one]),
            Step::Spill(value, held) => {
                self.shuffle(&[Move { to: Location::Slot(value), from: Location::Register(held), ty: Ty::Void }])
            }
            Step::Shuffle(ref moves) => self.shuffle(moves),
            Step::Node(ref allocated) => self.node(allocated),
        }
    }

    fn node(&mut self, allocated: &AllocatedNode) -> Result<(), String> {
        let (value, node, constraints) =
            (allocated.value, &self.graph[allocated.value], &self.all_constraints[allocated.value.index()]);
        let early = allocated.result.filter(|_| constraints.output == Output::Early);
        for register in allocated.temporaries.iter().copied().chain(early) {
            self.contents.set(register_cell(register), &[]);
        }
        node.args.iter().zip(&allocated.args).try_for_each(|(&used, &location)| self.expect(used, location, value))?;
        for register in Register::each(constraints.clobbers) {
            self.contents.set(register_cell(register), &[]);
        }
        if let Some(snapshot) = allocated.snapshot.as_ref().filter(|_| node.op.is_safepoint()) {
            let listed =
                snapshot.references.iter().map(|&location| self.cell(location)).collect::<Result<Vec<_>, _>>()?;
            let is_reference = |value: Value| self.graph[value].ty == Ty::Ref;
            if !listed.iter().all(|&cell| self.contents.of(cell).any(is_reference)) {
                return Err(format!("the oop map of {value:?} lists something else"));
            }
            self.contents.0.retain(|(cell, value)| !is_reference(*value) || listed.contains(cell));
        }
        if let (Some(state), Some(snapshot)) = (node.state, &allocated.snapshot) {
            for used in self.graph.frames(state).flat_map(|frame| frame.slots.iter().flatten()) {
                self.expect_in_state(*used, snapshot, value)?;
            }
        }
        // The value of an earlier iteration.
        if node.ty != Ty::Void {
            self.contents.0.retain(|held| held.1 != value);
        }
        match (allocated.result, constraints.output) {
            (Some(register), _) => self.contents.set(register_cell(register), &[value]),
            (None, Output::Incoming(offset)) => self.contents.set(slot_cell(Slot::Incoming(offset)), &[value]),
            _ => {}
        }
        Ok(())
    }

    fn expect_in_state(&self, used: Value, snapshot: &Snapshot, user: Value) -> Result<(), String> {
        if self.graph[used].op.is_floating() {
            return self.graph[used].args.iter().try_for_each(|&field| self.expect_in_state(field, snapshot, user));
        }
        self.expect(used, snapshot.location(used), user)
    }

    fn on_edge(&self, from: Block, to: Block) -> Contents {
        let (graph, edge) = (self.graph, self.graph.predecessor_index(from, to));
        let mut contents = self.contents.clone();
        if !graph[to].phis.is_empty() {
            contents.0.retain(|held| graph[held.1].op != Op::Phi || graph[held.1].block != to);
            for &phi in &graph[to].phis {
                let argument = graph[phi].args[edge];
                contents.0.extend(self.contents.0.iter().filter(|held| held.1 == argument).map(|held| (held.0, phi)));
            }
            contents.0.sort();
        }
        contents
    }
}
