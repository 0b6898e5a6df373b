//! Putting the hook into the clients' settings, taking it out, and checking that it works.

mod change;
mod copy;
mod doctor;
mod hook_list;
mod hook_settings;
mod network;
mod program;
mod status_line;

pub use change::Change;
pub use copy::StableCopy;
pub use doctor::{Checkup, Doctor, Problem};
pub use hook_settings::{Guarding, HookSettings};
pub use program::HookProgram;
pub use status_line::StatusLine;
