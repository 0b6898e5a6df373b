"""What is tested. A test's name is CLIENT/SCENARIO/WAY, the way being how the hook got there."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from lab import dollars, expect, wait_for
from model_server import SUBAGENT_TASK, Reply

from clients import Claude, Client, Codex, Copilot, CopilotWithSdk, OldCopilot

BUILD, REVIEW = "modernize:build", "modernize:review"
Scenario = Callable[[Client], None]


def headless(client: Client) -> None:
    """A command, then a plain prompt in a second process, which sends the history to the model."""
    lab = client.lab
    build = lab.script(BUILD, client.headless_start(BUILD), client.shell(), Reply())
    shown = client.headless(f"{client.sigil}{BUILD} unit-a", resume=False)
    lab.script(None, Reply())
    shown_later = client.headless("what changed?", resume=True)
    if shown is not None:
        lab.check_receipts(f"{shown}\n{shown_later}", [lab.receipt(build)])
    wait_for("the last turn to be closed", lambda: [run["outcome"] for run in lab.runs()][-1:] != ["open"], 10)
    lab.check_ledger()


def interactive(client: Client) -> None:
    """Two runs of a command around a plain prompt. The model answers at once, so the transcript lags."""
    lab = client.lab
    client.open()
    first = lab.script(BUILD, client.shell(), Reply())
    lab.say(f"{client.sigil}{BUILD} unit-a")
    lab.script(None, Reply())
    lab.say("what changed?")
    second = lab.script(BUILD, Reply())
    lab.say(f"{client.sigil}{BUILD} unit-b")
    lab.check_receipts(lab.screen(), [lab.receipt(first), lab.receipt(second)])
    expect("a median", f"(median ${lab.receipt(second)[1]} over 2 runs)" in lab.screen(), True)
    lab.check_ledger()
    lab.leave(client.exit_command)
    lab.run("cmdmeter", "doctor", "--no-scan")


def background_agent(client: Client) -> None:
    """An agent outlives its command and the next one. The turn that it wakes is the first command's."""
    lab = client.lab
    task = {"description": "Survey", "prompt": SUBAGENT_TASK}
    if isinstance(client, Claude):
        start = Reply("Agent", {**task, "subagent_type": "general-purpose", "run_in_background": True})
    else:
        start = Reply("task", {**task, "name": "survey", "agent_type": "general-purpose", "mode": "background"})
    client.open()
    build = lab.script(BUILD, start, Reply(delay=1))
    lab.mock.subagent_script.append((build, Reply(delay=20)))
    lab.say(f"/{BUILD} unit-a")
    review = lab.script(REVIEW, Reply())
    lab.say(f"/{REVIEW} unit-a")
    lab.mock.script.append((build, Reply()))
    lab.await_text("4 calls")
    early = lab.receipt(build, calls=2, so_far=True)
    lab.check_receipts(lab.screen(), [early, lab.receipt(review), lab.receipt(build)])
    lab.check_ledger()


def goal_loop(client: Client) -> None:
    """Another hook blocks every stop, for thirty turns or as many as the client allows. All are one run."""
    lab = client.lab
    forced = 30 if isinstance(client, OldCopilot) else 8
    block = json.dumps({"decision": "block", "reason": "Continue working toward the goal."})
    gate = f"echo >> ~/stops; if [ $(wc -l < ~/stops) -le {forced} ]; then echo '{block}'; fi"
    lab.write(".copilot/hooks/goal.json", {"version": 1, "hooks": {"agentStop": [{"type": "command", "bash": gate}]}})
    build = lab.script(BUILD, client.headless_start(BUILD), *[Reply()] * (1 + forced))
    shown = client.headless(f"/{BUILD} unit-a", resume=False) or ""
    expect("turns that were not forced", len(lab.mock.script), 0)
    if not isinstance(client, OldCopilot):
        lab.check_receipts(shown, [lab.receipt(build, calls) for calls in range(2, forced + 3)])
    # 1.0.63 writes its input counts only as it shuts down.
    wait_for("the session's totals", lambda: all(run["input"] for run in lab.runs()), 10)
    lab.check_ledger()


def runaway(client: Client) -> None:
    """The guard stops a command that would make twenty calls, and the next prompt works."""
    lab, limit = client.lab, 0.10
    lab.configure(f"[guard]\nwarn_run = 0.03\nstop_run = {limit}\n")
    lab.run("cmdmeter", "install", client.name)
    # Transcripts lag by a time, in which a model that answers at once would make any number of calls.
    step = replace(client.shell("echo >> tools-run"), delay=0.05)
    build = lab.script(BUILD, client.headless_start(BUILD), *[step] * 18, Reply())
    client.headless(f"{client.sigil}{BUILD} unit-a", resume=False)
    crossing = next(calls for calls in range(1, 21) if dollars(lab.billed(build, calls)) > limit)
    tools_run = lab.project / "tools-run"
    # Codex's mock goes on asking for tools that it does not get.
    made = len(tools_run.read_text()) if isinstance(client, Codex) else lab.billed(build)["calls"]
    expect(f"stopped within five calls of call {crossing}, not at {made}", made <= crossing + 5, True)

    lab.mock.script.clear()
    tools_run.unlink()
    lab.script(None, client.shell("echo >> tools-run"), Reply())
    client.headless("what happened?", resume=True)
    expect("the next prompt's tool, and its unused replies", (tools_run.exists(), len(lab.mock.script)), (True, 0))
    expect("requests with a warning", [text for text in lab.mock.requests if "(warn_run)" in text], [])
    lab.run("cmdmeter", "scan")
    ends = [(run["outcome"], run["stopped_by"]) for run in lab.runs() if run["calls"]]
    expect("how the runs ended", ends, [("interrupted", "stop_run"), ("completed", None)])
    lab.check_ledger()


def status_line(client: Client) -> None:
    """Ours shows below the user's own, and a dear command is announced."""
    lab = client.lab
    settings = lab.home / f".{client.name}/settings.json"
    own = {"statusLine": {"type": "command", "command": "echo 'my own line'"}}
    lab.write(str(settings), json.loads(settings.read_text()) | own)
    lab.configure("[guard]\nnotice_above = 0.01\n")
    lab.run("cmdmeter", "install", client.name, "--status-line")
    client.open()
    costs = []
    for unit in ("unit-a", "unit-b"):
        run = lab.script(BUILD, client.shell(), Reply())
        lab.say(f"/{BUILD} {unit}")
        costs.append(f"${dollars(lab.billed(run)):.2f}")
    lab.await_text(f"/{BUILD} {costs[1]} (usually {costs[0]}) | session $")
    for text in ("my own line", f"/{BUILD} usually costs {costs[0]} (p95 {costs[0]}, 1 run)"):
        expect(f"times that {text!r} shows", lab.screen().count(text), 1)
    expect("requests with a notice", [text for text in lab.mock.requests if "usually costs" in text], [])


def project_hooks(client: Client) -> None:
    """Copilot also runs a project's Claude Code hooks, in either form."""
    settings = json.loads(client.lab.run("cmdmeter", "install", "claude", "--print"))
    settings["hooks"]["Stop"].append({"hooks": [{"type": "command", "command": "cmdmeter-hook claude Stop"}]})
    client.lab.write("shop/.claude/settings.json", settings)
    headless(client)


def no_binary(client: Client) -> None:
    """The plugin's hooks do nothing, and say nothing, where cmdmeter is not on PATH."""
    lab = client.lab
    folders = os.environ["PATH"].split(os.pathsep)
    os.environ["PATH"] = os.pathsep.join(folder for folder in folders if not Path(folder, "cmdmeter-hook").exists())
    client.open()
    lab.script(BUILD, Reply())
    lab.say(f"{client.sigil}{BUILD} unit-a")
    after_prompt = lab.screen().split("unit-a", 1)[-1].lower()
    expect("the reply, and no word of a hook", ("done." in after_prompt, "hook" in after_prompt), (True, False))
    expect("a ledger", (lab.home / "cmdmeter/ledger.db").exists(), False)


def sdk(client: Client) -> None:
    """A program on Copilot's SDK loads the plugin through `pluginDirectories`."""
    lab = client.lab
    lab.script(BUILD, client.headless_start(BUILD), client.shell(), Reply())
    program = Path(__file__).with_name("sdk.mjs")
    lab.run("node", str(program), f"/{BUILD} unit-a", str(lab.home / "market/modernize"), str(client.plugin_copy()))
    lab.check_ledger()


HEADLESS: list[tuple[type[Client], Scenario, str]] = [
    *((client, headless, way) for client in (Claude, Codex, Copilot) for way in ("install", "plugin", "both")),
    *((client, runaway, "install") for client in (Claude, Codex, Copilot)),
    (Copilot, headless, "plugin-dir"),
    (Copilot, project_hooks, "install"),
    (Copilot, goal_loop, "both"),
    (OldCopilot, goal_loop, "install"),
    (OldCopilot, goal_loop, "plugin"),
]
INTERACTIVE: list[tuple[type[Client], Scenario, str]] = [
    *((client, interactive, way) for client in (Claude, Codex, Copilot) for way in ("install", "plugin", "both")),
    *((client, no_binary, "plugin") for client in (Claude, Codex, Copilot)),
    *((client, status_line, "install") for client in (Claude, Copilot)),
    *((client, background_agent, "install") for client in (Claude, Copilot)),
]
SDK: list[tuple[type[Client], Scenario, str]] = [(CopilotWithSdk, sdk, "none")]
GROUPS = {"headless": HEADLESS, "interactive": INTERACTIVE, "sdk": SDK}
TESTS = {
    f"{client.label}/{scenario.__name__.replace('_', '-')}/{way}": (group, client, scenario, way)
    for group, tests in GROUPS.items()
    for client, scenario, way in tests
}
