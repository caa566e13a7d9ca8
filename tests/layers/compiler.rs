use crate::{Layer, check};

const LAYERS: &[Layer] = &[
    ("text", &[]),
    ("facts", &["text"]),
    ("job", &["text", "facts"]),
    ("code", &["facts"]),
    ("ir", &["text", "facts", "job", "code"]),
    ("target", &["ir"]),
    ("analysis", &["facts", "job", "ir"]),
    ("bytecode", &["facts", "job", "ir"]),
    ("builder", &["facts", "job", "ir", "analysis"]),
    ("parse", &["facts", "job", "code", "ir", "target", "bytecode", "builder"]),
    ("opt", &["facts", "job", "code", "ir", "target", "analysis", "builder"]),
    ("backend", &["facts", "job", "code", "ir", "target", "analysis"]),
    ("isa", &["facts", "job", "code", "ir", "target", "analysis", "backend"]),
];

const OPTIMIZER: &[Layer] = &[
    ("context", &[]),
    ("replacements", &[]),
    ("copy", &[]),
    ("anchors", &[]),
    ("cleanup", &["replacements"]),
    ("empty_loops", &["replacements"]),
    ("escape", &["replacements"]),
    ("if_conversion", &[]),
    ("initialize", &[]),
    ("locks", &[]),
    ("licm", &["copy"]),
    ("range_checks", &["copy"]),
    ("threading", &["copy"]),
    ("rebuild", &["copy", "licm", "range_checks", "threading"]),
    ("loops", &["context", "copy"]),
    (
        "pipeline",
        &[
            "context",
            "anchors",
            "cleanup",
            "empty_loops",
            "escape",
            "if_conversion",
            "initialize",
            "locks",
            "threading",
            "rebuild",
            "loops",
        ],
    ),
];

const LOOP_PASSES: &[Layer] = &[
    ("bounds", &[]),
    ("iterations", &["bounds"]),
    ("vectorize", &["bounds", "iterations"]),
    ("plan", &["vectorize"]),
    ("reshape", &["bounds", "iterations", "vectorize", "plan"]),
];

const ESCAPE_ANALYSIS: &[Layer] = &[
    ("shape", &[]),
    ("rewritten", &[]),
    ("replace", &["shape", "rewritten"]),
    ("merges", &["shape", "replace"]),
    ("sink", &["shape", "rewritten"]),
];

#[test]
fn the_optimizer_keeps_to_its_layers() {
    check("compiler/src/opt", OPTIMIZER);
    check("compiler/src/opt/loops", LOOP_PASSES);
    check("compiler/src/opt/escape", ESCAPE_ANALYSIS);
}

#[test]
fn the_compiler_keeps_to_its_layers() {
    check("compiler/src", LAYERS);
}
