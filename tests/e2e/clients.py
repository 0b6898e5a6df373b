"""How each real client is pointed at the mock, given plugins, and driven."""

from __future__ import annotations

import json
import os
import shutil
import time
from abc import ABC, abstractmethod
from pathlib import Path

from lab import Lab
from model_server import Reply

PLUGIN = Path(__file__).resolve().parents[2] / "hooks"
DUMMY_KEY = "sk-ant-dummy-key-for-the-mock-server"


class Client(ABC):
    name: str
    label: str
    packages: tuple[str, ...]
    needs_own_prefix = False
    model: str
    sigil = "/"
    exit_command = "/exit"
    install_verb = "install"

    def __init__(self) -> None:
        self.lab = lab = Lab(self.model)
        self.flags: list[str] = []
        self.configure()
        manifest = {"name": "modernize", "version": "1.2.0", "description": "A plugin to measure"}
        lab.write("market/modernize/.claude-plugin/plugin.json", manifest)
        for skill in ("build", "review"):
            text = f"---\nname: {skill}\ndescription: Use it to {skill} a unit\n---\nNow {skill} the unit.\n"
            lab.write(f"market/modernize/skills/{skill}/SKILL.md", text)
        market = {"name": "demo", "owner": {"name": "Demo"}, "plugins": [{**manifest, "source": "./modernize"}]}
        lab.write("market/.claude-plugin/marketplace.json", market)
        self.add_plugin(lab.home / "market", "modernize@demo")

    def add_plugin(self, market: Path, plugin: str) -> None:
        self.lab.run(self.name, "plugin", "marketplace", "add", str(market))
        self.lab.run(self.name, "plugin", self.install_verb, plugin)

    def plugin_copy(self) -> Path:
        """cmdmeter's plugin, outside the repository."""
        return shutil.copytree(PLUGIN, self.lab.home / "cmdmeter plugin")

    def set_up(self, way: str) -> None:
        if way in ("install", "both"):
            self.lab.run("cmdmeter", "install", self.name)
        if way in ("plugin", "both"):
            self.add_plugin(self.plugin_copy(), "cmdmeter@cmdmeter")
        if way == "plugin-dir":
            self.flags += ["--plugin-dir", str(self.plugin_copy())]

    @abstractmethod
    def configure(self) -> None: ...

    @abstractmethod
    def shell(self, command: str = "ls") -> Reply:
        """The model runs a shell command."""

    def headless_start(self, command: str) -> Reply:
        """The model's first answer to a command given on the command line."""
        return self.shell()

    @abstractmethod
    def headless(self, prompt: str, resume: bool) -> str | None:
        """Runs one prompt. Returns the hooks' notices, or None if the client drops them."""

    @abstractmethod
    def open(self) -> None:
        """Starts the interactive client."""


class Claude(Client):
    name = label = "claude"
    packages = ("@anthropic-ai/claude-code@2.1.358",)
    model = "claude-sonnet-5-6"

    def configure(self) -> None:
        os.environ.update(
            ANTHROPIC_BASE_URL=self.lab.mock.url,
            ANTHROPIC_API_KEY=DUMMY_KEY,
            ANTHROPIC_MODEL=self.model,
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
            CLAUDE_CODE_TMPDIR=os.environ["TMPDIR"],
        )
        first_run = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]], "rejected": []},
            "projects": {str(self.lab.project): {"hasTrustDialogAccepted": True}},
        }
        self.lab.write(".claude.json", first_run)
        self.flags = ["--permission-mode", "manual", "--allowedTools=Bash,Skill,Agent"]

    def shell(self, command: str = "ls") -> Reply:
        return Reply("Bash", {"command": command, "description": "Look"})

    def headless(self, prompt: str, resume: bool) -> str:
        """`-p` prints no notice, but the transcript keeps it."""
        before = len(self.notices())
        self.lab.run("claude", "-p", prompt, *self.flags, *["--continue"] * resume)
        return "\n".join(self.notices()[before:])

    def notices(self) -> list[str]:
        files = self.lab.home.glob(".claude/projects/*/*.jsonl")
        attached = [json.loads(line).get("attachment", {}) for file in files for line in file.read_bytes().splitlines()]
        return [each["content"] for each in attached if each.get("type") == "hook_system_message"]

    def open(self) -> None:
        self.lab.launch("claude", *self.flags)
        self.lab.await_text("❯")


class Codex(Client):
    name = label = "codex"
    packages = ("@openai/codex@0.177.3",)
    model, sigil, exit_command, install_verb = "gpt-5.5", "$", "/quit", "add"

    def configure(self) -> None:
        self.lab.run("git", "init", "-q")
        config = f"""
            model = "{self.model}"
            model_provider = "mock"
            approval_policy = "never"
            sandbox_mode = "workspace-write"
            check_for_update_on_startup = false
            analytics.enabled = false
            [model_providers.mock]
            name = "mock"
            base_url = "{self.lab.mock.url}/v1"
            wire_api = "responses"
            [projects."{self.lab.project}"]
            trust_level = "trusted"
        """
        self.lab.write(".codex/config.toml", config)

    def shell(self, command: str = "ls") -> Reply:
        return Reply("exec_command", {"cmd": command})

    def headless(self, prompt: str, resume: bool) -> None:
        self.lab.run("codex", "exec", "--dangerously-bypass-hook-trust", *["resume", "--last"] * resume, prompt)

    def open(self) -> None:
        self.lab.launch("codex", "--no-alt-screen", "--no-daemon")
        for second_choice in ("Trust all and continue", "Use existing model"):
            self.lab.await_text(second_choice)
            self.lab.tmux("send-keys", "Down", "Enter")
        time.sleep(2)


class Copilot(Client):
    name = label = "copilot"
    packages: tuple[str, ...] = ("@github/copilot@1.0.102",)
    model = "claude-sonnet-4.6"

    def configure(self) -> None:
        os.environ.update(
            COPILOT_OFFLINE="true",
            COPILOT_AUTO_UPDATE="false",
            COPILOT_PROVIDER_TYPE="anthropic",
            COPILOT_PROVIDER_BASE_URL=self.lab.mock.url,
            COPILOT_PROVIDER_API_KEY=DUMMY_KEY,
            COPILOT_MODEL=self.model,
        )
        # The client unpacks 235 MB, so the homes share it.
        cache = self.lab.home.parent.with_name(f"{self.label}-cache")
        cache.mkdir(exist_ok=True)
        (self.lab.home / ".cache").symlink_to(cache)
        self.lab.write(".copilot/config.json", {"trustedFolders": [str(self.lab.project)], "banner": "never"})
        self.flags = ["--allow-all"]

    def shell(self, command: str = "ls") -> Reply:
        return Reply("bash", {"command": command, "description": "Look"})

    def headless_start(self, command: str) -> Reply:
        """`-p` does not expand a command, so the model has to load it."""
        return Reply("skill", {"skill": command.split(":")[-1]})

    def headless(self, prompt: str, resume: bool) -> str:
        return self.lab.run("copilot", *self.flags, *["--continue"] * resume, "-p", prompt)

    def open(self) -> None:
        self.lab.launch("copilot", *self.flags)
        self.lab.await_text("commands")


class OldCopilot(Copilot):
    """From 1.0.72 on, Copilot ends a turn after eight blocked stops. This one goes on."""

    label = "copilot-1.0.63"
    packages = ("@github/copilot@1.0.63",)
    needs_own_prefix = True


class CopilotWithSdk(Copilot):
    label = "copilot-sdk"
    packages = (*Copilot.packages, "@github/copilot-sdk@1.0.15")
    needs_own_prefix = True
