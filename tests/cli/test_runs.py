"""`checkrein runs` and `checkrein show`, and the README's example that feeds them."""

import os
import subprocess

from tests.rig.hosts import ROOT


def invoices(project, *args):
    command = ["cargo", "run", "--quiet", "--example", "invoices", "--", *args]
    env = {**os.environ, "CHECKREIN_HOME": str(project.state)}
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, check=True)


def test_the_invoice_example_is_stopped_unless_the_button_works(project):
    assert "Finished: saved all 17 pages." in invoices(project, "--working").stdout
    printed = invoices(project).stdout
    hand_back = printed[printed.index("checkrein stopped this run") :]
    assert "invoices 61 to 80 of 340" in hand_back

    stopped, finished = project.runs()
    assert (stopped["stopped"], finished["stopped"]) == ("stuck", None)
    assert finished["status"] == "finished"
    assert project.checkrein("show", stopped["id"][:6]).stdout.startswith(hand_back)
    assert "the same 2 calls" in project.checkrein("show", stopped["id"]).stdout
    assert len(project.show(stopped["id"])["hand_back"]["done"]["actions"]["items"]) == 4
    listed = project.checkrein("runs", "--stopped").stdout
    assert "STOPPED: stuck" in listed
    assert finished["id"] not in listed


def test_an_empty_ledger_and_a_wrong_id_are_said_plainly(project):
    assert project.runs() == []
    for args, message in [([], "no runs in"), (["beef"], "no run's id starts with `beef`")]:
        done = project.checkrein("show", *args, check=False)
        assert (done.returncode, message in done.stderr) == (2, True)


def test_terminal_escapes_in_a_run_stay_text(project, chat):
    escape = "\x1b]0;title\x07"
    project.hook(chat.prompt(escape))
    for _ in range(6):
        before = chat.before(f"touch '{escape}'")
        project.hook(before)
        project.hook(chat.after(before, escape))
    printed = project.checkrein("show").stdout + project.checkrein("runs").stdout
    assert "title" in printed
    assert not {"\x1b", "\x07"} & set(printed)
