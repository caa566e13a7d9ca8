use crate::{Layer, check};

const LAYERS: &[Layer] = &[
    ("text", &[]),
    ("facts", &["text"]),
    ("job", &["text", "facts"]),
    ("code", &["facts"]),
    ("ir", &["text", "facts", "job", "code"]),
    ("target", &["ir"]),
    ("bytecode", &["facts", "job", "ir"]),
    ("builder", &["facts", "job", "ir"]),
    ("parse", &["facts", "job", "code", "ir", "target", "bytecode", "builder"]),
    ("opt", &["facts", "job", "code", "ir", "target", "builder"]),
    ("backend", &["facts", "job", "code", "ir"]),
    ("isa", &["facts", "job", "code", "ir", "target", "backend"]),
];

#[test]
fn the_compiler_keeps_to_its_layers() {
    check("compiler/src", LAYERS);
}
