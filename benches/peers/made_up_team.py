#!/usr/bin/env python3
"""Writes a folder with the exports of a made-up team, and the `config.toml` that puts its users into teams.

Each run is one of the demo's, with its subagents, causes and tools, under another name and at another size. The team
has eight plugins, which each get a new version every six weeks. It is seeded.
"""

import argparse
import csv
import io
import random
import subprocess
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

Row = dict[str, str]

DEMO = Path(__file__).resolve().parents[2] / "fixtures/demo"
LAST_DAY = datetime(2026, 12, 20, tzinfo=UTC)
TEAMS = ("web", "payments", "mobile", "data", "platform", "search", "growth", "security")
PLUGINS = ("modernize", "testgen", "docs", "deploy", "triage", "schema", "i18n", "perf")
PROJECTS_PER_TEAM = ("app", "api", "jobs", "tools", "infra")
DAYS_PER_VERSION = 42
RUNS_PER_SESSION = 6
SIZES = [1.25**step for step in range(-4, 9)]
COUNTS = ("input", "cache_read", "cache_write", "cache_write_1h", "output", "reasoning")
CAUSES = ("work", "output", "startup", "history", "cache_miss", "compaction", "long_context", "tier", "other")


def demo_runs(binary: Path) -> list[list[Row]]:
    with TemporaryDirectory() as home:
        command = [str(binary), "export", "--from", str(DEMO)]
        export = subprocess.run(command, env={"HOME": home, "CMDMETER_HOME": home}, capture_output=True, check=True)
    rows = (row for row in csv.DictReader(io.StringIO(export.stdout.decode())) if row["state"] == "live")
    return [list(run) for _, run in groupby(rows, key=lambda row: row["run_id"])]


def resized(row: Row, size: float) -> Row:
    def times(number: str) -> str:
        return number and str(int(int(number) * size))

    money = [f"{cause}_nanos" for cause in (*CAUSES, "idle_miss", "model_miss")]
    row = row | {column: times(row[column]) for column in (*COUNTS, *money, "duration_ms")}
    pairs = (pair.partition("=") for pair in row["tools"].split("&") if pair)
    tools = "&".join(f"{key}={times(value) if key in ('tokens', 'cost_nanos') else value}" for key, _, value in pairs)
    cost = sum(int(row[f"{cause}_nanos"]) for cause in CAUSES)
    return row | {"tools": tools, "cost_nanos": str(cost), "cost_usd": "", "own_cost_usd": "", "high_water": ""}


def renamed(row: Row, plugin: str, version: str) -> Row:
    def rename(cell: str) -> str:
        return cell.replace("modernize", plugin).replace("3.0.2", version).replace("3.1.0", version)

    return {column: rename(cell) for column, cell in row.items()} | {"follows": "", "inventory": ""}


class Team:
    def __init__(self, binary: Path, days: int) -> None:
        self.models = demo_runs(binary)
        self.rng = random.Random(19)
        self.days = [LAST_DAY - timedelta(days=ago) for ago in reversed(range(days))]
        self.rows = cache(self.make_rows)

    def make_rows(self, model: int, size: int, plugin: int, release: int) -> list[Row]:
        return [renamed(resized(row, SIZES[size]), PLUGINS[plugin], f"{release}.0.0") for row in self.models[model]]

    def runs(self, number: int, count: int) -> Iterator[Row]:
        rng, team = self.rng, TEAMS[number % len(TEAMS)]
        weights = [1 if day.weekday() < 5 else 0.08 for day in self.days]
        for at, day in enumerate(sorted(rng.choices(range(len(self.days)), weights, k=count))):
            plugin = min(int(rng.expovariate(0.45)), len(PLUGINS) - 1)
            # Users take up to three days to upgrade. Of every four versions, one is dearer.
            release = (day + 5 * plugin - number % 4) // DAYS_PER_VERSION + 2
            size = round(rng.gauss(4, 1.5)) + 2 * ((release + plugin) % 4 == 0)
            rows = self.rows(rng.randrange(len(self.models)), max(0, min(size, len(SIZES) - 1)), plugin, release)
            stamp = f"t{int(self.days[day].timestamp() * 1000) + rng.randrange(28_800_000, 68_400_000)}"
            own = {
                "run_id": f"r{rng.getrandbits(64):016x}",
                "session": f"s{number}-{at // RUNS_PER_SESSION}",
                "user": f"{team}{number // len(TEAMS) + 1:02}@example.com",
                "project": f"{team}-{rng.choice(PROJECTS_PER_TEAM)}",
                "started_at": "",
                "started_stamp": stamp,
                "changed_stamp": stamp,
            }
            yield from (row | own for row in rows)


def write(binary: Path, folder: Path, users: int, runs: int, days: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rules = "".join(f'"{name}*" = "{name}"\n' for name in TEAMS)
    (folder / "config.toml").write_text(f"[teams]\n{rules}")
    team = Team(binary, days)
    keenness = [team.rng.lognormvariate(0, 0.6) for _ in range(users)]
    ends = [round(runs * sum(keenness[:number]) / sum(keenness)) for number in range(users + 1)]
    for number in range(users):
        with (folder / f"user-{number}.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(team.models[0][0].keys())
            writer.writerows(row.values() for row in team.runs(number, ends[number + 1] - ends[number]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path, help="cmdmeter")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--users", type=int, default=200)
    parser.add_argument("--runs", type=int, default=20_000)
    parser.add_argument("--days", type=int, default=90)
    write(**vars(parser.parse_args()))
