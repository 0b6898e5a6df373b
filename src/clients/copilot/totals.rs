//! Turns a session's running totals into what each span of time added.
//!
//! What a shutdown covers depends on the version: all of the session, or only what followed a
//! resume, a rewind or a compaction. The file does not say which, so each shutdown is compared with
//! the calls seen since each of those.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::push_bounded;
use super::usage::{self, Rollup};
use super::wire::Event;
use crate::model::{Call, Facts, ModelTotal, Money, Name, Time, Tokens, Total};

/// What the replies alone show of a span.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Work {
    replies: u64,
    output: u64,
}

/// A time from which the client may have counted, and the work seen since.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Span {
    after: Option<Time>,
    work: Work,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Totals {
    /// This process writes a record for each call (1.0.102). Such a version's totals never restart.
    pub has_records: bool,
    /// The last reply gave its output, as they do up to 1.0.78.
    has_outputs: bool,
    /// What the next shutdown holds already, if it is cumulative.
    tokens: BTreeMap<Name, Tokens>,
    replies: u64,
    since_shutdown: Span,
    since_restarts: Vec<Span>,
    /// The last figure of money, and where the span of the next one begins.
    billed: Money,
    billed_after: Option<Time>,
    /// Checkpoints carry money from one process to the next.
    has_checkpoints: bool,
}

impl Totals {
    pub fn count_reply(&mut self, output: Option<u64>) {
        self.has_outputs = output.is_some() && !self.has_records;
        for span in self.since_restarts.iter_mut().chain([&mut self.since_shutdown]) {
            span.work.replies += 1;
            span.work.output = span.work.output.saturating_add(output.unwrap_or(0));
        }
    }

    /// Notes a copied call: a fork's totals go on from those of the history that it was given.
    pub fn inherit(&mut self, call: &Call) {
        if !call.compaction {
            *self.tokens.entry(call.model.clone()).or_default() += call.tokens;
        }
        self.billed += call.billed.unwrap_or_default();
    }

    /// Leaves all that came before a fork to its parent.
    pub fn begin_after(&mut self, time: Time) {
        self.since_shutdown = Span { after: Some(time), ..Span::default() };
        self.since_restarts.clear();
        self.billed_after = Some(time);
    }

    /// Notes a moment at which the client may have begun to count tokens afresh.
    pub fn may_restart(&mut self, time: Time) {
        push_bounded(&mut self.since_restarts, Span { after: Some(time), ..Span::default() });
    }

    /// Notes a resume or a rewind. Without records to rebuild them from, the client then forgets
    /// the calls that no total has covered yet.
    pub fn reload(&mut self, time: Time) {
        self.may_restart(time);
        if self.has_outputs {
            self.billed_after = Some(time);
        }
    }

    /// `owner` is the session, unless the event is a fork's copy.
    pub fn checkpoint(&mut self, event: &Event<Rollup>, owner: Option<&Name>, facts: &mut Facts) {
        self.has_checkpoints = true;
        self.bill(event, owner, facts);
    }

    pub fn shutdown(&mut self, event: &Event<Rollup>, owner: Option<&Name>, facts: &mut Facts) {
        let metrics = &event.data.model_metrics;
        if !metrics.is_empty() {
            let tokens = metrics.iter().map(|(model, metrics)| (model.clone(), metrics.tokens())).collect();
            let replies = metrics.values().map(|metrics| metrics.requests.count.0).sum();
            let (cumulative, after) = self.coverage(&tokens, replies);
            if !cumulative {
                self.tokens.clear();
                if self.has_outputs && !self.has_checkpoints {
                    self.billed = Money::ZERO;
                }
            }
            if let Some(session) = owner {
                let models = tokens.iter().map(|(model, tokens)| ModelTotal {
                    model: model.clone(),
                    tokens: tokens.less(self.tokens.get(model).copied().unwrap_or_default()),
                });
                facts.total(Total { models: models.collect(), ..total(event, "tokens", session, after) });
            }
            (self.tokens, self.replies) = (tokens, replies);
            self.since_shutdown = Span { after: Some(event.time()), ..Span::default() };
            self.since_restarts.clear();
        }
        self.bill(event, owner, facts);
    }

    /// Whether a shutdown goes on from the previous one, and where the calls that it adds begin.
    fn coverage(&self, tokens: &BTreeMap<Name, Tokens>, replies: u64) -> (bool, Option<Time>) {
        let likeliest = (true, self.since_shutdown.after);
        if self.has_records {
            return likeliest;
        }
        let has_all_before = self.tokens.iter().all(|(model, before)| {
            let now = tokens.get(model).copied().unwrap_or_default();
            now.prompt() >= before.prompt() && now.output >= before.output
        });
        let output = |tokens: &BTreeMap<Name, Tokens>| {
            tokens.values().fold(0, |sum: u64, tokens| sum.saturating_add(tokens.output))
        };
        let whole = Work { replies, output: output(tokens) };
        let rise = Work {
            replies: replies.saturating_sub(self.replies),
            output: whole.output.saturating_sub(output(&self.tokens)),
        };
        let misfit = |claimed: Work, seen: Work| {
            if self.has_outputs {
                claimed.output.abs_diff(seen.output)
            } else {
                claimed.replies.abs_diff(seen.replies)
            }
        };
        let readings = has_all_before.then_some((true, rise)).into_iter().chain([(false, whole)]);
        let choices = readings.flat_map(|(cumulative, claimed)| {
            let spans = [&self.since_shutdown].into_iter().chain(&self.since_restarts);
            spans.map(move |span| (misfit(claimed, span.work), (cumulative, span.after)))
        });
        choices.min_by_key(|(misfit, _)| *misfit).map_or(likeliest, |(_, choice)| choice)
    }

    fn bill(&mut self, event: &Event<Rollup>, owner: Option<&Name>, facts: &mut Facts) {
        let Some(billed) = usage::money(event.data.total_nano_aiu) else { return };
        let rise = if billed < self.billed { billed } else { billed - self.billed };
        if rise == Money::ZERO {
            return;
        }
        if let Some(session) = owner {
            let span = total(event, "money", session, self.billed_after);
            facts.total(Total { billed: Some(rise), covers_compaction: true, ..span });
        }
        (self.billed, self.billed_after) = (billed, Some(event.time()));
    }
}

fn total(event: &Event<Rollup>, sort: &str, session: &Name, after: Option<Time>) -> Total {
    Total {
        key: event.moment().key.and(sort),
        session: session.clone(),
        time: event.time(),
        after,
        through: Some(event.time()),
        ..Total::default()
    }
}
