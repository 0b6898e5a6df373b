//! Output: records for programs, tables for people.

pub mod human;
mod prices;
mod records;
mod table;

pub use prices::PriceSheet;
pub use records::{Field, Record, Records, run_record, usage_fields};
pub use table::{Column, Table};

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
