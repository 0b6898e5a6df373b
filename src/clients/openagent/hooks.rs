//! Picking the names and numbers out of a hook's input. No text in it is ever kept.

use std::io::{BufReader, Read};

use anyhow::{Result, anyhow};
use serde::Deserialize;
use serde_json::Value;

use super::OpenAgent;
use super::spool::{self, Event, Record};
use super::usage::Usage;
use crate::clients::hooks::{Hooking, Hooks};
use crate::clients::inventory::Plugins;
use crate::clients::shell;
use crate::config::{Env, project_of};
use crate::jsonl::Text;
use crate::model::{Invocation, Name, Time};

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Envelope<'a> {
    hook_event_name: Option<Text<'a>>,
    cwd: Option<Text<'a>>,
    event: Details<'a>,
    /// These two come only with the user's consent.
    model_observation: Option<ModelObservation<'a>>,
    observation: Option<Observation<'a>>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Details<'a> {
    conversation_id: Option<Text<'a>>,
    execution_id: Option<Text<'a>>,
    /// The older name of `execution_id`.
    run_id: Option<Text<'a>>,
    parent_conv_id: Option<Text<'a>>,
    role_id: Option<Text<'a>>,
    model_request_id: Option<Text<'a>>,
    turn: Option<u64>,
    phase: Option<Text<'a>>,
    tool_name: Option<Text<'a>>,
    tool_input: Option<Value>,
    tool_response: Option<Value>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct ModelObservation<'a> {
    model: Option<Text<'a>>,
    /// Parsed apart, so that a call with impossible counts is still a call.
    #[serde(default)]
    usage: Value,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Observation<'a> {
    messages: Option<Vec<Message<'a>>>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Message<'a> {
    role: Option<Text<'a>>,
    text: Option<Text<'a>>,
}

impl Hooks for OpenAgent {
    fn hooking(&self) -> Hooking {
        Hooking::Spool(keep)
    }
}

fn keep(env: &Env, event: &str, input: &mut dyn Read) -> Result<()> {
    let time = Time::now();
    // The parser's message may quote the input.
    let envelope = Envelope::deserialize(&mut serde_json::Deserializer::from_reader(BufReader::new(input)))
        .map_err(|_| anyhow!("the input is not an OpenAgent event"))?;
    envelope.record(env, event, time).map_or(Ok(()), |record| spool::append(env, time, &record))
}

impl Envelope<'_> {
    /// `None` for an event that says nothing about an execution's cost.
    fn record(&self, env: &Env, event: &str, time: Time) -> Option<Record> {
        let details = &self.event;
        let mut record = Record {
            time: time.to_string().into(),
            conversation: name(&details.conversation_id)?,
            execution: name(&details.execution_id).or(name(&details.run_id))?,
            parent: name(&details.parent_conv_id),
            role: name(&details.role_id),
            project: self.cwd.as_deref().and_then(project_of).map(|project| project.name().clone()),
            ..Record::default()
        };
        // Manifests and older versions say `after_model`, and newer ones `AfterModel`.
        match self.hook_event_name.as_deref().unwrap_or(event).replace('_', "").to_lowercase().as_str() {
            "sessionstart" | "userpromptsubmit" | "beforemodel" => {}
            "aftermodel" => {
                record.event = Event::Call;
                record.request =
                    name(&details.model_request_id).or(details.turn.map(|turn| turn.to_string().into()));
                if let Some(seen) = &self.model_observation {
                    (record.model, record.usage) =
                        (seen.model.as_ref().map(Text::model), Usage::deserialize(&seen.usage).ok());
                }
            }
            "aftertool" | "posttooluse" => {
                let result = details.tool_response.as_ref().map(Value::to_string);
                record.used = details.skill_read(env, result.as_deref().unwrap_or_default());
                record.event = if record.used.is_some() { Event::Skill } else { Event::Working };
                record.tool = Some(name(&details.tool_name)?);
                record.result_size = result.map(|result| result.len() as u64);
            }
            "interrupt" => record.event = Event::Interrupted,
            "stop" => {
                record.event = match details.phase.as_deref() {
                    Some("final_failed") => Event::Failed,
                    Some("final_cancelled" | "interrupted") => Event::Interrupted,
                    _ => Event::Completed,
                };
                record.used = self.command(env);
            }
            _ => return None,
        }
        Some(record)
    }

    /// The installed command that the user's text begins with. `/goal` is short for `/goal:goal`.
    fn command(&self, env: &Env) -> Option<Invocation> {
        let messages = self.observation.as_ref()?.messages.as_ref()?;
        let prompt = messages.iter().find(|message| message.role.as_deref() == Some("user"))?;
        let word = prompt.text.as_ref()?.split_whitespace().next()?.strip_prefix('/')?;
        let full = if word.contains(':') { word.to_owned() } else { format!("{word}:{word}") };
        OpenAgent.find_installed(env, &env.home, &full)
    }
}

impl Details<'_> {
    /// The installed skill whose definition the tool has read.
    fn skill_read(&self, env: &Env, result: &str) -> Option<Invocation> {
        let (tool, input) = (self.tool_name.as_deref()?, self.tool_input.as_ref()?);
        let mut paths =
            shell::skill_files_read(tool, &input.as_str().map_or_else(|| input.to_string(), str::to_owned));
        let arguments = input.as_object().filter(|_| tool.to_lowercase().contains("read"));
        let arguments =
            arguments.into_iter().flat_map(|arguments| arguments.values().filter_map(Value::as_str));
        paths.extend(arguments.filter(|path| shell::is_skill_file(path)).map(str::to_owned));
        let folder = input.get("workdir").and_then(Value::as_str).unwrap_or_default();
        paths.iter().find_map(|path| {
            let parts: Vec<&str> = [folder, path]
                .iter()
                .flat_map(|path| path.split(['/', '\\']))
                .filter(|it| !["", "."].contains(it))
                .collect();
            let [.., "plugins", plugin, _, skill, _] = parts[..] else { return None };
            let name =
                (!shell::could_not_open(result.as_bytes(), skill)).then(|| format!("{plugin}:{skill}"))?;
            OpenAgent.find_installed(env, &env.home, &name)
        })
    }
}

fn name(text: &Option<Text>) -> Option<Name> {
    text.as_ref().filter(|text| !text.is_empty()).map(Text::name)
}
