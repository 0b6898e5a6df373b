//! What a use of a tool tells: its size, a skill that it loaded, or a subagent that it ran.

use super::wire::{self, AgentProgress, Arguments, ToolCall};
use crate::clients::SkillPath;
use crate::jsonl::Text;
use crate::model::{Invocation, Name, Time};

const SKILL_TOOL: &str = "activate_skill";
/// A picture costs about 1,100 tokens, however many bytes encode it.
const PICTURE_BYTES: usize = 4_400;
/// Longer than a reply takes to stream its tools.
const STREAM_MS: i64 = 60_000;

impl ToolCall<'_> {
    /// An MCP tool is shown as `TOOL (SERVER MCP Server)`. Its own name does not say where the server's ends.
    pub fn common_name(&self) -> Name {
        let shown = self.display_name.as_ref().and_then(|shown| shown.strip_suffix(" MCP Server)"));
        let parts = shown.and_then(|shown| shown.rsplit_once(" (")).map(|(tool, server)| (server, tool));
        let parts = parts.or_else(|| self.name.split_once("__"));
        match parts.or_else(|| self.name.strip_prefix("mcp_")?.split_once('_')) {
            Some((server, tool)) => Text(format!("mcp__{server}__{tool}").into()).name(),
            None => self.name.name(),
        }
    }

    pub fn result_size(&self) -> Option<u64> {
        let result = self.result?.get();
        Some(if result.contains("\"inlineData\"") { PICTURE_BYTES } else { result.len() } as u64)
    }

    pub fn has_succeeded(&self) -> bool {
        &*self.status == "success"
    }

    pub fn has_ended(&self) -> bool {
        matches!(&*self.status, "success" | "error" | "cancelled")
    }

    /// Whether the client loaded a skill that was typed, and added that to the message before. The id is
    /// `activate_skill-MS-HEX`. Older versions give the model's uses such ids too, while its reply streams.
    pub fn is_typed_skill(&self, called: Option<Time>) -> bool {
        let Some(rest) = self.id.strip_prefix(SKILL_TOOL).and_then(|rest| rest.strip_prefix('-')) else {
            return false;
        };
        let made = rest.split('-').next().and_then(|ms| Time::from_millis(ms.parse().ok()?));
        made.zip(called).is_none_or(|(made, called)| !(called.plus_ms(-STREAM_MS)..=called).contains(&made))
    }

    pub fn loaded_skill(&self) -> Option<Invocation> {
        if &*self.name != SKILL_TOOL || !self.has_succeeded() {
            return None;
        }
        let name = wire::inside::<Arguments>(self.args)?.name?.name();
        let shown = wire::inside::<Text>(self.result_display);
        let result = wire::inside::<serde_json::Value>(self.result).unwrap_or_default().to_string();
        let folder = shown.as_deref().and_then(|shown| shown.split('`').nth(1)).or_else(|| {
            let resources = result.rsplit_once("<available_resources>")?.1;
            resources.split(r"\n").find(|line| line.contains("skills"))
        });
        Some(skill_in(folder.unwrap_or_default(), name))
    }

    /// The kind of subagent that it runs. In 0.38 each is a tool of its own.
    pub fn agent(&self) -> Option<Name> {
        if &*self.name == "invoke_agent" {
            return Some(wire::inside::<Arguments>(self.args)?.agent_name?.name());
        }
        let progress: AgentProgress =
            wire::inside(self.result_display.filter(|shown| shown.get().starts_with('{')))?;
        progress.is_subagent_progress.then(|| progress.agent_name.name())
    }
}

fn skill_in(folder: &str, name: Name) -> Invocation {
    let parts: Vec<&str> = folder.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
    let extension = parts.windows(3).rfind(|parts| parts[0] == "extensions" && parts[2] == "skills");
    match extension.map(|parts| Text(parts[1].into()).name()) {
        Some(extension) => Invocation {
            plugin: Some(extension.clone()),
            ..Invocation::named(smol_str::format_smolstr!("{extension}:{name}"))
        },
        None if matches!(parts[..], [.., "builtin", _]) => Invocation::built_in(name),
        None => SkillPath::parse(folder).invocation(&name),
    }
}
