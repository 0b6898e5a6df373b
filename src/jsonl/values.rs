//! Reading values from the scanner, in place. serde_json is left the rare and the intricate.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use super::scanner::Scanner;
use super::{BadLine, Text};
use crate::model::Name;

/// Undoing escapes takes several copies, and no fact lies this deep in one string.
const MAX_TEXT_BYTES: usize = 8 << 20;

/// What can be read from JSON. Declare structs with [`record!`](super::record).
pub trait Parse<'a>: Default {
    /// Reads the next value into `self`, which is still the default.
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), BadLine>;
}

/// Parses one line, or a raw part of one.
#[inline]
pub fn parse<'a, T: Parse<'a>>(line: &'a [u8]) -> Result<T, BadLine> {
    let (mut value, mut scanner) = (T::default(), Scanner::new(line));
    value.read(&mut scanner)?;
    if scanner.rest.trim_ascii().is_empty() { Ok(value) } else { Err(BadLine) }
}

impl<'a> Scanner<'a> {
    #[inline]
    pub fn value<T: Parse<'a>>(&mut self) -> Result<T, BadLine> {
        let mut value = T::default();
        value.read(self).map(|()| value)
    }

    /// Reads what follows a key, and says whether another member follows that.
    #[inline(never)]
    pub fn member(&mut self, value: &mut impl Parse<'a>, was_seen: &mut bool) -> Result<bool, BadLine> {
        if std::mem::replace(was_seen, true) {
            return Err(BadLine);
        }
        self.expect(b':')?;
        value.read(self)?;
        self.has_next_member()
    }

    #[inline(never)]
    pub fn by_serde<T: DeserializeOwned>(&mut self) -> Result<T, BadLine> {
        serde_json::from_slice(self.value::<Raw>()?.0).map_err(|_| BadLine)
    }
}

/// Any value at all.
#[derive(Clone, Copy, Default)]
pub struct Ignored;

impl<'a> Parse<'a> for Ignored {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), BadLine> {
        scanner.skip()
    }
}

/// A value's own JSON, to be parsed later or not at all.
#[derive(Default)]
pub struct Raw<'a>(pub &'a [u8]);

impl<'a> Parse<'a> for Raw<'a> {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), BadLine> {
        let start = scanner.rest;
        scanner.skip()?;
        self.0 = &start[..start.len() - scanner.rest.len()];
        Ok(())
    }
}

impl<'a> Parse<'a> for Text<'a> {
    #[inline]
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), BadLine> {
        match scanner.plain_string() {
            Some(text) => self.0 = text.into(),
            None => read_any_text(self, scanner)?,
        }
        Ok(())
    }
}

#[inline(never)]
fn read_any_text<'a>(text: &mut Text<'a>, scanner: &mut Scanner<'a>) -> Result<(), BadLine> {
    unescaped(scanner.string()?).map(|read| *text = read)
}

/// The text of what stands between a string's quotes.
pub(super) fn unescaped(written: &[u8]) -> Result<Text<'_>, BadLine> {
    let has_escapes = memchr::memchr(b'\\', written).is_some();
    if has_escapes { unescape(written).map(Text::owning) } else { Ok(Text::lossy(written)) }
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

impl<'a> Parse<'a> for Name {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), BadLine> {
        scanner.value().map(|text: Text| *self = Self::new(&*text))
    }
}

impl<'a> Parse<'a> for bool {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), BadLine> {
        *self = scanner.peek()? == b't';
        if *self { scanner.word(b"true") } else { scanner.word(b"false") }
    }
}

impl<'a> Parse<'a> for u64 {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), BadLine> {
        scanner.whole_number().map_or_else(|| scanner.by_serde(), Ok).map(|number| *self = number)
    }
}

impl<'a> Parse<'a> for i64 {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), BadLine> {
        scanner
            .whole_number()
            .map_or_else(|| scanner.by_serde(), |number| Ok(number.cast_signed()))
            .map(|number| *self = number)
    }
}

impl<'a> Parse<'a> for f64 {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), BadLine> {
        scanner.by_serde().map(|number| *self = number)
    }
}

impl<'a> Parse<'a> for serde_json::Value {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), BadLine> {
        scanner.by_serde().map(|value| *self = value)
    }
}

impl<'a, T: Parse<'a>> Parse<'a> for Option<T> {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), BadLine> {
        if scanner.peek()? == b'n' {
            scanner.word(b"null")
        } else {
            self.get_or_insert_default().read(scanner)
        }
    }
}

impl<'a, T: Parse<'a>> Parse<'a> for Vec<T> {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), BadLine> {
        scanner.expect(b'[')?;
        while scanner.has_next(b']', self.is_empty())? {
            self.push_mut(T::default()).read(scanner)?;
        }
        Ok(())
    }
}

impl<'a, T: Parse<'a>> Parse<'a> for BTreeMap<Name, T> {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), BadLine> {
        let mut has_more = scanner.enter_object()?;
        while has_more {
            let (key, mut value) = (scanner.value()?, T::default());
            has_more = scanner.member(&mut value, &mut false)?;
            self.insert(key, value);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::Value;

    use super::*;
    use crate::jsonl::record;

    record! {
        #[derive(Debug, PartialEq, serde::Deserialize)]
        struct Sample {
            "name" required => name: Name,
            "usual",
            "count" | "number" => count: Option<u64>,
            "debt" => debt: Option<i64>,
            "flags" => flags: Option<Vec<bool>>,
            "any" => any: Option<Value>,
            "below" => below: Option<BTreeMap<Name, Sample>>,
        }
    }

    const TEXT: &str = r#"[a"\\\n é😀{}\[\],:]{0,6}[a-z]{0,70}["\\]{0,3}"#;

    fn values() -> impl Strategy<Value = Value> {
        let leaves = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<u64>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            any::<f32>().prop_map(Value::from),
            TEXT.prop_map(Value::from),
        ];
        leaves.prop_recursive(4, 40, 5, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
                prop::collection::vec((TEXT, inner), 0..5).prop_map(Value::from_iter),
            ]
        })
    }

    /// Objects with some of `Sample`'s keys and others, in any order, and now and then of the wrong type.
    fn samples() -> impl Strategy<Value = Value> {
        Just(Value::Null).prop_recursive(2, 4, 2, |below| {
            let member = prop_oneof![
                (Just("count"), any::<u64>().prop_map(|count| Value::from(count >> (count % 64)))),
                (Just("debt"), any::<i64>().prop_map(|debt| Value::from(debt >> (debt & 63)))),
                (Just("flags"), prop::collection::vec(any::<bool>(), 0..3).prop_map(Value::from)),
                (Just("below"), prop::collection::vec((TEXT, below), 0..3).prop_map(Value::from_iter)),
                (prop::sample::select(&["any", "usual", "names", "", "count"][..]), values()),
            ];
            (TEXT, prop::collection::vec(member, 0..6))
                .prop_map(|(name, members)| [vec![("name", name.into())], members].concat())
                .prop_shuffle()
                .prop_map(Value::from_iter)
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_agrees_with_serde_json_and_refuses_every_torn_line(line in samples()) {
            for json in [line.to_string(), format!("{line:#}")] {
                prop_assert_eq!(parse::<Sample>(json.as_bytes()).ok(), serde_json::from_str(&json).ok());
                prop_assert_eq!(parse::<Raw>(json.as_bytes()).map(|raw| raw.0), Ok(json.as_bytes()));
                for torn in (0..json.len()).map(|end| &json.as_bytes()[..end]) {
                    prop_assert!(parse::<Sample>(torn).is_err() && parse::<Ignored>(torn).is_err());
                }
            }
        }
    }

    #[test]
    fn a_field_comes_once_under_any_of_its_keys_and_a_required_one_must() {
        assert_eq!(parse::<Sample>(br#"{"number":2,"name":"a"}"#).map(|read| read.count), Ok(Some(2)));
        assert_eq!(parse::<Sample>(br#"{ "count" : 1 , "name" : "a" }"#).map(|read| read.count), Ok(Some(1)));
        for json in [r#"{"count":1}"#, r#"{"name":"a","name":"a"}"#, r#"{"name":null}"#, "{}", "[]"] {
            assert_eq!(parse::<Sample>(json.as_bytes()), Err(BadLine), "{json}");
        }
    }

    #[test]
    fn a_key_may_have_escapes_and_an_unread_value_any_depth() {
        let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
        let json = format!(r#"{{"n\u0061me":"a","other":{deep},"c\u006funt":7}}"#);
        assert_eq!(parse::<Sample>(json.as_bytes()).map(|read| read.count), Ok(Some(7)));
        assert_eq!(parse::<Sample>(json.as_bytes()).ok(), serde_json::from_str(&json).ok());
    }

    #[test]
    fn broken_structure_is_refused() {
        for ending in [
            ",}",
            "}{}",
            r#""count":1}"#,
            r#","count" 1}"#,
            r#","count":e}"#,
            r#","flags":[true,]}"#,
            r#","flags":[,true]}"#,
            r#","flags":[true true]}"#,
            r#","flags":[true}}"#,
            r#","flags":nul}"#,
        ] {
            let json = format!(r#"{{"name":"a"{ending}"#);
            assert!(parse::<Sample>(json.as_bytes()).is_err(), "{json}");
        }
    }
}
