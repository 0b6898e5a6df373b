//! The one-file page and the served pages, in real browsers.

mod browser;

use serde_json::{Value, json};

use self::browser::{Browser, DOWN, END, ESCAPE, Make, RIGHT, Scheme, TAB, UP};
use crate::pages::Server;
use crate::support::Machine;

const DESKTOP: (u32, u32) = (1280, 900);
const PHONES: [u32; 2] = [320, 390];

macro_rules! in_each_browser {
    ($($test:ident),*) => {
        $(mod $test {
            #[test]
            fn chromium() {
                super::$test(super::Make::Chromium);
            }

            #[test]
            fn firefox() {
                super::$test(super::Make::Firefox);
            }
        })*
    };
}

// Few and long, since a browser takes longer to start than to test.
in_each_browser!(the_one_file, the_served_pages, both_on_a_phone);

fn the_one_file(make: Make) {
    let machine = Machine::with_home("demo");
    let (url, browser) = (write_page(&machine, &[]), &mut Browser::start(make, Scheme::Light));
    browser.resize(DESKTOP.0, DESKTOP.1);
    browser.open(&url);
    assert!(brightness(browser) > 200);
    shows_the_report_s_figures_and_sorts_them(browser, &machine);
    a_mouse_a_keyboard_and_a_finger_each_bring_up_a_day(browser, &machine);
    the_focused_row_is_the_first_and_clears_the_sticky_header(browser);
    browser.assert_quiet(&[&url]);

    let script = "Object.assign(document.createElement('script'), {text: 'window.ran = true'})";
    assert_eq!(browser.evaluate(&format!("document.body.append({script}), 'ran' in window")), false);
}

fn the_served_pages(make: Make) {
    let machine = Machine::with_home("demo");
    let (server, browser) = (Server::start(&machine, &[]), &mut Browser::start(make, Scheme::Dark));
    let spend =
        |filters: &[&str]| dollars(&machine.json(&[&["report"], filters].concat())["total"]["cost_usd"]);
    browser.resize(DESKTOP.0, DESKTOP.1);
    browser.open(&server.address);
    assert!(brightness(browser) < 50);
    shows_the_report_s_figures_and_sorts_them(browser, &machine);

    let choose = "Object.assign(document.querySelector('[name=client]'), {value: 'claude'})";
    browser.loading(|it| {
        drop(it.evaluate(&format!("{choose}.dispatchEvent(new Event('change', {{bubbles: true}}))")))
    });
    assert_eq!(browser.evaluate("location.search"), "?client=claude");
    assert_eq!(browser.texts(".figure")[0], spend(&["--client", "claude"]));

    browser.loading(|it| it.click("#spend .bar[href*='since=2026-12-16']"));
    let of_the_day = spend(&["--client", "claude", "--since", "2026-12-16", "--until", "2026-12-16"]);
    assert_eq!(browser.texts(".figure")[0], of_the_day);
    let dearest = browser.texts("#dearest td.strong").remove(0);
    browser.loading(|it| it.click("#dearest td.strong a"));
    assert_eq!(browser.texts(".figure")[0], dearest);
    assert_eq!(browser.texts("#tree tbody th").len(), 2);

    browser.loading(|it| drop(it.evaluate("history.back()")));
    assert_eq!(browser.texts(".figure")[0], of_the_day);
    assert_eq!(browser.evaluate("document.querySelector('select[name=client]').value"), "claude");
    browser.loading(|it| it.click(".tabs a[href^=runs]"));
    browser.loading(|it| it.click("#runs [aria-sort] a"));
    assert_eq!(browser.texts("#runs td.strong").pop(), Some(dearest));
    browser.assert_quiet(&[&server.address]);
}

fn both_on_a_phone(make: Make) {
    let markup = "</script><img src=x onerror=alert(1)>";
    let long = format!("{}{}", &markup[..20], "W".repeat(70));
    let machine = Machine::with_home("demo");
    machine.configure(format!("user = '{markup}'\n[aliases]\n'modernize:build' = '{long}'\n"));
    machine.write("allowed.txt", "modernize:*\n");
    let allow = ["--allow", "home/allowed.txt"];
    let (file, server) = (write_page(&machine, &allow), Server::start(&machine, &allow));
    let served =
        ["", "?command=modernize:build", "runs?since=2026-12-18", "run?command=modernize:build", "audit"];
    let browser = &mut Browser::start(make, Scheme::Light);
    for url in served.iter().map(|path| format!("{}{path}", server.address)).chain([file.clone()]) {
        browser.open(&url);
        for width in PHONES {
            browser.resize(width, 700);
            assert_eq!(browser.evaluate(include_str!("layout.js")), json!([]), "{url} at {width}");
        }
        assert_eq!(browser.evaluate("document.images.length"), 0);
    }
    assert_eq!(browser.texts("#by-user .name"), [markup]);
    assert!(browser.texts("#commands tbody th").contains(&format!("/{long}")));
    for column in ["Share", "Time p50"] {
        assert!(!browser.texts(&format!("#commands tbody [data-label='{column}']")).is_empty());
    }
    browser.tap("#spend .bar:last-child");
    assert!(browser.texts("#tip span").contains(&format!("/{long}")));
    browser.assert_quiet(&[&file, &server.address]);
}

fn shows_the_report_s_figures_and_sorts_them(browser: &mut Browser, machine: &Machine) {
    let (total, mut rows) = (machine.json(&["report"])["total"].clone(), rows(machine, "command"));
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
}

fn a_mouse_a_keyboard_and_a_finger_each_bring_up_a_day(browser: &mut Browser, machine: &Machine) {
    let days = column(&rows(machine, "day"), "cost_usd");
    browser.hover("#spend .bar");
    assert_eq!(browser.texts("#tip b")[0], days[0]);
    browser.evaluate("document.querySelector('#spend .bar').focus()");
    browser.press(RIGHT);
    assert_eq!(browser.texts("#tip b")[0], days[1]);
    assert!(browser.texts("#tip span").contains(&"/modernize:build".to_owned()));
    browser.press(ESCAPE);
    assert!(browser.texts("#tip b").is_empty());
    browser.tap("#spend .bar:last-child");
    assert_eq!(browser.texts("#tip b").first(), days.last());
}

fn the_focused_row_is_the_first_and_clears_the_sticky_header(browser: &mut Browser) {
    browser.resize(DESKTOP.0, 200);
    browser.click("#commands thead th:last-child button");
    browser.press(TAB);
    browser.press(DOWN);
    assert_eq!(browser.evaluate("document.activeElement.parentElement.sectionRowIndex"), 1);
    assert_eq!(browser.texts("#tip span")[2..], ["Spend", "Runs", "p50"]);
    browser.press(END);
    for _ in 0..5 {
        browser.press(UP);
        let edge =
            |element: &str, side: &str| format!("Math.round({element}.getBoundingClientRect().{side})");
        let [row, header] = [
            edge("document.activeElement", "top"),
            edge("document.querySelector('#commands thead')", "bottom"),
        ];
        assert_eq!(browser.evaluate(&format!("{row} >= {header}")), true);
    }
}

fn write_page(machine: &Machine, args: &[&str]) -> String {
    machine.ok(&[&["dashboard", "-o", "page.html"], args].concat());
    format!("file://{}", machine.root().join("page.html").display())
}

fn brightness(browser: &mut Browser) -> u64 {
    let red = "Number(getComputedStyle(document.documentElement).backgroundColor.match(/\\d+/))";
    browser.evaluate(red).as_u64().unwrap()
}

fn rows(machine: &Machine, key: &str) -> Vec<Value> {
    machine.json(&["report", "--by", key])["rows"].as_array().unwrap().clone()
}

fn dollars(amount: &Value) -> String {
    amount.as_f64().map_or("-".to_owned(), |amount| format!("${amount:.2}"))
}

fn column(rows: &[Value], field: &str) -> Vec<String> {
    rows.iter().map(|row| dollars(&row[field])).collect()
}
