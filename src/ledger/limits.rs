//! Readings of a plan's limits, and the runs that they are shared out over.

use anyhow::Result;

use super::layouts::client_of_run;
use super::{Input, Ledger, RunState, Stored, StoredRun};
use crate::model::{Kind, Limit, LimitReading, Money, Points, RunId, Time};

/// When a run on this machine was at work, and what it cost.
#[derive(Clone, Copy)]
pub struct Activity {
    pub run: RunId,
    pub started: Time,
    pub last_call: Time,
    pub cost: Option<Money>,
}

impl Ledger {
    /// Readings merge in any order, and one that says nothing new writes nothing.
    pub fn add_readings(&self, readings: &[LimitReading]) -> Result<()> {
        let sql = "INSERT INTO readings VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
                   ON CONFLICT DO UPDATE SET first = min(first, ?6), last = max(last, ?7)
                   WHERE ?6 < first OR ?7 > last";
        for LimitReading { limit, resets, used, first, last } in readings {
            let (client, scope) = (limit.client.as_str(), limit.scope.as_str());
            self.execute(sql, (client, limit.minutes, scope, resets, used.0.cast_signed(), first, last))?;
        }
        Ok(())
    }

    /// Each limit that has readings, with its earliest reset: by client, then shortest first.
    pub fn limits(&self) -> Result<Vec<(Limit, Time)>> {
        // One step in the index for each limit, however many readings it has.
        let sql = "SELECT client, minutes, scope, resets FROM readings
                   WHERE (client, minutes, scope, resets) > (?, ?, ?, ?)
                   ORDER BY client, minutes, scope, resets LIMIT 1";
        let read = |row: &rusqlite::Row| {
            let (client, scope) = (row.get_ref(0)?.as_str()?.into(), row.get_ref(2)?.as_str()?.into());
            Ok((Limit { client, minutes: row.get(1)?, scope }, row.get(3)?))
        };
        let mut limits: Vec<(Limit, Time)> = Vec::new();
        loop {
            let (client, minutes, scope) =
                limits.last().map_or(("", 0, ""), |(last, _)| (&last.client, last.minutes, &last.scope));
            match self.first(sql, (client, minutes, scope, Time::MAX), read)? {
                Some(next) => limits.push(next),
                None => return Ok(limits),
            }
        }
    }

    /// The readings of the windows that reset in `from..=through`, by reset.
    pub fn readings(&self, limit: &Limit, from: Time, through: Time) -> Result<Vec<LimitReading>> {
        let sql = "SELECT resets, used, first, last FROM readings
                   WHERE client = ? AND minutes = ? AND scope = ? AND resets BETWEEN ? AND ? ORDER BY resets";
        let mut query = self.db.prepare_cached(sql)?;
        let params = (limit.client.as_str(), limit.minutes, limit.scope.as_str(), from, through);
        let rows = query.query_map(params, |row| {
            let used = Points(row.get::<_, i64>(1)?.unsigned_abs());
            Ok(LimitReading {
                limit: limit.clone(),
                resets: row.get(0)?,
                used,
                first: row.get(2)?,
                last: row.get(3)?,
            })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// A client's local runs that started in `from..until` and made a call, oldest first.
    pub fn activity(&self, client: &str, (from, until): (Time, Time)) -> Result<Vec<Activity>> {
        let sql = "SELECT record FROM run_records WHERE started >= ? AND started < ? ORDER BY started, key";
        let mut query = self.db.prepare_cached(sql)?;
        let (mut rows, mut found) = (query.query((from, until))?, Vec::new());
        while let Some(row) = rows.next()? {
            let record = row.get_ref(0)?.as_blob()?;
            if client_of_run(record)? != client {
                continue;
            }
            let StoredRun { run, state, imported, .. } =
                StoredRun::take(&mut Input { skips_tools: true, ..Input::of(record)? })?;
            if state == RunState::Live
                && !imported
                && run.kind != Kind::Unrecorded
                && run.duration_ms.is_some()
            {
                let cost = run.cost();
                found.push(Activity { run: run.id, started: run.started, last_call: run.ended(), cost });
            }
        }
        Ok(found)
    }
}
