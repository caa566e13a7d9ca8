//! Writes the code of a method whose registers are allocated: the entry, the blocks, the slow paths, the exits to the
//! interpreter, the handlers, and last the data. The architecture writes each instruction.

mod clobbers;
mod data;
mod exits;
mod moves;
mod stress;

use clobbers::ClobberLog;
use data::DataPool;
use exits::Exits;
pub use exits::{Action, trap_request};
pub use moves::{Delivery, Source};
use rustc_hash::{FxHashMap, FxHashSet};

use super::buffer::{Assembled, Label};
use super::debug::DebugRecorder;
use super::frame::Frame;
use super::layout::Layout;
use super::regalloc::{AllocatedNode, Location, Move, Step};
use super::stubs::StubKind;
use super::vectors::ends_of_vector_code;
use super::{Input, Isa};
use crate::code::Code;
use crate::facts::VmDescription;
use crate::ir::{Belief, Block, Graph, Node, Ty, Value};
use crate::job::Refusal;

/// A loop that iterates this often for each call gets its start aligned.
const ALIGNED_FREQUENCY: f32 = 8.0;

pub struct Emitter<'a, I: Isa> {
    pub asm: I::Assembler<'a>,
    pub input: &'a Input<'a>,
    pub graph: &'a Graph,
    pub vm: &'a VmDescription,
    pub frame: Frame<'a>,
    pub debug: DebugRecorder<'a>,
    /// The label of the block after the current one.
    pub next_block: Option<Label>,
    /// By block.
    block_labels: Vec<Label>,
    deferred: Vec<Deferred<'a, I>>,
    shared: FxHashMap<Shared, Label>,
    ends_of_vector_code: FxHashSet<Value>,
    exits: Exits,
    data: DataPool,
    clobbers: ClobberLog<'a>,
    /// Where the last call with a state returns to, as a fixed length.
    last_return: usize,
}

type Writer<'a, I> = Box<dyn FnOnce(&mut Emitter<'a, I>) + 'a>;

/// Code that is written after all blocks.
struct Deferred<'a, I: Isa> {
    label: Label,
    write: Writer<'a, I>,
    /// The node whose constraints it must keep to.
    owner: Option<&'a AllocatedNode>,
}

/// Deferred code of which a method needs at most one copy.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shared {
    UnwindPad,
    StubJump(StubKind),
    Complaint(Belief),
}

/// Code out of line that comes back.
#[derive(Clone, Copy)]
pub struct SlowPath {
    pub start: Label,
    /// The caller binds it.
    pub rejoin: Label,
}

/// Where to go if a condition holds, and if not.
#[derive(Clone, Copy)]
pub struct Targets {
    pub yes: Label,
    pub no: Label,
    /// The label that follows the branch's code, to which it need not jump.
    pub next: Option<Label>,
}

impl Targets {
    pub fn swapped_if(self, swap: bool) -> Self {
        if swap { Self { yes: self.no, no: self.yes, ..self } } else { self }
    }
}

pub fn emit<'a, I: Isa>(isa: &I, input: &'a Input<'a>) -> Result<Code, Refusal> {
    let layout = Layout::new(input.graph, input.cfg, input.allocation);
    let mut emitter = Emitter::new(isa, input, &layout)?;
    I::emit_entry(&mut emitter);
    emitter.write_blocks(&layout.order);
    emitter.write_deferred();
    emitter.write_exits();
    I::emit_handlers(&mut emitter);
    emitter.write_data();
    Ok(emitter.finish())
}

impl<'a, I: Isa> Emitter<'a, I> {
    fn new(isa: &I, input: &'a Input<'a>, layout: &Layout) -> Result<Self, Refusal> {
        let graph = input.graph;
        let frame = Frame::new(input, &I::FRAME_RULES)?;
        let mut asm = isa.assembler(input.facts.vm);
        let own_labels: Vec<Label> = graph.blocks.iter().map(|_| asm.label()).collect();
        let label_of = |block: usize| own_labels[layout.destination(Block::new(block)).index()];
        Ok(Self {
            asm,
            input,
            graph,
            vm: input.facts.vm,
            frame,
            debug: DebugRecorder::new(input, frame),
            next_block: None,
            block_labels: (0..graph.blocks.len()).map(label_of).collect(),
            deferred: Vec::new(),
            shared: FxHashMap::default(),
            ends_of_vector_code: ends_of_vector_code(graph, input.cfg),
            exits: Exits::default(),
            data: DataPool::default(),
            clobbers: ClobberLog::default(),
            last_return: 0,
        })
    }

    fn write_blocks(&mut self, order: &[Block]) {
        let cfg = self.input.cfg;
        let mut is_aligned = vec![false; cfg.loops.len()];
        for (position, &block) in order.iter().enumerate() {
            if let Some(index) = cfg.loop_of(block)
                && cfg.loops[index].is_innermost
                && !is_aligned[index]
                && let Some(alignment) = self.loop_alignment(block)
            {
                is_aligned[index] = true;
                self.asm.align(alignment, 0);
            }
            self.asm.bind(self.block_labels[block.index()]);
            self.next_block = order.get(position + 1).map(|next| self.block_labels[next.index()]);
            for step in &self.input.allocation.steps[block.index()] {
                self.write_step(step);
            }
        }
    }

    /// For a block of an innermost loop, if it is worth any padding.
    fn loop_alignment(&self, block: Block) -> Option<u32> {
        if self.graph[block].body.iter().any(|&value| self.graph[value].ty.is_vector()) {
            return Some(I::VECTOR_LOOP_ALIGNMENT);
        }
        (self.input.cfg.frequency(block) >= ALIGNED_FREQUENCY).then_some(I::LOOP_ALIGNMENT)
    }

    fn write_step(&mut self, step: &'a Step) {
        match *step {
            Step::Move(one) => self.shuffle_locations(&[one]),
            Step::Spill(value, held) => {
                let ty = self.graph[value].ty;
                self.shuffle_locations(&[Move { to: Location::Slot(value), from: Location::Register(held), ty }]);
            }
            Step::Shuffle(ref moves) => self.shuffle_locations(moves),
            Step::Node(ref allocated) => {
                if self.ends_of_vector_code.contains(&allocated.value) {
                    I::emit_end_of_vector_code(self);
                }
                self.write_for(Some(allocated), |emitter| {
                    emitter.stress_trap(allocated);
                    I::emit_node(emitter, allocated);
                });
            }
        }
    }

    fn write_deferred(&mut self) {
        while !self.deferred.is_empty() {
            for Deferred { label, write, owner } in std::mem::take(&mut self.deferred) {
                self.asm.bind(label);
                self.write_for(owner, write);
            }
        }
    }

    fn finish(mut self) -> Code {
        let assembled = std::mem::take(&mut *self.asm).finish();
        if let Err(fault) = self.clobbers.check::<I>(&assembled) {
            panic!("bad constraints: {fault}\n{}", self.graph);
        }
        let Assembled { machine_code, sites, relocations, .. } = assembled;
        let (values, frames) = self.debug.into_tables();
        let Input { facts, inlined, .. } = self.input;
        Code {
            machine_code,
            frame_size: self.frame.size,
            deopt_rescue_offset: self.frame.rescue_offset,
            sites,
            relocations,
            values,
            frames,
            assumptions: facts.take_assumptions(),
            methods: inlined.methods.clone(),
            speculations: self.exits.speculations,
            has_unsafe_access: inlined.has_unsafe_access,
            has_scoped_access: inlined.has_scoped_access,
        }
    }

    pub fn node(&self, allocated: &AllocatedNode) -> &'a Node {
        &self.graph[allocated.value]
    }

    pub fn argument(&self, allocated: &AllocatedNode, index: usize) -> Value {
        self.node(allocated).args[index]
    }

    pub fn argument_type(&self, allocated: &AllocatedNode, index: usize) -> Ty {
        self.graph[self.argument(allocated, index)].ty
    }

    /// Of the node's block.
    pub fn successor(&self, allocated: &AllocatedNode, index: usize) -> Label {
        let (successor, _) = self.graph[self.node(allocated).block].successors[index];
        self.block_labels[successor.index()]
    }

    /// `next` is the label that follows this code.
    pub fn go_to(&mut self, target: Label, next: Option<Label>) {
        if next != Some(target) {
            self.asm.jump(target);
        }
    }

    /// Returns the label of code that is written after all blocks, as a part of the current node.
    pub fn defer(&mut self, write: impl FnOnce(&mut Self) + 'a) -> Label {
        let label = self.asm.label();
        self.deferred.push(Deferred { label, write: Box::new(write), owner: self.clobbers.current });
        label
    }

    /// The same for code that leaves the method, and so may use any register.
    pub fn defer_exit(&mut self, write: impl FnOnce(&mut Self) + 'a) -> Label {
        let label = self.asm.label();
        self.deferred.push(Deferred { label, write: Box::new(write), owner: None });
        label
    }

    pub fn defer_exit_once(&mut self, what: Shared, write: impl FnOnce(&mut Self) + 'a) -> Label {
        if let Some(&label) = self.shared.get(&what) {
            return label;
        }
        let label = self.defer_exit(write);
        self.shared.insert(what, label);
        label
    }

    pub fn slow_path(&mut self, write: impl FnOnce(&mut Self) + 'a) -> SlowPath {
        let rejoin = self.asm.label();
        let start = self.defer(move |emitter| {
            write(emitter);
            emitter.asm.jump(rejoin);
        });
        SlowPath { start, rejoin }
    }

    /// One jump to a stub that reaches no safepoint serves all calls of it, since the VM has to relocate each.
    pub fn way_to(&mut self, stub: StubKind) -> Label {
        self.defer_exit_once(Shared::StubJump(stub), move |emitter| I::emit_stub_jump(emitter, stub))
    }

    /// A call with a state returns to here.
    pub fn note_return_address(&mut self) {
        self.last_return = self.asm.fixed_length();
    }
}
