#!/usr/bin/env python3
"""Writes a home of Gemini CLI sessions, the same for the same size.

As in the real client, a message with a tool is written three times, and its result a second time as a user's.
"""

import argparse
import json
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

Record = dict[str, object]
PROJECTS = ("webshop", "billing", "docs")
COMMANDS = ("kit:build", "kit:review", "ship", None, None, None)
MODELS = ("gemini-2.5-pro", "gemini-2.5-flash")
TOOLS = ("read_file", "run_shell_command", "grep_search", "replace")
SOURCE_LINE = '    total += price("unit", quantity)  # in cents\n'
STARTUP_TOKENS = 9_000


class Session:
    def __init__(self, random: Random, start: datetime) -> None:
        self.random, self.time, self.context = random, start, STARTUP_TOKENS
        self.id, self.model = self.new_id(), random.choice(MODELS)

    def new_id(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def stamp(self) -> str:
        return self.time.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def message(self, speaker: str, content: object) -> Record:
        self.time += timedelta(seconds=self.random.uniform(0.5, 8))
        return {"id": self.new_id(), "timestamp": self.stamp(), "type": speaker, "content": content}

    def reply(self, text: str, added: int) -> Record:
        cached, output, thoughts = self.context, self.random.randrange(20, 600), self.random.randrange(400)
        prompt = cached + added
        self.context = prompt + output
        tokens = {"input": prompt, "output": output, "cached": cached, "thoughts": thoughts, "tool": 0}
        usage = {"tokens": tokens | {"total": prompt + output + thoughts}, "model": self.model}
        return self.message("gemini", text) | usage

    def turn(self) -> Iterator[Record]:
        command, added = self.random.choice(COMMANDS), 200
        prompt = self.message("user", [{"text": f"Work on unit {self.new_id()}."}])
        yield prompt | ({"displayContent": [{"text": f"/{command} {self.new_id()}"}]} if command else {})
        for _ in range(self.random.randrange(10)):
            reply, result = self.reply("", added), SOURCE_LINE * int(self.random.lognormvariate(3, 1.1))
            tool = {"id": self.new_id(), "name": self.random.choice(TOOLS)}
            response = [{"functionResponse": tool | {"response": {"output": result}}}]
            use = {**tool, "args": {"file_path": "unit.py"}, "timestamp": self.stamp()}
            yield reply
            yield reply | {"toolCalls": [use | {"status": "scheduled"}]}
            yield reply | {"toolCalls": [use | {"status": "success", "result": response}]}
            yield self.message("user", response)
            added = len(result) // 4
        yield self.reply("Done. " * 40, added)

    def records(self) -> Iterator[Record]:
        times = {"startTime": self.stamp(), "lastUpdated": self.stamp()}
        yield {"sessionId": self.id, "projectHash": "0" * 64, **times, "kind": "main"}
        for _ in range(self.random.randrange(1, 16)):
            for record in self.turn():
                yield record
                yield {"$set": {"lastUpdated": self.stamp()}}


def write(megabytes: int, home: Path) -> None:
    random, start, left = Random(0), datetime(2026, 1, 1, tzinfo=UTC), megabytes * 1_000_000
    while left > 0:
        name, start = random.choice(PROJECTS), start + timedelta(minutes=45)
        project, session = home / ".gemini/tmp" / name, Session(random, start)
        (project / "chats").mkdir(parents=True, exist_ok=True)
        (project / ".project_root").write_text(f"/work/{name}")
        lines = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in session.records())
        left -= (project / f"chats/session-{start:%Y-%m-%dT%H-%M}-{session.id[:8]}.jsonl").write_text(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("megabytes", type=int)
    arguments = parser.parse_args()
    write(arguments.megabytes, arguments.home)
