"""The pinned hosts: how each is installed, pointed at the scripted model and started."""

import json
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .script import Json
from .session import Session

ROOT = Path(__file__).resolve().parents[2]
HOSTS_DIR = Path(os.environ.get("HOSTS_DIR") or ROOT / ".tools/hosts").resolve()
# The package that opencode talks to each model API with.
OPENCODE_SDKS = {
    "chat": "@ai-sdk/openai-compatible",
    "responses": "@ai-sdk/openai",
    "anthropic": "@ai-sdk/anthropic",
    "gemini": "@ai-sdk/google",
}
# The Node 22 that scripts/setup installs for the npm package's tests.
NEW_NODE = ROOT / "tests/node/node_modules/node/bin"
_KEY = "dummy-key"


@dataclass(frozen=True)
class Launch:
    """A host's environment, and its arguments for each way of running."""

    env: dict[str, str]
    headless: list[str]
    interactive: list[str]


def _configure(path: Path, settings: Json | str) -> None:
    """Write a host's user settings, keeping those that the session's home files supplied."""
    supplied = path.read_text() if path.exists() else ""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(settings, str):
        path.write_text(settings + supplied)
    else:
        path.write_text(json.dumps(settings | json.loads(supplied or "{}"), indent=1))


def _claude(session: Session, url: str) -> Launch:
    trust = {str(session.project): {"hasTrustDialogAccepted": True}}
    settings = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [_KEY], "rejected": []},
        "projects": trust if session.trusted else {},
    }
    _configure(session.home / ".claude.json", settings)
    env = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": _KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    args = [session.prompt, "--model", session.model or "claude-sonnet-5"]
    args += ["--permission-mode", "default"]
    if session.approved:
        args += ["--allowedTools", "Bash,Read,Write,Edit,Agent"]
    return Launch(env, ["-p", *args], args)


def _codex(session: Session, url: str) -> Launch:
    settings = [
        f'model = "{session.model or "gpt-6.3-astra"}"',
        'model_provider = "mock"',
        'model_providers.mock.name = "mock"',
        f'model_providers.mock.base_url = "{url}/v1"',
        'model_providers.mock.env_key = "MOCK_KEY"',
        'model_providers.mock.wire_api = "responses"',
        "check_for_update_on_startup = false",
        "features.multi_agent_v2 = true",
    ]
    args = ["--sandbox", "danger-full-access"] if session.approved else []
    if session.trusted:
        settings.append(f'projects.{json.dumps(str(session.project))}.trust_level = "trusted"')
        args.append("--dangerously-bypass-hook-trust")
    _configure(session.home / ".codex/config.toml", "\n".join([*settings, ""]))
    args.append(session.prompt)
    return Launch({"MOCK_KEY": _KEY}, ["exec", "--skip-git-repo-check", *args], args)


def _gemini(session: Session, url: str) -> Launch:
    folder = session.home / ".gemini"
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    _configure(folder / "settings.json", settings)
    if session.trusted:
        _configure(folder / "trustedFolders.json", {str(session.project): "TRUST_FOLDER"})
    env = {"GEMINI_API_KEY": _KEY, "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_CLI_NO_RELAUNCH": "true"}
    args = ["--model", session.model or "gemini-2.5-pro"]
    if session.approved:
        args += ["--approval-mode", "yolo"]
    return Launch(env, [*args, "-p", session.prompt], [*args, "-i", session.prompt])


def _opencode(session: Session, url: str, *args: str) -> Launch:
    name = session.model or "mock-model"
    model = {
        "tool_call": True,
        "limit": {"context": 200_000, "output": 8000},
        "cost": {"input": 3, "output": 15, "cache_read": 0.3, "cache_write": 3.75},
    }
    provider = {
        "npm": OPENCODE_SDKS[session.api],
        "options": {"baseURL": f"{url}/v1", "apiKey": _KEY},
        "models": {name: model},
    }
    settings = {"model": f"mock/{name}", "autoupdate": False, "provider": {"mock": provider}}
    _configure(session.home / ".config/opencode/opencode.json", settings)
    env = {
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "npm_config_offline": "true",
    }
    return Launch(env, ["run", *args, session.prompt], [*args, "--prompt", session.prompt])


def _opencode2(session: Session, url: str) -> Launch:
    return _opencode(session, url, "--standalone")


@dataclass(frozen=True)
class Package:
    """One version of an npm package, installed under a name of its own."""

    prefix: str
    name: str
    version: str

    @property
    def folder(self) -> Path:
        """Where `install` puts it."""
        return HOSTS_DIR / self.prefix / "node_modules" / self.name

    def install(self, *needed: Path) -> None:
        """Install it from npm, unless it is there already with these files."""
        prefix, manifest = HOSTS_DIR / self.prefix, self.folder / "package.json"
        is_whole = all(path.exists() for path in (manifest, *needed))
        if is_whole and json.loads(manifest.read_bytes())["version"] == self.version:
            return
        prefix.mkdir(parents=True, exist_ok=True)
        options = [f"--prefix={prefix}", "--save-exact", "--no-audit", "--no-fund"]
        subprocess.run(["npm", "install", *options, f"{self.name}@{self.version}"], check=True)


# It has Cursor's hook runner, though no agent that can run without an account.
CURSOR_SDK = Package("cursor", "@cursor/sdk", "1.5.3")


@dataclass(frozen=True)
class Host:
    """One version of a host. Its `command` is also its name in `checkrein init --host`."""

    name: str
    command: str
    package: str
    version: str
    set_up: Callable[[Session, str], Launch]
    needs_new_node: bool = False

    @property
    def binary(self) -> Path:
        """Where `install` puts the host's command."""
        return HOSTS_DIR / self.name / "node_modules/.bin" / self.command

    def install(self) -> None:
        """Install the pinned version from npm, unless it is there already."""
        Package(self.name, self.package, self.version).install(self.binary)


HOSTS = {
    host.name: host
    for host in [
        Host("claude", "claude", "@anthropic-ai/claude-code", "2.1.358", _claude),
        Host("codex", "codex", "@openai/codex", "0.177.4", _codex),
        Host("gemini", "gemini", "@google/gemini-cli", "0.72.0", _gemini),
        Host("opencode", "opencode", "opencode-ai", "1.19.5", _opencode),
        Host("opencode2", "opencode", "@opencode/cli", "2.2.5", _opencode2),
    ]
}
# Those that the `host` fixture takes in turn. The others have a few tests each, to save time.
MAIN_HOSTS = ["claude", "codex", "gemini", "opencode", "opencode2"]
