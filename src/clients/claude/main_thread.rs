//! Where the turns of a session's main thread begin, and what caused each.

use serde::{Deserialize, Serialize};

use super::keys::{self, rank};
use super::report::Report;
use super::said::{self, Notice, Said};
use super::skills::{self, Role};
use super::team::Team;
use super::thread::{Thread, turn_at};
use super::wire::{Assistant, ForkedFrom, Place, System, User};
use super::{launches, schedule, team};
use crate::jsonl::Text;
use crate::model::{Call, Claim, Facts, Invocation, Key, Name, Origin, Outcome, Session, Time, Turn};

/// Built-ins that expand into a prompt as anyone's command does. `review` is left out, being a
/// common name for one's own.
const PROMPT_BUILT_INS: [&str; 5] = ["init", "insights", "pr-comments", "security-review", "statusline"];

#[derive(Default, Serialize, Deserialize)]
pub struct MainThread {
    pub thread: Option<Thread>,
    /// A local command, which opens a turn only if a call follows.
    local: Option<Opening>,
    after_caveat: bool,
    /// A turn without calls that may be a copy, and the prompt id on its line.
    unplaced: Option<(Key, Name)>,
    /// A scheduled prompt is about to come, perhaps with the name of its schedule.
    fired: Option<Option<Key>>,
    team: Team,
    /// The bytes of text in the current turn, counted until the source's first call.
    opening_bytes: u64,
    has_called: bool,
}

/// The line at which a turn opens.
#[derive(Serialize, Deserialize)]
struct Opening {
    turn: Key,
    time: Time,
    prompt: Option<Key>,
    command: Option<Invocation>,
    /// A local command has given the model something to answer, as `/goal` does.
    has_prompted: bool,
    /// A caveat or its output shows that it ran in the client.
    ran_locally: bool,
}

impl Opening {
    fn at(line: &User, command: Option<Invocation>) -> Self {
        // A fork overwrites `promptId` in the lines that it copies.
        let prompt = line.turn_prompt_id.as_ref().or(line.prompt_id.as_ref());
        Self {
            turn: keys::turn(&line.uuid),
            time: line.timestamp.0,
            prompt: prompt.map(|id| keys::prompt(&line.session_id, id)),
            command,
            has_prompted: false,
            ran_locally: false,
        }
    }
}

impl MainThread {
    pub fn read_results(&mut self, line: &User, report: &Report, facts: &mut Facts) {
        if let Some(thread) = &mut self.thread {
            thread.results(line, report, facts);
            schedule::read_report(thread, report, facts);
            self.team.read_report(thread, line, report, facts);
        }
    }

    pub fn read_user(&mut self, line: &User, said: Said, facts: &mut Facts) {
        let is_companion = matches!(said, Said::Meta | Said::SkillText(_) | Said::StackedCommand(_));
        let before = self.thread.as_ref().map(|thread| thread.turn);
        self.follow(line, said, facts);
        if let Some(turn) = self.thread.as_ref().map(|thread| thread.turn).filter(|_| !self.has_called) {
            if before != Some(turn) {
                self.opening_bytes = 0;
            } else if !is_companion {
                return;
            }
            let texts = line.message.content.0.iter().filter_map(|block| block.text.as_ref());
            self.opening_bytes += texts.map(|text| text.len() as u64).sum::<u64>();
            facts.turn(turn, Turn { opening_bytes: self.opening_bytes, ..Turn::default() });
        }
    }

    fn follow(&mut self, line: &User, said: Said, facts: &mut Facts) {
        if self.unplaced.as_ref().zip(line.prompt_id.as_deref()).is_some_and(|((_, own), next)| own != next) {
            self.place_in(&line.session_id, facts);
        }
        let after_caveat = std::mem::replace(&mut self.after_caveat, matches!(said, Said::Caveat));
        let fired = self.fired.take().filter(|_| line.prompt_source.as_deref() != Some("typed"));
        let is_scheduled = fired.is_some() || line.turn_origin.as_deref() == Some("scheduled");
        match said {
            Said::Prompt | Said::Meta | Said::Slash(_) | Said::Command(_) if is_scheduled => {
                let thread = self.wake_up(line, schedule::causes(line, fired.flatten()), facts);
                if let Said::Command(name) = said {
                    let role = Role::Skill(skills::load_key(&line.uuid));
                    thread.skills.load(thread.turn, role, line.timestamp.0, Invocation::named(name), facts);
                }
            }
            Said::Slash(name) if after_caveat => self.open_forked_skill(line, name, facts),
            Said::LocalCommand(name) if name == "compact" => {
                self.open_silent(line, Invocation::built_in(name), facts);
            }
            Said::Prompt | Said::Slash(_) | Said::Coordinator => {
                self.open_typed(Opening::at(line, None), &line.place(), facts);
            }
            Said::Command(name) => self.read_command(line, name, facts),
            Said::LocalCommand(name) => {
                let opening = Opening::at(line, Some(Invocation::named(name)));
                self.local = Some(Opening { ran_locally: after_caveat, ..opening });
            }
            Said::ShellCommand => {
                self.local = Some(Opening { has_prompted: true, ..Opening::at(line, None) })
            }
            Said::Notification(notice) => _ = self.wake_up(line, causes_of(&notice, &line.session_id), facts),
            Said::Teammate(sender) => {
                let own = team::in_pane(line)
                    .map(|(team, name)| vec![(rank::TEAMMATE, keys::teammate(team, name))]);
                self.wake_up(line, own.unwrap_or_else(|| team::causes_of_message(line, sender)), facts);
            }
            Said::Outsider if !self.thread.as_ref().is_some_and(Thread::is_working) => {
                self.wake_up(line, Vec::new(), facts);
            }
            Said::Meta => self.read_meta(line),
            Said::LocalOutput => {
                // Only a built-in prints to the terminal.
                if let Some(command) = self.local.as_mut().and_then(|local| local.command.as_mut()) {
                    *command = Invocation::built_in(command.name.clone());
                }
                self.printed(Outcome::Completed, line.timestamp.0, facts);
            }
            Said::LocalError => self.printed(Outcome::Failed, line.timestamp.0, facts),
            said => self.go_on(line, said, facts),
        }
    }

    fn go_on(&mut self, line: &User, said: Said, facts: &mut Facts) {
        let is_typed_skill = matches!(said, Said::SkillText(_)) && line.source_tool_use_id.is_none();
        if let Some(local) = self.local.take_if(|_| is_typed_skill) {
            self.open_typed(local, &line.place(), facts);
        }
        let Some(thread) = &mut self.thread else { return };
        let time = line.timestamp.0;
        match said {
            Said::StackedCommand(name) => {
                let role = Role::Skill(skills::load_key(&line.uuid));
                thread.skills.load(thread.turn, role, time, Invocation::named(name), facts);
            }
            Said::SkillText(folder) => {
                thread.skills.locate(thread.turn, line.source_tool_use_id.as_deref(), &folder, facts);
            }
            Said::StopBlocked => {
                self.local = None;
                thread.force_on(time, facts);
            }
            Said::Interrupt if self.local.is_none() || thread.is_working() => {
                thread.stand(Outcome::Interrupted, time, facts);
            }
            _ => {}
        }
    }

    fn read_command(&mut self, line: &User, name: Name, facts: &mut Facts) {
        if self.thread.as_ref().is_some_and(|thread| thread.is_working() && thread.skills.just_loaded(&name))
        {
            return;
        }
        let is_built_in = PROMPT_BUILT_INS.contains(&name.as_str());
        let command = if is_built_in { Invocation::built_in(name) } else { Invocation::named(name) };
        self.open_typed(Opening::at(line, Some(command)), &line.place(), facts);
    }

    fn read_meta(&mut self, line: &User) {
        let prompt = Opening::at(line, None).prompt;
        self.local.take_if(|local| local.prompt != prompt);
        if let Some(local) = &mut self.local {
            local.has_prompted = true;
        }
    }

    pub fn read_system(&mut self, subtype: &str, line: &System, facts: &mut Facts) {
        let (time, content) = (line.timestamp.0, line.content.as_deref().unwrap_or_default());
        if subtype == "scheduled_task_fire" {
            self.fired = Some(line.task_id.as_deref().map(keys::schedule));
        }
        let Some(thread) = &mut self.thread else { return };
        if subtype == "turn_duration" && thread.is_working() {
            thread.stand(Outcome::Completed, time, facts);
        }
        let launch = said::between(content, "<forked-skill-launch>", "</forked-skill-launch>");
        if let Some(agent) = launch.and_then(|launch| said::between(launch, r#""agentId":""#, "\"")) {
            facts.alias(keys::task(&line.session_id, agent), time, thread.turn);
        }
        if content.starts_with("<local-command-stdout>") {
            self.printed(Outcome::Completed, time, facts);
        } else if content.starts_with("<local-command-stderr>") {
            self.printed(Outcome::Failed, time, facts);
        }
    }

    /// The turn that a reply belongs to, if any has begun.
    pub fn answering(&mut self, line: &Assistant, facts: &mut Facts) -> Option<&mut Thread> {
        // Some local commands run in the middle of a turn, which then goes on.
        let is_working = self.thread.as_ref().is_some_and(Thread::is_working);
        if let Some(local) =
            self.local.take().filter(|local| local.has_prompted || !local.ran_locally || !is_working)
        {
            self.open_typed(local, &line.place(), facts);
        }
        self.thread.as_mut()
    }

    pub fn read_reply(&mut self, line: &Assistant, bytes: &[u8], call: Call, facts: &mut Facts) {
        let origin = line.request_session_id.as_ref().or(forked_from(line.forked_from.as_ref()));
        let session = origin.unwrap_or(&line.session_id);
        let mut thread = match self.thread.take() {
            Some(thread) if call.time < thread.start || thread.session == **session => thread,
            Some(mut thread) if !thread.has_calls() => {
                thread.session = session.name();
                facts.turn(thread.turn, Turn { session: origin.map(named_origin), ..Turn::default() });
                thread
            }
            earlier => Self::take_over(earlier, line, origin, &call, facts),
        };
        let is_replay = call.time < thread.start;
        thread.reply(line, bytes, call, facts);
        if !is_replay {
            schedule::read_reply(&thread, line, facts);
            self.team.read_reply(&thread, line, bytes, facts);
        }
        (self.has_called, self.fired) = (true, None);
        self.thread = Some(thread);
    }

    /// Opens a turn at a call: one that goes on from `earlier` in another session, or one whose
    /// beginning was not copied.
    fn take_over(
        earlier: Option<Thread>,
        line: &Assistant,
        origin: Option<&Text>,
        call: &Call,
        facts: &mut Facts,
    ) -> Thread {
        let key = keys::turn_of_call(call.key);
        let mut turn = turn_at(&line.place(), Origin::Continued);
        turn.session = origin.map(named_origin).or(turn.session);
        turn.previous = earlier.as_ref().map(|earlier| earlier.turn);
        let cause = match &earlier {
            Some(earlier) => {
                facts.alias(earlier.turn, earlier.start, earlier.turn);
                Some(earlier.turn)
            }
            None => origin.map(|origin| keys::main_thread(origin)),
        };
        turn.causes.extend(cause.map(|name| (rank::MAIN_THREAD, name)));
        facts.alias(keys::main_thread(&line.session_id), call.time, key);
        let claim = if earlier.is_some() { Claim::MainThread } else { Claim::Copy };
        let mut thread = Thread::open(key, turn, claim, facts);
        thread.skills = earlier.map(|earlier| earlier.skills).unwrap_or_default();
        thread
    }

    /// Opens a turn that nobody typed. In a teammate's own session, it is a subagent's.
    fn wake_up(&mut self, line: &User, causes: Vec<(u8, Key)>, facts: &mut Facts) -> &mut Thread {
        let agent = team::in_pane(line).map(|(_, name)| name.name());
        let origin = if agent.is_some() { Origin::Task } else { Origin::Continued };
        let turn = Turn { causes, agent, ..turn_at(&line.place(), origin) };
        let thread = self.open(Opening::at(line, None), &line.session_id, turn, facts);
        // Notifications that arrive together get one reply.
        thread.may_be_silent = true;
        thread
    }

    /// A typed `context: fork` skill. Its subagent names the prompt.
    fn open_forked_skill(&mut self, line: &User, name: Name, facts: &mut Facts) {
        self.open_silent(line, Invocation::named(name), facts);
        if let Some((thread, prompt)) = self.thread.as_ref().zip(Opening::at(line, None).prompt) {
            let key = keys::stand_in(thread.turn);
            launches::stand_in(key, thread, &line.session_id, vec![(rank::PROMPT, prompt)], None, facts);
        }
    }

    /// Opens the turn of a command whose calls are in another file, and so cannot name its session.
    fn open_silent(&mut self, line: &User, command: Invocation, facts: &mut Facts) {
        let thread = self.open_typed(Opening::at(line, Some(command)), &line.place(), facts);
        thread.may_be_silent = true;
        self.unplaced = Some((thread.turn, line.prompt_id.as_ref().map(Text::name).unwrap_or_default()));
        if let Some(origin) = forked_from(line.forked_from.as_ref()) {
            self.place_in(origin, facts);
        }
    }

    /// Says where the last turn without calls was typed. `--fork-session` copies no total, and gives
    /// what it copies the next prompt's id, so a total or another id after a turn shows the original.
    pub fn place_in(&mut self, session: &Text, facts: &mut Facts) {
        if let Some((turn, _)) = self.unplaced.take() {
            facts.turn(turn, Turn { session: Some(named_origin(session)), ..Turn::default() });
        }
    }

    /// A local command has written its output, which ends a turn that needs no call.
    fn printed(&mut self, outcome: Outcome, time: Time, facts: &mut Facts) {
        if let Some(local) = &mut self.local {
            local.ran_locally = true;
        }
        if let Some(thread) = &mut self.thread
            && thread.may_be_silent
            && !thread.has_calls()
            && thread.outcome == Outcome::Open
        {
            thread.stand(outcome, time, facts);
        }
    }

    fn open_typed(&mut self, opening: Opening, place: &Place, facts: &mut Facts) -> &mut Thread {
        let turn = Turn { start: Some(opening.time), ..turn_at(place, Origin::Typed) };
        self.open(opening, place.session, turn, facts)
    }

    fn open(&mut self, opening: Opening, session: &str, mut turn: Turn, facts: &mut Facts) -> &mut Thread {
        if let Some(previous) = &mut self.thread {
            previous.give_way(facts);
            turn.previous = Some(previous.turn).filter(|&previous| previous != opening.turn);
        }
        (self.local, self.unplaced) = (None, None);
        for name in opening.prompt.into_iter().chain([keys::main_thread(session)]) {
            facts.alias(name, opening.time, opening.turn);
        }
        let thread = self.thread.insert(Thread::open(opening.turn, turn, Claim::MainThread, facts));
        if let Some(command) = opening.command {
            thread.skills.load(opening.turn, Role::Command, opening.time, command, facts);
        }
        thread
    }
}

fn causes_of(notice: &Notice, session: &str) -> Vec<(u8, Key)> {
    let causes = [
        (rank::TOOL_USE, notice.tool_use.and_then(|id| keys::tool_use(session, id))),
        (rank::AGENT, notice.task.map(|id| keys::agent(session, id))),
        (rank::TASK, notice.task.map(|id| keys::task(session, id))),
    ];
    causes.into_iter().filter_map(|(rank, name)| Some((rank, name?))).collect()
}

fn forked_from<'a>(mark: Option<&'a ForkedFrom>) -> Option<&'a Text<'a>> {
    mark?.session_id.as_ref()
}

fn named_origin(session: &Text) -> Session {
    Session::Origin(session.name())
}
