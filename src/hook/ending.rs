//! Which turn is ending, and waiting until the transcript has all of it.

use anyhow::Result;

use super::{Hook, Session, receipt};
use crate::attribute;
use crate::clients::hooks::{Event, Lag, TurnNames};
use crate::ledger::EndingMark;
use crate::model::{Key, Outcome, Run, Time};

/// A turn that has been quiet for longer is not the one whose hook is firing.
const RECENT_MS: i64 = 60_000;
/// A transcript has caught up with whatever happened longer ago than this.
pub const LAG_MS: i64 = 1000;

pub struct Ending {
    /// The run that the turn belongs to. After a wake-up it may not be the session's newest.
    pub run: Run,
    pub mark: EndingMark,
    /// The run is certainly going on now, so what is installed now is what it used.
    pub is_live: bool,
    /// The closing reply is in the ledger.
    pub is_whole: bool,
    fit: Match,
}

/// Whether the transcript's turn is the one that the hook fired for.
#[derive(Clone, Copy, PartialEq)]
enum Match {
    Current,
    /// Nothing says so, but nothing speaks against it.
    Unconfirmed,
    Earlier,
}

/// The turn that is ending, once it is on disk or the time is up. It waits only while a receipt is
/// due or, with the turn or its skill not yet in sight, may be.
pub fn await_turn(hook: &Hook, session: &Session, names: &TurnNames) -> Result<Option<Ending>> {
    let lag = hook.firing.event.lag;
    loop {
        let ending = look(hook, names, lag)?;
        let is_worth_waiting = match &ending {
            Some(ending) if ending.fit == Match::Current => {
                !ending.is_whole
                    && (receipt::subject(hook, &ending.run).is_some() || may_lack_a_skill(hook, &ending.run)?)
            }
            _ => lag == Lag::WholeTurn && receipt::is_wanted(hook),
        };
        if !is_worth_waiting || !hook.process.clock.wait() {
            return Ok(ending.filter(|ending| ending.fit != Match::Earlier));
        }
        session.read(hook)?;
    }
}

/// A skill is loaded between two calls. A client that dates its hooks logs its calls ahead of its
/// transcript, so a closing reply that came quickly after a tool shows there.
fn may_lack_a_skill(hook: &Hook, run: &Run) -> Result<bool> {
    let Some(fired) = hook.firing.event.time.filter(|_| receipt::is_wanted(hook)) else { return Ok(false) };
    let before_closing = attribute::glance(hook.ledger, run.id)?.last_calls.into_iter().nth_back(1);
    Ok(before_closing > Some(fired.plus_ms(-LAG_MS)))
}

fn look(hook: &Hook, names: &TurnNames, lag: Lag) -> Result<Option<Ending>> {
    let (ledger, event) = (hook.ledger, &hook.firing.event);
    let named = names.exact.map(|name| hook.resolve(name)).transpose()?.flatten();
    let Some(key) = named.or(hook.resolve(names.latest)?) else { return Ok(None) };
    let (Some(stored), Some(run)) = (ledger.turn(key)?, hook.run_of(key)?) else { return Ok(None) };
    let turn = stored.turn;

    let outcome = turn.outcome.unwrap_or_default().1;
    let last_active =
        turn.calls.iter().map(|call| call.time).chain(turn.start).chain(turn.outcome.map(|it| it.0)).max();
    let is_recent = last_active > Some(event.time.unwrap_or_else(Time::now).plus_ms(-RECENT_MS));
    let mark = EndingMark { ending: key.and_number(turn.continuations.into()), firing: firing(event, names) };
    let was_seen = ledger.last_ending(names.latest)?.is_some_and(|seen| {
        seen.ending == mark.ending && (mark.firing.is_none() || seen.firing != mark.firing)
    });
    let has_broken = matches!(outcome, Outcome::Interrupted | Outcome::Failed);
    let is_long_over = event.time.is_some() && outcome != Outcome::Open && !is_recent;
    let fit = if named.is_none() && (was_seen || is_long_over || (has_broken && receipt::is_wanted(hook))) {
        Match::Earlier
    } else if was_seen || (named.is_none() && names.exact.is_some()) {
        Match::Unconfirmed
    } else {
        Match::Current
    };
    Ok(Some(Ending {
        run,
        mark,
        is_live: fit == Match::Current || is_recent,
        is_whole: lag == Lag::None || outcome != Outcome::Open,
        fit,
    }))
}

/// The same for all hooks of one event. `None` where one forced stop looks like the next.
fn firing(event: &Event, names: &TurnNames) -> Option<Key> {
    match event.time {
        Some(time) => Some(Key(time.0)),
        None => (!event.is_forced).then(|| names.exact.unwrap_or(names.latest)),
    }
}
