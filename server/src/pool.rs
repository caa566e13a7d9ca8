//! The threads that compile. They are not tokio's, so a long compilation delays no message.

use std::collections::{HashMap, VecDeque};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::{io, thread};

use parking_lot::{Condvar, Mutex};

use crate::guard::STACK_SIZE;

/// Its threads last as long as the process.
pub struct Pool<Job> {
    queue: Mutex<FairQueue<Job>>,
    has_jobs: Condvar,
}

#[must_use]
pub enum Admission<Job> {
    Queued,
    QueueFull(Job),
}

impl<Job: Send + 'static> Pool<Job> {
    pub fn start(threads: NonZeroUsize, queue_length: NonZeroUsize, work: fn(Job)) -> io::Result<Arc<Self>> {
        let queue = Mutex::new(FairQueue::new(queue_length.get()));
        let pool = Arc::new(Self { queue, has_jobs: Condvar::new() });
        for _ in 0..threads.get() {
            let pool = pool.clone();
            thread::Builder::new().name("compiler".into()).stack_size(STACK_SIZE).spawn(move || {
                loop {
                    work(pool.next());
                }
            })?;
        }
        Ok(pool)
    }

    pub fn submit(&self, session: u64, job: Job) -> Admission<Job> {
        let admission = self.queue.lock().push(session, job);
        if let Admission::Queued = admission {
            self.has_jobs.notify_one();
        }
        admission
    }

    pub fn queued(&self) -> usize {
        self.queue.lock().len
    }

    fn next(&self) -> Job {
        let mut queue = self.queue.lock();
        loop {
            match queue.pop() {
                Some(job) => return job,
                None => self.has_jobs.wait(&mut queue),
            }
        }
    }
}

/// Round-robin among sessions, however many jobs each has waiting.
struct FairQueue<Job> {
    sessions: VecDeque<u64>,
    waiting: HashMap<u64, VecDeque<Job>>,
    len: usize,
    limit: usize,
}

impl<Job> FairQueue<Job> {
    fn new(limit: usize) -> Self {
        Self { sessions: VecDeque::new(), waiting: HashMap::new(), len: 0, limit }
    }

    /// A session's first job always gets in, so that others cannot lock it out.
    fn push(&mut self, session: u64, job: Job) -> Admission<Job> {
        let jobs = self.waiting.entry(session).or_default();
        if jobs.is_empty() {
            self.sessions.push_back(session);
        } else if self.len >= self.limit {
            return Admission::QueueFull(job);
        }
        jobs.push_back(job);
        self.len += 1;
        Admission::Queued
    }

    fn pop(&mut self) -> Option<Job> {
        let session = self.sessions.pop_front()?;
        let jobs = self.waiting.get_mut(&session)?;
        let job = jobs.pop_front();
        if jobs.is_empty() {
            self.waiting.remove(&session);
        } else {
            self.sessions.push_back(session);
        }
        self.len -= 1;
        job
    }
}

#[test]
fn a_busy_session_neither_delays_nor_locks_out_another() {
    let mut queue = FairQueue::new(3);
    let jobs = [(1, 'a'), (1, 'b'), (1, 'c'), (1, 'd'), (2, 'x'), (2, 'y')];
    let pushed = jobs.map(|(session, job)| matches!(queue.push(session, job), Admission::Queued));
    assert_eq!(pushed, [true, true, true, false, true, false]);
    assert_eq!(std::iter::from_fn(|| queue.pop()).collect::<String>(), "axbc");
    assert!(queue.waiting.is_empty() && queue.len == 0);
}
