//! How values become the bytes of a stored record. The layouts are in `layouts.rs`.
//!
//! A record is its version, then its fields in the order of its layout. A field that was added in a
//! later version has its default in an older record.

use std::collections::BTreeSet;

use postcard::{Error, Result};

use crate::model::{Key, KeyMap, Money, Name, RunId, Time};

const VERSION: u8 = 2;

pub struct Input<'a> {
    pub bytes: &'a [u8],
    pub version: u8,
    /// Most questions are not about tools, and they are the largest part of a run.
    pub skips_tools: bool,
}

impl<'a> Input<'a> {
    pub fn of(record: &'a [u8]) -> Result<Self> {
        match record {
            [version @ 1..=VERSION, bytes @ ..] => Ok(Self { bytes, version: *version, skips_tools: false }),
            _ => Err(Error::DeserializeBadEncoding),
        }
    }

    pub(super) fn leaf<T: serde::Deserialize<'a>>(&mut self) -> Result<T> {
        let (value, rest) = postcard::take_from_bytes(self.bytes)?;
        self.bytes = rest;
        Ok(value)
    }
}

pub(super) fn put_leaf(value: &(impl serde::Serialize + ?Sized), out: &mut Vec<u8>) {
    // Writing numbers and text to memory cannot fail.
    _ = postcard::to_io(value, out);
}

pub trait Stored: Sized {
    fn put(&self, out: &mut Vec<u8>);

    fn take(input: &mut Input) -> Result<Self>;
}

pub fn encode(value: &impl Stored) -> Vec<u8> {
    let mut record = Vec::with_capacity(512);
    record.push(VERSION);
    value.put(&mut record);
    record
}

pub fn decode<T: Stored>(record: &[u8]) -> Result<T> {
    T::take(&mut Input::of(record)?)
}

/// A struct's fields in their stored order. Every field must be named, so a new one does not compile
/// until it has a place: after `since` and its version, or after `never`. A field followed by
/// `by MODULE` is stored by that module's `put` and `take`.
macro_rules! layout {
    ($type:ident: $($field:ident $(by $module:ident)?),+ $(; since $version:literal: $($later:ident),+)* $(; never: $($never:ident),+)?) => {
        impl $crate::ledger::Stored for $type {
            fn put(&self, out: &mut Vec<u8>) {
                let Self { $($field,)+ $($($later,)+)* $($($never: _,)+)? } = self;
                $($crate::ledger::layout!(@use put $($module)?)($field, out);)+
                $($($crate::ledger::Stored::put($later, out);)+)*
            }

            fn take(input: &mut $crate::ledger::Input) -> postcard::Result<Self> {
                Ok(Self {
                    $($field: $crate::ledger::layout!(@use take $($module)?)(input)?,)+
                    $($($later: if input.version < $version { Default::default() } else { $crate::ledger::Stored::take(input)? },)+)*
                    $($($never: Default::default(),)+)?
                })
            }
        }
    };
    (@use $function:ident) => { $crate::ledger::Stored::$function };
    (@use $function:ident $module:ident) => { $module::$function };
}

/// An enum's variants with their stored numbers, which never change.
macro_rules! variants {
    ($type:ident: $($number:literal $variant:ident $(($inner:ident))?),+) => {
        impl Stored for $type {
            fn put(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$variant $(($inner))? => {
                        out.push($number);
                        $($inner.put(out);)?
                    })+
                }
            }

            fn take(input: &mut Input) -> postcard::Result<Self> {
                match u8::take(input)? {
                    $($number => {
                        $(let $inner = Stored::take(input)?;)?
                        Ok(Self::$variant $(($inner))?)
                    })+
                    _ => Err(postcard::Error::DeserializeBadEnum),
                }
            }
        }
    };
}

pub(crate) use layout;
pub(super) use variants;

macro_rules! leaves {
    ($($type:ty),+) => {$(
        impl Stored for $type {
            fn put(&self, out: &mut Vec<u8>) {
                put_leaf(self, out);
            }

            fn take(input: &mut Input) -> Result<Self> {
                input.leaf()
            }
        }
    )+};
}

leaves!(bool, u8, u32, u64, i64, usize, Key, Time, Money);

impl Stored for Name {
    fn put(&self, out: &mut Vec<u8>) {
        put_leaf(self.as_str(), out);
    }

    fn take(input: &mut Input) -> Result<Self> {
        input.leaf::<&str>().map(Self::new)
    }
}

impl Stored for RunId {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
    }

    fn take(input: &mut Input) -> Result<Self> {
        Key::take(input).map(Self)
    }
}

impl<T: Stored> Stored for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        self.iter().for_each(|value| value.put(out));
    }

    fn take(input: &mut Input) -> Result<Self> {
        bool::take(input)?.then(|| T::take(input)).transpose()
    }
}

impl<T: Stored> Stored for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.len().put(out);
        self.iter().for_each(|value| value.put(out));
    }

    fn take(input: &mut Input) -> Result<Self> {
        take_list(input, |input, _| T::take(input))
    }
}

impl<T: Stored + Ord> Stored for BTreeSet<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.len().put(out);
        self.iter().for_each(|value| value.put(out));
    }

    fn take(input: &mut Input) -> Result<Self> {
        Vec::take(input).map(Self::from_iter)
    }
}

impl<T: Stored> Stored for KeyMap<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.len().put(out);
        for (key, value) in self {
            key.put(out);
            value.put(out);
        }
    }

    fn take(input: &mut Input) -> Result<Self> {
        Vec::<(Key, T)>::take(input).map(Self::from_iter)
    }
}

/// A length, then that many items. `take` also gets the item before.
pub(super) fn take_list<T>(
    input: &mut Input,
    take: impl Fn(&mut Input, Option<&T>) -> Result<T>,
) -> Result<Vec<T>> {
    let length = usize::take(input)?;
    // A damaged length must not exhaust the memory.
    let mut items = Vec::with_capacity(length.min(input.bytes.len()));
    for _ in 0..length {
        items.push(take(input, items.last())?);
    }
    Ok(items)
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
        self.1.put(out);
    }

    fn take(input: &mut Input) -> Result<Self> {
        Ok((A::take(input)?, B::take(input)?))
    }
}
