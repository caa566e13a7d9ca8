//! One copy of each method body, however many JVMs send it.

use std::sync::Arc;

use bytesize::ByteSize;
use jitserver_compiler::facts::Bytecode;
use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use prometheus::IntCounter;

use super::weight;

/// A body is its own key, hashed with this process's random seed and compared in full, so no session can
/// pass one body off as another.
pub struct Bytecodes {
    bodies: Cache<Arc<Bytecode>, Arc<Bytecode>>,
    shared: IntCounter,
}

impl Bytecodes {
    /// `shared` counts the bodies that were here already.
    pub fn new(size: ByteSize, shared: IntCounter) -> Self {
        let bodies = Cache::builder()
            .max_capacity(size.as_u64())
            .eviction_policy(EvictionPolicy::lru())
            .weigher(|body: &Arc<Bytecode>, _| weight::of_bytecode(body))
            .build();
        Self { bodies, shared }
    }

    pub fn share(&self, body: &mut Arc<Bytecode>) {
        match self.bodies.get(body) {
            Some(first) => {
                *body = first;
                self.shared.inc();
            }
            None => self.bodies.insert(body.clone(), body.clone()),
        }
    }

    /// The number of bodies, and their bytes.
    pub fn size(&self) -> (u64, u64) {
        self.bodies.run_pending_tasks();
        (self.bodies.entry_count(), self.bodies.weighted_size())
    }
}
