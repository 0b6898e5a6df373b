use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::app::warn;
use super::reading::{FilterArgs, FormatArg, SourceArgs};
use super::{App, Exit};
use crate::files::create_private_folder;
use crate::ledger::Order;
use crate::model::{Name, Usage};
use crate::pricing::{Imports, PriceList};
use crate::render::PriceSheet;
use crate::render::human::{counted, grouped};

/// List the price table, and the models in use that have no price
#[derive(clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Examples:
  cmdmeter prices --model 'claude-*'   Some models' prices
  cmdmeter prices --format json        Every rate, with tiers and long context
  cmdmeter prices import model_prices_and_context_window.json"
)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    source: SourceArgs,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Take prices from LiteLLM's JSON, and reprice the ledger
    Import {
        /// A copy of LiteLLM's model_prices_and_context_window.json, or a file like it
        file: PathBuf,
    },
}

pub fn run(app: &App, args: Args, out: &mut dyn Write) -> Result<Exit> {
    match &args.action {
        Some(Action::Import { file }) => import(app, file, out)?,
        None => list(app, &args, out)?,
    }
    Ok(Exit::Done)
}

fn list(app: &App, args: &Args, out: &mut dyn Write) -> Result<()> {
    let ledger = args.source.open(app)?;
    let query = args.filters.query(app, &ledger)?;
    let prices = &app.config.prices;
    let mut unpriced = BTreeMap::<Name, Usage>::new();
    query.each(Order::Any, |run| {
        for slice in &run.slices {
            if prices.is_missing_for(slice, run.started) {
                *unpriced.entry(slice.model.clone()).or_default() += &slice.usage;
            }
        }
        Ok(())
    })?;
    let globs = &query.filter.models;
    let is_wanted = |model: &&str| globs.is_empty() || globs.iter().any(|glob| glob.matches(model));
    let priced = prices.models().into_iter().filter(is_wanted).map(|model| (model, prices.periods(model)));
    let sheet = PriceSheet { priced: priced.collect(), unpriced, config_file: &app.paths.config() };
    sheet.write(out, args.format.format)
}

fn import(app: &App, file: &Path, out: &mut dyn Write) -> Result<()> {
    let read = || PriceList::from_litellm(&fs::read_to_string(file)?);
    let list = read().with_context(|| format!("cannot import {}", file.display()))?;
    if let Some(first) = list.rejected.first() {
        warn(format_args!("left out {}, such as {first}", counted(list.rejected.len() as u64, "model")));
    }
    let path = app.paths.imported_prices();
    let folder = &app.paths.data;
    create_private_folder(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    Imports::load(&path)?.save_with(&list, &path)?;
    // Opening the ledger under the new prices reprices it, for those who read it by SQL.
    App::load()?.ledger()?;

    let changed = list.changes.values().flatten().count() as u64;
    let all = list.changes.len() as u64;
    writeln!(
        out,
        "Imported prices for {}: {} new or different, {} as built in.",
        counted(all, "model"),
        grouped(changed),
        grouped(all - changed)
    )?;
    Ok(writeln!(out, "To go back to the built-in prices, delete {}", path.display())?)
}
