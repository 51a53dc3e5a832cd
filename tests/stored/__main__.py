"""Writes the set of the built checkrein's version: `python3 -m tests.stored`."""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.cli.ruled import decide, rule
from tests.rig.hosts import ROOT
from tests.rig.payloads import Chat
from tests.rig.postgres import Postgres, programs
from tests.rig.proxied import ask, proxied
from tests.rig.script import Json

from .site import SETS, Site

SETTINGS = '[budget]\nsteps = 12\ntime = "876000h"\n\n[prices.mock]\ninput = 2\noutput = 10\n'
RULES = (
    rule("deploys", "approval", 'runs("deploy")')
    + rule("frozen", "forbidden", 'writes("a", "b")')
    + rule("own", "definition_of_done", 'command("echo own check; false")')
)
# Taking the hooks out would not give these bytes back, so `init` makes a note of them.
HOST_SETTINGS = '{ "hooks": {"Stop": []} }'
YEAR_2100 = b"4102444800000"


def set_up(site: Site) -> None:
    """Install checkrein, and have a person trust, lock and override the rules."""
    site.write("checkrein.toml", SETTINGS)
    site.write("docs/agent-rules.md", RULES)
    site.write(".claude/settings.json", HOST_SETTINGS)
    site.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", "../home/key")
    site.write("docs/allowed_signers", f"ann@example.com {(site.home / 'key.pub').read_text()}")
    site.commit()
    site.checkrein("init", "--host", "claude")
    site.checkrein("trust")
    site.checkrein("rules", "lock")
    terms = ("--paths", "a", "--reason", "a hotfix", "--expires", "36500d", "--key", "../home/key")
    site.checkrein("rules", "override", "frozen", *terms)


def make_runs(site: Site, ledger: str) -> None:
    """Record a stuck run, then an open one with most kinds of event, and one through the proxy."""
    chat = Chat(site.root, site.home)
    chat.id = "stored"

    def send(payload: Json) -> None:
        hook = ("env", f"CHECKREIN_LEDGER={ledger}", "checkrein", "hook", "claude")
        site.run(*hook, stdin=json.dumps(payload))

    def step(command: str, output: str, **fields: str) -> None:
        chat.log_call(call := chat.before(command) | fields)
        send(call)
        send(chat.after(call, output))

    send(chat.prompt("Find the decision."))
    for _ in range(6):
        step("grep ADR-019 docs", "no matches")
    send(chat.prompt("Release it."))
    step("touch a", "")
    step("ls", "a", agent_id="helper", agent_type="Explore")
    send(chat.before("touch b"))
    send(chat.event("Stop", last_assistant_message="Released."))
    with proxied(site.placed, {"steps": []}, "--daily-cost", "1", ledger=ledger) as url:
        ask(url, [{"role": "user", "content": "Say hello."}])


def grant_until_2100(site: Site) -> None:
    """Grant a held call, and put off the day that the grant lapses."""
    chat = Chat(site.root, site.home)
    held = re.search(r"checkrein approve (\w+)", decide(site, chat.before("deploy"))[1])[1]
    site.checkrein("approve", held)
    kept = {file: file.read_bytes() for file in site.state.glob("kept/*")}
    lapse = re.search(rb'"expires_at":(\d+)', b"".join(kept.values()))[1]
    for file, content in kept.items():
        file.write_bytes(content.replace(lapse, YEAR_2100))


def dump(postgres: Postgres) -> str:
    """Dump the database, less what is particular to a version of the server."""
    command = [programs() / "pg_dump", "--no-owner", "--inserts", postgres.url]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return "".join(
        f"{line}\n" for line in lines if line and not line.startswith(("--", "\\", "SET "))
    )


with tempfile.TemporaryDirectory() as scratch, Postgres() as postgres:
    site = Site(Path(scratch))
    set_up(site)
    postgres.reset()
    ledgers = {"folder": "/srv/state", "postgres": postgres.url}
    for ledger in ledgers.values():
        make_runs(site, ledger)
    grant_until_2100(site)
    site.checkrein("cases", "export", "/srv/state/sessions", "--out", "cases.jsonl")
    stored = SETS / site.checkrein("--version").stdout.split()[-1]
    shutil.rmtree(stored, ignore_errors=True)
    site.save(stored)
    (stored / "postgres.sql").write_text(dump(postgres))
    for name, ledger in ledgers.items():
        runs = site.checkrein("runs", "--format", "json", "--ledger", ledger).stdout
        (stored / f"runs-in-{name}.json").write_text(runs)
    written = b"".join(file.read_bytes() for file in stored.rglob("*") if file.is_file())
    assert not any(path.encode() in written for path in (site.scratch, str(ROOT)))
    print(f"wrote {stored}")
