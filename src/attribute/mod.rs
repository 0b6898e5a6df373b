//! From facts to runs: merge, link, then fold and price the runs that were touched.

mod affected;
mod ancestors;
mod description;
mod dirty;
mod fold;
mod follow_ups;
mod forget;
mod gather;
mod graph;
mod legs;
mod link;
mod log_rows;
mod merge;
mod publish;
mod settle;
mod shared_skills;
mod split;
mod unrecorded;
mod walk;

use anyhow::Result;

pub use fold::PricedCall;
pub use forget::forget;
pub use settle::apportion;

use crate::config::Config;
use crate::ledger::Ledger;
use crate::model::{Facts, Invocation, Key, KeySet, RunId, Time, Turn};
use affected::Affected;
use dirty::Dirty;
use gather::Gathered;
use graph::Graph;

/// Repricing commits after this many sessions, so that hooks get their turn.
const SESSIONS_PER_REPRICE: usize = 100;

pub struct Absorbed {
    /// The forgotten turns that it met.
    pub forgotten: KeySet,
    /// How much it had to work on, stored turns included, on the scale of [`Facts::weight`].
    pub weight: usize,
}

/// Saves facts and brings the runs that they touch up to date. Call it inside a transaction.
pub fn absorb(ledger: &Ledger, config: &Config, facts: Facts) -> Result<Absorbed> {
    let (mut graph, mut dirty) = (Graph::new(ledger), Dirty::default());
    let mut unlinked = merge::turns(&mut graph, facts.turns, &mut dirty)?;
    for session in KeySet::from_iter(facts.driven) {
        unlinked.extend(ledger.turns_in(session)?);
    }
    ledger.add_readings(&facts.readings)?;
    merge::totals(ledger, facts.totals, &mut dirty)?;
    link::link(&mut graph, facts.aliases, unlinked, &mut dirty)?;
    graph.save()?;
    refold(&mut graph, config, dirty)?;
    Ok(Absorbed { forgotten: graph.forgotten(), weight: graph.weight() })
}

/// A run that changes can change the causes of later ones, which are then folded in a further round.
fn refold(graph: &mut Graph, config: &Config, mut dirty: Dirty) -> Result<()> {
    while !(dirty.turns.0.is_empty() && dirty.sessions.is_empty()) {
        let mut affected = Affected::load(graph, &config.prices, &dirty)?;
        graph.save()?;
        dirty = legs::connect(graph, &mut affected, dirty)?;
        publish::publish(graph.ledger, config, affected)?;
    }
    Ok(())
}

/// Notes what is installed beside a run's command and skills, where its transcript does not say.
pub fn note(ledger: &Ledger, config: &Config, run: RunId, notes: Vec<Invocation>) -> Result<()> {
    amend(ledger, config, run, Turn { notes, ..Turn::default() })
}

/// Notes the setting of the guard that ended a run.
pub fn note_stop(ledger: &Ledger, config: &Config, run: RunId, setting: &str) -> Result<()> {
    amend(ledger, config, run, Turn { stopped_by: Some(setting.into()), ..Turn::default() })
}

fn amend(ledger: &Ledger, config: &Config, run: RunId, sighting: Turn) -> Result<()> {
    let mut facts = Facts::default();
    facts.turn(run.0, sighting);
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
            let turns =
                sessions.iter().map(|&session| ledger.turns_in(session)).collect::<Result<Vec<_>>>()?;
            let dirty =
                Dirty { sessions: sessions.iter().copied().collect(), ..Dirty::whole(turns.concat()) };
            refold(&mut Graph::new(ledger), config, dirty)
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
    let mut affected = Affected::load(&mut Graph::new(ledger), &config.prices, &Dirty::whole([run.0]))?;
    let Some(gathered) = affected.runs.get_mut(&run.0) else { return Ok(Explanation::default()) };
    legs::recall(ledger, gathered)?;
    Ok(Explanation {
        calls: fold::priced_calls(gathered, &config.prices),
        has_busy_agents: gathered.has_busy_agents,
    })
}

/// What a hook needs of [`explain`], at a cost that does not grow with the run's calls.
pub struct Glance {
    pub has_busy_agents: bool,
    /// When the main thread made its last few dozen calls, in order.
    pub last_calls: Vec<Time>,
}

pub fn glance(ledger: &Ledger, run: RunId) -> Result<Glance> {
    let Gathered { entries, has_busy_agents, .. } = Gathered::of(&mut Graph::new(ledger), run.0, Time::MAX)?;
    let on_main = entries.iter().filter(|entry| entry.thread.agent.is_none());
    Ok(Glance { has_busy_agents, last_calls: on_main.map(|entry| entry.call.time).collect() })
}

/// The run that a turn is part of.
pub fn run_of(ledger: &Ledger, turn: Key) -> Result<RunId> {
    Graph::new(ledger).root(turn).map(RunId)
}
