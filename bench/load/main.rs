//! Plays a recorded session against a server many times over, with no JVM. `docs/benchmarks.md` has the commands.

mod player;
mod script;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Parser;
use player::{Counts, play};
use script::Script;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tonic::transport::Endpoint;

#[derive(Parser)]
struct Arguments {
    /// A .jitsession file, as record.sessions makes it
    recording: PathBuf,
    /// The server's URL
    #[arg(long)]
    server: String,
    #[arg(long, default_value_t = 100)]
    sessions: usize,
    /// How many sessions are open at a time
    #[arg(long, default_value_t = 100)]
    at_once: usize,
    /// End each session after this many requests
    #[arg(long)]
    requests: Option<usize>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let Arguments { recording, server, sessions, at_once, requests } = Arguments::parse();
    let script = Arc::new(Script::read(&recording).with_context(|| format!("cannot use {}", recording.display()))?);
    let endpoint = Endpoint::from_shared(server)?;
    let seats = Arc::new(Semaphore::new(at_once.max(1)));
    let start = Instant::now();
    let mut players = JoinSet::new();
    for _ in 0..sessions {
        let seat = seats.clone().acquire_owned().await?;
        let script = script.clone();
        let endpoint = endpoint.clone();
        players.spawn(async move { (play(&script, endpoint, requests.unwrap_or(usize::MAX)).await, drop(seat)).0 });
    }
    let mut totals = Counts::new();
    for counts in players.join_all().await {
        counts?.into_iter().for_each(|(name, count)| *totals.entry(name).or_default() += count);
    }
    println!("{sessions} sessions in {:.1?}: {totals:?}", start.elapsed());
    Ok(())
}
