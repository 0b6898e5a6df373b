//! Putting a session's rows or files together as the records that a [`Thread`] reads.

use memchr::memmem;
use serde_json::json;

use super::log::Command;
use super::thread::Thread;
use super::wire::{Part, Session};
use crate::clients::{Intake, Reader};
use crate::jsonl::{BadLine, string_after};

/// A message, with the JSON of it and of its parts as the client wrote them.
pub struct Stored<'a> {
    pub id: &'a str,
    pub message: &'a [u8],
    pub parts: &'a [Vec<u8>],
    pub logged: Option<&'a Command>,
}

/// `continues` is the user message at which a fork left its original.
pub fn session(thread: &mut Thread, session: &Session, continues: Option<&str>, intake: &mut dyn Intake) {
    let record = json!({ "id": session.id, "session": session, "continues": continues }).to_string();
    let outcome = thread.read(record.as_bytes(), intake.facts());
    intake.count(record.as_bytes(), outcome);
}

/// A damaged part counts as a bad line, and the rest of its message is still read.
pub fn message(thread: &mut Thread, stored: &Stored, intake: &mut dyn Intake) {
    let whole = record(stored, |_| true);
    if thread.read(&whole, intake.facts()).is_ok() {
        return intake.count(&whole, Ok(()));
    }
    let is_sound = |part: &[u8]| serde_json::from_slice(part).is_ok_and(|part: Part| part.is_sound());
    _ = thread.read(&record(stored, is_sound), intake.facts());
    intake.count(&whole, Err(BadLine));
}

fn record(Stored { id, message, parts, logged }: &Stored, is_kept: impl Fn(&[u8]) -> bool) -> Vec<u8> {
    const FRAME_BYTES: usize = 256;
    let mut record =
        Vec::with_capacity(FRAME_BYTES + message.len() + parts.iter().map(Vec::len).sum::<usize>());
    let logged = logged.map(|command| (command.time, &command.name));
    // Writing text and numbers to memory cannot fail.
    record.extend_from_slice(br#"{"id":"#);
    _ = serde_json::to_writer(&mut record, id);
    record.extend_from_slice(br#","logged":"#);
    _ = serde_json::to_writer(&mut record, &logged);
    record.extend_from_slice(br#","message":"#);
    record.extend_from_slice(message);
    record.extend_from_slice(br#","parts":["#);
    for (at, part) in parts.iter().enumerate() {
        let start = record.len();
        match sufficient_head(parts, at) {
            Some(head) => record.extend(head.iter().chain(br#","state":{}}"#)),
            None => record.extend_from_slice(part),
        }
        if is_kept(&record[start..]) { record.push(b',') } else { record.truncate(start) }
    }
    record.pop_if(|last| *last == b',');
    record.extend_from_slice(b"]}");
    record
}

/// A third of all parts do, and they tell nothing. One that is written otherwise is parsed as any other.
pub fn opens_a_step(part: &[u8]) -> bool {
    part.ends_with(br#""type":"step-start"}"#)
}

/// The start of one of a message's parts, if the rest has no bearing on cost. Results are most of the bytes, and
/// their sizes matter only where several tools share a prompt's growth.
pub fn sufficient_head(parts: &[Vec<u8>], at: usize) -> Option<&[u8]> {
    let is_tool = |other: &Vec<u8>| memmem::find(other, br#""callID""#).is_some();
    before_state(&parts[at]).filter(|_| !parts[..at].iter().chain(&parts[at + 1..]).any(is_tool))
}

/// The start of a tool's part, if that leaves no doubt that the rest names no skill and no subagent.
fn before_state(part: &[u8]) -> Option<&[u8]> {
    let (tool, rest) = string_after(br#"{"type":"tool","tool":""#, part)?;
    let (_, rest) = string_after(br#","callID":""#, rest)?;
    let is_plain = !matches!(tool, b"skill" | b"task") && !tool.contains(&b'\\');
    (is_plain && rest.starts_with(br#","state":{"#)).then(|| &part[..part.len() - rest.len()])
}
