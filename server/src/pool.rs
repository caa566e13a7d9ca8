//! The threads that compile. They are not tokio's, so a long compilation delays no message.

use std::num::NonZeroUsize;
use std::{io, thread};

use crossbeam_channel::{Sender, TrySendError};

use crate::guard::STACK_SIZE;

/// Its threads end once it is dropped and the queue is empty.
pub struct Pool<Job> {
    queue: Sender<Job>,
}

impl<Job: Send + 'static> Pool<Job> {
    pub fn start(threads: NonZeroUsize, queue_length: NonZeroUsize, work: fn(Job)) -> io::Result<Self> {
        let (queue, jobs) = crossbeam_channel::bounded(queue_length.get());
        for _ in 0..threads.get() {
            let jobs = jobs.clone();
            let thread = thread::Builder::new().name("compiler".into()).stack_size(STACK_SIZE);
            thread.spawn(move || jobs.into_iter().for_each(work))?;
        }
        Ok(Self { queue })
    }

    /// Hands the job back if the queue is full.
    pub fn submit(&self, job: Job) -> Result<(), Job> {
        self.queue.try_send(job).map_err(TrySendError::into_inner)
    }

    pub fn queued(&self) -> usize {
        self.queue.len()
    }
}
