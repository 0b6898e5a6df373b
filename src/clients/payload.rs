//! The JSON object that a client gives its hook.

use std::collections::BTreeMap;
use std::io::BufRead;

use anyhow::{Result, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::text::BYTE_ORDER_MARK;

/// Some payloads hold the whole conversation.
const MAX_BYTES: u64 = 64 << 20;

/// A member is parsed only when asked for, so one of an unexpected type does not spoil the rest.
pub struct Payload(BTreeMap<String, Box<RawValue>>);

impl Payload {
    /// Reads up to the object's end, so the input need not be closed.
    pub fn read(input: impl BufRead) -> Result<Self> {
        let (mut input, mut bytes) = (input.take(MAX_BYTES), Vec::new());
        loop {
            let more = input.fill_buf()?;
            let (count, may_be_whole) = (more.len(), more.trim_ascii_end().ends_with(b"}"));
            bytes.extend_from_slice(more);
            input.consume(count);
            if count == 0 || may_be_whole {
                match Self::parse(&String::from_utf8_lossy(&bytes)) {
                    Ok(payload) => return Ok(payload),
                    Err(error) if error.is_eof() && count > 0 => {}
                    // The parser's message may quote the input.
                    Err(_) => bail!("the input is not a JSON object"),
                }
            }
        }
    }

    fn parse(text: &str) -> serde_json::Result<Self> {
        let mut parser = serde_json::Deserializer::from_str(text.trim_start_matches(BYTE_ORDER_MARK));
        BTreeMap::deserialize(&mut parser).map(Self)
    }

    /// A member of a member, by a path such as `/model/id`.
    pub fn at<T: DeserializeOwned>(&self, path: &str) -> Option<T> {
        let (name, inner) = path.strip_prefix('/')?.split_once('/')?;
        T::deserialize(self.get::<serde_json::Value>(name)?.pointer(&format!("/{inner}"))?).ok()
    }

    /// `None` for a member that is missing, null or of another type.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.0.get(name)?.get()).ok()
    }
}
