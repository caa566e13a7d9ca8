//! Chooses what the registers hold at the start of a block, and makes each edge into it agree.
//!
//! A block starts much as its most frequent predecessor ends, so that this edge needs few moves. Any choice is right,
//! since `connect` adds whatever moves and stores it takes.

use rustc_hash::FxHashMap;

use super::allocate::Allocator;
use super::state::State;
use super::uses::{CALL, Distance, FAR, Live};
use super::*;
use crate::ir::{Block, Op};

/// A block that runs in fewer of a loop's iterations than this has no say in the loop's registers.
const HOT_SHARE: f32 = 0.25;
/// With fewer calls than this in each iteration, a loop keeps even values that it does not use in their registers.
const RARE_CALLS: f32 = 0.01;
/// A loop's phis leave this many registers to its nodes.
const REGISTERS_BESIDE_PHIS: usize = 2;

/// What one iteration of a loop does, on average.
#[derive(Default)]
struct LoopProfile {
    uses: FxHashMap<Value, f32>,
    calls: f32,
    /// In its hot blocks.
    pressure: ByClass<u32>,
}

impl LoopProfile {
    fn uses_of(&self, value: Value) -> f32 {
        self.uses.get(&value).copied().unwrap_or(0.0)
    }
}

impl Allocator<'_> {
    fn is_phi_of(&self, value: Value, block: Block) -> bool {
        self.graph[value].op == Op::Phi && self.graph[value].block == block
    }

    /// What a value that is live into `to` is called at the end of `from`.
    pub(super) fn value_on_edge(&self, value: Value, from: Block, to: Block) -> Value {
        if self.is_phi_of(value, to) { self.graph[value].args[self.graph.predecessor_index(from, to)] } else { value }
    }

    /// From the start of a block to the next use, if there is one.
    fn distance(&self, block: Block, value: Value) -> Option<Distance> {
        let live_in = &self.uses.live_in[block.index()];
        let index = live_in.binary_search_by_key(&value, |live| live.value).ok()?;
        Some(live_in[index].distance)
    }

    /// Of those that the walk has passed.
    fn hottest_predecessor(&self, block: Block) -> Option<Block> {
        let predecessors = self.graph[block].predecessors.iter().copied();
        let forward = predecessors.filter(|&from| !self.cfg.is_back_edge(from, block));
        forward.max_by(|&a, &b| self.cfg.frequency(a).total_cmp(&self.cfg.frequency(b)))
    }

    pub(super) fn state_at_start(&mut self, block: Block) -> State {
        let mut state = State::empty();
        let Some(hottest) = self.hottest_predecessor(block) else { return state };
        let before = &self.at_end[hottest.index()];
        let wanted = match self.cfg.loop_headed_by(block) {
            Some(index) => self.wanted_in_loop(index, before),
            None => self.wanted_at_merge(block, hottest, before),
        };

        let mut homeless = Vec::new();
        // A phi comes second, since its argument may live on in the same register.
        for is_phi in [false, true] {
            for &value in &wanted {
                if self.is_phi_of(value, block) != is_phi {
                    continue;
                }
                match before.register_of(self.value_on_edge(value, hottest, block)) {
                    Some(held) if !held.is_in(state.occupied()) => {
                        state.put(held, value, !is_phi && before.is_saved(held));
                    }
                    _ => homeless.push(value),
                }
            }
        }
        for value in homeless {
            let free = self.candidates(value) & !state.occupied();
            let register = match self.hint(value) {
                Some(hint) if hint.is_in(free) => Some(hint),
                // Nodes take theirs from the other end.
                _ => Register::each(free).last(),
            };
            if let Some(register) = register {
                state.put(register, value, !self.is_phi_of(value, block));
            }
        }

        for held in state.held() {
            if self.is_phi_of(held.value, block) {
                self.preferred[held.value.index()] = Some(held.register);
            }
        }
        state
    }

    /// What is in a register already and worth keeping there, and then the phis.
    fn wanted_at_merge(&self, block: Block, hottest: Block, before: &State) -> Vec<Value> {
        let is_merge = self.graph[block].predecessors.len() > 1;
        let mut wanted = Vec::new();
        for held in before.held() {
            let Some(distance) = self.distance(block, held.value) else { continue };
            // The other edges would load it, only for a call to clobber it.
            let is_wasted = is_merge && distance >= CALL && before.is_saved(held.register);
            if !is_wasted {
                wanted.push(held.value);
            }
        }
        for &phi in &self.graph[block].phis {
            let Some(distance) = self.distance(block, phi) else { continue };
            let is_held = before.register_of(self.value_on_edge(phi, hottest, block)).is_some();
            if distance < CALL || is_held {
                wanted.push(phi);
            }
        }
        wanted
    }

    /// The phis, and then as many invariants as the hot part of the loop leaves room for, the most used first.
    fn wanted_in_loop(&self, index: usize, before: &State) -> Vec<Value> {
        let header = self.cfg.loops[index].header;
        let profile = self.profile_of_loop(index);
        let mut wanted = Vec::new();
        for class in RegisterClass::ALL {
            let mut phis: Vec<Live> = Vec::new();
            let mut invariants: Vec<Live> = Vec::new();
            for &live in &self.uses.live_in[header.index()] {
                if RegisterClass::of(self.graph[live.value].ty) != class {
                    continue;
                }
                if self.is_phi_of(live.value, header) {
                    phis.push(live);
                } else {
                    invariants.push(live);
                }
            }
            let registers = self.allocatable[class].count_ones() as usize;

            phis.retain(|phi| phi.distance < CALL || profile.calls < HOT_SHARE);
            phis.sort_by_key(|phi| phi.distance);
            phis.truncate(registers - REGISTERS_BESIDE_PHIS);

            let in_pressure = invariants.iter().filter(|invariant| invariant.distance < FAR).count();
            let varying = (profile.pressure[class] as usize).saturating_sub(in_pressure);
            // One is left for temporaries and constants.
            let room = registers.saturating_sub(varying.max(phis.len()) + 1);
            // After each call in the loop, an invariant would have to be loaded again.
            invariants.retain(|invariant| {
                let may_stay = profile.calls < RARE_CALLS && before.register_of(invariant.value).is_some();
                may_stay || profile.uses_of(invariant.value) > profile.calls
            });
            invariants.sort_by(|a, b| {
                let by_uses = profile.uses_of(b.value).total_cmp(&profile.uses_of(a.value));
                by_uses.then(a.distance.cmp(&b.distance))
            });
            invariants.truncate(room);

            for live in phis.iter().chain(&invariants) {
                wanted.push(live.value);
            }
        }
        wanted
    }

    fn profile_of_loop(&self, index: usize) -> LoopProfile {
        let found = &self.cfg.loops[index];
        let mut profile = LoopProfile::default();
        for &block in &found.blocks {
            let share = self.cfg.frequency(block) / self.cfg.frequency(found.header);
            for &value in &self.graph[block].body {
                let node = &self.graph[value];
                for &used in &node.args {
                    *profile.uses.entry(used).or_default() += share;
                }
                if matches!(node.op, Op::Call(_)) {
                    profile.calls += share;
                }
            }
            if share >= HOT_SHARE {
                profile.pressure.raise_to(self.uses.pressure[block.index()]);
            }
        }
        profile
    }

    /// Adds the moves on the edge from a block, which only a `Goto` can have.
    pub(super) fn connect(&mut self, block: Block) {
        if self.graph[self.graph.terminator(block)].op != Op::Goto {
            return;
        }
        let successor = self.graph.successors(block).next().expect("a Goto has a successor");
        let before = &self.at_end[block.index()];
        let after = &self.at_start[successor.index()];
        let mut steps = Vec::new();
        let mut moves = Vec::new();
        for &Live { value, .. } in &self.uses.live_in[successor.index()] {
            let is_phi = self.is_phi_of(value, successor);
            let source = self.value_on_edge(value, block, successor);
            let held = before.register_of(source);
            let wanted = after.register_of(value);

            let is_expected_in_slot = wanted.is_none_or(|register| after.is_saved(register));
            if let Some(register) = held
                && !is_phi
                && is_expected_in_slot
                && !before.is_saved(register)
            {
                steps.push(Step::Spill(value, register));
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
        if !moves.is_empty() {
            steps.push(Step::Shuffle(moves));
        }
        let goto = self.steps[block.index()].len() - 1;
        self.steps[block.index()].splice(goto..goto, steps);
    }
}
