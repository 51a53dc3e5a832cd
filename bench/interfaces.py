"""The parts of `python3 -m bench` that time one step of an agent, through each interface."""

import functools
import json
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from tests.rig.hosts import ROOT

from . import proxy as gateways
from .release import artifact
from .scratch import Command, Site
from .table import Figure, Row

HOOK_ROUNDS = 100
LEDGERS = ("memory", "disk")
TESTS_PYTHON = ROOT / ".tools/venv/bin/python"


def hook(site: Site) -> Iterator[Row]:
    """Time the whole process, some way into a run."""
    steps, rules = 100 * site.scale, 30 * site.scale
    site.write_rules(rules)
    chat = site.chat()
    for _ in range(steps):
        site.step(chat)
    others = {"`true`": ["/bin/true"]} | ({"nah": nah} if (nah := site.peer("nah")) else {})
    times = defaultdict(list)
    for _ in range(HOOK_ROUNDS):
        for name, command in others.items():
            times[name].append(site.time(command, chat.before(site.command())))
        for side, taken in zip(["before", "after"], site.step(chat), strict=True):
            times[side].append(taken)

    found = {
        name: Figure(median(times[name]), site.megabytes(command, chat.before("ls")))
        for name, command in others.items()
    }
    size, floor = f"step {steps:,}, {rules} rules", ("`true`", found["`true`"])
    for side, payload in zip(["before", "after"], site.payloads(chat), strict=True):
        ours = Figure(median(times[side]), site.megabytes(site.hook, payload))
        peers = {"nah": found.get("nah")} if side == "before" else {}
        yield Row(f"`hook`, {side} a call", size, ours, floor, peers)


def proxy(site: Site) -> Iterator[Row]:
    """Time a request's round trip, as its conversation grows."""
    kilobytes, peers = 20 * site.scale, {name: site.peer(name) for name in ("nginx", "smg")}
    commands = {name: shlex.join(command) for name, command in peers.items() if command}
    with gateways.started(site.binary, commands) as (ports, pids):
        micros = gateways.medians(ports, kilobytes)
        peaks = {name: gateways.megabytes(pid, "VmHWM") for name, pid in pids.items()}
    found = {name: Figure(micros[name, kilobytes] / 1e6, peaks.get(name)) for name in ports}
    theirs = {name: found.get(name) for name in peers}
    size = f"history to {kilobytes} KB"
    yield Row("`proxy`, a request", size, found["checkrein"], ("direct", found["direct"]), theirs)


def printed(site: Site, command: Command, **env: str) -> tuple[str, float]:
    """Run another benchmark, and return what it prints and its peak memory."""
    done = subprocess.run(
        ["/usr/bin/time", "--format=%M", *command],
        cwd=site.project,
        env=site.env | env,
        capture_output=True,
        text=True,
    )
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout, int(done.stderr.split()[-1]) / 1000


def rust(site: Site) -> Iterator[Row]:
    """Time a step from Rust. That benchmark takes both its sizes in one run."""
    if site.scale == 1:
        program = artifact("step", "--package=checkrein", "--bench=step")
        for ledger in LEDGERS:
            text, peak = printed(site, [program, f"all tools, {ledger}"])
            for size, micros in zip(["at first", "step 100,000"], text.split()[-2:], strict=True):
                yield Row(f"Rust, a step, {ledger}", size, Figure(float(micros) / 1e6, peak))


def steps(site: Site, language: str, command: Command, **env: str) -> Iterator[Row]:
    """Time a step with a binding's benchmark, which prints the microseconds of both as JSON."""
    count = 10_000 * site.scale
    for ledger in LEDGERS:
        text, peak = printed(site, [*command, str(count), ledger], **env)
        bare, guarded = (micros / 1e6 for micros in json.loads(text))
        floor = "unguarded", Figure(bare)
        yield Row(f"{language}, a step, {ledger}", f"step {count:,}", Figure(guarded, peak), floor)


def python(site: Site) -> Iterator[Row]:
    """Time a step from Python, alone and in LangChain."""
    package = site.scratch / "python/checkrein"
    shutil.copytree(
        ROOT / "bindings/python/checkrein", package, ignore=shutil.ignore_patterns("*.so")
    )
    shutil.copy(artifact("_native", "--package=checkrein-python"), package / "_native.abi3.so")
    interpreter = TESTS_PYTHON if TESTS_PYTHON.exists() else Path(sys.executable)
    path = f"{package.parent}:{ROOT}"
    yield from steps(site, "Python", [interpreter, "-m", "bench.python_step"], PYTHONPATH=path)

    turns = 5 * site.scale
    has = "import importlib.util as it; print(it.find_spec('langchain') is not None)"
    if printed(site, [interpreter, "-c", has])[0].strip() == "False":
        print("LangChain is missing, and so is its row: scripts/setup installs it", file=sys.stderr)
        return
    code = f"import json, bench.binding as it; print(json.dumps(it.beside_langchain({turns})))"
    text, peak = printed(site, [interpreter, "-c", code], PYTHONPATH=path)
    bare, theirs, ours = (micros / 1e6 for micros in json.loads(text).values())
    floor, peers = ("unguarded", Figure(bare)), {"its own limits": Figure(theirs)}
    yield Row("LangChain, a step", f"{turns} steps", Figure(ours, peak), floor, peers)


@functools.cache
def built_node() -> str:
    """Build the addon, and return the path of Node."""
    program = shutil.which("node") or sys.exit("node is missing: install it, or name other parts")
    subprocess.run([program, ROOT / "bindings/node/build.mjs"], check=True)
    return program


def node(site: Site) -> Iterator[Row]:
    """Time a step from Node."""
    return steps(site, "Node", [built_node(), ROOT / "bench/binding.mjs"])
