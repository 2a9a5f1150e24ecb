//! Decodes a message only after its depth has been measured, since decoding recurses.

use std::marker::PhantomData;

use bytes::{Buf, Bytes};
use prost::{Message, Name};
use tonic::Status;
use tonic::codec::{BufferSettings, Codec, DecodeBuf, Decoder};
use tonic_prost::ProstEncoder;

use crate::depth::ensure_shallow;

/// The message, or why it is refused.
pub fn decode<M: Name + Default>(bytes: Bytes) -> Result<M, String> {
    ensure_shallow(&M::full_name(), &bytes)?;
    M::decode(bytes).map_err(|error| error.to_string())
}

pub struct ShallowCodec<Response, Request>(PhantomData<(Response, Request)>);

impl<Response, Request> Default for ShallowCodec<Response, Request> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<Response: Message + 'static, Request: Name + Default + 'static> Codec for ShallowCodec<Response, Request> {
    type Encode = Response;
    type Decode = Request;
    type Encoder = ProstEncoder<Response>;
    type Decoder = Self;

    fn encoder(&mut self) -> Self::Encoder {
        ProstEncoder::new(BufferSettings::default())
    }

    fn decoder(&mut self) -> Self {
        Self::default()
    }
}

impl<Response, Request: Name + Default> Decoder for ShallowCodec<Response, Request> {
    type Item = Request;
    type Error = Status;

    fn decode(&mut self, source: &mut DecodeBuf<'_>) -> Result<Option<Request>, Status> {
        decode(source.copy_to_bytes(source.remaining())).map(Some).map_err(Status::invalid_argument)
    }
}
