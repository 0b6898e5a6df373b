use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::app::warn;
use super::reading::FormatArg;
use super::{App, Exit};
use crate::ingest::{ClientStats, Found, Summary};
use crate::ledger::Ledger;
use crate::render::human::{counted, grouped};
use crate::render::{Column, Format, Record, Records, Table};

/// Read new transcript lines into the ledger
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cmdmeter scan                        Catch up with every client's transcripts
  cmdmeter scan /mnt/old-laptop/home   Add another home, a folder or one transcript
  cmdmeter scan --stats --from ~       Time a full read, and leave the ledger alone")]
pub struct Args {
    /// Homes, folders or transcripts to read in place of this machine's
    paths: Vec<PathBuf>,
    /// Print files, bytes, lines, skipped lines and speed for each client
    #[arg(long)]
    stats: bool,
    /// Read this into a throwaway ledger
    #[arg(long, value_name = "PATH", conflicts_with = "paths")]
    from: Vec<PathBuf>,
    #[command(flatten)]
    format: FormatArg,
}

pub fn run(app: &App, args: Args, out: &mut dyn Write) -> Result<Exit> {
    let is_kept = args.from.is_empty();
    let paths = [args.paths, args.from].concat();
    let found = find(app, &paths)?;
    let ledger = if is_kept { app.ledger()? } else { Ledger::throwaway()? };
    let summary = app.scan(&ledger, &found)?;
    app.note_owner(&ledger)?;
    if args.stats || args.format.format != Format::Table {
        write_stats(&summary, args.format.format, out)?;
    } else {
        let sum = |count: fn(&ClientStats) -> u64| summary.clients.values().map(count).sum();
        writeln!(
            out,
            "Read {} in {} of {}; {} skipped.",
            counted(summary.counts().lines, "new line"),
            grouped(sum(|stats| stats.files_read)),
            counted(sum(|stats| stats.files_found), "file"),
            grouped(summary.counts().skipped),
        )?;
    }
    if is_kept {
        super::export::refresh_folder(app, &ledger)?;
    }
    Ok(Exit::Done)
}

fn find(app: &App, paths: &[PathBuf]) -> Result<Found> {
    let mut found =
        if paths.is_empty() { Found::on_machine(&app.env, &app.config) } else { Found::default() };
    for path in paths {
        let there = Found::at(path)?;
        if there.sources.is_empty() {
            warn(format_args!("no transcripts in {}", path.display()));
        }
        found = found.join(there);
    }
    Ok(found)
}

fn megabytes_per_second(ClientStats { counts, time, .. }: &ClientStats) -> Option<f64> {
    (counts.bytes > 0 && !time.is_zero())
        .then(|| (counts.bytes as f64 / 1e5 / time.as_secs_f64()).round() / 10.0)
}

fn record(client: &str, stats: &ClientStats) -> Record {
    vec![
        ("client", client.into()),
        ("files", stats.files_found.into()),
        ("files_read", stats.files_read.into()),
        ("bytes", stats.counts.bytes.into()),
        ("lines", stats.counts.lines.into()),
        ("skipped_lines", stats.counts.skipped.into()),
        ("mb_per_s", megabytes_per_second(stats).into()),
    ]
}

fn write_stats(summary: &Summary, format: Format, out: &mut dyn Write) -> Result<()> {
    if format.is_for_programs() {
        let mut records = Records::like(out, format, &record("", &ClientStats::default()))?;
        summary.clients.iter().try_for_each(|(client, stats)| records.write(record(client, stats)))?;
        return records.finish();
    }
    let numbers = ["Files", "Read", "Bytes", "Lines", "Skipped lines", "MB/s"].map(Column::number);
    let mut table = Table::new([Column::text("Client")].into_iter().chain(numbers));
    for (client, stats) in &summary.clients {
        let &ClientStats { files_found, files_read, counts, .. } = stats;
        let counts = [files_found, files_read, counts.bytes, counts.lines, counts.skipped].map(grouped);
        let speed = megabytes_per_second(stats).map_or_else(|| "-".to_owned(), |speed| grouped(speed as u64));
        table.row([client.to_string()].into_iter().chain(counts).chain([speed]));
    }
    table.write(out, format)?;
    Ok(writeln!(
        out,
        "\nMB/s is reading and parsing on one thread. Only new bytes are read; --from reads all."
    )?)
}
