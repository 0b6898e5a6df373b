//! From the spool to turns: each execution is one.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::spool::{Event, Record};
use crate::clients::Reader;
use crate::jsonl::BadLine;
use crate::model::{
    Call, Facts, Key, Name, Origin, Outcome, Project, Session, SkillUse, Time, ToolUse, Turn, without_folders,
};

/// Far more executions than are ever at work together.
const REMEMBERED: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub struct SpoolReader {
    /// The latest executions, each with the skill that it loaded last.
    executions: VecDeque<(Key, Option<Name>)>,
}

impl Reader for SpoolReader {
    const OPENING: &'static [u8] = br#"{"openagent":"#;

    fn read(&mut self, line: &[u8], facts: &mut Facts) -> Result<(), BadLine> {
        let record: Record = serde_json::from_slice(line).map_err(|_| BadLine)?;
        let time = Time::parse(&record.time).ok_or(BadLine)?;
        let key = Key::of("openagent turn").and(record.conversation.as_str()).and(record.execution.as_str());
        let mut turn = sighting(&record, time);
        let at = self.executions.iter().position(|&(known, _)| known == key);
        let mut skill = if let Some((_, skill)) = at.and_then(|at| self.executions.remove(at)) {
            skill
        } else {
            // A subagent from before the first record is not this execution's.
            facts.vacate(conversation(&record.conversation), Time(0));
            facts.alias(conversation(&record.conversation), time, key);
            None
        };
        if let Some(name) = record.tool {
            let result_size = record.result_size;
            turn.tools.push(ToolUse { key: key.and(line), name, call: None, time, result_size });
        }
        match (record.event, record.used) {
            (Event::Call, _) => {
                let (tokens, known) = record.usage.unwrap_or_default().tokens();
                let request = key.and(record.request.unwrap_or(record.time).as_str());
                let (model, skill) =
                    (without_folders(&record.model.unwrap_or_default()).into(), skill.clone());
                facts.call(key, Call { key: request, time, model, skill, tokens, known, ..Call::default() });
            }
            (Event::Skill, Some(loaded)) => {
                skill = Some(loaded.name.clone());
                turn.skills.push(SkillUse { key: key.and(loaded.name.as_str()), time, skill: loaded });
            }
            (_, command) => turn.command = command,
        }
        facts.turn(key, turn);
        self.executions.push_front((key, skill));
        self.executions.truncate(REMEMBERED);
        Ok(())
    }
}

/// What any record says of its execution.
fn sighting(record: &Record, time: Time) -> Turn {
    let outcome = match record.event {
        Event::Completed => Some(Outcome::Completed),
        Event::Interrupted => Some(Outcome::Interrupted),
        Event::Failed => Some(Outcome::Failed),
        _ => None,
    };
    Turn {
        // Only some of a subagent's events may name its parent, so `Typed`, which would win, waits for the end.
        origin: match record.parent {
            Some(_) => Origin::Task,
            None if outcome.is_some() => Origin::Typed,
            None => Origin::Continued,
        },
        session: Some(Session::Origin(record.parent.as_ref().unwrap_or(&record.conversation).clone())),
        start: Some(time),
        causes: record.parent.iter().map(|parent| (0, conversation(parent))).collect(),
        agent: record.role.clone().filter(|_| record.parent.is_some()),
        outcome: outcome.map(|outcome| (time, outcome)),
        project: record.project.clone().map(Project::Folder),
        ..Turn::default()
    }
}

/// The name of a conversation's latest execution.
fn conversation(id: &str) -> Key {
    Key::of("openagent conversation").and(id)
}
