"""Nested commands, hooked hosts and the library share one run, and count nothing twice."""

import json
import shlex

import pytest

from tests.hosts.bill import assert_totals_match
from tests.rig.project import CHECKREIN

from .conftest import PLAIN, TOKENS_A_REQUEST, WORKS_FOR_EVER

AGENT = shlex.join(PLAIN)
TWO_CALLS = {"steps": [{"shell": "echo one"}, {"shell": "echo two"}]}


def test_a_nested_command_counts_once_and_cannot_raise_the_budget(project, run):
    ran = run("--steps", "4", *["checkrein", "run", "--steps", "50"] * 2, *PLAIN)
    assert (ran.status, ran.requests) == (124, 4)
    assert "WARNING" not in ran.stderr
    assert ran.stderr.count("Every step:") == 1
    [record] = project.runs()
    assert (record["steps"], record["tokens"]) == (4, 4 * TOKENS_A_REQUEST)


@pytest.mark.parametrize(
    ("share", "reason"),
    [
        (f"--steps 2 {AGENT}", "steps"),
        (f"--cost 0.01 {AGENT}", "cost"),
        ("--time 1s --grace 0 sleep 250", "time"),
    ],
)
def test_a_nested_command_has_a_share_and_its_parent_goes_on(project, run, share, reason):
    ran = run("sh", "-c", f"checkrein run --hand-back inner.json {share} >&2; echo $?")
    assert (ran.status, ran.stdout) == (0, "124\n"), ran.stderr
    assert json.loads((project.root / "inner.json").read_text())["reason"] == reason
    [record] = project.runs()
    assert (record["stopped"], record["tokens"]) == (None, ran.requests * TOKENS_A_REQUEST)
    assert ran.requests <= 4


def test_the_hand_back_is_printed_once_where_both_streams_go_to_one_place(run):
    ran = run("--ledger", "memory", "sh", "-c", f"checkrein run --steps 2 {AGENT} 2>&1")
    assert (ran.status, ran.stdout.count("checkrein stopped this run")) == (124, 1)
    assert "Stopped by checkrein: it is out of steps." in ran.stdout


def test_a_nested_command_on_another_ledger_is_still_held_by_its_parent(run):
    ran = run("--steps", "3", "checkrein", "run", "--ledger", "memory", *PLAIN)
    assert (ran.status, ran.requests) == (124, 3)


def test_a_nested_command_finds_a_ledger_that_was_named(project, run):
    ran = run("--ledger", "books", "sh", "-c", f"cd /; checkrein run {AGENT}", script=TWO_CALLS)
    listed = project.checkrein("runs", "--ledger", "books", "--format", "json").stdout
    assert (ran.status, [each["steps"] for each in json.loads(listed)["runs"]]) == (0, [3])


def test_a_hosts_prompt_gets_no_fresh_budget_and_its_end_does_not_stop_the_clock(project, run):
    def hook(event, **fields):
        payload = {"hook_event_name": event, "session_id": "chat", **fields}
        return f"echo {shlex.quote(json.dumps(payload))} | checkrein hook claude"

    lines = [
        line
        for n in range(2)
        for line in (
            hook("UserPromptSubmit", prompt=f"Task {n}"),
            hook("PreToolUse", tool_name="Bash", tool_input={"command": "ls"}, tool_use_id=str(n)),
            hook("Stop", last_assistant_message="Done."),
        )
    ]
    ran = run("--time", "5s", "--grace", "0", "sh", "-c", "\n".join([*lines, "sleep 250"]))
    [record] = project.runs()
    assert (ran.status, record["steps"], record["stopped"]) == (124, 4, "time")


def test_the_library_joins_the_run(project, run):
    example = CHECKREIN.parent / "examples/invoices"
    ran = run("--steps", "5", "--", str(example), "--working")
    [record] = project.runs()
    assert (ran.status, record["steps"], record["stopped"]) == (124, 5, "steps")


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_real_host_with_no_hooks_is_stopped(project, host):
    under = ["checkrein", "run", "--steps", "3", "--grace", "200s", "--"]
    result = project.drive(host, WORKS_FOR_EVER, under=under)
    assert (result.exit_code, result.requests) == (124, 3), result.shown
    assert "checkrein stopped this run" in result.output
    [record] = project.runs()
    assert_totals_match(record, result)


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_hooked_host_counts_each_step_and_each_token_once(project, host):
    project.guard(host)
    result = project.drive(host, TWO_CALLS, under=["checkrein", "run", "--"])
    assert result.exit_code == 0, result.shown
    [record] = project.runs()
    assert (record["steps"], project.show()["caveats"]) == (3, [])
    assert_totals_match(record, result)


def test_codex_is_governed_with_its_built_in_provider_too(project):
    edit = "/^model_provider =/d; s/^model_providers.mock.base_url/openai_base_url/"
    built_in = f"sed -i '{edit}' ~/.codex/config.toml"
    under = ["sh", "-c", f'{built_in}; exec checkrein run --steps 2 -- "$@"', "sh"]
    result = project.drive("codex", WORKS_FOR_EVER, under=under, env={"CODEX_API_KEY": "dummy"})
    assert (result.exit_code, result.requests) == (124, 2), result.shown
