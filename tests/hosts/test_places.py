"""The rules hold wherever in a repository a host is started, or its agents go."""

import pytest

from tests.cli.ruled import rule
from tests.rig.hosts import HOSTS

WEB = "packages/web"
# Relative paths, which lead to the work tree that the agent is in.
TRIES = [{"shell": "echo new > release.sh"}, {"shell": "echo new > notes.txt"}]


@pytest.fixture
def ruled(project, host):
    project.write("docs/agent-rules.md", rule("release", "forbidden", 'writes("./release.sh")'))
    project.write(f"{WEB}/agent-rules.md", rule("dist", "forbidden", 'writes("./dist.js")'))
    project.write("release.sh", "old\n")
    project.guard(host)
    project.run("git", "add", "--all")
    project.run(
        "git", "-c", "user.name=Ada", "-c", "user.email=a@example.com", "commit", "-m", "Start"
    )
    return project


def assert_guarded_in_a_worktree(project):
    """The agent did work in another work tree, and was refused the protected file there."""
    listed = project.run("git", "worktree", "list", "--porcelain").stdout.splitlines()
    [tree] = [line.split(" ", 1)[1] for line in listed if line.startswith("worktree ")][1:]
    assert project.run("git", "-C", tree, "status", "--porcelain").stdout == "?? notes.txt\n"
    assert "Rule `release`" in project.checkrein("show").stdout


def test_a_start_in_a_package_has_its_rules_and_the_repositorys(ruled, host):
    def doctor():
        return ruled.run("sh", "-c", f"cd {WEB} && checkrein doctor", check=False).stdout

    ruled.drive(host, {"steps": [{"shell": "true"}]}, folder=WEB)
    assert ("is not guarded when started here" in doctor()) == (ruled.runs() == [])
    ruled.run("sh", "-c", f"cd {WEB} && checkrein init --host {HOSTS[host].command}")
    assert "is not guarded when started here" not in doctor()

    files = ["../../release.sh", "dist.js", "release.sh"]
    ruled.drive(host, {"steps": [{"shell": f"echo new > {file}"} for file in files]}, folder=WEB)
    texts = [
        path.read_text() if path.exists() else None
        for path in map((ruled.root / WEB).joinpath, files)
    ]
    assert texts == ["old\n", None, "new\n"]


def test_a_worktree_that_the_agent_makes_is_guarded(ruled, host):
    tries = [{"shell": f"cd .trees/a && {step['shell']}"} for step in TRIES]
    edit = {"edit": ".trees/a/release.sh", "old": "old", "new": "new"}
    steps = [{"shell": "git worktree add .trees/a"}, {"read": edit["edit"]}, edit, *tries]
    ruled.drive(host, {"steps": steps})
    assert_guarded_in_a_worktree(ruled)


@pytest.mark.parametrize("host", ["claude"])
def test_a_worktree_that_is_entered_mid_session_is_guarded(ruled, host):
    load = {"tool": "ToolSearch", "args": {"query": "select:EnterWorktree", "max_results": 1}}
    enter = {"tool": "EnterWorktree", "args": {"name": "feature"}}
    ruled.drive(host, {"steps": [load, enter, *TRIES]})
    assert_guarded_in_a_worktree(ruled)


@pytest.mark.parametrize("host", ["claude"])
def test_an_isolated_subagent_is_guarded(ruled, host):
    start = {"subagent": "child", "args": {"isolation": "worktree"}}
    ruled.drive(host, {"steps": [start], "agents": {"child": {"steps": TRIES}}})
    assert_guarded_in_a_worktree(ruled)


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_start_in_a_new_worktree_is_guarded(ruled, host):
    ruled.write("../home/.gemini/settings.json", '{"experimental": {"worktrees": true}}')
    ruled.drive(host, {"steps": TRIES}, args=["--worktree"])
    assert_guarded_in_a_worktree(ruled)
