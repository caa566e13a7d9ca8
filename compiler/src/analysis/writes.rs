//! Which reads each loop may outdate.

use rustc_hash::FxHashMap;

use crate::ir::*;

pub struct LoopWrites {
    /// For each loop, one of its operations of each kind. Those of inner loops count too.
    writers: Vec<FxHashMap<WriterKind, Op>>,
}

/// Operations of one kind outdate the same reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum WriterKind {
    Writes(Alias),
    Allocates,
}

impl LoopWrites {
    pub fn new(graph: &Graph, cfg: &Cfg) -> Self {
        let mut writers = vec![FxHashMap::default(); cfg.loops.len()];
        for &block in &cfg.order {
            if cfg.loop_of(block).is_none() {
                continue;
            }
            for &value in &graph[block].body {
                let op = graph[value].op;
                let kind = match op.writes() {
                    Some(alias) => WriterKind::Writes(alias),
                    None if op.is_allocation() => WriterKind::Allocates,
                    None => continue,
                };
                for index in cfg.loops_around(block) {
                    writers[index].insert(kind, op);
                }
            }
        }
        Self { writers }
    }

    /// Whether a read of such memory may give something else in one iteration of the loop than before it.
    pub fn outdates(&self, index: usize, read: Alias) -> bool {
        let writers = &self.writers[index];
        // Most loops that write at all have a call.
        writers.contains_key(&WriterKind::Writes(Alias::Unknown)) || writers.values().any(|op| op.outdates(read))
    }
}
