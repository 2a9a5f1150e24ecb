//! Generates the messages from their descriptors, so that a build needs no protoc.

use prost::Message;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=descriptors.bin");
    let descriptors = prost_types::FileDescriptorSet::decode(std::fs::read("descriptors.bin")?.as_slice())?;
    let mut messages = tonic_prost_build::Config::new();
    messages.enable_type_names();
    let service = tonic_prost_build::configure().build_client(false).build_transport(false).bytes(".");
    Ok(service.codec_path("crate::codec::ShallowCodec").compile_fds_with_config(descriptors, messages)?)
}
