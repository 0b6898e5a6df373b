//! What each part of the status line says.

use anyhow::Result;

use crate::clients::hooks::{Cache, Status};
use crate::config::{Config, Part, Paths};
use crate::guard::{Excess, limits_of, pause};
use crate::hook::subject::cost;
use crate::hook::{Hook, Subject};
use crate::model::{Call, Limit, Money, Points, Run, Time, Tokens, cache_lifetime_ms};
use crate::pricing::Prices;
use crate::render::human::{self, money};
use crate::render::status_line::Shown;
use crate::report::{self, FEWEST_RUNS, Samples, Zone, limits};

/// From this share on, a context, a window or a day's limit is nearly used up.
const NEARLY_FULL: f64 = 0.8;

/// Returns the session's current run.
pub fn of_ledger(hook: &Hook, status: &Status, shown: &mut Vec<Shown>) -> Result<Option<Run>> {
    let (ledger, client, event) = (hook.ledger, hook.firing.client.name(), &hook.firing.event);
    let today = report::spend_today(ledger)?;
    let used = hook.config.guard.stop_day.and_then(|limit| today.share_of(limit));
    shown.push(Shown::new(Part::Today, money(today)).urgent_if(used >= Some(NEARLY_FULL)));
    if status.readings.is_empty() {
        let known = limits::current(ledger, Some(client), Time::now())?;
        shown.extend(windows(known.iter().map(|window| (&window.limit, window.used(), window.resets))));
    }
    let Some((session, names)) = event.session.as_ref().zip(event.turn) else { return Ok(None) };
    let named = names.exact.map(|name| hook.resolve(name)).transpose()?.flatten();
    let turn = named.or(hook.resolve(names.latest)?);
    let run = turn.map(|turn| hook.run_of(turn)).transpose()?.flatten();
    if let Some(run) = &run {
        shown.extend(of_run(hook, run)?);
    }
    let spent = Some(ledger.spend_in(client, session)?).filter(|&spent| spent > Money::ZERO);
    shown.extend(spent.map(|spent| Shown::new(Part::Session, money(spent))));
    Ok(run)
}

fn of_run(hook: &Hook, run: &Run) -> Result<Vec<Shown>> {
    let (subject, usage) = (Subject::of(run), run.usage());
    let mut others = match (&subject, subject.names()) {
        (Subject::Command(name), _) => hook.ledger.recent_costs(name)?,
        (_, [skill]) => hook.ledger.recent_loads(skill)?.iter().filter_map(|run| run.cost()).collect(),
        _ => Vec::new(),
    };
    if let Some(own) = others.iter().position(|&other| Some(other) == usage.cost) {
        others.swap_remove(own);
    }
    let usual = Samples::from(others).spread();
    let is_over = |limit| Excess::of(usage.cost.unwrap_or_default(), limit).is_some();
    let is_dear = is_over(limits_of(run, hook.config).warn)
        || (usual.count >= FEWEST_RUNS as u64 && is_over(usual.p95));
    let so_far = if usage.calls == 0 { money(Money::ZERO) } else { cost(&usage) };
    let end = if run.stopped_by.is_some() { ", stopped" } else { "" };
    let own = Shown::new(Part::Run, format!("{} {so_far}{end}", subject.title(hook))).urgent_if(is_dear);
    let usual = usual.p50.map(|median| Shown::new(Part::Usual, format!("(usually {})", money(median))));
    Ok([own].into_iter().chain(usual).collect())
}

pub fn of_client(status: &Status, run: Option<&Run>, prices: &Prices) -> impl Iterator<Item = Shown> {
    let context = |share| Shown::new(Part::Context, human::percent(share)).urgent_if(share >= NEARLY_FULL);
    let readings = status.readings.iter().map(|reading| (&reading.limit, reading.used, reading.resets));
    let parts = [
        status.model.as_ref().map(|model| Shown::new(Part::Model, model.to_string())),
        status.context_share.filter(|share| *share >= 0.0).map(context),
        cache(status, run, prices),
        windows(readings),
    ];
    parts.into_iter().flatten()
}

pub fn guard(config: &Config, is_sound: bool, paths: &Paths) -> Option<Shown> {
    let state = match pause::end(paths) {
        _ if !config.guard.is_on() => return None,
        Ok(end) if is_sound => format!("guard paused to {}", Zone::local().clock(end?, Time::now())),
        _ => "guard off: see cmdmeter doctor".to_owned(),
    };
    Some(Shown::new(Part::Guard, state).urgent_if(true))
}

/// A client does not redraw the line as time passes, so a warm cache is given with its end.
fn cache(status: &Status, run: Option<&Run>, prices: &Prices) -> Option<Shown> {
    let now = Time::now();
    let Cache { expires, is_long_lived } = status.cache.or_else(|| cache_after(run?))?;
    let cache_write = status.context_tokens.filter(|&tokens| tokens > 0)?;
    let tokens = Tokens {
        cache_write,
        cache_write_1h: if is_long_lived { cache_write } else { 0 },
        ..Tokens::default()
    };
    let on_main = || Some(run?.slices.iter().rfind(|slice| slice.agent.is_none())?.model.clone());
    let model = status.model.clone().or_else(on_main).unwrap_or_default();
    let price = prices.of_call(&Call { model, time: now, tokens, ..Call::default() });
    let next = price.map_or_else(|| format!("{} tokens", human::count(cache_write)), money);
    Some(if expires > now {
        Shown::new(Part::Cache, format!("cache warm to {}, then {next}", Zone::local().clock(expires, now)))
    } else {
        Shown::new(Part::Cache, format!("cache cold: next prompt {next}")).urgent_if(true)
    })
}

/// For a client that does not say.
fn cache_after(run: &Run) -> Option<Cache> {
    let tokens = run.usage().tokens;
    let is_long_lived = tokens.cache_write_1h > 0;
    let expires = run.ended().plus_ms(cache_lifetime_ms(is_long_lived));
    (tokens.prompt() > tokens.input).then_some(Cache { expires, is_long_lived })
}

/// `5h 22%, 7d 91% to Fri 09:00`: the reset is worth its room once a window is nearly used up.
fn windows<'a>(windows: impl Iterator<Item = (&'a Limit, Points, Time)>) -> Option<Shown> {
    let (now, mut texts, mut is_urgent) = (Time::now(), Vec::new(), false);
    for (limit, used, resets) in windows.filter(|&(_, _, resets)| resets > now) {
        let mut text = format!("{} {}", limit.short_title(), crate::render::limits::percent(used));
        if used.percent() >= NEARLY_FULL * 100.0 {
            text += &format!(" to {}", Zone::local().clock(resets, now));
            is_urgent = true;
        }
        texts.push(text);
    }
    (!texts.is_empty()).then(|| Shown::new(Part::Limits, texts.join(", ")).urgent_if(is_urgent))
}
