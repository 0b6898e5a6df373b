//! The many spellings of a model's name. Only decoration is removed: a near name is another model.

use smol_str::StrExt;

use super::respell::respelled;
use super::table;
use crate::model::{Name, without_folders};

/// Bedrock writes `us.anthropic.NAME`, and agent frameworks `anthropic:NAME`.
const VENDORS: [&str; 3] = ["anthropic", "openai", "google"];

/// Marks of a context size or of a router's options.
const OPTIONS: [&str; 7] = ["[1m]", "-1m", ":thinking", ":beta", ":nitro", ":online", "@default"];

const SYNONYMS: [(&str, &str); 19] = [
    ("daybreak-blue-latest", "gpt-daybreak-blue-latest"),
    ("daybreak-red-latest", "gpt-daybreak-red-latest"),
    ("gpt-daybreak-blue-5.6-sol", "gpt-5.6-sol"),
    ("gpt-daybreak-blue-6-sol", "gpt-6-sol"),
    ("gpt-daybreak-blue-6-luna", "gpt-6-luna"),
    ("gemini-2.0-flash-lite-001", "gemini-2.0-flash-lite"),
    ("gpt-5.5-cyber-preview", "gpt-5.5-cyber"),
    ("codex-mini-latest", "codex-mini"),
    ("gpt-5-chat-latest", "gpt-5-chat"),
    ("gpt-5.1-chat-latest", "gpt-5.1-chat"),
    ("gpt-5.2-chat-latest", "gpt-5.2-chat"),
    ("gpt-5.3-chat-latest", "gpt-5.3-chat"),
    ("gpt-5.6", "gpt-5.6-sol"),
    ("gemini-2.0-flash-001", "gemini-2.0-flash"),
    ("gemini-3-flash", "gemini-3-flash-preview"),
    ("gemini-3-pro", "gemini-3-pro-preview"),
    ("gemini-3.1-pro", "gemini-3.1-pro-preview"),
    ("gemini-3.1-pro-preview-customtools", "gemini-3.1-pro-preview"),
    ("gemini-3.1-flash-lite-preview", "gemini-3.1-flash-lite"),
];

/// One spelling for each model: no provider prefix or date suffix, and `4-6` for Claude's `4.6`.
/// A snapshot keeps its date only where the table prices it apart.
pub fn canonical(model: &str) -> Name {
    let name = snapshot(model);
    match without_date(&name) {
        Some(undated) if table::rows(&name).next().is_none() => usual(undated),
        _ => name,
    }
}

/// Like [`canonical`], but any date stays.
pub(super) fn snapshot(model: &str) -> Name {
    let name = undecorated(&without_folders(model.trim()).to_ascii_lowercase_smolstr());
    let is_listed =
        |name: &Name| table::rows(&without_date(name).map_or_else(|| name.clone(), usual)).next().is_some();
    if is_listed(&name) {
        return name;
    }
    // A gateway's own spelling is undone only where that gives a model of the table.
    respelled(&name).map(|name| undecorated(&name)).filter(is_listed).unwrap_or(name)
}

fn undecorated(mut name: &str) -> Name {
    for vendor in VENDORS {
        name = name.split_once(vendor).and_then(|(_, rest)| rest.strip_prefix(['.', ':'])).unwrap_or(name);
    }
    for option in OPTIONS {
        name = name.strip_suffix(option).unwrap_or(name);
    }
    if !name.starts_with("claude-") {
        return usual(name);
    }
    let name = name.strip_suffix("-latest").unwrap_or(name);
    // Vertex writes `NAME-v2@DATE`, and Bedrock `NAME-DATE-v2:0`.
    let (name, date) = name.split_once('@').map_or((name, None), |(name, date)| (name, Some(date)));
    let name = without_revision(name).replace_smolstr(".", "-");
    date.map_or_else(|| usual(&name), |date| smol_str::format_smolstr!("{name}-{date}"))
}

fn usual(name: &str) -> Name {
    Name::new(SYNONYMS.iter().find(|(synonym, _)| *synonym == name).map_or(name, |(_, usual)| usual))
}

fn without_revision(name: &str) -> &str {
    match name.rsplit_once("-v") {
        Some((model, revision))
            if model != "claude" && revision.starts_with(|c: char| c.is_ascii_digit()) =>
        {
            model
        }
        _ => name,
    }
}

fn without_date(name: &str) -> Option<&str> {
    ["-20######", "-20##-##-##"].into_iter().find_map(|shape| {
        let (model, date) = name.split_at_checked(name.len().checked_sub(shape.len())?)?;
        let fits = |(want, got): (u8, u8)| if want == b'#' { got.is_ascii_digit() } else { want == got };
        shape.bytes().zip(date.bytes()).all(fits).then_some(model)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decoration_goes() {
        for spelling in [
            "claude-sonnet-4-5",
            "Claude-Sonnet-4.5",
            "claude-sonnet-4-5-20250929[1m]",
            "claude-sonnet-4-5@20250929",
            "anthropic:claude-sonnet-4-5-latest",
            "openrouter/anthropic/claude-sonnet-4.5:thinking",
            "global.anthropic.claude-sonnet-4-5-20250929-v1:0",
            "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-sonnet-4-5-20250929-v1:0[1m]",
        ] {
            assert_eq!(canonical(spelling), "claude-sonnet-4-5", "{spelling}");
        }
        assert_eq!(canonical("claude-3-5-sonnet-v2@20241022"), "claude-3-5-sonnet");
        assert_eq!(canonical("claude-sonnet-4-0"), canonical("claude-sonnet-4-20250514"));
        assert_eq!(canonical("azure/gpt-5.4-2026-03-05"), "gpt-5.4");
        assert_eq!(canonical("models/gemini-2.5-pro"), "gemini-2.5-pro");
    }

    #[test]
    fn a_gateways_spelling_is_undone() {
        for (spelling, model) in [
            ("anthropic--claude-4.6-opus", "claude-opus-4-6"),
            ("anthropic--claude-4-sonnet", "claude-sonnet-4"),
            ("anthropic--claude-3.7-sonnet", "claude-3-7-sonnet"),
            ("anthropic-claude-4.5-haiku[1m]", "claude-haiku-4-5"),
            ("anthropic/claude-4.5-sonnet-20250929", "claude-sonnet-4-5"),
            ("bedrock_claude_4_5_sonnet_20250929_v1:0", "claude-sonnet-4-5"),
            ("databricks-claude-sonnet-3-7", "claude-3-7-sonnet"),
            ("Claude Opus 5.6", "claude-opus-5-6"),
            ("claude-5-fable", "claude-fable-5"),
            ("claude-opus-4-0", "claude-opus-4"),
            ("claude-opus-4-6-thinking", "claude-opus-4-6"),
            ("claude-4.6-opus-high-thinking", "claude-opus-4-6"),
            ("openai--gpt-5.4-mini", "gpt-5.4-mini"),
            ("databricks-gpt-5-1-codex-max", "gpt-5.1-codex-max"),
            ("azure-gpt-5-2025-08-07", "gpt-5"),
            ("gpt-5.4(high)", "gpt-5.4"),
            ("google--gemini-2-5-pro", "gemini-2.5-pro"),
            ("gemini-3-pro-low", "gemini-3-pro-preview"),
        ] {
            assert_eq!(canonical(spelling), model, "{spelling}");
        }
    }

    #[test]
    fn a_path_keeps_no_folder() {
        for path in
            [r"C:\Users\ann\models\Qwen3.gguf", r"\\nas\ann/qwen3.gguf\", "file:///home/ann/qwen3.gguf"]
        {
            assert_eq!(canonical(path), "qwen3.gguf", "{path}");
        }
    }

    #[test]
    fn other_models_keep_their_names() {
        for name in [
            "gpt-4o-2024-05-13",
            "gpt-5.3-codex-spark",
            "aide-gpt-5",
            "claude-opus-4-6-fast",
            "claude-opus-4-6-distilled",
            "gpt-5.4:free",
            "openai-whisper_large",
            "qwen3:0.6b",
            "deepseek-v3",
            "模型",
            "",
        ] {
            assert_eq!(canonical(name), name);
        }
    }
}
