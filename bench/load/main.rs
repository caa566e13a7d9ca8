//! Plays a recorded session against a server many times over, with no JVM. `docs/benchmarks.md` has the commands.

mod script;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use clap::Parser;
use jitserver_proto::v1::compiler_client::CompilerClient;
use jitserver_proto::v1::finished::Outcome;
use jitserver_proto::v1::server_message::Message as Received;
use jitserver_proto::v1::shim_message::Message as Sent;
use jitserver_proto::v1::{Answers, Finished, ServerMessage, ShimMessage, compilation_result};
use script::Script;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinSet;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Streaming;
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

type Counts = BTreeMap<String, u64>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let Arguments { recording, server, sessions, at_once, requests } = Arguments::parse();
    let script = Arc::new(Script::read(&recording).with_context(|| format!("cannot use {}", recording.display()))?);
    let (endpoint, seats) = (Endpoint::from_shared(server)?, Arc::new(Semaphore::new(at_once.max(1))));
    let start = Instant::now();
    let mut players = JoinSet::new();
    for _ in 0..sessions {
        let (seat, script, endpoint) = (seats.clone().acquire_owned().await?, script.clone(), endpoint.clone());
        players.spawn(async move { (play(&script, endpoint, requests.unwrap_or(usize::MAX)).await, drop(seat)).0 });
    }
    let mut totals = Counts::new();
    for counts in players.join_all().await {
        counts?.into_iter().for_each(|(name, count)| *totals.entry(name).or_default() += count);
    }
    println!("{sessions} sessions in {:.1?}: {totals:?}", start.elapsed());
    Ok(())
}

struct Player<'a> {
    script: &'a Script,
    outbound: mpsc::UnboundedSender<ShimMessage>,
    inbound: Streaming<ServerMessage>,
    counts: Counts,
}

/// One request at a time.
async fn play(script: &Script, endpoint: Endpoint, mut requests: usize) -> Result<Counts> {
    let (outbound, messages) = mpsc::unbounded_channel();
    let mut client = CompilerClient::new(endpoint.connect().await?).max_decoding_message_size(usize::MAX);
    let inbound = client.session(UnboundedReceiverStream::new(messages)).await?.into_inner();
    let mut player = Player { script, outbound, inbound, counts: Counts::new() };
    for (step, message) in script.steps.iter().enumerate() {
        if requests == 0 {
            break;
        }
        player.outbound.send(message.clone())?;
        match &message.message {
            Some(Sent::Hello(_)) => _ = player.receive().await?,
            Some(Sent::Request(request)) => {
                requests -= 1;
                let (name, outcome) = player.follow(request.compilation, step + 1).await?;
                *player.counts.entry(name).or_default() += 1;
                let finished =
                    Finished { compilation: request.compilation, outcome: outcome.into(), ..Default::default() };
                player.send(Sent::Finished(finished))?;
            }
            _ => {}
        }
    }
    Ok(player.counts)
}

impl Player<'_> {
    fn send(&self, message: Sent) -> Result<()> {
        Ok(self.outbound.send(ShimMessage { message: Some(message) })?)
    }

    async fn receive(&mut self) -> Result<Received> {
        let message = tokio::time::timeout(Duration::from_secs(120), self.inbound.message()).await;
        message.context("a request was lost")??.and_then(|it| it.message).context("the server ended a session")
    }

    async fn follow(&mut self, compilation: u64, step: usize) -> Result<(String, Outcome)> {
        loop {
            let queries = match self.receive().await? {
                Received::Callback(callback) => callback.queries,
                Received::Result(result) => {
                    return Ok(match result.result {
                        Some(compilation_result::Result::Refusal(refusal)) => (refusal.reason, Outcome::Abandoned),
                        _ => ("compiled".into(), Outcome::Installed),
                    });
                }
                Received::Welcome(_) => bail!("a second Welcome"),
            };
            *self.counts.entry("callbacks".into()).or_default() += 1;
            let mut facts = self.script.answered_during(compilation).to_vec();
            facts.extend(queries.iter().filter_map(|query| self.script.answer(query, step)));
            self.send(Sent::Answers(Answers { compilation, facts }))?;
        }
    }
}
