//! Where a user's own server listens, unless a setting says otherwise.
//!
//! It is under the home folder and not `XDG_RUNTIME_DIR`, which cron jobs lack and which goes when its user logs
//! out. The path is no proof of who listens there: that is for the socket's credentials to say.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, Uid, eaccess, gethostname};

/// What `sockaddr_un` holds.
const LONGEST_PATH: usize = 107;

pub fn default_path() -> PathBuf {
    in_home().unwrap_or_else(|| format!("/tmp/jitserver-{}/socket", Uid::effective()).into())
}

/// None for a home that is missing, read-only or another user's, as in many containers.
fn in_home() -> Option<PathBuf> {
    let home = std::env::home_dir().filter(|home| home.is_absolute() && is_own(home))?;
    let folder = home.join(".jitserver");
    // A sandbox may show a JVM the home of its server read-only.
    if !is_own(&folder) && eaccess(&home, AccessFlags::W_OK).is_err() {
        return None;
    }
    // Machines may share a home, but not a socket.
    let path = folder.join(format!("{}.socket", gethostname().ok()?.to_str()?));
    let fits_a_url = path.to_str().is_some_and(|text| text.len() <= LONGEST_PATH);
    fits_a_url.then_some(path)
}

fn is_own(folder: &Path) -> bool {
    folder.metadata().is_ok_and(|folder| folder.is_dir() && folder.uid() == Uid::effective().as_raw())
}
