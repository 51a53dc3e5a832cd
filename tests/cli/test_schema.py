"""`checkrein schema`, in a real validator, held to what checkrein itself accepts."""

import json
import re
import tomllib

import pytest
from jsonschema import Draft7Validator

from tests.rig.hosts import ROOT
from tests.rig.project import Project

EXAMPLES = [
    pytest.param(text, id=f"{page.name}-{number}")
    for page in sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
    for number, text in enumerate(re.findall(r"```toml\n(.*?)```", page.read_text(), re.DOTALL))
    if "[dependencies]" not in text
]
# Each is tried under every key. With those that are wrong only in spelling, the schema is lenient.
VALUES = ["0", "1", "40", "-1", "0.5", "2e6", "true", "[]", "['a', 'b c']", "['a', 1]", "['']"]
VALUES += ["{}", "{ no_such_key = 1 }", "[{}]", "''", "'-5'", "'a, b'", "'unlimited'", "'30'"]
VALUES += ["'observe'", "' High '", "'READ'", "'spawn'", "'https://example.com/a'"]
SPELLINGS = ["'0'", "'1,000'", "'1.5M'", "'5e-1'", "'US$5'", "'1h, 30m'", "'01:30:00'", "'PT1H'"]


@pytest.fixture(scope="module")
def schema(tmp_path_factory):
    return json.loads(Project(tmp_path_factory.mktemp("schema")).checkrein("schema").stdout)


def keys(table, path=()):
    """The path and the schema of every key."""
    if isinstance(named := table.get("additionalProperties"), dict):
        yield from keys(named, (*path, "some_name"))
    for name, key in table.get("properties", {}).items():
        yield (*path, name), key
        yield from keys(key, (*path, name))


def document(path, value):
    lines = {path: value}
    if path[0] == "prices" and len(path) == 3:
        lines = {(*path[:2], needed): "1" for needed in ("input", "output")} | lines
    return "".join(f"{'.'.join(key)} = {it}\n" for key, it in lines.items())


def is_valid(schema, text):
    return Draft7Validator(schema).is_valid(tomllib.loads(text))


def is_read(project, text):
    project.write("checkrein.toml", text)
    done = project.checkrein("audit", "--format=json", "run.jsonl", check=False)
    assert done.returncode == 0 or "checkrein.toml:" in done.stderr, done.stderr
    return done.returncode == 0


@pytest.fixture
def project(project):
    project.write("run.jsonl", '{"steps": [{"tool": "search"}]}\n')
    return project


def test_it_is_a_schema_and_describes_every_key(schema):
    Draft7Validator.check_schema(schema)
    described = {path: key["description"] for path, key in keys(schema)}
    assert described["budget", "attended", "cost"] == "The most money, in US dollars."
    assert all(words.endswith(".") for words in described.values())


@pytest.mark.parametrize("text", EXAMPLES)
def test_both_take_each_example_in_the_docs(schema, project, text):
    assert is_valid(schema, text)
    assert is_read(project, text)


def test_both_take_the_first_file_with_its_defaults_switched_on(schema, project):
    project.checkrein("init", "--host", "claude")
    text = re.sub(r"^# (?=\w+ = )", "", (project.root / "checkrein.toml").read_text(), flags=re.M)
    assert tomllib.loads(text)["budget"]["steps"]
    assert is_valid(schema, text)
    assert is_read(project, text)


@pytest.mark.parametrize(
    "text",
    [
        "steps = 40",
        "[budget.attended]\nwrap_up_after = 4",
        "[agents]\nsteps = 4",
        "[agents.' ']\nsteps = 4",
        "[tools.bank.pay]\neffect = 'external'",
        "[prices.m]\ninput = 2",
        "[prices.m]\noutput = 2",
        "[budget]\ndepth = 4294967296",
    ],
)
def test_both_refuse_a_bad_file(schema, project, text):
    assert not is_valid(schema, text)
    assert not is_read(project, text)


def test_they_agree_on_each_value_under_every_key(schema, project):
    for path, _ in keys(schema):
        taken = []
        for value in VALUES + SPELLINGS:
            text = document(path, value)
            valid, read = is_valid(schema, text), is_read(project, text)
            assert valid == read or (valid and value in SPELLINGS), text
            taken.append(read)
        assert any(taken), path
