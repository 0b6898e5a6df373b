//! Where Claude Code keeps transcripts, alone and inside other apps. Every platform's place is tried
//! on every platform, so that a home copied from another machine reads the same.

use std::path::{Path, PathBuf};

use crate::clients::inventory::subfolders;
use crate::config::Env;

const XCODE: &str = "Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig/projects";
/// Cowork's tasks lie at `ACCOUNT/ORGANIZATION/[agent/]local_ID`.
const COWORK_DEPTH: usize = 4;

/// The `projects` folders besides the one in the client's own folder.
pub fn further_roots(env: &Env) -> Vec<PathBuf> {
    let config = env.folder("XDG_CONFIG_HOME", ".config");
    // The first is version 1.0.30's.
    let mut roots = vec![config.join("claude/projects"), env.home.join(XCODE)];
    let packages = subfolders(&env.folder("LOCALAPPDATA", "AppData/Local").join("Packages")).into_iter();
    let from_the_store = packages.filter(|package| is_named(package, |name| name.starts_with("Claude_")));
    let app_data =
        [env.home.join("Library/Application Support"), env.folder("APPDATA", "AppData/Roaming"), config];
    for folder in app_data.into_iter().chain(from_the_store.map(|package| package.join("LocalCache/Roaming")))
    {
        add_cowork_tasks(&folder.join("Claude/local-agent-mode-sessions"), COWORK_DEPTH, &mut roots);
    }
    roots
}

/// Each task has a `.claude` of its own. Beside it lie the user's files, and an audit log that repeats the calls.
fn add_cowork_tasks(folder: &Path, depth: usize, roots: &mut Vec<PathBuf>) {
    let projects = folder.join(".claude/projects");
    if projects.is_dir() {
        roots.push(projects);
    } else if depth > 0 && !is_named(folder, |name| name.starts_with("local_") || name == "skills-plugin") {
        for below in subfolders(folder) {
            add_cowork_tasks(&below, depth - 1, roots);
        }
    }
}

fn is_named(folder: &Path, test: impl Fn(&str) -> bool) -> bool {
    folder.file_name().and_then(|name| name.to_str()).is_some_and(test)
}

/// The repository of a folder in a worktree that Claude Code made, and may since have removed.
pub fn outside_worktree(folder: &str) -> &str {
    let marks = ["/.claude/worktrees/", r"\.claude\worktrees\"];
    marks.iter().find_map(|mark| folder.split_once(mark)).map_or(folder, |(repository, _)| repository)
}
