//! The layer that touches the JVM. All `unsafe` code is here, behind handles that borrow a [`Scope`].
//!
//! No safe function reads an arbitrary address or makes a handle that could dangle. So the `unsafe` blocks are the
//! places to check, and each gives its reason.

#![deny(clippy::undocumented_unsafe_blocks)]

mod class;
mod config;
mod describe;
mod entry;
mod fields;
mod hotspot;
mod install;
mod intrinsics;
mod jdk;
mod jni;
mod layout;
mod linking;
mod loading;
mod memory;
mod method;
mod native_call;
mod natives;
mod object;
mod peer;
mod pool;
mod preload;
mod profile;
mod rearm;
mod scope;
mod task;

use std::sync::OnceLock;

pub use class::{Klass, Symbol, WeakClass};
use config::{Config, Found};
pub(crate) use entry::export_compiler;
pub use entry::{Callbacks, create_peer};
pub use fields::DeclaredField;
pub use install::{Installation, Referents, StubAddress};
use jdk::Jdk;
use jitserver_proto::v1::VmDescription;
use layout::Layout;
pub use loading::{class_load_time, has_virtual_threads};
use memory::{CText, Nullable, Ptr};
pub use method::{KeptMethod, Method};
pub use object::{Object, Value, WeakObject};
use peer::Frame;
pub use pool::{Member, Pool};
pub use profile::ProfiledClasses;
use rustc_hash::FxHashSet;
pub use scope::Scope;
pub use task::{Task, Verdict};

use crate::directives::Directives;
use crate::failure::Failure;

/// Why this JVM cannot be served.
#[derive(Clone, Debug)]
pub struct Unsupported(pub String);

/// An exception that a call into the VM threw.
#[derive(Debug)]
pub enum Thrown {
    /// JVMCI's complaint about what it was given, with its message.
    Complaint(String),
    /// An exception on the Java heap. It is most likely an `OutOfMemoryError`, so another attempt may succeed.
    Java,
}

impl std::fmt::Display for Thrown {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Complaint(message) => f.write_str(message),
            Self::Java => f.write_str("a Java exception, perhaps for lack of memory"),
        }
    }
}

impl From<Thrown> for Failure {
    fn from(thrown: Thrown) -> Self {
        let message = format!("HotSpot threw {thrown}");
        if matches!(thrown, Thrown::Java) { Self::Stale(message) } else { Self::Malformed(message) }
    }
}

/// What is fixed for the life of the JVM.
pub struct Vm {
    jdk: Jdk,
    layout: Layout,
    exports: jni::Exports,
    marks: install::Marks,
    intrinsics: intrinsics::Intrinsics,
    /// All but `known_classes` and what depends on their layout, which `Scope::describe` adds.
    description: VmDescription,
    /// The addresses in `description.routines`.
    routines: FxHashSet<u64>,
    application: String,
    pub directives: Directives,
}

impl Vm {
    /// The first call reads the configuration, which is complete only once the compiler threads have started.
    fn get(frame: &Frame) -> Result<&'static Self, Unsupported> {
        static VM: OnceLock<Found<Vm>> = OnceLock::new();
        VM.get_or_init(|| Self::read(frame)).as_ref().map_err(Clone::clone)
    }

    fn read(frame: &Frame) -> Found<Self> {
        let config = Config::read(frame, jdk::check_version)?;
        let description = describe::describe(&config)?;
        jdk::check_options(&config)?;
        let command = match config.address("Arguments::_java_command") {
            // SAFETY: it is a static `char*`, whose text is never freed.
            Ok(address) => unsafe { Ptr::<Nullable<CText>>::new(address) }.target(),
            Err(_) => None,
        };
        let command = command.map(Ptr::text).unwrap_or_default();
        let directives = match config.text_flag("CompilerDirectivesFile") {
            file if file.is_empty() => Directives::default(),
            file => Directives::read(file.as_ref()).unwrap_or_else(|why| {
                crate::log::warn_once("directives", &format!("tier 4 ignores the directives in {file}: {why}"));
                Directives::default()
            }),
        };
        Ok(Self {
            directives,
            jdk: Jdk::read(&config)?,
            layout: Layout::read(&config)?,
            exports: jni::Exports::read(&config)?,
            marks: install::Marks::read(&config)?,
            intrinsics: intrinsics::Intrinsics::read(&config)?,
            routines: description.routines.values().copied().collect(),
            description,
            // The program's arguments may be secret.
            application: command.split(' ').next().unwrap_or_default().into(),
        })
    }

    pub fn description(&self) -> &VmDescription {
        &self.description
    }

    pub fn is_routine(&self, address: u64) -> bool {
        self.routines.contains(&address)
    }

    /// The main class or jar.
    pub fn application(&self) -> &str {
        &self.application
    }
}

/// Ends the process without running the JVM's exit hooks, which a compiler thread could deadlock.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(status) }
}
