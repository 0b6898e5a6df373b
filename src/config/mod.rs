//! Settings: the environment, cmdmeter's own folders, and `config.toml`.

mod entry;
mod env;
mod file;
mod glob;
mod guard;
mod limits;
mod paths;
mod prices;
mod project;
mod renames;
mod status_line;

use std::path::{Path, PathBuf};
use std::process::Command;

pub use env::Env;
pub use glob::Glob;
use glob::Rules;
pub use guard::{Guard, RunLimits};
pub use limits::{Per, Spender, SpendingLimits};
pub use paths::Paths;
pub use project::project_of;
use renames::Renames;
pub use status_line::{Part, Section, Template};

use crate::model::{Money, Name};
use crate::pricing::{Imports, Prices};

/// What stands for a command's name where there is none.
pub const PLAIN_PROMPTS: &str = "(plain prompts)";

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
    /// Further folders to read, each with its client's name.
    pub folders: Vec<(Name, PathBuf)>,
    pub prices: Prices,
    pub guard: Guard,
    /// `None` for the usual one.
    pub status_line: Option<Template>,
    budgets: Rules<Money>,
    /// No glob among the budgets stands for plain prompts.
    pub prompt_budget: Option<Money>,
    pub spending_limits: SpendingLimits,
    /// The table `[aliases]`.
    renames: Renames,
    projects: Renames,
    teams: Rules<Name>,
}

impl Config {
    /// Whatever could be read of the settings, and the first error, which names the file and line.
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

    /// The most that one run of the command should cost, under its own name or its new one.
    pub fn budget(&self, command: &str) -> Option<Money> {
        self.budgets.find(&[command, &self.renamed(&command.into())]).copied()
    }

    /// The name under which reports show the command.
    pub fn renamed(&self, command: &Name) -> Name {
        self.renames.of_command(command)
    }

    /// The name under which reports show the project.
    pub fn project(&self, project: &Name) -> Name {
        self.projects.of_project(project)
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

#[cfg(test)]
mod tests {
    use super::*;

    fn load(toml: &str) -> (Config, Option<anyhow::Error>) {
        let folder = tempfile::tempdir().unwrap();
        let paths = Paths { data: folder.path().into(), settings: folder.path().into() };
        std::fs::write(paths.config(), toml).unwrap();
        Config::load_leniently(&Env::at(Path::new("/home/dev")), &paths)
    }

    fn sound(toml: &str) -> Config {
        let (config, error) = load(toml);
        assert!(error.is_none(), "{error:?}");
        config
    }

    #[test]
    fn a_mistake_costs_only_its_own_setting() {
        let (config, error) = load("user = ann\nreceipt = 'off'\ncolour = 1\n[budgets]\na = 'lots'\nb = 2");
        assert!(error.unwrap().to_string().contains("line 1:"));
        assert_eq!((&config.user, config.receipt), (&None, ReceiptMode::Off));
        assert_eq!((config.budget("a"), config.budget("b")), (None, Some(Money::from_dollars(2.0))));
    }

    #[test]
    fn the_most_specific_budget_wins() {
        let config =
            sound("[budgets]\n'*' = 1\n'm:build*' = 4\n'/m:build' = 3\n'm:*' = 2\n[aliases]\nmake = 'build'");
        for (command, dollars) in
            [("x", 1.0), ("m:plan", 2.0), ("m:build", 3.0), ("m:builds", 4.0), ("m:make", 3.0)]
        {
            assert_eq!(config.budget(command), Some(Money::from_dollars(dollars)), "{command}");
        }
    }

    #[test]
    fn renames_chain_and_hold_inside_plugins() {
        let config = sound("[aliases]\n'/old' = '$mid'\nnew = ['mid', 'other']\nbuild = 'm:make'");
        for (name, shown) in [
            ("old", "new"),
            ("other", "new"),
            ("p:old", "p:new"),
            ("build", "m:make"),
            ("m:build", "m:make"),
            ("p:build", "p:build"),
            ("older", "older"),
        ] {
            assert_eq!(config.renamed(&name.into()), shown);
        }
    }

    #[test]
    fn teams_are_written_either_way_round() {
        let config = sound(
            "[teams]\n'*@web.example' = 'web'\nops = ['lead@web.example', 'ci']\ndata = 'etl-*'\ndev = 'qa'",
        );
        for (user, team) in [
            ("A@Web.example", "web"),
            ("lead@web.example", "ops"),
            ("ci", "ops"),
            ("etl-1", "data"),
            ("dev", "qa"),
        ] {
            assert_eq!(config.team(user).as_deref(), Some(team));
        }
        assert_eq!(config.team("qa"), None);
    }

    #[test]
    fn the_export_folder_never_depends_on_the_working_folder() {
        assert!(sound("export_dir = '~/costs'").export_dir.unwrap().ends_with("home/dev/costs"));
        assert!(sound("export_dir = 'costs'").export_dir.unwrap().is_absolute());
    }
}
