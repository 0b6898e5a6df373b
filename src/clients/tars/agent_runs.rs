//! `runs.json`, which says who started each subagent.

use serde::{Deserialize, Serialize};

use super::names;
use crate::clients::Reader;
use crate::jsonl::{BadLine, Text};
use crate::model::{Facts, Key, Origin, Outcome, Session, Time, Turn};

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Document<'a> {
    runs: Option<Vec<AgentRun<'a>>>,
}

/// A field that is left out is empty.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct AgentRun<'a> {
    run_id: Text<'a>,
    session_id: Text<'a>,
    parent_run_id: Text<'a>,
    parent_session_id: Text<'a>,
    agent: Text<'a>,
    status: Text<'a>,
    created_at: Text<'a>,
    completed_at: Text<'a>,
}

#[derive(Serialize, Deserialize)]
pub struct AgentRuns;

impl Reader for AgentRuns {
    const OPENING: &'static [u8] = br#"{"runs":"#;

    fn read(&mut self, document: &[u8], facts: &mut Facts) -> Result<(), BadLine> {
        let document: Document = serde_json::from_slice(document).map_err(|_| BadLine)?;
        let runs = document.runs.unwrap_or_default();
        for run in &runs {
            let Some(created) = Time::parse(&run.created_at) else { continue };
            let parent =
                given(&run.parent_run_id).and_then(|id| runs.iter().find(|other| other.run_id == *id));
            let caller = parent.map(|parent| &parent.session_id).or(given(&run.parent_session_id));
            // The time is cut to the second, which can put it before the prompt that caused it.
            let is_cut = !run.created_at.contains('.');
            let mut causes = caller.map(|caller| run.causes(caller)).unwrap_or_default();
            causes.extend(given(&run.session_id).map(|session| (0, names::launcher(session))));
            let task = Turn {
                origin: Origin::Task,
                session: Some(Session::Origin(caller.unwrap_or(&run.session_id).name())),
                start: Some(created.plus_ms(if is_cut { 999 } else { 0 })),
                causes,
                agent: given(&run.agent).map(Text::name),
                outcome: Some(run.outcome(created)),
                ..Turn::default()
            };
            let key = Key::of("tars task").and(&run.session_id).and(&run.run_id).and_number(created.0);
            facts.turn(key, task);
            facts.alias(names::job(&run.session_id, &run.run_id), created, key);
            facts.vacate(names::run(&run.run_id), Time(0));
            facts.alias(names::run(&run.run_id), created, key);
            if let Some(completed) = Time::parse(&run.completed_at) {
                facts.vacate(names::run(&run.run_id), completed.plus_ms(1000));
            }
            if given(&run.session_id).is_some() {
                facts.alias(names::agent_in(&run.session_id), created, key);
            }
        }
        Ok(())
    }
}

impl AgentRun<'_> {
    fn causes(&self, caller: &str) -> Vec<(u8, Key)> {
        names::causes(caller, given(&self.parent_run_id).map(|run| names::job(caller, run)))
    }

    fn outcome(&self, created: Time) -> (Time, Outcome) {
        let completed = Time::parse(&self.completed_at);
        let outcome = match &*self.status {
            "failed" => Outcome::Failed,
            "canceled" => Outcome::Interrupted,
            status if status == "completed" || completed.is_some() => Outcome::Completed,
            _ => Outcome::Open,
        };
        (completed.unwrap_or(created), outcome)
    }
}

fn given<'a, 'b>(text: &'a Text<'b>) -> Option<&'a Text<'b>> {
    (!text.is_empty()).then_some(text)
}
