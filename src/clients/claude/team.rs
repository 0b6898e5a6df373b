//! Agent teams. A teammate works inside its lead's process as a subagent, or in a pane as a session
//! of its own. Its work, and the lead's replies to it, belong to the run that last gave it a task.

use serde::{Deserialize, Serialize};

use super::keys::{self, rank};
use super::report::Report;
use super::thread::{Thread, input_of};
use super::wire::{Assistant, Letter, User};
use crate::jsonl::Text;
use crate::model::{Facts, Key, Name};

const LEAD: &str = "team-lead";

#[derive(Default, Serialize, Deserialize)]
pub struct Team {
    /// Of the team that this session last added to.
    name: Option<Name>,
}

impl Team {
    pub fn read_report(&mut self, thread: &Thread, line: &User, report: &Report, facts: &mut Facts) {
        if let Some((teammate, team)) = report.teammate() {
            self.name = Some(Text(team.into()).name());
            self.give_task(thread, &line.session_id, teammate, facts);
        }
    }

    pub fn read_reply(&self, thread: &Thread, line: &Assistant, bytes: &[u8], facts: &mut Facts) {
        let letters = line.message.tools().filter(|&(_, _, tool)| tool == "SendMessage");
        for letter in letters.filter_map(|(index, ..)| input_of::<Letter>(bytes, index)) {
            self.give_task(thread, &line.session_id, letter.to().unwrap_or_default(), facts);
        }
    }

    /// A teammate in a pane knows its team but not the lead's session; the others know only the session.
    fn give_task(&self, thread: &Thread, session: &str, teammate: &str, facts: &mut Facts) {
        for group in self.name.as_deref().into_iter().chain([session]) {
            facts.alias(keys::teammate(group, teammate), thread.last_reply, thread.turn);
        }
    }
}

/// The cause of a turn that a message from `sender` opens in the lead's session.
pub fn causes_of_message(line: &User, sender: &str) -> Vec<(u8, Key)> {
    let groups = line.team_name.iter().chain([&line.session_id]);
    groups.map(|group| (rank::TEAMMATE, keys::teammate(group, sender))).collect()
}

/// The team and the name of the teammate whose own session a line is in.
pub fn in_pane<'a>(line: &'a User) -> Option<(&'a Text<'a>, &'a Text<'a>)> {
    line.team_name.as_ref().zip(line.agent_name.as_ref().filter(|name| &***name != LEAD))
}

/// The cause of a later task of a teammate in its lead's process, whose id is like `ascout-55fadb91`.
pub fn cause_of_task(session: &str, agent: &str) -> Option<(u8, Key)> {
    let (name, _) = agent.strip_prefix('a')?.rsplit_once('-')?;
    Some((rank::TEAMMATE, keys::teammate(session, name)))
}
