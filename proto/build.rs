//! Turns the `.proto` files into Rust.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

const CODE: &str = "jitserver.v1.rs";

#[cfg(feature = "generate")]
fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=jitserver");
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    let mut compiler = protox::Compiler::new(["."])?;
    compiler.include_imports(true).include_source_info(true).open_file("jitserver/v1/session.proto")?;
    tonic_prost_build::configure().build_transport(false).btree_map(".").compile_fds(compiler.file_descriptor_set())?;
    let descriptors = out_dir.join("descriptors.bin");
    fs::write(&descriptors, compiler.encode_file_descriptor_set())?;
    // For the server's build script.
    println!("cargo:code={}", out_dir.join(CODE).display());
    println!("cargo:descriptors={}", descriptors.display());
    Ok(())
}

/// The server's build script passes the code on to its build of the shim, which spares building the generator twice.
#[cfg(not(feature = "generate"))]
fn main() -> Result<(), Box<dyn Error>> {
    const VARIABLE: &str = "JITSERVER_GENERATED_PROTO";
    let generated = env::var(VARIABLE).map_err(|_| format!("enable the feature `generate`, or set {VARIABLE}"))?;
    println!("cargo:rerun-if-env-changed={VARIABLE}");
    println!("cargo:rerun-if-changed={generated}");
    fs::copy(generated, PathBuf::from(env::var("OUT_DIR")?).join(CODE))?;
    Ok(())
}
