//! Gives the nodes of each block their registers. Blocks come in reverse postorder, so each definition precedes its uses.

use smallvec::SmallVec;

use super::slots::Lifetimes;
use super::state::State;
use super::uses::{CALL, DEAD, Death, Distance, Uses};
use super::*;
use crate::ir::{Block, Op};

pub struct Allocator<'a> {
    pub graph: &'a Graph,
    pub cfg: &'a Cfg,
    pub uses: &'a Uses,
    pub allocatable: ByClass<Registers>,
    /// By value.
    constraints: &'a [Constraints],

    // By block.
    pub at_start: Vec<State>,
    pub at_end: Vec<State>,
    pub steps: Vec<Vec<Step>>,

    // By value.
    /// The register that would save a move.
    pub preferred: Vec<Option<Register>>,
    /// A phi of which it is an argument.
    flows_into: Vec<Option<Value>>,
    next_use: Vec<Distance>,
    lifetimes: Lifetimes,

    // Where the walk is.
    block: Block,
    state: State,
    live_references: Vec<Value>,
}

/// Where a node finds its arguments.
struct Arguments {
    locations: SmallVec<[Location; 4]>,
    /// The registers that hold any of them.
    pinned: Registers,
}

impl<'a> Allocator<'a> {
    pub fn new(
        graph: &'a Graph,
        cfg: &'a Cfg,
        constraints: &'a [Constraints],
        uses: &'a Uses,
        allocatable: ByClass<Registers>,
    ) -> Self {
        let mut allocator = Self {
            graph,
            cfg,
            uses,
            allocatable,
            constraints,
            at_start: vec![State::empty(); graph.blocks.len()],
            at_end: vec![State::empty(); graph.blocks.len()],
            steps: graph.blocks.iter().map(|_| Vec::new()).collect(),
            preferred: vec![None; graph.nodes.len()],
            flows_into: vec![None; graph.nodes.len()],
            next_use: vec![DEAD; graph.nodes.len()],
            lifetimes: Lifetimes::new(graph),
            block: Block::ENTRY,
            state: State::empty(),
            live_references: Vec::new(),
        };
        allocator.collect_hints();
        allocator
    }

    /// Backwards, so that a value's first use has the last word.
    fn collect_hints(&mut self) {
        let graph = self.graph;
        for &block in self.cfg.order.iter().rev() {
            for &value in graph[block].body.iter().rev() {
                for (used, &hint) in graph[value].args.iter().zip(&self.constraints[value.index()].hints) {
                    self.preferred[used.index()] = hint;
                }
            }
            for &phi in &graph[block].phis {
                for used in &graph[phi].args {
                    self.flows_into[used.index()].get_or_insert(phi);
                }
            }
        }
    }

    pub fn run(mut self) -> Allocation {
        for &block in &self.cfg.order {
            self.enter_block(block);
            for &value in &self.graph[block].body {
                self.place_node(value);
            }
            self.leave_block(block);
        }
        for &block in &self.cfg.order {
            self.connect(block);
        }
        self.lifetimes.finish(self.graph, self.cfg, &self.at_start, self.steps)
    }

    fn enter_block(&mut self, block: Block) {
        self.block = block;
        self.state = self.state_at_start(block);
        self.at_start[block.index()] = self.state;
        self.live_references.clear();
        for live in &self.uses.live_in[block.index()] {
            self.make_live(live.value, live.distance);
        }
    }

    fn leave_block(&mut self, block: Block) {
        // The edge reads a phi's argument and writes the phi at one moment, so the two get different slots.
        for successor in self.graph.successors(block) {
            for live in &self.uses.live_in[successor.index()] {
                let source = self.value_on_edge(live.value, block, successor);
                self.lifetimes.touch(live.value);
                self.lifetimes.touch(source);
            }
        }
        self.lifetimes.advance();
        self.at_end[block.index()] = self.state;
    }

    fn make_live(&mut self, value: Value, next_use: Distance) {
        self.next_use[value.index()] = next_use;
        self.lifetimes.touch(value);
        if self.graph[value].ty.is_reference() {
            self.live_references.push(value);
        }
    }

    fn make_dead(&mut self, value: Value) {
        self.lifetimes.touch(value);
        if let Some(register) = self.state.register_of(value) {
            self.state.clear(register);
        }
        if self.graph[value].ty.is_reference() {
            self.live_references.retain(|&live| live != value);
        }
    }

    fn emit(&mut self, step: Step) {
        self.steps[self.block.index()].push(step);
    }

    /// The registers that can hold a value.
    pub fn candidates(&self, value: Value) -> Registers {
        self.allocatable[RegisterClass::of(self.graph[value].ty)]
    }

    pub fn hint(&self, value: Value) -> Option<Register> {
        let of_phi = self.flows_into[value.index()].and_then(|phi| self.preferred[phi.index()]);
        of_phi.or(self.preferred[value.index()])
    }

    /// Empties a register, whose content stays readable until something else is put there.
    fn evict(&mut self, register: Register) {
        if !self.state.is_saved(register) {
            self.emit(Step::Spill(self.state.value_in(register), register));
        }
        self.state.clear(register);
    }

    /// One of the `allowed` registers, emptied if need be. Those in `dying` count as empty.
    fn choose(&mut self, allowed: Registers, dying: Registers, wishes: &[Option<Register>]) -> Register {
        let free = allowed & (!self.state.occupied() | dying);
        for &wish in wishes.iter().flatten() {
            if wish.is_in(free) {
                return wish;
            }
        }
        if let Some(first) = Register::each(free).next() {
            return first;
        }
        // Of two values that are needed equally late, one that is saved costs no store.
        let victim = Register::each(allowed).max_by_key(|&register| {
            let value = self.state.value_in(register);
            (self.next_use[value.index()], self.state.is_saved(register))
        });
        let victim = victim.expect("no node needs all registers");
        self.evict(victim);
        victim
    }

    /// The state does not hear of a constant, so its register is free again after this node.
    fn bring_to_register(&mut self, value: Value, excluded: Registers) -> Register {
        let ty = self.graph[value].ty;
        let allowed = self.candidates(value) & !excluded;
        if self.graph.is_constant(value) {
            let register = self.choose(allowed, 0, &[]);
            self.emit(Step::Move(Move { to: Location::Register(register), from: Location::Constant(value), ty }));
            return register;
        }
        let held = self.state.register_of(value);
        let register = self.choose(allowed, 0, &[self.hint(value)]);
        let from = held.map_or(Location::Slot(value), Location::Register);
        self.emit(Step::Move(Move { to: Location::Register(register), from, ty }));
        let is_saved = held.is_none_or(|held| self.state.is_saved(held));
        self.state.put(register, value, is_saved);
        if let Some(held) = held {
            self.state.clear(held);
        }
        register
    }

    fn place_node(&mut self, value: Value) {
        let node = &self.graph[value];
        let constraints = &self.constraints[value.index()];
        let at_node = &self.uses.at_node[value.index()];
        let deaths = &self.uses.deaths[at_node.deaths.clone()];
        self.lifetimes.advance();

        let arguments = self.place_arguments(value);
        for (used, &next_use) in node.args.iter().zip(&self.uses.next_uses[at_node.args..]) {
            self.next_use[used.index()] = next_use;
        }
        let mut reserved = constraints.clobbers;
        let mut temporaries = SmallVec::new();
        for _ in 0..constraints.temporaries {
            let register = self.choose(self.allocatable.general & !(arguments.pinned | reserved), 0, &[]);
            reserved |= register.bit();
            temporaries.push(register);
        }
        self.rescue(constraints.clobbers, arguments.pinned | reserved, deaths);
        let result = self.place_result(value, &arguments, deaths, reserved);
        let snapshot = self.snapshot(value, deaths);
        for death in deaths {
            self.make_dead(death.value);
        }
        self.emit(Step::Node(AllocatedNode { value, args: arguments.locations, temporaries, result, snapshot }));

        if at_node.first_use == DEAD {
            return;
        }
        self.make_live(value, at_node.first_use);
        if let Some(register) = result {
            self.state.put(register, value, false);
            if let Some(phi) = self.flows_into[value.index()] {
                self.preferred[phi.index()].get_or_insert(register);
            }
        }
    }

    fn place_arguments(&mut self, value: Value) -> Arguments {
        let args = &self.graph[value].args;
        let constraints = &self.constraints[value.index()];
        let mut pinned = 0;
        for &used in args {
            if let Some(register) = self.state.register_of(used) {
                pinned |= register.bit();
            }
        }
        let mut locations = SmallVec::new();
        for (&used, &wanted) in args.iter().zip(&constraints.uses) {
            let location = match self.state.register_of(used) {
                Some(held) if wanted == Use::Anywhere || !held.is_in(constraints.clobbers) => Location::Register(held),
                None if self.graph.is_constant(used) && wanted != Use::Register => Location::Constant(used),
                None if wanted == Use::Anywhere => Location::Slot(used),
                _ => {
                    let register = self.bring_to_register(used, pinned | constraints.clobbers);
                    pinned |= register.bit();
                    Location::Register(register)
                }
            };
            locations.push(location);
        }
        Arguments { locations, pinned }
    }

    /// Takes what is needed later out of the registers that the node clobbers. Nothing moves to those that are `taken`.
    fn rescue(&mut self, clobbers: Registers, taken: Registers, deaths: &[Death]) {
        for register in Register::each(self.state.occupied() & clobbers) {
            let value = self.state.value_in(register);
            if is_last_read_as_argument(value, deaths) {
                self.state.clear(register);
                continue;
            }
            let free = self.candidates(value) & !(self.state.occupied() | clobbers | taken);
            let is_worth_a_move = self.next_use[value.index()] < CALL || !self.state.is_saved(register);
            if free != 0 && is_worth_a_move {
                self.bring_to_register(value, !free);
            } else {
                self.evict(register);
            }
        }
    }

    fn place_result(
        &mut self,
        value: Value,
        arguments: &Arguments,
        deaths: &[Death],
        reserved: Registers,
    ) -> Option<Register> {
        let allowed = self.candidates(value) & !reserved;
        match self.constraints[value.index()].output {
            Output::None => None,
            Output::Incoming(offset) => {
                self.lifetimes.set_incoming(value, offset);
                None
            }
            Output::Fixed(register) => Some(register),
            Output::Early => Some(self.choose(allowed & !arguments.pinned, 0, &[self.hint(value)])),
            Output::Late => {
                let mut dying = 0;
                for death in deaths {
                    if let Some(register) = self.state.register_of(death.value) {
                        dying |= register.bit();
                    }
                }
                // An instruction that overwrites an operand then needs no move.
                let reusable = first_register_in(&arguments.locations, dying | !self.state.occupied());
                Some(self.choose(allowed, dying, &[self.hint(value), reusable]))
            }
        }
    }

    fn snapshot(&self, value: Value, deaths: &[Death]) -> Option<Box<Snapshot>> {
        let node = &self.graph[value];
        // It has no state, but may call the VM.
        let is_unlock = matches!(node.op, Op::Unlock(_));
        if node.state.is_none() && !is_unlock {
            return None;
        }
        let registers = self.state.held().collect();
        let mut snapshot = Box::new(Snapshot { registers, references: Vec::new(), unsaved: Vec::new() });
        if node.op.is_safepoint() || is_unlock {
            self.list_references(&mut snapshot, deaths);
        }
        Some(snapshot)
    }

    fn list_references(&self, snapshot: &mut Snapshot, deaths: &[Death]) {
        for &value in &self.live_references {
            if is_last_read_as_argument(value, deaths) {
                continue;
            }
            let Some(register) = self.state.register_of(value) else {
                snapshot.references.push(ValueAt::in_slot(value));
                continue;
            };
            snapshot.references.push(ValueAt { value, location: Location::Register(register) });
            if self.state.is_saved(register) {
                snapshot.references.push(ValueAt::in_slot(value));
            } else {
                snapshot.unsaved.push(value);
            }
        }
    }
}

/// Then it need not outlast the start of the node, as a value of the node's state must.
fn is_last_read_as_argument(value: Value, deaths: &[Death]) -> bool {
    deaths.iter().any(|death| death.value == value && !death.in_state)
}

fn first_register_in(locations: &[Location], set: Registers) -> Option<Register> {
    for &location in locations {
        if let Location::Register(register) = location
            && register.is_in(set)
        {
            return Some(register);
        }
    }
    None
}
