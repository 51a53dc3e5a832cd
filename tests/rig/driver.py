"""Runs a host and the scripted model in network and process namespaces of their own.

The host can reach nothing but the model, and every daemon that it leaves ends with the session.
`drive` starts this module again inside the namespaces; the two pass pickles in the out folder.
"""

import os
import pickle
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from .hosts import HOSTS, NEW_NODE, ROOT, Launch
from .player import Player
from .server import serve
from .session import Result, Session
from .terminal import converse

SYSTEM_PATH = "/usr/bin:/bin"
_SESSION, _RESULT = "session.pickle", "result.pickle"
_NEXT = re.compile(r"checkrein extend .* && .*")


def drive(session: Session) -> Result:
    """Run a session to its end, keeping its files in `session.out`."""
    binary = HOSTS[session.host].binary
    if not binary.exists():
        raise FileNotFoundError(f"{binary} is missing: run `python3 -m tests.rig install`")
    session.home.mkdir(parents=True)
    (session.out / _SESSION).write_bytes(pickle.dumps(session))
    isolate(__name__, session.out)
    result: Result = pickle.loads((session.out / _RESULT).read_bytes())
    return result


def isolate(module: str, out: Path, env: dict[str, str] | None = None) -> None:
    """Run a module on `out` in new namespaces. It has to call `raise_loopback` first."""
    user = [] if os.geteuid() == 0 else ["--map-root-user"]
    unshare = ["unshare", *user, "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if subprocess.call([*unshare, sys.executable, "-m", module, out], cwd=ROOT, env=env) != 0:
        raise OSError(
            "the host did not run: see the error above. If it is from unshare, "
            "run as root or allow unprivileged user namespaces"
        )


def raise_loopback() -> None:
    """Bring the only network up, or exit if this is not inside the namespaces."""
    routes = Path("/proc/self/net/route").read_text().splitlines()[1:]
    if os.getpid() != 1 or routes:
        sys.exit("refusing to run a host outside namespaces of its own")
    ip = shutil.which("ip") or shutil.which("ip", path="/usr/sbin:/sbin") or "ip"
    subprocess.run([ip, "link", "set", "lo", "up"], check=True)


def _environment(session: Session, launch: Launch) -> dict[str, str]:
    # The real Python's folder: a virtual environment's has a checkrein of its own.
    node = NEW_NODE / "node" if HOSTS[session.host].needs_new_node else shutil.which("node")
    programs = (node, Path(sys.executable).resolve())
    runtimes = [Path(found).parent for found in programs if found]
    return {
        "HOME": str(session.home),
        "TMPDIR": str(session.out / "tmp"),
        "PATH": ":".join(map(str, [*session.path, *runtimes, SYSTEM_PATH])),
        "PWD": str(session.project / session.folder),
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        **({"TERM": "xterm-256color"} if session.tui else {"TERM": "dumb", "NO_COLOR": "1"}),
        **launch.env,
        **session.env,
    }


def _run_host(session: Session, url: str) -> int | None:
    host = HOSTS[session.host]
    launch = host.set_up(session, url)
    headless = not session.tui
    arguments = launch.headless if headless else launch.interactive
    command: list[str | Path] = [*session.under, host.binary, *arguments, *session.args]
    with (session.out / "stdout").open("w") as stdout, (session.out / "stderr").open("w") as stderr:
        if session.typed:
            return converse(session, command, _environment(session, launch))
        call = partial(
            subprocess.call,
            cwd=session.project / session.folder,
            env=_environment(session, launch),
            stdin=subprocess.DEVNULL if headless else None,
            stdout=stdout if headless else None,
            stderr=stderr if headless else None,
            start_new_session=headless,
            timeout=session.timeout,
        )
        try:
            exit_code = call(command)
            if line := session.resumed and _NEXT.search((session.out / "stderr").read_text()):
                stderr.seek(0, os.SEEK_END)  # A hook may have added to the file.
                return call(["sh", "-c", f'PATH="$PATH:$0"; {line[0]}', host.binary.parent])
        except subprocess.TimeoutExpired:
            return None
        return exit_code


def _run_isolated(out: Path) -> None:
    raise_loopback()
    session: Session = pickle.loads((out / _SESSION).read_bytes())
    (out / "tmp").mkdir()
    if session.home_files:
        shutil.copytree(session.home_files, session.home, symlinks=True, dirs_exist_ok=True)
    player = Player(session.script, session.project, out / "requests.jsonl")
    with serve(player) as url:
        exit_code = _run_host(session, url)
    output, stderr = ((out / name).read_text(errors="replace") for name in ("stdout", "stderr"))
    result = Result(exit_code, output, stderr, out, list(player.exchanges))
    (out / _RESULT).write_bytes(pickle.dumps(result))


if __name__ == "__main__":
    _run_isolated(Path(sys.argv[1]))
