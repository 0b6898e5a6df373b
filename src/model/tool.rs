use super::{Key, Name, Time};

/// One use of a tool. Its request and its result may be sighted apart, under the same turn and key.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolUse {
    pub key: Key,
    /// An MCP tool's is `mcp__SERVER__TOOL`, in every client. Empty in a sighting that does not say.
    pub name: Name,
    /// The call that asked for it. Without one, it is the thread's last call at or before `time`.
    pub call: Option<Key>,
    pub time: Time,
    /// The size of its result, in any unit that one call's tools have in common.
    pub result_size: Option<u64>,
}

impl ToolUse {
    /// Merges another sighting, in any order.
    pub fn merge(&mut self, other: Self) {
        let Self { key: _, name, call, time, result_size } = other;
        self.name = std::mem::take(&mut self.name).max(name);
        self.call = self.call.max(call);
        self.time = self.time.max(time);
        self.result_size = self.result_size.max(result_size);
    }
}
