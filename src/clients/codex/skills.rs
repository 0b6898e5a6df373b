//! The skills of one turn: which of them is the typed command, and which one each call carries.

use serde::{Deserialize, Serialize};

use super::wire::{CommandRan, ToolCall};
use crate::clients::{SkillPath, shell};
use crate::jsonl::{Prose, Text};
use crate::model::{Invocation, Key, Name, SkillUse, Time, Turn};

/// The most mentions, and the most reads, that are kept waiting.
const MAX_WAITING: usize = 64;

/// The `<skill>` message with which Codex hands a named skill to the model.
#[derive(Serialize, Deserialize)]
pub struct Block {
    skill: Invocation,
    path: Key,
    time: Time,
}

impl Block {
    pub fn parse(text: &Prose, time: Time) -> Option<Self> {
        const OPENING: &str = "<skill>";
        let text = text.starts_with(OPENING).then(|| text.text())?;
        let (name, rest) = element(text.strip_prefix(OPENING)?, "<name>", "</name>")?;
        let (path, _) = element(rest, "<path>", "</path>")?;
        let skill = SkillPath::parse(path).invocation(&Text(name.into()).name());
        (!name.is_empty()).then(|| Self { skill, path: Key::of(path), time })
    }
}

/// The `$names` in a prompt, in typed order.
pub fn mentions(prompt: &str) -> impl Iterator<Item = &str> {
    let ends_name = |c: char| !c.is_alphanumeric() && !"-_:.".contains(c);
    let words = prompt.split('$').skip(1).filter_map(move |rest| rest.split(ends_name).next());
    words.map(|word| word.trim_end_matches([':', '.'])).filter(|name| !name.is_empty())
}

fn element<'a>(text: &'a str, open: &str, close: &str) -> Option<(&'a str, &'a str)> {
    text.trim_start().strip_prefix(open)?.split_once(close)
}

/// A skill that the model read for itself.
#[derive(Serialize, Deserialize)]
struct Read {
    block: Block,
    folder: Name,
}

/// Each method adds what has become certain to `found`, a sighting of the turn.
#[derive(Default, Serialize, Deserialize)]
pub struct Skills {
    /// Hashes of the prompt's `$names` in typed order, until the command is known.
    mentions: Vec<Key>,
    /// The block mentioned earliest so far. Blocks do not come in typed order.
    candidate: Option<Block>,
    command_path: Option<Key>,
    /// Reads that the model has not yet been sent, and that may prove to have failed.
    reads: Vec<Read>,
    /// The call that asked for those reads is still to be counted.
    asking: bool,
    current: Option<Name>,
}

impl Skills {
    pub fn note_mentions(&mut self, prompt: &str) {
        for mention in mentions(prompt).map(Key::of) {
            if self.mentions.len() < MAX_WAITING && !self.mentions.contains(&mention) {
                self.mentions.push(mention);
            }
        }
    }

    /// Takes a block that follows a typed prompt.
    pub fn typed(&mut self, mut block: Block, found: &mut Turn) {
        if self.command_path.is_some() {
            return self.load(block, found);
        }
        if let Some(mut rival) = self.candidate.take() {
            if self.rank(&rival) <= self.rank(&block) {
                std::mem::swap(&mut rival, &mut block);
            }
            self.load(rival, found);
        }
        let is_unbeatable = self.rank(&block) == 0;
        self.candidate = Some(block);
        if is_unbeatable {
            self.name_command(found);
        }
    }

    fn rank(&self, block: &Block) -> usize {
        let name = Key::of(&block.skill.name);
        self.mentions.iter().take_while(|&&mention| mention != name).count()
    }

    fn name_command(&mut self, found: &mut Turn) {
        self.mentions.clear();
        if let Some(block) = self.candidate.take() {
            (found.command, self.command_path) = (Some(block.skill), Some(block.path));
        }
    }

    pub fn load(&mut self, Block { skill, path, time }: Block, found: &mut Turn) {
        // Models read the command's own file again, and its folder may be named otherwise.
        self.current = (self.command_path != Some(path)).then(|| skill.name.clone());
        if self.current.is_some() {
            let key = Key::of(&skill.name).and_number(time.0);
            found.skills.push(SkillUse { key, time, skill });
        }
    }

    /// Takes a tool call. Its text is the evidence only where Codex will not say what it `parsed`.
    pub fn asked_for(&mut self, call: &ToolCall, parsed: bool, time: Time) {
        self.asking |= shell::names_skill_file(call.input.written);
        if self.asking && !parsed {
            for path in shell::skill_files_read(&call.name, &call.input) {
                self.read(&path, time);
            }
        }
    }

    /// Takes a finished command, as Codex parsed it.
    pub fn ran(&mut self, command: &CommandRan, time: Time) {
        // The exit code is sure to be a read's own only when nothing else ran.
        if command.parsed_cmd.len() == 1 && command.exit_code.is_some_and(|code| code != 0.0) {
            return;
        }
        let reads = command.parsed_cmd.iter().filter(|action| &*action.verb == "read");
        for path in reads.filter_map(|read| read.path.as_deref()).filter(|path| shell::is_skill_file(path)) {
            let is_bare = !path.trim_start_matches("./").contains(['/', '\\']);
            self.read(command.cwd.as_deref().filter(|_| is_bare).unwrap_or(path), time);
        }
    }

    fn read(&mut self, path: &str, time: Time) {
        let parsed = SkillPath::parse(path);
        let folder = Text(parsed.folder.into()).name();
        let is_name = folder.starts_with(char::is_alphanumeric) && !folder.contains(['*', '?', '$', '{']);
        if is_name && self.reads.len() < MAX_WAITING && self.reads.iter().all(|read| read.folder != folder) {
            let block = Block { skill: parsed.invocation(&folder), path: Key::of(path), time };
            self.reads.push(Read { block, folder });
        }
    }

    pub fn awaits_output(&self) -> bool {
        !self.reads.is_empty()
    }

    /// Drops the reads that a line of tool output complains of.
    pub fn check_output(&mut self, line: &[u8]) {
        self.reads.retain(|read| !shell::could_not_open(line, &read.folder));
    }

    /// The skill that the next call carries. A `token_count` can follow the tools that its call ran.
    pub fn for_call(&mut self, found: &mut Turn) -> Option<Name> {
        if std::mem::take(&mut self.asking) {
            self.name_command(found);
        } else {
            self.settle(found);
        }
        self.current.clone()
    }

    /// Reports all that was waiting.
    pub fn settle(&mut self, found: &mut Turn) {
        self.name_command(found);
        for read in std::mem::take(&mut self.reads) {
            self.load(read.block, found);
        }
    }
}
