//! `why` on the server: the evidence that an `Inquiry` gathers from the selected runs.

use std::collections::BTreeMap;

use anyhow::Result;

use super::clock::DAY;
use super::report::percentile;
use super::sql::{joined, list};
use super::{Record, Remote, sums};
use crate::model::{Key, Money, Name, RunId, Time, Trigger};
use crate::report::{DEEP_HISTORY, EXAMPLES, Evidence, FAR_ABOVE, FEWEST_RUNS, Sign, Toll};

impl Remote<'_> {
    pub fn evidence(&self) -> Result<Evidence> {
        let (report, slices) = (self.total(false)?, self.selection.slices(false));
        let runs = format!(
            "SELECT id, client, kind, shown_project, started, local_second,
                 ifNull(any(startup_tokens), 0) AS startup, ifNull(any(history_tokens), 0) AS history, {}
             FROM {slices} GROUP BY id, client, kind, shown_project, started, local_second",
            sums::of_slices()
        );
        let latest = self.ask(&format!("SELECT max(started) AS latest FROM {slices}"))?;
        Ok(Evidence {
            runs: report.total.runs,
            usage: report.total.usage,
            unpriced_models: report.unpriced_models,
            latest: Time(latest.first().map_or(Ok(0), |record| record.number("latest"))?),
            signs: self.gather(&signs(&runs), |row, client| {
                Ok(((client, row.one_of("sign", &Sign::ALL)?), toll(row)?))
            })?,
            tools: self.gather(&tools(&self.selection.tools()), |row, client| {
                Ok(((client, row.name("tool")?), (row.number("all_uses")?, toll(row)?)))
            })?,
            startups: self.gather(&startups(&runs), |row, client| {
                let project = Some(row.name("shown_project")?).filter(|name| !name.is_empty());
                let day = Time(row.number::<i64>("day")?.saturating_mul(DAY * 1000)).utc().date_naive();
                Ok(((client, project, day), (row.number("usual")?, toll(row)?)))
            })?,
            models: self.gather(&models(&slices), |row, client| {
                let key = (client, row.name("model")?, row.one_of("in_subagents", &[false, true])?);
                Ok((key, (sums::usage(row)?.tokens, toll(row)?)))
            })?,
            outliers: self.gather(&outliers(&slices), |row, client| {
                let trigger = row.one_of("is_typed", &[Trigger::Loaded, Trigger::Typed])?;
                Ok(((client, row.name("command")?, trigger), (Money(row.number("usual")?), toll(row)?)))
            })?,
        })
    }

    fn gather<K: Ord, V>(
        &self,
        sql: &str,
        entry: impl Fn(&Record, Name) -> Result<(K, V)>,
    ) -> Result<BTreeMap<K, V>> {
        self.ask(sql)?.iter().map(|record| entry(record, record.name("client")?)).collect()
    }
}

fn signs(runs: &str) -> String {
    let deep = |kind: &str| format!("all_history_nanos * (kind = '{kind}' AND history >= {DEEP_HISTORY})");
    let in_run = Sign::ALL.map(|sign| match sign {
        Sign::IdleMiss => ("all_idle_miss_nanos".to_owned(), "0"),
        Sign::ModelMiss => ("all_model_miss_nanos".to_owned(), "0"),
        Sign::OtherMiss => {
            ("all_cache_miss_nanos - all_idle_miss_nanos - all_model_miss_nanos".to_owned(), "0")
        }
        Sign::DeepCommand => (deep("command"), "history"),
        Sign::DeepPrompt => (deep("prompt"), "history"),
        Sign::LongContext => ("all_long_context_nanos".to_owned(), "0"),
        Sign::Tier => ("all_tier_nanos".to_owned(), "0"),
    });
    format!(
        "SELECT client, sign, {} FROM ({runs}) ARRAY JOIN range({}) AS sign, [{}] AS cost, [{}] AS tokens
         WHERE cost > 0 GROUP BY client, sign",
        toll_of("cost", "tokens"),
        in_run.len(),
        list(in_run.iter().map(|(cost, _)| cost)),
        list(in_run.iter().map(|(_, tokens)| tokens)),
    )
}

fn tools(tools: &str) -> String {
    format!(
        "SELECT client, tool, sum(run_uses) AS all_uses, {}
         FROM (SELECT id, client, tool, sum(uses) AS run_uses, sum(tokens) AS run_tokens, sum(cost) AS run_cost
               FROM {tools} GROUP BY id, client, tool)
         GROUP BY client, tool",
        toll_of("run_cost", "run_tokens")
    )
}

fn startups(runs: &str) -> String {
    format!(
        "SELECT client, shown_project, intDiv(local_second, {DAY}) AS day, {} AS usual, {}
         FROM ({runs}) WHERE startup > 0 GROUP BY client, shown_project, day",
        percentile("groupArray(startup)", 50),
        toll_of("all_startup_nanos", "0")
    )
}

fn models(slices: &str) -> String {
    format!(
        "SELECT client, model, in_subagents, {}, {}
         FROM (SELECT id, client, model, agent != '' AS in_subagents, {}, all_cost_nanos AS cost
               FROM {slices} AND isNotNull(cost_nanos) GROUP BY id, client, model, in_subagents)
         GROUP BY client, model, in_subagents",
        sums::of_sums(),
        toll_of("cost", "0"),
        sums::of_slices(),
    )
}

fn outliers(slices: &str) -> String {
    let explained = joined(sums::explained().map(|(_, column)| format!("all_{column}")), " + ");
    let uses = format!(
        "SELECT id, client, command, trigger = 'typed' AS is_typed, {},
             if({explained} > 0, all_work_nanos + all_output_nanos, all_cost_nanos) AS cost
         FROM {slices} AND command != '' GROUP BY id, client, command, is_typed
         HAVING all_calls > 0 AND all_is_priced",
        sums::of_slices()
    );
    format!(
        "SELECT client, command, is_typed, usual, {}
         FROM (SELECT client, command, is_typed, groupArray(id) AS ids, groupArray(cost) AS costs, {} AS usual
               FROM ({uses}) GROUP BY client, command, is_typed HAVING count() >= {FEWEST_RUNS})
         ARRAY JOIN ids AS id, costs AS cost
         WHERE cost > usual * {FAR_ABOVE} GROUP BY client, command, is_typed, usual",
        toll_of("cost - usual", "0"),
        percentile("costs", 50),
    )
}

/// The columns of a [`Toll`], over rows that are each one run's.
fn toll_of(cost: &str, tokens: &str) -> String {
    let [ids, costs] = ["id", cost].map(|value| format!("groupArrayIf({value}, {cost} > 0)"));
    format!(
        "length({costs}) AS toll_runs, arraySum({costs}) AS toll_cost, sum({tokens}) AS toll_tokens,
         arraySlice(arrayReverseSort({costs}), 1, {EXAMPLES}) AS dearest_costs,
         arraySlice(arraySort((run, nanos) -> (-nanos, run), {ids}, {costs}), 1, {EXAMPLES}) AS dearest_ids"
    )
}

fn toll(record: &Record) -> Result<Toll> {
    let dearest = record.numbers("dearest_costs")?.into_iter().zip(record.numbers("dearest_ids")?);
    Ok(Toll {
        runs: record.number("toll_runs")?,
        cost: Money(record.number("toll_cost")?),
        tokens: record.number("toll_tokens")?,
        dearest: dearest.map(|(cost, id)| (Money(cost), RunId(Key(id)))).collect(),
    })
}
