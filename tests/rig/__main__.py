"""Run real hosts against a scripted model, with no account and no network."""

import argparse
import json
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from .driver import drive
from .hosts import CURSOR_SDK, HOSTS, OPENCODE_SDKS
from .player import Player
from .script import load_script
from .server import serve
from .session import Session

_SCRIPT_HELP = "a path, or a name in tests/rig/scripts"


def _absolute(path: str) -> Path:
    return Path(path).resolve()


def _install() -> None:
    for host in HOSTS.values():
        host.install()
    CURSOR_SDK.install()


def _model(script: str, project: Path, log: Path | None, port: int) -> None:
    with serve(Player(load_script(script), project, log), port) as url:
        print(url, flush=True)
        signal.pause()


def _drive(options: argparse.Namespace, host_args: list[str]) -> None:
    with tempfile.TemporaryDirectory(prefix="rig-") as scratch:
        given: dict[str, Any] = {
            "script": load_script(options.script),
            "out": options.out or Path(scratch),
            "env": dict(pair.split("=", 1) for pair in options.env),
            "args": host_args,
        }
        result = drive(Session(**vars(options) | given))
    print(json.dumps(result.summary(), indent=1))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python3 -m tests.rig", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("install", help="install the pinned hosts in $HOSTS_DIR or .tools/hosts")

    add = commands.add_parser("model", help="serve the model on loopback, and print its URL")
    add.add_argument("script", help=_SCRIPT_HELP)
    add.add_argument(
        "--project", type=_absolute, default=".", help="the root of the script's paths"
    )
    add.add_argument("--log", type=Path, help="append every exchange to this file")
    add.add_argument("--port", type=int, default=0)

    option = commands.add_parser(
        "drive", help="run a host in a project", epilog="Arguments after -- go to the host."
    ).add_argument
    option("host", choices=HOSTS)
    option("project", type=_absolute)
    option("script", help=_SCRIPT_HELP)
    option("--out", type=_absolute, help="keep HOME, requests.jsonl and the output in this folder")
    option("--tui", action="store_true", help="start the interactive UI on this terminal")
    option("--env", action="append", default=[], metavar="NAME=VALUE")
    option("--path", action="append", default=[], type=_absolute, help="add a folder to PATH")
    option("--home-files", type=_absolute, help="copy this folder into the scratch HOME")
    option("--model")
    option("--api", choices=OPENCODE_SDKS, default=Session.api, help="for opencode only")
    option("--untrusted", dest="trusted", action="store_false", help="skip the trust steps")
    option("--no-approve", dest="approved", action="store_false", help="pre-approve no tool")
    option("--timeout", type=float, default=Session.timeout, metavar="SECONDS")
    return parser


def _main(argv: list[str]) -> None:
    split = argv.index("--") if "--" in argv else len(argv)
    parser = _parser()
    options = parser.parse_args(argv[:split])
    try:
        match vars(options).pop("command"):
            case "install":
                _install()
            case "model":
                _model(**vars(options))
            case _:
                _drive(options, argv[split + 1 :])
    except (OSError, ValueError) as error:
        parser.error(str(error))


with suppress(KeyboardInterrupt):
    _main(sys.argv[1:])
