"""Claude Code sessions of the shapes that are hard to link and fold."""

import json
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

Record = dict[str, object]
PROJECT = ".claude/projects/shop"
MODEL = "claude-opus-5-6"
START = datetime(2026, 1, 1, tzinfo=UTC)
SECOND = timedelta(seconds=1)
INPUT, OUTPUT = 900, 100


def session_id(name: object) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, str(name)))


class Thread:
    """The lines of one file, a `step` apart."""

    def __init__(self, session: str, time: datetime = START, agent: str = "", step: timedelta = SECOND) -> None:
        self.session, self.time, self.agent, self.step = session, time, agent, step
        self.lines: list[Record] = []

    def new_id(self) -> str:
        return uuid.uuid5(uuid.NAMESPACE_OID, f"{self.session} {self.agent} {self.time}").hex

    def line(self, fields: Record) -> None:
        self.time += self.step
        head: Record = {"parentUuid": None, "isSidechain": bool(self.agent)}
        stamp = self.time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        tail = {"uuid": self.new_id(), "timestamp": stamp, "cwd": "/work/shop", "sessionId": self.session}
        self.lines.append({**head, **({"agentId": self.agent} if self.agent else {}), **fields, **tail})

    def user(self, content: object, **fields: object) -> None:
        self.line({"type": "user", "message": {"role": "user", "content": content}, **fields})

    def command(self, name: str) -> None:
        self.user(f"<command-message>{name}</command-message>\n<command-name>/{name}</command-name>")

    def reply(self, block: Record | None = None) -> None:
        message = {
            "model": MODEL,
            "id": f"msg_{self.new_id()}",
            "role": "assistant",
            "content": [block or {"type": "text", "text": "Done."}],
            "stop_reason": "tool_use" if block else "end_turn",
            "usage": {"input_tokens": INPUT, "output_tokens": OUTPUT},
        }
        self.line({"message": message, "type": "assistant"})

    def tool(self, name: str, report: Record) -> str:
        use = f"toolu_{self.new_id()}"
        self.reply({"type": "tool_use", "id": use, "name": name, "input": {}})
        self.user([{"tool_use_id": use, "type": "tool_result", "content": "ok"}], toolUseResult=report)
        return use

    def total(self, calls: int) -> None:
        usage = {MODEL: {"inputTokens": calls * INPUT, "outputTokens": calls * OUTPUT + 1}}
        start = int(START.timestamp() * 1000)
        self.lines.append({"type": "cost-state", "sessionId": self.session, "startTime": start, "modelUsage": usage})

    def path(self, home: Path) -> Path:
        name = f"{self.session}/subagents/agent-{self.agent}" if self.agent else self.session
        return home / PROJECT / f"{name}.jsonl"

    def append_to(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.writelines(json.dumps(line, separators=(",", ":")) + "\n" for line in self.lines)

    def save(self, home: Path) -> None:
        self.append_to(self.path(home))


def write_forks(count: int, home: Path) -> None:
    """Forks of one session, each of which ends in a running total."""
    parent = Thread(session_id("parent"))
    parent.command("kit:build")
    parent.reply()
    typed, answered = parent.lines
    parent.total(1)
    parent.save(home)
    for number in range(count):
        fork = Thread(session_id(number), START + timedelta(minutes=number + 1))
        own = {"sessionId": fork.session}
        fork.lines = [typed | own, answered | own | {"requestSessionId": parent.session}]
        fork.command("kit:review")
        fork.reply()
        fork.total(2)
        fork.save(home)


def write_wake_ups(count: int, home: Path) -> None:
    """One run, in which each wake-up starts the next background job."""
    thread = Thread(session_id("woken"))
    thread.command("kit:build")
    for number in range(count):
        use = thread.tool("Bash", {"backgroundTaskId": f"job{number}"})
        thread.reply()
        ids = f"<task-id>job{number}</task-id>\n<tool-use-id>{use}</tool-use-id>"
        thread.user(f"<task-notification>\n{ids}\n</task-notification>", origin={"kind": "task-notification"})
    thread.save(home)


def write_subagents(count: int, home: Path) -> None:
    parent = Thread(session_id("parent"))
    parent.command("kit:build")
    for number in range(count):
        child = Thread(parent.session, parent.time + SECOND, f"a{number:016x}")
        child.user("Survey.")
        child.reply()
        child.save(home)
        parent.tool("Agent", {"status": "completed", "agentId": child.agent})
    parent.save(home)


def add_run(transcript: Path) -> None:
    thread = Thread(transcript.stem, datetime.now(UTC), step=timedelta(microseconds=1))
    thread.command("kit:build")
    thread.reply()
    thread.append_to(transcript)


def add_call(transcript: Path) -> None:
    thread = Thread(transcript.stem, datetime.now(UTC), step=timedelta(microseconds=1))
    thread.tool("Bash", {})
    thread.append_to(transcript)
