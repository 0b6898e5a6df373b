//! Bytes per second through each stage, on the fixtures or on the homes that `CMDMETER_BENCH_HOME` holds.

use std::hint::black_box;
use std::path::{Path, PathBuf};

use cmdmeter::bench::{Findings, Parsing, Sample, Scratch, client_names, read, samples, split_lines};
use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};

fn findings(samples: &[&Sample], parsing: Parsing) -> Vec<Findings> {
    samples.iter().filter_map(|sample| read(sample.client, &sample.path, &sample.lines, parsing)).collect()
}

fn size(samples: &[&Sample]) -> Throughput {
    Throughput::BytesDecimal(samples.iter().map(|sample| sample.lines.len() as u64).sum())
}

fn reader(criterion: &mut Criterion, client: &str, samples: &[&Sample]) {
    let mut group = criterion.benchmark_group(client);
    group.throughput(size(samples));
    for (name, parsing) in [("fast path", Parsing::FastPath), ("every line", Parsing::EveryLine)] {
        group.bench_function(name, |bencher| bencher.iter(|| findings(samples, parsing)));
    }
}

/// All in bytes of transcript, so that the stages can be set against the readers.
fn stages(criterion: &mut Criterion, samples: &[&Sample]) {
    let mut group = criterion.benchmark_group("stage");
    group.throughput(size(samples));
    let split = |sample: &&Sample| split_lines(&sample.lines, usize::MAX, |line| _ = black_box(line));
    group.bench_function("split lines", |bencher| bencher.iter(|| samples.iter().map(split).sum::<usize>()));
    let empty = || (Scratch::new().expect("a ledger"), findings(samples, Parsing::FastPath));
    let write = |(ledger, found): (Scratch, Vec<Findings>)| {
        found.into_iter().try_for_each(|found| ledger.write(found)).map(|()| ledger).expect("a write")
    };
    group.bench_function("write ledger", |bencher| {
        bencher.iter_batched(empty, write, BatchSize::PerIteration)
    });
    let ledger = write(empty());
    group.bench_function("report", |bencher| bencher.iter(|| ledger.report().expect("a report")));
}

fn throughput(criterion: &mut Criterion) {
    let fixtures = || Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
    let folder = std::env::var_os("CMDMETER_BENCH_HOME").map_or_else(fixtures, PathBuf::from);
    let all = samples(&folder).expect("readable samples");
    for client in client_names() {
        let own: Vec<_> = all.iter().filter(|sample| sample.client == client).collect();
        if !own.is_empty() {
            reader(criterion, client, &own);
        }
    }
    stages(criterion, &Vec::from_iter(&all));
}

criterion_group!(benches, throughput);
criterion_main!(benches);
