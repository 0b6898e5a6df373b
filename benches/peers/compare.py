#!/usr/bin/env python3
"""Measures cmdmeter side by side with its peers and floors, and prints the table of docs/performance.md.

Linux only. It builds the release binaries, installs ccusage with npm, makes its input (about 9 GB) in
WORK, and measures without a network. KIT holds bench/inflate, wild/ and rigs/jail. Exits 1 if a target
is missed or the totals disagree.
"""

import argparse
import json
import shutil
import subprocess
import sys
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import inputs
import made_up_team
import serve_row
import sessions
from timing import Job, peak_megabytes, race

REPOSITORY = Path(__file__).resolve().parents[2]
PEER = "ccusage@20.0.24"
CCUSAGE = "peers/node_modules/@ccusage/ccusage-linux-x64/bin/ccusage"
FORMER_RELEASE = "64aa14d"
MILLION = "runs-1000000"
PEER_FIELDS = {
    "input": "inputTokens",
    "cache_read": "cacheReadTokens",
    "cache_write": "cacheCreationTokens",
    "output": "outputTokens",
}
HOOK_EVENTS = {
    "Hook with a receipt": ("Stop", sessions.add_run, "/kit:build"),
    "A guard's firing": ("PostToolBatch", sessions.add_call, "stop_run"),
    "A status line": ("statusline", sessions.add_call, "/kit:build"),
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
    former: Path

    def home(self, name: str) -> Path:
        return self.work / name if name == "empty" else inputs.made(self.work, self.kit, name)

    def cmdmeter(self, home: str, *args: str, state: str = "", fresh: bool = False) -> Job:
        folder = self.work / "state" / (state or home)
        variables = {"HOME": str(self.home(home)), "CMDMETER_HOME": str(folder), "TZ": "UTC"}
        empty = (lambda: shutil.rmtree(folder, ignore_errors=True)) if fresh else (lambda: None)
        return Job([str(self.binaries / "cmdmeter"), *args], variables, empty)

    def ccusage(self, home: str, *args: str) -> Job:
        return Job([str(self.work / CCUSAGE), *args, "daily", "--json", "--offline"], {"HOME": str(self.home(home))})

    def hook(self, home: str, event: str, grow: Callable[[Path], None], must_print: str, calls: int = 1) -> Job:
        """A session in a run of so many calls joins that home's ledger. It has grown before each firing."""
        self.cmdmeter(home, "scan").run()
        variables = self.cmdmeter(home).variables
        Path(variables["CMDMETER_HOME"], "config.toml").write_text("[guard]\nstop_run = 0.001\nstop_day = 1e6\n")
        thread = sessions.Thread(str(uuid.uuid4()), datetime.now(UTC) - timedelta(seconds=2 * calls + 9))
        thread.command("kit:build")
        for _ in range(calls):
            thread.tool("Bash", {})
        thread.save(self.work / "live")
        transcript = thread.path(self.work / "live")
        self.cmdmeter(home, "scan", str(transcript)).run()
        payload = {"session_id": thread.session, "transcript_path": str(transcript), "hook_event_name": event}
        command = [str(self.binaries / "cmdmeter-hook"), "claude", event]
        # As in real use, the transcript is in the client's own folder.
        variables |= {"CLAUDE_CONFIG_DIR": str(self.work / "live/.claude")}
        return Job(command, variables, lambda: grow(transcript), json.dumps(payload), must_print)


def scans(lab: Lab) -> Iterator[Row]:
    first, again = lab.cmdmeter("1gb", "report", fresh=True), lab.cmdmeter("1gb", "report")
    ccusage = lab.ccusage("1gb")
    first_ms, again_ms, ccusage_ms = race([first, again, ccusage], 11)
    yield Row("First `report` on 1 GB, against ccusage", first_ms, ccusage_ms, "ms", 1 / 2.5)
    yield Row("Second `report`, nothing new, against ccusage", again_ms, ccusage_ms, "ms", 1 / 40)
    yield Row("Peak memory of the first, against ccusage", peak_megabytes(first), peak_megabytes(ccusage), "MB", 1 / 2)


def clients(lab: Lab) -> Iterator[Row]:
    for client, title, megabytes in (("gemini", "Gemini CLI", 300), ("opencode", "OpenCode", 1000)):
        home = f"{client}-{megabytes}"
        ours, theirs = race([lab.cmdmeter(home, "report", fresh=True), lab.ccusage(home, client)], 11)
        yield Row(f"First `report` on {megabytes:,} MB of {title}, against ccusage", ours, theirs, "ms", 1)


def hooks(lab: Lab) -> Iterator[Row]:
    jobs = {
        f"{name}{among}": lab.hook(home, *event)
        for home, among in (("1gb", ""), (MILLION, " among 1,000,000 runs"))
        for name, event in HOOK_EVENTS.items()
    }
    # The faster interpreter counts: site packages can slow one down severalfold.
    pythons = [Job([path, "-c", "pass"], {}) for path in {sys.executable, "/usr/bin/python3"} if Path(path).exists()]
    times = race([*jobs.values(), *pythons], 101)
    for name, taken in zip(jobs, times, strict=False):
        yield Row(f"{name}, against `python3 -c pass`", taken, min(times[len(jobs) :]), "ms", 1 / 3)
    in_runs = [lab.hook("1gb", *HOOK_EVENTS["A guard's firing"], calls) for calls in (20_000, 100)]
    long, short = race(in_runs, 41)
    yield Row("Hook in a run of 20,000 calls, against one of 100", long, short, "ms", 1.5)


def ledgers(lab: Lab) -> Iterator[Row]:
    large, small = race([lab.cmdmeter(home, "scan", fresh=True) for home in (MILLION, "runs-100000")], 3)
    yield Row("First `scan` of 1,000,000 runs, against 100,000", large, small, "ms", 12)

    alone, day = f"runs-{inputs.RUNS_A_DAY}", ("--since", inputs.DAY, "--until", inputs.DAY)
    lab.cmdmeter(alone, "scan", fresh=True).run()
    among, own = race([lab.cmdmeter(home, "report", "--no-scan", *day) for home in (MILLION, alone)], 21)
    yield Row("`report` of one day among them, against a ledger of that day", among, own, "ms", 3)

    def former(*args: str) -> Job:
        return replace(lab.cmdmeter(MILLION, state="former"), command=[str(lab.former / "cmdmeter"), *args])

    former("scan").run()
    now, then = race([lab.cmdmeter(MILLION, "report", "--no-scan"), former("report", "--no-scan")], 5)
    yield Row(f"`report` of all of them, against release {FORMER_RELEASE}", now, then, "ms", 1 / 2)


def growth(lab: Lab) -> Iterator[Row]:
    for kind, count in (("forks", 3000), ("wake-ups", 3000), ("subagents", 10_000)):
        large, small = race([lab.cmdmeter(f"{kind}-{size}", "scan", fresh=True) for size in (count, count // 10)], 5)
        yield Row(f"`scan` of {count:,} {kind}, against {count // 10:,}", large, small, "ms", 15)
    folders = {members: lab.work / f"members-{members}" for members in (200, 20)}
    for members, folder in folders.items():
        if not folder.exists():
            made_up_team.write(lab.binaries / "cmdmeter", folder, members, 1000 * members, 90)
    large, small = race([lab.cmdmeter("empty", "report", "--from", str(folder)) for folder in folders.values()], 3)
    yield Row("`report --from` a folder of 200 members, against 20", large, small, "ms", 15)


def pages(lab: Lab) -> Iterator[Row]:
    page, report = serve_row.measure(lab.binaries / "cmdmeter", lab.work / "state/team")
    yield Row(
        "A month's page for 200 users and 1,000,000 runs, against `report --by day,command`", page, report, "ms", 2
    )


def disagreements(lab: Lab) -> Iterator[str]:
    """For Codex, ccusage misses one call in each copy, which shows only as a jump in the running total."""
    bounds = json.loads((lab.kit / "wild/expected.json").read_text())["codex"]
    copies = len(list((lab.home("1gb") / ".codex").rglob("*.jsonl"))) // len(
        list(lab.kit.glob("wild/home/.codex/**/*.jsonl"))
    )
    for client in ("claude", "codex"):
        ours = json.loads(lab.cmdmeter("1gb", "report", "--client", client, "--format", "json").run())["total"]
        theirs = json.loads(lab.ccusage("1gb", client).run())["totals"]
        for count, field in PEER_FIELDS.items():
            missed = copies * (bounds["max"][count] - bounds["min"][count]) if client == "codex" else 0
            if ours[count] != theirs[field] + missed:
                yield f"{client} {count}: {ours[count]}, and ccusage has {theirs[field]} + {missed}"


PARTS = {part.__name__: part for part in (scans, clients, ledgers, hooks, growth, pages)}


def measure(lab: Lab, parts: list[str]) -> int:
    for folder in ("state/1gb", "live"):
        shutil.rmtree(lab.work / folder, ignore_errors=True)
    wrong = list(disagreements(lab))
    print("\n".join(wrong) or "Claude Code's and Codex's token totals agree with ccusage's.")
    print("\n| Measure | cmdmeter | Against | Ratio | At most |\n|---|--:|--:|--:|--:|")
    missed = 0
    for part in parts:
        for row in PARTS[part](lab):
            print(row, flush=True)
            missed += not row.is_met()
    return 1 if wrong or missed else 0


def build_former_release(work: Path) -> Path:
    source = work / FORMER_RELEASE
    source.mkdir(parents=True, exist_ok=True)
    archive = subprocess.check_output(["git", "archive", FORMER_RELEASE], cwd=REPOSITORY)
    subprocess.run(["tar", "x"], input=archive, cwd=source, check=True)
    subprocess.run(["cargo", "build", "--release", "--locked", "--target-dir", "target"], cwd=source, check=True)
    return source / "target/release"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kit", type=Path, default=REPOSITORY.parent / "shared")
    parser.add_argument("--work", type=Path, default=REPOSITORY / "target/peers")
    parser.add_argument("--binaries", type=Path, help="use these in place of a new release build")
    parser.add_argument("--former", type=Path, help=f"use these in place of a build of {FORMER_RELEASE}")
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--jailed", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.binaries:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=REPOSITORY, check=True)
    binaries, former = args.binaries or REPOSITORY / "target/release", args.former or build_former_release(args.work)
    lab = Lab(args.work.resolve(), args.kit.resolve(), binaries.resolve(), former.resolve())
    if args.jailed:
        return measure(lab, args.only or list(PARTS))
    if not (lab.work / CCUSAGE).exists():
        subprocess.run(["npm", "install", "--ignore-scripts", "--prefix", lab.work / "peers", PEER], check=True)
    (lab.work / CCUSAGE).chmod(0o755)
    options = [f"--{name}={path}" for name, path in vars(lab).items()] + [f"--only={part}" for part in args.only or []]
    jailed = [sys.executable, "-B", str(Path(__file__).resolve()), "--jailed", *options]
    return subprocess.run([lab.kit / "rigs/jail", lab.work / "empty", *jailed], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
