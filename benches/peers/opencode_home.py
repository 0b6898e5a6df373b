#!/usr/bin/env python3
"""Writes a home with OpenCode's database, the same for the same size.

As in the real client, each row is also in the table of events, and a shell's output is in its part twice.
"""

import argparse
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

Record = dict[str, object]
REAL = Path(__file__).resolve().parents[2] / "fixtures/corpus/opencode/stamped/home/.local/share/opencode"
COMMANDS = ("kit/build", "kit/review", "ship", None, None, None)
TOOLS = ("read", "bash", "grep", "edit")
SOURCE_LINE = '    total += price("unit", quantity)  # in cents\n'
STARTUP_TOKENS = 9_000


def real_schema() -> str:
    with TemporaryDirectory() as scratch:
        shutil.copytree(REAL, scratch, dirs_exist_ok=True)
        with closing(sqlite3.connect(Path(scratch, "opencode.db"))) as real:
            return ";".join(sql for (sql,) in real.execute("SELECT sql FROM sqlite_schema WHERE sql NOT NULL"))


class Writer:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database, self.random = database, Random(0)
        self.time, self.rows, self.bytes = 1_767_225_600_000, 0, 0
        self.session, self.context = "", 0

    def new_id(self, kind: str) -> str:
        self.rows += 1
        return f"{kind}_{self.rows:012x}{self.random.getrandbits(56):014x}"

    def add(self, table: str, owners: list[str], data: Record) -> str:
        key, text = self.new_id(table[:3]), json.dumps(data, separators=(",", ":"))
        values = [key, *owners, self.time, self.time, text]
        self.database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values)
        kind, member = ("message.updated.1", "info") if table == "message" else ("message.part.updated.1", "part")
        event = [f"evt_{key}", self.session, self.rows, kind, f'{{"{member}":{text}}}']
        self.database.execute("INSERT INTO event VALUES (?, ?, ?, ?, ?)", event)
        self.bytes += 2 * len(text) + 600
        return key

    def message(self, data: Record, parts: list[Record]) -> str:
        self.time += self.random.randrange(1000, 8000)
        key = self.add("message", [self.session], data | {"time": {"created": self.time, "completed": self.time + 900}})
        for part in parts:
            self.add("part", [key, self.session], part)
        return key

    def reply(self, prompt: str, added: int, part: Record, finish: str) -> None:
        output, cache = self.random.randrange(20, 600), {"write": added, "read": self.context}
        self.context += added + output
        tokens = {"total": self.context + 3, "input": 3, "output": output, "reasoning": 0, "cache": cache}
        usage: Record = {"tokens": tokens, "cost": 0.01}
        model = {"modelID": "claude-sonnet-4-6", "providerID": "anthropic", "agent": "build"}
        message = {"parentID": prompt, "role": "assistant", **model, **usage, "finish": finish}
        self.message(message, [{"type": "step-start"}, part, {"reason": finish, "type": "step-finish", **usage}])

    def turn(self) -> None:
        command, added = self.random.choice(COMMANDS), 200
        stamp = {"metadata": {"cmdmeter": {"command": command}}} if command else {}
        prompt = self.message({"role": "user", "agent": "build"}, [{"type": "text", "text": "Work on it.", **stamp}])
        for _ in range(self.random.randrange(10)):
            result = SOURCE_LINE * int(self.random.lognormvariate(3, 1.1))
            state = {"status": "completed", "input": {"path": "unit.py"}, "output": result}
            tool = {"type": "tool", "tool": self.random.choice(TOOLS), "callID": self.new_id("toolu")}
            self.reply(prompt, added, {**tool, "state": state | {"metadata": {"output": result}}}, "tool-calls")
            added = len(result) // 4
        self.reply(prompt, added, {"type": "text", "text": "Done. " * 40}, "stop")

    def add_session(self) -> None:
        self.session, self.context = self.new_id("ses"), STARTUP_TOKENS
        self.time += 45 * 60_000
        self.database.execute(
            "INSERT INTO session (id, project_id, slug, directory, title, version, time_created, time_updated)"
            " VALUES (?, 'shop', 'work', '/work/shop', 'Work', '1.19.5', ?, ?)",
            (self.session, self.time, self.time),
        )
        for _ in range(self.random.randrange(1, 16)):
            self.turn()


def write(megabytes: int, home: Path) -> None:
    folder = home / ".local/share/opencode"
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "opencode.db")) as database:
        database.executescript(real_schema())
        writer = Writer(database)
        while writer.bytes < megabytes * 1_000_000:
            writer.add_session()
        database.commit()
        database.execute("PRAGMA journal_mode = WAL")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("megabytes", type=int)
    arguments = parser.parse_args()
    write(arguments.megabytes, arguments.home)
