//! Checks a graph:
//! - each block ends in its only terminator, with the successors that this needs, and no edge is critical;
//! - each loop is entered at its header, through the first predecessor alone;
//! - each way round a loop looks for a safepoint, unless the loop is marked as short;
//! - each definition dominates its uses, in frame states too;
//! - operands have the types that their operation takes;
//! - the order, storage and strength of each access suit its operation and its alias class;
//! - exactly the nodes that need a state have one, and callers in it are in a call;
//! - a raw address is used in its block and before the next safepoint, and a class's comes from an object;
//! - vectors keep to the rules in `vectors.rs`;
//! - no node has moved above the tests that its stamp may rest on;
//! - the VM can resume the state of each safepoint, and no handler of an `OutOfMemoryError` needs a virtual object.

mod vectors;

use rustc_hash::FxHashSet;

use super::*;
use crate::code::Resume;
use crate::facts::Kind;

/// Where a phi uses its argument, in a predecessor.
const END_OF_BLOCK: usize = usize::MAX;

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

pub fn verify(graph: &Graph) -> Result<(), String> {
    let cfg = Cfg::new(graph);
    let mut position = vec![None; graph.nodes.len()];
    for &block in &cfg.order {
        check_edges(graph, &cfg, block).map_err(|fault| format!("{block:?}: {fault}"))?;
        for (index, &value) in graph[block].phis.iter().chain(&graph[block].body).enumerate() {
            ensure!(graph[value].block == block, "{value:?} is in {block:?} but names another block");
            ensure!(position[value.index()].replace(index).is_none(), "{value:?} is placed twice");
        }
    }
    let verifier = Verifier { graph, cfg: &cfg, position };
    for &block in &cfg.order {
        for &value in graph[block].phis.iter().chain(&graph[block].body) {
            verifier.check_node(value).map_err(|fault| format!("{value:?} ({:?}): {fault}", graph[value].op))?;
        }
    }
    vectors::check_vectors(graph, &cfg)?;
    check_polls(graph, &cfg)
}

/// Walks each loop from its header for as long as there has been no poll. That must not lead back.
fn check_polls(graph: &Graph, cfg: &Cfg) -> Result<(), String> {
    for (index, found) in cfg.loops.iter().enumerate() {
        if graph[found.header].heads_short_loop {
            continue;
        }
        let mut work = vec![found.header];
        let mut seen = FxHashSet::default();
        while let Some(block) = work.pop() {
            for next in graph.successors(block) {
                if !cfg.is_in_loop(next, index) || polls_on_the_way(graph, block, next) {
                    continue;
                }
                ensure!(next != found.header, "the way back from {block:?} has no poll");
                if seen.insert(next) {
                    work.push(next);
                }
            }
        }
    }
    Ok(())
}

fn polls_on_the_way(graph: &Graph, block: Block, successor: Block) -> bool {
    let (&terminator, mut passed) = graph[block].body.split_last().expect("the block has been checked");
    let has_thrown = graph[terminator].op == Op::Catch && graph.successors(block).nth(1) == Some(successor);
    if has_thrown {
        // The call comes just before the terminator, and has not got to its poll.
        passed = &passed[..passed.len() - 1];
    }
    passed.iter().any(|&value| matches!(graph[value].op, Op::Poll | Op::Call(Call { polls: true, .. })))
}

/// For the finished graph: since the latest safepoint, each class in use has been read, or an object has kept it
/// loaded.
pub fn verify_anchors(graph: &Graph) -> Result<(), String> {
    for block in &graph.blocks {
        let mut after_safepoint = 0;
        for (index, &value) in block.body.iter().enumerate() {
            for &used in &graph[value].args {
                let is_safe =
                    graph[used].ty != Ty::Class || is_anchored(graph, used, &block.body[after_safepoint..index]);
                ensure!(is_safe, "{value:?} uses the class {used:?}, which nothing keeps loaded");
            }
            if graph[value].op.is_safepoint() {
                after_safepoint = index + 1;
            }
        }
    }
    Ok(())
}

fn is_anchored(graph: &Graph, class: Value, since_safepoint: &[Value]) -> bool {
    let source = graph.source_of_class(class);
    if graph.is_constant(source) || since_safepoint.contains(&class) {
        return true;
    }
    since_safepoint.iter().any(|&earlier| {
        let node = &graph[earlier];
        node.op == Op::KeepAlive && (node.args[0] == source || is_phi_beside(graph, node.args[0], source))
    })
}

/// A phi of classes is kept loaded by a phi of objects in its block.
fn is_phi_beside(graph: &Graph, object: Value, class: Value) -> bool {
    graph[class].ty == Ty::Class && graph[object].op == Op::Phi && graph[object].block == graph[class].block
}

fn check_edges(graph: &Graph, cfg: &Cfg, block: Block) -> Result<(), String> {
    let data = &graph[block];
    let Some((&last, rest)) = data.body.split_last() else { return Err("it is empty".into()) };
    ensure!(graph[last].op.is_terminator(), "it has no terminator");
    ensure!(!rest.iter().any(|&value| graph[value].op.is_terminator()), "it has two terminators");
    let expected = match graph[last].op {
        Op::Goto => 1,
        Op::If(_) | Op::Catch => 2,
        Op::Table(table) => graph.tables[table as usize].iter().max().map_or(0, |&last| last as usize + 1),
        _ => 0,
    };
    ensure!(data.successors.len() == expected, "it has {} successors", data.successors.len());
    let catches = |&value: &Value| matches!(graph[value].op, Op::Call(call) if call.on_exception == OnException::Catch);
    ensure!(rest.last().is_some_and(catches) == (graph[last].op == Op::Catch), "a call is apart from its catch");
    for successor in graph.successors(block) {
        ensure!(graph[successor].predecessors.contains(&block), "{successor:?} does not list it");
        ensure!(graph[last].op == Op::Goto || graph[successor].predecessors.len() == 1, "it has a critical edge");
    }
    let is_header = cfg.loop_headed_by(block).is_some();
    for (index, &from) in data.predecessors.iter().enumerate() {
        ensure!(cfg.is_reachable(from) && graph.successors(from).any(|to| to == block), "{from:?} does not lead here");
        ensure!(!is_header || cfg.dominates(block, from) == (index > 0), "the loop is entered from {from:?}");
    }
    Ok(())
}

struct Verifier<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    position: Vec<Option<usize>>,
}

impl Verifier<'_> {
    fn check_use(&self, used: Value, block: Block, position: usize) -> Result<(), String> {
        let graph = self.graph;
        if graph.is_constant(used) {
            return Ok(());
        }
        let Some(defined) = self.position[used.index()] else { return Err(format!("{used:?} is in no block")) };
        let home = graph[used].block;
        let dominates = if home == block { defined < position } else { self.cfg.dominates(home, block) };
        ensure!(dominates, "{used:?} does not dominate it");
        ensure!(graph[used].ty != Ty::Void, "{used:?} has no result");
        Ok(())
    }

    /// `position` is that of the user among the block's phis and body, or [`END_OF_BLOCK`].
    fn check_argument(&self, used: Value, block: Block, position: usize) -> Result<(), String> {
        self.check_use(used, block, position)?;
        let graph = self.graph;
        if graph[used].ty != Ty::Raw {
            return Ok(());
        }
        // A constant has no position.
        let Some(defined) = self.position[used.index()] else { return Ok(()) };
        let home = graph[used].block;
        ensure!(home == block && position != END_OF_BLOCK, "{used:?} leaves its block");
        let phis = graph[home].phis.len();
        let before_user = &graph[home].body[defined - phis..position - phis];
        let user = graph[graph[home].body[position - phis]].op;
        // A call has read the method's entry before it can stop.
        let user_stops = user.is_safepoint() && !matches!(user, Op::Call(Call { dispatch: Dispatch::Found, .. }));
        let crosses = user_stops || before_user.iter().any(|&value| graph[value].op.is_safepoint());
        ensure!(!crosses, "{used:?} crosses a safepoint");
        Ok(())
    }

    fn check_state(&self, node: &Node, state: StateId, position: usize) -> Result<(), String> {
        let graph = self.graph;
        for used in graph.mentioned_in(state) {
            ensure!(!graph[used].ty.is_address(), "the address {used:?} is in its state");
            ensure!(!graph[used].ty.is_vector(), "the vector {used:?} is in its state");
            if !graph[used].op.is_floating() {
                self.check_use(used, node.block, position)?;
            }
        }
        ensure!(graph.frames(state).skip(1).all(|frame| frame.resume == Resume::InCall), "a caller is in no call");
        let traps = matches!(node.op, Op::Guard(..) | Op::Trap(_));
        ensure!(!traps || graph[state].resume != Resume::InCall, "it traps into a call");
        ensure!(!node.op.is_safepoint() || !graph[state].repeats_throw, "the VM cannot resume its state");
        Ok(())
    }

    fn check_node(&self, value: Value) -> Result<(), String> {
        let graph = self.graph;
        let node = &graph[value];
        let position = self.position[value.index()].unwrap_or_default();
        if node.op == Op::Phi {
            let predecessors = &graph[node.block].predecessors;
            ensure!(node.args.len() == predecessors.len(), "it has {} arguments", node.args.len());
            for (&used, &from) in node.args.iter().zip(predecessors) {
                self.check_argument(used, from, END_OF_BLOCK)?;
            }
        } else if node.op.is_vector_access() {
            // Its address may leave its block, by the rules for vectors.
            for &used in &node.args {
                self.check_use(used, node.block, position)?;
            }
        } else {
            for &used in &node.args {
                self.check_argument(used, node.block, position)?;
            }
        }
        ensure!(node.state.is_some() == node.op.needs_state(), "its state is missing or needless");
        if let Some(state) = node.state {
            self.check_state(node, state, position)?;
        }
        for needed in graph.needed_by_handlers(node) {
            ensure!(!matches!(graph[needed].op, Op::Virtual { .. }), "a handler of its error needs a virtual object");
        }
        let is_proven = self.cfg.is_reachable(node.proven_in) && self.cfg.dominates(node.proven_in, node.block);
        ensure!(is_proven, "its stamp was proven only in {:?}", node.proven_in);
        ensure!(has_fitting_types(graph, node), "its operands have the wrong types");
        match node.op {
            Op::Load(access) | Op::Store(access, _) | Op::Atomic(_, access) | Op::RefersTo(access) => {
                check_order(node.op, access)?;
                check_reference(node.op, access, graph[node.args[0]].ty)
            }
            _ => Ok(()),
        }
    }
}

fn check_order(op: Op, access: Access) -> Result<(), String> {
    // Passes merge and move the accesses of any other class.
    let is_left_alone = matches!(access.alias, Alias::Unknown | Alias::Referent);
    ensure!(access.order == MemoryOrder::Plain || is_left_alone, "its alias class cannot keep an order");
    match (op, access.order) {
        (Op::Load(_), MemoryOrder::Release) => Err("a load cannot release".into()),
        (Op::Store(..), MemoryOrder::Acquire) => Err("a store cannot acquire".into()),
        _ => Ok(()),
    }
}

/// The barriers follow from the storage and the strength, so those have to be true.
fn check_reference(op: Op, access: Access, base: Ty) -> Result<(), String> {
    let is_in_heap = access.storage == Storage::Heap;
    let is_strong = access.strength == Strength::Strong;
    if access.kind != Kind::Object {
        ensure!(is_in_heap && is_strong, "only a reference has a storage or a strength");
        return Ok(());
    }
    let is_vm_data = matches!(access.alias, Alias::Metadata | Alias::Runtime);
    ensure!(is_in_heap == (base == Ty::Ref) && is_in_heap != is_vm_data, "its storage is not where it points");
    ensure!(is_in_heap || matches!(op, Op::Load(_)), "no barrier is made for writing outside the heap");
    ensure!(is_strong != (access.alias == Alias::Referent), "just a referent is held weakly");
    Ok(())
}

/// A compressed reference comes from a load, and is good only for a test of equality, a store or a frame state.
fn minds_compression(graph: &Graph, node: &Node) -> bool {
    let may_be_compressed = match (node.op, node.op.predicate()) {
        (Op::Store(access, _), _) => access.operands()..node.args.len(),
        (_, Some(Predicate { test: Test::Equal, .. })) => 0..2,
        _ => 0..0,
    };
    for (position, &used) in node.args.iter().enumerate() {
        if graph[used].ty == Ty::Narrow && !may_be_compressed.contains(&position) {
            return false;
        }
    }
    node.ty != Ty::Narrow || matches!(node.op, Op::Load(_))
}

fn has_fitting_types(graph: &Graph, node: &Node) -> bool {
    let ty = |index: usize| graph[node.args[index]].ty;
    let operands_fit = node.op.predicate().is_none_or(|predicate| {
        let is_float = matches!(predicate.test, Test::FloatEqual | Test::FloatLess | Test::FloatLessOrEqual);
        ty(0) == ty(1) && ty(0).is_float() == is_float
    });
    let has_anchor = node.ty != Ty::Class
        || match node.op {
            Op::ClassOf | Op::InterfaceMethods(_) | Op::Load(_) => matches!(ty(0), Ty::Ref | Ty::Class),
            op => op == Op::Phi,
        };
    operands_fit
        && has_anchor
        && minds_compression(graph, node)
        && match node.op {
            // Arithmetic would hide an address from the rules for it.
            Op::Unary(_) | Op::Binary(_) if ty(0).is_address() => false,
            Op::Address(_) | Op::Thread => node.ty == Ty::Raw,
            Op::MirrorOf | Op::InterfaceMethods(_) => ty(0) == Ty::Class,
            Op::Phi | Op::FusedMultiplyAdd => (0..node.args.len()).all(|index| ty(index) == node.ty),
            Op::Binary(operation) => ty(0) == node.ty && ty(1) == if operation.is_shift() { Ty::Int } else { node.ty },
            Op::BinaryWithLoad(_, access) => node.ty == access.ty && ty(access.operands()) == access.ty,
            Op::Compare(_) => ty(0) == ty(1) && node.ty == Ty::Int,
            Op::Select(_) => ty(2) == node.ty && ty(3) == node.ty,
            Op::Load(access) => {
                // Each whole word that code reads from a class is an address, and must have a type that says so.
                let hides_address = ty(0) == Ty::Class && access.ty == Ty::Long;
                node.args.len() == access.operands() && node.ty == access.ty && !hides_address
            }
            Op::Store(access, _) | Op::Atomic(_, access) => ty(access.operands()) == access.ty,
            Op::ClassOf => ty(0) == Ty::Ref && node.ty == Ty::Class,
            Op::Lock(_) | Op::Unlock(_) | Op::Unwind | Op::KeepAlive | Op::RefersTo(_) => ty(0) == Ty::Ref,
            Op::ConstructorFence => node.args.is_empty() || ty(0) == Ty::Ref,
            Op::New { .. } | Op::NewArray { .. } => ty(0) == Ty::Class && ty(1) == Ty::Int,
            _ => true,
        }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::{ClassId, MethodId};

    /// One block of these nodes, each of which takes the first as its argument if it takes any.
    fn graph_of(nodes: &[(Op, Ty, usize)], repeats_throw: bool) -> Graph {
        let mut graph = Graph::default();
        let block = graph.add_block();
        let state = graph.add_state(FrameState {
            caller: None,
            method: MethodId::new(1).unwrap(),
            bci: 0,
            resume: Resume::Reexecute,
            slots: Vec::new(),
            locals: 0,
            locks: 0,
            max_stack: 0,
            handlers: Handlers::default(),
            repeats_throw,
        });
        for &(op, ty, count) in nodes.iter().chain(&[(Op::Return, Ty::Void, 0)]) {
            let value = graph.add_node(block, op, ty, &vec![Value::new(0); count]);
            graph[value].state = op.needs_state().then_some(state);
            graph[block].body.push(value);
        }
        graph
    }

    fn fault_of(nodes: &[(Op, Ty, usize)], repeats_throw: bool) -> Option<String> {
        verify(&graph_of(nodes, repeats_throw)).err()
    }

    const THREAD: (Op, Ty, usize) = (Op::Thread, Ty::Raw, 0);
    const POLL: (Op, Ty, usize) = (Op::Poll, Ty::Void, 0);

    #[test]
    fn a_raw_address_crosses_no_safepoint_and_takes_no_other_type() {
        let load = (Op::Load(Access::at(Kind::Int, Alias::Runtime, 0)), Ty::Int, 1);
        assert_eq!(fault_of(&[THREAD, load, POLL], false), None);
        assert!(fault_of(&[THREAD, POLL, load], false).unwrap().contains("crosses a safepoint"));
        assert!(
            fault_of(&[THREAD, (Op::Unary(Unary::Reinterpret), Ty::Long, 1)], false).unwrap().contains("wrong types")
        );
        let class = Access { ty: Ty::Class, ..Access::at(Kind::Long, Alias::Runtime, 0) };
        assert!(fault_of(&[THREAD, (Op::Load(class), Ty::Class, 1)], false).unwrap().contains("wrong types"));
    }

    #[test]
    fn an_access_says_only_what_can_be_true_of_it() {
        let fault_of_load = |access: Access| {
            fault_of(&[(Op::Parameter(0), Ty::Ref, 0), (Op::Load(access), access.ty, 1)], false).unwrap_or_default()
        };
        let field = Access::at(Kind::Object, Alias::Unknown, 12);
        assert_eq!(fault_of_load(field.ordered(MemoryOrder::Acquire)), "");
        assert_eq!(fault_of_load(field.of_referent(Strength::Weak)), "");
        assert!(fault_of_load(field.ordered(MemoryOrder::Release)).contains("cannot release"));
        assert!(fault_of_load(field.of_referent(Strength::Strong)).contains("held weakly"));
        assert!(fault_of_load(Access::off_heap_reference(Storage::Handle, 12)).contains("not where it points"));
        let element = Access::at(Kind::Int, Alias::Element(Kind::Int), 16);
        assert!(fault_of_load(element.ordered(MemoryOrder::Volatile)).contains("cannot keep an order"));
    }

    #[test]
    fn a_state_holds_no_address_not_even_a_constant_one() {
        let mut graph = graph_of(&[POLL], false);
        let class = graph.intern(Op::Class(ClassId::new(1).unwrap()), Ty::Class);
        graph.states[0].slots.push(Some(class));
        assert!(verify(&graph).unwrap_err().contains("is in its state"));
    }

    #[test]
    fn only_a_short_loop_may_lack_a_poll() {
        let mut graph = Graph::default();
        let [entry, header] = [graph.add_block(), graph.add_block()];
        for block in [entry, header] {
            graph.add_edge(block, header, 1.0);
            graph[block].body = vec![graph.add_node(block, Op::Goto, Ty::Void, &[])];
        }
        assert!(verify(&graph).unwrap_err().contains("has no poll"));
        graph[header].heads_short_loop = true;
        assert_eq!(verify(&graph), Ok(()));
    }

    #[test]
    fn only_a_trap_may_repeat_a_throw() {
        assert_eq!(fault_of(&[(Op::Checkpoint, Ty::Void, 0)], true), None);
        assert!(fault_of(&[POLL], true).unwrap().contains("cannot resume"));
    }

    #[test]
    fn a_node_that_moves_up_loses_its_stamp() {
        let mut graph = Graph::default();
        let [above, below] = [graph.add_block(), graph.add_block()];
        graph.add_edge(above, below, 1.0);
        let moved = graph.add_node(below, Op::Parameter(0), Ty::Int, &[]);
        graph[moved].stamp = Stamp::LENGTH;
        graph[moved].block = above;
        graph[above].body = vec![moved, graph.add_node(above, Op::Goto, Ty::Void, &[])];
        graph[below].body = vec![graph.add_node(below, Op::Return, Ty::Void, &[])];
        assert!(verify(&graph).unwrap_err().contains("proven only in"));
        graph.lift(moved, above);
        assert_eq!(verify(&graph), Ok(()));
        assert_eq!(graph[moved].stamp, Stamp::any(Ty::Int));
    }
}
