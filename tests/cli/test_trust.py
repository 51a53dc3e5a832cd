"""A project's own checks run once a person has trusted them, and never pass unless they ran."""

import pytest

from tests.cli.ruled import decide, rule

CHECKER = """
from dataclasses import dataclass

@dataclass
class Unused:
    field: "int"

def no_sql(trace):
    return not any(file.endswith(".sql") for file in trace.edited_files), "SQL is generated"

class RuleChecker:
    def tested(self, trace):
        return trace.tests_exit_code == 0

    def crashes(self, trace):
        raise SystemExit(0)

    def forgets(self, trace):
        pass
"""


def test_a_function_runs_only_as_it_was_trusted(project, chat):
    project.write("docs/agent-rules.md", rule("sql", "forbidden", "no_sql"))
    project.write("rule_checker.py", CHECKER + "open('ran', 'w').close()\n")
    project.write("json.py", "raise SystemExit(0)\n")

    assert "NOT enforced" in decide(project, chat.before("touch a.sql"))[1]
    assert "not trusted" in project.checkrein("doctor", check=False).stdout
    assert not (project.root / "ran").exists()

    project.checkrein("trust")
    decision, said = decide(project, chat.before("touch b.sql"))
    assert (decision, "SQL is generated" in said) == ("deny", True)
    assert decide(project, chat.before("touch b.py")) == (None, "")

    project.write("rule_checker.py", CHECKER)
    assert "checkrein trust" in decide(project, chat.before("touch c.sql"))[1]


def test_a_method_sends_the_agent_back(project, chat):
    project.write("docs/agent-rules.md", rule("tests", "definition_of_done", "tested"))
    project.write("rule_checker.py", CHECKER)
    project.checkrein("trust")

    for line, decision in [("touch a.py", "block"), ("pytest", None)]:
        project.hook(call := chat.before(line))
        project.hook(chat.after(call, ""))
        assert project.hook(chat.event("Stop")).get("decision") == decision


def test_the_script_of_a_command_is_trusted_and_guarded_too(project, chat):
    project.write("docs/agent-rules.md", rule("prod", "forbidden", 'command("sh check.sh")'))
    project.write("check.sh", "if grep -q prod; then echo not there; exit 1; fi\n")
    project.checkrein("trust")

    assert "not there" in decide(project, chat.before("ssh prod"))[1]
    assert decide(project, chat.before("echo > check.sh"))[0] == "ask"
    project.checkrein("trust", "--revoke")
    assert "NOT enforced" in decide(project, chat.before("ssh prod1"))[1]
    project.checkrein("trust")
    project.write("check.sh", "true\n")
    assert "NOT enforced" in decide(project, chat.before("ssh prod2"))[1]


@pytest.mark.parametrize("check", ["crashes", "forgets", 'command("no-such-program")'])
def test_a_check_that_gives_no_answer_is_reported(project, chat, check):
    project.write("docs/agent-rules.md", rule("odd", "forbidden", check))
    project.write("rule_checker.py", CHECKER)
    project.checkrein("trust")

    assert "could not run" in decide(project, chat.before("ls"))[1]
    assert "could not run" in project.hook(chat.event("Stop"))["systemMessage"]
    assert "was not judged" in project.show()["caveats"][0]


def test_a_check_does_not_hold_up_the_conversation(project, chat):
    check = 'command("checkrein hook claude < event.json")'
    project.write("docs/agent-rules.md", rule("slow", "forbidden", check))
    project.write("event.json", f'{{"hook_event_name": "SessionStart", "session_id": "{chat.id}"}}')
    project.checkrein("trust")

    assert decide(project, chat.before("ls")) == (None, "")
    assert project.runs()[0]["steps"] == 1
