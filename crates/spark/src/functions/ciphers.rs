//! AES. As in Spark, the initialisation vector stands before the encrypted bytes.

use aes::cipher::block_padding::Pkcs7;
use aes::cipher::consts::{U12, U16};
use aes::cipher::{
    BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, BlockSizeUser, KeyInit, KeyIvInit,
};
use aes::{Aes128, Aes192, Aes256};
use aes_gcm::AesGcm;
use aes_gcm::aead::{Aead, Payload};
use siltstone_log::arrow_types::to_arrow_type;
use siltstone_rules::DataType::{Binary, String as Text};
use siltstone_rules::{Class, Error, Result};

use super::{Call, Function};
use crate::errors::bad_parameter;
use crate::expression::Typed;
use crate::expression::kernel::{Behaviour, each_row};
use crate::values::Value;

pub(super) fn functions() -> Vec<Function> {
    let decrypting =
        |name| Function::named(name).takes([Binary, Binary, Text, Text, Binary]).arguments(2..=5).returns(Binary);
    vec![
        Function::named("aes_encrypt").takes([Binary, Binary, Text, Text, Binary]).arguments(2..=6).planned_by(encrypt),
        decrypting("aes_decrypt").try_by_row(decrypt),
        decrypting("try_aes_decrypt").by_row_or_null(|row| decrypt(row).ok()),
    ]
}

fn decrypt(row: &[Value]) -> Result<Value> {
    let mode = Mode::of(row)?;
    let (vector, message) = row[0].bytes().split_at_checked(mode.vector_length()).ok_or_else(undecryptable)?;
    let job = Job { mode, is_encrypting: false, key: row[1].bytes(), vector, associated: bytes_at(row, 4) };
    job.run(message).map(Value::Bytes)
}

fn bytes_at(row: &[Value], position: usize) -> &[u8] {
    row.get(position).map_or(&[], Value::bytes)
}

fn undecryptable() -> Error {
    bad_parameter("aes_decrypt", "the bytes were not encrypted with this key and mode")
        .with_help("try_aes_decrypt gives NULL for such a value")
}

fn encrypt(call: Call) -> Result<Typed> {
    let arrow = to_arrow_type(&Binary);
    let has_vector = call.arguments.get(4).and_then(Typed::value).is_some_and(|vector| !vector.bytes().is_empty());
    let needs_none =
        call.arguments.get(2).and_then(Typed::value).is_some_and(|mode| mode.text().eq_ignore_ascii_case("ECB"));
    let behaviour = if has_vector || needs_none { Behaviour::Fallible } else { Behaviour::Random };
    call.by_batch(Binary, behaviour, move |inputs, rows| {
        each_row(inputs, rows, &arrow, |row| {
            if row.iter().any(Value::is_null) {
                return Ok(Value::Null);
            }
            let (mode, fresh) = (Mode::of(row)?, rand::random::<[u8; 16]>());
            let vector = match bytes_at(row, 4) {
                [] => &fresh[..mode.vector_length()],
                _ if mode == Mode::Ecb => return Err(lacking("ECB takes no initialisation vector")),
                given if given.len() == mode.vector_length() => given,
                _ => {
                    return Err(bad_parameter(
                        "aes_encrypt",
                        format!("the vector must have {} bytes", mode.vector_length()),
                    ));
                }
            };
            let job = Job { mode, is_encrypting: true, key: row[1].bytes(), vector, associated: bytes_at(row, 5) };
            Ok(Value::Bytes([vector, &job.run(row[0].bytes())?].concat()))
        })
    })
}

fn lacking(message: &str) -> Error {
    Error::new(Class::UNSUPPORTED_FEATURE__AES_MODE, message)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Ecb,
    Cbc,
    Gcm,
}

impl Mode {
    fn of(row: &[Value]) -> Result<Self> {
        let word = |position: usize, usual| row.get(position).map_or(usual, Value::text).to_uppercase();
        match (word(2, "GCM").as_str(), word(3, "DEFAULT").as_str()) {
            ("ECB", "DEFAULT" | "PKCS") => Ok(Self::Ecb),
            ("CBC", "DEFAULT" | "PKCS") => Ok(Self::Cbc),
            ("GCM", "DEFAULT" | "NONE") => Ok(Self::Gcm),
            _ => Err(lacking("the modes of AES are ECB and CBC with the padding PKCS, and GCM with NONE")),
        }
    }

    fn vector_length(self) -> usize {
        match self {
            Self::Ecb => 0,
            Self::Cbc => 16,
            Self::Gcm => 12,
        }
    }
}

struct Job<'a> {
    mode: Mode,
    is_encrypting: bool,
    key: &'a [u8],
    vector: &'a [u8],
    /// Bytes that GCM vouches for without encrypting them.
    associated: &'a [u8],
}

impl Job<'_> {
    fn run(&self, message: &[u8]) -> Result<Vec<u8>> {
        if self.mode != Mode::Gcm && !self.associated.is_empty() {
            return Err(lacking("only GCM takes authenticated data"));
        }
        match self.key.len() {
            16 => self.run_with::<Aes128>(message),
            24 => self.run_with::<Aes192>(message),
            32 => self.run_with::<Aes256>(message),
            length => return Err(bad_parameter("AES", format!("a key has 16, 24 or 32 bytes, and this has {length}"))),
        }
        .ok_or_else(undecryptable)
    }

    fn run_with<Aes>(&self, message: &[u8]) -> Option<Vec<u8>>
    where
        Aes: BlockCipherEncrypt + BlockCipherDecrypt + BlockSizeUser<BlockSize = U16> + KeyInit,
    {
        let (key, vector) = (self.key, self.vector);
        let (gcm, payload) =
            (|| AesGcm::<Aes, U12>::new_from_slice(key).ok(), Payload { msg: message, aad: self.associated });
        match (self.mode, self.is_encrypting) {
            (Mode::Ecb, true) => {
                Some(ecb::Encryptor::<Aes>::new_from_slice(key).ok()?.encrypt_padded_vec::<Pkcs7>(message))
            }
            (Mode::Ecb | Mode::Cbc, false) if message.is_empty() => Some(Vec::new()),
            (Mode::Ecb, false) => {
                ecb::Decryptor::<Aes>::new_from_slice(key).ok()?.decrypt_padded_vec::<Pkcs7>(message).ok()
            }
            (Mode::Cbc, true) => {
                Some(cbc::Encryptor::<Aes>::new_from_slices(key, vector).ok()?.encrypt_padded_vec::<Pkcs7>(message))
            }
            (Mode::Cbc, false) => {
                cbc::Decryptor::<Aes>::new_from_slices(key, vector).ok()?.decrypt_padded_vec::<Pkcs7>(message).ok()
            }
            (Mode::Gcm, true) => gcm()?.encrypt(vector.try_into().ok()?, payload).ok(),
            (Mode::Gcm, false) => gcm()?.decrypt(vector.try_into().ok()?, payload).ok(),
        }
    }
}
