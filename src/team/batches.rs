//! Exports are parsed on one thread while another writes their runs, in batches that span files.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;

use anyhow::{Error, Result, anyhow};
use chrono::{DateTime, Utc};

use super::format::{self, About, NotAnExport};
use crate::ledger::StoredRun;
use crate::model::Time;

/// Ids are hashes. In their order, a batch meets each page of their index once, however large that is
/// and however small the files.
const BATCH_RUNS: usize = 1 << 15;

pub enum Step<'a> {
    /// In the order of their ids; copies of a run keep the order of their files.
    Runs(Vec<StoredRun>),
    /// These files have ended well, and all the runs so far are theirs.
    Whole(Vec<About>),
    NoExport(&'a Path),
    /// The runs since the last [`Step::Whole`] are this file's, and must be undone.
    Refused(&'a Path, Error),
}

pub fn each_step<'a>(files: &'a [PathBuf], each: impl FnMut(Step<'a>) -> Result<()>) -> Result<()> {
    thread::scope(|scope| {
        let (sender, steps) = mpsc::sync_channel(0);
        let parsing = scope.spawn(move || {
            let mut batch = Batch { sender, runs: Vec::new(), whole_runs: 0, whole: Vec::new() };
            files.iter().try_for_each(|path| batch.add_file(path))?;
            batch.send_whole()
        });
        steps.into_iter().try_for_each(each)?;
        parsing.join().map_err(|_| anyhow!("cannot parse an export"))?
    })
}

struct Batch<'a> {
    sender: mpsc::SyncSender<Step<'a>>,
    runs: Vec<StoredRun>,
    /// How many of the runs are of files that have ended.
    whole_runs: usize,
    whole: Vec<About>,
}

impl<'a> Batch<'a> {
    fn add_file(&mut self, path: &'a Path) -> Result<()> {
        let mut is_long = false;
        let read = parse(path, |run| {
            self.runs.push(run);
            if self.runs.len() < BATCH_RUNS {
                Ok(())
            } else if self.whole.is_empty() {
                is_long = true;
                self.send_runs(self.runs.len())
            } else {
                self.send_whole()
            }
        });
        match read {
            Ok(about) => {
                self.whole.push(about);
                self.whole_runs = self.runs.len();
                if is_long { self.send_whole() } else { Ok(()) }
            }
            Err(error) if error.is::<NotAnExport>() => self.send(Step::NoExport(path)),
            Err(error) => {
                self.runs.truncate(self.whole_runs);
                self.send(Step::Refused(path, error))
            }
        }
    }

    fn send_whole(&mut self) -> Result<()> {
        let (runs, whole) = (std::mem::take(&mut self.whole_runs), std::mem::take(&mut self.whole));
        self.send_runs(runs)?;
        self.send(Step::Whole(whole))
    }

    fn send_runs(&mut self, count: usize) -> Result<()> {
        let rest = self.runs.split_off(count);
        let mut runs = std::mem::replace(&mut self.runs, rest);
        runs.sort_by_cached_key(|stored| stored.run.id);
        self.send(Step::Runs(runs))
    }

    fn send(&self, step: Step<'a>) -> Result<()> {
        self.sender.send(step).map_err(|_| anyhow!("the import was given up"))
    }
}

fn parse(path: &Path, each: impl FnMut(StoredRun) -> Result<()>) -> Result<About> {
    let file = File::open(path)?;
    let saved = file.metadata()?.modified();
    let saved = saved.map_or(Time::MAX, |at| Time(DateTime::<Utc>::from(at).timestamp_millis()));
    let mut about = format::read(file, each)?;
    // An export is no younger than its file, whatever the exporter's clock said.
    about.exported.values_mut().for_each(|exported| *exported = saved.min(*exported));
    Ok(about)
}
