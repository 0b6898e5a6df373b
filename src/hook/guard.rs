//! The guard at work: before a prompt, and between a run's calls. On any error it says nothing.

use anyhow::Result;

use super::ending::LAG_MS;
use super::{Hook, Session, Subject, versions};
use crate::attribute;
use crate::clients::hooks::{Answer, Lag, Step, TurnNames};
use crate::guard::{Excess, Stop, limits_of, pause};
use crate::model::{Key, Money, Name, Outcome, Run, Time};
use crate::render::human::{counted, inert, money};
use crate::report::Samples;

const PAUSE: &str = "run `cmdmeter guard pause` in a terminal";
const SETTINGS_ARE_BROKEN: &str =
    "cmdmeter's guard is off, since its settings have a mistake. `cmdmeter doctor` says where.";

/// `is_read` says that the ledger has all that the session has written.
pub fn check(hook: &Hook, is_read: bool) -> Result<()> {
    // This is also the test that the ledger is not locked, and so not out of date.
    hook.ledger.note_guard_ran()?;
    let event = &hook.firing.event;
    match hook.firing.step {
        Step::Prompt if event.is_in_subagent => Ok(()),
        Step::Prompt => before_prompt(hook),
        _ => match event.turn.map(|names| await_run(hook, names, is_read)).transpose()? {
            Some(Some(run)) => between_calls(hook, &run),
            _ => Ok(()),
        },
    }
}

/// A mistake anywhere may be in a limit or a price, so nothing is stopped. Each session is told once.
pub fn stand_down(hook: &Hook) -> Result<()> {
    let event = &hook.firing.event;
    match event.turn.filter(|_| hook.firing.step == Step::Prompt && !event.is_in_subagent) {
        Some(names) => say_once(hook, names.latest.and("broken settings"), SETTINGS_ARE_BROKEN),
        None => Ok(()),
    }
}

fn before_prompt(hook: &Hook) -> Result<()> {
    let event = &hook.firing.event;
    if let Some(TurnNames { exact: None, latest }) = event.turn {
        hook.ledger.note_moment(last_prompt(latest), event.time.unwrap_or_else(Time::now))?;
    }
    if let Some(day) = excess_today(hook)?
        && pause::end(&hook.process.paths)?.is_none()
    {
        let why = reason(Stop::Day, day);
        let line = format!("cmdmeter did not send this prompt: {why}. To go on, {PAUSE}, and send it again.");
        return hook.answer(Answer::Refusal(&line), || Ok(true));
    }
    announce(hook, &event.commands, event.turn.and_then(|names| names.exact))
}

fn between_calls(hook: &Hook, run: &Run) -> Result<()> {
    let (usage, limits) = (run.usage(), limits_of(run, hook.config));
    let cost = usage.cost.unwrap_or_default();
    let title = match Subject::of(run) {
        command @ Subject::Command(_) => command.title(hook),
        _ => "this run".to_owned(),
    };
    let is_paused = pause::end(&hook.process.paths)?.is_some();
    let of_run = Excess::of(cost, limits.stop).map(|excess| (Stop::Run, excess));
    let worst = excess_today(hook)?.map(|excess| (Stop::Day, excess)).or(of_run);
    if let Some((stop, excess)) = worst.filter(|_| !is_paused) {
        let why = reason(stop, excess);
        let line = match stop {
            Stop::Day => format!("cmdmeter stopped {title} at {}: {why}. To go on, {PAUSE}.", money(cost)),
            Stop::Run => format!(
                "cmdmeter stopped {title}: {why}. To go on, send a new prompt. To lift the limit for an hour, {PAUSE}."
            ),
        };
        return hook.answer(Answer::Stop(&inert(&line)), || {
            if run.stopped_by.is_none() {
                attribute::note_stop(hook.ledger, hook.config, run.id, stop.as_str())?;
                // No hook fires at the end of a run that was stopped.
                versions::note(hook, run.clone())?;
            }
            Ok(true)
        });
    }
    if let Some(Excess { spent, limit }) = Excess::of(cost, limits.warn) {
        let end = limits.stop.filter(|_| !is_paused);
        let end = end.map(|stop| format!(" It will be stopped at {}.", money(stop))).unwrap_or_default();
        let line = format!(
            "cmdmeter: {title} has cost {} so far, over {} (warn_run).{end}",
            money(spent),
            money(limit)
        );
        return say_once(hook, run.id.0.and("warning"), &line);
    }
    match run.command.as_ref().filter(|_| hook.firing.step == Step::Call && usage.calls == 0) {
        Some(command) => announce(hook, std::slice::from_ref(&command.name), Some(run.id.0)),
        None => Ok(()),
    }
}

/// A quick model makes several calls before a lagging transcript shows their turn, or the skill whose limits they
/// are under. So a tool that comes right after its prompt waits until that has been written.
fn await_run(hook: &Hook, names: TurnNames, is_read: bool) -> Result<Option<Run>> {
    let look = |is_read| if is_read { current_run(hook, names) } else { Ok(None) };
    let (run, event) = (look(is_read)?, &hook.firing.event);
    let Some(fired) = event.time.filter(|_| event.lag == Lag::WholeTurn) else { return Ok(run) };
    if run.as_ref().is_some_and(|run| run.invocations().next().is_some())
        || hook.ledger.moment(last_prompt(names.latest))? < Some(fired.plus_ms(-LAG_MS))
    {
        return Ok(run);
    }
    let find = || Session::find(hook.firing, &hook.process.env);
    while find().and_then(|session| session.written()) < Some(fired) && hook.process.clock.wait() {}
    look(find().map(|session| session.read(hook)).transpose()? == Some(true))
}

/// `None` while the transcript does not show it. The run before it must not be judged in its place.
fn current_run(hook: &Hook, names: TurnNames) -> Result<Option<Run>> {
    let Some(key) = hook.resolve(names.exact.unwrap_or(names.latest))? else { return Ok(None) };
    if names.exact.is_none()
        && let Some(prompted) = hook.ledger.moment(last_prompt(names.latest))?
        && let Some((ended, outcome)) = hook.ledger.turn(key)?.and_then(|stored| stored.turn.outcome)
        && outcome != Outcome::Open
        && ended < prompted
    {
        return Ok(None);
    }
    hook.run_of(key)
}

fn last_prompt(thread: Key) -> Key {
    thread.and("last prompt")
}

fn excess_today(hook: &Hook) -> Result<Option<Excess>> {
    let Some(limit) = hook.config.guard.stop_day else { return Ok(None) };
    Ok(Excess::of(crate::report::spend_today(hook.ledger)?, Some(limit)))
}

fn reason(stop: Stop, Excess { spent, limit }: Excess) -> String {
    let what = if stop == Stop::Day { "today's runs have" } else { "it has" };
    format!("{what} cost {}, over the limit of {} ({})", money(spent), money(limit), stop.as_str())
}

/// Says what the first of the commands that has run before usually costs, if that is much. Several
/// events may name the command of one `turn`.
fn announce(hook: &Hook, commands: &[Name], turn: Option<Key>) -> Result<()> {
    let Some(threshold) = hook.config.guard.notice_above else { return Ok(()) };
    for command in commands {
        let costs = Samples::<Money>::from(hook.ledger.recent_costs(command)?).spread();
        let Some((median, p95)) = costs.p50.zip(costs.p95) else { continue };
        if median <= threshold {
            break;
        }
        let (title, runs) = (Subject::Command(command).title(hook), counted(costs.count, "run"));
        let line = format!("{title} usually costs {} (p95 {}, {runs})", money(median), money(p95));
        return match turn {
            Some(turn) => say_once(hook, turn.and("notice").and(command.as_str()), &line),
            None => hook.answer(Answer::Notice(&inert(&line)), || Ok(true)),
        };
    }
    Ok(())
}

fn say_once(hook: &Hook, occasion: Key, line: &str) -> Result<()> {
    hook.answer(Answer::Notice(&inert(line)), || hook.ledger.note_first_moment(occasion))
}
