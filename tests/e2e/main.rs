//! End-to-end tests: the real binary, the real shim and real JVMs. `docs/testing.md` says how to choose the JDKs.

mod caches;
mod cases;
mod coherence;
mod commands;
mod environments;
mod failures;
mod intrinsics;
mod last_release;
mod passes;
mod programs;
mod protocol;
mod support;
mod tls;
mod tools;
mod wire;
