//! The compile server and its command line. `docs/architecture.md` is the map.
//!
//! It is a library only so that the fuzzers can link it.

#![forbid(unsafe_code)]

mod admin_client;
mod cache;
mod cli;
mod compilation;
mod config;
mod daemon;
mod folder;
mod frontend;
#[doc(hidden)]
pub mod fuzzing;
mod guard;
mod issuer;
mod launch;
mod metrics;
mod model;
mod pool;
mod recorder;
mod replay;
mod session;
mod status;
mod wire;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::Parser;

#[doc(hidden)]
pub fn main() -> ExitCode {
    guard::install_panic_hook();
    cli::Cli::parse().execute().unwrap_or_else(|error| {
        // As in `jitserver replay FILE | head`.
        let reader_left = error.downcast_ref::<io::Error>().is_some_and(|io| io.kind() == ErrorKind::BrokenPipe);
        if !reader_left {
            eprintln!("jitserver: {error:#}");
        }
        ExitCode::FAILURE
    })
}
