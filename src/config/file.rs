//! Reads `config.toml` key by key, so that one mistake costs only its own setting.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use toml::de::DeTable;

use super::entry::{Entry, Problem, entries};
use super::glob::has_wildcard;
use super::renames::Renames;
use super::{Config, Env, PLAIN_PROMPTS, ReceiptMode, Spender, Template, prices};
use crate::model::Money;

const SETTINGS: [&str; 3] = ["user", "receipt", "export_dir"];
const TABLES: [&str; 8] =
    ["prices", "budgets", "guard", "status_line", "aliases", "projects", "teams", "folders"];

/// Applies every sound setting in the file, if there is one, and reports the first mistake.
pub fn read(path: &Path, env: &Env, config: &mut Config) -> anyhow::Result<()> {
    let text = match fs::read_to_string(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(()),
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let line = |offset: usize| 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
    let (document, syntax_errors) = DeTable::parse_recoverable(&text);
    let mut problems: Vec<_> = syntax_errors
        .iter()
        .map(|error| Problem {
            offset: error.span().map_or(0, |span| span.start),
            message: error.message().to_owned(),
        })
        .collect();
    let broken_lines: Vec<_> = problems.iter().map(|problem| line(problem.offset)).collect();
    // What the parser makes of a broken line is a guess.
    let is_sound = |entry: &Entry| broken_lines.iter().all(|broken| *broken != line(entry.offset));

    for entry in entries(document.get_ref()).into_iter().filter(is_sound) {
        let read_row = match entry.key {
            "prices" => |row: Entry, config: &mut Config| prices::read(row, &mut config.prices),
            "budgets" => budget,
            "aliases" => |row: Entry, config: &mut Config| rename(row, &mut config.renames),
            "projects" => |row: Entry, config: &mut Config| rename(row, &mut config.projects),
            "teams" => team,
            "guard" => |row: Entry, config: &mut Config| config.guard.read(row),
            "status_line" => {
                |row: Entry, config: &mut Config| Template::read(row).map(|it| config.status_line = Some(it))
            }
            _ => {
                problems.extend(setting(entry, path, env, config).err());
                continue;
            }
        };
        let rows = entry.table().map_err(|problem| problems.push(problem)).unwrap_or_default();
        for row in rows.into_iter().filter(is_sound) {
            problems.extend(not_a_stray_setting(row, &text).and_then(|()| read_row(row, config)).err());
        }
    }
    match problems.iter().min_by_key(|problem| line(problem.offset)) {
        Some(first) => bail!("{}, line {}: {}", path.display(), line(first.offset), first.message),
        None => Ok(()),
    }
}

fn setting(entry: Entry, file: &Path, env: &Env, config: &mut Config) -> Result<(), Problem> {
    match entry.key {
        "user" => config.user = Some(entry.text("a name")?.into()),
        "receipt" => {
            config.receipt = match entry.value.get_ref().as_str().map(str::to_ascii_lowercase).as_deref() {
                Some("commands") => ReceiptMode::Commands,
                Some("all") => ReceiptMode::All,
                Some("off") => ReceiptMode::Off,
                _ => return Err(entry.must_be(r#""commands", "all" or "off""#)),
            };
        }
        "export_dir" => config.export_dir = Some(folder(entry, file, env)?),
        "folders" => {
            for client in entry.table()? {
                for item in client.list().unwrap_or_else(|| vec![client]) {
                    config.folders.push((client.key.to_lowercase().into(), folder(item, file, env)?));
                }
            }
        }
        _ => return Err(entry.unknown(&[&SETTINGS[..], &TABLES].concat())),
    }
    Ok(())
}

/// A hook's working folder is anywhere, so a relative path starts at the configuration file.
fn folder(entry: Entry, file: &Path, env: &Env) -> Result<PathBuf, Problem> {
    Ok(file.parent().unwrap_or(file).join(env.expand(Path::new(entry.text("a folder")?))))
}

/// A setting added at the end of the file lands in its last table, and would pass for a rename or a team.
fn not_a_stray_setting(row: Entry, text: &str) -> Result<(), Problem> {
    let is_bare = text.get(row.offset..).is_some_and(|rest| rest.starts_with(row.key));
    if is_bare && SETTINGS.contains(&row.key) {
        let advice = "move it above the first [table], or put it in quotes if it is a name";
        return Err(row.problem(format!("{} is a setting; {advice}", row.key)));
    }
    Ok(())
}

fn budget(row: Entry, config: &mut Config) -> Result<(), Problem> {
    if let Some(spender) = Spender::of_table(row) {
        return config.spending_limits.read(spender, row);
    }
    let budget = Money::from_dollars(row.number("dollars a run, such as 0.50")?);
    if row.key.eq_ignore_ascii_case(PLAIN_PROMPTS) {
        config.prompt_budget = Some(budget);
        return Ok(());
    }
    config.budgets.add(row.key, budget).map_err(|reason| row.problem(reason))
}

/// `old = "new"`, or `new = ["old", "older"]`.
fn rename(row: Entry, renames: &mut Renames) -> Result<(), Problem> {
    let mut add = |old, new| renames.add(old, new).map_err(|reason| row.problem(reason));
    match row.list() {
        Some(olds) => olds.into_iter().try_for_each(|old| add(old.text("a list of names")?, row.key)),
        None => add(row.key, row.text("the name to merge it into")?),
    }
}

/// `"user" = "team"`, or `team = ["user", ...]`; `team = "user"` where only the right side can be users.
fn team(row: Entry, config: &mut Config) -> Result<(), Problem> {
    let is_users = |text: &str| has_wildcard(text) || text.trim_start_matches('@').contains('@');
    let mut add = |users, team: &str| {
        if is_users(team) {
            return Err(row.problem(format!(r#"{team:?} is no name for a team; write "USERS" = "TEAM""#)));
        }
        config.teams.add(users, team.into()).map_err(|reason| row.problem(reason))
    };
    if let Some(members) = row.list() {
        return members.into_iter().try_for_each(|users| add(users.text("a list of users")?, row.key));
    }
    let value = row.text("a team's name")?;
    if is_users(value) && !is_users(row.key) { add(value, row.key) } else { add(row.key, value) }
}
