//! The notation in which the built-in table is written. All of it runs at compile time.

use chrono::{NaiveDate, NaiveTime};
use serde::Serialize;

use super::rates::{Factor, LongContext, PerMillion, Rates};
use crate::model::{Money, Time};

/// A model's rates from a date on, until its next row.
#[derive(Serialize)]
pub struct Row {
    pub model: &'static str,
    pub since: Time,
    pub rates: Rates,
}

const fn usd(dollars: f64) -> Money {
    Money::from_dollars(dollars)
}

pub const fn claude(model: &'static str, input: f64, output: f64, cache_read: f64) -> Row {
    Row::new(model, PerMillion::anthropic(usd(input), usd(output), usd(cache_read))).search(0.01)
}

pub const fn openai(model: &'static str, input: f64, output: f64, cache_read: f64) -> Row {
    Row::new(model, PerMillion::plain(usd(input), usd(output), usd(cache_read))).search(0.01)
}

pub const fn gemini(model: &'static str, input: f64, output: f64, cache_read: f64) -> Row {
    Row::new(model, PerMillion::plain(usd(input), usd(output), usd(cache_read))).search(0.014)
}

impl Row {
    const fn new(model: &'static str, tokens: PerMillion) -> Self {
        Self { model, since: Time::MIN, rates: Rates::flat(tokens) }
    }

    /// From midnight UTC.
    pub const fn since(mut self, year: i32, month: u32, day: u32) -> Self {
        let date = NaiveDate::from_ymd_opt(year, month, day).expect("no such date");
        self.since = Time(date.and_time(NaiveTime::MIN).and_utc().timestamp_millis());
        self
    }

    /// The rate for writing to the cache, where it is not the vendor's usual one. Comes before `long`.
    pub const fn write(mut self, dollars: f64) -> Self {
        let tokens = &mut self.rates.tokens;
        if tokens.cache_write_1h.0 == tokens.cache_write.0 {
            tokens.cache_write_1h = usd(dollars);
        }
        tokens.cache_write = usd(dollars);
        self
    }

    /// The usual long-context tier: twice the rates for the prompt, and half as much again for output.
    pub const fn long(self, above: u64) -> Self {
        self.long_by(above, 2.0, 1.5)
    }

    pub const fn long_by(mut self, above: u64, prompt: f64, output: f64) -> Self {
        let (base, prompt) = (self.rates.tokens, Factor::of(prompt));
        let tokens = PerMillion {
            input: prompt.times(base.input),
            output: Factor::of(output).times(base.output),
            cache_read: prompt.times(base.cache_read),
            cache_write: prompt.times(base.cache_write),
            cache_write_1h: prompt.times(base.cache_write_1h),
        };
        self.rates.long_context = Some(LongContext { above, tokens });
        self
    }

    /// Anthropic's fast mode. Its priority tier is reserved capacity, with no surcharge on tokens.
    pub const fn fast(mut self, factor: f64) -> Self {
        self.rates.fast = Factor::of(factor);
        self
    }

    /// The tier that OpenAI and Google sell as both priority and fast.
    pub const fn priority(mut self, factor: f64) -> Self {
        self.rates.priority = Factor::of(factor);
        self.fast(factor)
    }

    pub const fn ultrafast(mut self, factor: f64) -> Self {
        self.rates.ultrafast = Factor::of(factor);
        self
    }

    pub const fn flex(mut self) -> Self {
        self.rates.flex = Factor::of(0.5);
        self
    }

    pub const fn regional(mut self) -> Self {
        self.rates.regional = Factor::of(1.1);
        self
    }

    pub const fn search(mut self, dollars: f64) -> Self {
        self.rates.web_search = usd(dollars);
        self
    }
}
