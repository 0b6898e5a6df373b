//! What a line for the user calls a run.

use super::Hook;
use crate::model::{Basis, Invocation, Name, Run, Usage};
use crate::render::human;

pub enum Subject<'a> {
    Command(&'a Name),
    Skills(Vec<&'a Name>),
    Prompt,
}

impl<'a> Subject<'a> {
    pub fn of(run: &'a Run) -> Self {
        Self::among(run, |_| true)
    }

    /// As if the run had used only some of its command and skills.
    pub fn among(run: &'a Run, counts: impl Fn(&&Invocation) -> bool) -> Self {
        let skills: Vec<&Name> = run.skills.iter().filter(&counts).map(|skill| &skill.name).collect();
        match run.command.as_ref().filter(&counts) {
            Some(command) => Self::Command(&command.name),
            None if skills.is_empty() => Self::Prompt,
            None => Self::Skills(skills),
        }
    }

    pub fn names(&self) -> &[&'a Name] {
        match self {
            Self::Command(name) => std::slice::from_ref(name),
            Self::Skills(names) => names,
            Self::Prompt => &[],
        }
    }

    pub fn title(&self, hook: &Hook) -> String {
        let names = Vec::from_iter(self.names().iter().map(|name| name.as_str())).join(", ");
        match self {
            Self::Command(_) => format!("{}{names}", hook.firing.live.sigil()),
            Self::Skills(skills) if skills.len() == 1 => format!("skill {names}"),
            Self::Skills(_) => format!("skills {names}"),
            Self::Prompt => "prompt".to_owned(),
        }
    }
}

/// `$0.41`, `at least $0.41`.
pub fn cost(usage: &Usage) -> String {
    let Some(amount) = usage.cost.map(human::money) else { return "unpriced".to_owned() };
    match usage.basis {
        Basis::Exact if usage.unpriced_calls == 0 => amount,
        Basis::Estimated if usage.unpriced_calls == 0 => format!("about {amount}"),
        _ => format!("at least {amount}"),
    }
}
