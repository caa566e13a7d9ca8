//! The classes that the VM would otherwise load on a compiler thread, for our sake.
//!
//! There an agent's hook could wait for a lock whose owner needs the same class, and an initialiser could meet a full
//! heap and fail for good. So the main thread loads them before the application starts.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::config::{Config, Found};
use super::memory::Ptr;
use super::native_call::Text;
use super::natives::{EnsureInitialized, LoadType};
use super::peer::{Class, Field, Frame};
use super::{Scope, Thrown, Unsupported, jdk, layout};

/// The VM initialises all of them as it installs the first code with a virtual box.
const BOX_CACHES: [&[u8]; 6] = [
    b"Ljava/lang/Boolean;",
    b"Ljava/lang/Byte$ByteCache;",
    b"Ljava/lang/Short$ShortCache;",
    b"Ljava/lang/Character$CharacterCache;",
    b"Ljava/lang/Integer$IntegerCache;",
    b"Ljava/lang/Long$LongCache;",
];

/// The VM constructs one of these, and drops it, if we ask for a link that fails.
const LINKAGE_ERRORS: [&[u8]; 4] = [
    b"Ljava/lang/AbstractMethodError;",
    b"Ljava/lang/IllegalAccessError;",
    b"Ljava/lang/NoClassDefFoundError;",
    b"Ljava/lang/NoSuchMethodError;",
];

/// For the main thread, while the JVM starts. It is too early for a `Scope`, whose `Vm` is not complete yet.
pub(super) fn initialize_classes(frame: &Frame) -> Found<()> {
    let config = Config::read_agent_part(frame, jdk::check_version)?;
    let object_class = layout::object_class(&config)?;
    let by_pointer = jdk::passes_pointers(&config);
    let look_up = LoadType::find(by_pointer)?;
    let initialize = EnsureInitialized::find(by_pointer)?;
    let unsupported = |thrown: Thrown| Unsupported(thrown.to_string());
    let find = |descriptor: &[u8], may_load: bool| {
        let found = look_up.call(frame, Text(descriptor), object_class, may_load, may_load).map_err(unsupported)?;
        if found.class() != Class::Type {
            return Ok(None);
        }
        // SAFETY: the class is the boot loader's, so it is never unloaded.
        Ok(Some(unsafe { Ptr::new(found.get(Field::MetadataPointer) as usize) }))
    };
    // On 25 Java agents have started already. A transformer that needs the very class that it is shown would break.
    let may_load = find(b"Lsun/instrument/InstrumentationImpl;", false)?.is_none();
    // The caches come last, since an agent may have broken one. The others are then of no use.
    for descriptor in LINKAGE_ERRORS.into_iter().chain(BOX_CACHES) {
        if let Some(class) = find(descriptor, may_load)? {
            initialize.call(frame, class).map_err(unsupported)?;
        }
    }
    Ok(())
}

impl Scope {
    /// Whether code may have virtual boxes. A cache that was not initialised at the start waits for the program.
    pub fn are_box_caches_ready(&self) -> Result<bool, Thrown> {
        static ARE_READY: AtomicBool = AtomicBool::new(false);
        if ARE_READY.load(Relaxed) {
            return Ok(true);
        }
        for descriptor in BOX_CACHES {
            if !self.object_class().find_loaded(descriptor)?.is_some_and(|cache| cache.is_initialized()) {
                return Ok(false);
            }
        }
        ARE_READY.store(true, Relaxed);
        Ok(true)
    }
}
