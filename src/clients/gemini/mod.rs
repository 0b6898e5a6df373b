//! Gemini CLI.

mod hooks;
mod inventory;
mod keys;
mod places;
mod prompt;
mod reader;
mod settings;
mod thread;
mod tools;
mod wire;

use std::path::{Path, PathBuf};

use memchr::memmem;

use self::reader::Chat;
use super::{Controls, Form, Reading, Transcripts, files_beside, resume_with};
use crate::config::Env;

pub struct Gemini;

impl Transcripts for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn controls(&self) -> Controls {
        Controls {
            new_session: "type /clear",
            compact: "type /compress",
            trim_startup: "turn off the extensions and MCP servers that you do not use",
            subagent_model: "set `model` in the agent's file",
            instructions: "GEMINI.md",
            ..Controls::GENERAL
        }
    }

    fn folder(&self, env: &Env) -> PathBuf {
        places::home(env).join(".gemini")
    }

    /// The second is that of the macOS sandbox.
    fn roots(&self, env: &Env) -> Vec<PathBuf> {
        vec![self.folder(env).join("tmp"), places::home(env).join(".cache/.gemini/tmp")]
    }

    fn enters(&self, folder: &Path) -> bool {
        !places::is_beside_chats(folder)
    }

    fn form(&self, path: &Path) -> Option<Form> {
        let name = path.file_name()?.to_str()?;
        let is_chat = name.starts_with("session-") || places::chats_above(path).is_some();
        form_by_name(name).filter(|_| is_chat)
    }

    fn recognises(&self, path: &Path, head: &[u8]) -> Option<Form> {
        let has = |text: &[u8], key: &str| memmem::find(text, key.as_bytes()).is_some();
        let opening = &head[..head.len().min(512)];
        let first_line = opening.split(|&byte| byte == b'\n').next()?;
        let is_document = !has(first_line, "\"sessionId\"") || has(first_line, "\"messages\"");
        let form = if is_document { Form::Document } else { Form::Lines };
        (has(opening, "\"sessionId\"") && has(opening, "\"projectHash\""))
            .then(|| self.form(path).unwrap_or(form))
    }

    /// A resumed document has a line file of the same name, and subagents have a folder named after the session.
    fn neighbours(&self, path: &Path) -> Vec<PathBuf> {
        let stem = path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
        let short_id = stem.rsplit('-').next().unwrap_or(stem);
        files_beside(path, |name| name.starts_with(short_id) || name.contains(&format!("-{short_id}.")))
    }

    fn reader(&self, path: &Path, state: Option<&[u8]>) -> Option<Box<dyn Reading>> {
        resume_with(state, || Chat::at(path), |chat| chat.in_project(places::project_of(path)))
    }
}

fn form_by_name(name: &str) -> Option<Form> {
    // The client sets aside a file that it cannot read back. Its calls were billed all the same.
    match name.split(".unreadable-").next()?.rsplit_once('.')?.1 {
        "jsonl" => Some(Form::Lines),
        "json" => Some(Form::Document),
        _ => None,
    }
}
