use crate::{Layer, check};

const LAYERS: &[Layer] = &[
    ("text", &[]),
    ("facts", &["text"]),
    ("job", &["text", "facts"]),
    ("code", &["facts"]),
    ("ir", &["text", "facts", "job", "code"]),
    ("bytecode", &["facts", "job", "ir"]),
    ("builder", &["facts", "job", "ir"]),
    ("parse", &["facts", "job", "code", "ir", "bytecode", "builder"]),
    ("opt", &["facts", "job", "code", "ir", "builder"]),
    ("backend", &["facts", "job", "code", "ir"]),
    ("isa", &["facts", "job", "code", "ir", "backend"]),
];

#[test]
fn the_compiler_keeps_to_its_layers() {
    check("compiler/src", LAYERS);
}
