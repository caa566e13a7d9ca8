//! The shim that this binary carries.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use tempfile::NamedTempFile;

const FILE_NAME: &str = "libjvmcicompiler.so";
const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libjvmcicompiler.so"));
const HASH: &str = env!("JITSERVER_SHIM_HASH");

/// Puts the library into a folder, and returns that folder's absolute path.
pub fn install(dir: Option<&Path>) -> Result<String> {
    let dir = match dir {
        Some(dir) => path::absolute(dir)?,
        None => cache_home()?.join("jitserver").join(HASH),
    };
    write(&dir).with_context(|| format!("cannot put the shim into {}", dir.display()))?;
    dir.into_os_string().into_string().map_err(|dir| anyhow!("the shim's folder, {}, is not UTF-8", dir.display()))
}

fn cache_home() -> Result<PathBuf> {
    let configured = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
    let home = configured.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    home.context("there is no home folder to put the shim in; set XDG_CACHE_HOME")
}

/// By renaming, since a JVM dies of a library that is half written or that changes under it.
fn write(dir: &Path) -> io::Result<()> {
    let path = dir.join(FILE_NAME);
    if fs::read(&path).is_ok_and(|present| present == LIBRARY) {
        return Ok(());
    }
    fs::create_dir_all(dir)?;
    let mut file = NamedTempFile::new_in(dir)?;
    file.write_all(LIBRARY)?;
    file.as_file().set_permissions(Permissions::from_mode(0o755))?;
    file.persist(path)?;
    Ok(())
}
