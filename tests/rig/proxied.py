"""`checkrein proxy` in front of the scripted model."""

import json
import re
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from .player import Player
from .script import Json
from .server import serve


@contextmanager
def proxied(
    placed: Callable[..., list[str]],
    script: Json,
    *options: str,
    ledger: str,
    log: list[str] | None = None,
) -> Iterator[str]:
    """Serve the proxy by the command line that `placed` makes, and yield its URL."""
    with serve(Player(script)) as upstream:
        proxy = ("checkrein", "proxy", "--listen", "127.0.0.1:0", "--upstream", upstream, *options)
        command = placed("env", f"CHECKREIN_LEDGER={ledger}", *proxy)
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            lines = process.stderr or iter(())
            try:
                urls = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in lines)
                yield next(url[0] for url in urls if url)
            finally:
                process.terminate()
                (log if log is not None else []).extend(lines)


def ask(url: str, messages: list[Json], query: str = "", **headers: str) -> Json:
    """Ask for a chat completion, and return the answer or the error."""
    tools = [{"type": "function", "function": {"name": "bash"}}]
    body = json.dumps({"model": "mock", "max_tokens": 200, "tools": tools, "messages": messages})
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    try:
        reply = urlopen(Request(f"{url}/v1/chat/completions{query}", body.encode(), headers))
    except HTTPError as error:
        reply = error
    with reply:
        answer: Json = json.load(reply)
    return answer
