//! The table `[guard]`.

use super::entry::{Entry, Problem};
use super::glob::{Rules, without_sigil};
use crate::model::Money;

const KEYS: [&str; 5] = ["warn_run", "stop_run", "stop_day", "notice_above", "commands"];
const COMMAND_KEYS: [&str; 2] = ["warn_run", "stop_run"];

#[derive(Default)]
pub struct Guard {
    /// For plain prompts, and for what `[guard.commands]` leaves unsaid.
    pub any_run: RunLimits,
    pub stop_day: Option<Money>,
    pub notice_above: Option<Money>,
    /// The globs of `[guard.commands]`, as written.
    pub patterns: Vec<String>,
    /// `None` lifts the limit.
    warn_by_command: Rules<Option<Money>>,
    stop_by_command: Rules<Option<Money>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct RunLimits {
    pub warn: Option<Money>,
    pub stop: Option<Money>,
}

impl Guard {
    pub fn is_on(&self) -> bool {
        self.any_run != RunLimits::default()
            || self.stop_day.or(self.notice_above).is_some()
            || !(self.warn_by_command.is_empty() && self.stop_by_command.is_empty())
    }

    /// Each limit comes from the most specific glob that sets it and matches one of the names.
    pub fn limits_of(&self, names: &[&str]) -> RunLimits {
        RunLimits {
            warn: self.warn_by_command.find(names).copied().unwrap_or(self.any_run.warn),
            stop: self.stop_by_command.find(names).copied().unwrap_or(self.any_run.stop),
        }
    }

    /// What holds for the commands that one of the `patterns` decides.
    pub fn limits_of_pattern(&self, pattern: &str) -> RunLimits {
        self.limits_of(&[without_sigil(pattern)])
    }

    pub(super) fn read(&mut self, row: Entry) -> Result<(), Problem> {
        match row.key {
            "warn_run" => self.any_run.warn = limit(row)?,
            "stop_run" => self.any_run.stop = limit(row)?,
            "stop_day" => self.stop_day = limit(row)?,
            "notice_above" => self.notice_above = limit(row)?,
            "commands" => row.table()?.into_iter().try_for_each(|command| self.read_command(command))?,
            _ => return Err(row.unknown(&KEYS)),
        }
        Ok(())
    }

    fn read_command(&mut self, command: Entry) -> Result<(), Problem> {
        let Ok(rows) = command.table() else {
            return Err(if KEYS.contains(&command.key) {
                command.problem(format!("{} belongs under [guard], above [guard.commands]", command.key))
            } else {
                command.must_be("a table, such as { warn_run = 5.0, stop_run = 20.0 }")
            });
        };
        for row in rows {
            let rules = match row.key {
                "warn_run" => &mut self.warn_by_command,
                "stop_run" => &mut self.stop_by_command,
                _ => return Err(row.unknown(&COMMAND_KEYS)),
            };
            rules.add(command.key, limit(row)?).map_err(|reason| row.problem(reason))?;
        }
        self.patterns.push(command.key.to_owned());
        Ok(())
    }
}

fn limit(row: Entry) -> Result<Option<Money>, Problem> {
    if row.value.get_ref().as_bool() == Some(false) {
        return Ok(None);
    }
    Ok(Some(Money::from_dollars(row.number("dollars, such as 10.0, or false for no limit")?)))
}
