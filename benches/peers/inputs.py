"""The homes that are measured. Each is made when it is first needed, and kept."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path

import gemini_home
import opencode_home
import sessions

RUNS_PER_SESSION = 50
SECONDS_PER_RUN = 20
RUNS_A_DAY = 86_400 // SECONDS_PER_RUN
DAY = f"{sessions.START:%Y-%m-%d}"


def write_runs(count: int, home: Path) -> None:
    for first in range(0, count, RUNS_PER_SESSION):
        thread = sessions.Thread(sessions.session_id(first))
        for number in range(first, min(first + RUNS_PER_SESSION, count)):
            thread.time = sessions.START + timedelta(seconds=SECONDS_PER_RUN * number)
            thread.command(f"kit:task-{number % 23}")
            thread.reply()
        thread.save(home)


def inflate(kit: Path, home: Path) -> None:
    subprocess.run([sys.executable, kit / "bench/inflate", home, "1000", kit / "wild/home"], check=True)


def made(work: Path, kit: Path, name: str) -> Path:
    """`name` is a kind of home and, for most, its size: `forks-300`."""
    makers: dict[str, Callable[[int, Path], None]] = {
        "gemini": gemini_home.write,
        "opencode": opencode_home.write,
        "runs": write_runs,
        "forks": sessions.write_forks,
        "wake-ups": sessions.write_wake_ups,
        "subagents": sessions.write_subagents,
    }
    if not (work / name).exists():
        kind, _, size = name.rpartition("-")
        make = partial(makers[kind], int(size)) if kind else partial(inflate, kit)
        unfinished = work / "unfinished"
        shutil.rmtree(unfinished, ignore_errors=True)
        make(unfinished)
        unfinished.rename(work / name)
    return work / name
