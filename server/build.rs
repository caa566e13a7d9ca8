//! Builds the shim for the binary to carry, since Cargo installs no libraries.

use std::error::Error;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const LIBRARY: &str = "libjvmcicompiler.so";

fn main() -> Result<(), Box<dyn Error>> {
    for input in ["client-shim", "common", "proto", "Cargo.toml", "Cargo.lock"] {
        println!("cargo:rerun-if-changed=../{input}");
    }
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    let library = fs::read(build_shim(&out_dir)?)?;
    // It only keeps the folders of different shims apart.
    let mut hasher = DefaultHasher::new();
    hasher.write(&library);
    println!("cargo:rustc-env=JITSERVER_SHIM_HASH={:016x}", hasher.finish());
    Ok(fs::write(out_dir.join(LIBRARY), library)?)
}

fn build_shim(out_dir: &Path) -> Result<PathBuf, Box<dyn Error>> {
    // The outer build has locked its own folder. One beside the profiles' folders serves them all.
    let build_dir = out_dir.ancestors().nth(4).ok_or("OUT_DIR is not inside a target folder")?.join("shim-build");
    let target = env::var("TARGET")?;
    let status = Command::new(env::var("CARGO")?)
        .args(["build", "--locked", "--package", "jitserver-shim", "--profile", "shim", "--target", &target])
        .env("CARGO_TARGET_DIR", &build_dir)
        .env("CARGO_BUILD_BUILD_DIR", &build_dir)
        // The shim runs on other machines than the server, so it must not inherit the server's CPU features.
        .env("CARGO_ENCODED_RUSTFLAGS", "")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        // These differ from profile to profile and from folder to folder, and `ring` would be built again for each.
        .env_remove("OUT_DIR")
        .env_remove("CARGO_MANIFEST_DIR")
        .status()?;
    if !status.success() {
        return Err(format!("building the shim failed: {status}").into());
    }
    Ok(build_dir.join(target).join("shim").join(LIBRARY))
}
