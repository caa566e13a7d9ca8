use crate::{Layer, check};

const LAYERS: &[Layer] = &[
    ("access", &[]),
    ("annotations", &[]),
    ("descriptor", &[]),
    ("opcode", &[]),
    ("directives", &[]),
    ("log", &[]),
    ("report", &[]),
    ("settings", &[]),
    ("isa", &[]),
    ("failure", &[]),
    ("check", &["isa", "failure"]),
    ("vm", &["access", "annotations", "descriptor", "opcode", "directives", "log", "isa", "failure", "check"]),
    ("ids", &["access", "failure", "vm"]),
    ("facts", &["access", "descriptor", "opcode", "directives", "failure", "vm", "ids"]),
    ("resolver", &["access", "descriptor", "failure", "check", "vm", "ids", "facts"]),
    ("session", &[]),
    ("session_state", &["failure", "check", "vm", "ids", "facts", "resolver", "session"]),
    ("connection", &["settings", "session"]),
    ("parking", &["log", "vm"]),
    ("context", &["log", "report", "settings", "vm", "session", "session_state", "connection", "parking"]),
    (
        "compilation",
        &[
            "log",
            "report",
            "failure",
            "check",
            "vm",
            "facts",
            "resolver",
            "session",
            "session_state",
            "parking",
            "context",
        ],
    ),
    ("shim", &["log", "report", "settings", "vm", "connection", "parking", "context", "compilation"]),
];

#[test]
fn the_shim_keeps_to_its_layers() {
    check("client-shim/src", LAYERS);
}
