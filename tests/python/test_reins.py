"""A person stops a program's run from outside, and lets a stopped one go on."""

import contextlib
from typing import get_args

import pytest
from checkrein import Run, Stopped, guard
from checkrein._result import Reason


@guard
def read(page):
    return f"all about {page}"


def read_on(topic):
    """How many of five pages the current run gets to read."""
    pages = []
    with contextlib.suppress(Stopped):
        for page in ["ants", "bees", "cats", "dogs", "eels"]:
            pages.append(read(f"{topic} of {page}"))
    return len(pages)


def test_a_persons_stop_arrives_at_the_next_event_and_an_extension_lifts_it(project):
    with Run("Read") as run:
        read("ants")
        project.checkrein("stop", run.result.id)
        with pytest.raises(Stopped) as stop:
            read("bees")
        project.checkrein("extend", run.result.id)
        assert read("bees") == "all about bees"
    assert stop.value.hand_back.reason == "person"
    assert stop.value.hand_back.reason in get_args(Reason)
    assert (run.result.finished, run.result.stopped) == (True, None)


def test_an_extended_run_goes_on_in_a_new_block_and_under_its_key(project):
    with Run("Read", steps=3, key="nightly") as run:
        assert read_on("habits") == 3
    project.checkrein("extend", run.result.id, "--steps", "2")
    with run:
        assert read_on("homes") == 2
    project.checkrein("extend", run.result.id, "--steps", "20")
    with Run("Read", steps=3, key="nightly") as again:
        assert read_on("foods") == 5
    assert (again.result.id, again.result.finished) == (run.result.id, True)


def test_each_customer_has_a_day_of_their_own(project):
    project.write("checkrein.toml", '[labels."customer=*".day]\nsteps = 3\n')

    def pages_for(customer):
        with Run("Read.", labels={"customer": customer}):
            return read_on(customer)

    assert [pages_for(7), pages_for(7), pages_for("acme")] == [3, 0, 3]
