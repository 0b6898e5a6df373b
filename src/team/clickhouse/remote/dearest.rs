//! The dearest of the selected runs, with as much of each as a list of runs shows.

use anyhow::Result;

use super::sql::list;
use super::{Record, Remote, sums};
use crate::model::{Invocation, Key, Kind, Name, Outcome, Run, RunId, Slice, Time};

impl Remote<'_> {
    /// Dearest first.
    pub fn dearest(&self, limit: usize, with_follow_ups: bool) -> Result<Vec<Run>> {
        let slices = self.selection.slices(with_follow_ups);
        let dearest = self.ask(&format!(
            "SELECT id FROM {slices} AND kind != 'unrecorded' AND isNotNull(cost_nanos)
             GROUP BY id ORDER BY sum(cost_nanos) DESC, id LIMIT {limit}"
        ))?;
        let ids: Vec<i64> = dearest.iter().map(|record| record.number("id")).collect::<Result<_>>()?;
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let columns = "id, started, client, shown_kind, shown_project, outcome, stopped_by, follows, skills,
                       duration_ms, command, plugin_version, model";
        let records = self.ask(&format!(
            "SELECT {columns}, {} FROM {slices} AND id IN ({}) GROUP BY {columns}",
            sums::of_slices(),
            list(&ids)
        ))?;
        let of_run = |id: i64| records.iter().filter(move |record| record.number("id").ok() == Some(id));
        ids.into_iter().filter_map(|id| self.run(id, &of_run(id).collect::<Vec<_>>()).transpose()).collect()
    }

    /// `None` for a run that was withdrawn since the first question.
    fn run(&self, id: i64, slices: &[&Record]) -> Result<Option<Run>> {
        let Some(first) = slices.first() else { return Ok(None) };
        let known =
            |record: &Record, column| anyhow::Ok(Some(record.name(column)?).filter(|it| !it.is_empty()));
        let mut run = Run {
            id: RunId(Key(id)),
            client: first.name("client")?,
            follows: first.name("follows")?.parse().ok(),
            started: Time(first.number("started")?),
            duration_ms: first.number("duration_ms").ok(),
            outcome: first
                .name("outcome")
                .map(|name| Outcome::ALL.into_iter().find(|it| it.as_str() == name))?,
            stopped_by: known(first, "stopped_by")?,
            project: known(first, "shown_project")?,
            ..Run::default()
        };
        let mut skills: Vec<Name> =
            first.names("skills")?.iter().map(|name| self.query.config.renamed(name)).collect();
        skills.sort();
        skills.dedup();
        run.skills = skills.into_iter().map(Invocation::named).collect();
        for slice in slices {
            let owner = Invocation {
                version: known(slice, "plugin_version")?,
                ..Invocation::named(slice.name("command")?)
            };
            if slice.name("shown_kind")? == Kind::Command.as_str() {
                (run.kind, run.command) = (Kind::Command, Some(owner));
            } else if let Some(skill) = run.skills.iter_mut().find(|skill| skill.name == owner.name) {
                *skill = owner;
            }
            run.slices.push(Slice {
                model: slice.name("model")?,
                usage: sums::usage(slice)?,
                ..Slice::default()
            });
        }
        Ok(Some(run))
    }
}
