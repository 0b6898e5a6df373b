//! The dashboard in a real browser.

mod browser;

use serde_json::{Value, json};

use self::browser::Browser;
use crate::support::Machine;

const DESKTOP: u32 = 1280;
const PHONE: u32 = 360;

struct Dashboard {
    browser: Browser,
    machine: Machine,
    url: String,
}

impl Dashboard {
    fn open(config: &str, width: u32) -> Self {
        let machine = Machine::with_home("demo");
        machine.configure(config);
        machine.ok(&["dashboard", "-o", "page.html"]);
        let url = format!("file://{}", machine.root().join("page.html").display());
        let mut browser = Browser::start();
        browser.open(&url, width);
        Self { browser, machine, url }
    }

    fn rows(&self, key: &str) -> Vec<Value> {
        self.machine.json(&["report", "--by", key])["rows"].as_array().unwrap().clone()
    }

    /// Nothing was logged or thrown, and nothing was asked for but the page itself.
    fn assert_quiet(&mut self) {
        self.browser.evaluate("new Promise(requestAnimationFrame)");
        let said =
            self.browser.events(&["Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown"]);
        assert!(said.is_empty(), "{said:#?}");
        let requests = self.browser.events(&["Network.requestWillBeSent"]);
        assert_eq!(
            requests.iter().map(|it| it["request"]["url"].as_str().unwrap()).collect::<Vec<_>>(),
            [&self.url]
        );
    }
}

fn dollars(amount: &Value) -> String {
    amount.as_f64().map_or("-".to_owned(), |amount| format!("${amount:.2}"))
}

fn column(rows: &[Value], field: &str) -> Vec<String> {
    rows.iter().map(|row| dollars(&row[field])).collect()
}

#[test]
fn it_shows_the_report_s_figures_and_sorts_them() {
    let mut page = Dashboard::open("", DESKTOP);
    let (total, mut rows) = (page.machine.json(&["report"])["total"].clone(), page.rows("command"));
    let browser = &mut page.browser;
    let headline = [dollars(&total["cost_usd"]), total["runs"].to_string(), dollars(&total["cost_p50_usd"])];
    assert_eq!(browser.texts(".figure")[..3], headline);
    for (place, field) in [(3, "cost_usd"), (5, "cost_p50_usd"), (6, "cost_p95_usd")] {
        assert_eq!(browser.texts(&format!("#commands tbody td:nth-child({place})")), column(&rows, field));
    }
    let unsorted = column(&rows, "cost_p95_usd");
    for sign in [-1.0, 1.0] {
        browser.click("#commands thead th:nth-child(6) button");
        rows.sort_by_key(|row| {
            row["cost_p95_usd"].as_f64().map_or(i64::MAX, |cost| (cost * sign * 1e9) as i64)
        });
        assert_ne!(column(&rows, "cost_p95_usd"), unsorted);
        assert_eq!(browser.texts("#commands tbody td:nth-child(6)"), column(&rows, "cost_p95_usd"));
    }
    browser.click("#commands thead th:first-child button");
    assert_eq!(browser.texts("#commands tbody th")[..2], ["/modernize:build", "modernize:lint (skill)"]);
    page.assert_quiet();
}

#[test]
fn a_mouse_a_keyboard_and_a_finger_each_bring_up_a_day_s_values() {
    let mut page = Dashboard::open("", DESKTOP);
    let days = column(&page.rows("day"), "cost_usd");
    let browser = &mut page.browser;
    assert!(browser.texts("#tip b").is_empty());
    browser.hover("#spend .bar");
    assert_eq!(browser.texts("#tip b")[0], days[0]);
    assert!(browser.texts("#tip span").contains(&"/modernize:build".to_owned()));
    browser.evaluate("document.querySelector('#spend .bar').focus()");
    browser.press("ArrowRight", 39);
    assert_eq!(browser.texts("#tip b")[0], days[1]);
    browser.press("Escape", 27);
    assert!(browser.texts("#tip b").is_empty());
    browser.tap("#spend .bar:last-child");
    assert_eq!(browser.texts("#tip b").first(), days.last());
    page.assert_quiet();
}

#[test]
fn markup_in_a_long_name_stays_text_and_fits_a_phone() {
    let markup = "</script><img src=x onerror=alert(1)>";
    let config = format!("[aliases]\n'modernize:build' = '{}{}'\n", &markup[..20], "W".repeat(200));
    let mut page = Dashboard::open(&format!("user = '{markup}'\n{config}"), PHONE);
    let browser = &mut page.browser;
    assert_eq!(browser.texts("#by-user .name"), [markup]);
    browser.hover("#spend .bar");
    assert!(browser.texts("#tip span").iter().any(|name| name.starts_with("/</script><img src=x WW")));
    assert_eq!(browser.evaluate("document.images.length"), 0);
    assert_eq!(
        browser.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth"),
        0
    );
    page.assert_quiet();
}

#[test]
fn the_tab_key_enters_a_sorted_table_at_its_first_row() {
    let Dashboard { browser, .. } = &mut Dashboard::open("", DESKTOP);
    browser.click("#commands thead th:last-child button");
    browser.click("#commands thead th:last-child button");
    browser.press("Tab", 9);
    browser.press("ArrowDown", 40);
    assert_eq!(browser.evaluate("document.activeElement.parentElement.sectionRowIndex"), 1);
    assert_eq!(browser.texts("#tip span")[1..], ["Spend", "Runs", "p50"]);
}

#[test]
fn it_follows_the_colour_scheme_and_its_policy_stops_other_scripts() {
    let Dashboard { browser, .. } = &mut Dashboard::open("", DESKTOP);
    let [light, dark] = ["light", "dark"].map(|scheme| {
        let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
        browser.call("Emulation.setEmulatedMedia", json!({"features": features}));
        browser.evaluate("Number(getComputedStyle(document.documentElement).backgroundColor.match(/\\d+/))")
    });
    assert!(light.as_u64() > Some(200) && dark.as_u64() < Some(50), "{light} and {dark}");
    let script = "Object.assign(document.createElement('script'), {text: 'window.ran = true'})";
    assert_eq!(browser.evaluate(&format!("document.body.append({script}), 'ran' in window")), false);
}
