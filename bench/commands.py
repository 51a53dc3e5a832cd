"""The parts of `python3 -m bench` that time a command from its start to its end."""

import json
from collections.abc import Iterator
from functools import partial

from .audit import write_logs
from .lint import write_agents
from .scratch import Site, reading
from .table import Row

FINDINGS = (0, 1)
RULES = "docs/agent-rules.md"
HABITS = ["small functions", "plain names", "early returns", "slices", "enums", "tests", "brevity"]
INSTRUCTIONS = [
    "- Never edit `vendor/lib{n}/`.",
    "- Always run `cargo test --test t{n}` before you finish.",
    "- Ask before you run `terraform apply plan{n}`.",
    *(f"- Prefer {what} in module {{n}}, as the team does." for what in HABITS),
]


def run(site: Site) -> Iterator[Row]:
    """Supervise a command that makes no model call. The proxy's part has the cost of those."""
    count = 10 * site.scale
    command = ["sh", "-c", "/bin/true; " * count]
    peers = {"timeout": site.peer("timeout", *command)}
    yield site.row("`run`", f"{count} processes", ["run", "--", *command], ("bare", command), peers)


def audit(site: Site) -> Iterator[Row]:
    """Replay a host's logs."""
    logs, cases = site.scratch / "logs", site.scratch / "cases.jsonl"
    write_logs(logs, megabytes := 20 * site.scale)
    row = partial(site.row, size=f"{megabytes} MB of logs", floor=reading(logs))
    peers = {"ccusage": site.peer("ccusage")}
    yield row("`audit`", args=["audit", "--format=json"], peers=peers, statuses=FINDINGS)
    yield row("`audit --html`", args=["audit", "--html=report.html"], statuses=FINDINGS)
    yield row("`spend`", args=["spend", "--format=json"], peers=peers)
    yield row("`calibrate`", args=["calibrate"])
    yield row("`cases export`", args=["cases", "export", logs, "--out", cases])

    # The logs' own cases differ in length from one size to the next.
    pages = [*range(40), *[40] * 10]
    steps = [{"tool": "read", "args": {"page": n}, "result": "row " * n} for n in pages]
    (site.project / "stuck.jsonl").write_text(json.dumps({"task": "Read on", "steps": steps}))
    site.run([site.binary, "cases", "export", "stuck.jsonl", "--out", cases])
    first = json.loads(cases.read_text())
    copies = [json.dumps(first | {"id": f"case-{n}"}) for n in range(20 * site.scale)]
    cases.write_text("\n".join(copies))
    size = f"{len(copies)} cases"
    yield site.row("`cases replay`", size, ["cases", "replay", cases], reading(cases))


def ledger(site: Site) -> Iterator[Row]:
    """Read the runs that hooks have recorded."""
    site.write_rules(30)
    runs, steps = 50 * site.scale, 100 * site.scale
    for length in [2] * (runs - 1) + [steps]:
        chat = site.chat()
        for _ in range(length):
            site.step(chat)
    records = list((site.scratch / "state").rglob("*.jsonl"))
    longest = reading(max(records, key=lambda record: record.stat().st_size))
    row = partial(site.row, size=f"{runs} runs", floor=reading(site.scratch / "state/sessions"))
    yield row("`runs`", args=["runs", "--format=json"])
    yield row("`rules review`", args=["rules", "review"])
    yield site.row("`approve`, to list", f"{runs} runs", ["approve"])
    yield site.row("`show`", f"{steps:,} steps", ["show"], longest)
    yield site.row("`check`, a run", f"{steps:,} steps", ["check"], longest, statuses=FINDINGS)


def check(site: Site) -> Iterator[Row]:
    """Score a change to a repository."""
    site.write_rules(30)
    files = [site.project / f"src/part_{n}.rs" for n in range(30 * site.scale)]
    files[0].parent.mkdir()
    for file in files:
        file.write_text("".join(f"let {file.stem}_{n} = read({n})?;\n" for n in range(200)))
    site.run(["git", "add", "."])
    site.run(
        ["git", "-c", "user.name=b", "-c", "user.email=b@example.com", "commit", "-m", "Begin"]
    )
    for file in files:
        file.write_text(file.read_text().replace("read(1", "load(1"))
    floor = "`git diff`", ["git", "diff", "HEAD"]
    yield site.row("`check`, a diff", f"{len(files)} files", ["check", "--base=HEAD"], floor)


def rules(site: Site) -> Iterator[Row]:
    """Look after the rules."""
    site.write_rules(count := 30 * site.scale)
    row = partial(site.row, size=f"{count} rules", floor=reading(site.project / RULES))
    yield row("`rules lock`", args=["rules", "lock"])
    yield row("`rules test`", args=["rules", "test"])
    yield row("`rules override --list`", args=["rules", "override", "--list"])
    yield row("`trust --revoke`", args=["trust", "--revoke"])

    (site.project / RULES).unlink()
    lines = [line.format(n=n) for n in range(4 * site.scale) for line in INSTRUCTIONS]
    (site.project / "AGENTS.md").write_text("\n".join(lines))
    args = ["rules", "import", "--dry-run"]
    yield site.row(
        "`rules import`", f"{len(lines):,} lines", args, reading(site.project / "AGENTS.md")
    )


def lint(site: Site) -> Iterator[Row]:
    """Lint agent files."""
    site.project = site.scratch / "agents"
    site.project.mkdir()
    write_agents(site.project, count := 20 * site.scale)
    args, peers = ["lint", "--format=json", "."], {"agnix": site.peer("agnix")}
    yield site.row(
        "`lint`", f"{count} agent files", args, reading(site.project), peers, statuses=FINDINGS
    )


def install(site: Site) -> Iterator[Row]:
    """Put the hooks in a host's settings, prove them, and take them out."""
    allowed = [f"Bash(make target{n})" for n in range(50 * site.scale)]
    (site.project / ".claude").mkdir()
    for name in ("settings.json", "settings.local.json"):
        settings = json.dumps({"permissions": {"allow": allowed}}, indent=2)
        (site.project / ".claude" / name).write_text(settings)
    init, uninstall = ["init", "--host=claude"], ["uninstall", "--host=claude"]
    row = partial(site.row, size=f"{len(allowed)} settings")
    yield row("`init`", args=init, before=lambda: site.run([site.binary, *uninstall]))
    yield row("`doctor`", args=["doctor"])
    yield row("`uninstall`", args=uninstall, before=lambda: site.run([site.binary, *init]))


def manual(site: Site) -> Iterator[Row]:
    """Print what has no input, and so only one size."""
    if site.scale == 1:
        for args in (["schema"], ["completions", "bash"], ["man"]):
            yield site.row(f"`{args[0]}`", "", args)
