//! How deeply the messages in some bytes lie inside each other, found without recursion.

use std::collections::HashMap;
use std::sync::LazyLock;

use prost::Message;
use prost::encoding::{WireType, decode_key, decode_varint};
use prost_types::field_descriptor_proto::Type;
use prost_types::{DescriptorProto, FileDescriptorSet};

/// A call on a DataFrame, or an operator, takes two levels.
pub const MOST_LEVELS: usize = 2100;

/// By a message's full name, those of its fields that are messages.
type Children = HashMap<String, HashMap<u32, String>>;

static CHILDREN: LazyLock<Children> = LazyLock::new(|| {
    let (files, mut all) = (FileDescriptorSet::decode(&include_bytes!("../descriptors.bin")[..]), Children::new());
    for file in files.unwrap_or_default().file {
        note(file.package(), &file.message_type, &mut all);
    }
    all
});

fn note(prefix: &str, messages: &[DescriptorProto], all: &mut Children) {
    for message in messages {
        let name = format!("{prefix}.{}", message.name());
        note(&name, &message.nested_type, all);
        let fields = message.field.iter().filter(|field| field.r#type() == Type::Message);
        let children = fields.map(|it| (it.number().unsigned_abs(), it.type_name().trim_start_matches('.').to_owned()));
        all.insert(name, children.collect());
    }
}

pub(crate) fn ensure_shallow(message: &str, bytes: &[u8]) -> Result<(), String> {
    let malformed = || "the message is not well-formed protobuf".to_owned();
    let fields_of = |name: &str| CHILDREN.get(name).ok_or_else(|| format!("the message {name} is unknown"));
    let mut open = vec![(fields_of(message)?, bytes)];
    while let Some((fields, rest)) = open.last_mut() {
        if rest.is_empty() {
            open.pop();
            continue;
        }
        let (number, wire_type) = decode_key(rest).map_err(|_| malformed())?;
        let length = match wire_type {
            WireType::Varint => decode_varint(rest).map(|_| 0).ok(),
            WireType::LengthDelimited => decode_varint(rest).ok().and_then(|length| usize::try_from(length).ok()),
            WireType::ThirtyTwoBit => Some(4),
            WireType::SixtyFourBit => Some(8),
            WireType::StartGroup | WireType::EndGroup => None,
        };
        let value = length.and_then(|length| rest.split_off(..length)).ok_or_else(malformed)?;
        if let Some(child) = fields.get(&number).filter(|_| wire_type == WireType::LengthDelimited) {
            open.push((fields_of(child)?, value));
        }
        if open.len() > MOST_LEVELS {
            return Err(format!(
                "the plan is nested more than the limit of {MOST_LEVELS} levels deep, which is about 1,000 calls in a \
                 chain; use withColumns or one select for many columns, or checkpoint() on the way"
            ));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use prost::encoding::{encode_key, encode_varint};

    use super::*;

    fn inside(number: u32, inner: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::new();
        encode_key(number, WireType::LengthDelimited, &mut bytes);
        encode_varint(inner.len() as u64, &mut bytes);
        [&bytes, inner].concat()
    }

    /// A relation of so many filters.
    fn filters(count: usize) -> Vec<u8> {
        (0..count).fold(Vec::new(), |input, _| inside(4, &inside(1, &input)))
    }

    #[test]
    fn messages_count_and_text_does_not() {
        let check = |bytes: &[u8]| ensure_shallow("spark.connect.Relation", bytes);
        assert_eq!(check(&filters(1000)), Ok(()));
        assert!(check(&filters(1100)).is_err_and(|refusal| refusal.contains("levels deep")));
        let as_sql_text = inside(10, &inside(1, &filters(1100)));
        assert_eq!(check(&as_sql_text), Ok(()));
    }

    #[test]
    fn groups_and_cut_messages_are_refused() {
        for bytes in [&[0x0b_u8][..], &[0x22, 0x05, 0x00], &[0x22]] {
            assert!(ensure_shallow("spark.connect.Relation", bytes).is_err(), "{bytes:?}");
        }
    }
}
