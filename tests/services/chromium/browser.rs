//! Headless Chromium, driven through its DevTools pipe.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(120);
const FLAGS: [&str; 8] = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

/// A browser with one tab.
pub struct Browser {
    process: Child,
    messages: Receiver<Value>,
    session: Option<Value>,
    last_id: u64,
    events: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    pub fn start() -> Self {
        let profile = TempDir::new().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        // Chromium reads commands from descriptor 3 and answers on 4.
        let mut process = Command::new("sh")
            .args(["-c", r#"exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "chromium"])
            .args(FLAGS)
            .args(is_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .env("HOME", profile.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (sender, messages) = mpsc::channel();
        let answers = BufReader::new(process.stdout.take().unwrap()).split(0).map_while(Result::ok);
        std::thread::spawn(move || {
            answers.map(|bytes| serde_json::from_slice(&bytes).unwrap()).try_for_each(|it| sender.send(it))
        });
        let mut browser =
            Self { process, messages, session: None, last_id: 0, events: Vec::new(), _profile: profile };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attached =
            browser.call("Target.attachToTarget", json!({"targetId": tab["targetId"], "flatten": true}));
        browser.session = Some(attached["sessionId"].clone());
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        browser
    }

    fn send(&mut self, method: &str, params: Value) {
        self.last_id += 1;
        let mut message = json!({"id": self.last_id, "method": method, "params": params});
        if let Some(session) = &self.session {
            message["sessionId"] = session.clone();
        }
        // If it has gone, waiting for the answer says so.
        let _ = write!(self.process.stdin.as_mut().unwrap(), "{message}\0");
    }

    fn wait_for(&mut self, is_awaited: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message = self.messages.recv_timeout(PATIENCE).expect("no answer; is chromium on PATH?");
            if is_awaited(&message) {
                return message;
            }
            self.events.push(message);
        }
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        let id = self.last_id;
        let answer = self.wait_for(|message| message["id"] == id);
        assert!(answer["error"].is_null(), "{method}: {answer}");
        answer["result"].clone()
    }

    pub fn open(&mut self, url: &str, width: u32) {
        let screen = json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", screen);
        self.send("Page.navigate", json!({"url": url}));
        self.wait_for(|message| message["method"] == "Page.loadEventFired");
    }

    pub fn evaluate(&mut self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let answer = self.call("Runtime.evaluate", params);
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}");
        answer["result"]["value"].clone()
    }

    /// The text of each visible element that a selector finds.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({selector:?})]");
        let texts =
            self.evaluate(&format!("{all}.filter(it => it.checkVisibility()).map(it => it.textContent)"));
        serde_json::from_value(texts).unwrap()
    }

    /// Scrolls to an element, lets the page settle, and gives its middle.
    fn middle_of(&mut self, selector: &str) -> Value {
        self.evaluate(&format!(
            "(async element => {{
                element.scrollIntoView({{block: 'center'}});
                for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
                const box = element.getBoundingClientRect();
                return {{x: box.x + box.width / 2, y: box.y + box.height / 2}};
            }})(document.querySelector({selector:?}))"
        ))
    }

    fn mouse(&mut self, selector: &str, events: &[(&str, &str)]) {
        let at = self.middle_of(selector);
        for (event, button) in events {
            let params =
                json!({"type": event, "x": at["x"], "y": at["y"], "button": button, "clickCount": 1});
            self.call("Input.dispatchMouseEvent", params);
        }
    }

    pub fn hover(&mut self, selector: &str) {
        self.mouse(selector, &[("mouseMoved", "none")]);
    }

    pub fn click(&mut self, selector: &str) {
        self.mouse(selector, &[("mousePressed", "left"), ("mouseReleased", "left")]);
    }

    pub fn tap(&mut self, selector: &str) {
        let at = self.middle_of(selector);
        self.call("Input.dispatchTouchEvent", json!({"type": "touchStart", "touchPoints": [at]}));
        self.call("Input.dispatchTouchEvent", json!({"type": "touchEnd", "touchPoints": []}));
    }

    pub fn press(&mut self, key: &str, code: u8) {
        for event in ["rawKeyDown", "keyUp"] {
            self.call(
                "Input.dispatchKeyEvent",
                json!({"type": event, "key": key, "windowsVirtualKeyCode": code}),
            );
        }
    }

    /// The parameters of the events so far that have one of these names.
    pub fn events(&self, methods: &[&str]) -> Vec<&Value> {
        let named =
            self.events.iter().filter(|event| methods.iter().any(|method| event["method"] == *method));
        named.map(|event| &event["params"]).collect()
    }
}

impl Drop for Browser {
    /// It leaves when its pipe closes, which `wait` sees to.
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}
