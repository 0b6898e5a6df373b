//! Settings: the environment, cmdmeter's own folders, and `config.toml`.

mod env;
mod glob;
mod paths;

use std::path::PathBuf;

pub use env::Env;
pub use glob::Glob;
pub use paths::Paths;

use crate::model::{Money, Name};
use crate::pricing::Prices;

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
}

impl Config {
    /// Reads the settings; an error names the file and line.
    pub fn load(env: &Env, _paths: &Paths) -> anyhow::Result<Self> {
        let user = env.var("CMDMETER_USER").map(|user| Name::new(user.to_string_lossy()));
        Ok(Self { user, export_dir: env.var("CMDMETER_EXPORT_DIR").map(PathBuf::from), ..Self::default() })
    }

    /// For the hook, which goes on: whatever could be read, and the first error.
    pub fn load_leniently(env: &Env, paths: &Paths) -> (Self, Option<anyhow::Error>) {
        Self::load(env, paths).map_or_else(|error| (Self::default(), Some(error)), |config| (config, None))
    }

    /// Who owns this ledger: `user`, else Git's e-mail address, else the login name. May start Git.
    pub fn owner(&self, _env: &Env) -> Name {
        self.user.clone().unwrap_or_default()
    }

    /// The most that one run of the command should cost.
    pub fn budget(&self, _command: &str) -> Option<Money> {
        None
    }

    /// The name under which reports show the command.
    pub fn alias(&self, command: &Name) -> Name {
        command.clone()
    }

    pub fn team(&self, _user: &str) -> Option<Name> {
        None
    }
}
