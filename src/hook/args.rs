//! The hook's command line. Not clap: its usage errors exit 2, which makes a client call the model again.

use std::ffi::OsString;
use std::io::{self, Write};

use super::status_line;
use crate::clients::settings::kept::KeptLine;

const USAGE: &str = "\
Records a session's usage, shows a receipt and runs the guard. A client runs it, with the event's JSON on stdin.

Usage: cmdmeter-hook CLIENT EVENT [--plugin NAME]
       cmdmeter-hook CLIENT statusline [--with COMMAND]

  --plugin NAME    Show receipts only for this plugin's commands and skills
  --with COMMAND   Show this status line first

Examples:
  cmdmeter install                                   Set it up in every client found
  cmdmeter-hook claude Stop --plugin modernize       A hook line for a plugin of your own";

pub struct Args {
    pub client: String,
    pub event: String,
    pub plugin: Option<String>,
    /// The status line that the user had before ours.
    pub kept: Option<KeptLine>,
}

impl Args {
    /// `None` once it has printed the help, the version or the usage.
    pub fn parse(arguments: impl Iterator<Item = OsString>) -> Option<Self> {
        let mut arguments = arguments.map(|argument| argument.to_string_lossy().into_owned());
        let (mut words, mut plugin, mut kept) = (Vec::new(), None, None);
        while let Some(argument) = arguments.next() {
            match argument.as_str() {
                "-h" | "--help" => return print(io::stdout(), USAGE),
                "-V" | "--version" => {
                    return print(io::stdout(), concat!("cmdmeter-hook ", env!("CARGO_PKG_VERSION")));
                }
                flag if flag.starts_with("--with")
                    && words.get(1).is_some_and(|event| event == status_line::EVENT) =>
                {
                    kept = KeptLine::parse(&Vec::from_iter([argument].into_iter().chain(&mut arguments)));
                }
                "--plugin" => plugin = arguments.next(),
                word => match word.strip_prefix("--plugin=") {
                    Some(name) => plugin = Some(name.to_owned()),
                    None => words.push(argument),
                },
            }
        }
        // A plugin may pass a flag that only a later release knows.
        let mut words = words.into_iter().filter(|word| !word.starts_with('-'));
        match (words.next(), words.next()) {
            (Some(client), Some(event)) => Some(Self { client, event, plugin, kept }),
            _ => print(io::stderr(), USAGE),
        }
    }
}

fn print(mut out: impl Write, text: &str) -> Option<Args> {
    let _ = writeln!(out, "{text}");
    None
}
