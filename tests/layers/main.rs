//! Holds each crate's modules to their layers. A module may import only from those that its row names, and these must
//! come before it, so there can be no circle.

mod architectures;
mod compiler;
mod imports;
mod server;
mod shim;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// A module at the top of a folder, and those that it may import from.
type Layer = (&'static str, &'static [&'static str]);

/// The folder is a crate's `src`, or one below that.
fn check(source_folder: &str, layers: &[Layer]) {
    let mut faults = BTreeSet::new();
    for (position, (module, allowed)) in layers.iter().enumerate() {
        for lower in *allowed {
            if !layers[..position].iter().any(|(name, _)| name == lower) {
                faults.insert(format!("{module} may import {lower}, which does not come before it"));
            }
        }
    }
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(source_folder);
    let (_, below_source) = source_folder.split_once("/src").unwrap();
    let root_path = format!("crate{}::", below_source.replace('/', "::"));
    for file in rust_files(&root) {
        let path = module_path(file.strip_prefix(&root).unwrap());
        if path.is_empty() || path == ["lib"] || path == ["main"] {
            continue;
        }
        let Some((module, allowed)) = layers.iter().find(|(name, _)| *name == path[0]) else {
            faults.insert(format!("{} has no layer", path[0]));
            continue;
        };
        for imported in imports::from_root(&fs::read_to_string(&file).unwrap(), &root_path, path.len()) {
            if imported != *module && !allowed.contains(&imported.as_str()) {
                faults.insert(format!("{} imports {imported}", path.join("::")));
            }
        }
    }
    assert!(faults.is_empty(), "in {source_folder}: {faults:#?}");
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files
}

fn module_path(file: &Path) -> Vec<String> {
    let without_extension = file.with_extension("");
    let parts = without_extension.iter().map(|part| part.to_str().unwrap().to_owned());
    parts.filter(|part| part != "mod").collect()
}

#[test]
#[should_panic(expected = "users has no layer")]
fn a_module_without_a_layer_fails() {
    check("common/src", &[("pattern", &[])]);
}

#[test]
#[should_panic(expected = "pattern may import users, which does not come before it")]
fn a_circle_fails() {
    check("common/src", &[("pattern", &["users"]), ("users", &["pattern"])]);
}
