"""`checkrein audit` as a command: where it looks, whose settings it uses, and how it exits."""

import json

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
