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
        Ok(Self {
            data: platform.data_dir().join("cmdmeter"),
            settings: platform.config_dir().join("cmdmeter"),
        })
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

    pub fn imported_prices(&self) -> PathBuf {
        self.data.join("imported-prices")
    }
}
