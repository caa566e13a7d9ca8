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
    ("id_types", &[]),
    ("isa", &[]),
    ("failure", &[]),
    ("check", &["id_types", "isa", "failure"]),
    (
        "vm",
        &["id_types", "access", "annotations", "descriptor", "opcode", "directives", "log", "isa", "failure", "check"],
    ),
    ("ids", &["id_types", "access", "failure", "vm"]),
    ("facts", &["id_types", "access", "descriptor", "opcode", "directives", "failure", "vm", "ids"]),
    ("resolver", &["id_types", "access", "descriptor", "failure", "check", "vm", "ids", "facts"]),
    ("session", &[]),
    ("session_state", &["failure", "check", "vm", "ids", "facts", "resolver", "session"]),
    ("connection", &["settings", "session"]),
    ("parking", &["id_types", "log", "vm"]),
    ("context", &["log", "report", "settings", "vm", "session", "session_state", "connection", "parking"]),
    (
        "compilation",
        &[
            "id_types",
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
