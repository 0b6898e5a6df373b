//! The copy that hooks run when cmdmeter came from a package manager's folder.

use std::env::consts::EXE_SUFFIX;

use super::*;
use crate::package::Package;

const NPX: &str = "_npx/0a1b/node_modules/@cmdmeter/linux-x64";

fn hook_in_settings(machine: &Machine) -> PathBuf {
    parse(&text(machine, CLAUDE))["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap().into()
}

fn copy(machine: &Machine, name: &str) -> PathBuf {
    machine.state().join("bin").join(format!("{name}{EXE_SUFFIX}"))
}

#[test]
fn hooks_outlast_a_cache_or_an_environment() {
    for (folder, mark) in [(NPX, "package.json"), ("archive-v0/x1/bin", "../pyvenv.cfg")] {
        let (machine, package) = (Machine::new(), Package::at(folder));
        fs::write(package.folder.join(mark), "").unwrap();
        package.ok(&machine, &["install", "claude", "--dry-run"]);
        assert!(!machine.state().exists());
        package.ok(&machine, &["install", "claude"]);
        drop(package);

        assert_eq!(hook_in_settings(&machine), copy(&machine, "cmdmeter-hook"));
        for name in ["cmdmeter", "cmdmeter-hook"] {
            let said = machine.command(copy(&machine, name).to_str().unwrap(), &["--version"]).output();
            assert!(said.unwrap().stdout.starts_with(name.as_bytes()));
        }
    }
}

#[test]
fn doctor_finds_an_older_copy_and_install_refreshes_it() {
    let (machine, package) = (Machine::new(), Package::at(NPX));
    package.ok(&machine, &["install", "claude"]);
    package.ok(&machine, &["doctor"]);
    machine.append(copy(&machine, "cmdmeter-hook"), "another build");
    let done = package.run(&machine, &["doctor"]);
    assert!(done.code == 1 && done.stdout.contains("`cmdmeter install` to refresh"), "{done:?}");
    package.ok(&machine, &["install"]);
    package.ok(&machine, &["doctor"]);
}

#[test]
fn the_copy_goes_with_the_last_line_that_runs_it() {
    let (machine, package) = (Machine::new(), Package::at(NPX));
    package.ok(&machine, &["install", "claude", "copilot"]);
    package.ok(&machine, &["uninstall", "claude"]);
    assert!(copy(&machine, "cmdmeter-hook").exists());
    package.ok(&machine, &["uninstall"]);
    assert!(!machine.state().join("bin").exists() && machine.state().join("ledger.db").exists());

    package.ok(&machine, &["install", "claude", "--status-line"]);
    machine.ok(&["install"]);
    assert!(hook_in_settings(&machine) == hook_path() && !machine.state().join("bin").exists());
}

#[cfg(unix)]
#[test]
fn an_older_release_leaves_a_newer_copy_alone() {
    let (machine, package) = (Machine::new(), Package::at(NPX));
    package.ok(&machine, &["install", "claude"]);
    // Written by another process, so that no test's child holds it open.
    let newer = copy(&machine, "cmdmeter");
    let write = ["-c", r#"printf '#!/bin/sh\necho cmdmeter 99.0.0' >"$0""#, newer.to_str().unwrap()];
    assert!(machine.command("/bin/sh", &write).status().unwrap().success());
    package.ok(&machine, &["install"]);
    assert!(package.ok(&machine, &["doctor"]).contains("(99.0.0)"));
}
