//! What the caches spare a real JVM, counted in its callbacks.

use crate::support::{BUSY_RESULT, Jdk, Server, root};

/// The example runs from source, and so runs javac too. Under -Xbatch the requests are much the same each time.
#[test]
fn round_trips_stay_within_their_budget() {
    // It takes 1.06 to 1.07, so this fails once there are three times as many callbacks.
    const BUDGET: f64 = 1.2;
    for jdk in Jdk::all() {
        let server = Server::start(&[]);
        let mut jvm = jdk.jvm(&server.url);
        jvm.run(&["-Xbatch", root().join("examples/WordCount.java").to_str().unwrap()]).succeeded();
        let report = jvm.report();
        assert!(report.installed > 30 && report.refused.is_empty(), "{report:?}");
        assert!(report.round_trips as f64 <= BUDGET * report.requests as f64, "{report:?}");
        assert_eq!(server.final_status()["requests"], report.requests);
    }
}

#[test]
fn each_cache_spares_a_second_compilation_its_callbacks() {
    let recompile = |disabled: &str| {
        let server = Server::start(&[&format!("cache.disabled={disabled}"), "filter.only=*::everything"]);
        Jdk::any().jvm(&server.url).steered().run(&["scenarios.Recompiled"]).succeeded();
        let facts = server.final_status()["facts"].take();
        let second = server.compilations("scenarios.Recompiled::everything").pop().unwrap();
        assert!(second.contains("outcome=installed"), "{second}");
        (facts, !second.contains(" callbacks=0 "))
    };
    let (on, asked) = recompile("");
    assert!(!asked, "{on}");
    for kind in on.as_object().unwrap().keys().filter(|&kind| kind != "profile") {
        let (off, asked) = recompile(kind);
        let (on, off) = (&on[kind], &off[kind]);
        assert!(on["hits"].as_u64() > Some(0) && off["hits"] == 0, "{kind}: {on} {off}");
        assert!(asked && on["queries"].as_u64() < off["queries"].as_u64(), "{kind}: {on} {off}");
    }
}

#[test]
fn the_class_table_answers_for_the_hierarchy() {
    for jdk in Jdk::all() {
        let server = Server::start(&[]);
        let mut jvm = jdk.jvm(&server.url);
        let process = jvm.start(&["-Xbatch", "scenarios.Busy"]);
        process.line(0);
        let status = server.status();
        assert!(status["sessions"][0]["classes"].as_u64() > Some(300), "{status}");
        assert!(status["facts"]["hierarchy"]["hits"].as_u64() > Some(0), "{status}");
        process.end().succeeded();
        assert_eq!(jvm.report().callbacks.get("hierarchy").unwrap_or(&0), &0);
    }
}

#[test]
fn stable_in_user_classes_counts_only_when_it_is_trusted() {
    for (trusted, seen) in [(false, "2 2 2, 2 2 2 2\n"), (true, "1 1 1, 2 2 2 2\n")] {
        let server = Server::start(&[&format!("compiler.trust_stable_in_user_classes={trusted}")]);
        for jdk in Jdk::all() {
            assert_eq!(jdk.jvm(&server.url).steered().run(&["scenarios.StableFields"]).succeeded().stdout, seen);
        }
    }
}

#[test]
fn the_inliner_obeys_the_annotations_of_an_inherited_method() {
    for jdk in Jdk::all() {
        let server = Server::start(&[]);
        jdk.jvm(&server.url).steered().run(&["scenarios.Annotations"]).succeeded();
        server.final_status();
        for (method, inlined) in [("plain", 1), ("forbidden", 0), ("large", 0), ("forced", 1)] {
            let line = server.compilations(&format!("scenarios.Annotations::{method}(")).pop().unwrap();
            assert!(line.contains(&format!(" inlined={inlined} ")), "{line}");
        }
    }
}

#[test]
fn the_caches_of_quiet_jvms_make_room_for_others() {
    let server = Server::start(&["cache.total_size=1KiB"]);
    let mut jvms = [(); 4].map(|()| Jdk::any().jvm(&server.url));
    let _running = jvms.each_mut().map(|jvm| {
        let process = jvm.start(&["-Xbatch", "scenarios.Busy"]);
        assert_eq!(process.line(0), BUSY_RESULT);
        process
    });
    let status = server.status();
    assert!(status["sessions"][0]["cached_facts"] == 0 && status["sessions"][0]["classes"] != 0, "{status}");
    assert!(status["refusals"].as_object().unwrap().is_empty(), "{status}");
}
