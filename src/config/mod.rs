//! Settings: the environment, cmdmeter's own folders, and `config.toml`.

mod aliases;
mod entry;
mod env;
mod file;
mod glob;
mod paths;
mod prices;

use std::path::{Path, PathBuf};
use std::process::Command;

use aliases::Aliases;
pub use env::Env;
pub use glob::Glob;
use glob::Rules;
pub use paths::Paths;

use crate::model::{Money, Name};
use crate::pricing::{Imports, Prices};

/// Which turns get a receipt.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ReceiptMode {
    #[default]
    Commands,
    All,
    Off,
}

#[derive(Default)]
pub struct Config {
    /// `CMDMETER_USER`, else the configured name.
    pub user: Option<Name>,
    pub receipt: ReceiptMode,
    /// `CMDMETER_EXPORT_DIR`, else the configured folder.
    pub export_dir: Option<PathBuf>,
    pub prices: Prices,
    budgets: Rules<Money>,
    aliases: Aliases,
    teams: Rules<Name>,
}

impl Config {
    /// Reads the settings; an error names the file and line.
    pub fn load(env: &Env, paths: &Paths) -> anyhow::Result<Self> {
        let (config, error) = Self::load_leniently(env, paths);
        error.map_or(Ok(config), Err)
    }

    /// For the hook, which goes on: whatever could be read, and the first error.
    pub fn load_leniently(env: &Env, paths: &Paths) -> (Self, Option<anyhow::Error>) {
        let mut config = Self::default();
        let imported =
            Imports::load(&paths.imported_prices()).map(|found| config.prices = Prices::new(found));
        let configured = file::read(&paths.config(), env, &mut config);
        if let Some(user) = env.var("CMDMETER_USER") {
            config.user = Some(Name::new(user.to_string_lossy()));
        }
        if let Some(folder) = env.var("CMDMETER_EXPORT_DIR") {
            config.export_dir = Some(env.expand(Path::new(&folder)));
        }
        (config, imported.and(configured).err())
    }

    /// Who owns this ledger: `user`, else Git's e-mail address, else the login name. May start Git.
    pub fn owner(&self, env: &Env) -> Name {
        self.user.clone().or_else(git_email).unwrap_or_else(|| login_name(env))
    }

    /// The most that one run of the command should cost, under its own name or its alias.
    pub fn budget(&self, command: &str) -> Option<Money> {
        self.budgets.find(&[command, &self.alias(&command.into())]).copied()
    }

    /// The name under which reports show the command.
    pub fn alias(&self, command: &Name) -> Name {
        self.aliases.resolve(command)
    }

    pub fn team(&self, user: &str) -> Option<Name> {
        self.teams.find(&[user]).cloned()
    }
}

/// The global address: a repository's own would make the owner depend on the working folder.
fn git_email() -> Option<Name> {
    let git = Command::new("git").args(["config", "--global", "--includes", "user.email"]).output().ok()?;
    Some(Name::new(String::from_utf8_lossy(&git.stdout).trim())).filter(|email| !email.is_empty())
}

/// Containers and cron often set none of the variables; a home is usually named after its user.
fn login_name(env: &Env) -> Name {
    let variable = ["USER", "USERNAME", "LOGNAME"].into_iter().find_map(|name| env.var(name));
    Name::new(variable.as_deref().or(env.home.file_name()).unwrap_or("unknown".as_ref()).to_string_lossy())
}
