//! The tools that a thread's latest call asked for, and the sizes of their results.

use serde::{Deserialize, Serialize};

use super::wire::{ReplyBlock, ResultPart, UserBlock};
use crate::jsonl::{self, Raw};
use crate::model::{Call, Facts, Key, ToolUse};

/// A picture costs about 1,500 tokens, however many bytes encode it.
const PICTURE_BYTES: usize = 6_000;

#[derive(Default, Serialize, Deserialize)]
pub struct Tools {
    /// The last call that asked for any. Some relays number their tool uses anew in each reply.
    asker: Option<Key>,
}

impl Tools {
    pub fn request(&mut self, turn: Key, call: &Call, blocks: &[ReplyBlock], facts: &mut Facts) {
        for block in blocks.iter().filter(|block| &*block.kind == "tool_use") {
            let (Some(id), Some(name)) = (&block.id, &block.name) else { continue };
            self.asker = Some(call.key);
            let (key, name) = (call.key.and(id), name.name());
            facts.tool(turn, ToolUse { key, name, call: Some(call.key), time: call.time, result_size: None });
        }
    }

    pub fn measure(&self, turn: Key, results: &[UserBlock], facts: &mut Facts) {
        for result in results {
            if let Some(id) = &result.tool_use_id {
                self.answer(turn, id, result.content.as_ref().map_or(0, size_of), facts);
            }
        }
    }

    pub fn answer(&self, turn: Key, id: &str, bytes: usize, facts: &mut Facts) {
        if let Some(asker) = self.asker {
            facts.tool(
                turn,
                ToolUse { key: asker.and(id), result_size: Some(bytes as u64), ..ToolUse::default() },
            );
        }
    }
}

/// What the model was sent, in bytes as written. The line holds more: an edit's has the whole file.
fn size_of(Raw(content): &Raw) -> usize {
    let parts = content.starts_with(b"[").then(|| jsonl::parse::<Vec<ResultPart>>(content).ok());
    let size = |part: &ResultPart| match (&part.text, part.source) {
        (Some(text), _) => text.written.len(),
        (None, source) => source.map_or(0, |_| PICTURE_BYTES),
    };
    parts.flatten().map_or(content.len(), |parts| parts.iter().map(size).sum())
}
