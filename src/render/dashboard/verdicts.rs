//! What `compare` says of the last two versions of each command and skill.

use std::collections::BTreeMap;

use minijinja::{Value, context};
use rayon::prelude::*;

use super::{Page, words};
use crate::model::{Money, Name, Trigger};
use crate::render::comparison::{self, Sheet};
use crate::report::dashboard::{Dashboard, Versions};
use crate::report::{Along, Comparison, FEWEST_RUNS, Label, Verdict};

struct Judged {
    verdict: Verdict,
    /// Of the two versions together.
    spend: Money,
    sentence: String,
    cautions: Vec<String>,
}

pub struct Verdicts(BTreeMap<Label, Judged>);

impl Verdicts {
    pub fn new(page: &Page, dashboard: &Dashboard) -> Self {
        let (prices, zone) = (&page.query.config.prices, page.query.filter.zone);
        let main: Vec<&Label> = dashboard.main_commands().map(|row| &row.labels[0]).collect();
        let judge = |((command, trigger), versions): (&(Name, Trigger), &Versions)| {
            let label = Label::Command(command.clone(), *trigger);
            let [.., base, head] = versions.sides.ordered(Along::Version)[..] else { return None };
            if base.runs().min(head.runs()) < FEWEST_RUNS && !main.contains(&&label) {
                return None;
            }
            let sheet = Sheet {
                command,
                trigger: *trigger,
                along: Along::Version,
                comparison: Comparison::new(prices, base, head),
                unplaced: 0,
                unpriced: 0,
                others: Vec::new(),
                zone,
            };
            let cautions = sheet.caveats().into_iter().chain(unpriced(versions));
            let judged = Judged {
                verdict: sheet.comparison.verdict,
                spend: [base, head].into_iter().filter_map(|side| side.usage().cost).sum(),
                sentence: words::sentence(&comparison::sentence(&sheet.comparison)),
                cautions: cautions.map(|caution| words::sentence(&caution)).collect(),
            };
            Some((label, judged))
        };
        Self(dashboard.versions.0.par_iter().filter_map(judge).collect())
    }

    /// The commands that got dearer, then those that got cheaper, each by their spend.
    pub fn clear(&self) -> Vec<&Label> {
        let mut clear: Vec<_> = self
            .0
            .iter()
            .filter(|(_, it)| matches!(it.verdict, Verdict::Dearer | Verdict::Cheaper))
            .collect();
        clear.sort_by_key(|(_, it)| (it.verdict != Verdict::Dearer, std::cmp::Reverse(it.spend)));
        clear.into_iter().map(|(label, _)| label).collect()
    }

    pub fn of(&self, label: &Label) -> Option<Value> {
        let Judged { verdict, sentence, cautions, .. } = self.0.get(label)?;
        Some(context! { name => verdict.as_str(), sentence, cautions => cautions.clone() })
    }
}

/// What to say of a command that has no two versions with a price.
pub fn lacking(versions: &Versions) -> Value {
    let sentence = unpriced(versions).unwrap_or_else(|| {
        let is_known = !versions.sides.ordered(Along::Version).is_empty();
        (if is_known { "Only one version ran." } else { "No version is known." }).to_owned()
    });
    context! { name => "", sentence, cautions => Vec::<String>::new() }
}

fn unpriced(Versions { sides, unpriced }: &Versions) -> Option<String> {
    let priced = sides.ordered(Along::Version);
    let names = words::names(unpriced.keys().filter(|name| priced.iter().all(|side| side.name != **name)));
    (!names.is_empty()).then(|| format!("The runs of {names} are unpriced, so they cannot be compared."))
}
