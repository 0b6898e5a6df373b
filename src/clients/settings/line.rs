//! Command lines that run `cmdmeter-hook`, for each shell that a client may use.
//!
//! Every line succeeds in silence when the program is gone: Copilot takes a failure for a denial, and
//! Gemini CLI sends it to the model.

use std::borrow::Cow;

/// PowerShell takes each of these for `'`.
const POWERSHELL_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];
const POWERSHELL_AROUND: (&str, &str) = ("try { & '", " } catch {}; exit 0");
const CMD_START: &str = "cmd /d /c if exist \"";
/// To PowerShell, `<#` to `#>` is a comment. To a POSIX shell, each `#` begins one.
const EITHER_START: &str = "echo `# <#` >/dev/null; ";
const EITHER_MIDDLE: &str = "; exit #> >$null; ";

#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(clippy::enum_variant_names, reason = "PowerShell is its name")]
pub enum Shell {
    Posix,
    PowerShell,
    Cmd,
    /// Git Bash where it is installed, else PowerShell.
    BashOrPowerShell,
}

impl Shell {
    /// This shell on Windows, and a POSIX one on other systems.
    pub fn on_windows(self) -> Self {
        if cfg!(windows) { self } else { Self::Posix }
    }

    /// A line that runs the program. Only a POSIX line can have arguments that need quoting.
    pub fn line(self, program: &str, arguments: &[&str]) -> String {
        let words = arguments.join(" ");
        match self {
            Self::Posix => posix_or(program, arguments, &["true"]),
            Self::PowerShell => {
                let double = |path: String, quote| path.replace(quote, &format!("{quote}{quote}"));
                let path = POWERSHELL_QUOTES.into_iter().fold(program.to_owned(), double);
                format!("{}{path}' {words}{}", POWERSHELL_AROUND.0, POWERSHELL_AROUND.1)
            }
            // This means the same when PowerShell starts it.
            Self::Cmd => format!("{CMD_START}{program}\" call \"{program}\" {words}"),
            Self::BashOrPowerShell => {
                either(&Self::Posix.line(program, arguments), &Self::PowerShell.line(program, arguments))
            }
        }
    }
}

/// A POSIX line that runs `fallback` if the program is gone or fails.
pub fn posix_or(program: &str, arguments: &[&str], fallback: &[&str]) -> String {
    // Only a NUL cannot be quoted, and no path or command has one.
    let quote = |word| shlex::try_quote(word).unwrap_or_default();
    let join = |words: Vec<Cow<str>>| words.join(" ");
    let [arguments, fallback] = [arguments, fallback].map(|words| words.iter().copied().map(quote).collect());
    format!("{} {} 2>/dev/null || {}", quote(program), join(arguments), join(fallback))
}

/// One line of which a POSIX shell runs the first part, and PowerShell the second.
pub fn either(posix: &str, powershell: &str) -> String {
    format!("{EITHER_START}{posix}{EITHER_MIDDLE}{powershell}")
}

/// The program and arguments of a line from this module, or of a bare POSIX command.
pub fn words(line: &str) -> Option<Vec<String>> {
    let line = line
        .strip_prefix(EITHER_START)
        .and_then(|rest| rest.split_once(EITHER_MIDDLE))
        .map_or(line, |parts| parts.0);
    let (program, arguments) = if let Some(call) = line.strip_prefix(POWERSHELL_AROUND.0) {
        let (path, arguments) = call.strip_suffix(POWERSHELL_AROUND.1)?.rsplit_once("' ")?;
        let undouble = |path: String, quote| path.replace(&format!("{quote}{quote}"), &format!("{quote}"));
        (POWERSHELL_QUOTES.into_iter().fold(path.to_owned(), undouble), arguments)
    } else if let Some(call) = line.strip_prefix(CMD_START) {
        (call.split_once('"')?.0.to_owned(), call.rsplit_once("\" ")?.1)
    } else {
        return posix_words(line);
    };
    Some([program].into_iter().chain(arguments.split(' ').map(str::to_owned)).collect())
}

fn posix_words(line: &str) -> Option<Vec<String>> {
    let words = shlex::split(line)?;
    let own = match words.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        [own @ .., "2>/dev/null", "||", "true"] => own.len(),
        [own @ .., "2>/dev/null", "||", "sh", "-c", fallback] if own.last() == Some(fallback) => own.len(),
        all => all.len(),
    };
    Some(words[..own].to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_read_back_as_it_was_meant() {
        for shell in [Shell::Posix, Shell::PowerShell, Shell::Cmd, Shell::BashOrPowerShell] {
            for program in ["/bin/cmdmeter-hook", r"C:\O’Neil's $files' \cmdmeter-hook.exe"] {
                let line = shell.line(program, &["codex", "Stop"]);
                assert_eq!(words(&line).unwrap(), [program, "codex", "Stop"], "{line}");
            }
        }
    }

    /// These lines are written only on Windows. Stand-ins for the hook and for `cmd` show what they are given.
    #[cfg(unix)]
    #[test]
    #[ignore = "needs PowerShell's pwsh"]
    fn real_shells_run_the_lines_for_windows() {
        use std::fs::{self, File, Permissions};
        use std::os::unix::fs::PermissionsExt;

        let folder = tempfile::Builder::new().prefix("O’Neil's files").tempdir().unwrap();
        let [program, cmd, payload] =
            ["cmdmeter-hook", "cmd", "payload"].map(|name| folder.path().join(name));
        for script in [&program, &cmd] {
            fs::write(script, "#!/bin/sh\nprintf '[%s]' \"$@\"; cat; exit 3").unwrap();
            fs::set_permissions(script, Permissions::from_mode(0o755)).unwrap();
        }
        fs::write(&payload, "{\"é\": 1}\n").unwrap();
        let run = |shell: &str, line: &str| {
            let mut command = std::process::Command::new(shell);
            command.env("PATH", format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap()));
            command.env("HOME", folder.path()).env("POWERSHELL_TELEMETRY_OPTOUT", "1");
            let done = command.args(["-c", line]).stdin(File::open(&payload).unwrap()).output().unwrap();
            (done.status.success(), String::from_utf8([done.stdout, done.stderr].concat()).unwrap())
        };
        let program = program.to_str().unwrap();
        for (form, shell) in [
            (Shell::PowerShell, "pwsh"),
            (Shell::BashOrPowerShell, "pwsh"),
            (Shell::BashOrPowerShell, "bash"),
        ] {
            let arguments = ["claude", "--with-bash=a-_0"];
            let said = "[claude][--with-bash=a-_0]{\"é\": 1}\n".to_owned();
            assert_eq!(run(shell, &form.line(program, &arguments)), (true, said), "{form:?} in {shell}");
            let gone = form.line(&format!("{program}.gone"), &arguments);
            assert_eq!(run(shell, &gone), (true, String::new()), "{form:?} in {shell}");
        }
        let (_, said) = run("pwsh", &Shell::Cmd.line(program, &["codex", "Stop"]));
        assert_eq!(
            said,
            format!("[/d][/c][if][exist][{program}][call][{program}][codex][Stop]{{\"é\": 1}}\n")
        );
    }
}
