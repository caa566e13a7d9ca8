//! Who runs the connection's I/O.
//!
//! A thread that waits for the server runs it itself, which saves two context switches on each round trip. A
//! thread of the shim's stands in while no one does: for pings, for reconnecting, and for a last `Finished`.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};
use tokio::sync::Notify;

/// The stand-in takes over after between one and two of these without a waiter.
const IDLE_DELAY: Duration = Duration::from_millis(50);

pub struct Driver {
    runtime: Runtime,
    wanted: Notify,
    /// How many waits have begun, and how many have ended.
    begun: AtomicUsize,
    ended: AtomicUsize,
}

impl Driver {
    pub fn start(task: impl Future<Output = ()> + Send + 'static) -> io::Result<&'static Self> {
        let runtime = Builder::new_current_thread().enable_all().thread_name("jitserver-dns").build()?;
        runtime.spawn(task);
        let driver = Self { runtime, wanted: Notify::new(), begun: AtomicUsize::new(0), ended: AtomicUsize::new(0) };
        let driver: &Self = Box::leak(Box::new(driver));
        std::thread::Builder::new().name("jitserver-io".into()).spawn(|| driver.stand_in())?;
        Ok(driver)
    }

    /// None if the deadline comes first.
    pub fn wait<T>(&self, deadline: Instant, future: impl Future<Output = T>) -> Option<T> {
        self.begun.fetch_add(1, Relaxed);
        self.wanted.notify_waiters();
        let result = self.runtime.block_on(async { tokio::time::timeout_at(deadline.into(), future).await });
        self.ended.fetch_add(1, Relaxed);
        result.ok()
    }

    fn stand_in(&self) {
        loop {
            self.runtime.block_on(self.wanted.notified());
            loop {
                let ended = self.ended.load(Relaxed);
                std::thread::sleep(IDLE_DELAY);
                if self.begun.load(Relaxed) == ended {
                    break;
                }
            }
        }
    }
}
