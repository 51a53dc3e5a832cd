"""The official SDKs' responses, counted as they are."""

import asyncio

import anthropic
import openai
import pytest
from checkrein import Run, guard, metered
from google import genai

from tests.hosts.bill import assert_totals_match
from tests.rig.player import Player
from tests.rig.server import serve
from tests.rig.session import Result

KEY = "dummy-key"
HELLO = [{"role": "user", "content": "Hello"}]
CHAT = {"model": "gpt-6.3-astra", "messages": HELLO}
RESPONSES = {"model": "gpt-6.3-astra", "input": "Hello"}
MESSAGES = {"model": "claude-sonnet-5", "messages": HELLO, "max_tokens": 100}
GEMINI = {"model": "gemini-2.5-pro", "contents": "Hello"}
STREAM = {"stream": True}
USAGE = {"stream_options": {"include_usage": True}}


def chat(url):
    client = openai.OpenAI(base_url=f"{url}/v1", api_key=KEY)
    assert metered(client.chat.completions.create)(**CHAT).choices[0].message.content
    assert list(metered(client.chat.completions.create)(**CHAT, **STREAM, **USAGE))
    with metered(client.chat.completions.stream)(**CHAT, **USAGE) as stream:
        assert stream.get_final_completion().choices


def responses(url):
    client = openai.OpenAI(base_url=f"{url}/v1", api_key=KEY)
    assert metered(client.responses.create)(**RESPONSES).output_text
    with metered(client.responses.create)(**RESPONSES, **STREAM) as stream:
        assert list(stream)


def messages(url):
    client = anthropic.Anthropic(base_url=url, api_key=KEY)
    assert metered(client.messages.create)(**MESSAGES).content
    assert list(metered(client.messages.create)(**MESSAGES, **STREAM))
    with metered(client.messages.stream)(**MESSAGES) as stream:
        assert list(stream.text_stream)


def gemini(url):
    client = genai.Client(api_key=KEY, vertexai=False, http_options={"base_url": url})
    assert metered(client.models.generate_content)(**GEMINI).text
    assert list(metered(client.models.generate_content_stream)(**GEMINI))


def interactions(url):
    client = genai.Client(api_key=KEY, vertexai=False, http_options={"base_url": url})
    ask = {"model": GEMINI["model"], "input": "Hello"}
    assert metered(client.interactions.create)(**ask).output_text
    assert list(metered(client.interactions.create)(**ask, **STREAM))


def asynchronously(url):
    async def ask():
        async with openai.AsyncOpenAI(base_url=f"{url}/v1", api_key=KEY) as client:
            assert (await metered(client.responses.create)(**RESPONSES)).output_text
            stream = await metered(client.responses.create)(**RESPONSES, **STREAM)
            assert [event async for event in stream]
        async with (
            anthropic.AsyncAnthropic(base_url=url, api_key=KEY) as client,
            metered(client.messages.stream)(**MESSAGES) as stream,
        ):
            assert await stream.get_final_message()

    asyncio.run(ask())


@pytest.mark.parametrize("ask", [chat, responses, messages, gemini, interactions, asynchronously])
def test_usage_is_the_bill(project, ask):
    player = Player({"usage": {"input": 3000, "cached": 1000, "cache_write": 500}})
    with serve(player) as url, Run("Ask") as run:
        ask(url)
    assert (run.result.done.last_words, run.result.caveats) == ("Mock summary", [])
    assert_totals_match(project.runs()[0], Result(0, "", "", project.root, player.exchanges))


def test_a_model_that_only_talks_is_told_and_then_stopped():
    player = Player({})
    with serve(player) as url, Run("Talk") as run:
        ask = metered(openai.OpenAI(base_url=f"{url}/v1", api_key=KEY).chat.completions.create)
        for _ in range(50):
            ask(**CHAT)
    assert run.result.stopped == "stuck"
    assert any("checkrein" in str(each.request.history) for each in player.exchanges)
    assert len(HELLO) == 1


def test_a_user_may_ask_for_a_call_again():
    sent = []

    @guard
    def send_message(to):
        sent.append(to)
        return "sent"

    with serve(Player({})) as url, Run("Chat") as run:
        ask = metered(openai.OpenAI(base_url=f"{url}/v1", api_key=KEY).chat.completions.create)
        messages = [*HELLO, {"role": "assistant", "content": "Hello."}]
        result = {"role": "tool", "tool_call_id": "1", "content": "sent"}
        for words in ["Ping Ann", "It was lost", "Once more", "And again", "A last try", "Retry"]:
            ask(model=CHAT["model"], messages=[*messages, {"role": "user", "content": words}])
            send_message("ann")
            ask(model=CHAT["model"], messages=[*messages, result])
    assert (len(sent), run.result.stopped) == (6, None)
