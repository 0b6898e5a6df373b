//! The plugin's and `install`'s hook lines in a real PowerShell, from a folder with a space and a quote.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::package::Package;
use crate::support::{Done, Machine};

/// Each event of a hook file, with one member of its handler.
fn lines(file: &str, member: &str) -> Vec<(String, String)> {
    let file: Value = serde_json::from_str(file).unwrap();
    let line = |(event, entries): (&String, &Value)| {
        let handler = entries[0].get("hooks").map_or(&entries[0], |handlers| &handlers[0]);
        (event.clone(), handler[member].as_str().unwrap().to_owned())
    };
    file["hooks"].as_object().unwrap().iter().map(line).collect()
}

fn plugin_lines(file: &str, member: &str) -> Vec<(String, String)> {
    lines(
        &fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("hooks").join(file)).unwrap(),
        member,
    )
}

fn run(machine: &Machine, path: &Path, line: &str) -> Done {
    let folders = std::env::var_os("PATH").unwrap();
    let pwsh = std::env::split_paths(&folders).map(|folder| folder.join("pwsh")).find(|pwsh| pwsh.exists());
    let pwsh = pwsh.expect("PowerShell's pwsh must be on the PATH");
    let mut command =
        machine.command(pwsh.to_str().unwrap(), &["-NoProfile", "-NonInteractive", "-Command", line]);
    command.env("PATH", format!("{}:/usr/bin:/bin", path.display())).env("POWERSHELL_TELEMETRY_OPTOUT", "1");
    command.stdin(fs::File::open(machine.write("payload", "not JSON")).unwrap()).output().unwrap().into()
}

#[test]
fn each_line_reaches_the_hook_and_is_silent_without_it() {
    let (machine, package) = (Machine::new(), Package::at("O'Neil’s $files"));
    machine.configure("[guard]\nstop_run = 10.0\n");
    let all = [
        lines(&package.ok(&machine, &["install", "copilot", "--print"]), "powershell"),
        plugin_lines("com.github.copilot/hooks/hooks.json", "powershell"),
        plugin_lines("hooks/hooks.json", "command"),
    ]
    .concat();
    let (folder, log) = (package.folder.clone(), machine.state().join("hook.log"));
    for (event, line) in &all {
        fs::write(&log, "").unwrap();
        let done = run(&machine, &folder, line);
        assert_eq!((done.code, done.stdout + &done.stderr), (0, String::new()), "{line}");
        assert!(fs::read_to_string(&log).unwrap().contains(&format!(" {event}: ")), "{line}");
    }
    drop(package);
    for (_, line) in &all {
        let done = run(&machine, &folder, line);
        assert_eq!((done.code, done.stdout + &done.stderr), (0, String::new()), "{line}");
    }
}

/// Copilot 1.0.63 heeds one hook's answer, and takes a failure for none.
#[test]
fn the_plugin_gives_an_old_copilot_no_answer() {
    let machine = Machine::new().env("COPILOT_PLUGIN_ROOT", "hooks");
    let (_, line) = &plugin_lines("hooks/hooks.json", "command")[0];
    assert_eq!(run(&machine, machine.root(), line).code, 1);
}
