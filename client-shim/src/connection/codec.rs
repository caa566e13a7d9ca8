//! Messages cross between threads as bytes: each compiler thread encodes its own.

use jitserver_proto::v1::ServerMessage;
use prost::Message;
use prost::bytes::{Buf, BufMut};
use tonic::Status;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};

pub struct SessionCodec;

impl Codec for SessionCodec {
    type Encode = Vec<u8>;
    /// With its size.
    type Decode = (ServerMessage, usize);
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for SessionCodec {
    type Item = Vec<u8>;
    type Error = Status;

    fn encode(&mut self, bytes: Vec<u8>, buffer: &mut EncodeBuf) -> Result<(), Status> {
        buffer.put_slice(&bytes);
        Ok(())
    }
}

impl Decoder for SessionCodec {
    type Item = (ServerMessage, usize);
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf) -> Result<Option<Self::Item>, Status> {
        let bytes = buffer.copy_to_bytes(buffer.remaining());
        let message = ServerMessage::decode(&bytes[..]).map_err(|error| Status::internal(error.to_string()))?;
        Ok(Some((message, bytes.len())))
    }
}
