//! Finds reads of a `SKILL.md` in the text of a tool call, for clients whose models load a skill with a shell.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde_json::Value;

const SKILL_FILE: &str = "SKILL.md";
const SHELL_TOOLS: [&str; 4] = ["exec", "exec_command", "shell", "shell_command"];
const READING_VERBS: [&str; 10] =
    ["cat", "sed", "head", "tail", "nl", "bat", "less", "type", "get-content", "gc"];
/// What follows the path when `cat`, `sed`, `head` or PowerShell cannot open it.
const COMPLAINTS: [&str; 4] =
    [": No such file", ": Permission denied", "' for reading: ", "' because it does not exist"];

static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(SKILL_FILE));

pub fn names_skill_file(line: &[u8]) -> bool {
    FINDER.find(line).is_some()
}

pub fn is_skill_file(path: &str) -> bool {
    path.rsplit(['/', '\\']).next() == Some(SKILL_FILE)
}

/// Whether a tool's output says that the skill in `folder` could not be opened.
pub fn could_not_open(line: &[u8], folder: &str) -> bool {
    FINDER.find_iter(line).any(|at| {
        let after = &line[at + SKILL_FILE.len()..];
        let parent = line[..at].rsplit(|byte| b"/\\ '".contains(byte)).find(|part| !part.is_empty());
        COMPLAINTS.iter().any(|complaint| after.starts_with(complaint.as_bytes()))
            && parent == Some(folder.as_bytes())
    })
}

/// The paths of the skill files that a tool call prints.
pub fn skill_files_read(tool: &str, input: &str) -> Vec<String> {
    if !SHELL_TOOLS.contains(&tool) {
        return Vec::new();
    }
    let mut paths = Vec::new();
    for script in scripts(input) {
        let files = script.split(['\n', ';', '&', '|']).flat_map(files_read);
        paths.extend(files.filter(|path| is_skill_file(path)).map(str::to_owned));
    }
    paths
}

/// The value of each `cmd` or `command` key, in JSON or in JavaScript.
fn scripts(input: &str) -> impl Iterator<Item = String> {
    input.match_indices(':').filter_map(|(colon, _)| {
        let key = input[..colon].trim_end_matches(['"', '\'', ' ']);
        if !key.ends_with("cmd") && !key.ends_with("command") {
            return None;
        }
        let literal = input[colon + 1..].trim_start();
        if let Some(rest) = literal.strip_prefix(['\'', '`']) {
            return rest.split(&literal[..1]).next().map(str::to_owned);
        }
        match serde_json::Deserializer::from_str(literal).into_iter().next()?.ok()? {
            Value::String(script) => Some(script),
            Value::Array(arguments) => {
                let words: Vec<&str> = arguments.iter().filter_map(Value::as_str).collect();
                Some(match words[..] {
                    [.., "-c" | "-lc" | "-Command", script] => script.to_owned(),
                    _ => words.join(" "),
                })
            }
            _ => None,
        }
    })
}

/// The arguments of one simple command, if all that it does is print them.
fn files_read(command: &str) -> impl Iterator<Item = &str> {
    let before_redirection = command.split('>').next().unwrap_or_default();
    let mut words =
        before_redirection.split_whitespace().map(|word| word.trim_matches(['"', '\'', '(', ')']));
    let verb = words.next().and_then(|program| program.rsplit('/').next()).unwrap_or_default();
    let edits =
        verb == "sed" && words.clone().any(|word| word.starts_with("-i") || word.starts_with("--in-place"));
    let reads = !edits && READING_VERBS.iter().any(|known| known.eq_ignore_ascii_case(verb));
    words.filter(move |_| reads)
}
