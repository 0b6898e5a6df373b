//! What differs on Windows.

use std::os::windows::process::CommandExt;

use super::*;
use crate::package::Package;
use crate::support::Done;

fn run_in_cmd(machine: &Machine, path: &Path, line: &str) -> Done {
    let system = Path::new(&std::env::var_os("SystemRoot").unwrap()).join("system32");
    let mut command = machine.command(system.join("cmd.exe").to_str().unwrap(), &["/c"]);
    command.env("PATH", std::env::join_paths([path, &system]).unwrap()).env("PATHEXT", ".EXE");
    command.raw_arg(format!("\"{line}\"")).output().unwrap().into()
}

#[test]
fn codexs_line_runs_in_cmd_and_is_silent_without_the_binary() {
    let (machine, package) = (Machine::new(), Package::at("O'Neil's files"));
    package.ok(&machine, &["install", "codex"]);
    let settings = parse(&text(&machine, CODEX));
    let line = settings["hooks"]["Stop"][0]["hooks"][0]["commandWindows"].as_str().unwrap();
    assert_eq!(run_in_cmd(&machine, machine.root(), line).code, 0);
    assert!(fs::read_to_string(machine.state().join("hook.log")).unwrap().contains("codex Stop: "));
    drop(package);
    let done = run_in_cmd(&machine, machine.root(), line);
    assert_eq!((done.code, done.stdout + &done.stderr), (0, String::new()));
}

#[test]
fn the_ledger_is_local_unless_one_already_roams() {
    let machine = Machine::new();
    let [local, roaming] = ["Local", "Roaming"].map(|name| machine.home().join(name));
    let scan = || {
        let mut command = machine.command(CLI, &["scan"]);
        command.env_remove("CMDMETER_HOME").env("LOCALAPPDATA", &local).env("APPDATA", &roaming);
        assert!(command.output().unwrap().status.success());
    };
    scan();
    assert!(local.join("cmdmeter/ledger.db").exists() && !roaming.exists());
    fs::rename(&local, &roaming).unwrap();
    scan();
    assert!(!local.exists());
}
