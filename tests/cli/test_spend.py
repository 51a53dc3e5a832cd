"""`checkrein spend`: each response once, in the right row, in each form."""

import csv
import gzip
import json
import shutil
from datetime import UTC, datetime

import pytest

from tests.rig.payloads import Chat
from tests.rig.proxied import ask, proxied

MODEL = "claude-sonnet-4-5"
NOON = "2026-11-05T12:00:00Z"
LOGS = ".claude/projects/-app"
TALKS = {"steps": [{"text": "Done."}], "loop_from": 0, "usage": {"input": 1000, "output": 50}}


def response(name, at=NOON, *, tokens=(1000, 100), model=MODEL, cwd="/app", **more):
    """A line of Claude Code's. By default it costs $0.0045."""
    usage = {"input_tokens": tokens[0], "output_tokens": tokens[1]}
    message = {"id": f"msg_{name}", "model": model, "content": [], "usage": usage}
    line = {"type": "assistant", "sessionId": "s", "cwd": cwd, "timestamp": at, **more}
    return line | {"requestId": f"req_{name}", "message": message}


def log(project, name, lines, folder=LOGS):
    file = project.home / folder / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return file


def spend(project, *args, zone="UTC"):
    done = project.run("env", f"TZ={zone}", "checkrein", "spend", "--format=json", *map(str, args))
    assert done.stderr == ""
    return json.loads(done.stdout)


def counts(project, by, *args, **options):
    """How many responses each row has."""
    rows = spend(project, "--by", by, *args, **options)["rows"]
    return {row[by]: row["responses"] for row in rows}


def hooked(project, chat, calls, labels=""):
    """A prompt through the hook, then this many responses in the log, read at one event."""

    def send(payload):
        command = ["env", f"CHECKREIN_LABELS={labels}", "checkrein", "hook", "claude"]
        project.run(*command, stdin=json.dumps(payload))

    send(chat.prompt())
    for _ in range(calls):
        chat.log_call(chat.before("ls"))
    send(chat.before("ls"))


@pytest.fixture
def chat(project):
    """A conversation whose log is where Claude Code keeps them."""
    (project.home / LOGS).mkdir(parents=True)
    return Chat(project.root, project.home / LOGS)


def test_the_table_has_a_row_for_each_day_and_a_total(project):
    later = response("c", "2026-11-06T12:00:00Z", tokens=(100_000, 180_000))
    log(project, "a.jsonl", [later, response("a"), response("b")])

    assert project.run("env", "TZ=UTC", "checkrein", "spend").stdout.splitlines() == [
        "DAY         RESPONSES    INPUT  CACHE READ  CACHE WRITE   OUTPUT     COST",
        "2026-11-05          2    2,000           0            0      200  $0.0090",
        "2026-11-06          1  100,000           0            0  180,000    $3.00",
        "Total               3  102,000           0            0  180,200    $3.01",
    ]


def test_copies_count_once_at_their_highest_figures_and_on_their_first_day(project):
    log(project, "first.jsonl", [response("a", tokens=(1000, 3)), response("a"), response("b")])
    tomorrow = "2026-11-06T12:00:00Z"
    log(project, "fork.jsonl", [response(name, tomorrow) for name in "abcd"])

    assert counts(project, "day") == {"2026-11-05": 2, "2026-11-06": 2}
    assert spend(project)["total"]["cost_usd"] == pytest.approx(4 * 0.0045)
    assert spend(project, "--since=2026-11-06")["total"]["responses"] == 2


def test_days_are_local_through_a_change_of_clocks(project):
    times = ["01T03:59", "01T04:00", "02T04:59", "02T05:00"]
    log(project, "a.jsonl", [response(at, f"2026-11-{at}:00Z") for at in times])
    zone = "EST5EDT,M3.2.0,M11.1.0"

    assert counts(project, "day", zone=zone) == {"2026-10-31": 1, "2026-11-01": 2, "2026-11-02": 1}
    only = ["--since=2026-11", "--until=2026-11-01"]
    assert counts(project, "day", *only, zone=zone) == {"2026-11-01": 2}


def test_a_folder_or_a_worktree_counts_for_its_repository(project):
    author = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
    project.run("git", *author, "commit", "--quiet", "--allow-empty", "--message=First")
    project.run("git", "worktree", "add", "--quiet", "../linked")
    project.write("src/main.rs", "")
    folders = [project.root, project.root / "src", project.root.parent / "linked", "/gone/app"]
    for number, folder in enumerate(folders):
        log(project, f"{number}.jsonl", [response(number, cwd=str(folder))])

    assert counts(project, "project") == {str(project.root): 3, "/gone/app": 1}


def test_a_codex_fork_counts_only_its_own_responses(project):
    def rollout(name, turns):
        lines = [("session_meta", {"id": name, "cwd": "/app"})]
        for turn in range(1, turns + 1):
            last = {"input_tokens": 1000, "cached_input_tokens": 600, "output_tokens": 50}
            total = {kind: count * turn for kind, count in last.items()}
            count = {"last_token_usage": last, "total_token_usage": total}
            lines += [
                ("event_msg", {"type": "task_started", "turn_id": f"turn-{turn}"}),
                ("turn_context", {"model": "gpt-5"}),
                *[("event_msg", {"type": "token_count", "info": count})] * 2,
            ]
        records = [{"timestamp": NOON, "type": kind, "payload": it} for kind, it in lines]
        log(project, f"{name}.jsonl", records, ".codex/sessions")

    rollout("first", 2)
    rollout("fork", 3)

    [row] = spend(project, "--by=host,model,project")["rows"]
    assert (row["host"], row["model"], row["project"]) == ("codex", "gpt-5", "/app")
    assert (row["usage"]["input"], row["usage"]["cache_read"], row["tokens"]) == (1200, 1800, 3150)


@pytest.mark.parametrize("calls", [3, 100])
def test_a_hooked_session_counts_once_and_keeps_its_labels(project, chat, calls):
    hooked(project, chat, calls, labels="team=search,customer=acme")
    chat.log_call(chat.before("echo which no hook has seen"))

    by_label = {"team=search": calls, "customer=acme": calls, None: 1}
    assert counts(project, "label") == by_label
    assert spend(project, "--by=label")["total"]["tokens"] == (calls + 1) * 20_094


def test_the_ledger_keeps_what_a_host_has_since_deleted(project, chat):
    hooked(project, chat, 3)
    before = spend(project)["total"]
    chat.transcript.unlink()

    assert spend(project)["total"] == before
    assert before["cost_usd"] == pytest.approx(project.runs()[0]["cost_usd"])
    assert counts(project, "host") == {"claude": 3}


def test_a_copy_of_the_ledger_adds_nothing(project, chat):
    hooked(project, chat, 3)
    shutil.copytree(project.state, project.home / "backup")
    chat.log_call(chat.before("ls"))
    project.hook(chat.before("ls"))

    both = [project.home / "backup/sessions", "--ledger", project.state]
    assert spend(project, *both)["total"]["responses"] == 4


@pytest.mark.parametrize(
    ("logged", "responses"),
    [
        ({}, 2),
        ({"tokens": (1001, 50)}, 3),
        ({"tokens": (1000, 49)}, 3),
        ({"at": "2020-01-01T00:00:00Z"}, 3),
    ],
)
def test_what_the_proxy_billed_counts_once_if_a_log_has_it_too(project, logged, responses):
    def placed(*command):
        return ["env", "-i", *(f"{name}={value}" for name, value in project.env.items()), *command]

    with proxied(placed, TALKS, ledger=str(project.state)) as url:
        for words in ("One", "Two"):
            ask(url, [{"role": "user", "content": words}])
    same = {"at": datetime.now(UTC).isoformat(), "tokens": (1000, 50)}
    log(project, "a.jsonl", [response("a", **same | logged)])

    assert counts(project, "host") == {"claude": 1, "proxy": responses - 1}
    assert counts(project, "host", "--no-logs") == {"proxy": 2}


def test_a_transcript_brings_its_subagents_and_no_other_log(project):
    top = log(project, "s.jsonl", [response("a")])
    log(project, "s/subagents/agent-1.jsonl", [response("b", isSidechain=True, agentId="1")])
    other = log(project, "other.jsonl", [response("c", sessionId="other")])
    packed = project.home / "other.jsonl.gz"
    packed.write_bytes(gzip.compress(other.read_bytes()))

    assert spend(project, top)["total"]["responses"] == 2
    assert spend(project, top, packed, other)["total"]["responses"] == 3


def test_a_subagent_counts_once_by_its_own_log_or_its_parents_notes(project):
    child = response("b", isSidechain=True, agentId="1")
    note = {"type": "progress", "data": {"type": "agent_progress", "message": child}}
    log(project, "s.jsonl", [response("a"), note])
    assert counts(project, "day") == {"2026-11-05": 2}

    log(project, "s/subagents/agent-1.jsonl", [child])
    assert counts(project, "day") == {"2026-11-05": 2}


def test_a_model_with_no_price_is_named_until_it_has_one(project):
    log(project, "a.jsonl", [response("a", model="house-1", tokens=(1_000_000, 0))])

    done = project.checkrein("spend")
    assert ("$15.00" in done.stdout, '[prices."house-1"]' in done.stderr) == (True, True)
    project.write("checkrein.toml", "[prices.house-1]\ninput = 2\noutput = 8\n")
    assert spend(project)["total"]["cost_usd"] == 2


def test_outside_text_is_neither_a_formula_nor_an_escape(project):
    log(project, "a.jsonl", [response("a", cwd='=HYPERLINK("x","y")\x1b[2J\n')])

    lines = project.checkrein("spend", "--by=project,model", "--format=csv").stdout.splitlines()
    [row] = csv.DictReader(lines)
    assert row["project"] == '\'=HYPERLINK("x","y")<U+001B>[2J<U+000A>'
    assert (row["model"], row["tokens"], row["cost_usd"]) == (MODEL, "1100", "0.0045")
    assert "\x1b" not in project.checkrein("spend", "--by=project").stdout


def test_bad_input_is_named_and_the_rest_is_counted(project):
    torn = log(project, "a.jsonl", [response("a"), response("b")])
    torn.write_text(torn.read_text()[:-9])
    project.write("notes.txt", "no run")

    for args, status, said in [
        ([torn], 0, "line 2"),
        ([torn, "notes.txt"], 0, "skipped notes.txt"),
        (["notes.txt"], 2, "found no host's log"),
        (["absent"], 2, "cannot read absent"),
        (["--by=team"], 2, "label"),
        (["--since=soon"], 2, "give a day"),
        (["--since=2999-01"], 0, "no spending in that period"),
    ]:
        done = project.checkrein("spend", *map(str, args), check=False)
        assert (done.returncode, said in done.stderr) == (status, True), args
    assert "$0.0045" in project.checkrein("spend").stdout


def test_a_new_machine_has_spent_nothing(project):
    assert spend(project)["total"]["cost_usd"] == 0
    assert "Found no spending" in project.checkrein("spend").stderr
