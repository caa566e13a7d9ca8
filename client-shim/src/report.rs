//! What `JITSERVER_REPORT` writes at exit.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use serde::Serialize;

/// A request counts when it ends, so `requests` is the sum of the rest.
#[derive(Default, Serialize)]
struct Outcomes {
    requests: u64,
    installed: u64,
    stale: u64,
    refused: BTreeMap<String, u64>,
}

#[derive(Default, Serialize)]
pub struct Report {
    #[serde(flatten)]
    all: Outcomes,
    /// The share of the above that was for on-stack replacement.
    osr: Outcomes,
    pub round_trips: u64,
    /// Queries, by kind.
    pub callbacks: BTreeMap<&'static str, u64>,
    pub bytes_sent: u64,
    pub bytes_received: u64,
    pub class_load_seconds: f64,
}

#[derive(Clone, Copy)]
pub enum Outcome<'a> {
    Installed,
    Stale,
    Refused(&'a str),
}

impl Outcomes {
    fn count(&mut self, outcome: Outcome) {
        self.requests += 1;
        match outcome {
            Outcome::Installed => self.installed += 1,
            Outcome::Stale => self.stale += 1,
            Outcome::Refused(reason) => *self.refused.entry(reason.into()).or_default() += 1,
        }
    }
}

impl Report {
    pub fn count(&mut self, outcome: Outcome, is_osr: bool) {
        self.all.count(outcome);
        if is_osr {
            self.osr.count(outcome);
        }
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        fs::write(path, serde_json::to_string_pretty(self)? + "\n")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn osr_requests_count_in_the_totals_and_apart() {
        let mut report = Report::default();
        report.count(Outcome::Installed, false);
        report.count(Outcome::Refused("too_large"), true);
        let expected = json!({
            "requests": 2, "installed": 1, "stale": 0, "refused": {"too_large": 1},
            "osr": {"requests": 1, "installed": 0, "stale": 0, "refused": {"too_large": 1}},
            "round_trips": 0, "callbacks": {}, "bytes_sent": 0, "bytes_received": 0, "class_load_seconds": 0.0,
        });
        assert_eq!(serde_json::to_value(&report).unwrap(), expected);
    }
}
