//! From facts to runs: merge, link, then fold and price the runs that were touched.

mod backlog;
mod draft;
mod drafts;
mod fold;
mod follow_ups;
mod forget;
mod graph;
mod link;
mod log_rows;
mod merge;
mod publish;
mod settle;
mod unrecorded;

use anyhow::Result;

pub use backlog::Backlog;
pub use fold::PricedCall;
pub use forget::forget;
pub use settle::apportion;

use crate::config::Config;
use crate::ledger::Ledger;
use crate::model::{Facts, Invocation, Key, KeySet, Outcome, RunId, Turn};
use drafts::Drafts;
use graph::Graph;

/// Repricing commits after this many sessions, so that hooks get their turn.
const SESSIONS_PER_REPRICE: usize = 100;

/// What a batch of facts has changed.
#[derive(Default)]
struct Dirty {
    /// Turns whose runs must be folded again.
    turns: KeySet,
    /// Turns that were the roots of runs before being linked anew.
    former_roots: KeySet,
    /// Sessions whose totals must be settled again.
    sessions: KeySet,
}

/// Saves facts and brings the runs that they touch up to date. Call it inside a transaction.
/// Returns the forgotten turns that it met.
pub fn absorb(ledger: &Ledger, config: &Config, facts: Facts) -> Result<KeySet> {
    absorb_batch(ledger, config, facts, &mut Backlog::default(), true)
}

/// As [`absorb`], but leaves in `backlog` what can wait, unless told to clear it. A transaction's last
/// batch must.
pub fn absorb_batch(
    ledger: &Ledger,
    config: &Config,
    mut facts: Facts,
    backlog: &mut Backlog,
    clears_backlog: bool,
) -> Result<KeySet> {
    let aliases = backlog.due_aliases(&mut facts, clears_backlog);
    let mut graph = Graph::new(ledger);
    graph.reserve(facts.turns.len());
    let mut dirty = Dirty::default();
    let unlinked = merge::turns(&mut graph, facts.turns, &mut backlog.claims, &mut dirty)?;
    if clears_backlog {
        merge::claims(&mut graph, std::mem::take(&mut backlog.claims), &mut dirty)?;
    }
    merge::totals(ledger, facts.totals, &mut dirty)?;
    link::link(&mut graph, aliases, unlinked, &mut dirty)?;
    graph.save()?;
    refold(&mut graph, config, &dirty)?;
    Ok(graph.forgotten())
}

fn refold(graph: &mut Graph, config: &Config, dirty: &Dirty) -> Result<()> {
    let drafts = Drafts::load(graph, &config.prices, dirty)?;
    graph.save()?;
    publish::publish(graph.ledger, config, drafts)
}

/// Notes what is installed beside a run's command and skills, where its transcript does not say.
pub fn note(ledger: &Ledger, config: &Config, run: RunId, notes: Vec<Invocation>) -> Result<()> {
    let mut facts = Facts::default();
    facts.turn(run.0, Turn { notes, ..Turn::default() });
    ledger.transaction(|| absorb(ledger, config, facts).map(drop))
}

/// Whether stored runs were priced with other prices than today's.
pub fn needs_repricing(ledger: &Ledger, config: &Config) -> Result<bool> {
    Ok(ledger.priced_with()?.is_some_and(|stored| stored != config.prices.fingerprint()))
}

/// Folds every local run again if a price has changed.
pub fn reprice(ledger: &Ledger, config: &Config) -> Result<()> {
    if !needs_repricing(ledger, config)? {
        return Ok(());
    }
    ledger.make_room()?;
    // No table has this fingerprint, so a repricing that is cut short is done again.
    ledger.set_priced_with(Key::default())?;
    for sessions in ledger.sessions()?.chunks(SESSIONS_PER_REPRICE) {
        ledger.transaction(|| {
            let mut dirty = Dirty { sessions: sessions.iter().copied().collect(), ..Dirty::default() };
            for &session in sessions {
                dirty.turns.extend(ledger.turns_in(session)?);
            }
            refold(&mut Graph::new(ledger), config, &dirty)
        })?;
    }
    ledger.set_priced_with(config.prices.fingerprint())
}

/// A run call by call.
#[derive(Debug, Default)]
pub struct Explanation {
    /// In time order. Empty for an imported run, which has only its slices.
    pub calls: Vec<PricedCall>,
    /// Whether a subagent's transcript shows it still at work.
    pub has_busy_agents: bool,
}

pub fn explain(ledger: &Ledger, config: &Config, run: RunId) -> Result<Explanation> {
    let dirty = Dirty { turns: [run.0].into_iter().collect(), ..Dirty::default() };
    let drafts = Drafts::load(&mut Graph::new(ledger), &config.prices, &dirty)?;
    let Some(draft) = drafts.runs.get(&run.0) else { return Ok(Explanation::default()) };
    let mut calls: Vec<PricedCall> = fold::priced_calls(draft, &config.prices).collect();
    calls.sort_by_key(|call| call.time);
    Ok(Explanation { calls, has_busy_agents: draft.agent_outcomes.contains(&Outcome::Open) })
}

/// The run that a turn is part of.
pub fn run_of(ledger: &Ledger, turn: Key) -> Result<RunId> {
    Graph::new(ledger).root(turn).map(RunId)
}
