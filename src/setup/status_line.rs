//! cmdmeter's status line, added to the one that the user has.
//!
//! The user's command is kept inside ours, which runs it first. So nothing else has to remember it.

use std::path::Path;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::json;

use super::change::{Change, EMPTY_OBJECT, SettingsFile, left_alone};
use super::program::{HOOK_NAME, is_hook};
use crate::clients::settings::StatusLineFile;
use crate::clients::settings::kept::KeptLine;
use crate::clients::settings::line::{self, Shell};
use crate::json_text::{JsonText, Place};

const MEMBER: &str = "statusLine";
const EVENT: &str = "statusline";
/// Holds the user's JSON string in Base64, where its escapes are not those that we would write.
const SPELLED: &str = "--spelled=";

pub struct StatusLine {
    client: &'static str,
    shell: Shell,
    file: SettingsFile,
    json: JsonText,
}

/// A status line that `install` wrote.
struct Ours {
    program: String,
    kept: Option<Theirs>,
}

/// The user's own command.
struct Theirs {
    command: String,
    /// As their file had it.
    spelling: String,
}

impl StatusLine {
    pub fn read(client: &'static str, settings: StatusLineFile) -> Result<Self> {
        let file = SettingsFile::read(settings.path)?;
        Ok(Self { client, shell: settings.shell, json: file.json(EMPTY_OBJECT)?, file })
    }

    /// The member to add to settings that have none.
    pub fn member(client: &str, shell: Shell, program: &str) -> (&'static str, serde_json::Value) {
        (MEMBER, json!({ "type": "command", "command": shell.line(program, &[client, EVENT]) }))
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    /// The program that it runs, if `install` wrote it.
    pub fn program(&self) -> Option<String> {
        self.ours().map(|ours| ours.program)
    }

    /// `None` if it shows ours already, be it through a command that the user wrote.
    pub fn installing(&self, program: &str) -> Result<Option<Change>> {
        let mut json = self.json.clone();
        if json.member(&[], MEMBER).is_none() {
            let (name, value) = Self::member(self.client, self.shell, program);
            json.append(&[], Some(name), &value)?;
            return Ok(self.file.change_to(Some(json.text())));
        }
        let (place, command) = (self.command().context("its \"statusLine\" has no command"))
            .with_context(|| left_alone("add to", self.path()))?;
        let kept = match self.ours() {
            Some(ours) => ours.kept,
            None if command.contains(HOOK_NAME) => return Ok(None),
            None => Some(Theirs { command, spelling: self.json.spelling(&place).to_owned() }),
        };
        let arguments = [self.client, EVENT];
        let line = match kept {
            Some(Theirs { command, spelling }) => {
                let spelled = format!("{SPELLED}{}", BASE64_URL_SAFE_NO_PAD.encode(&spelling));
                let spelled = (spelling != usual_spelling(&command)).then_some(spelled.as_str());
                KeptLine::inside(self.shell, program, &[&arguments, spelled.as_slice()].concat(), &command)
            }
            None => self.shell.line(program, &arguments),
        };
        json.replace(&place, &json!(line))?;
        Ok(self.file.change_to(Some(json.text())))
    }

    /// `None` if `install` did not write it.
    pub fn uninstalling(&self) -> Result<Option<Change>> {
        let (Some(ours), Some((place, _))) = (self.ours(), self.command()) else { return Ok(None) };
        let mut json = self.json.clone();
        match ours.kept {
            Some(kept) => json.respell(&place, &kept.spelling)?,
            None => json.remove(&place[..1])?,
        }
        Ok(self.file.change_to(Some(json.text())))
    }

    fn command(&self) -> Option<(Place, String)> {
        let place = self.json.member(&self.json.member(&[], MEMBER)?, "command")?;
        let command = self.json.value(&place).as_str()?.to_owned();
        Some((place, command))
    }

    fn ours(&self) -> Option<Ours> {
        let words = line::words(&self.command()?.1)?;
        let [program, _client, event, rest @ ..] = words.as_slice() else { return None };
        let kept = if rest.is_empty() { None } else { Some(Theirs::parse(rest)?) };
        (is_hook(program) && event == EVENT).then(|| Ours { program: program.clone(), kept })
    }
}

impl Theirs {
    fn parse(arguments: &[String]) -> Option<Self> {
        let spelled = arguments.first()?.strip_prefix(SPELLED);
        let command = KeptLine::parse(&arguments[usize::from(spelled.is_some())..])?.command;
        let decoded =
            spelled.and_then(|code| String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(code).ok()?).ok());
        // The user may have edited the command inside ours since.
        let is_current =
            |spelling: &String| serde_json::from_str::<String>(spelling).is_ok_and(|it| it == command);
        Some(Self {
            spelling: decoded.filter(is_current).unwrap_or_else(|| usual_spelling(&command)),
            command,
        })
    }
}

fn usual_spelling(command: &str) -> String {
    json!(command).to_string()
}
