//! The built-in list prices.
//!
//! The figures are from genai-prices 0.4.1 (dates, tiers) and LiteLLM 1.115.1 (tiers, regions), both
//! under the MIT licence. Neither has `claude-opus-5-6` or `claude-sonnet-5-6`: their token rates
//! reproduce Claude Code 2.1.358's own dollars, and their factors are those of the 5-5 models.
//! `docs/configuration.md` lists the other assumptions.

use super::row::{Row, claude, gemini, openai};

/// The day on which the table was last checked against its sources.
pub const CHECKED: &str = "2026-12-28";

/// Names that a vendor routes to a model of its choice. Their rows have the rates of the model that is
/// known to have served them, so a call's cost is an estimate.
pub const ROUTED: [&str; 4] =
    ["codex-auto-review", "gemini-pro-latest", "gemini-flash-latest", "gemini-flash-lite-latest"];

/// Dollars per million tokens of input, output and cache read. A model's rows stand together, oldest
/// first; a change of price is a new row with `since`, so that earlier calls keep theirs.
#[rustfmt::skip]
pub static TABLE: &[Row] = &[
    claude("claude-fable-5-2", 8.0, 40.0, 0.2).fast(2.0).regional(),
    claude("claude-fable-5-1", 10.0, 50.0, 0.25).regional(),
    claude("claude-fable-5", 10.0, 50.0, 1.0).regional(),
    claude("claude-mythos-5-2", 8.0, 40.0, 0.2).fast(2.0).regional(),
    claude("claude-mythos-5-1", 10.0, 50.0, 0.25).regional(),
    claude("claude-mythos-5", 10.0, 50.0, 1.0).regional(),
    claude("claude-mythos-preview", 10.0, 50.0, 1.0).regional(),
    claude("claude-opus-5-6", 4.0, 20.0, 0.2).fast(2.0).regional(),
    claude("claude-opus-5-5", 4.0, 20.0, 0.2).fast(2.0).regional(),
    claude("claude-opus-5", 5.0, 25.0, 0.5).fast(2.0).regional(),
    claude("claude-opus-4-8", 5.0, 25.0, 0.5).fast(2.0).regional(),
    claude("claude-opus-4-7", 5.0, 25.0, 0.5).fast(6.0).regional(),
    claude("claude-opus-4-6", 5.0, 25.0, 0.5).long(200_000).fast(6.0).regional(),
    claude("claude-opus-4-6", 5.0, 25.0, 0.5).fast(6.0).regional().since(2026, 3, 13),
    claude("claude-opus-4-5", 5.0, 25.0, 0.5),
    claude("claude-opus-4-1", 15.0, 75.0, 1.5),
    claude("claude-opus-4", 15.0, 75.0, 1.5),
    claude("claude-sonnet-5-6", 2.0, 10.0, 0.1).regional(),
    claude("claude-sonnet-5-5", 2.0, 10.0, 0.1).regional(),
    claude("claude-sonnet-5", 2.0, 10.0, 0.2).regional(),
    claude("claude-sonnet-4-6", 3.0, 15.0, 0.3).long(200_000).regional(),
    claude("claude-sonnet-4-6", 3.0, 15.0, 0.3).regional().since(2026, 3, 13),
    claude("claude-sonnet-4-5", 3.0, 15.0, 0.3).long(200_000),
    claude("claude-sonnet-4", 3.0, 15.0, 0.3).long(200_000),
    claude("claude-haiku-5-5", 0.1, 0.5, 0.01).long_by(100_000, 5.0, 5.0).regional(),
    claude("claude-haiku-4-5", 1.0, 5.0, 0.1),
    claude("claude-3-7-sonnet", 3.0, 15.0, 0.3),
    claude("claude-3-5-sonnet", 3.0, 15.0, 0.3),
    claude("claude-3-5-haiku", 0.8, 4.0, 0.08),
    claude("claude-3-opus", 15.0, 75.0, 1.5),
    claude("claude-3-sonnet", 3.0, 15.0, 0.3),
    claude("claude-3-haiku", 0.25, 1.25, 0.03).write(0.3),

    openai("gpt-6.3-astra", 8.0, 40.0, 0.4).write(10.0).long(272_000).priority(2.0),
    openai("gpt-6.2-astra", 8.0, 40.0, 0.4).write(10.0).long(272_000).priority(2.0).ultrafast(3.0),
    openai("gpt-6.2-astra", 8.0, 40.0, 0.4).write(10.0).long(272_000).priority(2.0).ultrafast(6.0).since(2027, 3, 1),
    openai("gpt-6.2-sol", 2.0, 10.0, 0.1).write(2.5).long(272_000).priority(2.0).ultrafast(3.0),
    openai("gpt-6.2-sol", 2.0, 10.0, 0.1).write(2.5).long(272_000).priority(2.0).ultrafast(6.0).since(2027, 3, 1),
    openai("gpt-6.1-sol", 2.0, 10.0, 0.1).write(2.5).long(272_000).priority(2.0).ultrafast(6.0).flex().regional(),
    openai("gpt-6.1-terra", 1.0, 5.0, 0.05).write(1.25).long(272_000).priority(2.0).flex().regional(),
    openai("gpt-6-astra", 10.0, 50.0, 1.0).write(12.5).long(272_000).priority(2.0).ultrafast(6.0).flex().regional(),
    openai("gpt-6-sol", 2.0, 10.0, 0.2).write(2.5).long(272_000).priority(2.0).flex().regional(),
    openai("gpt-6-luna", 0.1, 0.5, 0.01).write(0.125).long(272_000).priority(2.0).flex().regional(),
    openai("gpt-6-cyber", 20.0, 100.0, 2.0).write(25.0),
    openai("gpt-6-cyber", 20.0, 100.0, 2.0).write(25.0).long(272_000).since(2026, 11, 24),
    openai("gpt-5.6-sol", 5.0, 30.0, 0.5).write(6.25).long(272_000).priority(2.0).flex().regional(),
    openai("gpt-5.6-sol", 4.0, 20.0, 0.4).write(5.0).long(272_000).priority(2.0).flex().regional().since(2026, 8, 21),
    openai("gpt-5.6-sol", 5.0, 30.0, 0.5).write(6.25).long(272_000).priority(2.0).flex().regional().since(2026, 12, 1),
    openai("gpt-5.6-terra", 2.5, 15.0, 0.25).write(3.125).long(272_000).priority(2.0).flex().regional(),
    openai("gpt-5.6-terra", 2.0, 12.0, 0.2).write(2.5).long(272_000).priority(2.0).flex().regional().since(2026, 7, 30),
    openai("gpt-5.6-luna", 1.0, 6.0, 0.1).write(1.25).long(272_000).priority(2.0).flex().regional(),
    openai("gpt-5.6-luna", 0.2, 1.2, 0.02).write(0.25).long(272_000).priority(2.0).flex().regional().since(2026, 7, 30),
    openai("gpt-5.6-cyber", 12.5, 75.0, 1.25).write(15.625).long(272_000),
    // OpenAI's names for `gpt-5.6-sol` and `gpt-5.6-cyber` in its Daybreak programme.
    openai("gpt-daybreak-blue-latest", 5.0, 30.0, 0.5).write(6.25).long(272_000),
    openai("gpt-daybreak-blue-latest", 4.0, 20.0, 0.4).write(5.0).long(272_000).since(2026, 8, 21),
    openai("gpt-daybreak-blue-latest", 5.0, 30.0, 0.5).write(6.25).long(272_000).since(2026, 12, 1),
    openai("gpt-daybreak-red-latest", 12.5, 75.0, 1.25).write(15.625).long(272_000),
    // Codex's approval reviewer: `gpt-5.4`, then `gpt-5.6-luna`.
    openai("codex-auto-review", 2.5, 15.0, 0.25).long(272_000).priority(2.0).flex(),
    openai("codex-auto-review", 0.2, 1.2, 0.02).write(0.25).long(272_000).priority(2.0).flex().since(2026, 7, 30),
    openai("gpt-5.5", 5.0, 30.0, 0.5).long(272_000).priority(2.5).flex().regional(),
    openai("gpt-5.5-codex", 5.0, 30.0, 0.5).long(272_000).priority(2.5).flex().regional(),
    openai("gpt-5.5-pro", 30.0, 180.0, 30.0).long(272_000).flex().regional(),
    openai("gpt-5.5-cyber", 12.5, 75.0, 1.25),
    openai("gpt-5.4", 2.5, 15.0, 0.25).long(272_000).priority(2.0).flex().regional(),
    openai("gpt-5.4-mini", 0.75, 4.5, 0.075).priority(2.0).flex().regional(),
    openai("gpt-5.4-nano", 0.2, 1.25, 0.02).flex().regional(),
    openai("gpt-5.4-pro", 30.0, 180.0, 30.0).long(272_000).flex().regional(),
    openai("gpt-5.3-codex", 1.75, 14.0, 0.175).priority(2.0).flex(),
    openai("gpt-5.3-chat", 1.75, 14.0, 0.175),
    openai("gpt-5.3", 1.75, 14.0, 0.175),
    openai("gpt-5.2", 1.75, 14.0, 0.175).priority(2.0).flex(),
    openai("gpt-5.2-codex", 1.75, 14.0, 0.175).priority(2.0).flex(),
    openai("gpt-5.2-chat", 1.75, 14.0, 0.175),
    openai("gpt-5.2-pro", 21.0, 168.0, 21.0),
    openai("gpt-5.1", 1.25, 10.0, 0.125).priority(2.0).flex(),
    openai("gpt-5.1-codex", 1.25, 10.0, 0.125).priority(2.0).flex(),
    openai("gpt-5.1-codex-max", 1.25, 10.0, 0.125).priority(2.0).flex(),
    openai("gpt-5.1-codex-mini", 0.25, 2.0, 0.025),
    openai("gpt-5.1-chat", 1.25, 10.0, 0.125),
    openai("gpt-5", 1.25, 10.0, 0.125).priority(2.0).flex(),
    openai("gpt-5-codex", 1.25, 10.0, 0.125).priority(2.0).flex(),
    openai("gpt-5-chat", 1.25, 10.0, 0.125),
    openai("gpt-5-mini", 0.25, 2.0, 0.025).priority(1.8).flex(),
    openai("gpt-5-nano", 0.05, 0.4, 0.005).flex(),
    openai("gpt-5-pro", 15.0, 120.0, 15.0),
    openai("codex-mini", 1.5, 6.0, 0.375),
    openai("gpt-4.5-preview", 75.0, 150.0, 37.5),
    openai("gpt-4.1", 2.0, 8.0, 0.5).priority(1.75),
    openai("gpt-4.1-mini", 0.4, 1.6, 0.1).priority(1.75),
    openai("gpt-4.1-nano", 0.1, 0.4, 0.025).priority(2.0),
    openai("gpt-4o", 2.5, 10.0, 1.25).priority(1.7),
    openai("gpt-4o-2024-05-13", 5.0, 15.0, 5.0),
    openai("gpt-4o-mini", 0.15, 0.6, 0.075).priority(0.25 / 0.15),
    openai("gpt-4-turbo", 10.0, 30.0, 10.0),
    openai("gpt-4", 30.0, 60.0, 30.0),
    openai("gpt-3.5-turbo", 0.5, 1.5, 0.5),
    openai("o4-mini", 1.1, 4.4, 0.275).priority(2.0 / 1.1).flex(),
    openai("o3", 10.0, 40.0, 0.5).flex(),
    openai("o3", 2.0, 8.0, 0.5).priority(1.75).flex().since(2025, 6, 10),
    openai("o3-mini", 1.1, 4.4, 0.55),
    openai("o3-pro", 20.0, 80.0, 20.0),
    openai("o1", 15.0, 60.0, 7.5),
    openai("o1-mini", 1.1, 4.4, 0.55),
    openai("o1-preview", 15.0, 60.0, 7.5),
    openai("o1-pro", 150.0, 600.0, 150.0),

    gemini("gemini-4-argon", 2.0, 10.0, 0.1).priority(1.8).flex(),
    gemini("gemini-4-argon", 4.0, 20.0, 0.2).priority(1.8).flex().since(2026, 12, 1),
    gemini("gemini-4-carbon", 2.0, 10.0, 0.1).priority(1.8).flex(),
    gemini("gemini-4-carbon", 4.0, 20.0, 0.2).priority(1.8).flex().since(2026, 12, 1),
    gemini("gemini-4-neon", 3.0, 15.0, 0.15).priority(1.8).flex(),
    gemini("gemini-4-hydrogen", 1.5, 7.5, 0.075).priority(1.8).flex(),
    gemini("gemini-3.8-flash", 0.75, 3.75, 0.075).priority(1.8).flex(),
    gemini("gemini-3.8-flash", 1.5, 7.5, 0.15).priority(1.8).flex().since(2027, 1, 1),
    gemini("gemini-3.7-flash", 0.75, 3.75, 0.075).priority(1.8).flex(),
    gemini("gemini-3.7-flash", 1.5, 7.5, 0.15).priority(1.8).flex().since(2027, 1, 1),
    gemini("gemini-3.6-flash", 0.75, 3.75, 0.075).priority(1.8).flex(),
    gemini("gemini-3.6-flash", 1.5, 7.5, 0.15).priority(1.8).flex().since(2027, 1, 1),
    gemini("gemini-3.5-flash", 1.5, 9.0, 0.15).priority(1.8).flex(),
    gemini("gemini-3.5-flash-lite", 0.3, 2.5, 0.03).priority(1.8).flex(),
    gemini("gemini-3.1-pro-preview", 2.0, 12.0, 0.2).long(200_000).priority(1.8).flex(),
    gemini("gemini-3.1-flash-lite", 0.25, 1.5, 0.025).priority(1.8).flex(),
    gemini("gemini-3-pro-preview", 2.0, 12.0, 0.2).long(200_000),
    gemini("gemini-3-flash-preview", 0.5, 3.0, 0.05).priority(1.8).flex(),
    gemini("gemini-2.5-pro", 1.25, 10.0, 0.125).long(200_000).priority(1.8).flex().search(0.035),
    gemini("gemini-2.5-pro", 0.75, 3.75, 0.075).priority(1.8).flex().search(0.035).since(2026, 12, 1),
    gemini("gemini-2.5-pro", 1.5, 7.5, 0.15).priority(1.8).flex().search(0.035).since(2027, 1, 1),
    gemini("gemini-2.5-flash", 0.3, 2.5, 0.03).priority(1.8).flex().search(0.035),
    gemini("gemini-2.5-flash-lite", 0.1, 0.4, 0.01).priority(1.8).flex().search(0.035),
    gemini("gemini-2.5-computer-use-preview-10-2025", 1.25, 10.0, 1.25).long(200_000),
    gemini("gemini-pro-latest", 2.0, 12.0, 0.2).long(200_000).priority(1.8).flex(),
    gemini("gemini-flash-latest", 0.75, 3.75, 0.075).priority(1.8).flex(),
    gemini("gemini-flash-latest", 1.5, 7.5, 0.15).priority(1.8).flex().since(2027, 1, 1),
    gemini("gemini-flash-lite-latest", 0.3, 2.5, 0.03).priority(1.8).flex(),
    gemini("gemini-2.0-flash", 0.1, 0.4, 0.025).search(0.035),
    gemini("gemini-2.0-flash-lite", 0.075, 0.3, 0.075).search(0.035),
];

pub fn rows(model: &str) -> impl Iterator<Item = &'static Row> {
    TABLE.iter().filter(move |row| row.model == model)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Time;
    use crate::pricing::canonical;

    #[test]
    fn every_model_is_canonical_and_its_rows_cover_all_time_in_order() {
        for row in TABLE {
            assert_eq!(canonical(row.model), row.model);
            let starts: Vec<_> = rows(row.model).map(|row| row.since).collect();
            assert_eq!(starts[0], Time::MIN, "{}", row.model);
            assert!(starts.is_sorted_by(|a, b| a < b), "{}", row.model);
        }
    }

    #[test]
    fn another_name_for_a_model_has_its_history() {
        let history = |model| {
            rows(model).map(|row| (row.since, row.rates.tokens, row.rates.long_context)).collect::<Vec<_>>()
        };
        for (name, model) in [
            ("gpt-daybreak-blue-latest", "gpt-5.6-sol"),
            ("gpt-daybreak-red-latest", "gpt-5.6-cyber"),
            ("gemini-pro-latest", "gemini-3.1-pro-preview"),
            ("gemini-flash-latest", "gemini-3.8-flash"),
        ] {
            assert_eq!(history(name), history(model), "{name}");
        }
    }
}
