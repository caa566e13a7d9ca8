//! The session protocol. The `.proto` files are its specification; start at `session.proto`.

#![forbid(unsafe_code)]

/// The protocol version that this release's shim speaks, and the newest that its server accepts.
pub const PROTOCOL_VERSION: u32 = 1;

#[allow(clippy::large_enum_variant, clippy::doc_lazy_continuation, clippy::doc_overindented_list_items)]
pub mod v1 {
    tonic::include_proto!("jitserver.v1");
}
