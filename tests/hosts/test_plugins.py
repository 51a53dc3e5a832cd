"""pi, Cline and Kilo, each through its plugin."""

import json
import re
from dataclasses import replace

import pytest

from tests.cli.ruled import rule
from tests.hosts.bill import assert_totals_match
from tests.hosts.person import beside
from tests.hosts.test_audit import replays, verdicts
from tests.hosts.test_control import HAND_BACK, WORDS, WORK, made
from tests.hosts.test_rules import BRIEFING
from tests.hosts.test_spend import spend
from tests.hosts.test_stops import CHECKREIN_SPEAKS
from tests.rig.script import load_script

in_all = pytest.mark.parametrize("host", ["pi", "cline", "kilo"])
RULES = "docs/agent-rules.md"
DONE = rule("tests-pass", "definition_of_done", 'passed("sh test", after = "*.py")')
SUBMIT = {"tool": "submit_and_exit", "args": {"summary": "It is all done.", "verified": True}}


def drive(project, host, script, **options):
    """Runs the host, and leaves out Kilo's request for a title, which checkrein cannot count."""
    result = project.drive(host, script, **options)
    turns = [each for each in result.exchanges if each.request.agent]
    return replace(result, exchanges=turns) if host == "kilo" else result


@in_all
def test_a_repeat_is_noted_and_ended_once_under_two_plugins(project, host):
    project.guard(host)
    project.checkrein("init", "--user", "--host", host)

    result = drive(project, host, "repeat")

    assert (result.requests, result.exit_code is None) == (4, False)
    assert str(result.exchanges[-1].request.history).count("checkrein: ") == 1
    assert result.shown.count(HAND_BACK) == 1
    [run] = project.runs()
    assert (run["host"], run["stopped"], run["steps"]) == (host, "stuck", 4)
    assert_totals_match(run, result)
    assert [verdicts(it) for it in replays(project, result)] == [(3, 4), (3, 4)]


@in_all
def test_a_tour_finishes_untouched_and_its_log_agrees(project, host):
    project.guard(host)
    tour = load_script("tour")
    # pi has no subagents.
    tour["steps"] = [step for step in tour["steps"] if host != "pi" or "subagent" not in step]

    result = drive(project, host, tour)

    assert (result.exit_code, "All done." in result.output) == (0, True)
    assert result.by_agent == ({"main": 9} if host == "pi" else {"main": 10, "child": 2})
    assert (project.root / "notes.txt").read_text() == "two\n"
    assert not CHECKREIN_SPEAKS.search(result.sent)
    [run] = project.runs()
    assert (run["status"], run["task"].strip('"')) == ("finished", "Do the task.")
    assert_totals_match(run, result)
    logged = replays(project, result)[1]
    assert (logged["steps"], logged["outcome"]) == (run["steps"], "finished")
    assert logged["depth"] == (host != "pi")
    for options in [[], ["--ledger=empty"]]:
        [row] = spend(project, result, *options)["rows"]
        assert (row["host"], row["project"]) == (host, str(project.root))
        assert_totals_match(row, result)


OTHER_SHAPES = {
    "pi": [{"tool": "read", "args": {"path": "@.env"}}],
    "cline": [
        {"tool": "run_commands", "args": {"commands": ["cd docs", "cat .env"]}},
        {"tool": "run_commands", "args": {"commands": [{"command": "cat", "args": [".env"]}]}},
    ],
    "kilo": [],
}


@in_all
def test_the_rules_are_told_and_kept(project, host):
    secret = rule("secret", "forbidden", 'reads("./.env")')
    project.write(RULES, rule("release", "forbidden", 'writes("release.sh")') + secret + DONE)
    project.write(".env", "hunter2")
    project.write("test", "touch tested")
    project.guard(host)
    assert "stopped a trial run" in project.checkrein("doctor", check=False).stdout
    # Cline gives up after three failures in a row.
    forbidden = [{"shell": "touch release.sh"}, {"read": ".env"}, *OTHER_SHAPES[host]]
    steps = [step for call in forbidden for step in (call, {"shell": "echo {n}"})]
    steps += [{"write": "app.py", "content": "x = 1\n"}, {"text": "Enough."}, {"shell": "sh test"}]

    result = project.drive(host, {"steps": steps})

    assert BRIEFING in str(result.exchanges[0].request.body)
    assert not (project.root / "release.sh").exists()
    assert "hunter2" not in result.sent
    if host == "cline":  # It cannot be sent back in this mode, so the person is told.
        assert "Rule `tests-pass`" in result.stderr
    else:
        assert (project.root / "tested").exists(), "it was not sent back"
        assert project.runs()[0]["status"] == "finished"


@pytest.mark.parametrize("host", ["pi", "kilo"])
def test_the_next_line_takes_a_stopped_run_to_its_end(project, host):
    project.guard(host, "[budget]\nsteps = 3\n")
    steps = [*WORK["steps"][:4], WORK["steps"][3], {"text": "All done."}]

    result = drive(project, host, {"steps": steps}, resumed=True)

    assert (result.exit_code, made(project)) == (0, WORDS[:4]), result.shown
    assert "echo ant" in str(result.exchanges[-1].request.body), "the history was lost"
    [run] = project.runs()
    assert (run["status"], run["steps"]) == ("finished", 5)
    assert_totals_match(run, result)


@pytest.mark.parametrize("host", ["pi", "cline"])
def test_a_missing_binary_is_said_aloud_and_uninstall_leaves_nothing(project, host):
    project.guard(host)
    [plugin] = project.root.glob(f".{host}/*/checkrein.js")
    assert str(project.root.parent) not in plugin.read_text()

    elsewhere = {"CHECKREIN_HOME": str(project.home / "none")}
    result = project.drive(host, WORK, path=[], env=elsewhere)

    assert result.shown.count("checkrein is NOT guarding this run") == 1
    assert (result.exit_code, made(project)) == (0, WORDS)
    project.checkrein("uninstall")
    assert not (project.root / f".{host}").exists()


def test_doctor_passes_exactly_when_pi_trusts_the_project(project):
    def outcome():
        before = len(project.runs())
        project.drive("pi", "finish", trusted=False)
        return project.checkrein("doctor", check=False).returncode, len(project.runs()) - before

    project.guard("pi")
    assert outcome() == (1, 0)
    project.write("../home/.pi/agent/trust.json", json.dumps({str(project.root.parent): True}))
    assert outcome() == (0, 1)


def test_pi_waits_for_an_extension(project):
    project.guard("pi", '[budget]\nsteps = 3\nwait = "10m"\n')

    def extend():
        project.checkrein("extend", project.runs()[0]["id"], "--steps", "10")

    result = beside(project, "pi", WORK, project.is_waiting, extend)

    assert (result.exit_code, made(project)) == (0, WORDS), result.shown


def test_pi_is_stopped_when_it_keeps_calling_a_tool_that_it_lacks(project):
    project.guard("pi")

    result = project.drive("pi", {"loop_from": 0, "steps": [{"tool": "absent"}]})

    assert (project.runs()[0]["stopped"], result.requests <= 6) == ("stuck", True)
    assert "checkrein: " in result.sent


def test_pis_compaction_is_counted(project):
    project.guard("pi", '[budget]\ncost = "$100"\n')
    project.write(".pi/settings.json", '{"compaction": {"keepRecentTokens": 1}}')

    result = project.drive("pi", "compact")

    assert len(result.exchanges) > result.requests
    assert_totals_match(project.runs()[0], result)
    assert_totals_match(replays(project, result)[1], result)


def test_cline_in_yolo_mode_ends_with_a_call_and_is_stopped_if_it_only_talks(project):
    project.write(RULES, DONE)
    project.write("test", "touch tested")
    project.guard("cline")
    project.checkrein("doctor")
    steps = [{"write": "app.py", "content": "x = 1\n"}, SUBMIT, {"shell": "sh test"}, SUBMIT]

    result = project.drive("cline", {"steps": steps}, approved=False)

    assert (result.exit_code, result.requests, project.runs()[0]["status"]) == (0, 4, "finished")

    result = project.drive("cline", "finish", approved=False)

    assert (project.runs()[0]["stopped"], result.requests <= 6) == ("stuck", True)
    assert result.shown.count(HAND_BACK) == 1


def test_a_subagent_of_cline_spends_the_runs_budget(project):
    project.guard("cline", "[budget]\nsteps = 4\n")

    result = project.drive("cline", "subagent-loop")

    [run] = project.runs()
    assert (run["stopped"], result.requests <= 6) == ("steps", True)
    assert result.shown.count(HAND_BACK) == 1
    assert_totals_match(run, result)


def test_a_call_that_takes_too_long_to_judge_does_not_slip_past_cline(project):
    project.write(RULES, rule("slow", "definition_of_done", 'command("sleep 3; false")'))
    project.guard("cline")
    project.checkrein("trust")
    steps = [{"write": "app.py", "content": "x = 1\n"}, *[SUBMIT] * 3]

    result = project.drive("cline", {"steps": steps, "cap": 5}, approved=False)

    assert "Make the same call again" in result.sent
    assert "Put that right" in result.sent


def test_cline_goes_on_in_its_ui(project):
    project.guard("cline", "[budget]\nsteps = 3\n")
    stopped = project.drive("cline", WORK)
    extend, resume = re.search(r"(checkrein extend .*) && cline (.*)", stopped.shown).groups()
    project.run(*extend.split())

    (stopped.out / "home/.cline/data/settings/providers.json").unlink()  # It has the last port.
    options = {"args": resume.split(), "home_files": stopped.out / "home", "approved": False}
    script = {"steps": WORK["steps"][3:4]}
    result = project.drive("cline", script, tui=True, typed=["continue"], **options)

    assert made(project) == WORDS[:4]
    assert "echo ant" in str(result.exchanges[-1].request.body), "the history was lost"
    assert [(run["status"], run["steps"]) for run in project.runs()] == [("finished", 5)]
