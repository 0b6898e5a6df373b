//! Which plain prompts carry on a command's conversation.

use anyhow::Result;

use crate::ledger::Ledger;
use crate::model::{Kind, Run, RunId, Time, sort_by_time};

const WINDOW_MS: i64 = 30 * 60 * 1000;

/// The command that a prompt would follow, and how its conversation stands.
struct Chain {
    command: RunId,
    command_end: Time,
    follow_up_end: Time,
}

/// A command that called no model, such as `/model`, asked nothing and interrupts nothing.
fn starts_chain(run: &Run) -> bool {
    run.kind == Kind::Command && !run.slices.is_empty()
}

fn may_follow(run: &Run) -> bool {
    run.kind == Kind::Prompt && run.skills.is_empty()
}

/// Sets `follows` on a session's `changed` runs, and returns them with the stored runs whose
/// `follows` changes as a result. Nothing before `since` has changed; stale rows are ignored.
pub fn rechain(
    ledger: &Ledger,
    (client, session): (&str, &str),
    since: Time,
    changed: Vec<Run>,
    is_stale: impl Fn(&Run) -> bool,
) -> Result<Vec<Run>> {
    let mut runs: Vec<(Run, bool)> = changed.into_iter().map(|run| (run, true)).collect();
    let mut before = None;
    ledger.each_run_in(client, session, |stored| {
        let run = stored.run;
        if is_stale(&run) || !(starts_chain(&run) || may_follow(&run)) {
            return true;
        }
        if run.started < since {
            before = Some(run);
            return false;
        }
        runs.push((run, false));
        true
    })?;
    let mut chain = match before {
        Some(run) if starts_chain(&run) => Some(Chain::from(&run)),
        Some(run @ Run { follows: Some(command), .. }) => ledger
            .run(command)?
            .map(|command| Chain { follow_up_end: run.ended(), ..Chain::from(&command.run) }),
        _ => None,
    };
    sort_by_time(&mut runs, |(run, _)| (run.started, run.id.0));
    for (run, is_changed) in &mut runs {
        let mut follows = None;
        if starts_chain(run) {
            chain = Some(Chain::from(&*run));
        } else if may_follow(run) {
            chain = chain
                .filter(|chain| run.started <= chain.command_end.max(chain.follow_up_end).plus_ms(WINDOW_MS));
            if let Some(chain) = &mut chain {
                chain.follow_up_end = run.ended();
                follows = Some(chain.command);
            }
        }
        *is_changed |= run.follows != follows;
        run.follows = follows;
    }
    Ok(runs.into_iter().filter_map(|(run, is_changed)| is_changed.then_some(run)).collect())
}

impl From<&Run> for Chain {
    fn from(command: &Run) -> Self {
        Self { command: command.id, command_end: command.ended(), follow_up_end: Time::MIN }
    }
}
