//! The last time that the guard could not check, and so let the client go on.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use crate::config::Paths;
use crate::files::private_file;
use crate::model::Time;

pub struct Lapse {
    pub time: Time,
    pub cause: String,
}

fn file(paths: &Paths) -> PathBuf {
    paths.data.join("guard.lapse")
}

impl Lapse {
    pub fn last(paths: &Paths) -> Option<Self> {
        let text = fs::read_to_string(file(paths)).ok()?;
        let (time, cause) = text.lines().next()?.split_once(' ')?;
        Some(Self { time: Time::parse(time)?, cause: cause.to_owned() })
    }

    /// It does not wait for the disk: the hook may be out of time already.
    pub fn save(&self, paths: &Paths) -> io::Result<()> {
        let line = format!("{} {}\n", self.time, self.cause);
        private_file().write(true).truncate(true).open(file(paths))?.write_all(line.as_bytes())
    }
}
