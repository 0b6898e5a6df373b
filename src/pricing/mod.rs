//! Prices: the built-in table, under what the user imported, under what the user configured.

mod imports;
mod litellm;
mod names;
mod patch;
mod rates;
mod respell;
mod row;
mod table;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{PoisonError, RwLock};

use rustc_hash::FxHashMap;

pub use imports::Imports;
pub use litellm::PriceList;
pub use names::canonical;
pub use patch::Patch;
pub use rates::{ByKind, Factor, KIND_NAMES, Rates};
pub use table::CHECKED;

use crate::model::{Call, Key, Money, Name, Slice, Tier, Time, Tokens};

/// Raise this when the same table would price a call differently, so that ledgers are repriced.
const RULES_VERSION: i64 = 2;

/// The built-in table with the user's imports and overrides.
#[derive(Default)]
pub struct Prices {
    imports: Imports,
    /// By model, then by the time from which each holds.
    overrides: BTreeMap<Name, BTreeMap<Time, Patch>>,
    /// Each spelling is resolved once, when it is first asked for.
    resolved: RwLock<FxHashMap<Name, Resolved>>,
}

/// What a spelling of a model's name stands for.
struct Resolved {
    canonical: Name,
    periods: Vec<Period>,
}

/// A model's rates from one time until its next period.
pub struct Period {
    pub since: Time,
    pub rates: Rates,
    pub source: Source,
}

/// The last layer that had a say in a period's rates.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    BuiltIn,
    Imported,
    Configured,
}

impl Prices {
    pub fn new(imports: Imports) -> Self {
        Self { imports, ..Self::default() }
    }

    /// Lays a patch over a model's rates from `since` on. A model's overrides come oldest first.
    pub fn add_override(&mut self, model: &str, since: Time, patch: Patch) -> Result<(), &'static str> {
        let name = names::snapshot(model);
        let known = self.rates(&name, since);
        self.resolved = RwLock::default();
        let rates =
            patch.over(&name, known).ok_or("has no price yet, so it needs both `input` and `output`")?;
        if rates.long_context.is_none() && patch.long_tokens != ByKind::default() {
            return Err("has no long-context tier yet, so `long_context` needs `above`");
        }
        let patches = self.overrides.entry(name).or_default();
        if patches.contains_key(&since) {
            return Err("is priced twice for the same time");
        }
        patches.insert(since, patch);
        Ok(())
    }

    /// The list price of one call; `None` if its model has no price.
    pub fn of_call(&self, call: &Call) -> Option<Money> {
        Some(self.rates(&call.model, call.time)?.of_call(call))
    }

    /// Whether a call's list price rests on a guess: the standard rates for a tier whose own are not
    /// known, or the rates of the model that usually serves a routed name.
    pub fn is_guess(&self, call: &Call) -> bool {
        let lacks_rate = |rates: Rates| rates.factor(call.tier) == Factor::ONE;
        let is_routed = || {
            let name = canonical(&call.model);
            table::ROUTED.contains(&name.as_str()) && !self.overrides.contains_key(&name)
        };
        // The first test of each pair spares nearly every call the second.
        (call.tier != Tier::Standard
            // Anthropic's priority tier is reserved capacity, with no surcharge on tokens.
            && !(call.tier == Tier::Priority && call.model.contains("claude"))
            && self.rates(&call.model, call.time).is_some_and(lacks_rate))
            || ((call.model.ends_with("-review") || call.model.ends_with("-latest")) && is_routed())
    }

    /// The list price of tokens from an unknown number of calls: base rates, no tiers.
    pub fn of_sum(&self, model: &str, time: Time, tokens: &Tokens) -> Option<Money> {
        Some(self.rates(model, time)?.of_sum(tokens))
    }

    /// What a model, in any spelling, charged at a time.
    pub fn rates(&self, model: &str, time: Time) -> Option<Rates> {
        self.resolve(model, |known| Some(known.periods.iter().rfind(|period| period.since <= time)?.rates))
    }

    /// As [`canonical`], for the models of many calls.
    pub fn canonical(&self, model: &str) -> Name {
        self.resolve(model, |known| known.canonical.clone())
    }

    fn resolve<T>(&self, model: &str, read: impl Fn(&Resolved) -> T) -> T {
        if let Some(known) = self.resolved.read().unwrap_or_else(PoisonError::into_inner).get(model) {
            return read(known);
        }
        let new = Resolved { canonical: canonical(model), periods: self.periods(model) };
        read(self.resolved.write().unwrap_or_else(PoisonError::into_inner).entry(model.into()).or_insert(new))
    }

    /// Whether a slice lacks some of its cost for want of its model's price.
    pub fn is_missing_for(&self, Slice { model, usage, .. }: &Slice, time: Time) -> bool {
        let lacks_cost = usage.unpriced_calls > 0 || (usage.cost.is_none() && !usage.tokens.is_zero());
        lacks_cost && self.rates(model, time).is_none()
    }

    /// A model's history, oldest first; empty if it has no price.
    pub fn periods(&self, model: &str) -> Vec<Period> {
        let (snapshot, name) = (names::snapshot(model), canonical(model));
        let imported = self.imports.get(&snapshot).or_else(|| self.imports.get(&name));
        let overrides = self.overrides_of(&snapshot, &name).into_iter().flatten();
        let mut starts = BTreeSet::from([Time::MIN]);
        starts.extend(
            table::rows(&name).map(|row| row.since).chain(overrides.clone().map(|(since, _)| *since)),
        );

        let period = |since: Time| {
            let mut rates = table::rows(&name).filter(|row| row.since <= since).last().map(|row| row.rates);
            let mut source = Source::BuiltIn;
            let imported = imported.iter().map(|patch| (patch, Source::Imported));
            let begun = overrides.clone().filter(|(start, _)| **start <= since);
            for (patch, layer) in imported.chain(begun.map(|(_, patch)| (patch, Source::Configured))) {
                (rates, source) = (patch.over(&name, rates), layer);
            }
            Some(Period { since, rates: rates?, source })
        };
        let mut periods: Vec<_> = starts.into_iter().filter_map(period).collect();
        periods.dedup_by_key(|period| period.rates);
        periods
    }

    /// Every name that has a price, sorted.
    pub fn models(&self) -> BTreeSet<&str> {
        let imported = self.imports.entries().map(|(model, _)| model);
        let configured = self.overrides.keys().map(Name::as_str);
        table::TABLE.iter().map(|row| row.model).chain(imported).chain(configured).collect()
    }

    /// Changes whenever any price does.
    pub fn fingerprint(&self) -> Key {
        // Encoding names and integers into memory cannot fail.
        let rates = postcard::to_stdvec(&(table::TABLE, &self.overrides)).unwrap_or_default();
        Key::of("prices").and_number(RULES_VERSION).and(rates).and(self.imports.header())
    }

    /// Those of the very snapshot, else of the model, else of its latest snapshot that has any.
    fn overrides_of(&self, snapshot: &str, name: &str) -> Option<&BTreeMap<Time, Patch>> {
        let of_another = || Some(self.overrides.iter().rfind(|(other, _)| canonical(other) == name)?.1);
        self.overrides.get(snapshot).or_else(|| self.overrides.get(name)).or_else(of_another)
    }
}

impl Source {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::BuiltIn => "built-in",
            Self::Imported => "imported",
            Self::Configured => "config",
        }
    }
}
