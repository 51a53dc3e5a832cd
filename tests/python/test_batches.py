"""Many conversations in one run, and tools as frameworks really call them."""

import asyncio

import agents
import pytest
from checkrein import Refusal, Run, guard, metered

from tests.cli.ruled import rule

ITEMS = [f"Classify the ticket about {topic}" for topic in "abcdefghijkl"]


@metered
def ask(messages):
    has_asked = any(message["role"] == "assistant" for message in messages)
    call = {"id": "call_1", "function": {"name": "get_policy", "arguments": "{}"}}
    message = {"content": "refund"} if has_asked else {"tool_calls": [call]}
    usage = {"prompt_tokens": 10, "completion_tokens": 1}
    return {"model": "gpt-6.3-astra", "choices": [{"message": message}], "usage": usage}


@guard
def get_policy():
    return "Refunds within thirty days."


async def classify(item):
    messages = [{"role": "user", "content": item}]
    ask(messages=messages)
    await asyncio.sleep(0)
    assert get_policy() == "Refunds within thirty days."
    await asyncio.sleep(0)
    ask(messages=[*messages, {"role": "assistant", "content": ""}])


async def one_by_one(items):
    for item in items:
        await classify(item)


async def all_at_once(items):
    await asyncio.gather(*map(classify, items))


@pytest.mark.parametrize("batch", [one_by_one, all_at_once])
def test_a_batch_is_no_loop(batch):
    with Run("Classify the tickets") as run:
        asyncio.run(batch(ITEMS))
    assert (run.result.finished, run.result.stopped) == (True, None)


def test_a_loop_is_stopped_though_its_prompt_is_written_anew_each_turn():
    with Run("Classify the ticket") as run:
        for number in range(30):
            ask(messages=[{"role": "user", "content": f"Turn {'I' * number}"}])
            get_policy()
    assert run.result.stopped == "stuck"


def test_a_frameworks_context_is_no_argument(project):
    @guard
    def send_payment(context, to):
        return f"paid {to}"

    with Run("Pay"):
        answers = [send_payment(agents.RunContextWrapper(f"private {n}"), "ann") for n in (1, 2)]
    assert [isinstance(answer, Refusal) for answer in answers] == [False, True]
    assert not any(b"private" in file.read_bytes() for file in project.state.rglob("*.jsonl"))


@pytest.mark.parametrize(
    ("output", "has_passed"),
    [
        ("Exit code: 2\nFAILED", False),
        ("Error: make: *** [test]", False),
        ("3 passed", False),
        ("3 passed\nexit code: 0", True),
    ],
)
def test_a_shell_tool_may_return_its_failure(output, has_passed):
    with Run("Test") as run:
        guard(lambda command: output, name="run_shell")("make test")
    assert run.result.done.passed.items == ["make test"] * has_passed


@pytest.mark.parametrize(
    ("tool", "args"),
    [("read_file", {"file_name": ".env"}), ("run_python_code", {"code": "open('.env').read()"})],
)
def test_a_file_is_known_under_any_name(project, tool, args):
    project.write("docs/agent-rules.md", rule("private", "forbidden", 'reads(".env")'))
    with Run("Read") as run:
        assert run.call(tool, args).ask().kind == "refuse"


@pytest.mark.parametrize(("limits", "is_told"), [({"cost": 1}, True), ({"steps": 9}, False)])
def test_a_cost_limit_with_nothing_metered_says_so(limits, is_told):
    with Run("Look", **limits) as run:
        get_policy()
    assert any("do not hold" in caveat for caveat in run.result.caveats) == is_told
