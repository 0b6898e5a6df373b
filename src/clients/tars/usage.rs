//! A day's usage log: one line for each model call, with no id of its own.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::names;
use super::workspace::Workspace;
use crate::clients::Reader;
use crate::jsonl::{BadLine, Count, Text};
use crate::model::{
    Alias, Call, Claim, DAY_MS, Facts, Invocation, Key, Known, Money, Name, Origin, Outcome, Session, Time,
    Tokens, Turn,
};

/// A job's id is the same each time that it runs, so only a longer pause tells two runs apart.
const PAUSE_MS: i64 = 2 * 60 * 1000;
/// Identical lines share an instant, so they are written close together.
const REMEMBERED: usize = 64;
/// The provider that runs Claude Code, and logs the sum of its calls.
const CLAUDE_CODE: &str = "claude-code-cli";
const MAX_CALL_DOLLARS: f64 = 100_000.0;

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Row<'a> {
    // Kept as text: its nanoseconds tell one machine's call from another's.
    timestamp: Text<'a>,
    #[serde(default)]
    provider: Text<'a>,
    model: Text<'a>,
    #[serde(default)]
    input_tokens: Count,
    #[serde(default)]
    output_tokens: Count,
    // OpenAI's way: a part of `input_tokens`.
    #[serde(default)]
    cached_tokens: Count,
    // Anthropic's way: beside `input_tokens`.
    #[serde(default)]
    cache_read_tokens: Count,
    // In either way.
    #[serde(default)]
    cache_write_tokens: Count,
    estimated_cost_usd: Option<f64>,
    pricing_known: Option<bool>,
    cost_source: Option<Text<'a>>,
    source: Option<Text<'a>>,
    session_id: Option<Text<'a>>,
    run_id: Option<Text<'a>>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct UsageLog {
    /// The latest distinct lines, each with how often it came.
    lines: VecDeque<(Key, i64)>,
    stretches: VecDeque<Stretch>,
    /// When each session of Claude Code last answered.
    upstream: VecDeque<(Key, Time)>,
    #[serde(skip)]
    workspace: Arc<Workspace>,
}

/// Calls of one subagent or job with no long pause between them. The first names their turn.
#[derive(Serialize, Deserialize)]
struct Stretch {
    worker: Key,
    turn: Key,
    latest: Time,
}

impl Reader for UsageLog {
    const OPENING: &'static [u8] = br#"{"timestamp":"#;

    fn read(&mut self, line: &[u8], facts: &mut Facts) -> Result<(), BadLine> {
        let row: Row = serde_json::from_slice(line).map_err(|_| BadLine)?;
        let time = Time::parse(&row.timestamp).ok_or(BadLine)?;
        let mut call = Call { key: self.key_of(&row), time, ..row.call() };
        let (source, session, run) = (row.source(), given(&row.session_id), given(&row.run_id));
        let mut turn = Turn {
            origin: Origin::LogRow,
            session: Some(Session::Origin(session.map_or_else(|| source.clone(), Text::name))),
            start: Some(time),
            outcome: Some((time, Outcome::Completed)),
            ..Turn::default()
        };
        let job = session.zip(run).map(|(session, run)| names::job(session, run));
        let worker = row.worker();
        let key = match source.as_str() {
            "chat" => {
                turn.causes =
                    session.map_or_else(|| vec![(0, names::compacting())], |it| names::causes(it, None));
                let upstream = session.and_then(|session| self.workspace.upstream(session));
                if let Some(upstream) = upstream.filter(|_| &*row.provider == CLAUDE_CODE) {
                    self.drive(upstream, &mut call, facts);
                }
                call.key
            }
            "agent_run" => {
                let (run, agent) = run.map_or(("", ""), |id| id.split_once(':').unwrap_or((id, "")));
                turn.causes = match session {
                    Some(session) if run.is_empty() => names::causes(session, Some(names::agent_in(session))),
                    Some(session) => names::causes(session, Some(names::job(session, run))),
                    None => vec![(0, names::run(run)), (1, names::launcher(run))],
                };
                // Calls that nothing else explains stay together.
                let first = self.stretch(worker, &call);
                facts.aliases.extend((first == call.key).then_some(Alias {
                    name: first,
                    time,
                    turn: Some(first),
                }));
                turn.causes.push((3, first));
                turn.agent = Some(Text(if agent.is_empty() { "subagent" } else { agent }.into()).name());
                call.key
            }
            _ => {
                // The pulse ticks once a minute, with one call unless it resumes a session.
                let is_tick = source == "pulse" && session.is_none();
                let key = if is_tick { call.key } else { self.stretch(worker, &call) };
                if key == call.key {
                    job.into_iter().for_each(|job| facts.alias(job, time, key));
                }
                if !is_tick {
                    turn.causes.extend(across_midnight(worker, time, key, facts));
                }
                turn.command = Some(Invocation::built_in(source));
                key
            }
        };
        facts.turn(key, turn);
        facts.call(key, call);
        Ok(())
    }
}

impl UsageLog {
    pub fn within(self, workspace: Arc<Workspace>) -> Self {
        Self { workspace, ..self }
    }

    /// The line sums what Claude Code has done since its last one, and yields to Claude Code's own records.
    fn drive(&mut self, session: Key, call: &mut Call, facts: &mut Facts) {
        let midnight = Time(call.time.0 - call.time.0 % DAY_MS);
        let since =
            take(&mut self.upstream, |seen| seen.0 == session).map_or(midnight, |seen| seen.1.plus_ms(2));
        self.upstream.push_front((session, call.time));
        facts.drive(session, since, Some(call.key));
        facts.drive(session, call.time.plus_ms(1), None);
        call.claim = Claim::Copy;
    }

    fn key_of(&mut self, row: &Row) -> Key {
        let counts = [
            row.input_tokens,
            row.output_tokens,
            row.cached_tokens,
            row.cache_read_tokens,
            row.cache_write_tokens,
        ];
        let named = row.worker().and(&row.timestamp).and(&row.model);
        let line = counts.into_iter().fold(named, |key, count| key.and(count.0.to_le_bytes()));
        let repeats = take(&mut self.lines, |seen| seen.0 == line).map_or(0, |seen| seen.1);
        self.lines.push_front((line, repeats + 1));
        line.and_number(repeats)
    }

    /// The turn that the call continues, else a new one under the call's own key.
    fn stretch(&mut self, worker: Key, call: &Call) -> Key {
        let last = take(&mut self.stretches, |stretch| stretch.worker == worker);
        let turn =
            last.filter(|last| call.time <= last.latest.plus_ms(PAUSE_MS)).map_or(call.key, |last| last.turn);
        self.stretches.push_front(Stretch { worker, turn, latest: call.time });
        turn
    }
}

/// Removes the wanted entry, and forgets the oldest of too many.
fn take<T>(recent: &mut VecDeque<T>, is_wanted: impl Fn(&T) -> bool) -> Option<T> {
    recent.truncate(REMEMBERED);
    recent.remove(recent.iter().position(is_wanted)?)
}

/// A job that works past midnight goes on in the next day's file. Its last calls of a day leave a
/// name, and its first calls of the next have that name as their cause.
fn across_midnight(worker: Key, time: Time, turn: Key, facts: &mut Facts) -> Option<(u8, Key)> {
    let (day, since_midnight) = (time.0 / DAY_MS, time.0 % DAY_MS);
    if DAY_MS - since_midnight <= PAUSE_MS {
        facts.alias(worker.and_number(day + 1), time, turn);
    }
    (since_midnight < PAUSE_MS).then(|| (0, worker.and_number(day)))
}

impl Row<'_> {
    fn source(&self) -> Name {
        given(&self.source).map_or(Name::new_static("chat"), Text::name)
    }

    fn worker(&self) -> Key {
        let ids = [&self.session_id, &self.run_id].map(|id| id.as_deref().unwrap_or_default());
        ids.into_iter().fold(Key::of("tars usage").and(self.source().as_str()), Key::and)
    }

    fn call(&self) -> Call {
        let fresh = self.input_tokens.0.saturating_sub(self.cached_tokens.0);
        let counts_writes_apart = ["anthropic", CLAUDE_CODE, ""].contains(&&*self.provider);
        let tokens = Tokens {
            input: fresh
                .checked_sub(self.cache_write_tokens.0)
                .filter(|_| !counts_writes_apart)
                .unwrap_or(fresh),
            cache_read: if self.cache_read_tokens.0 > 0 {
                self.cache_read_tokens.0
            } else {
                self.cached_tokens.0
            },
            cache_write: self.cache_write_tokens.0,
            output: self.output_tokens.0,
            ..Tokens::default()
        };
        let is_priced =
            |dollars: &f64| self.pricing_known == Some(true) && *dollars > 0.0 && *dollars < MAX_CALL_DOLLARS;
        let cost = self.estimated_cost_usd.filter(is_priced).map(Money::from_dollars);
        let is_billed = self.cost_source.as_ref().is_some_and(|source| source.starts_with("provider"));
        Call {
            model: self.model.model(),
            tokens,
            // 0.28 logs zeros for a streamed OpenAI-compatible reply.
            known: if tokens.is_zero() { Known::Nothing } else { Known::Everything },
            billed: cost.filter(|_| is_billed),
            estimate: cost,
            ..Call::default()
        }
    }
}

fn given<'a, 'b>(text: &'a Option<Text<'b>>) -> Option<&'a Text<'b>> {
    text.as_ref().filter(|text| !text.is_empty())
}
