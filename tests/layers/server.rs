//! The layers of `server/src`.

use crate::{Layer, check};

const LAYERS: &[Layer] = &[
    ("folder", &[]),
    ("guard", &[]),
    ("status", &[]),
    ("model", &[]),
    ("config", &["model"]),
    ("metrics", &["model"]),
    ("wire", &["model", "config"]),
    ("cache", &["model", "config", "metrics", "wire"]),
    ("frontend", &["model", "wire", "cache"]),
    ("recorder", &["folder", "model", "config", "wire", "frontend"]),
    ("compilation", &["guard", "model", "config", "wire", "cache", "frontend", "recorder"]),
    ("pool", &["guard"]),
    ("session", &["guard", "status", "model", "config", "metrics", "wire", "cache", "recorder", "compilation", "pool"]),
    ("daemon", &["folder", "status", "config", "wire", "recorder", "session"]),
    ("launch", &["folder", "config", "daemon"]),
    ("admin_client", &["status", "config"]),
    ("issuer", &[]),
    ("replay", &["guard", "model", "config", "wire", "frontend", "recorder"]),
    ("cli", &["config", "daemon", "launch", "admin_client", "issuer", "replay"]),
    ("fuzzing", &["guard", "config", "wire", "frontend", "session"]),
];

#[test]
fn the_server_keeps_to_its_layers() {
    check("server/src", LAYERS);
}
