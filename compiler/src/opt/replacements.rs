//! Values that stand for others. A pass that works in place collects them, and rewrites all uses at its end.

use crate::ir::{Graph, Value};

pub struct Replacements(Vec<Value>);

impl Replacements {
    /// Only the values that the graph has now can be replaced.
    pub fn new(graph: &Graph) -> Self {
        Self((0..graph.nodes.len()).map(Value::new).collect())
    }

    pub fn set(&mut self, old: Value, new: Value) {
        self.0[old.index()] = new;
    }

    /// A replacement may itself have been replaced.
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(&next) = self.0.get(value.index())
            && next != value
        {
            value = next;
        }
        value
    }

    pub fn apply(&self, graph: &mut Graph) {
        graph.substitute(|value| self.resolve(value));
    }
}
