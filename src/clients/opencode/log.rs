//! `log/opencode.log`, the only place that has the name of a command which our plugin did not stamp.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use memchr::memmem::Finder;
use rustc_hash::FxHashMap;

use crate::jsonl::{self, Text};
use crate::model::{Key, Name, Time};

/// A command's message follows its line within about two seconds.
const USUAL_DELAY_MS: i64 = 2500;
/// A command that runs programs to make its text takes longer.
const LONGEST_DELAY_MS: i64 = 120_000;
const FIRST_TAIL_BYTES: u64 = 32 << 10;

pub struct Command {
    pub time: Time,
    pub name: Name,
    process: Key,
}

#[derive(Default)]
pub struct Log {
    sessions: FxHashMap<Name, Lines>,
    /// If it ends inside a line, more is about to come: the time that it has reached.
    unfinished_at: Option<Time>,
}

/// One session's, in the order of time.
#[derive(Default)]
struct Lines {
    commands: Vec<Command>,
    /// When which process went round its loop of calls, from the first command on.
    loops: Vec<(Time, Key)>,
}

impl Log {
    /// What bears on the messages from `since` on. Without a log there is nothing.
    pub fn read(path: &Path, since: Time) -> io::Result<Self> {
        let mut input = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            file => BufReader::new(file?),
        };
        seek_before(&mut input, since.plus_ms(-LONGEST_DELAY_MS))?;
        let (mut log, mut line, mut reached) = (Self::default(), Vec::new(), None);
        let kind = Finder::new(" message=");
        while input.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            let message = kind.find(&line).map(|at| &line[at + kind.needle().len()..]).unwrap_or_default();
            if message.starts_with(b"command ") || message.starts_with(b"loop ") {
                reached = reached.max(log.add(&Text::lossy(jsonl::trim(&line))));
            }
            line.clear();
        }
        log.unfinished_at = reached.filter(|_| !line.is_empty());
        // Each process writes its lines once a second.
        for lines in log.sessions.values_mut() {
            lines.commands.sort_by_key(|command| command.time);
            lines.loops.sort_unstable();
        }
        Ok(log)
    }

    fn add(&mut self, line: &str) -> Option<Time> {
        let field = |key| fields(line).find(|(name, _)| *name == key).map(|(_, value)| value);
        let (time, session) = (Time::parse(&field("timestamp")?)?, field("session.id")?.name());
        let process = Key::of("process").and(field("run")?);
        if &*field("message")? == "command" {
            let name = field("command")?.name();
            self.sessions.entry(session).or_default().commands.push(Command { time, name, process });
        } else if let Some(lines) = self.sessions.get_mut(&session) {
            lines.loops.push((time, process));
        }
        Some(time)
    }

    /// The command that may have made a message. An unknown command is logged too and makes none, so it must
    /// be of the process that went on to answer, before the `next` message. That line is often lost.
    pub fn command_before(&self, session: &str, created: Time, next: Time) -> Option<&Command> {
        let Lines { commands, loops } = self.sessions.get(session)?;
        let command = commands[..commands.partition_point(|command| command.time <= created)].last()?;
        let answer = loops.get(loops.partition_point(|&(time, _)| time < created));
        let is_trusted = match answer.filter(|&&(time, _)| time <= next) {
            Some(&(_, process)) => {
                process == command.process && created <= command.time.plus_ms(LONGEST_DELAY_MS)
            }
            None => created <= command.time.plus_ms(USUAL_DELAY_MS) && !self.may_yet_refute(command),
        };
        is_trusted.then_some(command)
    }

    fn may_yet_refute(&self, command: &Command) -> bool {
        self.unfinished_at.is_some_and(|reached| reached <= command.time.plus_ms(USUAL_DELAY_MS))
    }

    /// Adds to a fingerprint whatever can change [`Log::command_before`] for a session.
    pub fn mark(&self, session: &str, fingerprint: Key) -> Key {
        let Some(Lines { commands, loops }) = self.sessions.get(session) else { return fingerprint };
        let settled = commands.iter().filter(|command| !self.may_yet_refute(command)).count();
        fingerprint.and_number(settled as i64).and_number(loops.len() as i64)
    }
}

/// Goes to a line before `time`, in growing steps back from the end.
fn seek_before(input: &mut BufReader<File>, time: Time) -> io::Result<()> {
    let (size, mut tail) = (input.get_ref().metadata()?.len(), FIRST_TAIL_BYTES);
    while tail < size {
        let mut line = Vec::new();
        input.seek(SeekFrom::Start(size - tail))?;
        input.skip_until(b'\n')?;
        input.read_until(b'\n', &mut line)?;
        let logged = fields(&Text::lossy(&line)).next().and_then(|(_, stamp)| Time::parse(&stamp));
        if logged.is_some_and(|logged| logged < time) {
            return Ok(());
        }
        tail *= 2;
    }
    input.rewind()
}

/// The `key=value` pairs of a line. A value with a space in it is written as a JSON string.
fn fields(mut line: &str) -> impl Iterator<Item = (&str, Text<'_>)> {
    std::iter::from_fn(move || {
        let (key, rest) = line.trim_start().split_once('=')?;
        let (value, length) = if rest.starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<Text>();
            (strings.next()?.ok()?, strings.byte_offset())
        } else {
            let word = rest.split(' ').next()?;
            (Text(word.into()), word.len())
        };
        line = rest.get(length..)?;
        Some((key, value))
    })
}
