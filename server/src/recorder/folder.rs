//! Where recordings go. They hold an application's code and constants, and their names those of its methods.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use jitserver_common::users::Uid;
use rustix::fs::{Mode, OFlags};
use tracing::{info, warn};

use crate::folder;
use crate::wire::{RECORDING_EXTENSION, SESSION_EXTENSION};

/// With the user's id, the name of a private folder inside a `record.dir` that has other uses or users.
pub const SUBFOLDER_PREFIX: &str = "recordings-";

pub struct RecordingFolder {
    /// Files are made through this, so they land here even if somebody swaps the path.
    handle: File,
    path: PathBuf,
    is_subfolder: bool,
    /// Tells this server's files from those of others, which may have had the same process id.
    prefix: String,
}

impl RecordingFolder {
    pub fn open(dir: &Path) -> Result<Self> {
        let open = || {
            fs::create_dir_all(dir.parent().unwrap_or(dir))?;
            let is_subfolder = is_shared(dir)?;
            let path =
                if is_subfolder { dir.join(format!("{SUBFOLDER_PREFIX}{}", Uid::effective())) } else { dir.into() };
            let seconds = SystemTime::UNIX_EPOCH.elapsed()?.as_secs();
            let prefix = format!("{seconds}-{:08x}", fastrand::u32(..));
            anyhow::Ok(Self { handle: folder::open_private(&path)?, path, is_subfolder, prefix })
        };
        open().with_context(|| format!("cannot keep recordings in {} (record.dir)", dir.display()))
    }

    pub fn announce(&self) {
        if self.is_subfolder {
            warn!("recording in {}, since record.dir is not for this user's recordings alone", self.path.display());
        } else {
            info!("recording in {}", self.path.display());
        }
    }

    /// Never opens a file that exists.
    pub fn create(&self, name: &str) -> io::Result<File> {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        Ok(rustix::fs::openat(&self.handle, format!("{}.{name}", self.prefix), flags, Mode::RUSR | Mode::WUSR)?.into())
    }

    pub fn complain(&self, error: &io::Error) {
        warn!("cannot write a recording in {}: {error}", self.path.display());
    }
}

/// True for a folder that is not ours to close, such as /tmp, a project's folder or a container's volume.
fn is_shared(dir: &Path) -> io::Result<bool> {
    let Ok(metadata) = fs::metadata(dir) else { return Ok(false) };
    if metadata.uid() != Uid::effective().as_raw() || Mode::from_raw_mode(metadata.mode()).contains(Mode::SVTX) {
        return Ok(true);
    }
    if metadata.mode() & 0o077 == 0 {
        return Ok(false);
    }
    for entry in fs::read_dir(dir)? {
        let path = entry?.path();
        if !path.extension().is_some_and(|it| it == RECORDING_EXTENSION || it == SESSION_EXTENSION) {
            return Ok(true);
        }
    }
    Ok(false)
}
