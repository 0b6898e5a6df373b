//! The price table.

use crate::model::{Call, Key, Money, Name, Time, Tokens};

/// The built-in table with the user's imports and overrides.
#[derive(Default)]
pub struct Prices {}

impl Prices {
    /// The list price of one call; `None` if its model has no price.
    pub fn of_call(&self, _call: &Call) -> Option<Money> {
        None
    }

    /// The list price of tokens from an unknown number of calls: base rates, no tiers.
    pub fn of_sum(&self, _model: &str, _time: Time, _tokens: &Tokens) -> Option<Money> {
        None
    }

    /// Changes whenever any price does.
    pub fn fingerprint(&self) -> Key {
        Key::of("prices")
    }
}

/// One spelling for each model: no provider prefix or date suffix, and `4-6` for Claude's `4.6`.
pub fn canonical(model: &str) -> Name {
    Name::new(model)
}
