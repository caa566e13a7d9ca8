//! Chooses what the registers hold at the start of a block, and makes each edge into it agree.

use rustc_hash::FxHashMap;

use super::allocate::{Allocator, State};
use super::uses::{CALL, Distance, FAR};
use super::*;
use crate::ir::{Block, Op};

/// A block that runs in fewer of a loop's iterations than this has no say in the loop's registers.
const HOT_SHARE: f32 = 0.25;

impl Allocator<'_> {
    fn is_phi_of(&self, value: Value, block: Block) -> bool {
        self.graph[value].op == Op::Phi && self.graph[value].block == block
    }

    /// What a value that is live into `to` is called at the end of `from`.
    pub(super) fn value_on_edge(&self, value: Value, from: Block, to: Block) -> Value {
        if self.is_phi_of(value, to) { self.graph[value].args[self.graph.predecessor_index(from, to)] } else { value }
    }

    fn distance(&self, block: Block, value: Value) -> Option<Distance> {
        let live = &self.uses.live_in[block.index()];
        live.binary_search_by_key(&value, |entry| entry.0).ok().map(|index| live[index].1)
    }

    pub(super) fn state_at_start(&mut self, block: Block) -> State {
        let predecessors = &self.graph[block].predecessors;
        let forward = predecessors.iter().filter(|&&from| !self.cfg.is_back_edge(from, block));
        let Some(&hottest) = forward.max_by(|&&a, &&b| self.cfg.frequency(a).total_cmp(&self.cfg.frequency(b))) else {
            return State::default();
        };
        let before = self.at_end[hottest.index()];
        let wanted = match self.cfg.loop_headed_by(block) {
            Some(index) => self.wanted_in_loop(index, &before),
            None => self.wanted_at_merge(block, hottest, &before),
        };
        let mut state = State::default();
        let mut homeless = Vec::new();
        // A phi comes second, since its argument may live on in the same register.
        for is_phi in [false, true] {
            for &value in wanted.iter().filter(|&&value| self.is_phi_of(value, block) == is_phi) {
                match before.register_of(self.value_on_edge(value, hottest, block)) {
                    Some(held) if state.occupied & held.bit() == 0 => {
                        state.put(held, value, !is_phi && before.is_saved(held))
                    }
                    _ => homeless.push(value),
                }
            }
        }
        for value in homeless {
            let free = self.allocatable & bank(self.graph[value].ty) & !state.occupied;
            let wish = self.hint(value).filter(|wish| free & wish.bit() != 0);
            wish.or(Register::each(free).last()).inspect(|&free| state.put(free, value, !self.is_phi_of(value, block)));
        }
        for (value, register) in
            state.each().filter(|held| self.graph[held.0].op == Op::Phi && self.graph[held.0].block == block)
        {
            self.preferred[value.index()] = Some(register);
        }
        state
    }

    fn wanted_at_merge(&self, block: Block, hottest: Block, before: &State) -> Vec<Value> {
        let is_merge = self.graph[block].predecessors.len() > 1;
        let stays = |&(value, register): &(Value, Register)| {
            self.distance(block, value)
                .is_some_and(|distance| !is_merge || distance < CALL || !before.is_saved(register))
        };
        let gets_register = |&phi: &Value| {
            let is_held = before.register_of(self.value_on_edge(phi, hottest, block)).is_some();
            self.distance(block, phi).is_some_and(|distance| distance < CALL || is_held)
        };
        let phis = self.graph[block].phis.iter().copied().filter(gets_register);
        before.each().filter(stays).map(|held| held.0).chain(phis).collect()
    }

    /// The phis, and then as many invariants as the hot part of the loop leaves room for, the most used first.
    fn wanted_in_loop(&self, index: usize, before: &State) -> Vec<Value> {
        let (graph, header) = (self.graph, self.cfg.loops[index].header);
        let (mut weights, mut pressure, mut calls) = (FxHashMap::<Value, f32>::default(), [0; 2], 0.0);
        for &block in &self.cfg.loops[index].blocks {
            let share = self.cfg.frequency(block) / self.cfg.frequency(header);
            for node in graph[block].body.iter().map(|&value| &graph[value]) {
                node.args.iter().for_each(|&used| *weights.entry(used).or_default() += share);
                calls += if matches!(node.op, Op::Call(_)) { share } else { 0.0 };
            }
            if share >= HOT_SHARE {
                pressure = [0, 1].map(|bank| pressure[bank].max(self.uses.pressure[block.index()][bank]));
            }
        }
        let weight = |value: Value| weights.get(&value).copied().unwrap_or(0.0);
        let mut wanted = Vec::new();
        for (ty, pressure) in [Ty::Long, Ty::Double].into_iter().zip(pressure) {
            let live = self.uses.live_in[header.index()].iter().filter(|entry| bank(graph[entry.0].ty) == bank(ty));
            let (mut phis, mut invariants): (Vec<(Value, Distance)>, Vec<_>) =
                live.partition(|entry| self.is_phi_of(entry.0, header));
            let registers = (self.allocatable & bank(ty)).count_ones() as usize;
            phis.retain(|&(_, distance)| distance < CALL || calls < HOT_SHARE);
            phis.sort_by_key(|entry| entry.1);
            phis.truncate(registers - 2);
            let varying = (pressure as usize).saturating_sub(invariants.iter().filter(|entry| entry.1 < FAR).count());
            let room = registers.saturating_sub(varying.max(phis.len()) + 1);
            // After each call in the loop, an invariant would have to be loaded again.
            invariants
                .retain(|&(value, _)| weight(value) > calls || calls < 0.01 && before.register_of(value).is_some());
            invariants.sort_by(|a, b| weight(b.0).total_cmp(&weight(a.0)).then(a.1.cmp(&b.1)));
            invariants.truncate(room);
            wanted.extend(phis.into_iter().chain(invariants).map(|entry| entry.0));
        }
        wanted
    }

    /// Adds the moves on the edge from a block, which only a `Goto` can have.
    pub(super) fn connect(&mut self, from: Block) {
        if self.graph[self.graph.terminator(from)].op != Op::Goto {
            return;
        }
        let to = self.graph[from].successors[0].0;
        let (before, after) = (&self.at_end[from.index()], &self.at_start[to.index()]);
        let (mut steps, mut moves) = (Vec::new(), Vec::new());
        for &(value, _) in &self.uses.live_in[to.index()] {
            let (source, is_phi) = (self.value_on_edge(value, from, to), self.is_phi_of(value, to));
            let (held, wanted) = (before.register_of(source), after.register_of(value));
            if let Some(held) =
                held.filter(|&held| !is_phi && !before.is_saved(held) && wanted.is_none_or(|r| after.is_saved(r)))
            {
                steps.push(Step::Spill(value, held));
            }
            let from = match held {
                Some(register) => Location::Register(register),
                None if self.graph.is_constant(source) => Location::Constant(source),
                None => Location::Slot(source),
            };
            let to = wanted.map_or(Location::Slot(value), Location::Register);
            if from != to && (is_phi || wanted.is_some()) {
                moves.push(Move { to, from, ty: self.graph[value].ty });
            }
        }
        steps.extend((!moves.is_empty()).then_some(Step::Shuffle(moves)));
        let end = self.steps[from.index()].len() - 1;
        self.steps[from.index()].splice(end..end, steps);
    }
}
