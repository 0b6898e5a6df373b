//! `report` on the server: what a `Grouping` makes of the selected runs.

use anyhow::Result;

use super::clock::{DAY, HOUR};
use super::sql::{list, mapped};
use super::{Record, Remote, distinct, sums};
use crate::model::{Money, Name, Time, Trigger, Usage};
use crate::report::{By, Label, Report, Row, Spread, Tally};

const IS_UNPRICED: &str = "isNull(cost_nanos) AND web_searches
    + ifNull(input, 0) + ifNull(cache_read, 0) + ifNull(cache_write, 0) + ifNull(output, 0) > 0";
/// As text that sorts by the time: one more digit in front gives all times the same length.
const START_AND_PROJECT: &str = "concat(toString(started + 10000000000000), shown_project)";

impl Remote<'_> {
    pub fn report(&self, keys: &[By], with_follow_ups: bool) -> Result<Report> {
        let keys = By::completed(keys);
        let mut report = Report { keys: keys.clone(), ..self.total(with_follow_ups)? };
        // A command or skill that made no call still ran, though on no model. By agent it is no skill
        // either, and so has a row only where its run would have none.
        let (counts, is_nameless) = match (keys.contains(&By::Model), keys.contains(&By::Agent)) {
            (true, _) => ("NOT is_idle", "0"),
            (false, true) => ("NOT (is_idle AND has_usage)", "is_idle"),
            (false, false) => ("1", "0"),
        };
        let labels: Vec<String> =
            keys.iter().map(|&key| self.label(key, is_nameless)).collect::<Result<_>>()?;
        for record in self.tallies(&labels, counts, with_follow_ups)? {
            let labels = keys.iter().enumerate().map(|(at, &key)| label(key, &record, &format!("key{at}")));
            let latest = latest(&record.name("latest")?).filter(|_| keys.contains(&By::Session));
            let tally = Tally { latest, ..tally(&record)? };
            report.rows.push(Row { labels: labels.collect::<Result<_>>()?, tally });
        }
        report.sort(None);
        Ok(report)
    }

    /// A report without rows.
    pub(super) fn total(&self, with_follow_ups: bool) -> Result<Report> {
        let (mut report, mut usage, mut models) = (Report::default(), Usage::default(), Vec::new());
        for record in self.tallies(&["kind = 'unrecorded'".to_owned()], "1", with_follow_ups)? {
            let tally = tally(&record)?;
            usage += &tally.usage;
            models.extend_from_slice(&tally.models);
            report.unpriced_models.extend(record.names("unpriced_models")?);
            if tally.runs > 0 {
                report.total = tally;
            } else {
                report.unrecorded = tally.usage;
            }
        }
        models.sort();
        models.dedup();
        report.total = Tally { usage, models, ..report.total };
        Ok(report)
    }

    /// Sums the slices that count to each run's part in a row, and the parts to rows.
    fn tallies(&self, labels: &[String], counts: &str, with_follow_ups: bool) -> Result<Vec<Record>> {
        let keys = list((0..labels.len()).map(|at| format!("key{at}")));
        let labels = list(labels.iter().enumerate().map(|(at, label)| format!("{label} AS key{at}")));
        let mut parts = format!(
            "SELECT {labels}, any(unit) AS whole, {}, max(kind != 'unrecorded') AS is_run,
                 max(isNotNull(duration_ms)) AS is_timed, max(ifNull(duration_ms, 0)) AS duration,
                 max({START_AND_PROJECT}) AS latest,
                 groupArrayIf(model, model != '') AS models, groupArrayIf(model, {IS_UNPRICED}) AS unpriced_models
             FROM {} AND {counts} GROUP BY id, {keys}",
            sums::of_slices(),
            self.selection.slices(with_follow_ups),
        );
        if with_follow_ups {
            parts = format!(
                "SELECT {keys}, {}, max(is_run) AS is_run, max(is_timed) AS is_timed, sum(duration) AS duration,
                     max(latest) AS latest,
                     groupArrayArray(models) AS models, groupArrayArray(unpriced_models) AS unpriced_models
                 FROM ({parts}) GROUP BY whole, {keys}",
                sums::of_sums()
            );
        }
        self.ask(&format!(
            "SELECT {keys}, {}, sum(is_run) AS runs, {}, {}, max(latest) AS latest,
                 groupUniqArrayArray(models) AS models, groupUniqArrayArray(unpriced_models) AS unpriced_models
             FROM (SELECT *, all_cost_nanos AS cost, is_run AND all_is_priced AND all_calls > 0 AS is_sample FROM ({parts}))
             GROUP BY {keys}",
            sums::of_sums(),
            spread_of("cost", "is_sample"),
            spread_of("duration", "is_sample AND is_timed"),
        ))
    }

    /// A slice's value for a key. Where `is_nameless` holds, the slice has no skill.
    fn label(&self, key: By, is_nameless: &str) -> Result<String> {
        let of_owner = |value: &str| format!("if({is_nameless} AND trigger = 'loaded', '', {value})");
        let day = format!("intDiv(local_second, {DAY})");
        Ok(match key {
            By::Command => {
                format!("if(kind = 'unrecorded', kind, {})", of_owner("concat(trigger, ' ', command)"))
            }
            By::Plugin => of_owner("plugin"),
            By::Version => of_owner("plugin_version"),
            By::Skill => format!("if({is_nameless}, '', skill)"),
            By::Agent => "agent".to_owned(),
            By::Client => "client".to_owned(),
            By::Model => "model".to_owned(),
            By::Project => "shown_project".to_owned(),
            By::Branch => "branch".to_owned(),
            By::User => "user".to_owned(),
            By::Session => "session".to_owned(),
            By::Team => {
                let team = |user: Name| Some((user.clone(), self.query.config.team(&user)?));
                let teams: Vec<_> = distinct(&self.server, "user")?.into_iter().filter_map(team).collect();
                mapped("user", &teams, "materialize('')")
            }
            By::Hour => format!("intDiv(local_second, {HOUR}) * {HOUR}"),
            By::Day => format!("{day} * {DAY}"),
            // 1970 began on a Thursday.
            By::Week => format!("({day} - ({day} + 3) % 7) * {DAY}"),
            By::Month => format!("({day} + 1 - toDayOfMonth(toDate(toUInt16({day})))) * {DAY}"),
        })
    }
}

fn label(key: By, record: &Record, column: &str) -> Result<Label> {
    if key.is_period() {
        let start = Time(record.number::<i64>(column)?.saturating_mul(1000)).utc().naive_utc();
        return Ok(if key == By::Hour { Label::Hour(start) } else { Label::Date(start.date()) });
    }
    let name = record.name(column)?;
    Ok(match (key, name.split_once(' ')) {
        (By::Command, Some(("typed", name))) => Label::Command(name.into(), Trigger::Typed),
        (By::Command, Some(("loaded", name))) => Label::Command(name.into(), Trigger::Loaded),
        (By::Command, _) if name == "unrecorded" => Label::Unrecorded,
        (By::Command, _) => Label::Prompts,
        _ if name.is_empty() => Label::None,
        _ => Label::Name(name),
    })
}

fn latest(start_and_project: &str) -> Option<(Time, Option<Name>)> {
    let (start, project) = start_and_project.get(1..)?.split_at_checked(13)?;
    Some((Time(start.parse().ok()?), (!project.is_empty()).then(|| project.into())))
}

/// By nearest rank, which none of ClickHouse's own quantiles is.
pub fn percentile(values: &str, percent: u8) -> String {
    format!("arraySort({values})[greatest(1, intDiv(length({values}) * {percent} + 99, 100))]")
}

fn spread_of(column: &str, condition: &str) -> String {
    let values = format!("groupArrayIf({column}, {condition})");
    let [p50, p95] = [50, 95].map(|percent| percentile(&values, percent));
    format!("length({values}) AS {column}_count, {p50} AS {column}_p50, {p95} AS {column}_p95")
}

fn spread<T>(record: &Record, column: &str, value: fn(i64) -> T) -> Result<Spread<T>> {
    let count = record.number(&format!("{column}_count"))?;
    let at =
        |percent: u8| record.number(&format!("{column}_p{percent}")).map(|at| (count > 0).then(|| value(at)));
    Ok(Spread { count, p50: at(50)?, p95: at(95)? })
}

fn tally(record: &Record) -> Result<Tally> {
    let mut models = record.names("models")?;
    models.sort();
    Ok(Tally {
        runs: record.number("runs")?,
        usage: sums::usage(record)?,
        models,
        cost: spread(record, "cost", Money)?,
        duration_ms: spread(record, "duration", |ms| ms)?,
        ..Tally::default()
    })
}
