//! Checks an allocation by tracking which values each register and slot holds. Every argument and every value of a
//! frame state must be where the allocation says. A safepoint spoils each reference that its oop map leaves out, and
//! the map may list nothing but references. Two slots are the same or apart, so a write to one spoils no other.

use std::ops::Range;

use super::slots::slot_bytes;
use super::*;
use crate::ir::{Block, Op};

type Checked<T = ()> = Result<T, String>;

/// `constraints` is by value.
pub fn check(graph: &Graph, cfg: &Cfg, constraints: &[Constraints], allocation: &Allocation) -> Checked {
    check_slots(graph, allocation)?;
    let mut at_start: Vec<Option<Contents>> = vec![None; graph.blocks.len()];
    let mut header_changed = true;
    while header_changed {
        header_changed = false;
        for &block in &cfg.order {
            let contents = at_start[block.index()].clone().unwrap_or_default();
            let mut checker = Checker { graph, constraints, allocation, contents };
            for step in &allocation.steps[block.index()] {
                checker.step(step).map_err(|fault| format!("{block:?}: {fault}"))?;
            }
            for successor in graph.successors(block) {
                let arriving = checker.on_edge(block, successor);
                match &mut at_start[successor.index()] {
                    Some(known) => header_changed |= known.intersect(&arriving) && cfg.is_back_edge(block, successor),
                    unknown => *unknown = Some(arriving),
                }
            }
        }
    }
    Ok(())
}

fn check_slots(graph: &Graph, allocation: &Allocation) -> Checked {
    let mut slots: Vec<Range<u32>> = Vec::new();
    for (node, slot) in graph.nodes.iter().zip(&allocation.slots) {
        if let Some(Slot::Spill(offset)) = *slot {
            slots.push(offset..offset + slot_bytes(node.ty));
        }
    }
    slots.sort_by_key(|slot| slot.start);
    slots.dedup();
    let mut limit = allocation.spill_bytes;
    for slot in slots.iter().rev() {
        if slot.end > limit {
            return Err(format!("the slot at {slot:?} reaches into what follows it"));
        }
        limit = slot.start;
    }
    Ok(())
}

/// Something that holds a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cell(u32);

impl Cell {
    fn of_register(register: Register) -> Self {
        Self(register.0.into())
    }

    /// The two kinds of slot take turns, after the registers.
    fn of_slot(slot: Slot) -> Self {
        match slot {
            Slot::Spill(offset) => Self(Registers::BITS + 2 * offset),
            Slot::Incoming(offset) => Self(Registers::BITS + 2 * offset + 1),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    cell: Cell,
    value: Value,
}

/// What each cell is sure to hold. After an edge that may be both a phi and its argument.
#[derive(Clone, Default)]
struct Contents {
    /// Sorted.
    entries: Vec<Entry>,
}

impl Contents {
    fn range(&self, cell: Cell) -> Range<usize> {
        let start = self.entries.partition_point(|entry| entry.cell < cell);
        let count = self.entries[start..].iter().take_while(|entry| entry.cell == cell).count();
        start..start + count
    }

    fn of(&self, cell: Cell) -> impl Iterator<Item = Value> {
        self.entries[self.range(cell)].iter().map(|entry| entry.value)
    }

    /// The values are sorted.
    fn set(&mut self, cell: Cell, values: &[Value]) {
        self.entries.splice(self.range(cell), values.iter().map(|&value| Entry { cell, value }));
    }

    fn clobber(&mut self, registers: Registers) {
        let is_clobbered = |cell: Cell| cell.0 < Registers::BITS && Register(cell.0 as u8).is_in(registers);
        if registers != 0 {
            self.entries.retain(|entry| !is_clobbered(entry.cell));
        }
    }

    /// Returns whether anything was lost.
    fn intersect(&mut self, other: &Self) -> bool {
        let before = self.entries.len();
        let mut others = other.entries.iter().peekable();
        self.entries.retain(|entry| {
            while others.next_if(|other| *other < entry).is_some() {}
            others.peek() == Some(&entry)
        });
        self.entries.len() < before
    }
}

struct Checker<'a> {
    graph: &'a Graph,
    constraints: &'a [Constraints],
    allocation: &'a Allocation,
    contents: Contents,
}

impl Checker<'_> {
    fn cell(&self, location: Location) -> Checked<Cell> {
        match location {
            Location::Register(register) => Ok(Cell::of_register(register)),
            Location::Slot(value) => match self.allocation.slots[value.index()] {
                Some(slot) => Ok(Cell::of_slot(slot)),
                None => Err(format!("{value:?} has no slot")),
            },
            Location::Constant(value) => Err(format!("{value:?} is not a place")),
        }
    }

    fn read(&self, location: Location) -> Checked<SmallVec<[Value; 4]>> {
        match location {
            Location::Constant(value) => Ok(smallvec::smallvec![value]),
            _ => Ok(self.contents.of(self.cell(location)?).collect()),
        }
    }

    fn expect(&self, value: Value, location: Location, user: Value) -> Checked {
        if !self.read(location)?.contains(&value) {
            return Err(format!("{user:?} does not find {value:?} in {location:?}"));
        }
        Ok(())
    }

    fn step(&mut self, step: &Step) -> Checked {
        match *step {
            Step::Move(one) => self.shuffle(&[one]),
            Step::Spill(value, register) => {
                let from = Location::Register(register);
                self.shuffle(&[Move { to: Location::Slot(value), from, ty: self.graph[value].ty }])
            }
            Step::Shuffle(ref moves) => self.shuffle(moves),
            Step::Node(ref allocated) => self.node(allocated),
        }
    }

    /// All reads come before all writes.
    fn shuffle(&mut self, moves: &[Move]) -> Checked {
        let mut moved = Vec::new();
        for one in moves {
            moved.push(self.read(one.from)?);
        }
        for (one, values) in moves.iter().zip(moved) {
            self.contents.set(self.cell(one.to)?, &values);
        }
        Ok(())
    }

    /// Takes the worst that the constraints allow the code to do.
    fn node(&mut self, allocated: &AllocatedNode) -> Checked {
        let value = allocated.value;
        let node = &self.graph[value];
        let constraints = &self.constraints[value.index()];

        for temporary in &allocated.temporaries {
            self.contents.clobber(temporary.bit());
        }
        if constraints.output == Output::Early {
            self.contents.clobber(allocated.output().bit());
        }
        for (&used, &location) in node.args.iter().zip(&allocated.args) {
            self.expect(used, location, value)?;
        }
        self.contents.clobber(constraints.clobbers);

        if let Some(snapshot) = &allocated.snapshot {
            if node.op.is_safepoint() {
                self.collect_garbage(snapshot, value)?;
            }
            if let Some(state) = node.state {
                for frame in self.graph.frames(state) {
                    for &used in frame.slots.iter().flatten() {
                        self.expect_in_state(used, snapshot, value)?;
                    }
                }
            }
        }

        // The value of an earlier iteration.
        if node.ty != Ty::Void {
            self.contents.entries.retain(|entry| entry.value != value);
        }
        if let Some(register) = allocated.result {
            self.contents.set(Cell::of_register(register), &[value]);
        } else if let Output::Incoming(offset) = constraints.output {
            self.contents.set(Cell::of_slot(Slot::Incoming(offset)), &[value]);
        }
        Ok(())
    }

    /// The type of a listed value tells the collector whether it is compressed, so that very value must be there.
    fn collect_garbage(&mut self, snapshot: &Snapshot, safepoint: Value) -> Checked {
        let is_reference = |value: Value| self.graph[value].ty.is_reference();
        let mut listed = Vec::new();
        for reference in &snapshot.references {
            let cell = self.cell(reference.location)?;
            let is_there = self.contents.of(cell).any(|value| value == reference.value);
            if !is_there || !is_reference(reference.value) {
                return Err(format!("the oop map of {safepoint:?} lists something else"));
            }
            listed.push(cell);
        }
        self.contents.entries.retain(|entry| !is_reference(entry.value) || listed.contains(&entry.cell));
        Ok(())
    }

    fn expect_in_state(&self, used: Value, snapshot: &Snapshot, user: Value) -> Checked {
        if !self.graph[used].op.is_floating() {
            return self.expect(used, snapshot.location(used), user);
        }
        for &field in &self.graph[used].args {
            self.expect_in_state(field, snapshot, user)?;
        }
        Ok(())
    }

    /// Each cell that holds a phi's argument comes to hold the phi, and no other does.
    fn on_edge(&self, from: Block, to: Block) -> Contents {
        let graph = self.graph;
        let mut contents = self.contents.clone();
        if graph[to].phis.is_empty() {
            return contents;
        }
        let edge = graph.predecessor_index(from, to);
        contents.entries.retain(|entry| graph[entry.value].op != Op::Phi || graph[entry.value].block != to);
        for &phi in &graph[to].phis {
            let argument = graph[phi].args[edge];
            for entry in &self.contents.entries {
                if entry.value == argument {
                    contents.entries.push(Entry { cell: entry.cell, value: phi });
                }
            }
        }
        contents.entries.sort();
        contents
    }
}
