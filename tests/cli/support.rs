//! A throwaway machine: a home, a ledger, and the binaries run with nothing else in their environment.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const CLI: &str = env!("CARGO_BIN_EXE_cmdmeter");
pub const HOOK: &str = env!("CARGO_BIN_EXE_cmdmeter-hook");

/// More milliseconds than any test takes.
pub const NEVER: u64 = 300_000;

/// As `install` writes it. Under Wine, [`HOOK`] has no drive.
pub fn hook_path() -> PathBuf {
    std::path::absolute(HOOK).unwrap()
}

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(path)
}

/// The files below a folder, relative to it, sorted.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|entry| entry.path().strip_prefix(folder).unwrap().to_owned()).collect()
}

pub fn jsonl(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// The sum of a count over rows; null counts as nothing.
pub fn sum(rows: &[Value], field: &str) -> u64 {
    rows.iter().map(|row| row[field].as_u64().unwrap_or(0)).sum()
}

/// Some fields of a row, as an array. Each must be there, if only as null.
pub fn fields(row: &Value, names: &[&str]) -> Value {
    names.iter().map(|name| row.get(name).unwrap_or_else(|| panic!("no {name} in {row}")).clone()).collect()
}

/// The named fields of each row of an array.
pub fn pick(rows: &Value, names: &[&str]) -> Value {
    rows.as_array().unwrap().iter().map(|row| fields(row, names)).collect()
}

/// Of each row, the fields whose names are given with spaces between them.
pub fn columns<'a>(rows: impl IntoIterator<Item = &'a Value>, names: &str) -> Value {
    let names: Vec<&str> = names.split(' ').collect();
    rows.into_iter().map(|row| fields(row, &names)).collect()
}

/// A document with a field taken out wherever it occurs.
pub fn without(field: &str, document: Value) -> Value {
    match document {
        Value::Array(items) => items.into_iter().map(|item| without(field, item)).collect(),
        Value::Object(members) => members
            .into_iter()
            .filter(|(name, _)| name != field)
            .map(|(name, it)| (name, without(field, it)))
            .collect(),
        other => other,
    }
}

pub struct Machine {
    root: TempDir,
    variables: Vec<(String, String)>,
}

/// What a finished program left.
#[derive(Debug)]
pub struct Done {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Done {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Machine {
    pub fn new() -> Self {
        let machine = Self { root: TempDir::new().unwrap(), variables: Vec::new() };
        fs::create_dir(machine.home()).unwrap();
        machine.clock(&[])
    }

    /// A machine whose home is a copy of a folder under `fixtures/`.
    pub fn with_home(name: &str) -> Self {
        let machine = Self::new();
        for file in files_in(&fixture(name)) {
            machine.write(&file, fs::read(fixture(name).join(&file)).unwrap());
        }
        machine
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Changes some of the hook's times, in milliseconds. By default it has all the time that it needs,
    /// and waits for no line.
    pub fn clock(self, changes: &[(&str, u64)]) -> Self {
        let usual = [("exit", NEVER), ("reading", NEVER), ("lock", NEVER), ("waiting", 0), ("watching", 0)];
        let times: Value = usual.iter().chain(changes).copied().collect();
        self.env("CMDMETER_HOOK_CLOCK", &times.to_string())
    }

    /// The working directory, which holds the two folders below.
    pub fn root(&self) -> &Path {
        self.root.path()
    }

    pub fn home(&self) -> PathBuf {
        self.root().join("home")
    }

    /// `CMDMETER_HOME`.
    pub fn state(&self) -> PathBuf {
        self.root().join("state")
    }

    /// Writes a file, by its path in the home, and returns its full path.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn append(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.home().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::File::options()
            .create(true)
            .append(true)
            .open(path)
            .unwrap()
            .write_all(content.as_ref())
            .unwrap();
    }

    pub fn configure(&self, toml: impl AsRef<[u8]>) {
        self.write(self.state().join("config.toml"), toml);
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.root()).env_clear().stdin(Stdio::null());
        command.env("HOME", self.home()).env("USERPROFILE", self.home()).env("CMDMETER_HOME", self.state());
        // Windows' sockets and shells do not start without it.
        command.envs(std::env::var_os("SystemRoot").map(|folder| ("SystemRoot", folder)));
        command.env("TZ", "UTC").env("USER", "dev").envs(self.variables.iter().cloned());
        command
    }

    pub fn run(&self, args: &[&str]) -> Done {
        self.command(CLI, args).output().unwrap().into()
    }

    /// The output of a `cmdmeter` that must succeed.
    pub fn ok(&self, args: &[&str]) -> String {
        let done = self.run(args);
        assert_eq!(done.code, 0, "cmdmeter {args:?}: {}", done.stderr);
        done.stdout
    }

    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[args, &["--format", "json"]].concat())).unwrap()
    }

    /// The rows of `runs --all`, with further arguments.
    pub fn runs(&self, args: &[&str]) -> Vec<Value> {
        self.json(&[&["runs", "--all"], args].concat()).as_array().unwrap().clone()
    }

    /// Runs the hook, which must exit 0.
    pub fn hook(&self, args: &[&str], payload: impl ToString) -> Done {
        let mut command = self.command(HOOK, args);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // The hook may leave before it has read everything.
        let _ = child.stdin.take().unwrap().write_all(payload.to_string().as_bytes());
        let done = Done::from(child.wait_with_output().unwrap());
        assert_eq!(done.code, 0, "cmdmeter-hook {args:?}: {}", done.stderr);
        done
    }
}
