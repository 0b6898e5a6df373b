//! Following one thread's context from call to call, as `docs/why.md` describes.

use super::gather::Entry;
use super::settle::{apportion, apportioned};
use super::split::{Layers, TokenRates, split};
use crate::ledger::layout;
use crate::model::{
    Cause, Causes, Context, Marks, Miss, MissReason, Money, Name, RunId, Time, ToolCost, cache_lifetime_ms,
};
use crate::pricing::Rates;

/// Fewer tokens than this are the cache's rounding, not a miss.
const LEAST_MISS: u64 = 2048;

#[derive(Clone, Default)]
pub struct Walk {
    marks: Marks,
    inherited: u64,
    /// The tools that the last call asked for, with the sizes of their results.
    asked: Vec<(Name, Option<u64>)>,
    /// The tokens of each tool's results in the context.
    results: Vec<(Name, u64)>,
    /// The results that are near enough to the context's end for the cache to lack them: the tool's
    /// place in `results`, and where they begin and end.
    newest: Vec<(usize, (u64, u64))>,
}

layout!(Walk: marks, inherited, asked, results, newest);

#[derive(Default)]
pub struct Step {
    pub causes: Causes,
    pub miss: Option<Miss>,
    /// `None` for a compaction, and where the prompt is not on record.
    pub context: Option<Context>,
}

impl Walk {
    /// A subagent's, which begins with a copy of this thread's context.
    pub fn copied(&self) -> Self {
        Self { inherited: self.marks.last.as_ref().map_or(0, |last| last.carried), ..Self::default() }
    }

    /// Takes in what other runs have left in the thread, as a turn's first call is made at `now`.
    pub fn learn(&mut self, mut news: Marks, now: Time) {
        news.compacted = news.compacted.filter(|&time| time <= now);
        self.marks.last = news.last.take().or(self.marks.last.take());
        self.marks.add(news);
    }

    /// Explains the next call's `cost`, and adds its tools' part in it to `tools`.
    pub fn step(
        &mut self,
        entry: &Entry,
        run: RunId,
        rates: Option<&Rates>,
        cost: Money,
        tools: &mut Vec<ToolCost>,
    ) -> Step {
        let call = &entry.call;
        let whole = Causes::only(if call.compaction { Cause::Compaction } else { Cause::Other }, cost);
        for (name, _) in &entry.tools {
            ToolCost { name: name.clone(), uses: 1, ..ToolCost::default() }.add_to(tools);
        }
        let Some(mut marks) = entry.marks(run) else {
            self.asked.clear();
            return Step { causes: whole, ..Step::default() };
        };
        if call.compaction {
            self.marks.add(marks);
            self.asked = entry.tools.to_vec();
            return Step { causes: whole, ..Step::default() };
        }

        let (prompt, read) = (call.tokens.prompt(), call.tokens.cache_read);
        let lifetime = cache_lifetime_ms(self.marks.last_write.is_some_and(|(_, is_long)| is_long));
        let last = std::mem::replace(&mut self.marks.last, marks.last.take());
        self.marks.add(marks);
        let startup = if entry.thread.agent.is_none() { self.marks.startup() } else { 0 };
        if let Some(last) = last.as_ref().filter(|last| last.run != run) {
            self.inherited = last.carried;
        }
        self.inherited = self.inherited.clamp(startup, prompt);
        let context = Context { startup, history: self.inherited - startup, opens_session: last.is_none() };

        let last =
            last.filter(|last| self.marks.compacted < Some(last.time) && prompt >= last.prompt.div_ceil(2));
        let miss = last.as_ref().and_then(|last| {
            let reason = match () {
                () if last.model != call.model => MissReason::Model,
                () if call.time > last.time.plus_ms(lifetime) => MissReason::Idle,
                () => MissReason::Unknown,
            };
            Some(Miss { tokens: last.prompt.min(prompt).saturating_sub(read), reason })
                .filter(|miss| miss.tokens >= LEAST_MISS)
        });
        let layers =
            Layers { startup, inherited: self.inherited, cached: read + miss.map_or(0, |miss| miss.tokens) };
        let (mut causes, token_rates) =
            rates.map_or((whole, TokenRates::default()), |rates| split(call, rates, &layers, cost));
        match miss.map(|miss| miss.reason) {
            Some(MissReason::Model) => causes.model_miss = causes[Cause::CacheMiss],
            Some(MissReason::Idle) => causes.idle_miss = causes[Cause::CacheMiss],
            _ => {}
        }

        match last.filter(|last| last.run == run) {
            Some(last) => self.add_results(last.carried, prompt, tools),
            None => (self.results, self.newest) = (Vec::new(), Vec::new()),
        }
        entry.tools[..].clone_into(&mut self.asked);
        self.charge_results(&layers, prompt, token_rates, tools);
        Step { causes, miss, context: Some(context) }
    }

    /// Shares the prompt's growth beyond `from` among the tools that were asked for.
    fn add_results(&mut self, mut from: u64, prompt: u64, tools: &mut Vec<ToolCost>) {
        let asked = &self.asked;
        let has_sizes = asked.iter().all(|(_, size)| size.is_some());
        let sizes = asked.iter().map(|&(_, size)| size.filter(|_| has_sizes).unwrap_or(1));
        let shares = apportioned(prompt.saturating_sub(from), sizes);
        for ((name, _), tokens) in asked.iter().zip(shares).filter(|&(_, tokens)| tokens > 0) {
            ToolCost { name: name.clone(), tokens, ..ToolCost::default() }.add_to(tools);
            let at = self.results.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
                self.results.push((name.clone(), 0));
                self.results.len() - 1
            });
            self.results[at].1 = self.results[at].1.saturating_add(tokens);
            self.newest.push((at, (from, from + tokens)));
            from += tokens;
        }
    }

    fn charge_results(&mut self, layers: &Layers, prompt: u64, rates: TokenRates, tools: &mut Vec<ToolCost>) {
        // A client may drop old results from the context. Which ones is not known.
        let (held, room) = (
            self.results.iter().fold(0, |sum: u64, result| sum.saturating_add(result.1)),
            prompt - layers.inherited,
        );
        if held > room {
            let shares = apportion(room, &self.results.iter().map(|result| result.1).collect::<Vec<_>>());
            self.results.iter_mut().zip(shares).for_each(|(result, tokens)| result.1 = tokens);
        }
        for (at, (name, tokens)) in self.results.iter().enumerate() {
            let own = self.newest.iter().filter(|(tool, _)| *tool == at);
            let beyond_cache = |&(_, (from, to)): &(usize, (u64, u64))| {
                to.min(prompt).saturating_sub(from.max(layers.cached))
            };
            let fresh = own.map(beyond_cache).fold(0, u64::saturating_add).min(*tokens);
            let cost =
                Money(((tokens - fresh) as f64 * rates.cached + fresh as f64 * rates.fresh).round() as i64);
            ToolCost::in_list(tools, name).cost += cost;
        }
        self.newest.retain(|&(_, (from, to))| from < prompt && to.saturating_add(LEAST_MISS) > prompt);
    }
}
