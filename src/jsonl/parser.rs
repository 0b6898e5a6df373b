//! serde over the scanner. serde_json checks every byte that it ignores, and builds messages for each
//! struct. Without those, readers run a fifth fewer instructions and the hook's binary is far smaller.

use std::borrow::Cow;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};

use super::scanner::{Scanner, Written};
use super::{BadLine, Text};

/// A value's own JSON, to be parsed later or not at all.
pub struct Raw<'a>(pub &'a [u8]);

const RAW: &str = "$raw";
/// Undoing escapes takes several copies, and no fact lies this deep in one string.
const MAX_TEXT_BYTES: usize = 8 << 20;

impl<'de: 'a, 'a> Deserialize<'de> for Raw<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Span;

        impl<'de> Visitor<'de> for Span {
            type Value = Raw<'de>;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("any value")
            }

            fn visit_borrowed_bytes<E>(self, json: &'de [u8]) -> Result<Self::Value, E> {
                Ok(Raw(json))
            }
        }

        deserializer.deserialize_newtype_struct(RAW, Span)
    }
}

/// Parses one line, or a raw part of one, into a narrow borrowed struct.
pub fn parse<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Result<T, BadLine> {
    let mut scanner = Scanner::new(line);
    let value = T::deserialize(&mut scanner)?;
    if scanner.rest.trim_ascii().is_empty() { Ok(value) } else { Err(BadLine) }
}

impl<'de> Scanner<'de> {
    // These two are shared by every struct, which keeps the hook small.
    #[inline(never)]
    fn next_string(&mut self) -> Result<Written<'de>, BadLine> {
        self.string()
    }

    #[inline(never)]
    fn next_key(&mut self, is_first: bool) -> Result<Option<Written<'de>>, BadLine> {
        self.key(is_first)
    }

    fn visit_number<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, BadLine> {
        if let Some(number) = self.whole_number() {
            return visitor.visit_u64(number);
        }
        let number = self.other_number()?;
        match (number.as_u64(), number.as_i64()) {
            (Some(number), _) => visitor.visit_u64(number),
            (_, Some(negative)) => visitor.visit_i64(negative),
            _ => visitor.visit_f64(number.as_f64().ok_or(BadLine)?),
        }
    }

    #[inline(never)]
    fn other_number(&mut self) -> Result<serde_json::Number, BadLine> {
        self.peek()?;
        serde_json::from_slice(self.number()?).map_err(|_| BadLine)
    }
}

impl<'de> Written<'de> {
    fn text(self) -> Result<Text<'de>, BadLine> {
        if self.has_escapes { unescape(self.bytes).map(Text::owning) } else { Ok(Text::lossy(self.bytes)) }
    }
}

/// serde_json does the undoing.
#[inline(never)]
fn unescape(written: &[u8]) -> Result<Vec<u8>, BadLine> {
    let kept = written.get(..MAX_TEXT_BYTES).map_or(written, |start| {
        // The cut must not fall inside an escape, which is at most six bytes long.
        let last = memchr::memrchr(b'\\', start).filter(|&at| at + 6 >= start.len()).unwrap_or(start.len());
        &start[..start[..last].iter().rposition(|&byte| byte != b'\\').map_or(0, |at| at + 1)]
    });
    let quoted = [b"\"", kept, b"\""].concat();
    serde_json::from_slice(&quoted).map(serde_bytes::ByteBuf::into_vec).map_err(|_| BadLine)
}

impl<'de> Deserializer<'de> for Written<'de> {
    type Error = BadLine;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, BadLine> {
        match self.text()?.0 {
            Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
            Cow::Owned(text) => visitor.visit_string(text),
        }
    }

    #[inline]
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, BadLine> {
        if self.has_escapes {
            visitor.visit_byte_buf(unescape(self.bytes)?)
        } else {
            visitor.visit_borrowed_bytes(self.bytes)
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum ignored_any
    }
}

impl<'de> Deserializer<'de> for &mut Scanner<'de> {
    type Error = BadLine;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, BadLine> {
        match self.peek()? {
            b'"' => self.next_string()?.deserialize_any(visitor),
            b'{' => self.deserialize_map(visitor),
            b'[' => self.deserialize_seq(visitor),
            b'n' => self.word(b"null").and_then(|()| visitor.visit_unit()),
            b't' => self.word(b"true").and_then(|()| visitor.visit_bool(true)),
            b'f' => self.word(b"false").and_then(|()| visitor.visit_bool(false)),
            _ => self.visit_number(visitor),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, BadLine> {
        self.visit_number(visitor)
    }

    /// As in serde_json, this takes a string or an array.
    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, BadLine> {
        if self.peek()? == b'[' {
            self.deserialize_seq(visitor)
        } else {
            self.next_string()?.deserialize_identifier(visitor)
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, BadLine> {
        if self.peek()? == b'n' {
            self.word(b"null").and_then(|()| visitor.visit_none())
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, BadLine> {
        if name != RAW {
            return visitor.visit_newtype_struct(self);
        }
        let start = self.rest;
        self.skip()?;
        visitor.visit_borrowed_bytes(&start[..start.len() - self.rest.len()])
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, BadLine> {
        self.open(b'[')?;
        visitor.visit_seq(Members { scanner: self, is_first: true })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, BadLine> {
        self.open(b'{')?;
        visitor.visit_map(Members { scanner: self, is_first: true })
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, BadLine> {
        self.deserialize_map(visitor)
    }

    /// Only variants without data, written as strings.
    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, BadLine> {
        visitor.visit_enum(self.next_string()?.text()?.0.into_deserializer())
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, BadLine> {
        self.skip().and_then(|()| visitor.visit_unit())
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 char str string byte_buf unit unit_struct tuple tuple_struct
        identifier
    }
}

struct Members<'a, 'de> {
    scanner: &'a mut Scanner<'de>,
    is_first: bool,
}

impl<'de> de::SeqAccess<'de> for Members<'_, 'de> {
    type Error = BadLine;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, BadLine> {
        let has_next = self.scanner.has_next(b']', std::mem::take(&mut self.is_first))?;
        has_next.then(|| seed.deserialize(&mut *self.scanner)).transpose()
    }
}

impl<'de> de::MapAccess<'de> for Members<'_, 'de> {
    type Error = BadLine;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, BadLine> {
        let key = self.scanner.next_key(std::mem::take(&mut self.is_first))?;
        key.map(|key| seed.deserialize(key)).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, BadLine> {
        seed.deserialize(&mut *self.scanner)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde::de::IgnoredAny;
    use serde_json::Value;

    use super::*;

    fn values() -> impl Strategy<Value = Value> {
        let text = || r#"[a"\\\n é😀{}\[\],:]{0,6}[a-z]{0,70}["\\]{0,3}"#;
        let leaves = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<u64>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            any::<f32>().prop_map(Value::from),
            text().prop_map(Value::from),
        ];
        leaves.prop_recursive(4, 40, 5, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
                prop::collection::vec((text(), inner), 0..5).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_agrees_with_serde_json_and_refuses_every_torn_line(value in values()) {
            let line = serde_json::json!({"a": value});
            for json in [line.to_string(), format!("{line:#}")] {
                prop_assert_eq!(parse::<Value>(json.as_bytes()).ok(), serde_json::from_str(&json).ok());
                prop_assert_eq!(parse::<Raw>(json.as_bytes()).map(|raw| raw.0), Ok(json.as_bytes()));
                for end in 0..json.len() {
                    prop_assert!(parse::<IgnoredAny>(&json.as_bytes()[..end]).is_err());
                }
            }
        }
    }

    #[test]
    fn broken_structure_is_refused_whether_read_or_skipped() {
        let deep = "[".repeat(300) + &"]".repeat(300);
        for json in
            [r#"{"a":1,}"#, "[1,]", "[,1]", r#"{"a" 1}"#, "[1 2]", "[1}", "{}{}", "[nul]", "[e]", &deep]
        {
            assert!(
                parse::<Value>(json.as_bytes()).is_err() && parse::<IgnoredAny>(json.as_bytes()).is_err(),
                "{json}"
            );
        }
    }
}
