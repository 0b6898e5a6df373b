//! Putting the hook into the clients' settings, taking it out, and checking that it works.

mod doctor;
mod hook_list;
mod program;
mod settings;

pub use doctor::{Checkup, Doctor, Problem};
pub use program::hook_program;
pub use settings::{Change, SettingsFile};
