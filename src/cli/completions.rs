use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Exit};

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cmdmeter completions bash > ~/.local/share/bash-completion/completions/cmdmeter
  cmdmeter completions zsh > ~/.zfunc/_cmdmeter
  cmdmeter completions fish > ~/.config/fish/completions/cmdmeter.fish")]
pub struct Args {
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<Exit> {
    // The generator would offer hidden subcommands too, and panics on a closed pipe.
    let all = Cli::command();
    let shown = all.get_subcommands().filter(|subcommand| !subcommand.is_hide_set());
    let mut command = clap::Command::new("cmdmeter")
        .version(env!("CARGO_PKG_VERSION"))
        .args(all.get_arguments())
        .subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "cmdmeter", &mut script);
    out.write_all(&script)?;
    Ok(Exit::Done)
}
