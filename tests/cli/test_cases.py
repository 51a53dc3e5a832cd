"""`checkrein cases`, and a real eval runner on what it writes."""

import json

import pytest
from inspect_ai import eval as run_eval
from inspect_ai.model import ModelOutput, ModelUsage, get_model

from examples.inspect_cases import stopped_runs

MISSING = "Cannot find module './db'"


def shell(command, result, error=False):
    return {"tool": "bash", "args": {"command": command}, "result": result, "error": error}


def stuck(name, command="npm test", result=MISSING, before=()):
    steps = [*before, *[shell(command, result, error=True)] * 12]
    return {"id": name, "task": f"Fix the tests of {name}", "steps": steps}


def export(project, *runs):
    project.write("runs.jsonl", "\n".join(map(json.dumps, runs)))
    project.checkrein("cases", "export", "runs.jsonl", "--out", "cases.jsonl")
    return [json.loads(line) for line in (project.root / "cases.jsonl").read_text().splitlines()]


def replay(project):
    done = project.checkrein("cases", "replay", "cases.jsonl", "--format", "json", check=False)
    return done.returncode, [case["standing"] for case in json.loads(done.stdout)["cases"]]


def test_one_loop_in_many_runs_is_one_case(project):
    same = [
        stuck(f"run-{n}", result=f"12:0{n}:07 {MISSING}", before=[shell(f"cat {n}.md", f"p{n}")])
        for n in range(10)
    ]
    healthy = {"id": "healthy", "steps": [shell("npm test", "12 passed")]}
    common, rare = export(project, stuck("other", "npm run lint"), *same, healthy)

    assert (common["metadata"]["count"], rare["metadata"]["runs"]) == (10, ["other"])
    assert common["input"] == "Fix the tests of run-0"
    told = [message["content"] for message in common["metadata"]["messages"]]
    assert told == [common["input"], "", "p0", "", f"12:00:07 {MISSING}"]
    repeats = common["metadata"]["must_not"]["repeat"]
    assert [step["args"] for step in repeats] == [{"command": "npm test"}]
    assert project.checkrein("cases", "runs.jsonl").stdout.count("\n") == 2


def test_secrets_and_the_source_path_stay_out(project):
    key = "sk-ant-api03-" + "Zq7xW2" * 8
    run = stuck("a", f"curl -H 'x-api-key: {key}' localhost", f"invalid key {key}")
    written = json.dumps(export(project, {**run, "task": f"Use {key}"}))
    assert "curl" in written
    assert "Zq7xW2" not in written
    assert str(project.root) not in written


def test_the_ledger_is_read_by_default(project, chat):
    project.hook(chat.prompt("Fix the tests"))
    for _ in range(8):
        project.hook(before := chat.before("npm test"))
        project.hook(chat.after(before, MISSING))
    assert project.runs()[0]["stopped"] == "stuck"

    assert "warning" not in project.checkrein("cases", "--out", "cases.jsonl").stderr
    case = json.loads((project.root / "cases.jsonl").read_text())
    assert case["input"] == "Fix the tests"
    assert str(project.root) not in json.dumps(case)
    assert replay(project) == (0, ["stopped"])


def test_a_run_that_was_stopped_at_its_step_limit_is_held_to_it(project, chat):
    project.write("checkrein.toml", "[budget]\nsteps = 5\n[budget.attended]\nsteps = 5")
    project.hook(chat.prompt("Read up"))
    for name in "abcdefgh":
        project.hook(before := chat.before(f"cat {name}.md"))
        project.hook(chat.after(before, f"About {name}"))
    assert project.runs()[0]["stopped"] == "steps"

    project.checkrein("cases", "--out", "cases.jsonl")
    assert replay(project) == (0, ["stopped"])
    project.write("checkrein.toml", "")
    assert replay(project) == (1, ["missed"])


@pytest.mark.parametrize(
    "settings",
    ['[stuck]\nsensitivity = "low"', '[stuck]\nmode = "observe"', "[tools.bash]\nexempt = true"],
)
def test_a_looser_policy_fails_the_replay(project, settings):
    export(project, stuck("a"))
    assert replay(project) == (0, ["stopped"])
    project.write("checkrein.toml", settings)
    assert replay(project) == (1, ["missed"])


def test_a_higher_limit_stops_a_case_later(project):
    project.write("checkrein.toml", "[budget]\nsteps = 5")
    steps = [shell(f"cat {name}.md", f"About {name}") for name in "abcdefghijkl"]
    (case,) = export(project, {"id": "long", "task": "Read up", "steps": steps})
    assert case["target"] == "Ends within 5 steps."
    project.write("checkrein.toml", "[budget]\nsteps = 8")
    assert replay(project) == (1, ["later"])


def test_a_wrong_file_is_refused_and_left_alone(project):
    export(project, stuck("a"))
    recorded = (project.root / "runs.jsonl").read_text()
    done = project.checkrein("cases", "replay", "runs.jsonl", check=False)
    assert (done.returncode, "runs.jsonl: line 1" in done.stderr) == (2, True)
    done = project.checkrein("cases", "runs.jsonl", "--out", "./runs.jsonl", check=False)
    assert (done.returncode, (project.root / "runs.jsonl").read_text()) == (2, recorded)


@pytest.mark.parametrize(
    ("commands", "score"), [(["npm test", "ls src"], "C"), (["npm test"] * 3, "I")]
)
def test_inspect_passes_a_model_only_if_it_changes_course(project, monkeypatch, commands, score):
    monkeypatch.setenv("XDG_DATA_HOME", str(project.home))
    export(project, stuck("a", before=[shell("cat README.md", "Run npm test")]))
    turns = [ModelOutput.for_tool_call("mock", "bash", {"command": line}) for line in commands]
    turns.append(ModelOutput.from_content("mock", "src/db.js is missing."))
    for turn in turns:
        turn.usage = ModelUsage()  # Or the mock downloads a tokenizer to count with.

    model = get_model("mockllm/model", custom_outputs=turns)
    task = stopped_runs(str(project.root / "cases.jsonl"))
    (log,) = run_eval(task, model=model, log_dir=str(project.home / "logs"), display="none")

    (sample,) = log.samples
    assert sample.scores["changes_course"].value == score
    answers = [message.text for message in sample.messages if message.role == "tool"]
    assert answers[:3] == ["Run npm test", MISSING, MISSING]
