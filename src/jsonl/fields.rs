use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use serde::de::{Deserialize, Deserializer, Error, Visitor};

use super::{BadLine, Parse, Scanner};
use crate::model::{Name, Time, without_folders};

const MAX_NAME_BYTES: usize = 200;

/// A JSON string, borrowed where it has no escapes. Unlike `str` it accepts half a surrogate pair
/// and bytes that are not UTF-8.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text<'a>(pub Cow<'a, str>);

impl<'a> Text<'a> {
    pub fn lossy(bytes: &'a [u8]) -> Self {
        // The check alone is several times as fast.
        Self(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed))
    }

    pub fn owning(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes).map_or_else(|bad| Self::copied(bad.as_bytes()), |text| Self(text.into()))
    }

    pub fn copied(bytes: &[u8]) -> Self {
        Self(Text::lossy(bytes).0.into_owned().into())
    }

    /// The text as a name to keep, cut to a length that no real name has.
    pub fn name(&self) -> Name {
        Name::new(&self[..self.floor_char_boundary(MAX_NAME_BYTES)])
    }

    /// A model's name. It may be a path, whose folders must not reach even a reader's saved state.
    pub fn model(&self) -> Name {
        Text(without_folders(self).into()).name()
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<[u8]> for Text<'_> {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Lossy;

        impl<'de> Visitor<'de> for Lossy {
            type Value = Text<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(Text::lossy(bytes))
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(Text::copied(bytes))
            }

            fn visit_byte_buf<E>(self, bytes: Vec<u8>) -> Result<Self::Value, E> {
                Ok(Text::owning(bytes))
            }
        }

        deserializer.deserialize_bytes(Lossy)
    }
}

/// An RFC 3339 timestamp. An impossible one makes its line bad.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stamp(pub Time);

impl<'a> Parse<'a> for Stamp {
    #[inline(never)]
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), BadLine> {
        Time::parse(&scanner.value::<Text>()?).map(|time| self.0 = time).ok_or(BadLine)
    }
}

/// A count that may be written as a float, or as null for zero. One that is negative or above
/// `MAX` makes its line bad. The default limit suits one call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Count<const MAX: u64 = 999_999_999>(pub u64);

/// A running total, or an amount of money in tiny units.
pub type Wide = Count<1_000_000_000_000_000>;

impl<'a, const MAX: u64> Parse<'a> for Count<MAX> {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), BadLine> {
        *self = scanner.whole_number().map_or_else(|| scanner.by_serde(), |number| Ok(Self(number)))?;
        if self.0 <= MAX { Ok(()) } else { Err(BadLine) }
    }
}

impl<'de, const MAX: u64> Deserialize<'de> for Count<MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Every count up to the limit is exact in a float.
        let number = Option::<f64>::deserialize(deserializer)?.unwrap_or_default();
        if (0.0..=MAX as f64).contains(&number) {
            Ok(Self(number as u64))
        } else {
            Err(D::Error::custom("an impossible count"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::jsonl::parse;

    #[test]
    fn half_a_surrogate_pair_is_still_text() {
        let text: Text = parse(br#""a\ud83d b""#).unwrap();
        assert!(text.starts_with('a') && text.ends_with(" b"));
    }

    #[test]
    fn counts_may_be_floats_but_not_absurd() {
        let count = |text: &str| parse::<Count>(text.as_bytes()).ok().map(|count| count.0);
        assert_eq!([count("12"), count("12.0"), count("1.2e1"), count("null")], [12, 12, 12, 0].map(Some));
        assert_eq!([count("-1"), count("1e30"), count("18446744073709551615"), count("\"1\"")], [None; 4]);
    }
}
