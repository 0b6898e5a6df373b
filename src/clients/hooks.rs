//! How a client's hooks are configured, what they send, and what they may print.

pub trait Hooks {}
