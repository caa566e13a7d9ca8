//! Parses one instruction: the simple ones here, the others where their subject is.

use super::Parser;
use crate::bytecode::{Instruction, PoolRef};
use crate::facts::{Link, Need, Symbol};
use crate::ir::*;

/// The patience of each attempt to link a bytecode. A link may fail for good, and then new code is of no use. Or it may
/// only be slow, and then the trap must not stay.
const LINK_ATTEMPTS: [u8; 10] = [0, 0, 0, 8, 11, 14, 17, 20, 22, 24];

impl Parser<'_> {
    pub fn parse_instruction(&mut self, instruction: &Instruction) {
        if let Some(result) = self.result_of(instruction) {
            self.push(result);
        }
    }

    /// `None` if it pushes nothing, or has ended the path.
    fn result_of(&mut self, instruction: &Instruction) -> Option<Value> {
        use Instruction as I;
        match *instruction {
            I::Constant(ty, bits) => return Some(self.build.graph.constant(ty, bits)),
            I::LoadConstant { pool_ref, .. } => return self.load_constant(pool_ref),
            I::Load(_, local) => return Some(self.local(local)),
            I::ArrayLoad(kind) => return Some(self.load_element(kind)),
            I::Binary(ty, operation) => return Some(self.arithmetic(ty, operation)),
            I::Unary { operation, to, .. } => {
                let value = self.pop();
                return Some(self.build.unary(operation, to, value));
            }
            I::Compare(_, comparison) => {
                let [a, b] = self.pop_array();
                return Some(self.build.compare(comparison, a, b));
            }
            I::Field(pool_ref) => return self.access_field(pool_ref),
            I::Invoke(pool_ref) => return self.invoke(pool_ref),
            I::New(pool_ref) => return self.new_instance(pool_ref),
            I::NewPrimitiveArray(kind) => return self.new_array(self.facts.array_class(kind)),
            I::NewObjectArray(pool_ref) => return self.link_class(pool_ref).and_then(|class| self.new_array(class)),
            I::NewMultiArray(pool_ref, dimensions) => return self.new_multi_array(pool_ref, dimensions),
            I::ArrayLength => {
                let array = self.pop();
                self.check_not_null(array);
                return Some(self.build.array_length(array));
            }
            I::CheckCast(pool_ref) => return self.check_cast(pool_ref),
            I::InstanceOf(pool_ref) => return self.instance_of(pool_ref),

            I::Nop => {}
            I::Store(_, local) => {
                let value = self.pop();
                self.set_local(local.into(), value);
            }
            I::Increment(local, by) => {
                let sum = self.build.binary_by(Binary::Add, self.local(local), by.into());
                self.set_local(local.into(), sum);
            }
            I::ArrayStore(kind) => self.store_element(kind),
            I::Pop(slots) => {
                let stack = &mut self.scope.frame.stack;
                stack.truncate(stack.len() - usize::from(slots));
            }
            I::Duplicate { slots, under } => {
                let stack = &mut self.scope.frame.stack;
                let slots = usize::from(slots);
                let top = stack.len() - slots;
                stack.extend_from_within(top..);
                stack[top - usize::from(under)..].rotate_right(slots);
            }
            I::Swap => {
                let stack = &mut self.scope.frame.stack;
                let top = stack.len() - 1;
                stack.swap(top, top - 1);
            }
            I::If { ty, relation, with_zero, target } => {
                let b = if with_zero { self.build.zero(ty) } else { self.pop() };
                let a = self.pop();
                self.branch(relation.between(a, b), target);
            }
            I::Goto(target) => self.jump(target),
            I::Subroutine(target) => {
                // A subroutine that never returns may be called by the last instruction.
                let next = self.scope.method.analysis.instructions.get(self.scope.instruction + 1);
                let address = self.build.int(next.map_or(0, |next| next.bci as i32));
                self.push(address);
                self.jump(target);
            }
            I::SubroutineReturn(local) => self.return_from_subroutine(local),
            I::Switch(ref switch) => self.switch(switch),
            I::Return(ty) => self.return_from_method(ty),
            I::Throw => self.throw_top(),
            I::MonitorEnter => self.monitor_enter(),
            I::MonitorExit => self.monitor_exit(),
        }
        None
    }

    fn arithmetic(&mut self, ty: Ty, operation: Binary) -> Value {
        let [a, b] = self.pop_array();
        match (operation, ty) {
            (Binary::Div | Binary::Rem, Ty::Int | Ty::Long) => {
                let is_zero = self.build.is_zero(b);
                self.check(!is_zero, Reason::DivisionByZero, |_| (Runtime::DivisionByZero, Args::new()));
            }
            (Binary::Rem, _) => {
                let target =
                    Routine::Vm(if ty == Ty::Float { Symbol::FloatRemainder } else { Symbol::DoubleRemainder });
                return self.build.pure(Op::Leaf { target, effect: Effect::Pure }, ty, &[a, b], Stamp::any(ty));
            }
            _ => {}
        }
        self.build.binary(operation, a, b)
    }

    fn return_from_method(&mut self, ty: Ty) {
        let mut result = None;
        if ty != Ty::Void {
            let value = self.pop();
            result = Some(self.build.narrow(self.scope.method.info.return_kind(), value));
        }
        let outcome = self.leave_with(result);
        self.scope.returns.extend(outcome);
    }

    fn load_constant(&mut self, pool_ref: PoolRef) -> Option<Value> {
        let Link::Constant(constant) = self.link(pool_ref)? else { panic!("ldc linked to something else") };
        Some(self.constant(constant, 0))
    }

    /// Ends the path unless the operand is linked.
    pub fn link(&mut self, pool_ref: PoolRef) -> Option<Link> {
        let link = self.require(self.facts.link(self.scope.method.key(pool_ref), Need::Required))?;
        if link != Link::Unresolved {
            return Some(link);
        }
        let trap = self.unlinked_trap(pool_ref);
        let state = self.state_before();
        self.build.trap(trap, state);
        None
    }

    /// The first of the attempts that has not failed.
    pub fn unlinked_trap(&self, pool_ref: PoolRef) -> Trap {
        // A redefinition brings a new pool, which has to be linked anew.
        let site = self.site().at((pool_ref.operand, self.scope.method.body.pool));
        for (attempt, patience) in LINK_ATTEMPTS.into_iter().enumerate() {
            if let Some(trap) = self.speculations.await_link(site, attempt as u32) {
                return Trap { patience, ..trap };
            }
        }
        Trap::every_time(Reason::Unresolved)
    }
}
