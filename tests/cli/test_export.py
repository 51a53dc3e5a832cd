"""`checkrein export`, read by OpenTelemetry's own definitions of OTLP and its conventions."""

import base64
import json
import subprocess
from contextlib import contextmanager

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes as gen_ai

from tests.cli.notified import TWO_STEPS, WORKS_FOR_EVER, converse, work
from tests.cli.reins import placed
from tests.rig.proxied import proxied
from tests.rig.receiver import until

CONVENTIONS = {value for name, value in vars(gen_ai).items() if name.startswith("GEN_AI_")}
OPERATIONS = {operation.value for operation in gen_ai.GenAiOperationNameValues}
TOKEN = "ghp_" + "Zq9x" * 9


def parse(request):
    """OTLP's JSON differs from protobuf's in having ids in hex. An unknown field is an error."""

    def recoded(fields):
        ids = fields.keys() & {"traceId", "spanId", "parentSpanId"}
        return fields | {key: base64.b64encode(bytes.fromhex(fields[key])).decode() for key in ids}

    fields = json.loads(json.dumps(request), object_hook=recoded)
    return ParseDict(fields, ExportTraceServiceRequest()).resource_spans[0]


def spans_in(requests):
    return [span for request in requests for span in parse(request).scope_spans[0].spans]


def attributes(holder):
    return {it.key: getattr(it.value, it.value.WhichOneof("value")) for it in holder.attributes}


def exported(project, *args):
    return spans_in(map(json.loads, project.checkrein("export", *args).stdout.splitlines()))


@pytest.fixture
def stopped(project, chat):
    """A run with a call that works, a subagent's that fails, and one past its limit."""
    project.write("checkrein.toml", TWO_STEPS)
    project.hook(chat.prompt(f"Mend the teapot with {TOKEN}"))
    chat.log_call(call := chat.before("cat teapot.txt"))
    project.hook(call)
    project.hook(chat.after(call, "a cracked spout"))
    project.hook(call := chat.before("glue") | {"agent_id": "a1", "agent_type": "mender"})
    project.hook(call | {"hook_event_name": "PostToolUseFailure", "error": "no such glue"})
    project.hook(chat.before("cat more.txt"))
    return project.runs()[0]


def test_a_run_is_a_tree_of_spans_by_the_conventions(project, chat, stopped):
    spans = exported(project)

    names = {span.span_id: span.name for span in spans}
    tree = [(names.get(span.parent_span_id), span.name, span.status.code) for span in spans]
    assert sorted(tree[1:]) == [
        ("invoke_agent claude", "chat claude-sonnet-5", Status.STATUS_CODE_UNSET),
        ("invoke_agent claude", "execute_tool Bash", Status.STATUS_CODE_UNSET),
        ("invoke_agent claude", "execute_tool Bash", Status.STATUS_CODE_ERROR),
        ("invoke_agent claude", "invoke_agent mender", Status.STATUS_CODE_UNSET),
        ("invoke_agent mender", "execute_tool Bash", Status.STATUS_CODE_ERROR),
    ]
    root, run = spans[0], attributes(spans[0])
    assert (root.parent_span_id, root.status.code) == (b"", Status.STATUS_CODE_ERROR)
    assert (run["checkrein.run.id"], run["checkrein.run.stopped"]) == (stopped["id"], "steps")
    assert run[gen_ai.GEN_AI_CONVERSATION_ID] == chat.id
    assert len(names) == len(spans)
    for span in spans:
        assert (span.trace_id, len(span.trace_id), len(span.span_id)) == (root.trace_id, 16, 8)
        assert root.start_time_unix_nano <= span.start_time_unix_nano
        assert span.start_time_unix_nano <= span.end_time_unix_nano <= root.end_time_unix_nano
        assert {key for key in attributes(span) if key.startswith("gen_ai.")} <= CONVENTIONS
        assert attributes(span)[gen_ai.GEN_AI_OPERATION_NAME] in OPERATIONS
    [turn] = [attributes(span) for span in spans if span.kind == Span.SPAN_KIND_CLIENT]
    assert turn[gen_ai.GEN_AI_PROVIDER_NAME] == gen_ai.GenAiProviderNameValues.ANTHROPIC.value
    assert turn[gen_ai.GEN_AI_USAGE_INPUT_TOKENS] == 20_004
    assert turn[gen_ai.GEN_AI_USAGE_CACHE_READ_INPUT_TOKENS] == 20_000
    assert turn["checkrein.cost_usd"] == stopped["cost_usd"]
    assert [event.name for event in spans[-1].events] == ["checkrein.stop"]


def test_texts_are_left_out_unless_asked_for_and_ids_stay_the_same(project, stopped):
    plain, whole = exported(project), exported(project, stopped["id"][:5], "--content")
    for text in ("Mend the teapot", "teapot.txt", "cracked spout", "no such glue"):
        assert (text in str(plain), text in str(whole)) == (False, True)
    assert "Zq9x" not in str(whole)
    assert [span.span_id for span in plain] == [span.span_id for span in whole]


def test_audit_reads_the_spans_back(project, stopped):
    project.checkrein("export", "--content", "--to", "spans.jsonl")
    report = project.checkrein("audit", "spans.jsonl", "--format", "json", check=False)
    [run] = json.loads(report.stdout)["runs"]
    assert run["tokens"] == stopped["tokens"]


@pytest.mark.parametrize("kind", ["folder", "postgres"])
def test_the_spans_of_a_proxys_run_add_up_to_its_bill(project, kind, request):
    ledger = request.getfixturevalue("postgres").url if kind == "postgres" else str(project.state)
    with proxied(placed(project), WORKS_FOR_EVER, ledger=ledger) as url:
        converse(url, 3, x_checkrein_run="nightly")

    run, *spans = map(attributes, exported(project, "nightly", "--ledger", ledger))

    costs = [span["checkrein.cost_usd"] for span in spans if "checkrein.cost_usd" in span]
    assert (len(costs), sum(costs)) == (3, pytest.approx(run["checkrein.run.cost_usd"]))
    assert (run["checkrein.run.name"], run["checkrein.run.steps"]) == ("nightly", 3)


@pytest.mark.usefixtures("stopped")
def test_the_standard_variables_name_the_collector(project, receiver):
    variables = [f"OTEL_EXPORTER_OTLP_ENDPOINT={receiver.url}/otlp/", "OTEL_SERVICE_NAME=agents"]
    variables += [
        "OTEL_EXPORTER_OTLP_HEADERS=Authorization=Basic%20YQ==",
        "OTEL_RESOURCE_ATTRIBUTES=a=b",
    ]

    done = project.run("env", *variables, "checkrein", "export")
    project.run(
        "env", f"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT={receiver.url}/own", "checkrein", "export"
    )

    assert (done.stdout, done.stderr) == ("", "Exported 1 run as 6 spans.\n")
    post, other = receiver.posts
    assert (post.path, other.path) == ("/otlp/v1/traces", "/own")
    assert post.headers["authorization"] == "Basic YQ=="
    assert attributes(parse(post.body).resource) == {"service.name": "agents", "a": "b"}


@pytest.mark.usefixtures("stopped")
@pytest.mark.parametrize(
    ("status", "answer", "tries", "said"),
    [
        (401, {}, 1, "answered 401"),
        (503, {}, 3, "answered 503"),
        (200, {"partialSuccess": {"rejectedSpans": "2", "errorMessage": "old"}}, 1, "2 spans: old"),
    ],
)
def test_a_collector_that_does_not_take_them_is_an_error(
    project, receiver, status, answer, tries, said
):
    receiver.status, receiver.answer = status, answer
    done = project.checkrein("export", "--to", receiver.url, check=False)
    assert (done.returncode, said in done.stderr, len(receiver.posts)) == (2, True, tries)


@pytest.mark.usefixtures("stopped")
def test_runs_are_chosen_by_time_and_a_wrong_one_is_named(project):
    assert (len(exported(project, "--since", "1h")), exported(project, "--since", "2999-01")) == (
        6,
        [],
    )
    assert "nightly" in project.checkrein("export", "nightly", check=False).stderr


@contextmanager
def following(project, *args):
    with subprocess.Popen(placed(project)("checkrein", "export", "--follow", *args)) as process:
        try:
            yield
        finally:
            process.terminate()


def test_following_sends_each_span_once_across_outages_and_restarts(
    project, chat, stopped, receiver
):
    def names():
        return [span.name for span in spans_in(post.body for post in receiver.posts)]

    def marks():
        return [file.read_bytes() for file in sorted(project.state.glob("kept/*"))]

    work(project, calls=1, task="This one stays open.")
    receiver.status = 400
    with following(project, "--to", receiver.url):
        until(lambda: receiver.posts)
    before, receiver.status = marks(), 200
    receiver.posts.clear()
    with following(project, "--to", receiver.url):
        until(lambda: marks() != before and stopped["id"].encode() in b"".join(marks()))
    assert len(names()) == 6

    receiver.posts.clear()
    project.checkrein("extend", stopped["id"], "--steps", "5")
    project.hook(chat.before("cat last.txt"))
    project.hook(chat.event("Stop"))
    with following(project, "--to", receiver.url, "--idle", "1s"):
        until(lambda: len(names()) >= 4)
    assert sorted(names()) == ["execute_tool Bash"] * 2 + ["invoke_agent claude"] * 2
