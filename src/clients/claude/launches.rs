//! What a thread records of the subagents that it launches: that they began and ended, and a part of
//! their usage. That part stands in for a subagent whose own transcript is missing.

use serde::{Deserialize, Serialize};

use super::calls;
use super::keys::{self, SHORTEST_UNIQUE_ID, rank};
use super::report::Report;
use super::said::Notice;
use super::thread::Thread;
use super::wire::User;
use crate::jsonl::Text;
use crate::model::{Call, Claim, Facts, Key, Known, Name, Origin, Outcome, Session, Time, Tokens, Turn};

#[derive(Default, Serialize, Deserialize)]
pub struct Launches {
    /// The subagents in the background that have not reported yet.
    at_work: Vec<Launch>,
}

#[derive(Serialize, Deserialize)]
struct Launch {
    agent: Key,
    task: Key,
    stand_in: Key,
    model: Name,
}

impl Launches {
    pub fn read_report(&mut self, thread: &Thread, line: &User, report: &Report, facts: &mut Facts) {
        let (session, time) = (&*line.session_id, line.timestamp.0);
        let kind = report.agent_type.as_ref().map(Text::name);
        if let Some((teammate, team)) = report.teammate().filter(|_| report.is_in_pane()) {
            let name = keys::teammate(team, teammate);
            let key = keys::stand_in(thread.turn).and(teammate);
            return stand_in(key, thread, session, vec![(rank::TEAMMATE, name)], kind, facts);
        }
        if let Some(workflow) =
            report.task_id.as_ref().filter(|_| report.task_type.as_deref() == Some("local_workflow"))
        {
            // Its agents do not name it, so any subagent in the run is taken for one of them.
            let causes = vec![
                (rank::TASK, keys::task(session, workflow)),
                (rank::MAIN_THREAD, keys::main_thread(session)),
            ];
            return stand_in(keys::stand_in(thread.turn).and(workflow), thread, session, causes, None, facts);
        }
        // Older versions give a teammate's address here, which its transcript does not have.
        let Some(agent) = report.agent_id.as_ref().filter(|id| !id.contains('@')) else { return };
        let key =
            keys::stand_in(if agent.len() >= SHORTEST_UNIQUE_ID { Key::default() } else { thread.turn })
                .and(agent);
        let causes = [session, &thread.session].map(|session| (rank::TASK, keys::task(session, agent)));
        stand_in(key, thread, session, causes.into(), kind, facts);

        let task = keys::first_task(&thread.session, agent);
        if report.built_in_fork == Some(true) {
            facts.turn(task, Turn { previous: Some(thread.turn), ..Turn::default() });
        }
        let model = report.resolved_model.as_ref().map(Text::model).unwrap_or_default();
        match report.status.as_deref() {
            Some("teammate_spawned") => {}
            Some("async_launched") => {
                self.at_work.push(Launch { agent: Key::of(agent), task, stand_in: key, model })
            }
            _ if report.background == Some(true) => {}
            _ => {
                facts.outcome(task, time, Outcome::Completed);
                // The usage in a result is that of the subagent's last call.
                let call = report
                    .usage
                    .as_ref()
                    .map(|usage| calls::call(key.and(&line.uuid), time, model, usage, true));
                if let Some(call) = call.filter(|call| !call.tokens.is_zero()) {
                    facts.call(key, Call { claim: Claim::Sole, ..call });
                }
            }
        }
    }

    pub fn read_notice(&mut self, notice: &Notice, time: Time, facts: &mut Facts) {
        let (Some(agent), Some(outcome)) = (notice.task.map(Key::of), notice.outcome) else { return };
        let Some(at) = self.at_work.iter().position(|launch| launch.agent == agent) else { return };
        let Launch { task, stand_in, model, .. } = self.at_work.swap_remove(at);
        facts.outcome(task, time, outcome);
        // One sum for the last call's prompt and output. As cache reads, it costs the least that it can have.
        if let Some(cache_read) = notice.tokens {
            facts.turn(stand_in, Turn { is_stand_in: true, ..Turn::default() });
            let tokens = Tokens { cache_read, ..Tokens::default() };
            let (known, claim) = (Known::PromptOnly, Claim::Sole);
            facts
                .call(stand_in, Call { key: stand_in, time, model, tokens, known, claim, ..Call::default() });
        }
    }
}

/// Stands in for a subagent of `thread`, until a task turns up that has one of the same causes.
pub fn stand_in(
    key: Key,
    thread: &Thread,
    found_in: &str,
    causes: Vec<(u8, Key)>,
    agent: Option<Name>,
    facts: &mut Facts,
) {
    let session = if thread.session == found_in { Session::FoundIn } else { Session::Origin };
    let turn = Turn {
        origin: Origin::Task,
        is_stand_in: true,
        session: Some(session(thread.session.clone())),
        start: Some(thread.last_reply),
        outcome: Some((thread.last_reply, Outcome::Completed)),
        causes,
        agent,
        ..Turn::default()
    };
    facts.turn(key, turn);
}
