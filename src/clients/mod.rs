//! One folder a client, behind one trait. A client knows no other client.

mod controls;
mod database;
pub mod hooks;
mod intake;
pub mod inventory;
mod payload;
mod reader;
pub mod settings;
mod shell;
mod skill_path;
mod transcripts;

mod claude;
mod codex;
mod copilot;
mod gemini;
mod openagent;
mod opencode;
mod tars;

pub use controls::Controls;
pub use intake::{Aside, Intake};
pub use reader::{Reader, Reading, Skim, resume, resume_with};
pub use skill_path::SkillPath;
pub use transcripts::{Form, Transcripts, files_beside};

/// Everything that cmdmeter knows about one client.
pub trait Client: Transcripts + hooks::Hooks + inventory::Plugins + Sync {}

impl<T: Transcripts + hooks::Hooks + inventory::Plugins + Sync> Client for T {}

#[rustfmt::skip]
pub static ALL: &[&dyn Client] = &[
    &claude::Claude,
    &codex::Codex,
    &copilot::Copilot,
    &gemini::Gemini,
    &opencode::OpenCode,
    &tars::Tars,
    &openagent::OpenAgent,
];

pub fn named(name: &str) -> Option<&'static dyn Client> {
    ALL.iter().copied().find(|client| client.name() == name)
}
