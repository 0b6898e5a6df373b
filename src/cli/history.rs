//! What `install` finds in the transcripts that are already there.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;

use super::App;
use crate::clients;
use crate::ledger::{Order, RunState};
use crate::model::{Kind, Name, Time, Usage};
use crate::render::human::{self, counted, grouped};

pub fn read_history(app: &App, out: &mut dyn Write) -> Result<()> {
    #[derive(Default)]
    struct History {
        runs: u64,
        commands: u64,
        usage: Usage,
    }
    let ledger = app.caught_up()?;
    app.note_owner(&ledger)?;
    let mut histories = BTreeMap::<Name, History>::new();
    ledger.each_run((Time::MIN, Time::MAX), Order::Any, |stored| {
        if stored.state == RunState::Live && !stored.imported {
            let history = histories.entry(stored.run.client.clone()).or_default();
            history.runs += u64::from(stored.run.kind != Kind::Unrecorded);
            history.commands += u64::from(stored.run.kind == Kind::Command);
            history.usage += &stored.run.usage();
        }
        Ok(())
    })?;
    if histories.is_empty() {
        return Ok(writeln!(out, "\nFound no history yet.")?);
    }
    writeln!(out, "\nFound in your history:")?;
    for (client, History { runs, commands, usage }) in histories {
        let title = clients::named(&client).map_or(client.as_str(), |client| client.title());
        let cost = usage.cost.map_or_else(|| "unpriced".to_owned(), human::money);
        let tokens = human::count(usage.tokens.total());
        writeln!(
            out,
            "  {title}: {} ({} of commands), {tokens} tokens, {cost}",
            counted(runs, "run"),
            grouped(commands)
        )?;
    }
    Ok(writeln!(out, "Run `cmdmeter` for the report.")?)
}
