"""Stuck detection on the stories of `bench/stories.py`."""

import pytest

from bench.stuck import kinds_of_evidence, replay_stories, score_stories
from tests.rig.hosts import ROOT
from tests.rig.project import CHECKREIN


@pytest.fixture(scope="module")
def replayed():
    return replay_stories(CHECKREIN)


def test_no_healthy_story_is_stopped(replayed):
    stopped = {it.name: row["stuck_at"] for it, row in replayed if not it.note_by}
    assert {name: step for name, step in stopped.items() if step} == {}


def test_each_loop_is_noted_in_time_and_stopped_only_on_proof(replayed):
    def is_right(story, row):
        is_noted = 0 < (row["noted_at"] or 0) <= story.note_by
        if not story.stop_by:
            return is_noted and row["stuck_at"] is None
        return is_noted and row["noted_at"] < (row["stuck_at"] or 0) <= story.stop_by

    loops = [(it, row) for it, row in replayed if it.note_by]
    wrong = {
        it.name: (row["noted_at"], row["stuck_at"]) for it, row in loops if not is_right(it, row)
    }
    assert wrong == {}


def test_each_kind_of_evidence_earns_something_and_is_in_the_manual(replayed):
    manual = (ROOT / "docs/stuck.md").read_text()
    for kind in kinds_of_evidence(CHECKREIN):
        assert score_stories(replay_stories(CHECKREIN, [kind])) != score_stories(replayed), kind
        assert f"| `{kind}` |" in manual
