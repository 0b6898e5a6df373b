//! What a run's turns say of it, apart from its calls.

use super::gather::Gathered;
use crate::model::{Invocation, Key, KeySet, Kind, Name, Origin, Outcome, Run, RunId, Time, Turn};

#[derive(Default)]
pub struct Description {
    run: Run,
    is_log_only: bool,
    started: Option<Time>,
    outcome: Option<(Time, Outcome)>,
    skills: Vec<(Time, Invocation)>,
    skill_loads: Vec<Vec<Name>>,
    notes: Vec<Invocation>,
    has_busy_agents: bool,
    /// The causes of the subagents' tasks that are on record.
    launched: KeySet,
    /// Each stand-in's causes and tokens.
    stand_ins: Vec<(Vec<(u8, Key)>, u64)>,
}

impl Description {
    /// The root comes first.
    pub fn add(&mut self, turn: &Turn, is_root: bool) {
        if turn.forgotten {
            return;
        }
        if turn.is_stand_in {
            let tokens = turn.calls.iter().fold(0, |sum: u64, call| sum.saturating_add(call.tokens.total()));
            return self.stand_ins.push((turn.causes.clone(), tokens));
        }
        let (run, began) = (&mut self.run, turn.began());
        run.continuations = run.continuations.saturating_add(turn.continuations);
        run.project = run.project.take().or_else(|| Some(turn.project.as_ref()?.name().clone()));
        run.branch = run.branch.take().or_else(|| turn.branch.clone());
        run.stopped_by = run.stopped_by.take().or_else(|| turn.stopped_by.clone());
        run.reader = run.reader.max(turn.reader);
        self.skills.extend(turn.skills.iter().map(|used| (used.time, used.skill.clone())));
        if turn.skills.len() > 1 {
            self.skill_loads.push(turn.skills.iter().map(|used| used.skill.name.clone()).collect());
        }
        self.notes.extend(turn.notes.iter().cloned());
        // A row is stamped apart from the event that it repeats, and must not move the run's start.
        if is_root || turn.origin != Origin::LogRow {
            self.started = self.started.into_iter().chain(began).min();
        }
        if turn.origin == Origin::Task {
            self.launched.extend(turn.causes.iter().map(|&(_, name)| name));
            self.has_busy_agents |=
                turn.outcome.map_or(turn.start.is_some(), |(_, outcome)| outcome == Outcome::Open);
        }
        // A run that only a log knows of has nothing but its rows to tell how it ended.
        self.is_log_only |= is_root && turn.origin == Origin::LogRow;
        if is_root || turn.origin == Origin::Continued || (self.is_log_only && turn.origin == Origin::LogRow)
        {
            let is_at_work = is_root || turn.calls.iter().any(|call| !call.compaction);
            let open = began.filter(|_| is_at_work).map(|began| (began, Outcome::Open));
            self.outcome = self.outcome.max(turn.outcome.or(open));
        }
    }

    /// Describes the run, and names each entry's skill.
    pub fn finish(mut self, id: RunId, root: &Turn, gathered: &mut Gathered) {
        let mut command = root.command.clone();
        self.skills
            .sort_unstable_by(|(a_time, a), (b_time, b)| (&a.name, a_time, a).cmp(&(&b.name, b_time, b)));
        let mut skills: Vec<Invocation> = Vec::new();
        for (_, skill) in self.skills {
            match command.iter_mut().chain(skills.last_mut()).find(|known| known.name == skill.name) {
                Some(known) => known.fill_from(&skill),
                None => skills.push(skill),
            }
        }
        for entry in gathered.entries.iter_mut().filter(|entry| !entry.forgotten) {
            let skill = entry.call.skill.take().or_else(|| entry.thread.skill.clone());
            entry.call.skill =
                skill.filter(|skill| command.as_ref().is_none_or(|command| command.name != *skill));
        }
        let folded = gathered.checkpoint.iter().flat_map(|checkpoint| checkpoint.slices());
        let charged =
            gathered.entries.iter().map(|entry| &entry.call.skill).chain(folded.map(|slice| &slice.skill));
        for name in charged.flatten() {
            if let Err(at) = skills.binary_search_by(|known| known.name.cmp(name)) {
                skills.insert(at, Invocation::named(name.clone()));
            }
        }
        for used in command.iter_mut().chain(&mut skills) {
            self.notes
                .iter()
                .find(|note| note.name == used.name)
                .into_iter()
                .for_each(|note| used.take_note(note));
        }
        for (causes, tokens) in self.stand_ins {
            if causes.iter().all(|(_, name)| !self.launched.contains(name)) {
                self.run.missing_agents += 1;
                self.run.missing_tokens = self.run.missing_tokens.saturating_add(tokens);
            }
        }
        let has_calls =
            gathered.checkpoint.is_some() || gathered.entries.iter().any(|entry| !entry.forgotten);
        gathered.is_shown =
            !root.forgotten && self.started.is_some() && (root.origin == Origin::Typed || has_calls);
        (gathered.skill_loads, gathered.has_busy_agents) = (self.skill_loads, self.has_busy_agents);
        gathered.run = Run {
            id,
            client: root.client.clone(),
            session: root.session.as_ref().map(|session| session.id().clone()).unwrap_or_default(),
            kind: if command.is_some() { Kind::Command } else { Kind::Prompt },
            command,
            skills,
            started: self.started.unwrap_or_default(),
            // Some clients write a turn that a hook ended as completed.
            outcome: Some(if self.run.stopped_by.is_some() {
                Outcome::Interrupted
            } else {
                self.outcome.unwrap_or_default().1
            }),
            ..self.run
        };
    }
}
