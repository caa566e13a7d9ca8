//! Writes the machine code of a method whose registers are allocated. Rare cases go after all blocks.

mod allocation;
mod arithmetic;
mod barriers;
mod calls;
mod conditions;
mod entry;
mod exits;
mod floats;
mod frame;
mod locks;
mod memory;
mod moves;
mod out_of_memory;
mod stress;
mod subtypes;
mod vectors;

use exits::Exits;
use frame::FRAME_RULES;
use rustc_hash::FxHashMap;

use super::assembler::*;
use super::buffer::Label;
use super::registers::*;
use crate::backend::Input;
use crate::backend::debug::DebugRecorder;
use crate::backend::frame::Frame;
use crate::backend::layout::Layout;
use crate::backend::regalloc::{AllocatedNode, Location, Move, Register, Step};
use crate::code::Code;
use crate::facts::VmDescription;
use crate::ir::*;
use crate::job::Refusal;

/// A loop that iterates this often for each call gets its start aligned.
const ALIGNED_FREQUENCY: f32 = 8.0;

type Deferred<'a> = Box<dyn FnOnce(&mut Emitter<'a>) + 'a>;

struct Emitter<'a> {
    asm: Assembler<'a>,
    input: &'a Input<'a>,
    graph: &'a Graph,
    vm: &'a VmDescription,
    frame: Frame<'a>,
    /// By block.
    labels: Vec<Label>,
    /// The label of the block after the current one.
    next: Option<Label>,
    deferred: Vec<(Label, Deferred<'a>)>,
    debug: DebugRecorder<'a>,
    exits: Exits,
    constants: FxHashMap<i64, Label>,
    /// Jump tables and constants, which follow all code.
    data: Vec<(Label, Data)>,
    unwind_pad: Option<Label>,
    complaints: FxHashMap<Belief, Label>,
    ways_to_stubs: FxHashMap<super::stubs::StubKind, Label>,
    /// Where the last call with a state returns to, as a fixed length.
    last_return: usize,
}

enum Data {
    Bytes(Vec<u8>),
    Table(Vec<Label>),
}

pub fn emit<'a>(input: &'a Input<'a>) -> Result<Code, Refusal> {
    let (graph, vm) = (input.graph, input.facts.vm);
    let layout = Layout::new(graph, input.cfg, input.allocation);
    let frame = Frame::new(input, &FRAME_RULES)?;
    let mut asm = Assembler::new(vm);
    let own_labels: Vec<Label> = graph.blocks.iter().map(|_| asm.label()).collect();
    let mut emitter = Emitter {
        asm,
        input,
        graph,
        vm,
        frame,
        labels: (0..graph.blocks.len())
            .map(|block| own_labels[layout.destination(Block::new(block)).index()])
            .collect(),
        next: None,
        deferred: Vec::new(),
        debug: DebugRecorder::new(input, frame),
        exits: Exits::default(),
        constants: FxHashMap::default(),
        data: Vec::new(),
        unwind_pad: None,
        complaints: FxHashMap::default(),
        ways_to_stubs: FxHashMap::default(),
        last_return: 0,
    };
    emitter.enter();
    emitter.blocks(&layout.order);
    while !emitter.deferred.is_empty() {
        for (label, emit) in std::mem::take(&mut emitter.deferred) {
            emitter.asm.bind(label);
            emit(&mut emitter);
        }
    }
    emitter.write_exits();
    emitter.write_handlers();
    emitter.write_data();
    let (machine_code, sites) = emitter.asm.into_buffer().finish();
    let (values, frames) = emitter.debug.into_tables();
    Ok(Code {
        machine_code,
        frame_size: emitter.frame.size,
        deopt_rescue_offset: emitter.frame.rescue_offset,
        sites,
        values,
        frames,
        assumptions: input.facts.take_assumptions(),
        methods: input.inlined.methods.clone(),
        speculations: emitter.exits.speculations,
        has_unsafe_access: input.inlined.has_unsafe_access,
        has_scoped_access: input.inlined.has_scoped_access,
    })
}

impl<'a> Emitter<'a> {
    fn blocks(&mut self, order: &[Block]) {
        let cfg = self.input.cfg;
        let mut aligned = vec![false; cfg.loops.len()];
        for (position, &block) in order.iter().enumerate() {
            let hot_loop = cfg
                .loop_of(block)
                .filter(|&index| cfg.loops[index].is_innermost && cfg.frequency(block) >= ALIGNED_FREQUENCY);
            if hot_loop.is_some_and(|index| !std::mem::replace(&mut aligned[index], true)) {
                self.asm.align(16, 0);
            }
            self.asm.bind(self.labels[block.index()]);
            self.next = order.get(position + 1).map(|next| self.labels[next.index()]);
            for step in &self.input.allocation.steps[block.index()] {
                match *step {
                    Step::Move(one) => self.shuffle_locations(&[one]),
                    Step::Spill(value, held) => {
                        let (to, from) = (Location::Slot(value), Location::Register(held));
                        self.shuffle_locations(&[Move { to, from, ty: self.graph[value].ty }]);
                    }
                    Step::Shuffle(ref moves) => self.shuffle_locations(moves),
                    Step::Node(ref allocated) => {
                        self.stress_trap(allocated);
                        self.stress_collection(allocated);
                        self.node(allocated)
                    }
                }
            }
        }
    }

    /// Returns the label of code that is written after all blocks.
    fn defer(&mut self, emit: impl FnOnce(&mut Self) + 'a) -> Label {
        let label = self.asm.label();
        self.deferred.push((label, Box::new(emit)));
        label
    }

    /// Returns the labels of deferred code and of where that comes back to, which the caller binds.
    fn slow_path(&mut self, emit: impl FnOnce(&mut Self) + 'a) -> (Label, Label) {
        let back = self.asm.label();
        let start = self.defer(move |emitter| {
            emit(emitter);
            emitter.asm.jump(back);
        });
        (start, back)
    }

    fn slow_path_if(&mut self, flags: ConditionCode, emit: impl FnOnce(&mut Self) + 'a) {
        let (start, back) = self.slow_path(emit);
        self.asm.jump_if(flags, start);
        self.asm.bind(back);
    }

    fn successor(&self, allocated: &AllocatedNode, index: usize) -> Label {
        self.labels[self.graph[self.graph[allocated.value].block].successors[index].0.index()]
    }

    fn go_to(&mut self, target: Label, next: Option<Label>) {
        if next != Some(target) {
            self.asm.jump(target);
        }
    }

    fn node(&mut self, allocated: &'a AllocatedNode) {
        let node = &self.graph[allocated.value];
        match node.op {
            Op::Parameter(_) => allocated
                .result
                .filter(|_| node.ty == Ty::Int)
                .into_iter()
                .for_each(|int| self.asm.load(Dword, int, int)),
            Op::Unary(operation) if node.ty.is_float() || self.graph[node.args[0]].ty.is_float() => {
                self.float_unary(operation, allocated)
            }
            Op::Unary(operation) => self.unary(operation, allocated),
            Op::Binary(operation) if node.ty.is_float() => self.float_binary(operation, allocated),
            Op::Binary(operation) => self.binary(operation, allocated),
            Op::Compare(comparison) => self.three_way(comparison, allocated),
            Op::FusedMultiplyAdd => self.fused_multiply_add(allocated),
            Op::Holds(predicate) => self.holds(predicate, allocated),
            Op::Select(predicate) => self.select(predicate, allocated),
            Op::ClassOf => {
                self.may_fault(allocated);
                self.asm.load_class_of(allocated.output(), allocated.register(0));
            }
            Op::InterfaceMethods(interface) => self.search_itable(interface, allocated),
            Op::MirrorOf => {
                self.asm.load(Qword, SCRATCH, at(allocated.register(0), self.vm.classes.mirror_handle));
                self.asm.load(Qword, allocated.output(), at(SCRATCH, 0));
            }
            Op::Load(access) => self.load(access, allocated),
            Op::Store(access, facts) => {
                self.store(access, facts, allocated);
                if access.order == MemoryOrder::Volatile {
                    self.asm.full_fence();
                }
            }
            Op::Atomic(atomic, access) => self.atomic(atomic, access, allocated),
            Op::Address(access) => self.asm.lea(Qword, allocated.output(), memory::address(access, allocated)),
            // The processor keeps every other order by itself.
            Op::Fence(pairs) if pairs.store_load => self.asm.full_fence(),
            Op::Fence(_) | Op::ConstructorFence | Op::KeepAlive | Op::Blackhole => {}
            Op::RefersTo(access) => self.refers_to(access, allocated),
            Op::Pause => self.asm.pause(),
            Op::Thread => self.asm.load(Qword, allocated.output(), THREAD),
            Op::New { zeroed } => self.new_instance(zeroed, allocated),
            Op::NewArray { element } => self.new_array(element, allocated),
            Op::Vector(index) => self.vector_loop(&self.graph.vector_loops[index as usize], allocated),
            Op::Lock(index) => self.lock(index, allocated),
            Op::Unlock(index) => self.unlock(index, allocated),
            Op::AdoptLock(index) => {
                self.load_location(SCRATCH, allocated.args[0], Ty::Long);
                self.asm.store(Qword, self.lock_box(index.into()), SCRATCH);
            }
            Op::Call(call) => self.call_java(call, allocated),
            Op::Leaf { target, .. } => self.call_leaf(target, allocated),
            Op::Runtime(runtime) => self.call_runtime(runtime, allocated),
            Op::CaughtException => self.take_exception(allocated.output()),
            Op::Poll => self.poll(allocated),
            Op::Guard(predicate, trap) => {
                let (passed, exit) = (self.asm.label(), self.exit(trap, allocated));
                self.branch(predicate, allocated, [passed, exit], Some(passed));
                self.asm.bind(passed);
            }
            Op::Believe(predicate, belief) => self.test_belief(predicate, belief, allocated),
            Op::Goto | Op::Catch => self.go_to(self.successor(allocated, 0), self.next),
            Op::If(predicate) => {
                self.branch(predicate, allocated, [0, 1].map(|index| self.successor(allocated, index)), self.next)
            }
            Op::Table(table) => self.jump_by_table(table, allocated),
            Op::Return => self.leave(allocated),
            Op::Unwind => {
                self.load_location(RAX, allocated.args[0], Ty::Ref);
                self.unwind();
            }
            Op::Trap(trap) => {
                let exit = self.exit(trap, allocated);
                self.asm.jump(exit);
            }
            Op::Constant(_)
            | Op::Object(_)
            | Op::Symbol(_)
            | Op::Class(_)
            | Op::Virtual { .. }
            | Op::Phi
            | Op::Boxed(_)
            | Op::LoopEntry(_)
            | Op::Checkpoint => {
                unreachable!("{:?} has no code", node.op)
            }
        }
    }

    fn jump_by_table(&mut self, table: u32, allocated: &AllocatedNode) {
        let targets = self.graph.tables[table as usize].iter().map(|&index| self.successor(allocated, index as usize));
        let (targets, label, distance) = (targets.collect(), self.asm.label(), allocated.temporaries[0]);
        self.data.push((label, Data::Table(targets)));
        self.asm.lea(Qword, SCRATCH, Operand::Data(label));
        self.asm.widen(distance, indexed(SCRATCH, allocated.register(0), 2, 0));
        self.asm.alu(Alu::Add, Qword, SCRATCH, distance);
        self.asm.jump_indirect(SCRATCH);
    }

    fn constant_data(&mut self, bits: i64) -> Operand {
        Operand::Data(*self.constants.entry(bits).or_insert_with(|| {
            let label = self.asm.label();
            self.data.push((label, Data::Bytes(bits.to_le_bytes().into())));
            label
        }))
    }

    fn write_data(&mut self) {
        for (label, data) in std::mem::take(&mut self.data) {
            self.asm.align(8, 0);
            self.asm.bind(label);
            match data {
                Data::Bytes(bytes) => self.asm.put(&bytes),
                Data::Table(targets) => {
                    targets.into_iter().for_each(|target| self.asm.put_distance(target, Some(label)))
                }
            }
        }
    }
}
