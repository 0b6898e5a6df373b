"""One test's throwaway home, as seen from inside the jail: the mock, a terminal, and the checks."""

from __future__ import annotations

import json
import os
import re
import shlex
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from model_server import RATES, Json, Mock, Reply

RECEIPT = re.compile(r"(?:[/$]|skill )([\w:]+) +\$([\d.]+)( so far)? · ([\d.]+[kM]) tokens · (\d+) calls? · ")


def wait_for(what: str, is_ready: Callable[[], object], seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not is_ready():
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.1)


def expect(what: str, actual: object, wanted: object) -> None:
    if actual != wanted:
        raise AssertionError(f"{what}:\n  found  {actual}\n  wanted {wanted}")


class Lab:
    def __init__(self, model: str) -> None:
        self.home = Path.home()
        self.project = self.home / "shop"
        self.project.mkdir()
        self.mock = Mock()
        self.commands: list[str | None] = []
        os.environ["CMDMETER_HOME"] = str(self.home / "cmdmeter")
        rates = "".join(f"{kind} = {rate}\n" for kind, rate in RATES.items())
        self.write("cmdmeter/config.toml", f'[prices."{model}"]\n{rates}')

    def write(self, name: str, content: str | Json) -> Path:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))
        return path

    def configure(self, settings: str) -> None:
        """Adds to cmdmeter's settings."""
        with (self.home / "cmdmeter/config.toml").open("a") as file:
            file.write(settings)

    def run(self, *command: str) -> str:
        done = subprocess.run(
            command,
            cwd=self.project,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=240,
            check=False,
        )
        print(f"$ {shlex.join(command)}\n{done.stdout}{done.stderr}")
        done.check_returncode()
        return done.stdout

    def script(self, command: str | None, *replies: Reply) -> int:
        """Queues the model's answers to the next thing typed, and returns that run's number."""
        self.commands.append(command)
        run = len(self.commands) - 1
        self.mock.script.extend((run, reply) for reply in replies)
        return run

    def tmux(self, *args: str) -> str:
        """Talks to this home's own tmux server."""
        command = ["tmux", "-u", "-S", "tmux.sock", *args]
        return subprocess.run(command, cwd=self.home, capture_output=True, text=True, check=False).stdout

    def launch(self, *command: str) -> None:
        self.tmux("new-session", "-d", "-x", "160", "-y", "120", "-c", str(self.project), shlex.join(command))

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p", "-S", "-")

    def await_text(self, text: str) -> None:
        wait_for(f"{text!r} on the screen", lambda: text in self.screen())
        time.sleep(1.5)

    def type(self, text: str) -> None:
        self.tmux("send-keys", "-l", text)
        self.await_text(text)
        self.tmux("send-keys", "Enter")

    def say(self, text: str) -> None:
        """Types a prompt, and waits until the model has played its script and the hooks have run."""
        self.type(text)
        wait_for(f"the replies to {text!r}", lambda: not self.mock.script)
        time.sleep(3)

    def leave(self, command: str) -> None:
        self.type(command)
        wait_for("the client to end", lambda: not self.tmux("list-sessions"))

    def billed(self, run: int, calls: int | None = None) -> dict[str, int]:
        """What the mock charged a run, for all its calls or the first few."""
        charges = [charge.tokens for charge in self.mock.bill if charge.run == run][:calls]
        return {"calls": len(charges), **{kind: sum(tokens[kind] for tokens in charges) for kind in RATES}}

    def runs(self) -> list[Json]:
        """The ledger as the hooks have left it."""
        rows: list[Json] = json.loads(self.run("cmdmeter", "runs", "--all", "--no-scan", "--format", "json"))
        return rows

    def check_ledger(self) -> None:
        runs = [run for run in self.runs() if run["calls"]]
        expect("commands", [run["command"] for run in runs], self.commands)
        for number, run in enumerate(runs):
            billed = self.billed(number)
            expect(f"run {number}", {kind: run[kind] for kind in billed}, billed)
            expect(f"cost of run {number}", round(run["cost_usd"], 7), round(dollars(billed), 7))
            if run["command"]:
                expect("version and revision", (run["plugin_version"], bool(run["revision"])), ("1.2.0", True))
        expect("requests with a receipt", [text for text in self.mock.requests if " tokens · " in text], [])

    def receipt(self, run: int, calls: int | None = None, so_far: bool = False) -> tuple[str, ...]:
        """The figures that a run's receipt must have, in the order of RECEIPT's groups."""
        billed = self.billed(run, calls)
        tokens = sum(billed[kind] for kind in RATES)
        count = f"{tokens / 1e3:.0f}k" if tokens < 999_500 else f"{tokens / 1e6:.1f}M"
        state = " so far" if so_far else ""
        return str(self.commands[run]), f"{dollars(billed):.2f}", state, count, str(billed["calls"])

    def check_receipts(self, shown: str, wanted: list[tuple[str, ...]]) -> None:
        expect("receipts", RECEIPT.findall(shown), wanted)


def dollars(tokens: dict[str, int]) -> float:
    return sum(tokens[kind] * rate for kind, rate in RATES.items()) / 1e6
