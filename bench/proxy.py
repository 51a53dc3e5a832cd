"""Time the proxy on histories that grow turn by turn, beside nginx and any peer; then weigh it.

Run it from the repository's root, on Linux:
python3 -m bench.proxy [--runs 100000] [--peer "smg launch --port {port} --worker-urls {upstream}"]
"""

import argparse
import asyncio
import contextlib
import json
import multiprocessing
import os
import re
import shlex
import shutil
import socket
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.rig.script import Json

from .release import build

CONNECTIONS = 32
CONVERSATIONS = 10
# Each row of the table is of the requests up to this many kilobytes.
SIZES = [20, 100, 200, 400]
SETTINGS = '[budget]\nsteps = 1_000_000\ntokens = "100B"\ncost = "$100000"\n'
NGINX = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{ access_log off; client_max_body_size 8m; client_body_buffer_size 1m;
  upstream model {{ server {host}; keepalive 64; }}
  server {{ listen 127.0.0.1:{port}; location / {{
    proxy_pass http://model; proxy_http_version 1.1; proxy_set_header Connection ''; }} }} }}"""
NGINX_ARGS = "-e stderr -p . -c {port}.conf"
LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


def length_in(head: bytes) -> int:
    """Read the length of the body that follows a head."""
    return int(found[1]) if (found := LENGTH.search(head)) else 0


async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Answer each request of a connection with a call that reads another file."""
    with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
        while True:
            head = await reader.readuntil(b"\r\n\r\n")
            size = len(await reader.readexactly(length_in(head)))
            function = {"name": "read", "arguments": json.dumps({"path": f"src/part_{size}.rs"})}
            call = {"id": f"call_{size}", "type": "function", "function": function}
            message = {"role": "assistant", "tool_calls": [call]}
            completion = {
                "id": "chatcmpl-1",
                "object": "chat.completion",
                "created": 1,
                "model": "gpt-4o-mini",
                "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}],
                "usage": {"prompt_tokens": size // 4, "completion_tokens": 20},
            }
            models = {"object": "list", "data": [{"id": "gpt-4o-mini", "object": "model"}]}
            body = json.dumps(models if head.startswith(b"GET") else completion).encode()
            status = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n"
            writer.write(status + b"content-length: %d\r\n\r\n%b" % (len(body), body))


def model(listener: socket.socket) -> None:
    """Be the upstream, until ended."""

    async def serve() -> None:
        await (await asyncio.start_server(answer, sock=listener, limit=1 << 20)).serve_forever()

    asyncio.run(serve())


class Client:
    """One connection."""

    def __init__(self, port: int) -> None:
        """Connect to a port on loopback."""
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.reader = self.socket.makefile("rb")

    def ask(self, run: str, body: bytes) -> tuple[Json, float]:
        """Return the model's message, and the microseconds that it took."""
        request = (
            "POST /v1/chat/completions HTTP/1.1\r\nhost: bench\r\nauthorization: Bearer dummy\r\n"
            f"content-type: application/json\r\nx-checkrein-run: {run}\r\n"
            f"content-length: {len(body)}\r\n\r\n"
        ).encode() + body
        began = time.perf_counter()
        self.socket.sendall(request)
        head = b"\n".join(iter(lambda: self.reader.readline().strip(), b""))
        reply = self.reader.read(length_in(head))
        took = (time.perf_counter() - began) * 1e6
        if b"tool_calls" not in reply:
            raise ConnectionError(f"not the upstream's answer: {reply[:300]!r}")
        return json.loads(reply)["choices"][0]["message"], took


def request(messages: list[Json]) -> bytes:
    """Write the body of a request."""
    return json.dumps({"model": "gpt-4o-mini", "max_tokens": 256, "messages": messages}).encode()


def conversation(port: int, run: str, kilobytes: int = SIZES[-1]) -> Iterator[tuple[int, float]]:
    """Work as an agent does. Yields each request's row of the table, and its time."""
    client, messages = Client(port), [{"role": "user", "content": f"Mend the parser of {run}."}]
    while len(body := request(messages)) < kilobytes * 1000:
        message, took = client.ask(run, body)
        yield next(size for size in SIZES if len(body) < size * 1000), took
        call = message["tool_calls"][0]["id"]
        word = call.translate(str.maketrans("0123456789", "ghijklmnop"))
        text = "".join(f'{n}\tlet {word}_{n} = row.get("key_{n}")?;\n' for n in range(50))
        messages += [message, {"role": "tool", "tool_call_id": call, "content": text}]


@contextlib.contextmanager
def gateway(command: str, upstream: int, scratch: Path) -> Iterator[tuple[int, int]]:
    """Start a gateway, and wait until it forwards. Yields its port and its process id."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    host = f"127.0.0.1:{upstream}"
    (scratch / f"{port}.conf").write_text(NGINX.format(port=port, host=host))
    words = shlex.split(command.format(port=port, upstream=f"http://{host}"))
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(scratch),
        "CHECKREIN_HOME": str(scratch / "state"),
    }
    with subprocess.Popen(words, cwd=scratch, env=env, stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(ConnectionError):
                    Client(port).ask("ready", request([{"role": "user", "content": "Ready?"}]))
                    break
                time.sleep(0.2)
            yield port, process.pid
        finally:
            process.terminate()


def megabytes(pid: int, field: str) -> float:
    """Read a figure of a process's memory."""
    fields = dict(
        line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    )
    return int(fields[field].split()[0]) / 1024


@contextlib.contextmanager
def started(binary: Path, peers: dict[str, str]) -> Iterator[tuple[dict[str, int], dict[str, int]]]:
    """Start the upstream and the gateways. Yields their ports and their process ids, by name."""
    ours = f"{shlex.quote(str(binary))} proxy --listen {{port}} --upstream {{upstream}}"
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (scratch / "checkrein.toml").write_text(SETTINGS)
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        upstream = multiprocessing.Process(target=model, args=[listener], daemon=True)
        upstream.start()
        stack.callback(upstream.terminate)
        ports, pids = {"direct": listener.getsockname()[1]}, {}
        for name, command in {"checkrein": ours, **peers}.items():
            running = gateway(command, ports["direct"], scratch)
            ports[name], pids[name] = stack.enter_context(running)
        yield ports, pids


def medians(ports: dict[str, int], kilobytes: int) -> dict[tuple[str, int], float]:
    """Return the microseconds of a request, by its gateway and the size of its history."""
    times: dict[tuple[str, int], list[float]] = defaultdict(list)
    for number in range(CONVERSATIONS):
        for name, port in ports.items():
            for size, took in conversation(port, f"run-{number}", kilobytes):
                times[name, size].append(took)
    return {cell: statistics.median(all_times) for cell, all_times in times.items()}


def compare(ports: dict[str, int]) -> None:
    """Print the median time that each gateway adds, by the size of the history."""
    median = medians(ports, SIZES[-1])
    print("| added µs |", " | ".join(f"to {size} KB" for size in SIZES), "|")
    for name in list(ports)[1:]:
        added = (f"{median[name, size] - median['direct', size]:,.0f}" for size in SIZES)
        print(f"| {name} |", " | ".join(added), "|")


def weigh(port: int, pid: int, runs: int) -> None:
    """Print the proxy's memory under many long conversations at once, and over many runs."""

    def begin(numbers: range) -> None:
        client = Client(port)
        for number in numbers:
            client.ask(f"short-{number}", request([{"role": "user", "content": f"Task {number}"}]))

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(pool.map(lambda n: list(conversation(port, f"long-{n}")), range(CONNECTIONS)))
        print(f"at most {megabytes(pid, 'VmHWM'):.0f} MB with {CONNECTIONS} conversations at once")
        for first in range(0, runs, batch := runs // 5):
            shares = (range(first + n, first + batch, CONNECTIONS) for n in range(CONNECTIONS))
            list(pool.map(begin, shares))
            print(f"{megabytes(pid, 'VmRSS'):.0f} MB after {first + batch:,} runs", flush=True)


def crowd(port: int, pid: int, count: int) -> None:
    """Print the time of a request and the memory, as nameless conversations on one key add up."""
    client = Client(port)
    talks: list[list[Json]] = []

    def turn(messages: list[Json]) -> float:
        message, took = client.ask("", request(messages))
        call = message["tool_calls"][0]["id"]
        messages += [message, {"role": "tool", "tool_call_id": call, "content": f"Found {took}."}]
        return took

    for first in range(0, count, batch := count // 5):
        talks += [[{"role": "user", "content": f"Parcel {first + n}?"}] for n in range(batch)]
        opening = statistics.median(map(turn, talks[first:]))
        later = statistics.median(map(turn, talks[:: len(talks) // batch]))
        print(
            f"{len(talks):,} live conversations: {opening:.0f} µs to begin one,",
            f"{later:.0f} µs to go on, {megabytes(pid, 'VmHWM'):.0f} MB at most",
        )


def main() -> None:
    """Start the upstream and the gateways, and measure."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100_000, help="how many runs to weigh it over")
    parser.add_argument("--peer", action="append", default=[], help="has {port} and {upstream}")
    args = parser.parse_args()
    peers = {Path(shlex.split(command)[0]).name: command for command in args.peer}
    if shutil.which("nginx"):
        peers["nginx"] = f"nginx {NGINX_ARGS}"
    with started(build(), peers) as (ports, pids):
        compare(ports)
        weigh(ports["checkrein"], pids["checkrein"], args.runs)
    with started(build(), {}) as (ports, pids):
        crowd(ports["checkrein"], pids["checkrein"], args.runs // 10)


if __name__ == "__main__":
    main()
