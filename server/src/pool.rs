//! The threads that compile. They are not tokio's, so a long compilation delays no message.

use std::collections::{HashMap, VecDeque};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::{io, thread};

use parking_lot::{Condvar, Mutex};

use crate::guard::STACK_SIZE;

/// Its threads last as long as the process.
pub struct Pool<Job>(Arc<(Mutex<FairQueue<Job>>, Condvar)>);

impl<Job: Send + 'static> Pool<Job> {
    pub fn start(threads: NonZeroUsize, queue_length: NonZeroUsize, work: fn(Job)) -> io::Result<Self> {
        let shared = Arc::new((Mutex::new(FairQueue::new(queue_length.get())), Condvar::new()));
        for _ in 0..threads.get() {
            let pool = Self(shared.clone());
            thread::Builder::new().name("compiler".into()).stack_size(STACK_SIZE).spawn(move || {
                loop {
                    work(pool.next());
                }
            })?;
        }
        Ok(Self(shared))
    }

    /// Hands the job back if the queue is full.
    pub fn submit(&self, session: u64, job: Job) -> Result<(), Job> {
        let (queue, has_jobs) = &*self.0;
        queue.lock().push(session, job)?;
        has_jobs.notify_one();
        Ok(())
    }

    pub fn queued(&self) -> usize {
        self.0.0.lock().len
    }

    fn next(&self) -> Job {
        let (queue, has_jobs) = &*self.0;
        let mut queue = queue.lock();
        loop {
            match queue.pop() {
                Some(job) => return job,
                None => has_jobs.wait(&mut queue),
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
    fn push(&mut self, session: u64, job: Job) -> Result<(), Job> {
        let jobs = self.waiting.entry(session).or_default();
        if jobs.is_empty() {
            self.sessions.push_back(session);
        } else if self.len >= self.limit {
            return Err(job);
        }
        jobs.push_back(job);
        self.len += 1;
        Ok(())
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
    let pushed =
        [(1, 'a'), (1, 'b'), (1, 'c'), (1, 'd'), (2, 'x'), (2, 'y')].map(|(id, job)| queue.push(id, job).is_ok());
    assert_eq!(pushed, [true, true, true, false, true, false]);
    assert_eq!(std::iter::from_fn(|| queue.pop()).collect::<String>(), "axbc");
    assert!(queue.waiting.is_empty() && queue.len == 0);
}
