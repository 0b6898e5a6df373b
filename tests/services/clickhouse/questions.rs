//! `report --from URL` and `why --from URL` print what they print of a ledger with the same runs.

use serde_json::json;

use super::server::ClickHouse;
use crate::support::Machine;
use crate::team::{Sheet, import, members};
use crate::transcript::{Transcript, machine};

const KEYS: &str =
    "command plugin version skill agent client model project branch user team session hour day week month";
const SETTINGS: &str = "
    [teams]
    web = ['ann@*', '007']
    [projects]
    shop = ['storefront', 'bill*']
    [aliases]
    'kit:port' = 'zed:port'
    idle = 'build'
    'modernize:plan' = 'modernize:build'";

/// A server, and a lead whose ledger holds the same runs.
struct Team {
    server: ClickHouse,
    lead: Machine,
}

impl Team {
    fn new() -> Self {
        let team = Self { server: ClickHouse::start(), lead: Machine::new() };
        let exports = members().map(|member| member.ok(&["export"]));
        import(&team.lead, &exports);
        import(
            &team.lead,
            &[machine(&[&skills_without_calls()]).env("CMDMETER_USER", r"o'\neil").ok(&["export"])],
        );
        import(&team.lead, &[around_a_change_of_clocks().in_format_1().text(b',')]);
        team.lead.ok(&["push", &team.server.url()]);
        team
    }

    /// Asks both, and returns the answer on which they agree.
    fn ask(&self, question: &str) -> String {
        let args: Vec<String> = question.split_whitespace().map(|word| word.replace('_', " ")).collect();
        let (args, url): (Vec<&str>, _) = (args.iter().map(String::as_str).collect(), self.server.url());
        let (local, remote) = (self.lead.run(&args), self.lead.run(&[&args[..], &["--from", &url]].concat()));
        assert_eq!((remote.code, &remote.stderr), (local.code, &local.stderr), "{question}");
        let difference =
            remote.stdout.lines().zip(local.stdout.lines()).find(|(remote, local)| remote != local);
        assert!(remote.stdout == local.stdout, "{question}: remote and local differ in {difference:#?}");
        local.stdout + &local.stderr
    }
}

fn skills_without_calls() -> Transcript {
    let load = |file: Transcript, (name, folder): (&str, &str)| {
        file.tool("Skill", name, json!({"skill": name}))
            .result(name, json!({"success": true, "commandName": name}))
            .skill_text(&format!("/home/dev/.claude/plugins/cache/shop/{folder}"))
    };
    let (kit, zed) = (("kit:port", "kit/3.10/skills/port"), ("zed:port", "zed/1.0/skills/port"));
    let both = load(load(Transcript::new("idle").prompt("Port both."), zed), kit).reply(4);
    let in_command = load(both.command("build"), ("idle", "idle"));
    load(in_command.prompt("Once more."), ("zed:lint", "zed/1.0/skills/lint")).prompt("Nothing comes.")
}

/// A run every 20 minutes, from two days before Europe's summer time of 2026 into April.
fn around_a_change_of_clocks() -> Sheet {
    let one = Sheet::parse(&machine(&[&Transcript::new("clock").command("tick").reply(9)]).ok(&["export"]));
    let started = one.place("started_stamp");
    one.multiplied(400).edit(|rows| {
        for (row, number) in rows[1..].iter_mut().zip(0_i64..) {
            row[started] = format!("t{}", 1_774_573_200_000 + number * 1_200_000);
        }
    })
}

const FILTERS: [&str; 17] = [
    "--command modernize:*",
    "--command zed:lint",
    "--command KIT:PORT",
    "--command (plain_prompts)",
    "--command (unrecorded) --command build",
    "--plugin zed",
    "--model *haiku*",
    "--model * --plugin modernize",
    "--client codex,copilot",
    "--project shop",
    "--project storefront",
    "--user björn --user o'?neil",
    "--team web",
    "--team (no_team)",
    "--session 012",
    "--since 2026-03-29 --until 2026-03-29 --timezone Europe/Berlin",
    "--since 2026-12-08T09:30:00.500Z",
];

#[test]
fn reports_are_equal_by_every_key() {
    let team = Team::new();
    for settings in ["", SETTINGS] {
        team.lead.configure(settings);
        for keys in
            KEYS.split(' ').chain(["command,agent", "skill,agent,plugin", "team,week,model", "command,skill"])
        {
            assert!(team.ask(&format!("report --format csv --by {keys}")).lines().count() > 1, "{keys}");
            team.ask(&format!("report --format json --with-follow-ups --by {keys}"));
        }
    }
    assert!(team.ask("session --format markdown").contains("Last run"));
    for zone in ["Europe/Berlin", "Asia/Kathmandu", "Pacific/Honolulu", "-03:30"] {
        team.ask(&format!("report --format csv --by month,week,day,hour --timezone {zone}"));
    }
}

#[test]
fn reports_are_equal_under_every_filter() {
    let team = Team::new();
    team.lead.configure(SETTINGS);
    for filter in FILTERS {
        assert!(team.ask(&format!("report {filter}")).contains("Total"), "{filter}");
        team.ask(&format!("report --format json --by command,agent {filter}"));
        team.ask(&format!("report --with-follow-ups --by day,command {filter}"));
    }
    assert!(team.ask("report --client codex,copilot --command (plain_prompts)").contains("The dearest runs"));
    assert!(team.ask("report --command modernise:build").contains("Did you mean modernize:build?"));
    assert!(team.ask("report --session x'--").contains("No session starts with"));
    assert!(team.ask("report --until 2020-01-01").contains("There are runs from"));
}

#[test]
fn why_is_equal_under_every_filter() {
    let team = Team::new();
    assert!(team.ask("why --format json").matches("saving_usd").count() > 3);
    team.lead.configure(SETTINGS);
    for filter in FILTERS {
        team.ask(&format!("why --all {filter}"));
        team.ask(&format!("why --format json {filter}"));
    }
}

#[test]
fn a_server_that_was_never_pushed_to_says_so_and_is_left_alone() {
    let server = ClickHouse::start();
    let url = server.url().replace("//", "//pusher:s3cret@");
    for (command, cause) in [("report", "no table cmdmeter_runs"), ("runs", "only `report` and `why`")] {
        let done = Machine::new().run(&[command, "--from", &url]);
        assert!(done.code == 2 && done.stderr.contains(cause) && !done.stderr.contains("s3cret"), "{done:?}");
    }
    assert_eq!(server.run("SHOW TABLES"), "");
}
