//! Made-up exports for the dashboard, and a running `cmdmeter serve`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use chrono::{NaiveDate, NaiveTime};
use serde_json::{Value, json};
use ureq::http::{Request, Response};

use crate::support::{CLI, Machine};

/// An export with a command's run for each entry: `day`, `dollars`, and any columns to overwrite.
pub fn export(runs: impl IntoIterator<Item = Value>) -> Vec<u8> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    for (number, run) in runs.into_iter().enumerate() {
        let day: NaiveDate = run["day"].as_str().unwrap().parse().unwrap();
        let stamp = format!("t{}", day.and_time(NaiveTime::MIN).and_utc().timestamp_millis() + 43_200_000);
        let row = json!({
            "run_id": format!("r{number:016x}"), "client": "claude", "session": "s", "kind": "command",
            "command": "kit:build", "plugin": "kit", "plugin_version": "1.0", "revision": "", "source": "",
            "follows": "", "duration_ms": 1000, "outcome": "completed", "continuations": 0, "project": "shop",
            "branch": "", "user": "ann", "model": "m", "skill": "", "agent": "", "skill_details": "",
            "calls": 1, "input": 10, "cache_read": 0, "cache_write": 0, "cache_write_1h": 0, "output": 5,
            "reasoning": 0, "web_searches": 0, "unpriced_calls": 0, "basis": "exact",
            "cost_nanos": run["dollars"].as_u64().map_or(json!(""), |dollars| json!(dollars * 1_000_000_000)),
            "started_stamp": stamp, "changed_stamp": stamp, "exported_stamp": stamp,
            "state": "live", "part": 1, "parts": 1, "exact": "", "format": "cmdmeter-1",
        });
        let row = row.as_object().unwrap();
        if number == 0 {
            csv.write_record(row.keys()).unwrap();
        }
        let cells = row.iter().map(|(column, usual)| run.get(column).unwrap_or(usual));
        csv.write_record(cells.map(|cell| cell.as_str().map_or(cell.to_string(), str::to_owned))).unwrap();
    }
    csv.into_inner().unwrap()
}

pub fn run_on(day: u32, dollars: u64) -> Value {
    json!({"day": format!("2025-03-{day:02}"), "dollars": dollars})
}

pub struct Server {
    process: Child,
    /// As it was printed.
    pub address: String,
}

impl Server {
    pub fn start(machine: &Machine, args: &[&str]) -> Self {
        Self::start_with_browser(machine, &[&["--no-open"], args].concat())
    }

    pub fn start_with_browser(machine: &Machine, args: &[&str]) -> Self {
        let mut command = machine.command(CLI, &[&["serve"], args].concat());
        // Windows opens no socket without it.
        command.envs(std::env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let first_line = BufReader::new(process.stdout.take().unwrap()).lines().next();
        Self { process, address: first_line.expect("serve printed no address").unwrap() }
    }

    /// What follows a link on one of its pages.
    pub fn get(&self, link: &str) -> Response<String> {
        send(Request::get(format!("{}{}", self.address, link.trim_start_matches("./"))))
    }

    pub fn ok(&self, link: &str) -> String {
        let response = self.get(link);
        assert_eq!(response.status(), 200, "{link}: {}", response.body().rsplit("<main>").next().unwrap());
        response.into_body()
    }
}

pub fn send(request: ureq::http::request::Builder) -> Response<String> {
    let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).max_redirects(0);
    let response = config.build().new_agent().run(request.body(()).unwrap()).unwrap();
    response.map(|mut body| body.read_to_string().unwrap())
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
