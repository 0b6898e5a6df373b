//! `cmdmeter serve`: its pages, links, downloads and safeguards.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};
use ureq::http::{Request, Uri};

use super::{assert_says, dollars, markup, section, words};
use crate::pages::{Server, export, run_on, send};
use crate::support::{Machine, files_in, fixture};

/// Each link's words and address.
fn links(markup: &str) -> Vec<(String, String)> {
    let link = |piece: &str| {
        let (tag, rest) = piece.split_once('>')?;
        let href = tag.split_once("href=\"")?.1.split_once('"')?.0;
        Some((words(rest.split_once("</a>")?.0), href.replace("&amp;", "&").replace("&#x2f;", "/")))
    };
    markup.split("<a ").skip(1).filter_map(link).collect()
}

/// The page behind the first link of a section that starts with these words.
#[track_caller]
fn follow(server: &Server, page: &str, id: &str, start: &str) -> String {
    let found = links(markup(page, id)).into_iter().find(|(text, _)| text.starts_with(start));
    server.ok(&found.unwrap_or_else(|| panic!("no link {start:?} in {id}")).1)
}

fn team(machine: &Machine, runs: impl IntoIterator<Item = Value>) -> Server {
    machine.write("team/all.csv", export(runs));
    Server::start(machine, &["--from", "home/team"])
}

#[test]
fn links_lead_from_a_spike_to_the_run_that_caused_it() {
    let machine = Machine::with_home("demo");
    let server = Server::start(&machine, &[]);
    let runs = machine.runs(&["--since", "2026-12-16", "--until", "2026-12-16"]);
    let run = runs.iter().max_by_key(|run| (run["cost_usd"].as_f64().unwrap() * 1e9) as u64).unwrap();
    let shown = machine.json(&["show", run["id"].as_str().unwrap()]);

    let day = follow(&server, &server.ok(""), "spend", "Wed, Dec 16, 2026");
    assert_says(
        &day,
        "headline",
        &format!("Runs {}", runs.iter().filter(|run| run["kind"] != "unrecorded").count()),
    );
    let page = follow(&server, &day, "dearest", &dollars(&run["cost_usd"]));
    assert!(page.contains(run["id"].as_str().unwrap()));
    assert_says(&page, "tree", "subagent modernize:porter");
    assert_says(&page, "tree", &dollars(&shown["tree"][1]["cost_usd"]));
    assert_says(&page, "context", "Call 2 Tokens sent");
    assert_says(&page, "why", &dollars(&shown["causes_usd"]["work"]));

    let command = follow(&server, &page, "facts", "/modernize:build");
    let why = machine.json(&["why", "--command", "modernize:build"]);
    assert_says(
        &command,
        "spreads",
        machine.json(&["compare", "modernize:build"])["summary"].as_str().unwrap(),
    );
    assert_says(&command, "why", &dollars(&why["tools"][0]["cost_usd"]));
    assert_says(&command, "why", &format!("up to {}", dollars(&why["advice"][0]["saving_usd"])));
    assert_says(&command, "breakdowns", &format!("dev {}", dollars(&why["cost_usd"])));
}

#[test]
fn each_name_links_to_a_page_of_just_its_spend() {
    let machine = Machine::new();
    machine.configure("[teams]\n'a*' = 'R&D'\n[projects]\n'old-shop' = 'shop'\n");
    let server = team(
        &machine,
        [
            json!({"day": "2025-03-01", "dollars": 1, "user": "ann+ci@example.com", "project": "old-shop"}),
            json!({"day": "2025-03-01", "dollars": 2, "user": "björn #2", "model": "other", "command": "a&b=c"}),
            json!({"day": "2025-03-02", "dollars": 4, "user": "-cy", "project": "50% off", "client": "codex"}),
            json!({"day": "2025-03-03", "dollars": 8, "kind": "prompt", "command": "", "plugin": "", "plugin_version": ""}),
        ],
    );
    let page = server.ok("");
    for (id, name, spend) in [
        ("breakdowns", "R&amp;D", 9),
        ("breakdowns", "(no team)", 6),
        ("breakdowns", "ann+ci@example.com", 1),
        ("breakdowns", "björn #2", 2),
        ("breakdowns", "-cy", 4),
        ("breakdowns", "shop", 11),
        ("breakdowns", "50% off", 4),
        ("breakdowns", "codex", 4),
        ("breakdowns", "other", 2),
        ("commands", "/a&amp;b=c", 2),
        ("commands", "(plain prompts)", 8),
        ("days", "Sat, Mar 1", 3),
    ] {
        assert_says(&follow(&server, &page, id, name), "headline", &format!("Spend ${spend}.00"));
    }
    let narrowed = follow(&server, &page, "breakdowns", "shop");
    assert_says(&follow(&server, &narrowed, "days", "Sat, Mar 1"), "headline", "Spend $3.00");
    assert!(
        narrowed.contains("<option value=\"shop\" selected>")
            && narrowed.contains("<option value=\"50% off\">")
    );
}

#[test]
fn no_link_is_dead_or_leads_elsewhere() {
    let machine = Machine::with_home("demo");
    let server = Server::start(&machine, &[]);
    let mut seen = BTreeSet::new();
    for path in ["", "runs", "run", "audit"] {
        let page = server.ok(&format!("{path}?since=2026-12-15&until=2026-12-16&client=claude"));
        assert!(!page.contains("://") && !page.contains(" src="));
        for (_, href) in links(&page) {
            let href = if href.starts_with('?') { format!("{path}{href}") } else { href };
            match href.strip_prefix('#') {
                Some(id) => assert!(page.contains(&format!("id=\"{id}\"")), "{href}"),
                None if seen.insert(href.clone()) => drop(server.ok(&href)),
                None => {}
            }
        }
    }
    assert!(seen.len() > 40, "{seen:?}");
}

#[test]
fn each_download_is_the_command_line_s_csv() {
    let machine = Machine::with_home("demo");
    let server = Server::start(&machine, &[]);
    let filters =
        ["--format", "csv", "--since", "2026-12-01", "--model", "*opus*", "--timezone", "Asia/Tokyo"];
    for (link, args) in [
        ("report.csv?by=day,command", &["report", "--by", "day,command"][..]),
        ("report.csv?by=user", &["report", "--by", "user"]),
        ("runs.csv?", &["runs", "--all"]),
        ("why.csv?", &["why"]),
        ("audit.csv?", &["audit"]),
        ("run.csv?id=last", &["show", "last"]),
    ] {
        let response = server.get(&format!("{link}&since=2026-12-01&model=*opus*&timezone=Asia%2FTokyo"));
        assert_eq!(*response.body(), machine.ok(&[args, &filters].concat()), "{link}");
        assert!(response.headers()["content-disposition"].to_str().unwrap().starts_with("attachment"));
    }
}

#[test]
fn runs_are_sorted_across_their_pages() {
    let machine = Machine::new();
    let server = team(&machine, (1..=250).map(|dollars| run_on(1 + dollars as u32 % 28, dollars)));
    let costs = |page: &str| {
        let texts = links(markup(page, "runs")).into_iter();
        texts.filter_map(|(text, _)| text.strip_prefix('$')?.parse().ok()).collect::<Vec<f64>>()
    };
    let range = |first: u32, last: u32| (first..=last).map(f64::from);
    let first = server.ok("runs");
    assert_says(&first, "runs", "250 runs");
    assert!(costs(&first).into_iter().eq(range(151, 250).rev()));
    assert!(costs(&follow(&server, &first, "runs", "Next")).into_iter().eq(range(51, 150).rev()));
    assert!(costs(&follow(&server, &first, "runs", "Cost")).into_iter().eq(range(1, 100)));
    assert!(costs(&server.ok("runs?page=99")).into_iter().eq(range(1, 50).rev()));
}

#[test]
fn new_changed_and_removed_exports_show_on_reload() {
    let machine = Machine::new();
    let server = team(&machine, [run_on(1, 1)]);
    let spend = |expected: &str| assert_says(&server.ok(""), "headline", &format!("Spend {expected}"));
    spend("$1.00");
    let bo = json!({"day": "2025-03-02", "dollars": 10, "user": "bo", "run_id": "r00000000000000ff"});
    let file = machine.write("team/bo.csv", export([bo]));
    spend("$11.00");
    assert!(server.ok("runs").contains("<option value=\"bo\">"));
    machine.write("team/all.csv", export([run_on(1, 1), run_on(3, 2)]));
    spend("$13.00");
    fs::write(&file, fs::read_to_string(&file).unwrap().replace("cmdmeter-1", "x")).unwrap();
    assert!(section(server.get("").body(), "problem").contains("bo.csv"));
    fs::remove_file(file).unwrap();
    spend("$3.00");
    assert!(!machine.state().exists() || files_in(&machine.state()).is_empty());
}

#[test]
fn new_transcripts_show_on_reload() {
    for args in [&[][..], &["--from", "home"]] {
        let machine = Machine::new();
        let server = Server::start(&machine, args);
        assert_says(&server.ok(""), "empty", "No runs yet");
        for file in files_in(&fixture("demo")).iter().filter(|file| file.starts_with(".codex")) {
            machine.write(file, fs::read(fixture("demo").join(file)).unwrap());
        }
        let page = server.ok("");
        assert_says(
            &page,
            "headline",
            &format!("Spend {}", dollars(&machine.json(&["report"])["total"]["cost_usd"])),
        );
    }
}

#[test]
fn it_answers_only_reads_that_have_the_token_and_name_this_machine() {
    let machine = Machine::new();
    let (server, other) = (team(&machine, [run_on(1, 1)]), Server::start(&machine, &[]));
    let [url, other] = [&server, &other].map(|server| server.address.parse::<Uri>().unwrap());
    let (port, token) = (url.port_u16().unwrap(), url.path().trim_matches('/'));
    assert!(url.host() == Some("127.0.0.1") && token.len() >= 32 && url.path() != other.path());
    let status = |request| {
        let response = send(request);
        assert_eq!(response.body().contains("kit:build"), response.status() == 200);
        assert!(!response.body().contains(token));
        response.status().as_u16()
    };
    let at = |path: &str| Request::get(format!("http://127.0.0.1:{port}{path}"));
    for path in ["/", "/runs.csv", other.path(), &format!("/{}/", &token[1..]), &format!("/{token}0/")] {
        assert_eq!(status(at(path)), 403, "{path}");
    }
    for (host, expected) in [("localhost", 200), ("example.com", 403), ("127.0.0.1.example.com", 403)] {
        assert_eq!(status(at(url.path()).header("host", format!("{host}:{port}"))), expected, "{host}");
    }
    for method in ["POST", "PUT", "DELETE"] {
        assert_eq!(status(at(url.path()).method(method)), 405);
    }
    assert_eq!(status(at(&format!("/{token}/../state/ledger.db"))), 404);
    assert_eq!(send(at(&format!("/{token}?user=ann"))).headers()["location"], format!("/{token}/?user=ann"));
    assert_eq!(server.get("").headers()["referrer-policy"], "no-referrer");
    #[cfg(target_os = "linux")]
    assert!(
        fs::read_to_string("/proc/net/tcp")
            .unwrap()
            .contains(&format!(" 0100007F:{port:04X} 00000000:0000 0A"))
    );
}

#[test]
fn a_mistake_in_the_address_is_named_and_stays_text() {
    let machine = Machine::new();
    let server = team(&machine, [run_on(1, 1)]);
    for (link, status, named) in [
        ("?since=%3Cimg%3E", 400, "'&lt;img&gt;' for 'since"),
        ("?usr=ann", 400, "'usr'"),
        ("?from=elsewhere", 400, "'from'"),
        ("?since=2025-04&until=2025-03", 400, "later than"),
        ("run?id=rffff", 404, "no run starts with rffff"),
        ("nowhere", 404, "no page nowhere"),
    ] {
        let response = server.get(link);
        assert_eq!(response.status(), status, "{link}");
        assert_says(response.body(), "problem", named);
    }
    assert_says(&server.ok("?user=&since="), "headline", "Spend $1.00");
}

#[test]
fn a_taken_port_or_a_missing_folder_is_an_error_at_once() {
    let machine = Machine::new();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    for (args, named) in [(["--port", &port], port.as_str()), (["--from", "nowhere"], "nowhere")] {
        let done = machine.run(&[&["serve", "--no-open"], &args[..]].concat());
        assert!(done.code == 2 && done.stdout.is_empty() && done.stderr.contains(named), "{done:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn it_opens_the_browser_at_its_address() {
    use std::os::unix::fs::PermissionsExt;

    let machine = Machine::new();
    let opener = machine.write("bin/xdg-open", "#!/bin/sh\necho \"$1\" >opened\n");
    fs::set_permissions(&opener, fs::Permissions::from_mode(0o755)).unwrap();
    assert!(machine.command("/bin/sh", &["-c", "mkfifo opened"]).status().unwrap().success());
    let machine = machine.env("PATH", opener.parent().unwrap().to_str().unwrap());
    let server = Server::start_with_browser(&machine, &[]);
    assert_eq!(fs::read_to_string(machine.root().join("opened")).unwrap().trim(), server.address);
}
