//! The stored form of each record. A released layout only grows, by `since` and a new version.

use postcard::Result;

use super::codec::{Input, Stored, decode, layout, put_counted_bytes, retake_item, take_list, variants};
use super::{RunState, StoredRun};
use crate::model::{
    Basis, Call, Cause, Causes, Claim, Context, Invocation, Kind, Known, LastCall, Lineage, Marks,
    ModelTotal, Name, Origin, Outcome, Project, Run, RunId, Session, SkillUse, Slice, Tier, Tokens, ToolCost,
    ToolUse, Total, Turn, Usage,
};

layout!(Turn: origin, session, start, causes, command, skills, agent, outcome, continuations, project, branch,
    calls by calls, notes, forgotten, client, reader;
    since 2: previous, opening_bytes, is_stand_in, tools, stopped_by;
    never: folder, retired);
layout!(Call: key, time, model, tier, regional, skill, tokens, known, billed, estimate, compaction, claim, reader;
    since 2: asked_model);
layout!(Tokens: input, cache_read, cache_write, cache_write_1h, output, reasoning, web_searches);
layout!(ToolUse: key, name, call, time, result_size);
layout!(Invocation: name, plugin, version, revision, source);
layout!(SkillUse: key, time, skill);
variants!(Origin: 0 Continued, 1 LogRow, 2 Task, 3 Typed);
variants!(Session: 0 Origin(id), 1 FoundIn(id));
variants!(Project: 0 Folder(name), 1 Repository(name));
variants!(Outcome: 0 Open, 1 Completed, 2 Interrupted, 3 Failed);
variants!(Tier: 0 Standard, 1 Flex, 2 Priority, 3 Fast, 4 Ultrafast, 5 Unknown);
variants!(Known: 0 Nothing, 1 OutputOnly, 2 PromptOnly, 3 Everything);
variants!(Claim: 0 Sole, 1 MainThread, 2 SideThread, 3 Copy);

layout!(Total: key, session, time, after, through, covers_compaction, models, billed, lineage, client, reader);
layout!(ModelTotal: model, tokens);
layout!(Lineage: key, parent, copied; since 2: own);

layout!(Marks: first, least_prompt, last, last_write, compacted);
layout!(LastCall: time, run, model, prompt, carried);

layout!(StoredRun: run, state, imported, changed, high_water);
layout!(Run: id, client, session, kind, command, skills, follows, started, duration_ms, outcome, stopped_by,
    continuations, missing_agents, missing_tokens, context, reader, project, branch, user, slices);
layout!(Context: startup, history, opens_session);
layout!(Slice: model, skill, agent, usage, tools by tools);
layout!(Usage: calls, subagent_calls, tokens, known, cost, causes, unpriced_calls, basis; never: limit);
layout!(ToolCost: name, uses, tokens, cost);
variants!(RunState: 0 Live, 1 Merged, 2 Forgotten);
variants!(Kind: 0 Command, 1 Prompt, 2 Unrecorded);
variants!(Basis: 0 Exact, 1 Estimated, 2 Partial);

/// From the head of a [`StoredRun`]'s record, without decoding the rest.
pub fn client_of_run(record: &[u8]) -> Result<Name> {
    decode::<(RunId, Name)>(record).map(|(_, client)| client)
}

impl Stored for Causes {
    fn put(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|(_, part)| part.put(out));
        (self.idle_miss, self.model_miss).put(out);
    }

    fn take(input: &mut Input) -> Result<Self> {
        let mut causes = Self::default();
        causes.retake(input).map(|()| causes)
    }

    fn retake(&mut self, input: &mut Input) -> Result<()> {
        Cause::ALL.into_iter().try_for_each(|cause| self[cause].retake(input))?;
        self.idle_miss.retake(input)?;
        self.model_miss.retake(input)
    }
}

/// Most calls differ from the one before only in their figures, and then only those are written.
mod calls {
    use super::*;

    pub fn put(calls: &[Call], out: &mut Vec<u8>) {
        calls.len().put(out);
        for (at, call) in calls.iter().enumerate() {
            let &Call { key, time, tokens, billed, .. } = call;
            let is_like = |last: &Call| *call == Call { key, time, tokens, billed, ..last.clone() };
            let is_like_last = calls[..at].last().is_some_and(is_like);
            is_like_last.put(out);
            if is_like_last { ((key, time), (tokens, billed)).put(out) } else { call.put(out) }
        }
    }

    pub fn take(input: &mut Input) -> Result<Vec<Call>> {
        take_list(input, |input, last: Option<&Call>| {
            if !bool::take(input)? {
                return Call::take(input);
            }
            let ((key, time), (tokens, billed)) = Stored::take(input)?;
            Ok(Call { key, time, tokens, billed, ..last.cloned().unwrap_or_default() })
        })
    }

    pub fn retake(calls: &mut Vec<Call>, input: &mut Input) -> Result<()> {
        take(input).map(|taken| *calls = taken)
    }
}

/// With their length in bytes, so that they can be passed over.
mod tools {
    use super::*;

    pub fn put(tools: &[ToolCost], out: &mut Vec<u8>) {
        let mut bytes = Vec::new();
        tools.iter().for_each(|tool| tool.put(&mut bytes));
        put_counted_bytes(&bytes, out);
    }

    pub fn take(input: &mut Input) -> Result<Vec<ToolCost>> {
        let mut tools = Vec::new();
        retake(&mut tools, input).map(|()| tools)
    }

    pub fn retake(tools: &mut Vec<ToolCost>, input: &mut Input) -> Result<()> {
        let (mut input, mut count) = (Input { bytes: input.counted_bytes()?, ..*input }, 0);
        while !input.skips_tools && !input.bytes.is_empty() {
            retake_item(tools, count, &mut input)?;
            count += 1;
        }
        tools.truncate(count);
        Ok(())
    }
}
