//! Bytes per second through each stage, on generated transcripts.

use std::hint::black_box;
use std::path::Path;

use chrono::{DateTime, SecondsFormat};
use cmdmeter::bench::{Findings, Parsing, Scratch, read, split_lines};
use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};

const TURNS: usize = 100;
const CALLS_PER_TURN: usize = 10;

/// A client, the path of a source of its, and a template: any lines that open a turn and a blank
/// line, then the lines of one call.
const CLIENTS: [(&str, &str, &str); 5] = [
    ("claude", "projects/shop/s.jsonl", include_str!("turns/claude.jsonl")),
    ("codex", "sessions/rollout-2026-12-01T00-00-00-s.jsonl", include_str!("turns/codex.jsonl")),
    ("copilot", "session-state/s/events.jsonl", include_str!("turns/copilot.jsonl")),
    ("tars", "usage/2026-12-01.jsonl", include_str!("turns/tars.jsonl")),
    ("openagent", "plugin-data/cmdmeter/spool/2026-12-01.jsonl", include_str!("turns/openagent.jsonl")),
];

fn generate(template: &str) -> Vec<u8> {
    let (opening, call) = template.split_once("\n\n").unwrap_or(("", template));
    // About as many escapes as real transcripts have: 25 in 1,000 bytes.
    let text = r#"    let total = items.iter().map(|item| item.price).sum::<u64>(); // in \"cents\", before any tax or discount\n"#;
    let (text, blob) = (text.repeat(5), "c2lnbmF0dXJl".repeat(60));
    let mut transcript = String::new();
    for number in 0..TURNS * (CALLS_PER_TURN + 1) {
        let step = number % (CALLS_PER_TURN + 1);
        let time = DateTime::from_timestamp_secs(1_796_083_200 + number as i64).expect("a date in 2026");
        transcript += &if step == 0 { opening } else { call.trim_end() }
            .replace("#N", &format!("{number:08}"))
            .replace("#TURN", &format!("{:08}", number - step))
            .replace("#TIME", &time.to_rfc3339_opts(SecondsFormat::Millis, true))
            .replace("#SESSION", "s")
            .replace("#TEXT", &text)
            .replace("#BLOB", &blob);
        transcript.push('\n');
    }
    transcript.into_bytes()
}

fn findings(client: &str, path: &str, bytes: &[u8], parsing: Parsing) -> Findings {
    read(client, Path::new(path), bytes, parsing).expect("the path is one of the client's")
}

fn readers(criterion: &mut Criterion) {
    for (client, path, template) in CLIENTS {
        let bytes = generate(template);
        let found = findings(client, path, &bytes, Parsing::FastPath);
        assert_eq!((found.calls(), found.bad_lines), (TURNS * CALLS_PER_TURN, 0), "{client}");
        let mut group = criterion.benchmark_group(client);
        group.throughput(Throughput::BytesDecimal(bytes.len() as u64));
        for (name, parsing) in [("fast path", Parsing::FastPath), ("every line", Parsing::EveryLine)] {
            group.bench_function(name, |bencher| bencher.iter(|| findings(client, path, &bytes, parsing)));
        }
    }
}

/// All in bytes of transcript, so that the stages can be set against the readers.
fn stages(criterion: &mut Criterion) {
    let (client, path, template) = CLIENTS[0];
    let bytes = generate(template);
    let empty = || (Scratch::new().expect("a ledger"), findings(client, path, &bytes, Parsing::FastPath));
    let mut group = criterion.benchmark_group("stage");
    group.throughput(Throughput::BytesDecimal(bytes.len() as u64));
    group.bench_function("split lines", |bencher| {
        bencher.iter(|| split_lines(&bytes, usize::MAX, |line| _ = black_box(line)));
    });
    let write = |(ledger, found): (Scratch, Findings)| ledger.write(found).map(|()| ledger).expect("a write");
    group.bench_function("write ledger", |bencher| {
        bencher.iter_batched(empty, write, BatchSize::PerIteration)
    });
    let ledger = write(empty());
    group.bench_function("report", |bencher| bencher.iter(|| ledger.report().expect("a report")));
}

criterion_group!(benches, readers, stages);
criterion_main!(benches);
