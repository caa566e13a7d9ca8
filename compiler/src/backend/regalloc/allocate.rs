//! Gives the nodes of each block their registers.

use smallvec::SmallVec;

use super::slots::Lifetimes;
use super::uses::{DEAD, Death, Distance, Uses};
use super::*;
use crate::ir::{Block, Op};

/// What the registers hold. A live value that is in none of them is in its slot.
#[derive(Clone, Copy, Default)]
pub struct State {
    pub holds: [Option<Value>; 32],
    pub occupied: Registers,
    /// Those whose value is in its slot as well.
    pub saved: Registers,
}

impl State {
    pub fn register_of(&self, value: Value) -> Option<Register> {
        Register::each(self.occupied).find(|register| self.holds[usize::from(register.0)] == Some(value))
    }

    pub fn each(&self) -> impl Iterator<Item = (Value, Register)> + use<> {
        let holds = self.holds;
        Register::each(self.occupied).filter_map(move |register| Some((holds[usize::from(register.0)]?, register)))
    }

    pub fn is_saved(&self, register: Register) -> bool {
        self.saved & register.bit() != 0
    }

    pub fn put(&mut self, register: Register, value: Value, saved: bool) {
        self.holds[usize::from(register.0)] = Some(value);
        self.occupied |= register.bit();
        self.saved = self.saved & !register.bit() | if saved { register.bit() } else { 0 };
    }

    pub fn clear(&mut self, register: Register) {
        self.holds[usize::from(register.0)] = None;
        self.occupied &= !register.bit();
    }
}

pub struct Allocator<'a> {
    pub graph: &'a Graph,
    pub cfg: &'a Cfg,
    pub uses: &'a Uses,
    pub allocatable: Registers,
    all_constraints: &'a [Constraints],
    pub state: State,
    /// By block.
    pub at_start: Vec<State>,
    pub at_end: Vec<State>,
    pub steps: Vec<Vec<Step>>,
    /// By value: the register that would save a move, and the phi that it flows into.
    pub preferred: Vec<Option<Register>>,
    flows_into: Vec<Option<Value>>,
    next_use: Vec<Distance>,
    live_references: Vec<Value>,
    pub lifetimes: Lifetimes,
    block: Block,
}

impl<'a> Allocator<'a> {
    pub fn new(
        graph: &'a Graph,
        cfg: &'a Cfg,
        all_constraints: &'a [Constraints],
        uses: &'a Uses,
        allocatable: Registers,
    ) -> Self {
        let (mut preferred, mut flows_into) = (vec![None; graph.nodes.len()], vec![None; graph.nodes.len()]);
        for &block in cfg.order.iter().rev() {
            for &value in graph[block].body.iter().rev() {
                for (used, &register) in graph[value].args.iter().zip(&all_constraints[value.index()].hints) {
                    preferred[used.index()] = register;
                }
            }
            for &phi in &graph[block].phis {
                graph[phi].args.iter().for_each(|used| _ = flows_into[used.index()].get_or_insert(phi));
            }
        }
        Self {
            graph,
            cfg,
            uses,
            allocatable,
            all_constraints,
            state: State::default(),
            at_start: vec![State::default(); graph.blocks.len()],
            at_end: vec![State::default(); graph.blocks.len()],
            steps: graph.blocks.iter().map(|_| Vec::new()).collect(),
            preferred,
            flows_into,
            next_use: vec![DEAD; graph.nodes.len()],
            live_references: Vec::new(),
            lifetimes: Lifetimes::new(graph),
            block: Block::ENTRY,
        }
    }

    pub fn run(mut self) -> Allocation {
        for &block in &self.cfg.order {
            self.block = block;
            self.state = self.state_at_start(block);
            self.at_start[block.index()] = self.state;
            self.live_references.clear();
            for &(value, distance) in &self.uses.live_in[block.index()] {
                self.next_use[value.index()] = distance;
                self.lifetimes.touch(value);
                self.live_references.extend((self.graph[value].ty == Ty::Ref).then_some(value));
            }
            self.graph[block].body.iter().for_each(|&value| self.place(value));
            for successor in self.graph.successors(block) {
                for &(value, _) in &self.uses.live_in[successor.index()] {
                    self.lifetimes.touch(value);
                    self.lifetimes.touch(self.value_on_edge(value, block, successor));
                }
            }
            self.lifetimes.advance();
            self.at_end[block.index()] = self.state;
        }
        self.cfg.order.iter().for_each(|&block| self.connect(block));
        self.lifetimes.finish(self.graph, self.cfg, &self.at_start, self.steps)
    }

    fn emit(&mut self, step: Step) {
        self.steps[self.block.index()].push(step);
    }

    pub fn hint(&self, value: Value) -> Option<Register> {
        let of_phi = self.flows_into[value.index()].and_then(|phi| self.preferred[phi.index()]);
        of_phi.or(self.preferred[value.index()])
    }

    /// Empties a register, whose content stays readable until something else is put there.
    fn evict(&mut self, register: Register) {
        let Some(value) = self.state.holds[usize::from(register.0)] else { return };
        if !self.state.is_saved(register) {
            self.emit(Step::Spill(value, register));
        }
        self.state.clear(register);
    }

    /// One of the `allowed` registers, emptied if need be. Those in `dying` count as empty.
    fn choose(&mut self, allowed: Registers, dying: Registers, wishes: [Option<Register>; 2]) -> Register {
        let free = allowed & (!self.state.occupied | dying);
        if let Some(register) = wishes.into_iter().flatten().chain(Register::each(free)).find(|r| free & r.bit() != 0) {
            return register;
        }
        let held = self.state.each().filter(|held| allowed & held.1.bit() != 0);
        let victim =
            held.max_by_key(|&(value, register)| (self.next_use[value.index()], self.state.is_saved(register)));
        let (_, register) = victim.expect("no node needs all registers");
        self.evict(register);
        register
    }

    fn bring_to_register(&mut self, value: Value, excluded: Registers) -> Register {
        let (ty, held) = (self.graph[value].ty, self.state.register_of(value));
        let is_constant = self.graph.is_constant(value);
        let wish = self.hint(value).filter(|_| !is_constant);
        let register = self.choose(self.allocatable & bank(ty) & !excluded, 0, [wish, None]);
        let from = if is_constant {
            Location::Constant(value)
        } else {
            held.map_or(Location::Slot(value), Location::Register)
        };
        self.emit(Step::Move(Move { to: Location::Register(register), from, ty }));
        if !is_constant {
            self.state.put(register, value, held.is_none_or(|held| self.state.is_saved(held)));
            held.into_iter().for_each(|held| self.state.clear(held));
        }
        register
    }

    /// Returns the locations, and the registers among them.
    fn place_arguments(&mut self, value: Value, constraints: &Constraints) -> (SmallVec<[Location; 4]>, Registers) {
        let args = &self.graph[value].args;
        let held = args.iter().filter_map(|&used| self.state.register_of(used));
        let mut pinned = held.fold(0, |set, register| set | register.bit());
        let mut locations = SmallVec::new();
        for (&used, &wanted) in args.iter().zip(&constraints.uses) {
            let is_constant = self.graph.is_constant(used);
            locations.push(match self.state.register_of(used) {
                Some(held) if wanted == Use::Anywhere || constraints.clobbers & held.bit() == 0 => {
                    Location::Register(held)
                }
                None if is_constant && wanted != Use::Register => Location::Constant(used),
                None if wanted == Use::Anywhere => Location::Slot(used),
                _ => {
                    let register = self.bring_to_register(used, pinned | constraints.clobbers);
                    pinned |= register.bit();
                    Location::Register(register)
                }
            });
        }
        (locations, pinned)
    }

    /// Takes what is needed later out of the registers that the node clobbers.
    fn rescue(&mut self, destroyed: Registers, taken: Registers, deaths: &[Death]) {
        for (value, register) in self.state.each().filter(|held| destroyed & held.1.bit() != 0) {
            let free = self.allocatable & bank(self.graph[value].ty) & !(self.state.occupied | destroyed | taken);
            if deaths.iter().any(|death| death.value == value && !death.in_state) {
                self.state.clear(register);
            } else if free != 0 && (self.next_use[value.index()] < super::uses::CALL || !self.state.is_saved(register))
            {
                self.bring_to_register(value, !free);
            } else {
                self.evict(register);
            }
        }
    }

    fn place(&mut self, value: Value) {
        let (node, constraints, at) =
            (&self.graph[value], &self.all_constraints[value.index()], &self.uses.at_node[value.index()]);
        let deaths = &self.uses.deaths[at.deaths.clone()];
        self.lifetimes.advance();
        let (args, pinned) = self.place_arguments(value, constraints);
        for (used, &next_use) in node.args.iter().zip(&self.uses.next_uses[at.args..]) {
            self.next_use[used.index()] = next_use;
        }
        let mut reserved = constraints.clobbers;
        let mut temporaries = SmallVec::new();
        for _ in 0..constraints.temporaries {
            let register = self.choose(self.allocatable & bank(Ty::Long) & !(pinned | reserved), 0, [None; 2]);
            reserved |= register.bit();
            temporaries.push(register);
        }
        self.rescue(constraints.clobbers, pinned | reserved, deaths);
        let result = self.place_result(value, &args, deaths, pinned, reserved);
        let snapshot =
            (node.state.is_some() || matches!(node.op, Op::Unlock(_))).then(|| self.snapshot(node.op, deaths));
        for death in deaths {
            self.lifetimes.touch(death.value);
            self.state.register_of(death.value).into_iter().for_each(|register| self.state.clear(register));
            if self.graph[death.value].ty == Ty::Ref {
                self.live_references.retain(|&live| live != death.value);
            }
        }
        self.emit(Step::Node(AllocatedNode { value, args, temporaries, result, snapshot }));
        if at.first_use != DEAD {
            self.next_use[value.index()] = at.first_use;
            self.lifetimes.touch(value);
            self.live_references.extend((node.ty == Ty::Ref).then_some(value));
            if let Some(register) = result {
                self.state.put(register, value, false);
                self.flows_into[value.index()].inspect(|phi| _ = self.preferred[phi.index()].get_or_insert(register));
            }
        }
    }

    fn place_result(
        &mut self,
        value: Value,
        args: &[Location],
        deaths: &[Death],
        pinned: Registers,
        reserved: Registers,
    ) -> Option<Register> {
        let allowed = self.allocatable & bank(self.graph[value].ty) & !reserved;
        match self.all_constraints[value.index()].output {
            Output::None => None,
            Output::Incoming(offset) => {
                self.lifetimes.set_incoming(value, offset);
                None
            }
            Output::Fixed(register) => Some(register),
            Output::Early => Some(self.choose(allowed & !pinned, 0, [self.hint(value), None])),
            Output::Late => {
                let dying = deaths.iter().filter_map(|death| self.state.register_of(death.value));
                let dying = dying.fold(0, |set, register| set | register.bit());
                let reusable = args.iter().find_map(|&location| match location {
                    Location::Register(register) if (dying | !self.state.occupied) & register.bit() != 0 => {
                        Some(register)
                    }
                    _ => None,
                });
                Some(self.choose(allowed, dying, [self.hint(value), reusable]))
            }
        }
    }

    fn snapshot(&mut self, op: Op, deaths: &[Death]) -> Box<Snapshot> {
        let (mut references, mut unsaved) = (Vec::new(), Vec::new());
        let is_over = |value: Value| deaths.iter().any(|death| death.value == value && !death.in_state);
        if op.is_safepoint() || matches!(op, Op::Unlock(_)) {
            for &value in self.live_references.iter().filter(|&&value| !is_over(value)) {
                let held = self.state.register_of(value);
                references.extend(held.map(Location::Register));
                if held.is_none_or(|register| self.state.is_saved(register)) {
                    references.push(Location::Slot(value));
                } else {
                    unsaved.push(value);
                }
            }
        }
        Box::new(Snapshot { registers: self.state.each().collect(), references, unsaved })
    }
}
