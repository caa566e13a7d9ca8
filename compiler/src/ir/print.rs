//! The IR as text.

use std::fmt::{self, Debug, Display, Formatter};

use super::*;

impl Debug for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.index())
    }
}

impl Debug for Block {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "b{}", self.index())
    }
}

impl Debug for StateId {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "s{}", self.index())
    }
}

impl Debug for Predicate {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?}", if self.negated { "not " } else { "" }, self.test)
    }
}

impl Graph {
    fn write_operand(&self, f: &mut Formatter<'_>, value: Value) -> fmt::Result {
        match (self[value].op, self[value].ty) {
            (Op::Constant(0), Ty::Ref) => write!(f, " null"),
            (Op::Constant(id), Ty::Ref) => write!(f, " object#{id}"),
            (Op::Constant(bits), Ty::Float) => write!(f, " {:?}f", f32::from_bits(bits as u32)),
            (Op::Constant(bits), Ty::Double) => write!(f, " {:?}", f64::from_bits(bits as u64)),
            (Op::Constant(number), _) => write!(f, " {number}"),
            (Op::Class(class), _) => write!(f, " class#{}", class.get()),
            (Op::Virtual { identity, .. }, _) => {
                write!(f, " virtual#{identity}{{")?;
                self[value].args.iter().try_for_each(|&field| self.write_operand(f, field))?;
                write!(f, " }}")
            }
            _ => write!(f, " {value:?}"),
        }
    }

    fn write_node(&self, f: &mut Formatter<'_>, value: Value) -> fmt::Result {
        let node = &self[value];
        match node.ty {
            Ty::Void => write!(f, "  ")?,
            ty => write!(f, "  {value:?}: {ty:?} = ")?,
        }
        match node.op {
            Op::Guard(predicate, trap) => write!(f, "Guard({predicate:?}, {:?})", trap.reason)?,
            Op::Trap(trap) => write!(f, "Trap({:?})", trap.reason)?,
            Op::LoopEntry(_) => write!(f, "LoopEntry")?,
            Op::Load(access) => write!(f, "Load({:?}, +{})", access.kind, access.offset)?,
            Op::Store(access, _) => write!(f, "Store({:?}, +{})", access.kind, access.offset)?,
            Op::Call(call) => write!(f, "Call(method#{}, {:?})", call.method.get(), call.dispatch)?,
            Op::Vector(index) => write!(f, "{:?}", self.vector_loops[index as usize])?,
            op => write!(f, "{op:?}")?,
        }
        node.args.iter().try_for_each(|&argument| self.write_operand(f, argument))?;
        if let Some(state) = node.state {
            write!(f, " @{state:?}")?;
        }
        writeln!(f)
    }

    fn write_state(&self, f: &mut Formatter<'_>, id: StateId) -> fmt::Result {
        let state = &self[id];
        write!(f, "{id:?}: method#{} at {} {:?} [", state.method.get(), state.bci, state.resume)?;
        for slot in &state.slots {
            match slot {
                Some(value) => self.write_operand(f, *value)?,
                None => write!(f, " _")?,
            }
        }
        match state.caller {
            Some(caller) => writeln!(f, " ] in {caller:?}"),
            None => writeln!(f, " ]"),
        }
    }
}

impl Display for Graph {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let cfg = Cfg::new(self);
        let mut states = std::collections::BTreeSet::new();
        for &block in &cfg.order {
            writeln!(f, "{block:?}: from {:?}, frequency {:.3}", &self[block].predecessors[..], cfg.frequency(block))?;
            for &value in self[block].phis.iter().chain(&self[block].body) {
                self.write_node(f, value)?;
                states.extend(std::iter::successors(self[value].state, |&state| self[state].caller));
            }
            if !self[block].successors.is_empty() {
                writeln!(f, "  to {:?}", self.successors(block).collect::<Vec<_>>())?;
            }
        }
        states.into_iter().try_for_each(|state| self.write_state(f, state))
    }
}
