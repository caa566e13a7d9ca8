//! The session protocol. The `.proto` files are its specification; start at `session.proto`.
//!
//! After a change to one, `UPDATE_EXPECT=1 cargo test -p jitserver-proto` writes `generated/` anew.

#![forbid(unsafe_code)]

/// The protocol version that this release's shim speaks, and the newest that its server accepts.
pub const PROTOCOL_VERSION: u32 = 1;

/// The `.proto` files as a `FileDescriptorSet`, for gRPC's reflection service.
pub const DESCRIPTORS: &[u8] = include_bytes!("../generated/descriptors.bin");

#[allow(clippy::large_enum_variant, clippy::doc_lazy_continuation, clippy::doc_overindented_list_items)]
pub mod v1 {
    include!("../generated/jitserver.v1.rs");
}
