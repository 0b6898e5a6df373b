//! What to keep in mind when reading a comparison.

use super::sentence::{blame, runaways};
use super::{Sheet, signed};
use crate::model::{Basis, Name};
use crate::render::human;
use crate::report::{Along, Comparison, Measure, Side};

impl Sheet<'_> {
    /// What else could explain a change, or make it doubtful.
    pub fn caveats(&self) -> Vec<String> {
        let Comparison { base, head, models_differ, price_changes, .. } = &self.comparison;
        let doubt = match self.along {
            Along::Version | Along::Revision => ", so the plugin may not be the cause",
            Along::Client | Along::Model => "",
        };
        let both = |of: &dyn Fn(&Side) -> Vec<String>| {
            [base, head].map(|side| format!("{} ran on {}", side.name, human::list(&of(side)))).join("; ")
        };
        let mut caveats: Vec<String> = runaways(&self.comparison).into_iter().collect();
        if let Some((change, driver)) = &self.comparison.around {
            caveats.push(format!(
                "The whole cost changed by {} on average; {}.",
                signed(*change),
                blame(driver)
            ));
        }
        if *models_differ && self.along != Along::Model {
            let shares = |side: &Side| {
                let shares = side.model_shares();
                let share = |(model, &share): (&Name, &f64)| match shares.len() {
                    1 => human::model(model).to_owned(),
                    _ => format!("{} ({} of calls)", human::model(model), human::percent(share)),
                };
                shares.iter().map(share).collect()
            };
            caveats.push(format!("The models differ{doubt}: {}.", both(&shares)));
        }
        if !price_changes.is_empty() {
            let changes: Vec<String> = price_changes
                .iter()
                .map(|(model, change)| format!("{} for {model}", signed(*change)))
                .collect();
            caveats.push(format!(
                "The prices differ{doubt}: the same tokens cost {} under {}.",
                human::list(&changes),
                head.name
            ));
        }
        if base.clients != head.clients && base.runs().min(head.runs()) > 0 && self.along != Along::Client {
            caveats.push(format!(
                "The clients differ: {}.",
                both(&|side| side.clients.iter().map(Name::to_string).collect())
            ));
        }
        let mut usage = base.usage();
        usage += &head.usage();
        let flaws = [
            (usage.basis == Basis::Estimated, "Some runs' costs are estimated from a session's total."),
            (
                usage.basis == Basis::Partial,
                "Some runs' costs are partial: the client recorded only some of their tokens.",
            ),
            (usage.unpriced_calls > 0, "Some runs have unpriced calls, which their costs leave out."),
        ];
        caveats.extend(flaws.into_iter().filter(|(applies, _)| *applies).map(|(_, flaw)| flaw.to_owned()));
        caveats
    }

    /// Why the verdict goes by what it does.
    pub(super) fn measure_note(&self) -> Option<String> {
        let Comparison { base, head, measure, .. } = self.comparison;
        let has_own = [base, head].iter().all(|side| side.values(Measure::Own).len() == side.runs());
        let note = match measure {
            _ if base.runs().min(head.runs()) == 0 => return None,
            Measure::Own => {
                "The verdict goes by own cost: work and output, which do not depend on where in a session a run happened."
            }
            _ if measure != Measure::fair_for(base, head) => "The verdict goes by the whole cost, as asked.",
            Measure::Cost if has_own => {
                "The verdict goes by the whole cost, since every run opened its session."
            }
            Measure::Cost => {
                "The verdict goes by the whole cost, since some runs' prompts are not on record."
            }
        };
        Some(note.to_owned())
    }

    pub(super) fn omissions(&self) -> Vec<String> {
        let Comparison { base, head, measure, .. } = self.comparison;
        let noun = self.along.noun();
        let left_out = |count, lack: &str| {
            (count > 0).then(|| format!("Left out {} with no {lack}.", human::counted(count, "run")))
        };
        let period = |side: &Side| {
            let (first, last) =
                side.span.map(|(first, last)| (self.zone.date(first), self.zone.date(last)))?;
            let days = if first == last { format!("on {first}") } else { format!("from {first} to {last}") };
            Some(format!("{} ran {days}", side.name))
        };
        let periods: Vec<String> = [base, head].into_iter().filter_map(period).collect();
        [
            (!periods.is_empty()).then(|| periods.join("; ") + "."),
            left_out(self.unplaced, &format!("known {noun}")),
            left_out(self.unpriced, "priced call"),
            left_out([base, head].iter().map(|side| (side.runs() - side.values(measure).len()) as u64).sum(), "known own cost"),
            (base.name.is_empty() && self.along == Along::Version).then(|| {
                "For a change that kept its version, try --by revision, or give --base and --head a home or an export each.".to_owned()
            }),
            (!self.others.is_empty())
                .then(|| format!("Other {noun}s, for --base and --head: {}.", human::list(&self.others))),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}
