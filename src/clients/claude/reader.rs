//! Sends each line of a transcript to the part that it concerns.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::head::{Head, Kind};
use super::ids::Ids;
use super::main_thread::MainThread;
use super::model_calls::{self, Request};
use super::said::Said;
use super::side_thread::SideThread;
use super::totals::Totals;
use super::wire::{self, Assistant, User};
use crate::clients::{Reader, Skim};
use crate::jsonl::{self, BadLine};
use crate::model::{Facts, Key, Outcome};

/// Reads a session's file, a subagent's, or the record of compactions.
#[derive(Default, Serialize, Deserialize)]
pub struct Transcript {
    ids: Ids,
    main: MainThread,
    side: SideThread,
    request: Request,
    totals: Totals,
}

impl Reader for Transcript {
    const OPENING: &'static [u8] = br#"{"parentUuid":"#;

    fn skim(&mut self, line: &[u8], _facts: &mut Facts) -> Skim {
        let head = Head::of_line(line);
        Skim::skipped_if(head.is_idle() || (!self.awaits_result() && head.is_plain_tool_result()))
    }

    fn read(&mut self, line: &[u8], facts: &mut Facts) -> Result<(), BadLine> {
        let kind = match Head::of_line(line).kind() {
            Some(kind) if kind != Kind::Other => kind,
            // An assistant line's type comes after its content, so try that first.
            _ => match &mut jsonl::parse::<Assistant>(line) {
                Ok(reply) if &*reply.kind == "assistant" => {
                    self.read_assistant(reply, line, facts);
                    return Ok(());
                }
                _ => Kind::named(jsonl::parse::<wire::Typed>(line)?.kind.as_bytes()),
            },
        };
        match kind {
            Kind::Assistant => self.read_assistant(&mut jsonl::parse(line)?, line, facts),
            Kind::User => self.read_user(&mut jsonl::parse(line)?, line, facts),
            Kind::System => self.read_system(line, facts)?,
            Kind::CostState => {
                let mut total: wire::CostState = jsonl::parse(line)?;
                self.ids.complete_session(&mut total.session_id);
                self.totals.read(&total, facts)?;
                self.main.place_in(&total.session_id, facts);
            }
            Kind::Attachment => {
                if &*jsonl::parse::<wire::Attachment>(line)?.attachment.kind == "model_call" {
                    self.request
                        .read(jsonl::parse::<wire::ModelCall>(line)?.identified(&mut self.ids), facts);
                }
            }
            Kind::Progress => {
                if quotes_a_reply(line)? {
                    let mut progress: wire::AgentProgress = jsonl::parse(line)?;
                    model_calls::read_quoted(progress.identified(&mut self.ids), facts);
                }
            }
            Kind::Other => {}
        }
        Ok(())
    }
}

impl Transcript {
    pub fn at(path: &Path) -> Self {
        Self { ids: Ids::of_file(path), ..Self::default() }
    }

    /// Whether a tool's result matters now even if it reports no work.
    fn awaits_result(&self) -> bool {
        let mut threads = self.main.thread.iter().chain(&self.side.thread);
        self.side.awaits_task() || threads.any(|thread| thread.skills.awaits_result())
    }

    fn read_user(&mut self, line: &mut User, bytes: &[u8], facts: &mut Facts) {
        let line = line.identified(&mut self.ids);
        let said = Said::by(line);
        // Results are mostly skipped, so little may depend on them.
        let is_result = matches!(said, Said::ToolResults);
        if self.request.owns(line) && !is_result {
            return self.request.read_prompt(line);
        }
        if line.is_sidechain == Some(true) {
            return self.side.read_user(line, said, bytes, facts);
        }
        if !is_result {
            self.totals.advance(line.timestamp.0, facts);
        }
        self.main.read_user(line, said, bytes, facts);
    }

    fn read_assistant(&mut self, line: &mut Assistant, bytes: &[u8], facts: &mut Facts) {
        let line = line.identified(&mut self.ids);
        let (time, is_side) = (line.timestamp.0, line.is_sidechain == Some(true));
        let has_failed = line.is_api_error_message == Some(true);
        if line.message.is_synthetic() && !has_failed {
            return;
        }
        self.totals.advance(time, facts);
        let thread =
            if is_side { self.side.answering(line, facts) } else { self.main.answering(line, facts) };
        let turn = thread.as_ref().map_or(Key::default().and(&line.session_id), |thread| thread.turn);
        if has_failed && let Some(thread) = thread {
            thread.stand(Outcome::Failed, time, facts);
        }
        let call = line.message.call(line.request_id.as_deref(), &line.uuid, turn, time);
        if let Some(origin) = line.request_session_id.as_ref().filter(|id| **id != line.session_id) {
            self.totals.note_copy(origin, call.as_ref());
        }
        match call {
            Some(call) if is_side => self.side.read_reply(line, bytes, call, facts),
            Some(call) => self.main.read_reply(line, bytes, call, facts),
            None => {}
        }
    }

    fn read_system(&mut self, line: &[u8], facts: &mut Facts) -> Result<(), BadLine> {
        let subtype = jsonl::parse::<wire::Subtyped>(line)?.subtype.unwrap_or_default();
        if matches!(&*subtype, "local_command" | "turn_duration") {
            let mut line: wire::System = jsonl::parse(line)?;
            self.ids.complete_session(&mut line.session_id);
            if line.is_sidechain != Some(true) {
                self.totals.advance(line.timestamp.0, facts);
                self.main.read_system(&subtype, &line, facts);
            }
        }
        Ok(())
    }
}

fn quotes_a_reply(line: &[u8]) -> Result<bool, BadLine> {
    // Other kinds of progress have a `message` of another shape.
    let is_agents = &*jsonl::parse::<wire::Progress<wire::Typed>>(line)?.data.kind == "agent_progress";
    Ok(is_agents && &*jsonl::parse::<wire::Progress<wire::Quote>>(line)?.data.message.kind == "assistant")
}
