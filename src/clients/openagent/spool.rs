//! The files between the hook and the scan: one for each day, one line for each event.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::OpenAgent;
use super::usage::Usage;
use crate::clients::Transcripts;
use crate::config::Env;
use crate::files::{create_private_folder, private_file};
use crate::model::{Invocation, Name, Time};

const FOLDER: &str = "spool";

/// Spools outlive releases, so fields may be added and never changed.
#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    /// It comes first, and marks a file as a spool.
    #[serde(rename = "openagent")]
    pub event: Event,
    pub time: Name,
    pub conversation: Name,
    pub execution: Name,
    /// The conversation that started this one, as a subagent with this role.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The tool that has run, and the bytes of its result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result_size: Option<u64>,
    /// The skill that was loaded or, at the end, the command that was typed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub used: Option<Invocation>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Call,
    Skill,
    Completed,
    Interrupted,
    Failed,
    /// The execution is under way; nothing more is said.
    #[default]
    #[serde(other)]
    Working,
}

pub fn usual_folder(env: &Env) -> PathBuf {
    OpenAgent.folder(env).join("plugin-data/cmdmeter").join(FOLDER)
}

pub fn folder(env: &Env) -> PathBuf {
    env.var("PLUGIN_DATA").map_or_else(|| usual_folder(env), |data| PathBuf::from(data).join(FOLDER))
}

/// One write to a file opened for appending, so that hooks may run at the same time.
pub fn append(env: &Env, time: Time, record: &Record) -> Result<()> {
    let mut line = serde_json::to_vec(record)?;
    line.push(b'\n');
    let folder = folder(env);
    let file = folder.join(format!("{}.jsonl", time.utc().date_naive()));
    create_private_folder(&folder)
        .and_then(|()| private_file().append(true).open(&file)?.write_all(&line))
        .with_context(|| format!("cannot write to {}", file.display()))
}
