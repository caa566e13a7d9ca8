//! Builds the shim for the binary to carry, since Cargo installs no libraries.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs};

use sha2::{Digest, Sha256};

const LIBRARY: &str = "libjvmcicompiler.so";

fn main() -> Result<(), Box<dyn Error>> {
    for input in ["client-shim", "common", "proto", "Cargo.toml", "Cargo.lock"] {
        println!("cargo:rerun-if-changed=../{input}");
    }
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    let library = fs::read(build_shim(&out_dir)?)?;
    println!("cargo:rustc-env=JITSERVER_SHIM_HASH={:.16x}", Sha256::digest(&library));
    // For gRPC's reflection service.
    fs::copy(env::var("DEP_JITSERVER_PROTO_DESCRIPTORS")?, out_dir.join("descriptors.bin"))?;
    Ok(fs::write(out_dir.join(LIBRARY), library)?)
}

fn build_shim(out_dir: &Path) -> Result<PathBuf, Box<dyn Error>> {
    // The outer build has locked its own folder. One beside the profiles' folders serves them all.
    let build_dir = out_dir.ancestors().nth(4).ok_or("OUT_DIR is not inside a target folder")?.join("shim-build");
    let target = env::var("TARGET")?;
    let status = Command::new(env::var("CARGO")?)
        .args(["build", "--locked", "--package", "jitserver-shim", "--profile", "shim", "--target", &target])
        .arg("--no-default-features")
        .env("JITSERVER_GENERATED_PROTO", copy_generated_proto(&build_dir)?)
        .env("CARGO_TARGET_DIR", &build_dir)
        .env("CARGO_BUILD_BUILD_DIR", &build_dir)
        // The shim runs on other machines than the server, so it must not inherit the server's CPU features.
        .env("CARGO_ENCODED_RUSTFLAGS", "")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        // It differs from profile to profile, and `ring` would be built again for each.
        .env_remove("OUT_DIR")
        .status()?;
    if !status.success() {
        return Err(format!("building the shim failed: {status}").into());
    }
    Ok(build_dir.join(target).join("shim").join(LIBRARY))
}

/// Each profile generates the same code at another path, and a new path or time would have the shim built again.
fn copy_generated_proto(build_dir: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let code = fs::read(env::var("DEP_JITSERVER_PROTO_CODE")?)?;
    let copy = build_dir.join(format!("proto-{:.16x}.rs", Sha256::digest(&code)));
    if !copy.exists() {
        // The build of another profile may be reading it.
        let unfinished = copy.with_extension(process::id().to_string());
        fs::create_dir_all(build_dir)?;
        fs::write(&unfinished, code)?;
        fs::rename(unfinished, &copy)?;
    }
    Ok(copy)
}
