use std::path::PathBuf;

use etcetera::BaseStrategy;

use super::Env;

/// Where cmdmeter keeps its own files.
#[derive(Clone, Debug)]
pub struct Paths {
    /// Holds the ledger and the log.
    pub data: PathBuf,
    /// Holds `config.toml`.
    pub settings: PathBuf,
}

impl Paths {
    pub fn find(env: &Env) -> anyhow::Result<Self> {
        if let Some(home) = env.var("CMDMETER_HOME") {
            return Ok(Self { data: home.clone().into(), settings: home.into() });
        }
        let platform = etcetera::base_strategy::choose_native_strategy()?;
        let [data, settings] = [platform.data_dir(), platform.config_dir()].map(|base| base.join("cmdmeter"));
        let usual = Self { data, settings: settings.clone() };
        // On Windows that data folder roams: it is copied between machines, which a database does not survive.
        let local = Self { data: platform.cache_dir().join("cmdmeter"), settings };
        let has_only_roaming = || usual.ledger().exists() && !local.ledger().exists();
        Ok(if cfg!(windows) && !has_only_roaming() { local } else { usual })
    }

    pub fn ledger(&self) -> PathBuf {
        self.data.join("ledger.db")
    }

    pub fn hook_log(&self) -> PathBuf {
        self.data.join("hook.log")
    }

    pub fn config(&self) -> PathBuf {
        self.settings.join("config.toml")
    }

    /// Holds the copy of the binaries that hooks run, if one is needed.
    pub fn binaries(&self) -> PathBuf {
        self.data.join("bin")
    }

    pub fn imported_prices(&self) -> PathBuf {
        self.data.join("imported-prices")
    }
}
