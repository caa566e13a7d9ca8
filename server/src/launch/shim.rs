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
#[derive(clap::Args)]
pub struct Place {
    /// Where to put the shim [default: a folder in ~/.cache/jitserver]
    #[arg(long, value_name = "DIR")]
    shim_dir: Option<PathBuf>,
    /// The shim's folder is in a container that no other user can reach, though modes let everyone write
    #[arg(long)]
    private_volume: bool,
}

/// When JVMs load the library.
#[derive(Clone, Copy, PartialEq)]
pub enum Loaded {
    AtOnce,
    /// From options that are saved or inherited.
    AnyTime,
}

/// Puts the library where no other user can replace it, and returns that folder's absolute path.
pub fn install(place: &Place, loaded: Loaded) -> Result<String> {
    let is_private = |dir: &Path| place.private_volume || is_empty_dir_of_a_pod(dir);
    let (dir, remedy) = match &place.shim_dir {
        Some(dir) => (path::absolute(dir)?, "--shim-dir"),
        None => {
            let cache = cache_home()?;
            ensure!(
                loaded == Loaded::AtOnce || is_private(&cache) || !folder::is_shared(&cache),
                "all users share {}, and once it is cleaned another could replace the shim there (XDG_CACHE_HOME picks \
                 another folder; in a container without other users, add --private-volume)",
                cache.display()
            );
            (cache.join("jitserver").join(HASH), "XDG_CACHE_HOME")
        }
    };
    let text = dir.to_str().with_context(|| format!("the shim's folder, {}, is not UTF-8", dir.display()))?;
    ensure!(!text.contains(':'), "the shim's folder, {text}, has a colon, so HotSpot would look in other folders");
    folder::create_protected(&dir, &is_private)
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
