//! The rules for vectors: only their own operations and phis take or give them, in fitting types, and none is live
//! across a node that spoils vectors. Nor is the raw address of a vector access, which may leave its block.

use rustc_hash::FxHashSet;

use crate::ir::*;

pub fn check_vectors(graph: &Graph, cfg: &Cfg) -> Result<(), String> {
    let mut liveness = Liveness { graph, live_out: FxHashSet::default() };
    for &block in &cfg.order {
        for &value in graph[block].phis.iter().chain(&graph[block].body) {
            let node = &graph[value];
            if !has_fitting_types(graph, node) {
                return Err(format!("{value:?} ({:?}): its vectors have the wrong types", node.op));
            }
            liveness.check_arguments(value)?;
        }
    }
    Ok(())
}

fn has_fitting_types(graph: &Graph, node: &Node) -> bool {
    let are_all = |args: &[Value], ty: Ty| args.iter().all(|&used| graph[used].ty == ty);
    match (node.op, node.ty) {
        (Op::Phi, _) => true,
        (Op::Broadcast, Ty::Vector(vector)) => node.args.len() == 1 && are_all(&node.args, vector.lane().scalar()),
        (Op::VectorConstant, Ty::Vector(vector)) => {
            let are_numbers = node.args.iter().all(|&lane| graph.bits(lane).is_some());
            are_numbers && node.args.len() == vector.lanes() as usize && are_all(&node.args, vector.lane().scalar())
        }
        (Op::VectorLoad(access), Ty::Vector(vector)) => {
            is_element_address(graph, access, &node.args) && vector.lane().can_load(access.kind)
        }
        (Op::VectorStore(access), Ty::Void) => {
            let Some((&stored, address)) = node.args.split_last() else { return false };
            let Ty::Vector(vector) = graph[stored].ty else { return false };
            is_element_address(graph, access, address) && Lane::of(access.kind) == Some(vector.lane())
        }
        (Op::Lanewise(operation), Ty::Vector(vector)) => {
            operation.is_defined_for(vector.lane()) && has_lanewise_operands(graph, operation, vector, &node.args)
        }
        (Op::Reduce(operation), Ty::Int | Ty::Long) => {
            let [operand] = node.args[..] else { return false };
            let Ty::Vector(vector) = graph[operand].ty else { return false };
            operation.is_commutative() && Lane::of(node.ty.kind()) == Some(vector.lane())
        }
        (Op::Broadcast | Op::VectorConstant | Op::VectorLoad(_) | Op::VectorStore(_), _) => false,
        (Op::Lanewise(_) | Op::Reduce(_), _) => false,
        _ => !node.ty.is_vector() && !node.args.iter().any(|&used| graph[used].ty.is_vector()),
    }
}

fn is_element_address(graph: &Graph, access: Access, address: &[Value]) -> bool {
    matches!(access.alias, Alias::Element(_))
        && access.order == MemoryOrder::Plain
        && address.len() == access.operands()
        && matches!(graph[address[0]].ty, Ty::Ref | Ty::Raw)
        && address[1..].iter().all(|&index| matches!(graph[index].ty, Ty::Int | Ty::Long))
}

fn has_lanewise_operands(graph: &Graph, operation: Lanewise, result: VectorType, args: &[Value]) -> bool {
    let is_like_result = |used: Value| graph[used].ty == Ty::Vector(result);
    match *args {
        [operand] if operation == Lanewise::ToFloat => {
            let Ty::Vector(from) = graph[operand].ty else { return false };
            !from.lane().is_float() && from.lanes() == result.lanes() && from.bytes() == result.bytes()
        }
        [operand] => operation.is_unary() && is_like_result(operand),
        [operand, count] if operation.is_shift() => {
            let counts = 0..i64::from(result.lane().bits());
            is_like_result(operand) && graph.bits(count).is_some_and(|count| counts.contains(&count))
        }
        [first, second] => !operation.is_unary() && is_like_result(first) && is_like_result(second),
        _ => false,
    }
}

struct Liveness<'a> {
    graph: &'a Graph,
    /// The values that have been followed back from the end of a block.
    live_out: FxHashSet<(Value, Block)>,
}

impl Liveness<'_> {
    fn check_arguments(&mut self, user: Value) -> Result<(), String> {
        let graph = self.graph;
        let node = &graph[user];
        for (position, &used) in node.args.iter().enumerate() {
            if graph[used].ty.is_vector() || graph[used].ty == Ty::Raw && node.op.is_vector_access() {
                let block = &graph[node.block];
                if node.op == Op::Phi {
                    self.follow_from_ends(used, vec![block.predecessors[position]])?;
                    continue;
                }
                let index = block.body.iter().position(|&value| value == user).expect("it is in its block");
                if self.is_live_in(used, node.block, &block.body[..index])? {
                    self.follow_from_ends(used, block.predecessors.to_vec())?;
                }
            }
        }
        Ok(())
    }

    fn follow_from_ends(&mut self, value: Value, mut work: Vec<Block>) -> Result<(), String> {
        while let Some(block) = work.pop() {
            if self.live_out.insert((value, block)) && self.is_live_in(value, block, &self.graph[block].body)? {
                work.extend(&self.graph[block].predecessors);
            }
        }
        Ok(())
    }

    /// For a value that is live after these first nodes of a block.
    fn is_live_in(&self, value: Value, block: Block, nodes: &[Value]) -> Result<bool, String> {
        for &passed in nodes.iter().rev() {
            if passed == value {
                break;
            }
            if self.graph[passed].spoils_vectors() {
                return Err(format!("{value:?} is live across {:?}, which spoils vectors", self.graph[passed].op));
            }
        }
        Ok(self.graph[value].block != block)
    }
}

#[cfg(test)]
mod tests {
    use crate::ir::{parse_graph, verify};

    /// The vector `v2` and the address `v3` are used in a loop, and `v2` after it too.
    fn fault_with(before: &str, inside: &str, after: &str) -> String {
        let text = format!(
            "b0:
               v0: Ref = Parameter(0)
               v1: Int = Parameter(1)
               v2: Vector(I32x4) = Broadcast v1
               v3: Raw = Address(Int Element(Int) +16) v0
               {before}
               Goto
               to b1 1
             b1: from [b0, b2] short
               VectorStore(Int Element(Int) +0) v3 v2
               If(Less) v1 0
               to b2 0.5, b3 0.5
             b2: from [b1]
               {inside}
               Goto
               to b1 1
             b3: from [b1]
               v4: Int = Reduce(Add) v2
               {after}
               Return v4
             s0: method#1 at 0 Reexecute [v0 |  | ] {{ max_stack=1 }}
             s1: method#1 at 0 Reexecute [v2 |  | ] {{ max_stack=1 }}"
        );
        verify(&parse_graph(&text).unwrap()).err().unwrap_or_default()
    }

    #[test]
    fn no_vector_is_live_where_other_code_may_run() {
        assert_eq!(fault_with("", "v5: Int = Load(Int Unknown +12) v0", ""), "");
        for spoiler in [
            "Poll @s0",
            "Guard(Less, Constraint) v1 0 @s0",
            "Leaf { target=Kernel(Mismatch) effect=Reads } v0 v0 v1",
            "v5: Ref = Load(Object Unknown +12) v0",
            "Unlock(0) v0",
        ] {
            assert!(fault_with(spoiler, "", "").contains("spoils vectors"), "{spoiler}");
            assert!(fault_with("", spoiler, "").contains("spoils vectors"), "{spoiler}");
            assert_eq!(fault_with("", "", spoiler), "");
        }
        assert!(fault_with("", "", "Poll @s1").contains("is in its state"));
    }

    #[test]
    fn an_address_leaves_its_block_only_for_a_vector_access_before_any_safepoint() {
        let load = "v5: Vector(I32x4) = VectorLoad(Int Element(Int) +0) v3";
        assert_eq!(fault_with("", "", load), "");
        assert!(fault_with("", "", &format!("Poll @s0\n{load}")).contains("v3 is live across"));
        assert!(fault_with("", "", "v5: Int = Load(Int Element(Int) +0) v3").contains("leaves its block"));
    }

    #[test]
    fn vectors_have_operations_and_types_of_their_own() {
        assert_eq!(fault_with("v5: Vector(F32x4) = Lanewise(ToFloat) v2", "", ""), "");
        for misfit in [
            "v5: Vector(I32x4) = Binary(Add) v2 v2",
            "v5: Vector(I32x4) = Lanewise(Add) v2 v1",
            "v5: Vector(I32x8) = Lanewise(Add) v2 v2",
            "v5: Vector(I32x4) = Lanewise(Div) v2 v2",
            "v5: Vector(I32x4) = Lanewise(Shl) v2 32",
            "v5: Vector(I32x4) = VectorConstant 1 2 3",
            "v5: Vector(I64x2) = Broadcast v1",
            "v5: Vector(I32x4) = VectorLoad(Long Element(Long) +16) v0",
            "v5: Int = Reduce(Sub) v2",
            "VectorStore(Short Element(Short) +16) v0 v2",
            "Blackhole v2",
        ] {
            assert!(fault_with(misfit, "", "").contains("wrong types"), "{misfit}");
        }
    }
}
