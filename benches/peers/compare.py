#!/usr/bin/env python3
"""Measures cmdmeter side by side with its peers and floors, and prints the table of docs/performance.md.

Linux only. It builds the release binaries, installs the peers with npm, makes its input (about 7 GB) in
WORK, and measures without a network. KIT holds bench/inflate, wild/ and rigs/jail. Exits 1 if a target
is missed or the totals disagree.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import inputs
from timing import Job, peak_megabytes, race

REPOSITORY = Path(__file__).resolve().parents[2]
PEERS = ("ccusage@20.0.24", "@tokscale/cli-linux-x64-gnu@4.17.0")
CCUSAGE = "peers/node_modules/@ccusage/ccusage-linux-x64/bin/ccusage"
TOKSCALE = "peers/node_modules/@tokscale/cli-linux-x64-gnu/bin/tokscale"
PEER_FIELDS = {
    "input": "inputTokens",
    "cache_read": "cacheReadTokens",
    "cache_write": "cacheCreationTokens",
    "output": "outputTokens",
}


@dataclass(frozen=True)
class Row:
    measure: str
    ours: float
    other: float
    unit: str
    most: float | None = None

    def is_met(self) -> bool:
        return self.most is None or self.ours <= self.most * self.other

    def __str__(self) -> str:
        def ratio(value: float) -> str:
            return f"{value:.2f}×" if value >= 0.9 else f"1/{1 / value:.1f}"

        target = "" if self.most is None else f"{ratio(self.most)}{'' if self.is_met() else ' MISSED'}"
        figures = (f"{value:,.{1 if value < 100 else 0}f} {self.unit}" for value in (self.ours, self.other))
        return f"| {self.measure} | {' | '.join(figures)} | {ratio(self.ours / self.other)} | {target} |"


@dataclass(frozen=True)
class Lab:
    work: Path
    kit: Path
    binaries: Path

    def cmdmeter(self, home: str, *args: str, state: str = "", fresh: bool = False) -> Job:
        folder = self.work / "state" / (state or home)
        variables = {"HOME": str(self.work / home), "CMDMETER_HOME": str(folder), "TZ": "UTC"}
        empty = (lambda: shutil.rmtree(folder, ignore_errors=True)) if fresh else (lambda: None)
        return Job([str(self.binaries / "cmdmeter"), *args], variables, empty)

    def peer(self, program: str, *args: str) -> Job:
        variables = {"HOME": str(self.work / "1gb"), "TOKSCALE_PRICING_CACHE_ONLY": "1"}
        return Job([str(self.work / program), *args], variables)

    def hook(self, home: str, transcript: Path) -> Job:
        """Each run finds one new turn on disk, and must print its receipt."""
        self.cmdmeter(home, "scan").run()
        session = transcript.stem
        payload = {"session_id": session, "transcript_path": str(transcript), "hook_event_name": "Stop"}
        command = [str(self.binaries / "cmdmeter-hook"), "claude", "Stop"]
        variables = self.cmdmeter(home).variables
        return Job(command, variables, lambda: inputs.add_turn(transcript), json.dumps(payload), "/kit:build")


def scans(lab: Lab) -> Iterator[Row]:
    first, again = lab.cmdmeter("1gb", "report", fresh=True), lab.cmdmeter("1gb", "report")
    ccusage = lab.peer(CCUSAGE, "daily", "--json", "--offline")
    tokscale = lab.peer(TOKSCALE, "models", "--json", "--no-spinner", "-c", "claude,codex,copilot")
    count_lines = "find . -name '*.jsonl' -print0 | xargs -0 -n 100 -P \"$(nproc)\" wc -l"
    floor = Job(["/bin/sh", "-c", f'cd "$HOME" && {count_lines}'], {**first.variables, "PATH": os.defpath})
    first_ms, again_ms, ccusage_ms, tokscale_ms, floor_ms = race([first, again, ccusage, tokscale, floor], 11)
    yield Row("First `report` on 1 GB, against ccusage", first_ms, ccusage_ms, "ms", 1 / 4)
    yield Row("The same, against tokscale with its cache", first_ms, tokscale_ms, "ms")
    yield Row("The same, against reading and splitting (`wc -l`)", first_ms, floor_ms, "ms")
    yield Row("Second `report`, nothing new, against ccusage", again_ms, ccusage_ms, "ms", 1 / 50)
    yield Row("Peak memory of the first, against ccusage", peak_megabytes(first), peak_megabytes(ccusage), "MB", 1 / 2)
    one, many = race([lab.cmdmeter(home, "scan", fresh=True) for home in ("one-file", "many-files")], 5)
    yield Row("One 1 GB transcript, against its bytes in many files", one, many, "ms", 2.5)


def hooks(lab: Lab) -> Iterator[Row]:
    def transcript(home: str) -> Path:
        return min((lab.work / home).glob(".claude/projects/*/*.jsonl"))

    sizes = {home: transcript(home).stat().st_size for home in ("1gb", "one-file", "100kb")}
    jobs = [lab.hook(home, transcript(home)) for home in sizes]
    # The faster interpreter counts: site packages can slow one down severalfold.
    pythons = [Job([path, "-c", "pass"], {}) for path in {sys.executable, "/usr/bin/python3"} if Path(path).exists()]
    on_ledger, on_huge, on_small, *python = race(jobs + pythons, 101)
    for home, size in sizes.items():
        os.truncate(transcript(home), size)
    yield Row("Hook with a receipt, against `python3 -c pass`", on_ledger, min(python), "ms", 1 / 3)
    yield Row("Hook on a 1 GB transcript, against a 100 kB one", on_huge, on_small, "ms", 1.3)
    yield Row("The hook's binary, against 4 MB", (lab.binaries / "cmdmeter-hook").stat().st_size / 1e6, 4, "MB", 1)


def growth(lab: Lab) -> Iterator[Row]:
    def tenfold(name: str, jobs: list[Job], memory: bool) -> Iterator[Row]:
        large_ms, small_ms = race(jobs, 7)
        yield Row(name, large_ms, small_ms, "ms", 12)
        if memory:
            yield Row("The same, peak memory", peak_megabytes(jobs[0]), peak_megabytes(jobs[1]), "MB", 2)

    scans = [lab.cmdmeter(home, "scan", fresh=True) for home in ("1gb", "100mb")]
    yield from tenfold("`scan` of 1 GB, against 100 MB", scans, memory=True)
    homes = ("1m-runs", "100k-runs")
    exports = {home: str(lab.work / f"{home}.csv") for home in homes}
    for home in homes:
        lab.cmdmeter(home, "scan").run()
    for name, jobs in {
        "report": [lab.cmdmeter(home, "report", "--no-scan") for home in homes],
        "export": [lab.cmdmeter(home, "export", "--no-scan", "-o", exports[home]) for home in homes],
        "import": [lab.cmdmeter("empty", "import", exports[home], state="imported", fresh=True) for home in homes],
    }.items():
        yield from tenfold(f"`{name}` of 1,000,000 runs, against 100,000", jobs, memory=name == "export")


def disagreements(lab: Lab) -> Iterator[str]:
    """For Codex, ccusage misses one call in each copy, which shows only as a jump in the running total."""
    bounds = json.loads((lab.kit / "wild/expected.json").read_text())["codex"]
    copies = len(list((lab.work / "1gb/.codex").rglob("*.jsonl"))) // len(
        list(lab.kit.glob("wild/home/.codex/**/*.jsonl"))
    )
    for client in ("claude", "codex"):
        ours = json.loads(lab.cmdmeter("1gb", "report", "--client", client, "--format", "json").run())["total"]
        theirs = json.loads(lab.peer(CCUSAGE, client, "daily", "--json", "--offline").run())["totals"]
        for count, field in PEER_FIELDS.items():
            missed = copies * (bounds["max"][count] - bounds["min"][count]) if client == "codex" else 0
            if ours[count] != theirs[field] + missed:
                yield f"{client} {count}: {ours[count]}, and ccusage has {theirs[field]} + {missed}"


PARTS = {"scans": scans, "hooks": hooks, "growth": growth}


def measure(lab: Lab, parts: list[str]) -> int:
    for home in ("1gb", "one-file", "100kb"):
        shutil.rmtree(lab.work / "state" / home, ignore_errors=True)
    wrong = list(disagreements(lab))
    print("\n".join(wrong) or "Claude Code's and Codex's token totals agree with ccusage's.")
    print("\n| Measure | cmdmeter | Against | Ratio | At most |\n|---|--:|--:|--:|--:|")
    missed = 0
    for part in parts:
        for row in PARTS[part](lab):
            print(row, flush=True)
            missed += not row.is_met()
    return 1 if wrong or missed else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kit", type=Path, default=REPOSITORY.parent / "shared")
    parser.add_argument("--work", type=Path, default=REPOSITORY / "target/peers")
    parser.add_argument("--binaries", type=Path, help="use these in place of a new release build")
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--jailed", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    lab = Lab(args.work.resolve(), args.kit.resolve(), (args.binaries or REPOSITORY / "target/release").resolve())
    if args.jailed:
        return measure(lab, args.only or list(PARTS))
    if not args.binaries:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=REPOSITORY, check=True)
    if not (lab.work / TOKSCALE).exists():
        subprocess.run(["npm", "install", "--ignore-scripts", "--prefix", lab.work / "peers", *PEERS], check=True)
    for peer in (CCUSAGE, TOKSCALE):
        (lab.work / peer).chmod(0o755)
    inputs.make_homes(lab.work, lab.kit)
    options = [f"--{name}={path}" for name, path in vars(lab).items()] + [f"--only={part}" for part in args.only or []]
    jailed = [sys.executable, "-B", str(Path(__file__).resolve()), "--jailed", *options]
    return subprocess.run([lab.kit / "rigs/jail", lab.work / "empty", *jailed], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
