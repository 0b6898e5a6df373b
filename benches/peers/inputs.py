"""The homes that are measured. Each is made once and kept."""

import re
import shutil
import subprocess
import sys
import uuid
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

PROJECT = ".claude/projects/shop"
SESSION = "00000000-0000-4000-8000-000000000000"
RUNS_PER_SESSION = 50
TURN = """\
{"parentUuid":null,"isSidechain":false,"promptId":"p%(id)s","type":"user","message":{"role":"user","content":\
"<command-message>%(command)s</command-message>\\n<command-name>/%(command)s</command-name>"},"uuid":"u%(id)s",\
"timestamp":"%(time)s","cwd":"/work/shop","sessionId":"%(session)s"}
{"parentUuid":"u%(id)s","isSidechain":false,"message":{"model":"claude-opus-5-6","id":"msg_%(id)s","role":"assistant",\
"content":[{"type":"text","text":"Done."}],"stop_reason":"end_turn","usage":{"input_tokens":900,"output_tokens":\
%(output)d}},"attributionSkill":"%(command)s","attributionPlugin":"kit","type":"assistant","uuid":"a%(id)s",\
"timestamp":"%(time)s","cwd":"/work/shop","sessionId":"%(session)s"}
"""


def turn(session: str, command: str, time: datetime) -> str:
    key = uuid.uuid5(uuid.NAMESPACE_OID, f"{session} {time}")
    stamp = time.strftime("%Y-%m-%dT%H:%M:%S.%f")[:-3] + "Z"
    return TURN % {"id": key.hex, "session": session, "command": command, "time": stamp, "output": 100 + key.int % 5000}


def add_turn(transcript: Path) -> None:
    with transcript.open("a") as file:
        file.write("\n" + turn(transcript.stem, "kit:build", datetime.now(UTC)))


def write_runs(count: int, home: Path) -> None:
    start = datetime(2026, 1, 1, tzinfo=UTC)
    for first in range(0, count, RUNS_PER_SESSION):
        session = str(uuid.uuid5(uuid.NAMESPACE_OID, str(first)))
        numbers = range(first, first + RUNS_PER_SESSION)
        turns = (turn(session, f"kit:task-{n % 23}", start + timedelta(seconds=20 * n)) for n in numbers)
        (home / PROJECT / f"{session}.jsonl").write_text("".join(turns))


def inflate(kit: Path, megabytes: int, source: Path, home: Path) -> None:
    subprocess.run([sys.executable, kit / "bench/inflate", home, str(megabytes), source], check=True)


def write_many_files(kit: Path, home: Path) -> None:
    """Claude Code's main transcripts alone, so that they can be joined into one."""
    source = home.with_name("main-transcripts")
    (source / PROJECT).mkdir(parents=True, exist_ok=True)
    for path in kit.glob("wild/home/.claude/projects/*/*.jsonl"):
        (source / PROJECT / path.name).write_bytes(path.read_bytes().rstrip() + b"\n")
    inflate(kit, 1000, source, home)
    shutil.rmtree(source)


def write_one_file(least_bytes: int, home: Path) -> None:
    session = re.compile(rb'"sessionId":"[^"]*"')
    with (home / PROJECT / f"{SESSION}.jsonl").open("wb") as joined:
        for path in sorted((home.with_name("many-files") / PROJECT).iterdir()):
            for line in path.read_bytes().splitlines(keepends=True):
                if joined.tell() >= least_bytes:
                    return
                joined.write(session.sub(f'"sessionId":"{SESSION}"'.encode(), line))


def make_homes(work: Path, kit: Path) -> None:
    makers: dict[str, Callable[[Path], None]] = {
        "1gb": partial(inflate, kit, 1000, kit / "wild/home"),
        "100mb": partial(inflate, kit, 100, kit / "wild/home"),
        "many-files": partial(write_many_files, kit),
        "one-file": partial(write_one_file, sys.maxsize),
        "100kb": partial(write_one_file, 100_000),
        "100k-runs": partial(write_runs, 100_000),
        "1m-runs": partial(write_runs, 1_000_000),
    }
    for name, make in makers.items():
        if not (work / name).exists():
            unfinished = work / "unfinished"
            shutil.rmtree(unfinished, ignore_errors=True)
            (unfinished / PROJECT).mkdir(parents=True)
            make(unfinished)
            unfinished.rename(work / name)
