use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub type KeyMap<V> = rustc_hash::FxHashMap<Key, V>;
pub type KeySet = rustc_hash::FxHashSet<Key>;

/// A fixed hash of a client's own ids. Keys are stored, so this function may never change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(#[serde(with = "postcard::fixint::le")] pub i64);

impl Key {
    /// Starts a key in a namespace such as `"claude turn"`; add the ids with [`Key::and`].
    pub fn of(namespace: &str) -> Self {
        Self(0).and(namespace)
    }

    #[must_use]
    pub fn and(self, id: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64_with_seed(id.as_ref(), self.0.cast_unsigned()).cast_signed())
    }

    #[must_use]
    pub fn and_number(self, number: i64) -> Self {
        self.and(number.to_le_bytes())
    }
}

/// The key of the turn that opened a run. Written `r` and 16 hex digits, which no spreadsheet
/// takes for a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunId(pub Key);

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "r{:016x}", self.0.0)
    }
}

impl FromStr for RunId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.strip_prefix(['r', 'R'])
            .filter(|digits| digits.len() == 16 && !digits.starts_with('+'))
            .and_then(|digits| u64::from_str_radix(digits, 16).ok())
            .map(|number| Self(Key(number.cast_signed())))
            .ok_or("a run id is `r` and 16 hex digits")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_do_not_run_together() {
        assert_ne!(Key::of("t").and("ab").and("c"), Key::of("t").and("a").and("bc"));
    }

    #[test]
    fn run_ids_survive_their_text_form() {
        for key in [0, -1, i64::MIN, 0x1234_e567] {
            let id = RunId(Key(key));
            assert_eq!(id.to_string().parse(), Ok(id));
        }
    }
}
