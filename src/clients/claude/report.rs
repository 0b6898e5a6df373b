//! What a tool's result reports of the work that it started, in `toolUseResult`.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::usage::Usage;
use crate::jsonl::{self, Ignored, Text, record};

record! {
    struct Line<'a> {
        "toolUseResult" required => report: Report<'a>,
    }

    pub struct Report<'a> {
        "status" => pub status: Option<Text<'a>>,
        "agentId" => pub agent_id: Option<Text<'a>>,
        "agentType" => pub agent_type: Option<Text<'a>>,
        "resolvedModel" => pub resolved_model: Option<Text<'a>>,
        "usage" => pub usage: Option<Usage<'a>>,
        "builtInFork" => pub built_in_fork: Option<bool>,
        "background" => pub background: Option<bool>,
        "backgroundTaskId" => pub background_task_id: Option<Text<'a>>,
        "taskId" => pub task_id: Option<Text<'a>>,
        "taskType" => pub task_type: Option<Text<'a>>,
        "teammate_id" => teammate_id: Option<Text<'a>>,
        "tmux_pane_id" => tmux_pane_id: Option<Text<'a>>,
        "id" => pub id: Option<Text<'a>>,
        "humanSchedule" => pub human_schedule: Option<Ignored>,
    }
}

impl<'a> Report<'a> {
    /// Most tools' results have another shape, and report nothing.
    pub fn in_line(line: &'a [u8]) -> Self {
        jsonl::parse::<Line>(line).map(|line| line.report).unwrap_or_default()
    }

    /// The name and the team of a teammate that was started.
    pub fn teammate(&self) -> Option<(&str, &str)> {
        self.teammate_id
            .as_ref()
            .filter(|_| self.status.as_deref() == Some("teammate_spawned"))?
            .split_once('@')
    }

    pub fn is_in_pane(&self) -> bool {
        self.tmux_pane_id.as_deref().is_some_and(|pane| pane != "in-process")
    }
}

/// False if these bytes of a result's line cannot hold the id of a subagent or of background work.
pub fn may_name_work(bytes: &[u8]) -> bool {
    static FINDERS: LazyLock<[Finder; 2]> = LazyLock::new(|| ["toolUseResult\"", "Id\""].map(Finder::new));
    let [report, id] = &*FINDERS;
    let report = report.find(bytes).map_or(&[][..], |at| &bytes[at..]);
    id.find_iter(report).any(|at| report[..at].ends_with(b"agent") || report[..at].ends_with(b"ask"))
}
