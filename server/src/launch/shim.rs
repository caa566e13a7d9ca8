//! The shim that this binary carries.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::folder;

const FILE_NAME: &str = "libjvmcicompiler.so";
const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libjvmcicompiler.so"));
const HASH: &str = env!("JITSERVER_SHIM_HASH");

/// Where the library goes.
#[derive(Default, clap::Args)]
pub struct Place {
    /// Where to put the shim [default: a folder in ~/.cache/jitserver]
    #[arg(long, value_name = "DIR")]
    shim_dir: Option<PathBuf>,
    /// DIR is a container's volume that no other user can reach, though its mode lets everyone write
    #[arg(long, requires = "shim_dir")]
    private_volume: bool,
}

/// Puts the library where no other user can replace it, and returns that folder's absolute path.
pub fn install(place: &Place) -> Result<String> {
    let (dir, remedy) = match &place.shim_dir {
        Some(dir) => (path::absolute(dir)?, "--shim-dir"),
        None => (cache_home()?.join("jitserver").join(HASH), "XDG_CACHE_HOME"),
    };
    let text = dir.to_str().with_context(|| format!("the shim's folder, {}, is not UTF-8", dir.display()))?;
    ensure!(!text.contains(':'), "the shim's folder, {text}, has a colon, so HotSpot would look in other folders");
    let is_volume = place.private_volume || is_empty_dir_of_a_pod(&dir);
    folder::create_protected(&dir, is_volume.then_some(&dir))
        .and_then(|()| write(&dir))
        .with_context(|| format!("cannot put the shim into {text} ({remedy} picks another folder)"))?;
    Ok(text.into())
}

/// Kubernetes gives such a volume mode 0777, inside a folder of the node's that only root can enter.
fn is_empty_dir_of_a_pod(dir: &Path) -> bool {
    let mounts = fs::read_to_string("/proc/self/mountinfo").unwrap_or_default();
    mounts.lines().any(|mount| match mount.split(' ').collect::<Vec<_>>()[..] {
        [_, _, _, source, target, ..] => {
            Path::new(target) == dir && source.contains("/volumes/kubernetes.io~empty-dir/")
        }
        _ => false,
    })
}

fn cache_home() -> Result<PathBuf> {
    let configured = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
    let home = configured.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    home.context("there is no home folder to put the shim in; set XDG_CACHE_HOME")
}

/// By renaming, since a JVM dies of a library that is half written or that changes under it.
fn write(dir: &Path) -> Result<()> {
    let path = dir.join(FILE_NAME);
    if folder::is_protected_file(&path) && fs::read(&path).is_ok_and(|present| present == LIBRARY) {
        return Ok(());
    }
    let mut file = NamedTempFile::new_in(dir)?;
    file.write_all(LIBRARY)?;
    file.as_file().set_permissions(Permissions::from_mode(0o755))?;
    file.persist(&path).map_err(io::Error::from).with_context(|| format!("cannot replace {}", path.display()))?;
    Ok(())
}
