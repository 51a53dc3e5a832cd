"""A program that ends at its stop does not lose the notice."""

from tests.cli.notified import Inbox, notify
from tests.cli.reins import own_settings

PROGRAM = """
import { govern } from "checkrein";

await govern("Count the shelves", { steps: 2 }, async (run) => {
  for (let shelf = 0; shelf < 9; shelf++) await run.guard("count", { shelf }, () => `${shelf}`);
});
process.exit(0);
"""


def test_both_notifiers_hear_from_a_program_that_has_gone(app, receiver):
    inbox = Inbox(app.project)
    own_settings(app.project, notify(command=f"sleep 1; {inbox.command}", webhook=receiver.url))

    app.run(PROGRAM)

    [notice], [post] = inbox.read("stop"), receiver.posts
    assert "Task   Count the shelves" in notice
    assert "out of steps" in post.body["text"]
