//! How a user changes what a client spends, in the words that advice uses.

/// Each is an order that can open or end a sentence.
pub struct Controls {
    pub new_session: &'static str,
    pub compact: &'static str,
    pub trim_startup: &'static str,
    pub standard_tier: &'static str,
    pub subagent_model: &'static str,
    /// Not an order: the file of standing instructions for the model.
    pub instructions: &'static str,
}

impl Controls {
    pub const GENERAL: Self = Self {
        new_session: "start a new session",
        compact: "compact the context",
        trim_startup: "turn off the MCP servers and plugins that you do not use",
        standard_tier: "go back to the standard tier",
        subagent_model: "set the model in the subagent's definition",
        instructions: "AGENTS.md",
    };
}
