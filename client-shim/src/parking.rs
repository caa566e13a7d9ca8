//! Methods that we could not compile for now.
//!
//! HotSpot offers two answers: "ask again", which leaves a method in the slow profiling tier and repeats the
//! request at once, and "never", which gives it C1's plain code. So a method that has to wait is refused for
//! good, and later made eligible again from a thread of ours.

use std::time::{Duration, Instant};

use jitserver_common::ids::MethodId;
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;

use crate::vm::{Method, Scope, Vm};

/// How often in a row a method is tried again at once.
const QUICK_RETRIES: u32 = 8;
const FIRST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(16);

/// C1's code may still be in the queue the first time, so each method is re-armed again after these.
const REPEATS: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(4)];

/// HotSpot keeps apart whether a method may be compiled for calls and for OSR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CompileKey {
    pub method: MethodId,
    pub is_osr: bool,
}

/// The method with an id, unless it has been unloaded or redefined.
type FindMethod = fn(&Scope, MethodId) -> Option<Method<'_>>;

pub struct Parking {
    find_method: FindMethod,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    parked: FxHashMap<CompileKey, Parked>,
    failures: FxHashMap<CompileKey, u32>,
    has_thread: bool,
}

struct Parked {
    /// Absent while it waits for a session.
    due: Option<Instant>,
    repeats: usize,
}

impl State {
    /// Counts a failure, and says how long the method should wait, if at all.
    fn count_failure(&mut self, key: CompileKey) -> Option<Duration> {
        let count = self.failures.entry(key).or_default();
        *count += 1;
        let doublings = count.checked_sub(QUICK_RETRIES + 1)?;
        Some(LONGEST_WAIT.min(FIRST_WAIT * 2u32.pow(doublings.min(16))))
    }

    fn take_due(&mut self, now: Instant) -> Vec<CompileKey> {
        let mut due = Vec::new();
        self.parked.retain(|&key, parked| {
            if parked.due.is_none_or(|time| time > now) {
                return true;
            }
            due.push(key);
            parked.due = REPEATS.get(parked.repeats).map(|&wait| now + wait);
            parked.repeats += 1;
            parked.due.is_some()
        });
        due
    }
}

impl Parking {
    pub fn new(find_method: FindMethod) -> Self {
        Self { find_method, state: Mutex::default(), changed: Condvar::new() }
    }

    /// HotSpot has asked for the method, so it is armed.
    pub fn requested(&self, key: CompileKey) {
        self.state.lock().parked.remove(&key);
    }

    /// The method has its code, or never will.
    pub fn settled(&self, key: CompileKey) {
        self.state.lock().failures.remove(&key);
    }

    /// True if the method has failed so often that it is parked.
    pub fn count_failure(&'static self, vm: &'static Vm, key: CompileKey) -> bool {
        let wait = self.state.lock().count_failure(key);
        if wait.is_some() {
            self.park(vm, key, wait);
        }
        wait.is_some()
    }

    /// Without a time to wait, it waits for `resume`.
    pub fn park(&'static self, vm: &'static Vm, key: CompileKey, wait: Option<Duration>) {
        let mut state = self.state.lock();
        state.parked.insert(key, Parked { due: wait.map(|wait| Instant::now() + wait), repeats: 0 });
        if !state.has_thread {
            let thread = std::thread::Builder::new().name("jitserver-rearm".into());
            state.has_thread = thread.spawn(move || self.rearm_when_due(vm)).is_ok();
        }
        self.changed.notify_one();
    }

    /// Forgets the methods that have been unloaded or redefined.
    pub fn retain(&self, is_alive: impl Fn(MethodId) -> bool) {
        let mut state = self.state.lock();
        state.parked.retain(|key, _| is_alive(key.method));
        state.failures.retain(|key, _| is_alive(key.method));
    }

    /// There is a session again.
    pub fn resume(&self) {
        let now = Instant::now();
        for parked in self.state.lock().parked.values_mut() {
            parked.due.get_or_insert(now);
        }
        self.changed.notify_one();
    }

    fn rearm_when_due(&'static self, vm: &'static Vm) {
        loop {
            let due = self.await_due();
            tracing::debug!(target: "jitserver", "making {} methods eligible for tier 4 again", due.len());
            let rearmed = Scope::attach(vm, "jitserver-rearm", |scope| {
                // One that has been unloaded or redefined needs nothing.
                let methods = due.iter().filter_map(|key| (self.find_method)(scope, key.method));
                methods.map(|method| method.rearm()).fold(Ok(()), Result::and)
            });
            if rearmed.is_err() {
                // Attaching takes memory, which the JVM may have again later.
                for key in due {
                    self.park(vm, key, Some(LONGEST_WAIT));
                }
            } else if let Ok(Err(thrown)) = rearmed {
                crate::log::warn_once("rearm", &format!("some methods will stay on C1 code: {thrown}"));
            }
        }
    }

    fn await_due(&self) -> Vec<CompileKey> {
        // Methods that fall due within this of each other are taken together.
        const BATCH: Duration = Duration::from_millis(100);
        let mut state = self.state.lock();
        loop {
            match state.parked.values().filter_map(|parked| parked.due).min() {
                Some(time) if time <= Instant::now() => return state.take_due(Instant::now() + BATCH),
                Some(time) => _ = self.changed.wait_until(&mut state, time),
                None => self.changed.wait(&mut state),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALLS: CompileKey = CompileKey { method: MethodId::new(1).unwrap(), is_osr: false };
    const LOOPS: CompileKey = CompileKey { method: MethodId::new(1).unwrap(), is_osr: true };

    #[test]
    fn a_method_that_keeps_failing_waits_longer_and_longer() {
        let mut state = State::default();
        let waits: Vec<_> = (0..60).map(|_| state.count_failure(CALLS).map_or(0, |wait| wait.as_secs())).collect();
        assert_eq!(waits[..14], [0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 4, 8, 16, 16]);
        assert_eq!(waits[59], 16);
    }

    #[test]
    fn a_method_is_rearmed_three_times_unless_it_waits_for_a_session() {
        let mut state = State::default();
        let start = Instant::now();
        state.parked.insert(CALLS, Parked { due: Some(start), repeats: 0 });
        state.parked.insert(LOOPS, Parked { due: None, repeats: 0 });
        let rounds: Vec<_> =
            (0..10).filter(|&second| state.take_due(start + Duration::from_secs(second)) == [CALLS]).collect();
        assert_eq!(rounds, [0, 1, 5]);
        assert_eq!(Vec::from_iter(state.parked.keys()), [&LOOPS]);
    }
}
