//! Headless Chromium or Firefox, driven through WebDriver BiDi.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::os::unix::fs::MetadataExt;
use std::process::{Child, Command};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use tungstenite::WebSocket;

const PATIENCE: Duration = Duration::from_secs(60);

/// WebDriver's codes.
pub const TAB: &str = "\u{e004}";
pub const ESCAPE: &str = "\u{e00c}";
pub const UP: &str = "\u{e013}";
pub const RIGHT: &str = "\u{e014}";
pub const DOWN: &str = "\u{e015}";
pub const END: &str = "\u{e010}";

#[derive(Clone, Copy)]
pub enum Make {
    Chromium,
    Firefox,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scheme {
    Dark = 0,
    Light = 1,
}

/// A browser with one tab.
pub struct Browser {
    process: Child,
    socket: WebSocket<TcpStream>,
    tab: Value,
    last_id: u64,
    events: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    pub fn start(make: Make, scheme: Scheme) -> Self {
        let (profile, scheme) = (TempDir::new().unwrap(), scheme as u8);
        let (mut command, before_port, capabilities) = match make {
            Make::Chromium => {
                let is_root = profile.path().metadata().unwrap().uid() == 0;
                let scheme = format!("--blink-settings=preferredColorScheme={scheme}");
                let mut flags = vec!["--headless", "--disable-gpu", "--disable-component-update", &scheme];
                // A page from that cache fires no event to wait for.
                flags.push("--disable-back-forward-cache");
                flags.extend(is_root.then_some("--no-sandbox"));
                let mut command = Command::new("chromedriver");
                command.arg("--port=0");
                (command, "started successfully on port ", json!({"goog:chromeOptions": {"args": flags}}))
            }
            Make::Firefox => {
                let setting =
                    format!("user_pref('layout.css.prefers-color-scheme.content-override', {scheme});");
                std::fs::write(profile.path().join("user.js"), setting).unwrap();
                let mut command = Command::new("firefox-esr");
                command.args(["--headless", "--remote-debugging-port=0", "--profile"]).arg(profile.path());
                (command, "listening on ws://127.0.0.1:", json!({}))
            }
        };
        let (said, writer) = std::io::pipe().unwrap();
        command.env("HOME", profile.path()).stdout(writer.try_clone().unwrap()).stderr(writer);
        let process = command.spawn().expect("are chromedriver and firefox-esr on PATH?");
        drop(command);
        let mut lines = BufReader::new(said).lines().map_while(Result::ok);
        let port =
            lines.find_map(|line| line.split_once(before_port)?.1.trim_end_matches('.').parse::<u16>().ok());
        std::thread::spawn(move || lines.count());

        let address = format!("127.0.0.1:{}", port.expect("the browser named no port"));
        let stream = TcpStream::connect(&address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let (socket, _) = tungstenite::client(format!("ws://{address}/session"), stream).unwrap();
        let mut browser =
            Self { process, socket, tab: Value::Null, last_id: 0, events: Vec::new(), _profile: profile };
        browser.call("session.new", json!({"capabilities": {"alwaysMatch": capabilities}}));
        browser.tab = browser.call("browsingContext.create", json!({"type": "tab"}))["context"].clone();
        let events = ["log.entryAdded", "network.beforeRequestSent", "browsingContext.load"];
        browser.call("session.subscribe", json!({"events": events, "contexts": [browser.tab]}));
        browser
    }

    fn wait_for(&mut self, is_awaited: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message =
                self.socket.read().unwrap_or_else(|error| panic!("{error}, after {:?}", self.events.last()));
            let message: Value = serde_json::from_slice(&message.into_data()).unwrap();
            self.events.extend(message.get("method").map(|_| message.clone()));
            if is_awaited(&message) {
                return message;
            }
        }
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let id = self.last_id;
        self.socket.send(json!({"id": id, "method": method, "params": params}).to_string().into()).unwrap();
        let answer = self.wait_for(|message| message["id"] == id);
        assert_eq!(answer["type"], "success", "{method}: {answer}");
        answer["result"].clone()
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        let viewport = json!({"width": width, "height": height});
        self.call("browsingContext.setViewport", json!({"context": self.tab, "viewport": viewport}));
    }

    pub fn open(&mut self, url: &str) {
        self.loading(|it| drop(it.call("browsingContext.navigate", json!({"context": it.tab, "url": url}))));
    }

    /// Does something that leads to another page, and waits for that.
    pub fn loading(&mut self, act: impl FnOnce(&mut Self)) {
        let is_load = |event: &Value| {
            event["method"] == "browsingContext.load" && event["params"]["url"] != "about:blank"
        };
        let known = self.events.len();
        act(self);
        if !self.events[known..].iter().any(is_load) {
            self.wait_for(is_load);
        }
    }

    pub fn evaluate(&mut self, expression: &str) -> Value {
        let expression = format!("(async () => JSON.stringify(await ({expression}) ?? null))()");
        let params = json!({"expression": expression, "target": {"context": self.tab}, "awaitPromise": true});
        let answer = self.call("script.evaluate", params);
        serde_json::from_str(
            answer["result"]["value"].as_str().unwrap_or_else(|| panic!("{expression}: {answer}")),
        )
        .unwrap()
    }

    /// The text of each visible element that a selector finds.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({selector:?})]");
        let texts =
            self.evaluate(&format!("{all}.filter(it => it.checkVisibility()).map(it => it.textContent)"));
        serde_json::from_value(texts).unwrap()
    }

    /// Scrolls to an element, lets the page settle, and points at its middle.
    fn point(&mut self, pointer: &str, selector: &str, then: &[&str]) {
        let mut actions = vec![self.evaluate(&format!(
            "(async element => {{
                // Firefox scrolls to the wrong place for a part of a drawing.
                (element.closest('.plot') ?? element).scrollIntoView({{block: 'center', inline: 'center'}});
                for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
                const {{x, y, width, height}} = element.getBoundingClientRect();
                return {{type: 'pointerMove', x: Math.round(x + width / 2), y: Math.round(y + height / 2)}};
            }})(document.querySelector({selector:?}))"
        ))];
        actions.extend(then.iter().map(|action| json!({"type": action, "button": 0})));
        self.act(json!({"type": "pointer", "id": pointer, "parameters": {"pointerType": pointer}, "actions": actions}));
    }

    fn act(&mut self, source: Value) {
        self.call("input.performActions", json!({"context": self.tab, "actions": [source]}));
    }

    pub fn hover(&mut self, selector: &str) {
        self.point("mouse", selector, &[]);
    }

    pub fn click(&mut self, selector: &str) {
        self.point("mouse", selector, &["pointerDown", "pointerUp"]);
    }

    pub fn tap(&mut self, selector: &str) {
        self.point("touch", selector, &["pointerDown", "pointerUp"]);
    }

    pub fn press(&mut self, key: &str) {
        let actions = ["keyDown", "keyUp"].map(|action| json!({"type": action, "value": key}));
        self.act(json!({"type": "key", "id": "keys", "actions": actions}));
    }

    /// Nothing was logged or thrown, and nothing was asked for but the pages below these addresses.
    pub fn assert_quiet(&mut self, own: &[&str]) {
        self.evaluate("new Promise(requestAnimationFrame)");
        let is_amiss = |event: &&Value| match event["params"]["request"]["url"].as_str() {
            Some(url) => !url.starts_with("data:") && !own.iter().any(|own| url.starts_with(own)),
            None => event["method"] == "log.entryAdded",
        };
        let amiss: Vec<&Value> = self.events.iter().filter(is_amiss).collect();
        assert!(amiss.is_empty(), "{amiss:#?}");
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ =
            self.socket.send(json!({"id": 0, "method": "browser.close", "params": {}}).to_string().into());
        while self.socket.read().is_ok() {}
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
