//! Output: records for programs, tables for people.

pub mod anatomy;
pub mod audit;
pub mod comparison;
mod context;
pub mod dashboard;
mod findings;
pub mod guard;
pub mod human;
mod layout;
pub mod limits;
mod markdown;
mod marks;
mod prices;
mod records;
pub mod report;
pub mod runs;
pub mod session;
pub mod status_line;
mod table;
mod text;
pub mod why;

pub use marks::Marks;
pub use prices::PriceSheet;
pub use records::{
    Record, Records, limit_field, object, own_cost_field, run_record, usage_fields, write_json,
};
pub use table::{Column, Table};
pub use text::{heading, note, paragraph};

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Csv,
    Markdown,
}

impl Format {
    /// Whether the output is records with plain full numbers.
    pub fn is_for_programs(self) -> bool {
        matches!(self, Self::Json | Self::Csv)
    }
}
