//! How values become the bytes of a stored record. The layouts are in `layouts.rs`.
//!
//! A record is its version, then its fields in the order of its layout. A field that was added in a
//! later version has its default in an older record.

use std::collections::BTreeSet;

use postcard::{Error, Result};

use super::varint;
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

    /// A length, then that many bytes.
    #[inline]
    pub(super) fn counted_bytes(&mut self) -> Result<&'a [u8]> {
        let length = usize::take(self)?;
        self.bytes.split_off(..length).ok_or(Error::DeserializeUnexpectedEnd)
    }
}

pub(super) fn put_counted_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    bytes.len().put(out);
    out.extend_from_slice(bytes);
}

pub trait Stored: Sized {
    fn put(&self, out: &mut Vec<u8>);

    fn take(input: &mut Input) -> Result<Self>;

    /// Like `take`, in place of this value, whose memory it may reuse.
    #[inline]
    fn retake(&mut self, input: &mut Input) -> Result<()> {
        Self::take(input).map(|value| *self = value)
    }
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
/// `by MODULE` is stored by that module's functions of the same names.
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

            fn retake(&mut self, input: &mut $crate::ledger::Input) -> postcard::Result<()> {
                $($crate::ledger::layout!(@use retake $($module)?)(&mut self.$field, input)?;)+
                $($(if input.version < $version { self.$later = Default::default() } else { self.$later.retake(input)? })+)*
                $($(self.$never = Default::default();)+)?
                Ok(())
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

/// Types that are stored as another: the way there, and the way back, which may fail.
macro_rules! stored_as {
    ($($type:ty => $stored:ty, $there:expr, $back:expr;)+) => {$(
        impl Stored for $type {
            #[inline]
            fn put(&self, out: &mut Vec<u8>) {
                <$stored>::put(&$there(*self), out);
            }

            #[inline(always)]
            fn take(input: &mut Input) -> Result<Self> {
                $back(<$stored>::take(input)?).ok_or(Error::DeserializeBadEncoding)
            }
        }
    )+};
}

stored_as! {
    bool => u8, u8::from, |byte| (byte < 2).then_some(byte == 1);
    u32 => u64, u64::from, |number| u32::try_from(number).ok();
    usize => u64, |number| number as u64, |number| usize::try_from(number).ok();
    i64 => u64, varint::zigzag, |number| Some(varint::unzigzag(number));
    Time => i64, |Time(ms)| ms, |ms| Some(Time(ms));
    Money => i64, |Money(nanos)| nanos, |nanos| Some(Money(nanos));
    RunId => Key, |RunId(key)| key, |key| Some(RunId(key));
}

impl Stored for u8 {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(*self);
    }

    #[inline]
    fn take(input: &mut Input) -> Result<Self> {
        input.bytes.split_off_first().copied().ok_or(Error::DeserializeUnexpectedEnd)
    }
}

impl Stored for u64 {
    fn put(&self, out: &mut Vec<u8>) {
        varint::put(*self, out);
    }

    #[inline(always)]
    fn take(input: &mut Input) -> Result<Self> {
        varint::take(&mut input.bytes).ok_or(Error::DeserializeBadVarint)
    }
}

impl Stored for Key {
    fn put(&self, out: &mut Vec<u8>) {
        out.extend(self.0.to_le_bytes());
    }

    fn take(input: &mut Input) -> Result<Self> {
        let bytes;
        (bytes, input.bytes) = input.bytes.split_first_chunk().ok_or(Error::DeserializeUnexpectedEnd)?;
        Ok(Self(i64::from_le_bytes(*bytes)))
    }
}

impl Stored for Name {
    fn put(&self, out: &mut Vec<u8>) {
        put_counted_bytes(self.as_bytes(), out);
    }

    fn take(input: &mut Input) -> Result<Self> {
        name_of(input.counted_bytes()?)
    }

    fn retake(&mut self, input: &mut Input) -> Result<()> {
        let bytes = input.counted_bytes()?;
        if self.as_bytes() != bytes {
            *self = name_of(bytes)?;
        }
        Ok(())
    }
}

fn name_of(bytes: &[u8]) -> Result<Name> {
    str::from_utf8(bytes).map(Name::new).map_err(|_| Error::DeserializeBadUtf8)
}

impl<T: Stored> Stored for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        self.iter().for_each(|value| value.put(out));
    }

    #[inline]
    fn take(input: &mut Input) -> Result<Self> {
        bool::take(input)?.then(|| T::take(input)).transpose()
    }

    #[inline]
    fn retake(&mut self, input: &mut Input) -> Result<()> {
        match (bool::take(input)?, &mut *self) {
            (false, _) => *self = None,
            (true, Some(value)) => value.retake(input)?,
            (true, None) => *self = Some(T::take(input)?),
        }
        Ok(())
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

    fn retake(&mut self, input: &mut Input) -> Result<()> {
        let length = usize::take(input)?;
        self.truncate(length);
        (0..length).try_for_each(|at| retake_item(self, at, input))
    }
}

/// In place of the item at that place, or at the list's end if it has none.
pub(super) fn retake_item<T: Stored>(items: &mut Vec<T>, at: usize, input: &mut Input) -> Result<()> {
    match items.get_mut(at) {
        Some(item) => item.retake(input),
        None => T::take(input).map(|item| items.push(item)),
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
