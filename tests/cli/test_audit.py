"""`checkrein audit` as a command: where it looks, whose settings it uses, and how it exits."""

import json
from datetime import UTC, datetime

STEP = {"tool": "grep", "args": {"pattern": "x"}, "result": "no matches"}


def audit(project, *args):
    return project.checkrein("audit", *args, check=False)


def test_the_status_tells_findings_from_none_and_from_bad_input(project):
    project.write("stuck.jsonl", json.dumps({"id": "a", "steps": [STEP] * 12}))
    project.write("fine.jsonl", json.dumps({"id": "b", "steps": [STEP]}))
    project.write("notes.txt", "no run")

    for paths, status, said in [
        (["stuck.jsonl"], 1, ""),
        (["fine.jsonl", "notes.txt"], 0, "skipped notes.txt"),
        (["notes.txt"], 2, "found no runs"),
        (["fine.jsonl", "absent"], 2, "cannot read absent"),
        ([], 2, "found no runs in the logs of"),
    ]:
        done = audit(project, *paths)
        assert (done.returncode, said in done.stderr) == (status, True), paths


def test_the_projects_settings_apply_and_broken_ones_are_an_error(project):
    project.write("stuck.jsonl", json.dumps({"id": "a", "steps": [STEP] * 12}))

    project.write("checkrein.toml", "[tools.grep]\nexempt = true\n")
    assert audit(project, "stuck.jsonl").returncode == 0

    project.write("checkrein.toml", "[budget]\nstep = 3\n")
    done = audit(project, "stuck.jsonl")
    assert (done.returncode, "checkrein.toml" in done.stderr) == (2, True)


def test_a_hosts_own_variable_says_where_its_logs_are(project, chat):
    chat.log_call(chat.before("ls"))
    folder = project.home / "elsewhere/projects/app"
    folder.mkdir(parents=True)
    chat.transcript.rename(folder / chat.transcript.name)

    variable = f"CLAUDE_CONFIG_DIR={project.home / 'elsewhere'}"
    done = project.run("env", variable, "checkrein", "audit", "--format", "json")

    assert json.loads(done.stdout)["summary"]["tool_calls"] == 1


def test_a_period_takes_whole_local_days_and_says_what_it_leaves_out(project):
    starts = {
        "october": "2020-10-31T23:59:00+09:00",
        "first": "2020-11-01T00:00:00+09:00",
        "last": "2020-11-30T23:59:00+09:00",
        "december": "2020-12-01T00:00:00+09:00",
        "now": datetime.now(UTC).isoformat(),
        "undated": None,
    }
    runs = [{"id": name, "started": at, "steps": [STEP]} for name, at in starts.items()]
    project.write("runs.json", json.dumps(runs))

    def during(*args):
        return project.run("env", "TZ=JST-9", "checkrein", "audit", "runs.json", *args, check=False)

    for period, kept in [
        ([], list(starts)),
        (["--since=2020-11", "--until=2020-11"], ["first", "last"]),
        (["--until=2020-11-01"], ["october", "first"]),
        (["--since=30d"], ["now"]),
    ]:
        found = json.loads(during(*period, "--format=json").stdout)["runs"]
        assert [run["id"] for run in found] == kept
    done = during("--since=2020-11", "--until=2020-11")
    assert "Days   2020-11-01 to 2020-11-30" in done.stdout
    assert done.stderr == "Left out 3 runs from other days and 1 run with no date.\n"
    for when, said in [("2019-01", "no runs in that period"), ("01/02/20", "give a day")]:
        done = during("--until", when)
        assert (done.returncode, said in done.stderr) == (2, True)
    assert "give a day" in during("--since", "01-02-20").stderr


def test_a_codex_log_brings_the_subagents_beside_it_and_searches_no_deeper(project):
    def log(name, **more):
        meta = {"id": name, "cwd": "/app", "originator": "codex_cli_rs", "source": "cli", **more}
        call = {"type": "function_call", "name": "shell", "call_id": name, "arguments": "{}"}
        said = {"type": "user_message", "message": "Look"}
        lines = {"session_meta": meta, "event_msg": said, "response_item": call}
        at = "2027-01-05T10:00:00Z"
        return "".join(
            json.dumps({"timestamp": at, "type": kind, "payload": it}) + "\n"
            for kind, it in lines.items()
        )

    source = {"subagent": {"thread_spawn": {"parent_thread_id": "top"}}}
    project.write("top.jsonl", log("top"))
    project.write("near.jsonl", log("near", source=source, parent_thread_id="top"))
    project.write("photos/far.jsonl", log("far", source=source, parent_thread_id="top"))
    assert json.loads(audit(project, "top.jsonl", "--format=json").stdout)["files"] == 2
