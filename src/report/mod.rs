//! Questions to the ledger.

mod anatomy;
mod bootstrap;
mod comparison;
pub mod dashboard;
mod dearest;
mod driver;
mod filter;
mod grouping;
pub mod guard;
mod invoice;
mod keys;
mod kinds;
pub mod limits;
mod listing;
mod means;
mod moment;
mod query;
mod session;
mod sides;
mod suggest;
mod tally;
mod tree;
mod used;
mod uses;
mod why;
mod zone;

pub use anatomy::{Anatomy, Standing, Step};
pub use bootstrap::{Change, FEWEST_RUNS};
pub use comparison::{Comparison, Measure, Verdict};
pub use dearest::Dearest;
pub use driver::{Driver, Source};
pub use filter::{Filter, NO_TEAM, PLAIN_PROMPTS, UNRECORDED, allows};
pub use grouping::{Direction, Grouping, Report, Row};
pub use guard::spend_today;
pub use invoice::Invoice;
pub use keys::{By, Label};
pub use kinds::TokenKind;
pub use listing::{Listing, SortBy};
pub use moment::Moment;
pub use query::Query;
pub use session::Session;
pub use sides::{Along, Side, Sides};
pub use suggest::Names;
pub use tally::{Samples, Spread, Tally};
pub use tree::{Branch, Role};
pub use used::{Use, prompt_overrun};
pub use uses::{Seen, Uses};
pub use why::{
    Advice, DEEP_HISTORY, EXAMPLES, Evidence, FAR_ABOVE, Growth, Inquiry, LEAN_STARTUP, Sign, Toll, Topic,
    Why, dearest_tools, largest_causes, mcp_server,
};
pub use zone::Zone;
