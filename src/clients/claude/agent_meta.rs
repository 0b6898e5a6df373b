//! The `agent-<id>.meta.json` beside a subagent's transcript.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::keys::{self, rank};
use super::{ids, wire};
use crate::clients::Reader;
use crate::jsonl::{self, BadLine, Text};
use crate::model::{Facts, Name, Origin, Session, Turn};

/// The document names neither its agent nor its session, so both come from its path.
#[derive(Serialize, Deserialize)]
pub struct AgentMeta {
    session: Name,
    agent: Name,
}

impl AgentMeta {
    pub fn at(path: &Path) -> Option<Self> {
        let agent = path.file_name()?.to_str()?.strip_prefix("agent-")?.strip_suffix(".meta.json")?;
        let session = ids::session_above(path)?;
        Some(Self { session: session.into(), agent: agent.into() })
    }
}

impl Reader for AgentMeta {
    const OPENING: &'static [u8] = br#"{"agentType":"#;

    fn read(&mut self, document: &[u8], facts: &mut Facts) -> Result<(), BadLine> {
        let meta: wire::AgentMeta = jsonl::parse(document)?;
        let tool_use = meta.tool_use_id.and_then(|id| keys::tool_use(&self.session, &id));
        let sighting = Turn {
            origin: Origin::Task,
            session: Some(Session::FoundIn(self.session.clone())),
            causes: tool_use.map(|name| (rank::TOOL_USE, name)).into_iter().collect(),
            agent: meta.agent_type.as_ref().map(Text::name),
            ..Turn::default()
        };
        facts.turn(keys::first_task(&self.session, &self.agent), sighting);
        Ok(())
    }
}
