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
    ("id_numbers", &["failure"]),
    ("check", &["id_numbers", "isa", "failure"]),
    (
        "vm",
        &[
            "id_numbers",
            "access",
            "annotations",
            "descriptor",
            "opcode",
            "directives",
            "log",
            "isa",
            "failure",
            "check",
        ],
    ),
    ("ids", &["access", "failure", "vm"]),
    ("facts", &["id_numbers", "access", "descriptor", "opcode", "directives", "failure", "vm", "ids"]),
    ("resolver", &["id_numbers", "access", "descriptor", "failure", "check", "vm", "ids", "facts"]),
    ("session", &[]),
    ("session_state", &["failure", "check", "vm", "ids", "facts", "resolver", "session"]),
    ("connection", &["isa", "settings", "session"]),
    ("parking", &["log", "vm"]),
    ("context", &["log", "report", "settings", "vm", "session", "session_state", "connection", "parking"]),
    (
        "compilation",
        &[
            "id_numbers",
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
