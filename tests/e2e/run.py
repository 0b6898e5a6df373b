#!/usr/bin/env python3
"""Drives the real clients against a mock model server, each in a throwaway home with no network.

Needs Linux with user namespaces or root, Node, iproute2, Git and, for the interactive tests, tmux.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scenarios import TESTS

from clients import Client

HERE = Path(__file__).resolve().parent
TARGET = HERE.parents[1] / "target"
INSIDE = "--inside-the-jail"


def npm_prefix(client: type[Client], shared: Path) -> Path:
    """Where the client is, installed now if need be."""
    prefix = TARGET / "e2e" / client.label if client.needs_own_prefix else shared.resolve()
    missing = [each for each in client.packages if not (prefix / "node_modules" / each.rsplit("@", 1)[0]).exists()]
    if missing:
        subprocess.run(["npm", "install", "--no-audit", "--no-fund", "--prefix", prefix, *missing], check=True)
    return prefix


def play(name: str) -> None:
    _, kind, scenario, way = TESTS[name]
    client = kind()
    try:
        client.set_up(way)
        # A client has just unpacked hundreds of megabytes, and a hook does not wait out a busy disk.
        os.sync()
        scenario(client)
    finally:
        if shutil.which("tmux"):
            print(client.lab.screen().rstrip())
            client.lab.tmux("kill-server")


def passes(name: str, out: Path, binaries: Path, clients: Path) -> bool:
    folder = out / name.replace("/", "-")
    (folder / "home").mkdir(parents=True)
    inside = ["env", f"CLIENTS={clients}", sys.executable, "-u", str(HERE / "run.py"), INSIDE, name]
    env = {**os.environ, "JAIL_PATH": f"{binaries}:{clients}/node_modules/.bin"}
    began = time.monotonic()
    with (folder / "log.txt").open("w") as log:
        command = ["sh", str(HERE / "jail"), str(folder / "home"), *inside]
        done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, check=False)
    code = done.returncode
    print(f"{'FAILED' if code else 'ok':7}{name} ({time.monotonic() - began:.0f} s)", flush=True)
    if code:
        print(*(folder / "log.txt").read_text().splitlines()[-12:], f"See {folder}", sep="\n", flush=True)
    return not code


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=TARGET / "release", help="cmdmeter's binaries (target/release)")
    parser.add_argument("--clients", type=Path, default=TARGET / "e2e/clients", help="npm prefix, filled as needed")
    parser.add_argument("--list", action="store_true", help="name the tests, and run none")
    parser.add_argument("words", nargs="*", help="run the tests that have them all: headless, codex, plugin, ...")
    args = parser.parse_args()
    names = [name for name, (group, *_) in TESTS.items() if {group, *name.split("/")}.issuperset(args.words)]
    if not names:
        parser.error("no test has all of these words; see --list")
    if args.list:
        print(*(f"{TESTS[name][0]:13}{name}" for name in names), sep="\n")
        return 0
    if not (args.bin / "cmdmeter-hook").exists():
        parser.error(f"{args.bin} has no cmdmeter-hook; run `cargo build --release`")

    out = Path(tempfile.mkdtemp(prefix="cmdmeter-e2e-"))
    # Hook lines must survive a space in the path.
    binaries = out / "program files"
    binaries.mkdir()
    for program in ("cmdmeter", "cmdmeter-hook"):
        shutil.copy(args.bin / program, binaries)
    failed = [name for name in names if not passes(name, out, binaries, npm_prefix(TESTS[name][1], args.clients))]
    print(f"{len(names) - len(failed)} passed, {len(failed)} failed")
    if not failed:
        shutil.rmtree(out, ignore_errors=True)
    return 1 if failed else 0


if __name__ == "__main__":
    if sys.argv[1:2] == [INSIDE] and "CLIENTS" in os.environ:
        play(sys.argv[2])
    else:
        sys.exit(main())
