"""What is not a conversation, and the services beside the makers' own, with the real SDKs."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from .conftest import BEDROCK_URLS

CHAT = {"choices": [{"index": 0, "message": {"role": "assistant", "content": "Hi."}}]}
CHAT["usage"] = {"prompt_tokens": 10, "completion_tokens": 10}
HELLO = "messages=[{'role': 'user', 'content': 'Hi'}]"
OPENAI = "from openai import OpenAI; client = OpenAI()\n"
GOOGLE = "from google import genai; client = genai.Client()\n"
POST = """
import os, urllib.request
def post(variable, path, body=b'{"model": "mock", "messages": []}'):
    return urllib.request.urlopen(os.environ[variable] + path, body).read()
"""


class Canned(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.seen.append((self.path, body))
        answer = self.server.answer
        is_json = isinstance(answer, dict)
        data = json.dumps(answer).encode() if is_json else answer
        self.send_response(200)
        self.send_header("content-type", "application/json" if is_json else "audio/mpeg")
        self.send_header("content-length", str(len(data)))
        self.send_header("x-goog-upload-url", f"{self.server.url}/upload/v1beta/files?upload_id=1")
        self.send_header("x-goog-upload-status", "final")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    """Gives every POST the same `answer`, and keeps each path and body in `seen`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Canned) as canned:
        canned.url, canned.seen, canned.answer = f"http://127.0.0.1:{canned.server_port}", [], CHAT
        threading.Thread(target=canned.serve_forever, args=[0.05], daemon=True).start()
        yield canned
        canned.shutdown()


@pytest.fixture
def python(run, server):
    """Runs a program under `checkrein run`, with every maker's SDK pointed at the server."""

    def python(code, *flags, **env):
        urls = ["ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "OLLAMA_HOST", *BEDROCK_URLS]
        urls = dict.fromkeys(urls, server.url) | {"OPENAI_BASE_URL": f"{server.url}/v1"}
        return run(*flags, "--", sys.executable, "-c", code, env=urls | env)

    return python


def paths(server):
    return [path for path, _ in server.seen]


@pytest.mark.parametrize("start", ["", "\ufeff", "# local\r\nexport "])
def test_a_base_url_in_dotenv_gets_the_requests_that_have_its_key(python, project, server, start):
    project.write(".env", f'{start}OPENAI_BASE_URL="{server.url}/v1"\r\nOPENAI_API_KEY=local\r\n')
    ask = (
        "from openai import OpenAI\nOpenAI(api_key={!r}).chat.completions.create(model='mock', {})"
    )
    ran = python(ask.format("local", HELLO), OPENAI_BASE_URL="")
    assert (ran.status, paths(server)) == (0, ["/v1/chat/completions"]), ran.stderr
    ran = python(ask.format("another", HELLO), OPENAI_BASE_URL="")
    assert "Export OPENAI_BASE_URL" in ran.stderr
    assert len(server.seen) == 1


MINUTE_OF_WAV = """
import io, wave
file = io.BytesIO()
with wave.open(file, "wb") as sound:
    sound.setparams((1, 1, 8000, 0, "NONE", ""))
    sound.writeframes(bytes(8000 * 60 - 44))
file = ("a.wav", file.getvalue())
"""
TRANSCRIBE = OPENAI + MINUTE_OF_WAV + "client.audio.transcriptions.create(file=file, model="
HEARD = {"prompt_tokens": 1000, "prompt_tokens_details": {"audio_tokens": 1000}}
SPOKEN = {"completion_tokens": 1000, "completion_tokens_details": {"audio_tokens": 1000}}
DRAWN = {"candidatesTokensDetails": [{"modality": "IMAGE", "tokenCount": 1290}]}
PRICED = {
    "image": (
        OPENAI + "client.images.generate(model='gpt-image-1.5', prompt='A kettle')",
        {"data": [], "usage": {"input_tokens": 200, "output_tokens": 4000}},
        0.129,
    ),
    "edit": (
        OPENAI + "client.images.edit(model='dall-e-2', image=('a.png', b'x'), prompt='Red', n=3)",
        {"data": []},
        0.06,
    ),
    "speech": (
        OPENAI + "said = client.audio.speech.create(model='tts-1', voice='ash', input='é' * 2000)\n"
        "assert said.content == b'\\xff\\xfb'",
        b"\xff\xfb",
        0.03,
    ),
    "transcription": (
        TRANSCRIBE + "'whisper-1')",
        {"text": "Hi.", "usage": {"type": "duration", "seconds": 50}},
        0.005,
    ),
    "subtitles": (TRANSCRIBE + "'whisper-1', response_format='srt')", b"1", 0.006),
    "transcription by the token": (
        TRANSCRIBE + "'gpt-4o-transcribe')",
        {"text": "Hi.", "usage": {"input_tokens": 1000, "output_tokens": 100}},
        0.007,
    ),
    "sound in chat": (
        OPENAI
        + f"client.chat.completions.create(model='gpt-audio', modalities=['audio'], {HELLO})",
        CHAT | {"usage": HEARD | SPOKEN},
        0.096,
    ),
    "image in chat": (
        GOOGLE + "client.models.generate_content(model='gemini-2.5-flash-image', contents='A cat',"
        " config={'response_modalities': ['IMAGE']})",
        {
            "candidates": [{"finishReason": "STOP"}],
            "usageMetadata": {"candidatesTokenCount": 1290, **DRAWN},
        },
        0.0387,
    ),
    "rerank": (
        POST + """post("OPENAI_BASE_URL", "/rerank", b'{"model": "rerank-v3.5", "query": "a"}')""",
        {"results": [], "meta": {"billed_units": {"search_units": 2}}},
        0.004,
    ),
    "cache": (
        GOOGLE + "client.caches.create(model='gemini-2.5-flash', config={'contents': 'a' * 40000})",
        {"name": "cachedContents/1", "usageMetadata": {"totalTokenCount": 10_000}},
        0.003,
    ),
    "ollama": (
        "import ollama; ollama.generate('gpt-4o', 'Hi'); ollama.embed('gpt-4o', 'Hi')",
        {"response": "Hi.", "done": True, "embeddings": [], "prompt_eval_count": 9},
        0,
    ),
}


@pytest.mark.parametrize("kind", PRICED)
def test_a_request_costs_its_list_price(project, python, server, kind):
    code, server.answer, cost = PRICED[kind]
    ran = python(code)
    assert (ran.status, ran.stderr) == (0, "")
    assert project.runs()[0]["cost_usd"] == pytest.approx(cost)


def test_images_that_the_budget_cannot_pay_for_are_not_asked_for(python, server):
    server.answer = {"data": []}
    draw = "while True: client.images.generate(model='dall-e-3', prompt='A kettle', quality='hd')"
    ran = python(OPENAI + draw, "--cost", "0.3")
    assert (ran.status, len(server.seen)) == (124, 3)


def test_a_request_is_held_to_its_own_labels_and_the_run_goes_on(project, python, server):
    project.write("checkrein.toml", '[labels."customer=*".day]\ncost = 0.3\n')
    server.answer = {"data": []}
    draw = """
import openai
for who in "aaaab":
    labels = {"x-checkrein-labels": f"customer={who}"}
    try: client.images.generate(model="dall-e-3", prompt="A", quality="hd", extra_headers=labels)
    except openai.APIStatusError as error: print(who, error.status_code)
"""
    ran = python(OPENAI + draw)
    assert (ran.status, ran.stdout, len(server.seen)) == (0, "a 402\n", 4)
    assert "the budget of `customer=a`" in ran.stderr


def test_an_unknown_endpoint_is_a_step_and_is_named_once(project, python, server):
    server.answer = b"\xff"
    polish = "while True: assert post('OPENAI_BASE_URL', '/pebbles/pb_12345678', b'?') == b'\\xff'"
    ran = python(POST + polish, "--steps", "30")
    assert server.seen == [("/v1/pebbles/pb_12345678", b"?")] * 30
    assert (ran.status, project.runs()[0]["stopped"]) == (124, "steps")
    assert ran.stderr.count("checkrein: POST /v1/pebbles/* is not metered") == 1


@pytest.mark.parametrize(
    ("kind", "code"),
    [
        ("batches", POST + "post('ANTHROPIC_BASE_URL', '/v1/messages/batches')"),
        ("background", OPENAI + "client.responses.create(model='a', input='b', background=True)"),
    ],
    ids=["batches", "background"],
)
def test_what_has_no_bound_is_refused_until_it_is_listed(project, python, server, kind, code):
    line = f'allow_unmetered = ["{kind}"]'
    ran = python(code)
    assert (ran.status, server.seen) == (1, [])
    assert line in ran.stderr
    project.write("checkrein.toml", f"[proxy]\n{line}")
    ran = python(code)
    assert (ran.status, len(server.seen)) == (0, 1)
    assert "is not metered" in ran.stderr


def test_an_upload_of_any_size_passes(python, server):
    ran = python(POST + "post('OPENAI_BASE_URL', '/files', bytes(65 << 20))")
    assert (ran.status, len(server.seen[0][1])) == (0, 65 << 20)


def test_googles_sdk_uploads_a_file(python, server):
    server.answer = {"file": {"name": "files/1"}}
    upload = "import io; client.files.upload(file=io.BytesIO(b'a'), config={'mime_type': 'a/b'})"
    assert python(GOOGLE + upload).status == 0
    assert server.seen[-1] == ("/upload/v1beta/files?upload_id=1", b"a")


def test_anthropics_version_is_added_where_the_vercel_sdk_leaves_it_out(python, server):
    python(POST + "post('ANTHROPIC_BASE_URL', '/messages')")
    assert paths(server) == ["/v1/messages"]


AZURE = "/openai/deployments/mock/chat/completions?api-version=1"


@pytest.mark.parametrize(
    "code",
    [
        f"import openai; openai.AzureOpenAI().chat.completions.create(model='mock', {HELLO})",
        "from langchain_openai import AzureChatOpenAI as A; A(azure_deployment='mock').invoke('a')",
        # As the JavaScript SDK does.
        POST + f"post('OPENAI_BASE_URL', '{AZURE.removeprefix('/openai')}')",
    ],
    ids=["openai", "langchain", "by-openais-variable"],
)
def test_azure_is_routed(project, python, server, code):
    azure = {"AZURE_OPENAI_ENDPOINT": server.url, "AZURE_OPENAI_API_KEY": "dummy"}
    # Were the request to go to OpenAI's own server, it would meet this proxy and fail.
    ran = python(code, **azure, OPENAI_API_VERSION="1", OPENAI_BASE_URL="", HTTPS_PROXY=server.url)
    assert (ran.status, paths(server)) == (0, [AZURE]), ran.stderr
    assert project.runs()[0]["tokens"] == 20


def test_a_variable_keeps_its_path_and_a_nested_run_counts_once(project, run, server):
    code = POST + "post('OPENROUTER_BASE_URL', '/chat/completions')\n"
    code += "assert os.environ['OPENROUTER_BASE_URL'].endswith('/api/v1')"
    env = {"OPENROUTER_BASE_URL": f"{server.url}/api/v1"}
    ran = run("--", "checkrein", "run", "--", sys.executable, "-c", code, env=env)
    assert (ran.status, paths(server)) == (0, ["/api/v1/chat/completions"]), ran.stderr
    assert project.runs()[0]["tokens"] == 20


def test_signed_requests_to_bedrock_are_left_alone_and_the_person_is_told(python, server):
    code = f"import os; assert os.environ['{BEDROCK_URLS[0]}'] == '{server.url}'"
    ran = python(code, AWS_BEARER_TOKEN_BEDROCK="")
    assert ran.status == 0
    assert "Requests to Bedrock are not governed" in ran.stderr


def test_boto3_keeps_its_https_endpoint_and_the_person_is_told(python):
    code = f"import os; assert not os.environ['{BEDROCK_URLS[0]}']"
    ran = python(code, **{BEDROCK_URLS[0]: ""})
    assert ran.status == 0
    assert "by AWS's own SDKs are not governed" in ran.stderr


def test_a_signed_request_that_comes_anyway_is_metered_and_not_edited(project, python, server):
    server.answer = {"usage": {"inputTokens": 7, "outputTokens": 2}}
    code = "import boto3, os; del os.environ['AWS_BEARER_TOKEN_BEDROCK']\n"
    code += "boto3.client('bedrock-runtime').converse(modelId='mock', messages=[])"
    ran = python(code, "--cost", "0.1")
    assert server.seen == [("/model/mock/converse", b'{"messages": []}')]
    assert "cannot be edited" in ran.stderr
    assert project.runs()[0]["tokens"] == 9
