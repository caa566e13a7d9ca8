//! What the shim makes of the server's `Welcome`.

use jitserver_proto::v1::fact::Fact;
use jitserver_proto::v1::query::Query;
use jitserver_proto::v1::{Architecture, InliningLimits, Welcome};

use crate::support::{JDKS, Session};

#[test]
fn the_jvm_runs_on_without_a_server_for_another_architecture() {
    const UNKNOWN: i32 = 99;
    for architecture in [Architecture::Aarch64.into(), UNKNOWN] {
        let mut session = Session::greet(&JDKS[0], "Subject", &[], |_| Welcome { architecture, ..Welcome::default() });
        session.await_warning("it compiles for another processor architecture");
        assert!(!session.step().is_empty());
        assert!(!session.has_unread_message());
    }
}

fn start(inlining: Option<InliningLimits>) -> Session {
    Session::start(&JDKS[0], "Subject", &[], |_| Welcome { prefetch_methods: 256, inlining, ..Welcome::default() })
}

/// The names of the methods whose bodies came with the request.
fn prefetched(session: &Session) -> Vec<&str> {
    let facts = || session.request.facts.iter().filter_map(|fact| fact.fact.as_ref());
    let mut names = Vec::new();
    for fact in facts() {
        if let Fact::Method(method) = fact
            && facts().any(|other| matches!(other, Fact::Body(body) if body.method == method.id))
        {
            names.push(method.name.as_str());
        }
    }
    names
}

#[test]
fn the_prefetch_keeps_to_the_inliners_limits() {
    let wide = InliningLimits { hot_size: 1000, max_depth: 5, ..InliningLimits::default() };
    let session = start(Some(wide));
    for name in ["hot", "statics", "members", "corners"] {
        assert!(prefetched(&session).contains(&name), "{name} is not among {:?}", prefetched(&session));
    }

    let session = start(Some(InliningLimits { hot_size: 40, ..wide }));
    assert!(prefetched(&session).contains(&"members"));
    assert!(!prefetched(&session).contains(&"statics"));

    let session = start(Some(InliningLimits { max_depth: 1, ..wide }));
    assert!(prefetched(&session).contains(&"members"));
    assert!(!prefetched(&session).contains(&"corners"));
}

#[test]
fn without_limits_a_callee_is_explored_once_the_server_asks_for_it() {
    let mut session = start(None);
    assert_eq!(prefetched(&session), ["hot"]);
    let members = session.request.facts.iter().find_map(|fact| match &fact.fact {
        Some(Fact::Method(method)) if method.name == "members" => Some(method.id),
        _ => None,
    });
    let answers = session.callback(&[Query::Body(members.unwrap())]).unwrap();
    assert!(answers.iter().any(|fact| matches!(fact, Fact::Method(method) if method.name == "corners")));
}
