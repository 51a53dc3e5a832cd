"""The pinned hosts: how each is installed, pointed at the scripted model and started."""

import json
import os
import platform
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
_KILO = f"@kilocode/cli-linux-{'arm64' if platform.machine() == 'aarch64' else 'x64'}"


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


def _copilot(session: Session, url: str) -> Launch:
    trust = [str(session.project)] if session.trusted else []
    _configure(session.home / ".copilot/config.json", {"trustedFolders": trust})
    env = {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_PROVIDER_API_KEY": _KEY,
        "COPILOT_MODEL": session.model or "gpt-4.1",
    }
    args = ["--allow-all-tools"] if session.approved else []
    return Launch(env, [*args, "-p", session.prompt], [*args, "-i", session.prompt])


def _qwen(session: Session, url: str) -> Launch:
    settings = {
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    _configure(session.home / ".qwen/settings.json", settings)
    model = session.model or "gpt-4.1"
    env = {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": _KEY, "OPENAI_MODEL": model}
    # It stops reading when a shell exits, and so can lose the output of a quick command.
    linger = session.home / "linger.sh"
    linger.write_text("trap 'sleep 0.1' EXIT\n")
    env["BASH_ENV"] = str(linger)
    args = ["--auth-type", "openai", *(["--yolo"] if session.approved else [])]
    return Launch(env, [*args, "-p", session.prompt], [*args, "-i", session.prompt])


def _droid(session: Session, url: str) -> Launch:
    model = {
        "id": "custom:mock",
        "model": session.model or "gpt-4.1",
        "baseUrl": f"{url}/v1",
        "apiKey": _KEY,
        "provider": "generic-chat-completion-api",
    }
    _configure(session.home / ".factory/settings.json", {"customModels": [model]})
    args = ["-m", model["id"], *(["--auto", "high"] if session.approved else []), session.prompt]
    return Launch({}, ["exec", *args], [session.prompt])


def _opencode(session: Session, url: str, *args: str, program: str = "opencode") -> Launch:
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
    _configure(session.home / f".config/{program}/{program}.json", settings)
    features = ["MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD"]
    env = {f"{program.upper()}_DISABLE_{feature}": "1" for feature in features}
    env["npm_config_offline"] = "true"
    return Launch(env, ["run", *args, session.prompt], [*args, "--prompt", session.prompt])


def _opencode2(session: Session, url: str) -> Launch:
    return _opencode(session, url, "--standalone")


def _kilo(session: Session, url: str) -> Launch:
    return _opencode(session, url, program="kilo")


def _pi(session: Session, url: str) -> Launch:
    name, folder = session.model or "mock-model", session.home / ".pi/agent"
    cost = {"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 3.75}
    model = {"id": name, "contextWindow": 200_000, "cost": cost}
    provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": _KEY}
    _configure(folder / "models.json", {"providers": {"mock": provider | {"models": [model]}}})
    args = ["--provider", "mock", "--model", name, *(["--approve"] if session.trusted else [])]
    return Launch({"PI_OFFLINE": "1"}, [*args, "-p", session.prompt], [*args, session.prompt])


def _cline(session: Session, url: str) -> Launch:
    name = "openai-compatible"
    model = session.model or "claude-sonnet-5"
    settings = {"provider": name, "apiKey": _KEY, "model": model, "baseUrl": f"{url}/v1"}
    entry = {"settings": settings, "updatedAt": "2027-01-01T00:00:00.000Z"}
    providers = {"version": 1, "lastUsedProvider": name, "providers": {name: entry}}
    _configure(session.home / ".cline/data/settings/providers.json", providers)
    env = {"CLINE_SESSION_BACKEND_MODE": "local", "CLINE_NO_AUTO_UPDATE": "1"}
    env["CLINE_DISABLE_CLINE_PASS_NOTICE"] = "1"
    # Its default is yolo mode, which has no subagents and ends with a call.
    args = [*(["--act", "--auto-approve", "true"] if session.approved else []), session.prompt]
    return Launch(env, args, ["--tui", *args])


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
    # Where its command is under node_modules, if the package does not declare it.
    folder: str = ".bin"

    @property
    def binary(self) -> Path:
        """Where `install` puts the host's command."""
        return HOSTS_DIR / self.name / "node_modules" / self.folder / self.command

    def install(self) -> None:
        """Install the pinned version from npm, unless it is there already."""
        Package(self.name, self.package, self.version).install(self.binary)


HOSTS = {
    host.name: host
    for host in [
        Host("claude", "claude", "@anthropic-ai/claude-code", "2.1.358", _claude),
        Host("codex", "codex", "@openai/codex", "0.177.4", _codex),
        Host("gemini", "gemini", "@google/gemini-cli", "0.72.0", _gemini),
        Host("copilot", "copilot", "@github/copilot", "1.0.102", _copilot),
        Host("qwen", "qwen", "@qwen-code/qwen-code", "0.24.4", _qwen, needs_new_node=True),
        Host("droid", "droid", "droid", "0.215.0", _droid),
        Host("opencode", "opencode", "opencode-ai", "1.19.5", _opencode),
        Host("opencode2", "opencode", "@opencode/cli", "2.2.5", _opencode2),
        Host("pi", "pi", "@earendil-works/pi-coding-agent", "1.11.0", _pi, needs_new_node=True),
        Host("cline", "cline", "cline", "3.0.76", _cline, needs_new_node=True),
        Host("kilo", "kilo", _KILO, "7.7.9", _kilo, folder=f"{_KILO}/bin"),
    ]
}
# Those that the `host` fixture takes in turn. The others have a few tests each, to save time.
MAIN_HOSTS = ["claude", "codex", "gemini", "opencode", "opencode2"]
