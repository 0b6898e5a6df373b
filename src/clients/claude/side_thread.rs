//! Where a subagent's turns begin, and what caused each. Up to 2.0 their lines are in the session's
//! own file, and have no agent id.

use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::keys::{self, rank};
use super::report::Report;
use super::said::Said;
use super::skills::Role;
use super::team;
use super::thread::{Thread, turn_at};
use super::wire::{Assistant, Place, User};
use crate::clients::SkillPath;
use crate::jsonl::{Prose, Text};
use crate::model::{Call, Claim, Facts, Key, Name, Origin, Outcome, Turn};

#[derive(Default, Serialize, Deserialize)]
pub struct SideThread {
    pub thread: Option<Thread>,
    agent: Option<Name>,
}

impl SideThread {
    /// Whether only copied lines have come so far, as at the top of a fork agent's file.
    pub fn awaits_task(&self) -> bool {
        self.thread.as_ref().is_some_and(|thread| thread.claim == Claim::Copy)
    }

    fn is_of(&self, agent: Option<&Text>) -> bool {
        self.thread.is_some() && self.agent.as_deref() == agent.map(|id| &**id)
    }

    pub fn read_user(&mut self, line: &User, said: Said, report: &Report, facts: &mut Facts) {
        let is_known = self.is_of(line.agent_id.as_ref());
        let is_first = match said {
            // A fork agent's task comes with the result of the copied tool use.
            Said::ToolResults => {
                let has_task = line.message.content.0.iter().any(|block| block.text.is_some());
                if let Some(thread) =
                    self.thread.as_mut().filter(|thread| !has_task && thread.claim == Claim::Copy)
                {
                    thread.claim = Claim::SideThread;
                }
                is_known && self.awaits_task()
            }
            _ if line.agent_id.is_none() && line.parent_uuid.is_none() => true,
            _ => !is_known || self.awaits_task(),
        };
        let is_idle = self.thread.as_ref().is_some_and(|thread| thread.outcome != Outcome::Open);
        if is_first {
            return self.open_first(line, &said, facts);
        } else if matches!(said, Said::Coordinator)
            || (is_idle && matches!(said, Said::Prompt | Said::Teammate(_)))
        {
            return self.open_later(line, &said, facts);
        }
        let Some(thread) = &mut self.thread else { return };
        match said {
            Said::ToolResults => thread.results(line, report, facts),
            Said::SkillText(folder) if line.source_tool_use_id.is_some() => {
                thread.skills.locate(thread.turn, line.source_tool_use_id.as_deref(), &folder, facts);
            }
            Said::Interrupt => thread.stand(Outcome::Interrupted, line.timestamp.0, facts),
            _ => {}
        }
    }

    fn open_later(&mut self, line: &User, said: &Said, facts: &mut Facts) {
        let (key, session, mut causes) = (keys::turn(&line.uuid), &*line.session_id, prompt_causes(line));
        if let Some(agent) = &self.agent {
            causes.push((rank::LAUNCH, keys::task(session, agent)));
            causes.extend(team::cause_of_task(session, agent).filter(|_| matches!(said, Said::Teammate(_))));
        }
        let previous = self.thread.as_ref().map(|thread| thread.turn).filter(|&previous| previous != key);
        self.open(key, &line.place(), causes, facts);
        facts.turn(key, Turn { previous, ..Turn::default() });
    }

    /// Whether a reply is the parent's, as copied to the top of a fork agent's file.
    pub fn is_copied_launch(&self, line: &Assistant) -> bool {
        self.awaits_task() && line.message.tools().any(|(_, _, tool)| matches!(tool, "Agent" | "Task"))
    }

    /// Whether the calls are the subagent's own for certain. The client's helpers replay the conversation.
    pub fn has_own_calls(&self) -> bool {
        !self.awaits_task() && self.agent.as_deref().and_then(helper_kind).is_none()
    }

    fn open_first(&mut self, line: &User, said: &Said, facts: &mut Facts) {
        let session = &*line.session_id;
        self.agent = line.agent_id.as_ref().map(Text::name);
        let key = self.agent.as_ref().map_or(keys::turn(&line.uuid), |id| keys::first_task(session, id));
        if is_warmup(line) {
            self.open(key, &line.place(), Vec::new(), facts);
            return facts.turn(key, Turn { agent: Some("warmup".into()), ..Turn::default() });
        }
        let mut causes = prompt_causes(line);
        causes.extend(self.agent.as_ref().map(|id| (rank::TASK, keys::task(session, id))));
        let Said::SkillText(folder) = said else {
            self.open(key, &line.place(), causes, facts);
            return;
        };
        // Under `-p` a typed fork skill's line is written last; the turn before it is not the cause.
        causes.retain(|(rank, _)| *rank != rank::MAIN_THREAD || line.prompt_id.is_none());
        let path = SkillPath::parse(folder);
        let skill = path.invocation(&Text(path.folder.into()).name());
        self.open(key, &line.place(), causes, facts).skills.load(
            key,
            Role::Forked,
            line.timestamp.0,
            skill,
            facts,
        );
    }

    /// The turn that a reply belongs to. One that comes before any task is a copy, or else is by an
    /// agent that `/clear` moved to a new session's folder.
    pub fn answering(&mut self, line: &Assistant, facts: &mut Facts) -> Option<&mut Thread> {
        if !self.is_of(line.agent_id.as_ref()) {
            let (session, agent) = (&*line.session_id, line.agent_id.as_deref().unwrap_or_default());
            self.agent = line.agent_id.as_ref().map(Text::name);
            let causes = vec![
                (rank::AGENT, keys::agent(session, agent)),
                (rank::TASK, keys::task(session, agent)),
                (rank::MAIN_THREAD, keys::main_thread(session)),
            ];
            let turn = Turn { causes, ..turn_at(&line.place(), Origin::Task) };
            self.thread = Some(Thread::open(keys::first_task(session, agent), turn, Claim::Copy, facts));
        }
        self.thread.as_mut()
    }

    pub fn read_reply(&mut self, line: &Assistant, bytes: &[u8], call: Call, facts: &mut Facts) {
        let Some(thread) = &mut self.thread else { return };
        // A compactor's file replays the conversation, and copies are merged: only its summary is marked.
        let is_compactor = self.agent.as_deref().and_then(helper_kind).is_some_and(|kind| kind == "compact");
        let compaction = is_compactor && memmem::find(bytes, b"<summary>").is_some();
        thread.reply(line, bytes, Call { compaction, ..call }, facts);
    }

    fn open(&mut self, key: Key, place: &Place, causes: Vec<(u8, Key)>, facts: &mut Facts) -> &mut Thread {
        if let Some(agent) = &self.agent {
            facts.alias(keys::agent(place.session, agent), place.time, key);
        }
        // Inline subagents interleave, so this one's end may be taken for the next one's.
        if let Some(earlier) = self.thread.as_mut().filter(|earlier| earlier.turn != key) {
            earlier.give_way(facts);
        }
        let helper = self.agent.as_deref().and_then(helper_kind);
        let turn = Turn { causes, agent: helper, ..turn_at(place, Origin::Task) };
        self.thread.insert(Thread::open(key, turn, Claim::SideThread, facts))
    }
}

/// 2.0 warms its agents' caches at launch, whatever is typed later.
fn is_warmup(line: &User) -> bool {
    line.prompt_id.is_none()
        && matches!(&line.message.content.0[..], [only] if only.text.as_ref().map(Prose::text) == Some("Warmup"))
}

/// The turn whose prompt id a task's line has, or else whatever the main thread was doing.
fn prompt_causes(line: &User) -> Vec<(u8, Key)> {
    let prompt = line.prompt_id.as_ref().map(|id| (rank::PROMPT, keys::prompt(&line.session_id, id)));
    prompt.into_iter().chain([(rank::MAIN_THREAD, keys::main_thread(&line.session_id))]).collect()
}

/// The client's own helpers have their purpose in their id, as in `acompact-3f9c1e`.
fn helper_kind(agent: &str) -> Option<Name> {
    let (kind, _) = agent.strip_prefix('a')?.split_once('-')?;
    matches!(kind, "compact" | "aside_question" | "prompt_suggestion").then(|| kind.into())
}
