"""Types into a host's interactive UI, on a terminal of its own."""

import os
import pty
import select
import subprocess
import termios
import time
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from .session import Session

# A UI that is at work draws its spinner more often than this.
_IDLE_SECONDS = 4
_CURSOR_QUERY, _CURSOR_ANSWER = b"\x1b[6n", b"\x1b[1;1R"


def converse(session: Session, command: Sequence[str | Path], env: dict[str, str]) -> int | None:
    """Type each line once the UI is idle. Return 0 if it is idle after the last, in time."""
    keyboard, screen = pty.openpty()
    termios.tcsetwinsize(screen, (60, 200))
    deadline = time.monotonic() + session.timeout
    cwd = session.project / session.folder
    host = subprocess.Popen(command, cwd=cwd, env=env, stdin=screen, stdout=screen, stderr=screen)
    try:
        with (session.out / "stdout").open("wb") as output:
            select.select([keyboard], [], [], session.timeout)
            for line in session.typed:
                _await_idle(keyboard, output, deadline)
                os.write(keyboard, line.encode())
                time.sleep(1)  # A return that comes at once is taken for part of a paste.
                os.write(keyboard, b"\r")
            return 0 if _await_idle(keyboard, output, deadline) else None
    finally:
        host.kill()


def _await_idle(terminal: int, output: BinaryIO, deadline: float) -> bool:
    while time.monotonic() < deadline:
        if not select.select([terminal], [], [], _IDLE_SECONDS)[0]:
            return True
        drawn = os.read(terminal, 65536)
        output.write(drawn)
        if _CURSOR_QUERY in drawn:
            os.write(terminal, _CURSOR_ANSWER)
    return False
