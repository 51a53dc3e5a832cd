"""In every host, a person stops a run, lets one go on, and is waited for."""

import json

from tests.cli.ruled import rule
from tests.hosts.bill import assert_totals_match
from tests.hosts.person import beside

WORDS = ["ant", "bee", "cat", "dog", "eel"]
WORK = {"steps": [*({"shell": f"echo {it} | tee {it}"} for it in WORDS), {"text": "All done."}]}
HAND_BACK = "checkrein stopped this run"


def made(project):
    return [word for word in WORDS if (project.root / word).exists()]


def test_a_run_is_stopped_from_outside(project, host):
    project.guard(host)
    pause = {"shell": "touch begun; until test -e stopped; do sleep 0.1; done"}

    def stop():
        project.checkrein("stop", project.runs()[0]["id"])
        project.write("stopped", "")

    script = {"steps": [pause, *WORK["steps"]]}
    result = beside(project, host, script, (project.root / "begun").exists, stop)

    assert result.exit_code is not None, "the host hung"
    assert made(project) == []
    assert result.shown.count(HAND_BACK) == 1
    [run] = project.runs()
    assert (run["stopped"], run["steps"]) == ("person", 1)
    assert_totals_match(run, result)


def test_the_next_line_takes_a_run_that_is_out_of_steps_to_its_end(project, host):
    project.guard(host, "[budget]\nsteps = 3\n")
    # The model asks again for the call that met the stop.
    steps = [*WORK["steps"][:4], WORK["steps"][3], {"text": "All done."}]

    result = project.drive(host, {"steps": steps}, resumed=True)

    assert result.shown.count(HAND_BACK) == 1
    assert (result.exit_code, made(project)) == (0, WORDS[:4]), result.shown
    assert "All done." in result.output
    assert "echo ant" in str(result.exchanges[-1].request.body), "the history was lost"
    [run] = project.runs()
    assert (run["status"], run["steps"], "Do the task." in run["task"]) == ("finished", 5, True)
    assert_totals_match(run, result)


def test_a_run_waits_for_an_extension_and_loses_no_call(project, host):
    project.guard(host, '[budget]\nsteps = 3\nwait = "10m"\n')

    def extend():
        project.checkrein("extend", project.runs()[0]["id"], "--steps", "10")

    result = beside(project, host, WORK, project.is_waiting, extend)

    assert (result.exit_code, made(project)) == (0, WORDS), result.shown
    assert HAND_BACK not in result.shown
    [run] = project.runs()
    assert (run["status"], run["steps"]) == ("finished", 6)
    assert_totals_match(run, result)


def test_a_call_waits_for_its_approval(project, host):
    project.write("docs/agent-rules.md", rule("ask-first", "approval", 'writes("bee")'))
    project.guard(host, '[budget]\nwait = "10m"\n')

    def approve():
        assert made(project) == ["ant"]
        project.checkrein("approve", project.requests()[0])

    result = beside(project, host, WORK, project.is_waiting, approve)

    assert (result.exit_code, made(project)) == (0, WORDS), result.shown
    assert "checkrein approve" not in result.shown + result.sent
    [run] = project.runs()
    assert (run["status"], run["steps"]) == ("finished", 6)


def test_the_hand_back_is_printed_once_under_run(project, host):
    project.guard(host)

    result = project.drive(host, WORK, under=["checkrein", "run", "--steps", "3", "--"])

    assert result.exit_code == 124
    assert result.shown.count("Every step:") == 1, result.shown


def test_the_hand_back_is_printed_once_for_a_subagent(project, host):
    project.guard(host, "[budget]\nsteps = 3\n")

    result = project.drive(host, "subagent-loop")

    assert result.shown.count(HAND_BACK) == 1, result.shown


def test_a_prompt_in_the_hosts_ui_shows_as_waiting(project, host):
    project.guard(host)
    project.write("opencode.json", json.dumps({"permission": {"bash": "ask"}}))
    project.write(".codex/rules/ask.rules", 'prefix_rule(pattern=["touch"], decision="prompt")')
    watch = "until checkrein top | grep WAITING >seen; do sleep 0.2; done; checkrein top >seen"
    under = ["sh", "-c", f'({watch}; kill $$) & exec "$0" "$@"']
    script = {"steps": [{"shell": "touch made"}]}

    project.drive(host, script, tui=True, typed=[""] * 2, approved=False, under=under)

    assert "touch made" in (project.root / "seen").read_text()
