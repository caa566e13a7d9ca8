//! A client that breaks the protocol or a limit loses its own session, and no other. The messages are a real shim's.

use std::fs;
use std::sync::LazyLock;

use jitserver_proto::v1::compiler_client::CompilerClient;
use jitserver_proto::v1::server_message::Message as Received;
use jitserver_proto::v1::shim_message::Message as Sent;
use jitserver_proto::v1::*;
use prost::Message;
use rustix::process::Signal;
use tempfile::TempDir;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::Endpoint;
use tonic::{Code, Status, Streaming};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use crate::support::{BUSY_RESULT, Jdk, Server};

/// A session's Hello, and its first request without any facts, which therefore leads to a callback.
static RECORDED: LazyLock<(Hello, Request)> = LazyLock::new(|| {
    let folder = TempDir::new().unwrap();
    let server = Server::start(&[&format!("record.dir={}", folder.path().display()), "record.sessions=true"]);
    Jdk::any().jvm(&server.url).run(&["-Xbatch", "scenarios.Busy"]).succeeded();
    server.process.signal(Signal::TERM);
    server.process.wait().succeeded();
    let bytes = fs::read(fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path()).unwrap();
    let mut rest = bytes.strip_prefix(b"jitserver session 1\n").unwrap();
    let mut next = || ShimMessage::decode_length_delimited(&mut rest).unwrap().message.unwrap();
    let Sent::Hello(hello) = next() else { panic!("no Hello") };
    loop {
        if let Sent::Request(request) = next() {
            return (hello, Request { facts: Vec::new(), ..request });
        }
    }
});

fn hello() -> Sent {
    Sent::Hello(RECORDED.0.clone())
}

fn request(compilation: u64) -> Sent {
    Sent::Request(Request { compilation, ..RECORDED.1.clone() })
}

struct Client {
    outbound: mpsc::UnboundedSender<ShimMessage>,
    inbound: Streaming<ServerMessage>,
}

impl Client {
    async fn saying(server: &Server, messages: Vec<Sent>) -> Self {
        let channel = Endpoint::from_shared(server.url.clone()).unwrap().connect().await.unwrap();
        let (outbound, stream) = mpsc::unbounded_channel();
        let inbound = CompilerClient::new(channel).session(UnboundedReceiverStream::new(stream)).await.unwrap();
        let client = Self { outbound, inbound: inbound.into_inner() };
        messages.into_iter().for_each(|message| client.say(message));
        client
    }

    fn say(&self, message: Sent) {
        // The server may have ended the stream already.
        let _ = self.outbound.send(ShimMessage { message: Some(message) });
    }

    async fn next(&mut self) -> Result<Received, Status> {
        Ok(self.inbound.message().await?.unwrap().message.unwrap())
    }

    async fn refusal(&mut self) -> Refusal {
        loop {
            if let Received::Result(result) = self.next().await.unwrap() {
                let Some(compilation_result::Result::Refusal(refusal)) = result.result else { panic!("{result:?}") };
                return refusal;
            }
        }
    }

    async fn callback(&mut self) {
        while !matches!(self.next().await.unwrap(), Received::Callback(_)) {}
    }

    async fn ending(mut self) -> Status {
        loop {
            if let Err(status) = self.next().await {
                return status;
            }
        }
    }
}

#[tokio::test]
async fn a_broken_session_ends_alone_and_is_told_why() {
    let server = Server::start(&[]);
    let mut jvm = Jdk::any().jvm(&server.url);
    let bystander = jvm.start(&["-Xbatch", "scenarios.Busy"]);
    let with_fact = |fact| Sent::Request(Request { facts: vec![Fact { fact: Some(fact) }], ..RECORDED.1.clone() });
    let on_architecture = |architecture| {
        let vm = VmDescription { architecture, processor: None, ..RECORDED.0.vm.clone().unwrap() };
        Sent::Hello(Hello { vm: Some(vm), ..RECORDED.0.clone() })
    };
    let cases = [
        (vec![on_architecture(Architecture::Aarch64.into())], "AArch64, and this server compiles only for x86-64"),
        (vec![on_architecture(99)], "an unknown architecture (99)"),
        (vec![request(1)], "must start with Hello"),
        (vec![Sent::Hello(Hello { protocol_version: 99, ..RECORDED.0.clone() })], "99, and this server only version 1"),
        (vec![Sent::Hello(Hello { vm: None, ..RECORDED.0.clone() })], "no description"),
        (vec![hello(), hello()], "a second Hello"),
        (vec![hello(), request(1), request(1)], "requested twice"),
        (vec![hello(), Sent::Answers(Answers { compilation: 5, facts: Vec::new() })], "asked nothing"),
        (vec![hello(), Sent::Request(Request::default())], "names no method"),
        (vec![hello(), with_fact(fact::Fact::Class(ClassInfo::default()))], "in a ClassInfo"),
        (
            vec![hello(), with_fact(fact::Fact::Body(Body { method: 1, max_stack: 1 << 20, ..Body::default() }))],
            "max_stack",
        ),
    ];
    for (messages, reason) in cases {
        let ending = Client::saying(&server, messages).await.ending().await;
        assert!(ending.message().contains(reason), "{ending:?}");
    }
    assert_eq!(bystander.end().succeeded().stdout.trim(), BUSY_RESULT);
    assert!(jvm.report().installed > 5);
}

#[tokio::test]
async fn the_welcome_has_the_architecture_and_the_inliners_limits() {
    let server = Server::start(&[]);
    let mut client = Client::saying(&server, vec![hello()]).await;
    let Received::Welcome(welcome) = client.next().await.unwrap() else { panic!("no Welcome") };
    assert_eq!(welcome.architecture, RECORDED.0.vm.as_ref().unwrap().architecture);
    assert_eq!(welcome.inlining.unwrap().hot_size, jitserver_compiler::INLINING_LIMITS.hot_size);
}

#[tokio::test]
async fn a_callback_that_is_not_answered_fails_its_compilation() {
    let server = Server::start(&[]);
    let mut client = Client::saying(&server, vec![hello(), request(1)]).await;
    client.callback().await;
    client.say(Sent::Answers(Answers { compilation: 1, facts: Vec::new() }));
    assert_eq!(client.refusal().await.reason, "unanswered");
}

#[tokio::test]
async fn limits_are_named_and_free_up_again() {
    let server = Server::start(&["server.max_sessions=1", "server.compilations_per_session=1"]);
    let mut first = Client::saying(&server, vec![hello(), request(1), request(2)]).await;
    let refusal = first.refusal().await;
    assert!(refusal.retry && refusal.detail.contains("server.compilations_per_session"), "{refusal:?}");
    for _ in 0..3 {
        let ending = Client::saying(&server, vec![hello()]).await.ending().await;
        assert!(ending.code() == Code::ResourceExhausted && ending.message().contains("server.max_sessions"));
    }
    assert!(server.get("/metrics").unwrap().contains("jitserver_sessions_failed_total{reason=\"full\"} 3\n"));
    assert_eq!(server.process.stderr().matches(" WARN ").count(), 1);

    drop(first.outbound);
    while first.inbound.message().await.unwrap().is_some() {}
    assert_eq!(server.final_status()["outcomes"]["abandoned"], 1);
    Client::saying(&server, vec![hello(), request(1)]).await.callback().await;
}

#[tokio::test]
async fn a_stopping_server_is_not_ready_and_waits_for_running_compilations() {
    let server = Server::start(&["server.drain_time=5m"]);
    let channel = Endpoint::from_shared(server.url.clone()).unwrap().connect().await.unwrap();
    let health = HealthClient::new(channel).check(tonic_health::pb::HealthCheckRequest::default()).await;
    assert_eq!(health.unwrap().into_inner().status(), ServingStatus::Serving);
    let mut client = Client::saying(&server, vec![hello(), request(1)]).await;
    client.callback().await;

    server.process.signal(Signal::TERM);
    crate::support::eventually("not ready", || {
        matches!(server.get("/readyz"), Err(ureq::Error::StatusCode(503))).then_some(())
    });
    assert!(server.get("/healthz").is_ok());
    client.say(request(2));
    assert!(client.refusal().await.retry);
    client.say(Sent::Finished(Finished { compilation: 1, ..Finished::default() }));
    assert_eq!(client.ending().await.code(), Code::Unavailable);
    tokio::task::spawn_blocking(|| server.process.wait().succeeded()).await.unwrap();
}

#[tokio::test]
async fn a_clients_text_stays_text_in_the_log_and_the_status() {
    let server = Server::start(&["log.format=json"]);
    let named = Hello { application: "one\ntwo \u{1b}[2J\"}".into(), ..RECORDED.0.clone() };
    let mut client = Client::saying(&server, vec![Sent::Hello(named)]).await;
    client.next().await.unwrap();
    let event: serde_json::Value = serde_json::from_str(&server.process.logged("session started")).unwrap();
    assert_eq!(event["application"], "one\u{fffd}two \u{fffd}[2J\"}");
    assert_eq!(server.status()["sessions"][0]["application"], event["application"]);
}
