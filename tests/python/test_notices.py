"""A program that ends at its stop does not lose the notice."""

import sys

from tests.cli.notified import Inbox, notify
from tests.cli.reins import own_settings

PROGRAM = """
import os, checkrein

with checkrein.Run("Count the shelves", steps=2):
    for shelf in range(9):
        checkrein.guard(lambda shelf: f"shelf {shelf}", name="count")(shelf)
os._exit(0)
"""


def test_both_notifiers_hear_from_a_program_that_has_gone(project, receiver):
    inbox = Inbox(project)
    own_settings(project, notify(command=f"sleep 1; {inbox.command}", webhook=receiver.url))

    project.run(sys.executable, "-c", PROGRAM)

    [notice], [post] = inbox.read("stop"), receiver.posts
    assert "Task   Count the shelves" in notice
    assert "out of steps" in post.body["text"]
