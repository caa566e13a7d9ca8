//! Plays one recorded session against a server.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use jitserver_proto::v1::compiler_client::CompilerClient;
use jitserver_proto::v1::finished::Outcome;
use jitserver_proto::v1::server_message::Message as Received;
use jitserver_proto::v1::shim_message::Message as Sent;
use jitserver_proto::v1::{Answers, Finished, ServerMessage, ShimMessage, compilation_result};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Streaming;
use tonic::transport::Endpoint;

use super::script::Script;

pub type Counts = BTreeMap<String, u64>;

struct Player<'a> {
    script: &'a Script,
    outbound: mpsc::UnboundedSender<ShimMessage>,
    inbound: Streaming<ServerMessage>,
    counts: Counts,
}

/// One request at a time.
pub async fn play(script: &Script, endpoint: Endpoint, mut requests: usize) -> Result<Counts> {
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
