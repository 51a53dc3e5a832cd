"""This release opens all that any release has stored, and goes on from there."""

import json

import pytest

from tests.cli.ruled import decide
from tests.rig.payloads import Chat

from .site import SETS, Site


@pytest.fixture(params=sorted(SETS.iterdir()), ids=lambda stored: stored.name)
def stored(request):
    return request.param


@pytest.fixture
def project(tmp_path, stored):
    site = Site(tmp_path)
    site.restore(stored)
    return site


@pytest.mark.parametrize("kind", ["folder", "postgres"])
def test_runs_are_read_whole_and_keep_their_count(project, stored, kind, request):
    ledger = "/srv/state"
    if kind == "postgres":
        postgres = request.getfixturevalue("postgres")
        postgres.sql((stored / "postgres.sql").read_text())
        ledger = postgres.url

    def checkrein(*args, stdin=""):
        done = project.run("env", f"CHECKREIN_LEDGER={ledger}", "checkrein", *args, stdin=stdin)
        assert done.stderr == ""
        return json.loads(done.stdout or "{}")

    runs = json.loads((stored / f"runs-in-{kind}.json").read_text())["runs"]
    for then, now in zip(runs, checkrein("runs", "--format", "json")["runs"], strict=True):
        shown = checkrein("show", then["id"], "--format", "json")
        assert then.items() <= now.items()
        assert then.items() <= shown.items()
        assert bool(shown["hand_back"]) == bool(then["stopped"])

    [begun] = [run for run in runs if run["task"] == "Release it."]
    chat = Chat(project.root, project.home)
    chat.id = "stored"
    calls = (json.dumps(chat.before(f"echo {n}")) for n in range(12))
    replies = [checkrein("hook", "claude", stdin=call) for call in calls]
    assert sum("stopReason" not in reply for reply in replies) == 12 - begun["steps"]


def test_an_approval_an_override_and_trust_still_count(project, chat):
    assert [decide(project, chat.before("deploy"))[0] for _ in range(2)] == [None, "ask"]
    assert decide(project, chat.before("touch b"))[0] == "deny"
    call = chat.before("touch a")
    assert decide(project, call) == (None, "")
    project.hook(chat.after(call, ""))
    assert "own check" in project.hook(chat.event("Stop"))["reason"]


def test_the_last_good_settings_and_rules_still_stand_in(project, chat):
    project.write("checkrein.toml", "[broken")
    project.write("docs/agent-rules.md", "## broken\n- category: nonsense\n")
    decision, said = decide(project, chat.before("touch b"))
    assert (decision, "last good settings" in said, "last good rules" in said) == (
        "deny",
        True,
        True,
    )


def test_the_lock_is_fresh_and_the_case_replays(project):
    project.checkrein("rules", "lock", "--check")
    replayed = project.checkrein("cases", "replay", "cases.jsonl", "--format", "json")
    assert len(json.loads(replayed.stdout)["cases"]) == 1


def test_uninstall_gives_the_old_bytes_back(project):
    project.checkrein("uninstall")
    assert (project.root / ".claude/settings.json").read_text() == '{ "hooks": {"Stop": []} }'
