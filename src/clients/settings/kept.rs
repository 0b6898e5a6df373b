//! The user's own status line, as arguments of ours.

use std::process::Command;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

use super::line::{self, Shell};

/// Followed by a command for `sh`.
const WITH: &str = "--with";
/// Each is followed by a command in Base64: no quoting survives all of Windows' shells.
const WITH_ENCODED: [(Shell, &str); 3] =
    [(Shell::Posix, "--with-bash"), (Shell::PowerShell, "--with-powershell"), (Shell::Cmd, "--with-cmd")];

#[derive(Debug, PartialEq)]
pub struct KeptLine {
    /// What the client ran it with.
    pub shell: Shell,
    pub command: String,
}

impl KeptLine {
    /// A line that has the program run `kept` too. In a POSIX shell, `kept` runs alone if the program is gone.
    pub fn inside(shell: Shell, program: &str, arguments: &[&str], kept: &str) -> String {
        let code = BASE64_URL_SAFE_NO_PAD.encode(kept);
        let encoded = |shell: Shell| {
            let flag = WITH_ENCODED.iter().find(|(its, _)| *its == shell).map_or("", |(_, flag)| flag);
            shell.line(program, &[arguments, &[&format!("{flag}={code}")]].concat())
        };
        match shell {
            Shell::Posix => {
                line::posix_or(program, &[arguments, &[WITH, kept]].concat(), &["sh", "-c", kept])
            }
            Shell::BashOrPowerShell => line::either(&encoded(Shell::Posix), &encoded(Shell::PowerShell)),
            Shell::PowerShell | Shell::Cmd => encoded(shell),
        }
    }

    /// From the arguments after `CLIENT statusline`.
    pub fn parse(arguments: &[String]) -> Option<Self> {
        match arguments {
            [flag, command] if flag == WITH => Some(Self { shell: Shell::Posix, command: command.clone() }),
            [argument] => {
                let (flag, code) = argument.split_once('=')?;
                let (shell, _) = WITH_ENCODED.into_iter().find(|(_, its)| *its == flag)?;
                Some(Self {
                    shell,
                    command: String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(code).ok()?).ok()?,
                })
            }
            _ => None,
        }
    }

    /// Runs it as the client would have.
    pub fn to_command(&self) -> Command {
        let (program, flags): (_, &[&str]) = match self.shell {
            Shell::Posix | Shell::BashOrPowerShell => (posix_shell(), &["-c"]),
            Shell::PowerShell => ("powershell", &["-NoProfile", "-NonInteractive", "-Command"]),
            Shell::Cmd => ("cmd", &["/d", "/s", "/c"]),
        };
        let mut command = Command::new(program);
        command.args(flags);
        #[cfg(windows)]
        if self.shell == Shell::Cmd {
            // cmd takes the outer quotes off, and knows no escapes.
            std::os::windows::process::CommandExt::raw_arg(&mut command, format!("\"{}\"", self.command));
            return command;
        }
        command.arg(&self.command);
        command
    }
}

/// On Windows a bare `bash` is WSL's. Git Bash puts its own `sh` on the `PATH`.
fn posix_shell() -> &'static str {
    if cfg!(windows) { "sh" } else { "/bin/sh" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kept_line_is_read_back_in_every_shell() {
        for shell in [Shell::Posix, Shell::PowerShell, Shell::Cmd, Shell::BashOrPowerShell] {
            for kept in ["", "jq -r '.a | \"é\"' 2>/dev/null || true # 100%\n$x"] {
                let words =
                    line::words(&KeptLine::inside(shell, "a b", &["claude", "statusline"], kept)).unwrap();
                assert_eq!(KeptLine::parse(&words[3..]).unwrap().command, kept);
            }
        }
    }
}
