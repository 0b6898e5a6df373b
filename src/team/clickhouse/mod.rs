//! A team's runs on ClickHouse: pushing them there, and asking questions of them.
//!
//! A run is one row there, with its slices in arrays. So its latest version replaces it whole,
//! and a batch that arrives twice, or only in part, never leaves a slice too many or too few.

mod answer;
mod proxy;
mod push;
mod remote;
mod row;
mod schema;
mod server;

pub use push::push;
pub use remote::Remote;
pub use server::Server;
