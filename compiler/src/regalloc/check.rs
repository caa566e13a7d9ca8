//! Checks an allocation by tracking which values each register and slot holds. Every argument and every value of a
//! frame state must be where the allocation says. A safepoint spoils each reference that its oop map leaves out, and
//! the map may list nothing but references.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::*;
use crate::ir::{Block, Op};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Register(Register),
    Slot(Slot),
}

/// After an edge a cell holds both a phi and its argument.
type Contents = FxHashMap<Cell, SmallVec<[Value; 2]>>;

struct Checker<'a> {
    graph: &'a Graph,
    shapes: &'a [Shape],
    allocation: &'a Allocation,
    contents: Contents,
}

pub fn check(graph: &Graph, cfg: &Cfg, shapes: &[Shape], allocation: &Allocation) -> Result<(), String> {
    let mut at_start: Vec<Option<Contents>> = vec![None; graph.blocks.len()];
    at_start[Block::ENTRY.index()] = Some(Contents::default());
    let mut header_changed = true;
    while std::mem::take(&mut header_changed) {
        for &block in &cfg.order {
            let contents = at_start[block.index()].clone().unwrap_or_default();
            let mut checker = Checker { graph, shapes, allocation, contents };
            allocation.steps[block.index()]
                .iter()
                .try_for_each(|step| checker.step(step))
                .map_err(|fault| format!("{block:?}: {fault}"))?;
            for successor in graph.successors(block) {
                let arriving = checker.on_edge(block, successor);
                let known = at_start[successor.index()].get_or_insert_with(|| arriving.clone());
                for (cell, values) in known.iter_mut() {
                    let before = values.len();
                    values.retain(|value| arriving.get(cell).is_some_and(|arriving| arriving.contains(value)));
                    header_changed |= values.len() < before && cfg.is_back_edge(block, successor);
                }
                known.retain(|_, values| !values.is_empty());
            }
        }
    }
    Ok(())
}

impl Checker<'_> {
    fn cell(&self, location: Location) -> Result<Cell, String> {
        match location {
            Location::Register(register) => Ok(Cell::Register(register)),
            Location::Slot(value) => {
                self.allocation.slots[value.index()].map(Cell::Slot).ok_or(format!("{value:?} has no slot"))
            }
            Location::Constant(value) => Err(format!("{value:?} is not a place")),
        }
    }

    fn read(&self, location: Location) -> Result<SmallVec<[Value; 2]>, String> {
        match location {
            Location::Constant(value) => Ok(smallvec![value]),
            _ => Ok(self.contents.get(&self.cell(location)?).cloned().unwrap_or_default()),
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
        self.contents.extend(moved);
        Ok(())
    }

    fn step(&mut self, step: &Step) -> Result<(), String> {
        match *step {
            Step::Move(one) => self.shuffle(&[one]),
            Step::Spill(value, held) => {
                self.shuffle(&[Move { to: Location::Slot(value), from: Location::Register(held), ty: Ty::Void }])
            }
            Step::Shuffle(ref moves) => self.shuffle(moves),
            Step::Node(ref placed) => self.node(placed),
        }
    }

    fn node(&mut self, placed: &Placed) -> Result<(), String> {
        let (value, node, shape) = (placed.value, &self.graph[placed.value], &self.shapes[placed.value.index()]);
        let early = placed.result.filter(|_| shape.output == Output::Early);
        for register in placed.temporaries.iter().copied().chain(early) {
            self.contents.remove(&Cell::Register(register));
        }
        node.args.iter().zip(&placed.args).try_for_each(|(&used, &location)| self.expect(used, location, value))?;
        for register in Register::each(shape.destroys) {
            self.contents.remove(&Cell::Register(register));
        }
        if let Some(snapshot) = placed.snapshot.as_ref().filter(|_| node.op.is_safepoint()) {
            let listed =
                snapshot.references.iter().map(|&location| self.cell(location)).collect::<Result<Vec<_>, _>>()?;
            let is_reference = |values: &[Value]| values.iter().any(|&value| self.graph[value].ty == Ty::Ref);
            if !listed.iter().all(|cell| self.contents.get(cell).is_some_and(|values| is_reference(values))) {
                return Err(format!("the oop map of {value:?} lists something else"));
            }
            self.contents.retain(|cell, values| !is_reference(values) || listed.contains(cell));
        }
        if let (Some(state), Some(snapshot)) = (node.state, &placed.snapshot) {
            self.graph
                .state_values(state)
                .into_iter()
                .try_for_each(|used| self.expect(used, snapshot.location(used), value))?;
        }
        self.contents.values_mut().for_each(|values| values.retain(|held| *held != value));
        match (placed.result, shape.output) {
            (Some(register), _) => self.contents.insert(Cell::Register(register), smallvec![value]),
            (None, Output::Incoming(offset)) => {
                self.contents.insert(Cell::Slot(Slot::Incoming(offset)), smallvec![value])
            }
            _ => None,
        };
        Ok(())
    }

    fn on_edge(&self, from: Block, to: Block) -> Contents {
        let (graph, edge) = (self.graph, self.graph.predecessor_index(from, to));
        let mut contents = self.contents.clone();
        for values in contents.values_mut() {
            let phis: SmallVec<[Value; 2]> =
                graph[to].phis.iter().copied().filter(|&phi| values.contains(&graph[phi].args[edge])).collect();
            values.retain(|value| graph[*value].op != Op::Phi || graph[*value].block != to);
            values.extend(phis);
        }
        contents
    }
}
