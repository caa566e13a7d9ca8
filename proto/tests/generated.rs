//! `generated/` is checked in, since building the generator would add a tenth to the first build.

use std::path::Path;
use std::{env, fs};

#[test]
fn the_generated_files_follow_the_proto_files() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let fresh = Path::new(env!("CARGO_TARGET_TMPDIR")).join("generated-proto");
    fs::create_dir_all(&fresh).unwrap();

    let mut compiler = protox::Compiler::new([root]).unwrap();
    compiler.include_imports(true).include_source_info(true).open_file("jitserver/v1/session.proto").unwrap();
    let generator = tonic_prost_build::configure().build_transport(false).btree_map(".").out_dir(&fresh);
    generator.compile_fds(compiler.file_descriptor_set()).unwrap();
    fs::write(fresh.join("descriptors.bin"), compiler.encode_file_descriptor_set()).unwrap();

    for name in ["jitserver.v1.rs", "descriptors.bin"] {
        let expected = fs::read(fresh.join(name)).unwrap();
        let checked_in = root.join("generated").join(name);
        if fs::read(&checked_in).unwrap() != expected {
            assert!(env::var_os("UPDATE_EXPECT").is_some(), "{name} is outdated; UPDATE_EXPECT=1 writes it anew");
            fs::write(checked_in, expected).unwrap();
        }
    }
}
