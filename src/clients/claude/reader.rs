//! Sends each line of a transcript to the part that it concerns.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::head::{Head, Kind};
use super::identity::LastReply;
use super::ids::Ids;
use super::keys;
use super::launches::Launches;
use super::main_thread::MainThread;
use super::model_calls::{self, Request};
use super::report::{self, Report};
use super::said::{Notice, Said};
use super::side_thread::SideThread;
use super::thread::Thread;
use super::totals::Totals;
use super::wire::{self, Assistant, User, UserBlock};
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
    launches: Launches,
    /// Of the main thread, and of the side thread.
    last_replies: [LastReply; 2],
}

impl Reader for Transcript {
    const OPENING: &'static [u8] = br#"{"parentUuid":"#;

    fn skim(&mut self, line: &[u8], facts: &mut Facts) -> Skim {
        let head = Head::of_line(line);
        if head.is_idle() {
            return Skim::Skipped;
        }
        let is_side = head.is_side.filter(|_| !self.awaits_result());
        let Some((is_side, results)) =
            is_side.and_then(|is_side| Some((is_side, head.plain_tool_results()?)))
        else {
            return Skim::MustParse;
        };
        self.measure(is_side, &results, facts);
        Skim::Measured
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
            Kind::Attachment => self.read_attachment(line, facts)?,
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
        self.side.awaits_task() || threads.any(|thread| thread.awaits_report || thread.skills.awaits_result())
    }

    fn thread(&self, is_side: bool) -> Option<&Thread> {
        if is_side { self.side.thread.as_ref() } else { self.main.thread.as_ref() }
    }

    fn measure(&self, is_side: bool, results: &[UserBlock], facts: &mut Facts) {
        if let Some(thread) = self.thread(is_side) {
            thread.tools.measure(thread.turn, results, facts);
        }
    }

    fn read_user(&mut self, line: &mut User, bytes: &[u8], facts: &mut Facts) {
        let line = line.identified(&mut self.ids);
        let (said, is_side) = (Said::by(line), line.is_sidechain == Some(true));
        match &said {
            Said::ToolResults => return self.read_results(line, bytes, facts),
            _ if self.request.owns(line) => return self.request.read_prompt(line),
            Said::Notification(notice) => self.launches.read_notice(notice, line.timestamp.0, facts),
            _ => {}
        }
        // A skill's text is the real result of the tool that loaded it.
        if let Some((id, thread)) = line.source_tool_use_id.as_ref().zip(self.thread(is_side)) {
            let texts = line.message.content.0.iter().filter_map(|block| block.text.as_ref());
            thread.tools.answer(thread.turn, id, texts.map(|text| text.written.len()).sum(), facts);
        }
        if is_side {
            self.side.read_user(line, said, &Report::default(), facts);
        } else {
            self.totals.advance(line.timestamp.0, facts);
            self.main.read_user(line, said, facts);
        }
    }

    /// Most results are only measured, so little else may depend on them.
    fn read_results(&mut self, line: &User, bytes: &[u8], facts: &mut Facts) {
        let is_side = line.is_sidechain == Some(true);
        self.measure(is_side, &line.message.content.0, facts);
        let is_worth_a_look = self.awaits_result() || report::may_name_work(bytes);
        let report = if is_worth_a_look { Report::in_line(bytes) } else { Report::default() };
        if is_side {
            self.side.read_user(line, Said::ToolResults, &report, facts);
        } else {
            self.main.read_results(line, &report, facts);
        }
        if let Some(thread) = if is_side { &self.side.thread } else { &self.main.thread } {
            self.launches.read_report(thread, line, &report, facts);
        }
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
        let origin = line.request_session_id.as_ref().filter(|id| **id != line.session_id);
        self.totals.note_origin(origin);
        let Some(mut call) = line.message.call(line.requested_model.as_ref(), time) else { return };
        let is_quotable = is_side && self.side.has_own_calls();
        call.key = self.last_replies[usize::from(is_side)].key(line, &call, turn, is_quotable);
        if !keys::is_unique(line.call_id()) {
            facts.retire(
                turn,
                keys::former_call(line.call_id(), &call.tokens, line.request_id.as_deref(), turn),
            );
            // This stale copy of a single line could not be matched with its original.
            if is_side && self.side.is_copied_launch(line) {
                return;
            }
        }
        if is_side {
            self.side.read_reply(line, bytes, call, facts);
        } else {
            if self.main.thread.as_ref().is_none_or(|thread| thread.start <= time) {
                self.totals.note_call(origin, &call);
            }
            self.main.read_reply(line, bytes, call, facts);
        }
    }

    fn read_attachment(&mut self, line: &[u8], facts: &mut Facts) -> Result<(), BadLine> {
        match &*jsonl::parse::<wire::Attachment>(line)?.attachment.kind {
            "model_call" => {
                self.request.read(jsonl::parse::<wire::ModelCall>(line)?.identified(&mut self.ids), facts)
            }
            // What arrives in mid-turn. A prompt with a picture has another shape.
            "queued_command" => {
                if let Ok(wire::QueuedNotice { attachment, timestamp }) = jsonl::parse(line)
                    && attachment.prompt.starts_with(Notice::OPENING)
                {
                    self.launches.read_notice(&Notice::read(&attachment.prompt), timestamp.0, facts);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn read_system(&mut self, line: &[u8], facts: &mut Facts) -> Result<(), BadLine> {
        let subtype = jsonl::parse::<wire::Subtyped>(line)?.subtype.unwrap_or_default();
        if matches!(&*subtype, "local_command" | "turn_duration" | "scheduled_task_fire") {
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
