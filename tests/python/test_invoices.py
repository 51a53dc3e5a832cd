"""The browser example, in a real Chromium."""

import re
import sys

from tests.rig.hosts import ROOT

EXAMPLE = str(ROOT / "examples/invoices_browser.py")


def saved(project):
    return sorted(int(file.stem) for file in (project.root / "invoices").iterdir())


def test_a_dead_button_is_stopped_soon_and_the_hand_back_names_what_was_saved(project):
    printed = project.run(sys.executable, EXAMPLE, "invoices").stdout
    first_dead_click = re.findall(r"^ *(\d+)  click", printed, re.MULTILINE)[3]
    run = project.runs()[0]
    assert run["stopped"] == "stuck"
    assert run["steps"] - int(first_dead_click) <= 8
    assert saved(project) == list(range(1, 81))
    reported = re.findall(r'reported "saved invoices (\d+) to (\d+)"', printed)
    assert [n for a, b in reported for n in range(int(a), int(b) + 1)] == saved(project)


def test_a_sound_button_saves_all(project):
    printed = project.run(sys.executable, EXAMPLE, "invoices", "--working").stdout
    assert saved(project) == list(range(1, 341))
    assert "has finished" in printed
    assert "checkrein:" not in printed
