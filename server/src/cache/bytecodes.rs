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

pub struct StoredBodies {
    pub count: u64,
    pub bytes: u64,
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

    pub fn size(&self) -> StoredBodies {
        self.bodies.run_pending_tasks();
        StoredBodies { count: self.bodies.entry_count(), bytes: self.bodies.weighted_size() }
    }
}
