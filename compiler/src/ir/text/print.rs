//! Writes a graph.

use std::collections::BTreeSet;
use std::fmt::{self, Debug, Display, Formatter};

use crate::ir::*;
use crate::text::Text;

macro_rules! debug_as_text {
    ($($name:ident),*) => {$(
        impl Debug for $name {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                f.write_str(&self.text())
            }
        }
    )*};
}
debug_as_text!(Value, Block, StateId, Predicate);

impl Display for Graph {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let cfg = Cfg::new(self);
        let mut states = BTreeSet::new();
        let mut used = Vec::new();
        for &block in &cfg.order {
            self.write_block(f, block, cfg.frequency(block))?;
            for &value in self[block].phis.iter().chain(&self[block].body) {
                states.extend(std::iter::successors(self[value].state, |&state| self[state].caller));
                used.extend(&self[value].args);
            }
        }
        for state in states {
            self.write_state(f, state)?;
            used.extend(self[state].slots.iter().flatten());
        }
        self.write_floating_nodes(f, used)?;
        for table in &self.tables {
            writeln!(f, "table {}", table.text())?;
        }
        Ok(())
    }
}

impl Graph {
    fn write_block(&self, f: &mut Formatter<'_>, block: Block, frequency: f32) -> fmt::Result {
        let BlockData { phis, body, predecessors, successors, heads_short_loop } = &self[block];
        write!(f, "{block:?}:")?;
        if !predecessors.is_empty() {
            write!(f, " from {:?}", &predecessors[..])?;
        }
        if *heads_short_loop {
            write!(f, " short")?;
        }
        writeln!(f, "  // frequency {frequency:.3}")?;
        for &value in phis.iter().chain(body) {
            write!(f, "  ")?;
            self.write_node(f, value)?;
        }
        let edges: Vec<String> = successors.iter().map(|(to, probability)| format!("{to:?} {probability}")).collect();
        if !edges.is_empty() {
            writeln!(f, "  to {}", edges.join(", "))?;
        }
        Ok(())
    }

    fn write_node(&self, f: &mut Formatter<'_>, value: Value) -> fmt::Result {
        let Node { op, ty, args, state, block, stamp, proven_in } = &self[value];
        if *ty != Ty::Void {
            write!(f, "{value:?}: {}{} = ", ty.text(), stamp_text(*ty, *stamp))?;
        }
        write!(f, "{}", op.text())?;
        for &argument in args {
            write!(f, " {}", self.operand_text(argument))?;
        }
        if let Some(state) = state {
            write!(f, " @{state:?}")?;
        }
        if proven_in != block {
            write!(f, " proven in {proven_in:?}")?;
        }
        writeln!(f)
    }

    fn operand_text(&self, value: Value) -> String {
        match (self[value].op, self[value].ty) {
            (Op::Constant(0), Ty::Ref) => "null".into(),
            (Op::Object(object), _) => object.text(),
            (Op::Symbol(symbol), _) => format!("&{}", symbol.text()),
            (Op::Constant(number), Ty::Int) => number.to_string(),
            (Op::Constant(number), Ty::Long) => format!("{number}L"),
            (Op::Constant(bits), Ty::Float) if !f32::from_bits(bits as u32).is_nan() => {
                format!("{:?}F", f32::from_bits(bits as u32))
            }
            (Op::Constant(bits), Ty::Double) if !f64::from_bits(bits as u64).is_nan() => {
                format!("{:?}D", f64::from_bits(bits as u64))
            }
            (Op::Constant(bits), ty) => format!("bits({bits}, {})", ty.text()),
            (Op::Class(class), _) => class.text(),
            _ => value.text(),
        }
    }

    fn write_state(&self, f: &mut Formatter<'_>, id: StateId) -> fmt::Result {
        let FrameState { caller, method, bci, resume, slots, locals, locks, max_stack, handlers, repeats_throw } =
            &self[id];
        let slots: Vec<String> =
            slots.iter().map(|slot| slot.map_or("_".into(), |value| self.operand_text(value))).collect();
        let (locals, rest) = slots.split_at(usize::from(*locals));
        let (stack, locks) = rest.split_at(rest.len() - usize::from(*locks));
        let parts = [locals.join(" "), stack.join(" "), locks.join(" ")];
        write!(f, "{id:?}: {} at {bci} {} [{}] ", method.text(), resume.text(), parts.join(" | "))?;
        writeln!(f, "{}", fields_text!(caller, max_stack, handlers, repeats_throw))
    }

    /// The virtual objects among these values and their fields, and the constants of which more is known than usual.
    fn write_floating_nodes(&self, f: &mut Formatter<'_>, mut values: Vec<Value>) -> fmt::Result {
        let mut floating = BTreeSet::new();
        while let Some(value) = values.pop() {
            if self[value].op.is_floating() && floating.insert(value) {
                values.extend(&self[value].args);
            }
        }
        let mut constants = BTreeSet::new();
        for value in floating {
            let Node { op, ty, stamp, .. } = self[value];
            if !self.is_constant(value) {
                write!(f, "virtual ")?;
                self.write_node(f, value)?;
            } else if stamp != Stamp::of_constant(op, ty) {
                constants.insert(format!("constant {} is{}", self.operand_text(value), stamp_text(ty, stamp)));
            }
        }
        for line in constants {
            writeln!(f, "{line}")?;
        }
        Ok(())
    }
}

/// Empty if nothing is known.
fn stamp_text(ty: Ty, stamp: Stamp) -> String {
    let Stamp { low, high, class, exact } = stamp;
    let any = Stamp::any(ty);
    let mut text = match (ty, low, high) {
        _ if (low, high) == (any.low, any.high) => String::new(),
        (Ty::Ref | Ty::Narrow, 0, 0) => " null".into(),
        (Ty::Ref | Ty::Narrow, 1, 1) => " non-null".into(),
        _ => format!(" {low}..{high}"),
    };
    if let Some(class) = class {
        text += &format!(" {}", class.text());
    }
    if exact {
        text += " exact";
    }
    text
}
