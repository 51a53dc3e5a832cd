"""Runs for a person to look at."""

import json
import subprocess

from tests.cli.ruled import rule
from tests.rig.payloads import Chat

NEEDS_APPROVAL = rule("deploys", "approval", 'runs("deploy")')
ATTENDED = {"CLAUDE_CODE_ENTRYPOINT": "cli"}


def cli(project, *args, folder=None, env=(), stdin=""):
    """Runs checkrein in any folder, with more variables."""
    return subprocess.run(
        ["checkrein", *args],
        cwd=folder or project.root,
        env=project.env | dict(env),
        input=stdin,
        capture_output=True,
        text=True,
        timeout=120,
    )


def neighbour(project, name):
    """Another repository of the same user."""
    folder = project.root.parent / name
    project.run("git", "init", "--quiet", str(folder))
    return folder


def worktree(project, name):
    folder = project.root.parent / name
    author = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]
    project.run("git", *author, "commit", "--quiet", "--allow-empty", "-m", "Begin")
    project.run("git", "worktree", "add", "--quiet", str(folder))
    return folder


class Agent:
    """A session of Claude Code that has been given a task."""

    def __init__(self, project, task, steps=0, folder=None, env=()):
        self.project, self.env = project, env
        self.chat = Chat(folder or project.root, project.home)
        self.send(self.chat.prompt(task))
        self.work(steps)

    def send(self, payload):
        done = cli(self.project, "hook", "claude", env=self.env, stdin=json.dumps(payload))
        return json.loads(done.stdout or "{}")

    def ask(self, command, **fields):
        return self.send(self.chat.before(command) | fields)

    def work(self, steps):
        for n in range(steps):
            call = self.chat.before(f"cat notes/{'abcdefghij'[n % 10] * (n + 3)}.md")
            self.chat.log_call(call)
            self.send(call)
            self.send(self.chat.after(call, call["tool_use_id"]))

    def spawn(self, name):
        """Starts a subagent, and returns the fields of its payloads."""
        fields = {"agent_id": f"id-{name}", "agent_type": name}
        self.send(self.chat.event("SubagentStart", **fields))
        return fields

    def finish(self):
        self.send(self.chat.event("Stop", last_assistant_message="Done."))
