//! Whether subagents run on a dear model, and what a cheaper one would charge for their tokens.

use super::{Advice, Evidence, Topic};
use crate::model::{Money, Name};
use crate::pricing::Prices;

/// A model is worth trying where it charges at most this part for the same tokens.
const CHEAPER: f64 = 0.7;
/// The words by which makers name their middle models.
const MIDDLE_MODELS: [&str; 3] = ["sonnet", "terra", "flash"];

/// For the client and model with which most could be saved.
pub(super) fn advice(evidence: &Evidence, prices: &Prices) -> Option<Advice> {
    let of_subagents = evidence.models.iter().filter(|((.., in_subagents), _)| *in_subagents);
    let all = of_subagents.filter_map(|((client, model, _), (tokens, toll))| {
        let price = |model: &str| prices.of_sum(model, evidence.latest, tokens);
        let listed = price(model)?;
        let level = |other: &str| price(other)?.share_of(listed);
        let used = evidence.models.iter().filter(|((its, ..), _)| its == client);
        let main = used
            .clone()
            .filter(|((.., in_subagents), _)| !in_subagents)
            .max_by_key(|(_, (_, toll))| toll.cost);
        if main.is_some_and(|((_, main, _), _)| level(main) > Some(1.0 / CHEAPER)) {
            return None;
        }
        // The next one down among those that the user knows; else the maker's middle one.
        let cheaper = |name| Some((name, level(name).filter(|&level| level > 0.0 && level <= CHEAPER)?));
        let known =
            used.filter_map(|((_, other, _), _)| cheaper(other.as_str())).max_by(|a, b| a.1.total_cmp(&b.1));
        let (cheaper, level) = known.or_else(|| cheaper(middle_model(prices, model)?))?;
        Some(Advice {
            topic: Topic::Subagents { model: model.clone(), cheaper: Name::new(cheaper) },
            saving: Money((toll.cost.0 as f64 * (1.0 - level)) as i64),
            toll: toll.clone(),
            client: client.clone(),
        })
    });
    all.max_by_key(|advice| advice.saving)
}

/// The latest from the same maker, unless the model is a middle one itself.
fn middle_model<'a>(prices: &'a Prices, model: &str) -> Option<&'a str> {
    let is_middle = |name: &str| name.split('-').any(|word| MIDDLE_MODELS.contains(&word));
    let is_sibling = |name: &str| name.split('-').next() == model.split('-').next();
    prices.models().into_iter().rfind(|name| is_sibling(name) && is_middle(name) && !is_middle(model))
}
