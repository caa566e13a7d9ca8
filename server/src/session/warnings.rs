//! The warnings that were logged lately, so that a client that keeps trying cannot flood the log.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

const SILENCE: Duration = Duration::from_secs(60);
const MOST_REMEMBERED: usize = 256;

/// The oldest come first.
#[derive(Default)]
pub struct RecentWarnings(VecDeque<Warning>);

struct Warning {
    text: String,
    logged: Instant,
}

impl RecentWarnings {
    /// False if it is among them already.
    pub fn add(&mut self, text: String, now: Instant) -> bool {
        self.0.retain(|warning| now - warning.logged < SILENCE);
        if self.0.iter().any(|warning| warning.text == text) {
            return false;
        }
        if self.0.len() == MOST_REMEMBERED {
            self.0.pop_front();
        }
        self.0.push_back(Warning { text, logged: now });
        true
    }
}

#[test]
fn a_warning_is_repeated_only_after_a_silence() {
    let mut recent = RecentWarnings::default();
    let start = Instant::now();
    assert!(recent.add("full".into(), start));
    assert!(recent.add("malformed".into(), start));
    assert!(!recent.add("full".into(), start + SILENCE / 2));
    assert!(recent.add("full".into(), start + SILENCE));
}
