//! Marking figures that are estimated, partial, unpriced or thin, with one footnote each.

use std::collections::BTreeSet;

use super::human;
use crate::model::{Basis, Name, Slice, Usage};
use crate::report::FEWEST_RUNS;

const UNPRICED: char = '*';
const THIN: char = '†';
/// The marks that follow a figure.
pub(super) const TRAILING: [char; 2] = [UNPRICED, THIN];
const LIST_PRICES: &str = "Dollars are at API list prices; a subscription is billed differently.";

/// Remembers which marks it has handed out.
#[derive(Default)]
pub struct Marks {
    estimated: bool,
    partial: bool,
    unpriced: bool,
    thin: bool,
    unpriced_models: BTreeSet<Name>,
}

impl Marks {
    /// `$0.41`, `~$0.41`, `≥$0.41`, `$0.41*`; `?*` where nothing has a price and `-` where nothing was used.
    pub fn cost(&mut self, usage: &Usage) -> String {
        let is_unpriced = usage.unpriced_calls > 0 || (usage.cost.is_none() && !usage.tokens.is_zero());
        self.unpriced |= is_unpriced;
        let mut figure = match usage.cost {
            // "At least less than a cent" would say nothing.
            Some(cost) if usage.basis == Basis::Partial && cost.dollars() < 0.005 => {
                self.with_basis(usage.basis, &human::fine_money(cost))
            }
            Some(cost) => self.with_basis(usage.basis, &human::money(cost)),
            None if is_unpriced => "?".to_owned(),
            None => "-".to_owned(),
        };
        figure.extend(is_unpriced.then_some(UNPRICED));
        figure
    }

    pub fn tokens(&mut self, usage: &Usage) -> String {
        if usage.knows_output() {
            self.with_basis(usage.basis, &human::count(usage.tokens.total()))
        } else {
            "?".to_owned()
        }
    }

    /// A percentile of so many runs: `$0.41†` where they are too few to trust it.
    pub fn thin(&mut self, mut figure: String, runs: u64) -> String {
        let is_thin = runs < FEWEST_RUNS as u64;
        self.thin |= is_thin;
        figure.extend(is_thin.then_some(THIN));
        figure
    }

    /// For a table that had no room for its percentiles.
    pub(super) fn forget_thin(&mut self) {
        self.thin = false;
    }

    /// Has the footnote name these models.
    pub fn name_unpriced(&mut self, models: impl IntoIterator<Item = Name>) {
        self.unpriced_models.extend(models);
    }

    pub fn name_unpriced_in(&mut self, slices: &[Slice]) {
        self.name_unpriced(
            slices.iter().filter(|slice| slice.is_unpriced()).map(|slice| slice.model.clone()),
        );
    }

    /// The footnotes to the marks so far, then the word on prices.
    pub fn notes(&self) -> Vec<String> {
        let models: Vec<&str> = self.unpriced_models.iter().map(|model| human::model(model)).collect();
        let unpriced = match models.as_slice() {
            [] => "* Unpriced: leaves out calls for which the client recorded too little.".to_owned(),
            _ => format!("* Unpriced: leaves out {}. See cmdmeter prices.", human::list(&models)),
        };
        let thin = format!("{THIN} Thin: from fewer than {FEWEST_RUNS} runs.");
        let notes = [
            (self.thin, thin.as_str()),
            (self.estimated, "~ Estimated: the client gave a total, which was shared out over its calls."),
            (self.partial, "≥ Partial: the client recorded only some of the tokens, so this is a minimum."),
            (self.unpriced || !models.is_empty(), &unpriced),
            (true, LIST_PRICES),
        ];
        notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned()).collect()
    }

    fn with_basis(&mut self, basis: Basis, figure: &str) -> String {
        self.estimated |= basis == Basis::Estimated;
        self.partial |= basis == Basis::Partial;
        match basis {
            Basis::Exact => figure.to_owned(),
            Basis::Estimated => format!("~{figure}"),
            Basis::Partial => format!("≥{figure}"),
        }
    }
}
