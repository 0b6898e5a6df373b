//! Reads one session's `events.jsonl`.

use serde::{Deserialize, Serialize};

use super::kind::{self, Head, Kind};
use super::messages::{self, Messages};
use super::names;
use super::threads::{Compacting, Threads};
use super::tools::Tools;
use super::totals::Totals;
use super::usage::{Compaction, Record, Rollup};
use super::wire::{Agent, Context, Event, Hook, Info, ModelChange, Process, Reply};
use crate::clients::{Reader, Skim};
use crate::jsonl::{BadLine, Text};
use crate::model::{Call, Facts, Invocation, Key, Known, Name, Origin, Outcome, Session, Time, Tokens, Turn};

/// The first version whose store has a row for each call.
const FIRST_WITH_ROWS: [u32; 3] = [1, 0, 69];

#[derive(Default, Serialize, Deserialize)]
pub struct Events {
    threads: Threads,
    messages: Messages,
    tools: Tools,
    totals: Totals,
    /// The selected model, for calls that do not name theirs (1.0.34). Empty for `auto`.
    model: Name,
    predates_rows: bool,
    /// The time of the last event that a call could belong to. A rewind cuts the file after it.
    last: Time,
    /// The last event was a fork's copy of its parent's.
    in_copy: bool,
}

impl Reader for Events {
    const OPENING: &'static [u8] = kind::OPENING;

    fn skim(&mut self, line: &[u8], _facts: &mut Facts) -> Skim {
        Skim::skipped_if(Head::of(line).is_some_and(|head| match head.kind {
            Kind::Other => true,
            Kind::StepStart | Kind::StepEnd => !self.messages.follows_steps(),
            Kind::HookStart | Kind::HookEnd => head.hook_type().is_some_and(|hook| !is_stop(hook)),
            Kind::ToolComplete => head.tool_call().is_some_and(|call| !self.tools.needs_result(call, line)),
            _ => false,
        }))
    }

    fn read(&mut self, line: &[u8], facts: &mut Facts) -> Result<(), BadLine> {
        match Kind::of(line)? {
            Kind::Start => self.start(&Event::parse(line)?),
            Kind::Resume => self.resume(&Event::parse(line)?, facts),
            Kind::ContextChanged => self.move_to(&Event::parse(line)?.data),
            Kind::ModelChanged => self.change_model(&Event::parse(line)?),
            Kind::Info => self.info(&Event::parse(line)?, facts),
            Kind::Checkpoint => self.checkpoint(&Event::parse(line)?, facts),
            Kind::Shutdown => self.shutdown(&Event::parse(line)?, facts),
            Kind::Reply => self.reply(&Event::parse(line)?, facts),
            Kind::UsageRecord => self.record(&Event::parse(line)?, facts),
            Kind::CompactionStart => self.start_compaction(&Event::parse(line)?, facts),
            Kind::CompactionComplete => self.complete_compaction(&Event::parse(line)?, facts),
            Kind::AgentStarted => self.start_agent(&Event::parse(line)?, facts),
            Kind::AgentCompleted | Kind::TaskComplete => {
                self.end(&Event::parse(line)?, Outcome::Completed, facts)
            }
            Kind::Abort => self.end(&Event::parse(line)?, Outcome::Interrupted, facts),
            Kind::Failure => self.end(&Event::parse(line)?, Outcome::Failed, facts),
            Kind::SkillInvoked => self.messages.skill_invoked(&Event::parse(line)?, &mut self.threads, facts),
            Kind::UserMessage => {
                let event = Event::parse(line)?;
                self.reach(event.time());
                self.messages.message(&event, &mut self.threads, facts);
            }
            Kind::Notification => {
                let event = Event::parse(line)?;
                self.reach(event.time());
                messages::notify(&event, &mut self.threads, facts);
            }
            // Models, tools and hooks choose the shape of the rest. An unexpected one is no damage.
            kind => {
                if !self.read_open_ended(kind, line, facts).unwrap_or(false) {
                    Kind::parse(line)?;
                }
            }
        }
        Ok(())
    }
}

fn is_stop(hook_type: &[u8]) -> bool {
    matches!(hook_type, b"agentStop" | b"subagentStop")
}

impl Events {
    /// `session` is its folder's name, which serves until the file gives one.
    pub fn new(session: Name, is_child: bool) -> Self {
        Self { threads: Threads::new(session, is_child), ..Self::default() }
    }

    /// False if the line was not even parsed.
    fn read_open_ended(&mut self, kind: Kind, line: &[u8], facts: &mut Facts) -> Result<bool, BadLine> {
        match kind {
            Kind::StepStart => self.messages.step(&Event::parse(line)?, true),
            Kind::StepEnd => self.messages.step(&Event::parse(line)?, false),
            Kind::ToolStart => self.tools.start(&Event::parse(line)?, &mut self.threads, facts),
            Kind::ToolComplete => self.tools.complete(&Event::parse(line)?, &mut self.threads, facts),
            Kind::HookStart => self.start_hook(&Event::parse(line)?, facts),
            Kind::HookEnd => {
                let hook = Event::<Hook>::parse(line)?.data;
                if is_stop(hook.hook_type.as_bytes()) {
                    self.messages.hook_ended(&hook);
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Moves on to an event's time, and so perhaps out of a fork's copied history.
    fn reach(&mut self, time: Time) {
        let was_in_copy = std::mem::replace(&mut self.in_copy, self.threads.is_copy(time));
        if was_in_copy && !self.in_copy {
            self.totals.begin_after(self.threads.born.unwrap_or(time));
        }
        self.last = self.last.max(time);
    }

    fn start(&mut self, event: &Event<Process>) {
        let session = event.data.session_id.as_ref().map_or_else(|| self.threads.session.clone(), Text::name);
        *self = Self::new(session, self.threads.is_child);
        self.threads.born = Some(event.time());
        self.enter(event);
    }

    fn resume(&mut self, event: &Event<Process>, facts: &mut Facts) {
        self.enter(event);
        self.threads.stop_all(event.time(), Outcome::Interrupted, facts);
        self.messages = Messages::default();
        self.totals.reload(event.time());
        // This process may be of another version.
        self.totals.has_records = false;
    }

    fn enter(&mut self, process: &Event<Process>) {
        self.reach(process.time());
        if let Some(model) = &process.data.selected_model {
            self.select(model);
        }
        if let Some(version) = &process.data.copilot_version {
            let numbers = version.split(['.', '-']).map(|number| number.parse().unwrap_or(u32::MAX));
            self.predates_rows = numbers.lt(FIRST_WITH_ROWS);
        }
        if let Some(context) = &process.data.context {
            self.move_to(context);
        }
    }

    fn move_to(&mut self, context: &Context) {
        self.threads.folder = context.cwd.as_deref().map(Name::new);
        self.threads.branch = context.branch.as_ref().map(Text::name);
    }

    fn change_model(&mut self, event: &Event<ModelChange>) {
        if let (Some(model), None) = (&event.data.new_model, &event.agent_id) {
            self.select(model);
        }
    }

    fn select(&mut self, model: &Text) {
        self.model = if &**model == "auto" { Name::default() } else { model.model() };
    }

    fn info(&mut self, event: &Event<Info>, facts: &mut Facts) {
        let (kind, message) = (event.data.info_type.as_deref(), event.data.message.as_deref());
        // A parent notes its forks too, and later forks copy those notes.
        if kind == Some("fork") && !message.is_some_and(|text| text.starts_with("Forked this session")) {
            self.threads.leave_copy(event.time());
        }
        // A rewind takes turns out of the file. The store keeps their calls, which must not fall to
        // the last turn that was kept.
        if kind == Some("rewind") {
            for name in [names::main_thread, names::compaction] {
                facts.vacate(name(&self.threads.session), self.last.plus_ms(1));
            }
            std::mem::take(&mut self.messages).name_rewound(&self.threads, facts);
            self.totals.reload(event.time());
        }
    }

    fn checkpoint(&mut self, event: &Event<Rollup>, facts: &mut Facts) {
        self.reach(event.time());
        self.totals.checkpoint(event, (!self.in_copy).then_some(&self.threads.session), facts);
    }

    fn shutdown(&mut self, event: &Event<Rollup>, facts: &mut Facts) {
        self.reach(event.time());
        let crashed = event.data.shutdown_type.as_deref() == Some("error");
        self.threads.stop_all(
            event.time(),
            if crashed { Outcome::Failed } else { Outcome::Interrupted },
            facts,
        );
        self.totals.shutdown(event, (!self.in_copy).then_some(&self.threads.session), facts);
    }

    fn reply(&mut self, event: &Event<Reply>, facts: &mut Facts) {
        let (reply, at) = (&event.data, event.moment());
        let (agent, since) = (event.agent_or(&reply.parent_tool_call_id), self.last);
        self.reach(at.time);
        self.threads.claim(facts);
        let thread = self.threads.get(agent, at, facts);
        let is_last_chunk = reply.chunk_index.0 + 1 >= reply.chunk_count.0;
        let tools = reply.tool_requests.as_ref().map_or(0, Vec::len);
        thread.reply(at.time, is_last_chunk && tools == 0, facts);
        thread.has_several_tools = tools > 1 || reply.chunk_count.0 > 1;

        // The client makes up some replies; a provider that reports no usage leaves a zero.
        let output = reply.output_tokens.map(|count| count.0);
        let output = output.filter(|&output| output > 0 || reply.api_call_id.is_some());
        if is_last_chunk && (reply.model.is_some() || output.is_some()) {
            self.totals.count_reply(output);
        }
        let Some(output) = output.filter(|_| !self.totals.has_records) else { return };
        let call = Call {
            key: match &reply.api_call_id {
                Some(id) if reply.chunk_count.0 > 1 => thread.turn.and(id),
                _ => at.key,
            },
            time: at.time,
            model: reply
                .model
                .as_ref()
                .map(Text::model)
                .or(thread.model.clone())
                .or(agent.is_none().then(|| self.model.clone()))
                .unwrap_or_default(),
            tokens: Tokens { output, ..Tokens::default() },
            known: if output > 0 { Known::OutputOnly } else { Known::Nothing },
            ..Call::default()
        };
        let turn = thread.turn;
        thread.call(call.clone(), facts);
        self.await_row(agent, &call, since, turn, facts);
    }

    /// Lets the store's row of a call find the call's turn, even where its time points to another.
    fn await_row(&self, agent: Option<&str>, call: &Call, since: Time, turn: Key, facts: &mut Facts) {
        if agent.is_none() && !self.in_copy && !self.predates_rows {
            names::offer_call(&self.threads.session, call, since, turn, facts);
        }
    }

    fn record(&mut self, event: &Event<Record>, facts: &mut Facts) {
        let (usage, at) = (&event.data.usage, event.moment());
        let (agent, since) = (event.agent_or(&usage.parent_tool_call_id), self.last);
        // A subagent's record names an id of its own here.
        let origin = usage.accounting.as_ref().and_then(|account| account.source_session_id.as_ref());
        let origin = origin.filter(|id| agent.is_none() && !id.is_empty()).map(Text::name);
        match &origin {
            Some(id) if *id == self.threads.session => self.threads.leave_copy(since),
            Some(_) if !self.threads.is_copy(at.time) => self.threads.enter_copy(),
            _ => {}
        }
        self.reach(at.time);
        self.totals.has_records = true;
        let thread = self.threads.get(agent, at, facts);
        let call = Call { key: at.key, time: at.time, ..usage.call(&self.model) };
        if self.in_copy {
            self.totals.inherit(&call);
            thread.tell(Turn { session: origin.map(Session::Origin), ..Turn::default() }, facts);
        }
        let turn = thread.turn;
        thread.call(call.clone(), facts);
        self.await_row(agent, &call, since, turn, facts);
    }

    /// A typed compaction is a run. Any other belongs to the turn in which it starts, though it may
    /// end in a later one.
    fn start_compaction(&mut self, event: &Event<Compaction>, facts: &mut Facts) {
        let (agent, at) = (event.agent_id.as_deref(), event.moment());
        self.reach(at.time);
        let is_typed = match event.data.trigger.as_deref() {
            Some(trigger) => trigger == "manual",
            // Up to 1.0.74 there is no trigger, but the client compacts only ahead of a call.
            None => self.threads.find(agent).is_some_and(|thread| !thread.running),
        };
        let typed = (is_typed && agent.is_none()).then(|| {
            let command = Some(Invocation::built_in("compact"));
            self.threads.begin(at, Turn { origin: Origin::Typed, command, ..Turn::default() }, facts).turn
        });
        let thread = self.threads.get(agent, at, facts);
        let compacting = Compacting { turn: typed.unwrap_or(thread.turn), is_typed: typed.is_some() };
        thread.compacting = Some(compacting);
        facts.alias(names::compaction(&self.threads.session), at.time, compacting.turn);
    }

    fn complete_compaction(&mut self, event: &Event<Compaction>, facts: &mut Facts) {
        let (agent, at) = (event.agent_id.as_deref(), event.moment());
        if self.threads.find(agent).is_none_or(|thread| thread.compacting.is_none()) {
            self.start_compaction(event, facts);
        }
        let since = self.last;
        self.reach(at.time);
        self.totals.may_restart(at.time);
        let thread = self.threads.get(agent, at, facts);
        let Some(Compacting { turn, is_typed }) = thread.compacting.take() else { return };
        if is_typed {
            let outcome =
                if event.data.success == Some(false) { Outcome::Failed } else { Outcome::Completed };
            facts.outcome(turn, at.time, outcome);
        }
        if let Some(usage) = &event.data.compaction_tokens_used {
            let call = Call { key: at.key, time: at.time, compaction: true, ..usage.call(&self.model) };
            if self.in_copy {
                self.totals.inherit(&call);
            }
            if turn == thread.turn {
                thread.call(call.clone(), facts);
            } else {
                facts.call(turn, call.clone());
            }
            self.await_row(agent, &call, since, turn, facts);
        }
    }

    fn start_agent(&mut self, event: &Event<Agent>, facts: &mut Facts) {
        let (agent, at) = (&event.data, event.moment());
        let Some(id) = event.agent_or(&agent.tool_call_id) else { return };
        self.reach(at.time);
        let mut causes = vec![(1, self.threads.name_of(agent.parent_id.as_deref(), at, facts))];
        if let Some(call) = &agent.tool_call_id {
            causes.push((0, names::giver(&self.threads.session, call)));
            // The store may know the agent only by this.
            facts.alias(names::agent(&self.threads.session, call), at.time, at.key);
        }
        let task = Turn { agent: agent.agent_name.as_ref().map(Text::name), causes, ..Turn::default() };
        self.threads.open_task(id, at, task, facts).model = agent.model.as_ref().map(Text::model);
    }

    fn end(&mut self, event: &Event<Agent>, outcome: Outcome, facts: &mut Facts) {
        self.reach(event.time());
        self.threads.claim(facts);
        let outcome = if event.data.cancelled == Some(true) { Outcome::Interrupted } else { outcome };
        if let Some(thread) = self.threads.find(event.agent_or(&event.data.tool_call_id)) {
            thread.report(event.time(), outcome, facts);
        }
    }

    /// A stop hook shows the end of a turn whose last reply called a tool.
    fn start_hook(&mut self, event: &Event<Hook>, facts: &mut Facts) {
        // On 1.0.88 only the hook's input tells a subagent's stop from the main thread's.
        let stopped = event.data.input.as_ref().and_then(|input| input.session_id.as_deref());
        let agent = event.agent_id.as_deref().or(stopped.filter(|id| self.threads.find(Some(id)).is_some()));
        if let ("agentStop", Some(thread)) = (&*event.data.hook_type, self.threads.find(agent)) {
            thread.report(event.time(), Outcome::Completed, facts);
        }
    }
}
