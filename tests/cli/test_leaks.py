"""Keys planted in every entry reach nothing that checkrein writes, and text stays text."""

import json
import re
import stat
import subprocess
import sys
from urllib.request import urlopen

import pytest

from tests.cli.ruled import rule
from tests.rig.payloads import Chat
from tests.rig.player import Player
from tests.rig.postgres import programs
from tests.rig.proxied import ask, proxied
from tests.rig.server import serve
from tests.run.conftest import PLAIN, PRICES

MARK = "Zq9x"
KEY = f"sk-ant-api03-{MARK * 9}"
URL = f"https://ann:{MARK}@example.com/v1?api_key={MARK}"
# A title, a cleared screen, a colour by its one-byte code, and a script.
HOSTILE = "\x1b]0;x\x07\x1b[2J\x9b31m<script>alert(1)</script>"
PLANTED = (
    f"{KEY} {HOSTILE} ghp_{MARK * 9} AKIA{MARK.upper() * 4} AIza{MARK * 9} xoxb-1-{MARK * 6} "
    f"eyJhbGciOiJIUzI1NiJ9.{MARK * 5}.{MARK} {URL} DB_PASSWORD={MARK} planted"
)
RESULT = f"{PLANTED}\n-----BEGIN PRIVATE KEY-----\n{MARK}\n-----END PRIVATE KEY-----"
COMMAND = f"echo -H 'Authorization: Bearer {MARK}' --password {MARK} '{PLANTED}'"
LOOP = {"steps": [{"text": PLANTED, "shell": COMMAND}], "loop_from": 0}
RULES = (
    rule("deploys", "approval", 'runs("deploy")')
    + rule("frozen", "forbidden", 'writes("frozen/**")')
    + rule("deps", "forbidden", "adds_dependency")
    + rule("own", "forbidden", 'command("sh docs/check.sh")')
    + rule("tests", "definition_of_done", 'passed("pytest")')
)
LIBRARY = """
import sys, checkrein
planted, password = sys.argv[1:]

@checkrein.guard
def fetch(note, password):
    checkrein.changed(planted) if note == "first" else None
    return planted

with checkrein.Run(planted) as run:
    fetch("first", password)
    while True:
        fetch(planted, password)
print(run.result.hand_back)
"""


def through_hooks(project, run):
    chat = Chat(project.root, project.home)

    def send(payload):
        return run("checkrein", "hook", "claude", stdin=json.dumps(payload))

    def step(call):
        chat.log_call(call)
        chat.log_result(call, RESULT)
        return send(call), send(chat.after(call, RESULT))

    def tool(name, **args):
        return chat.before("") | {"tool_name": name, "tool_input": args}

    send(chat.prompt(PLANTED))
    step(tool("Write", file_path=f"frozen/{KEY} {HOSTILE}", content=RESULT))
    step(tool("Read", file_path=f"{KEY} {HOSTILE}"))
    step(tool("WebFetch", url=URL, prompt=PLANTED))
    step(tool(f"mcp__{HOSTILE}", headers={"X-Api-Key": MARK, "Cookie": MARK}, **{KEY: [PLANTED]}))
    step(chat.before("ls") | {"agent_id": "helper", "agent_type": f"{KEY} {HOSTILE}"})
    for command in [f"deploy; {COMMAND}", f"pip install git+{URL}", f"TOKEN={MARK} pytest {KEY}"]:
        step(chat.before(command))
    step(chat.before("make release"))
    step(tool("Write", file_path="requirements.txt", content=f"git+{URL}\n"))
    project.write("app/requirements.txt", f"git+{URL}\nlib @ {URL}\n")
    send(call := chat.before("cat more >> app/requirements.txt"))
    project.write("app/requirements.txt", f"git+{URL}2\n--extra-index-url {URL}\n")
    send(chat.after(call, ""))
    send(chat.event("Stop", last_assistant_message=PLANTED))
    # The numbers in the prompt may be counts that it asks for, which puts a stop off.
    for _ in range(40):
        step(chat.before(COMMAND))
    return chat.transcript


def through_the_proxy(project, ledger, said):
    def placed(*command):
        variables = [f"{name}={value}" for name, value in project.env.items()]
        return ["env", "-i", "-C", project.root, *variables, *command]

    headers = {"authorization": f"Bearer {KEY}", "x_checkrein_run": KEY}
    with proxied(placed, LOOP, ledger=ledger, log=said) as url:
        messages = [{"role": "user", "content": PLANTED}]
        for _ in range(40):
            answer = ask(url, messages, f"?key={KEY}", **headers)
            message = answer["choices"][0]["message"] if "choices" in answer else {}
            for call in message.get("tool_calls") or []:
                messages += [
                    message,
                    {"role": "tool", "tool_call_id": call["id"], "content": RESULT},
                ]
        with urlopen(f"{url}/metrics") as metrics:
            said.append(metrics.read().decode())


@pytest.mark.parametrize("kind", ["folder", "postgres"])
def test_no_key_is_written_and_no_text_is_obeyed(project, kind, request):
    postgres = request.getfixturevalue("postgres") if kind == "postgres" else None
    ledger, said = postgres.url if postgres else str(project.state), []
    project.write("checkrein.toml", PRICES)
    project.write("docs/agent-rules.md", RULES)

    def run(*command, stdin=""):
        done = project.run("env", f"CHECKREIN_LEDGER={ledger}", *command, stdin=stdin, check=False)
        assert done.returncode in (0, 1, 124), done.stderr
        said.append(done.stdout + done.stderr)
        return done.stdout

    project.write("docs/check.sh", "! grep -q 'make release' || ! cat ~/result")
    (project.home / "result").write_text(RESULT)
    project.checkrein("trust")
    transcript = through_hooks(project, run)
    through_the_proxy(project, ledger, said)
    assert "stuck" in run(sys.executable, "-c", LIBRARY, PLANTED, MARK)
    with serve(Player(LOOP)) as url:
        command = ("checkrein", "run", "--hand-back", "stop.json", "--", *PLAIN, PLANTED)
        run(f"OPENAI_BASE_URL={url}/v1", *command)

    runs = json.loads(run("checkrein", "runs", "--format", "json"))["runs"]
    assert [found["stopped"] for found in runs] == ["stuck"] * 4
    for n, found in enumerate(runs):
        for form in ["text", "json"]:
            run("checkrein", "show", found["id"], "--format", form)
        run("checkrein", "check", found["id"], f"--report={n}.json", f"--sarif={n}.sarif")
    for n, source in enumerate([f"--ledger={ledger}" if postgres else ledger, str(transcript)]):
        run("checkrein", "audit", source, f"--html={n}.html")
        run("checkrein", "audit", source, "--format=json")
        run("checkrein", "cases", source, f"--out={n}.jsonl")
    for command in ["runs", "approve"]:
        run("checkrein", command)

    stored = list(project.state.rglob("*"))
    files = [file for file in [*stored, *project.root.iterdir()] if file.is_file()]
    written = {str(file): file.read_bytes().decode(errors="replace") for file in files}
    if postgres:
        dump = subprocess.check_output([programs() / "pg_dump", postgres.url], text=True)
        states = (bytes.fromhex(state) for state in re.findall(r"\\x(\w+)", dump))
        written["postgres"] = dump + b"".join(states).decode(errors="replace")
    assert all("planted" in "".join(texts) for texts in (said, written.values()))
    everything = [*written.items(), *enumerate(said)]
    assert found_in(everything, f"(?i){MARK}") == []
    assert found_in(enumerate(said), "[\x07\x1b]") == []
    assert found_in([text for text in enumerate(said) if text[1][:1] != "{"], "\x9b") == []
    pages = [page for page in written.items() if page[0].endswith(".html")]
    assert (len(pages), found_in(pages, "<script>alert")) == (2, [])
    assert {stat.S_IMODE(path.stat().st_mode) for path in [project.state, *stored]} == {
        0o600,
        0o700,
    }


def found_in(texts, pattern):
    """Where a pattern is, with what comes before it."""
    matches = ((place, match) for place, text in texts for match in re.finditer(pattern, text))
    return [(place, it.string[max(0, it.start() - 80) : it.end()]) for place, it in matches]
