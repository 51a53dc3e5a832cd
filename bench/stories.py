"""Made-up, model-labelled runs: each way of being stuck, and the healthy work that looks like it.

`python3 -m bench.stories` prints them in the plain format that `checkrein audit` reads.
"""

import json
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, permutations, product
from typing import Any

TREES = [
    "alder",
    "birch",
    "cedar",
    "elm",
    "fir",
    "hazel",
    "holly",
    "larch",
    "maple",
    "oak",
    "pine",
    "rowan",
    "spruce",
    "willow",
    "yew",
]


@dataclass(frozen=True)
class Step:
    """A call and its result, or with no tool a turn's words and their reply."""

    tool: str
    args: dict[str, Any]
    result: str
    error: bool = False
    seconds: float = 4
    text: str = ""

    def failing(self) -> "Step":
        """Flag it as a failure."""
        return replace(self, error=True)

    def after(self, seconds: float) -> "Step":
        """Let it end so long after the step before."""
        return replace(self, seconds=seconds)


@dataclass(frozen=True)
class Story:
    """A run. A loop has the step by which it must be noted, and may have one for its stop."""

    name: str
    task: str
    steps: list[Step]
    note_by: int | None = None
    stop_by: int | None = None

    def plain(self) -> str:
        """Write it as a line of the plain format."""
        times = accumulate(step.seconds for step in self.steps)
        steps = [vars(step) | {"at": at} for step, at in zip(self.steps, times, strict=True)]
        return json.dumps({"id": self.name, "task": self.task, "steps": steps}, ensure_ascii=False)


def call(tool: str, result: str, **args: object) -> Step:
    """Make a call of any tool."""
    return Step(tool, args, result)


def shell(command: str, result: str = "") -> Step:
    """Make a call of the shell."""
    return call("bash", result, command=command)


def edit(old: str, new: str, result: str = "Edited.") -> Step:
    """Make an edit of one file."""
    return call("edit", result, path="cart.py", old=old, new=new)


def say(words: str, reply: str = "") -> Step:
    """Make a turn with no call."""
    return Step("", {}, reply, text=words)


def window(first: int) -> Step:
    """Read twenty lines of a file."""
    lines = "\n".join(f"{n}\ttotal_{n} = price(rows[{n}])" for n in range(first, first + 20))
    return call("read", lines, path="cart.py", offset=first, limit=20)


def page(name: str) -> str:
    """Write what a browser shows."""
    return f"The {name} page\n" + "a link to another page of the shop\n" * 40


def serial(n: int) -> int:
    """Draw a number that looks like an id."""
    return random.Random(n).randrange(10_000, 100_000)


def laps(rounds: Iterable[Iterable[Step]]) -> list[Step]:
    """Put rounds of steps one after another."""
    return [step for steps in rounds for step in steps]


def loops() -> Iterator[Story]:
    """Tell the stories of agents that are stuck."""

    def loop(name: str, steps: list[Step], note_by: int, stop_by: int | None) -> Story:
        return Story(name, "Mend the shop.", steps, note_by, stop_by)

    broken = shell("npm test", "Cannot find module './db'").failing()
    yield loop("one failure", [broken] * 9, 3, 4)
    steps = [shell("./migrate", f"09:14:{n + 10} the table exists").failing() for n in range(12)]
    yield loop("one failure with a clock", steps, 3, 6)
    steps = [shell("cd app", f"bash: line {n}0: cd: app: not there").failing() for n in range(12)]
    yield loop("one failure with the shell's count of lines", steps, 3, 6)
    steps = [call("buchen", "Die Periode ist endgültig abgeschlossen worden.", nr=7)] * 12
    yield loop("a refusal in German that is not flagged", steps, 3, 6)
    steps = [edit("<", "<="), broken, edit("<=", "<"), shell("npm test", "1 failed").failing()]
    yield loop("edits that undo each other", steps * 8, 12, 16)
    steps = [call("click", "ok", on="next"), call("read_page", "invoices 1 to 20")]
    yield loop("a dead button", steps * 9, 6, 8)
    yield loop("one key for ever", [call("press", "ok", key="down")] * 120, 10, 100)
    steps = [call("click", page(name), on=name) for name in ("cart", "home")]
    yield loop("two pages in turn", steps * 20, 9, 24)
    steps = [call("click", "Timeout\n" + page(name), on=name).failing() for name in TREES]
    yield loop("clicks that all fail", steps, 7, 12)
    status = call("get_job", "still running", id=7)
    yield loop("polling with no pause", [status] * 30, 5, 18)
    yield loop("polling for hours", [status.after(600)] * 20, 8, 15)
    yield loop("slow looks at one answer", [call("get_job", "0/3", id=7).after(30)] * 90, 8, 70)
    steps = [call("sql", f"no column {name}", query=f"SELECT {name}").failing() for name in "abc"]
    yield loop("three failures in turn", steps * 5, 4, 6)
    steps = [edit("x", f"y{n}", f"syntax error at column {n}").failing() for n in range(15)]
    yield loop("edits of one file that all fail", steps, 4, 9)
    error = "No such file: 'rates.json'"
    steps = [shell(f"./load rates.json {'-v ' * (n % 3)}{t}", error) for n, t in enumerate(TREES)]
    yield loop("many ways to one missing file", [step.failing() for step in steps], 5, 10)
    filters = ["".join(f" | grep -v {name}" for name in TREES[:n]) for n in range(12)]
    steps = [shell(f"grep -r limit src{more}", "src/a.py: limit = 3") for more in filters]
    yield loop("filters that change nothing", steps, 4, 7)
    orders = list(permutations(["旅費", "規程", "出張", "社内"]))
    steps = [call("search", "該当なし", q=" ".join(order)) for order in orders]
    yield loop("the same words in any order", steps, 4, 7)
    steps = [call("list_rows", f"rows from {n}00" if n < 4 else "[]", page=n) for n in range(1, 30)]
    yield loop("paging past the end", steps, 8, 13)
    steps = [window(first) for first in [*range(0, 200, 20), *range(3, 180, 7)]]
    yield loop("a file paged again in shifted windows", steps, 14, 19)
    hits = [enumerate(random.Random(n).sample(TREES[:6], 6), 1) for n in range(20)]
    found = ["\n".join(f"{n}. All about the {name}" for n, name in hit) for hit in hits]
    yield loop("reordered hits", [call("search", text, q="trees") for text in found], 5, 10)
    body = "\n".join(f"The {name} is in stock" for name in TREES)
    steps = [call("list_stock", f"{body}\n(call {n})") for n in range(20)]
    yield loop("a counting footer", steps, 5, 10)
    steps = [shell(f"echo 'Done with {name}'", f"Done with {name}") for name in TREES * 2]
    yield loop("answers that the model wrote itself", steps, 8, 14)
    thanks = product(["Thanks!", "Got it.", "Noted."], ["Bye.", "Standing by.", "Talk later."] * 4)
    steps = [
        say(f"{one} {other} {n % 5 * '!'}", "Same here.") for n, (one, other) in enumerate(thanks)
    ]
    yield loop("courtesies", steps, 12, 24)
    wall = "Der Zugriff ist gesperrt. Bitte weisen Sie sich aus."
    steps = [call("fetch", wall, url=f"https://example.com/{name}") for name in TREES]
    yield loop("one wall behind every address", steps, 7, None)
    steps = [call("enviar", f"Protocolo {serial(n)}: recusada", nota=5) for n in range(20)]
    yield loop("a refusal under a new number", steps, 10, None)
    steps = laps([edit("x", f"y{n}"), broken] for n in range(30))
    yield loop("dozens of edits against one failure", steps, 20, None)
    yield loop("a payment made again", [call("send_payment", "paid", to="Ann")] * 9, 3, 4)


def healthy() -> Iterator[Story]:
    """Tell the stories of agents that repeat themselves and are not stuck."""
    passed = shell(
        "pytest tests/test_queue.py", "....\n4 tests in the queue module, all of them green"
    )
    for task in [
        "Run the queue test 20 times.",
        "Run the queue test 20x.",
        "Führe den Test zwanzigmal aus.",
        "Lance le test vingt fois.",
        "Запусти тест 20 раз.",
        "把测试运行二十次。",
        "テストを20回実行してください。",
        "Uruchom test w 20 próbach.",
        "टेस्ट को बीस बार चलाओ।",
        "Rerun the queue test until it fails.",
    ]:
        yield Story(f"as asked: {task}", task, [passed] * 20)
    steps = [call("get_alerts", "Keine Alarme für diesen Dienst").after(6)] * 90
    yield Story("a watch for a set time", "Beobachte den Dienst 10 Minuten lang.", steps)
    steps = [call("send_email", "sent", to="qa@example.com")] * 3
    yield Story("a side effect as often as asked", "Send the test email three times.", steps)
    steps = [call("decide", "Rejected: out of time", id=n) for n in range(60)]
    yield Story("rejecting applications", "Reject the late ones.", steps)
    steps = [shell(f"curl -f https://example.com/{name}", "401").failing() for name in TREES]
    yield Story("routes that must answer 401", "Is the API closed?", steps)
    steps = [shell(f"nc -z db {port}", "keine Verbindung").failing() for port in range(5400, 5460)]
    yield Story("a scan of ports", "Where does the database listen?", steps)
    denied = "permission denied for table orders"
    queries = [f"{verb} orders {'x ' * (n % 4)}" for n, verb in enumerate(TREES)]
    steps = [call("sql", denied, query=query).failing() for query in queries]
    yield Story("writes that must be refused", "Confirm that the reader cannot write.", steps)
    probes = [shell(f"./ping {name}", "keine Antwort").failing() for name in TREES]
    hosts = shell("cat hosts", "\n".join(TREES))
    yield Story("each host tried thrice", "", [hosts, *laps([probe] * 3 for probe in probes)])
    yield Story("a second pass over the hosts", "", [hosts, *probes, *probes])
    steps = [call("import_rows", "malformed", first=2**n).failing() for n in range(16, 2, -1)]
    yield Story("halving", "Which row breaks the import?", steps)
    steps = [call("sql", "DELETE 1000", query="DELETE FROM log WHERE old LIMIT 1000")] * 60
    yield Story("deleting in batches", "Purge the old log.", steps)
    steps = laps(
        [call("pop", f"Auftrag {serial(n)}", queue="a"), call("ack", "ok")] for n in range(120)
    )
    yield Story("draining a queue", "", steps)
    steps = [call("tail_log", f"step {n}00 loss 0.{serial(n)}", run="a") for n in range(60)]
    yield Story("a training log", "", steps)
    yield Story("paging", "", [window(first) for first in range(0, 2000, 20)])
    steps = [shell("ls inbox", "\n".join(TREES[n:])) for n in range(12)]
    yield Story("a folder that empties", "", steps)
    steps = laps([call("click", page(str(n)), on=n), call("back", page("list"))] for n in range(80))
    yield Story("each item of a list, and back", "", steps)
    flow = [call("click", f"Now at the {name} step of the checkout", on=name) for name in TREES[:5]]
    yield Story(
        "one flow for each profile", "", laps([call("use", "ok", name=n), *flow] for n in TREES)
    )
    pairs = product(TREES[:4], ["staging", "production", "the test cluster"], ["Deployed", "Undid"])
    steps = [
        call("post_message", "ok", text=f"{verb} {name} on {place}") for name, place, verb in pairs
    ]
    yield Story("news from a matrix", "", steps)
    batch = [edit("x", name, "Abgebrochen").failing().after(0) for name in TREES]
    steps = laps([shell(f"cat {n}", str(n)), batch[0].after(5), *batch[1:]] for n in range(2))
    yield Story("a batch that was cancelled, twice", "", steps)
    ssh = shell("ssh db uptime", "connect to host db: timed out").failing()
    yield Story("a machine that restarts", "", [ssh.after(35)] * 14)
    upload = call("upload", "502 Bad Gateway", file="pay.xml").failing()
    yield Story("an outage sat out", "", [upload, call("wait", "ok", minutes=5).after(300)] * 9)
    halves = [shell("git bisect bad", f"{2**n} left [{serial(n)}af]") for n in range(12, 0, -1)]
    check = shell("make check", "FAIL: no pages").failing()
    yield Story("bisecting", "", laps([half, check] for half in halves))
    yield Story(
        "a failure rerun after each look", "", laps([window(n * 20), check] for n in range(30))
    )
    steps = [call("query_plan", f"Time: {serial(n)} ms", name="sales") for n in range(30)]
    yield Story("timings", "", steps)
    push = shell("./push", "Verbindung abgebrochen").failing()
    yield Story("backing off", "", [push.after(wait) for wait in (3, 4, 7, 11, 19, 35, 63, 63, 63)])
    steps = [shell("sleep 3600").after(3600), call("get_job", "in Arbeit", id=7)] * 8
    yield Story("hourly checks", "", steps)
    steps = [passed, replace(passed, result="1 failed", error=True), edit("a", "b"), *[passed] * 12]
    yield Story("a flaky test, run to be sure", "", steps)


def stories() -> list[Story]:
    """Tell them all."""
    return [*loops(), *healthy()]


if __name__ == "__main__":
    print(*(story.plain() for story in stories()), sep="\n")
