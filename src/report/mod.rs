//! Questions to the ledger.

mod filter;
mod query;

pub use filter::{Filter, Moment};
pub use query::Query;
