//! serde over the scanner. serde_json checks every byte that it ignores, and builds messages for each
//! struct. Without those, readers run a fifth fewer instructions and the hook's binary is far smaller.

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};

use super::scanner::Scanner;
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
    /// The next string's bytes, or its text where it has escapes, which serde_json undoes.
    #[inline]
    fn content(&mut self) -> Result<Result<&'de [u8], Text<'de>>, BadLine> {
        let start = self.rest;
        match self.string()? {
            (bytes, false) => Ok(Ok(bytes)),
            (_, true) => unescape(&start[..start.len() - self.rest.len()]).map(Err),
        }
    }

    fn text(&mut self) -> Result<Text<'de>, BadLine> {
        Ok(self.content()?.map_or_else(|text| text, Text::lossy))
    }

    fn visit_number<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, BadLine> {
        self.peek()?;
        let digits = self.number()?;
        let add = |number: u64, digit: &u8| {
            number.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?.into())
        };
        match digits.iter().try_fold(0, add) {
            Some(number) => visitor.visit_u64(number),
            None => match other_number(digits)? {
                Ok(negative) => visitor.visit_i64(negative),
                Err(float) => visitor.visit_f64(float),
            },
        }
    }
}

#[inline(never)]
fn unescape(quoted: &[u8]) -> Result<Text<'_>, BadLine> {
    let Some(start) = quoted.get(..MAX_TEXT_BYTES) else {
        return serde_json::from_slice(quoted).map_err(|_| BadLine);
    };
    // The cut must not fall inside an escape, which is at most six bytes long.
    let last = memchr::memrchr(b'\\', start).filter(|&at| at + 6 >= start.len()).unwrap_or(start.len());
    let end = start[..last].iter().rposition(|&byte| byte != b'\\').map_or(0, |at| at + 1);
    let cut = [&start[..end], b"\""].concat();
    serde_json::from_slice(&cut).map(|text: Text| Text::copied(text.as_bytes())).map_err(|_| BadLine)
}

#[inline(never)]
fn other_number(digits: &[u8]) -> Result<Result<i64, f64>, BadLine> {
    let number: serde_json::Number = serde_json::from_slice(digits).map_err(|_| BadLine)?;
    Ok(number.as_i64().ok_or(number.as_f64().ok_or(BadLine)?))
}

impl<'de> Deserializer<'de> for &mut Scanner<'de> {
    type Error = BadLine;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, BadLine> {
        match self.peek()? {
            b'"' => match self.text()?.0 {
                std::borrow::Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
                std::borrow::Cow::Owned(text) => visitor.visit_string(text),
            },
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
            self.deserialize_identifier(visitor)
        }
    }

    #[inline]
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, BadLine> {
        match self.content()? {
            Ok(bytes) => visitor.visit_borrowed_bytes(bytes),
            Err(text) => visitor.visit_bytes(text.as_bytes()),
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
        visitor.visit_enum(self.text()?.0.into_deserializer())
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, BadLine> {
        self.skip().and_then(|()| visitor.visit_unit())
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 char str string byte_buf unit unit_struct tuple tuple_struct
    }
}

struct Members<'a, 'de> {
    scanner: &'a mut Scanner<'de>,
    is_first: bool,
}

impl<'de> Members<'_, 'de> {
    #[inline]
    fn next<S: DeserializeSeed<'de>>(&mut self, closing: u8, seed: S) -> Result<Option<S::Value>, BadLine> {
        let has_next = self.scanner.has_next(closing, std::mem::take(&mut self.is_first))?;
        has_next.then(|| seed.deserialize(&mut *self.scanner)).transpose()
    }
}

impl<'de> de::SeqAccess<'de> for Members<'_, 'de> {
    type Error = BadLine;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, BadLine> {
        self.next(b']', seed)
    }
}

impl<'de> de::MapAccess<'de> for Members<'_, 'de> {
    type Error = BadLine;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, BadLine> {
        let key = self.next(b'}', seed)?;
        if key.is_some() {
            self.scanner.expect(b':')?;
        }
        Ok(key)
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
