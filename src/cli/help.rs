//! `cmdmeter --help`: the commands by the question that they answer, each as an example.

use clap::builder::Styles;

pub const TEMPLATE: &str = "{about}\n\n{usage-heading} cmdmeter [COMMAND] [OPTIONS]{after-help}";

const QUESTIONS: [(&str, &[(&str, &str)]); 6] = [
    (
        "What did it cost?",
        &[
            ("report --since 7d", "By command and skill, or --by any key"),
            ("daily --breakdown", "By day, with tokens and models"),
            ("weekly --order desc", "By week"),
            ("monthly --json", "By month"),
            ("session --since today", "By session"),
            ("runs --all --sort cost -n 10", "Run by run"),
        ],
    ),
    (
        "Why, and what should I change?",
        &[
            ("why --since 30d", "Causes, tools and advice"),
            ("show last", "One run or session, taken apart"),
            ("compare modernize:build", "Whether a new version is dearer"),
            ("audit", "What is installed, against what ran"),
        ],
    ),
    (
        "How much is left, and how do I stay within it?",
        &[
            ("limits", "How full your plan's windows are"),
            ("blocks --active", "Spend in five-hour blocks"),
            ("guard", "Choose a limit that stops runaways"),
        ],
    ),
    (
        "How do I show it to a team?",
        &[
            ("serve --from team/", "Pages to explore, in your browser"),
            ("dashboard -o costs.html", "One page, for mailing"),
            ("export -o me.csv", "Write your runs to a file"),
            ("import ann.csv", "Add others' runs to your ledger"),
            ("push https://host:8443", "Send your runs to ClickHouse"),
        ],
    ),
    (
        "How do I set it up?",
        &[
            ("install", "See each command's cost as it ends"),
            ("uninstall codex", "Take the hooks out again"),
            ("doctor", "Check that all of it works"),
            ("prices", "The rates in use"),
            ("completions zsh", "A shell's completion script"),
        ],
    ),
    (
        "How do I look after the ledger?",
        &[
            ("scan /mnt/old-home", "Add another home's transcripts"),
            ("forget --project secret", "Erase runs' names, and hide them"),
            ("backup ledger.bak", "Copy the ledger to a file"),
            ("restore ledger.bak", "Put such a copy back"),
        ],
    ),
];

const FOOT: &str = "\
With no command, cmdmeter is `cmdmeter report`. Each command has its own --help.
Exit codes: 0 done, 1 a check found something, 2 an error. -V gives the version.";

fn examples() -> impl Iterator<Item = &'static str> {
    QUESTIONS.iter().flat_map(|(_, commands)| commands.iter().map(|&(example, _)| example))
}

pub fn commands() -> String {
    let styles = Styles::default();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let width = examples().map(str::len).max().unwrap_or_default();
    let mut text = String::new();
    for (question, commands) in QUESTIONS {
        text += &format!("{header}{question}{header:#}\n");
        for (example, answer) in commands {
            let (name, flags) = example.split_once(' ').unwrap_or((example, ""));
            let width = width - name.len();
            text += &format!("  cmdmeter {literal}{name}{literal:#} {flags:width$} {answer}\n");
        }
        text.push('\n');
    }
    text + FOOT
}

/// The examples for `daily` and its like.
pub fn short_form(name: &str, flags: &str) -> String {
    let examples = [flags, "--breakdown", "--by project", "--client codex"];
    examples.iter().fold("Examples:".to_owned(), |text, flags| format!("{text}\n  cmdmeter {name} {flags}"))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use clap::{CommandFactory, Parser};

    use crate::cli::Cli;

    #[test]
    fn every_command_has_an_example_that_parses() {
        for example in super::examples() {
            let parsed = Cli::try_parse_from(["cmdmeter"].into_iter().chain(example.split(' ')));
            assert!(parsed.is_ok(), "{example}");
        }
        let all = Cli::command();
        let shown =
            all.get_subcommands().filter(|command| !command.is_hide_set()).map(clap::Command::get_name);
        let listed: BTreeSet<&str> =
            super::examples().filter_map(|example| example.split(' ').next()).collect();
        assert_eq!(listed, shown.collect());
    }
}
