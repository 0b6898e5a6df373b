//! The guard's limits, and the evidence for choosing them.

use std::io::Write;

use anyhow::Result;
use serde_json::{Value, json};

use super::human::{self, counted, money};
use super::{
    Column, Format, Record, Records, Table, heading, note, object, paragraph, runs, text, write_json,
};
use crate::config::{Guard, RunLimits};
use crate::guard::{Excess, Stop};
use crate::model::{Money, Run, Time};
use crate::report::Zone;
use crate::report::guard::{Candidate, Cut, Replay};

const MOST_RUNS: usize = 10;

pub struct Sheet<'a> {
    pub guard: &'a Guard,
    /// Flags have changed the limits, for this once.
    pub is_trial: bool,
    pub pause_end: Option<Time>,
    pub today: Money,
    pub replay: Replay,
    pub zone: Zone,
    pub lists_all: bool,
}

impl Sheet<'_> {
    pub fn write(&self, out: &mut dyn Write, format: Format) -> Result<()> {
        match format {
            Format::Json => write_json(out, &self.document()),
            Format::Csv => {
                let sample =
                    Cut { run: Run::default(), stop: Stop::Run, limit: Money::ZERO, saving: Money::ZERO };
                Records::write_all(out, format, &record(&sample), self.replay.cuts.iter().map(record))
            }
            Format::Table | Format::Markdown => self.write_for_people(out, format),
        }
    }

    fn by_command(&self) -> impl Iterator<Item = (&str, RunLimits)> {
        self.guard.patterns.iter().map(|pattern| (pattern.as_str(), self.guard.limits_of_pattern(pattern)))
    }

    fn document(&self) -> Value {
        let (guard, replay, dollars) =
            (self.guard, &self.replay, |limit: Option<Money>| limit.map(Money::dollars));
        let command = |(pattern, RunLimits { warn, stop }): (&str, _)| json!({"command": pattern, "warn_run": dollars(warn), "stop_run": dollars(stop)});
        let candidate = |it: &Candidate| {
            json!({
                "limit": it.stop.as_str(), "limit_usd": it.limit.dollars(),
                "over": it.over, "out_of": it.out_of, "saving_usd": it.saving.dollars(),
            })
        };
        json!({
            "warn_run": dollars(guard.any_run.warn),
            "stop_run": dollars(guard.any_run.stop),
            "stop_day": dollars(guard.stop_day),
            "notice_above": dollars(guard.notice_above),
            "commands": self.by_command().map(command).collect::<Value>(),
            "paused_until": self.pause_end.map(|end| end.to_string()),
            "today_usd": self.today.dollars(),
            "runs": replay.runs,
            "would_warn": replay.warned,
            "would_stop": replay.cuts.iter().map(|cut| object(record(cut))).collect::<Value>(),
            "saving_usd": replay.saving().dollars(),
            "candidates": replay.candidates.iter().map(candidate).collect::<Value>(),
        })
    }

    fn write_for_people(&self, out: &mut dyn Write, format: Format) -> Result<()> {
        heading(out, format, &self.state())?;
        paragraph(out, format, &self.day())?;
        if let Some(threshold) = self.guard.notice_above {
            paragraph(
                out,
                format,
                &format!("Commands that usually cost over {} say so first.", money(threshold)),
            )?;
        }
        text::gap(out, format)?;
        if self.guard.any_run != RunLimits::default() || !self.guard.patterns.is_empty() {
            self.limit_table().write(out, format)?;
            writeln!(out)?;
        }
        if self.replay.runs == 0 {
            return Ok(paragraph(out, format, "There are no past runs to choose a limit from.")?);
        }
        if self.guard.is_on() {
            heading(out, format, &self.verdict())?;
            text::gap(out, format)?;
        }
        if !self.replay.cuts.is_empty() {
            self.cut_table().write(out, format)?;
            writeln!(out)?;
        }
        if !self.replay.candidates.is_empty() {
            self.candidate_table().write(out, format)?;
            writeln!(out)?;
        }
        let hint = "A stopped run's work is left undone, so a saving is not all gain. Try a limit with \
                    --stop-run or --stop-day. Set it under [guard] in config.toml, and run `cmdmeter install`.";
        Ok(note(out, format, hint)?)
    }

    fn state(&self) -> String {
        match self.pause_end {
            _ if self.is_trial => "Trying these limits; the settings stay as they are".to_owned(),
            _ if !self.guard.is_on() => "The guard is off: config.toml sets no limit".to_owned(),
            Some(end) => format!("The guard is paused until {}", self.zone.minute(end)),
            None => "The guard is on".to_owned(),
        }
    }

    fn day(&self) -> String {
        let spent = format!("Today's runs have cost {}", money(self.today));
        let Some(limit) = self.guard.stop_day else { return spent + "." };
        let is_refusing =
            Excess::of(self.today, Some(limit)).is_some() && self.pause_end.is_none() && !self.is_trial;
        let advice = if is_refusing { " Prompts are refused until `cmdmeter guard pause`." } else { "" };
        format!("{spent} of {} (stop_day).{advice}", money(limit))
    }

    fn verdict(&self) -> String {
        let Replay { runs, cost, warned, stopped, cuts, .. } = &self.replay;
        let past = format!("Of {} ({}), these limits would have", counted(*runs, "past run"), money(*cost));
        let warned =
            if *warned > 0 { format!(" warned of {} and", human::grouped(*warned)) } else { String::new() };
        let cut = match cuts.len() as u64 {
            0 => "none".to_owned(),
            count => format!("{}, saving up to {}", human::grouped(count), money(self.replay.saving())),
        };
        let real = if *stopped > 0 {
            format!(" The guard did stop {}.", human::grouped(*stopped))
        } else {
            String::new()
        };
        format!("{past}{warned} stopped {cut}.{real}")
    }

    fn limit_table(&self) -> Table {
        let mut table =
            Table::new([Column::text("Runs"), Column::number("warn_run"), Column::number("stop_run")]);
        let others = if self.guard.patterns.is_empty() { "All" } else { "All others" };
        let cell = |limit: Option<Money>| limit.map_or_else(|| "-".to_owned(), money);
        for (name, limits) in self.by_command().chain([(others, self.guard.any_run)]) {
            table.row([name.to_owned(), cell(limits.warn), cell(limits.stop)]);
        }
        table
    }

    fn cut_table(&self) -> Table {
        let mut table = Table::new([
            Column::text("Run"),
            Column::text("Started").optional(2),
            Column::text("Command"),
            Column::number("Cost"),
            Column::line("Limit").optional(1),
            Column::number("Saving"),
        ]);
        let cuts = &self.replay.cuts;
        let (listed, rest) =
            cuts.split_at(if self.lists_all { cuts.len() } else { cuts.len().min(MOST_RUNS) });
        for Cut { run, stop, saving, .. } in listed {
            table.row([
                human::short_id(run.id),
                self.zone.minute(run.started),
                runs::title(run),
                money(run.cost().unwrap_or_default()),
                stop.as_str().to_owned(),
                money(*saving),
            ]);
        }
        table.notes(
            (!rest.is_empty()).then(|| format!("--all shows {} more.", human::grouped(rest.len() as u64))),
        );
        table
    }

    fn candidate_table(&self) -> Table {
        let mut table = Table::new([
            Column::line("This limit alone"),
            Column::number("Would have stopped"),
            Column::number("Saving up to"),
        ]);
        for Candidate { stop, limit, over, out_of, saving } in &self.replay.candidates {
            let all = counted(*out_of, if *stop == Stop::Day { "day" } else { "run" });
            let setting = format!("{} = {}", stop.as_str(), limit.dollars());
            table.row([setting, format!("{} of {all}", human::grouped(*over)), money(*saving)]);
        }
        table
    }
}

fn record(Cut { run, stop, limit, saving }: &Cut) -> Record {
    vec![
        ("id", run.id.to_string().into()),
        ("client", run.client.as_str().into()),
        ("command", run.command.as_ref().map(|command| command.name.as_str()).into()),
        ("started_at", run.started.to_string().into()),
        ("cost_usd", run.cost().map(Money::dollars).into()),
        ("limit", stop.as_str().into()),
        ("limit_usd", limit.dollars().into()),
        ("saving_usd", saving.dollars().into()),
    ]
}
