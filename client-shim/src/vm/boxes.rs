//! Whether code may have virtual boxes.
//!
//! As the VM installs the first such code, it loads and initialises the caches of all boxes on our thread. It skips one
//! whose initialiser has failed or is running, and a deoptimisation then aborts.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Scope, Thrown};

const CACHES: [&[u8]; 6] = [
    b"Ljava/lang/Boolean;",
    b"Ljava/lang/Byte$ByteCache;",
    b"Ljava/lang/Short$ShortCache;",
    b"Ljava/lang/Character$CharacterCache;",
    b"Ljava/lang/Integer$IntegerCache;",
    b"Ljava/lang/Long$LongCache;",
];

impl Scope {
    pub fn may_replace_boxes(&self) -> Result<bool, Thrown> {
        static ARE_INITIALIZED: AtomicBool = AtomicBool::new(false);
        if ARE_INITIALIZED.load(Relaxed) {
            return Ok(true);
        }
        let (mut must_load, mut must_initialize) = (false, false);
        for descriptor in CACHES {
            match self.object_class().find_loaded(descriptor)? {
                Some(cache) if cache.is_initialized() => continue,
                Some(cache) if cache.has_begun_initializing() => return Ok(false),
                Some(_) => {}
                None => must_load = true,
            }
            must_initialize = true;
        }
        if !must_initialize {
            ARE_INITIALIZED.store(true, Relaxed);
            return Ok(true);
        }
        // An initialiser that ran out of memory would have failed for good.
        let runs_agent = must_load && self.has_java_agent()?;
        Ok(!runs_agent && !self.is_heap_nearly_full())
    }

    /// Garbage counts, and some of the free part may be out of reach. To try an allocation could end the JVM, by
    /// `-XX:+ExitOnOutOfMemoryError`.
    pub(super) fn is_heap_nearly_full(&self) -> bool {
        let [most, committed, free] = self.vm.layout.heap_sizes.map(|function| self.call(function, [0; 3]));
        committed.saturating_sub(free) > most / 8 * 7
    }
}
