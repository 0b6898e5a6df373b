use std::collections::hash_map::Entry;

use super::{Alias, Call, Key, KeyMap, LimitReading, Name, Outcome, Time, ToolUse, Total, Turn};

/// What a reader found in a piece of one source.
#[derive(Debug, Default, PartialEq)]
pub struct Facts {
    pub turns: KeyMap<Box<Turn>>,
    pub aliases: Vec<Alias>,
    pub totals: Vec<Total>,
    pub readings: Vec<LimitReading>,
    /// The sessions that have new aliases from [`Facts::drive`].
    pub driven: Vec<Key>,
}

impl Facts {
    /// Adds what is known of a turn; build it with `..Turn::default()`.
    pub fn turn(&mut self, key: Key, sighting: Turn) {
        self.turns.entry(key).or_default().merge(sighting);
    }

    /// Adds a call, or a further sighting of one.
    pub fn call(&mut self, turn: Key, call: Call) {
        let calls = &mut self.turns.entry(turn).or_default().calls;
        match calls.last_mut() {
            Some(last) if last.key == call.key => last.merge(call),
            _ => calls.push(call),
        }
    }

    /// Drops a call that an older reader stored under this turn and key.
    pub fn retire(&mut self, turn: Key, call: Key) {
        self.turns.entry(turn).or_default().retired.push(call);
    }

    /// Adds a use of a tool, or its result.
    pub fn tool(&mut self, turn: Key, tool: ToolUse) {
        let tools = &mut self.turns.entry(turn).or_default().tools;
        match tools.last_mut() {
            Some(last) if last.key == tool.key => last.merge(tool),
            _ => tools.push(tool),
        }
    }

    /// Adds how a turn stands as of `time`.
    pub fn outcome(&mut self, turn: Key, time: Time, outcome: Outcome) {
        let known = &mut self.turns.entry(turn).or_default().outcome;
        *known = Some((time, outcome)).max(*known);
    }

    pub fn alias(&mut self, name: Key, time: Time, turn: Key) {
        self.aliases.push(Alias { name, time, turn: Some(turn) });
    }

    /// Says that from `time` on, no known turn holds the name.
    pub fn vacate(&mut self, name: Key, time: Time) {
        self.aliases.push(Alias { name, time, turn: None });
    }

    /// Says that from `time` on, what is typed in another client's session is typed by `turn`, or by nobody.
    /// That work joins the turn's run, where it replaces the log rows that are marked as copies.
    pub fn drive(&mut self, session: Key, time: Time, turn: Option<Key>) {
        self.aliases.push(Alias { name: session, time, turn });
        self.driven.push(session);
    }

    pub fn total(&mut self, total: Total) {
        self.totals.push(total);
    }

    /// Marks every fact with the client and the version of its reader.
    pub fn sign(&mut self, client: &Name, reader: u8) {
        for turn in self.turns.values_mut() {
            (turn.client, turn.reader) = (client.clone(), reader);
            turn.calls.iter_mut().for_each(|call| call.reader = reader);
        }
        for total in &mut self.totals {
            (total.client, total.reader) = (client.clone(), reader);
        }
    }

    pub fn append(&mut self, mut other: Self) {
        for (key, turn) in other.turns {
            match self.turns.entry(key) {
                Entry::Occupied(known) => known.into_mut().merge(*turn),
                Entry::Vacant(slot) => _ = slot.insert(turn),
            }
        }
        self.aliases.append(&mut other.aliases);
        self.totals.append(&mut other.totals);
        self.readings.append(&mut other.readings);
        self.driven.append(&mut other.driven);
    }

    /// A rough measure of the work and memory that these facts stand for.
    pub fn weight(&self) -> usize {
        let turns: usize = self.turns.values().map(|turn| turn.weight()).sum();
        turns + self.aliases.len() + self.totals.len()
    }
}
