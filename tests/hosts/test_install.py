"""What `init` installs works in the real hosts, and `doctor` agrees with them about trust."""

import hashlib
import json
import re

import pytest

from tests.rig.hosts import HOSTS
from tests.rig.project import CHECKREIN

ONE_CALL = {"steps": [{"shell": "touch ran"}]}


def test_the_users_hooks_work_with_checkrein_off_the_path(project, host):
    odd = project.bin / "it's $HOME" / "checkrein"
    odd.parent.mkdir()
    odd.symlink_to(CHECKREIN)
    init = ["checkrein", "init", "--user", "--host", HOSTS[host].command]
    project.run("env", f"PATH={odd.parent}", *init)

    project.drive(host, ONE_CALL, path=[])

    assert [run["steps"] for run in project.runs()] == [2]  # the call, and the final answer


def test_a_missing_binary_is_said_aloud_and_holds_nothing_up(project, host):
    project.guard(host)
    (project.bin / "checkrein").unlink()

    result = project.drive(host, ONE_CALL, timeout=120)

    assert (result.exit_code, result.requests) == (0, 2)
    assert (project.root / "ran").exists()
    said = "UserPromptSubmit Failed" if host == "codex" else "checkrein.*(not found|NOT guarding)"
    assert re.search(said, result.shown)


def trust_as_codex_does(project):
    """Write what Codex writes when a person trusts the project and then each hook."""
    file = project.root / ".codex/hooks.json"
    lines = [f'projects."{project.root}".trust_level = "trusted"']
    for event, [group] in json.loads(file.read_text())["hooks"].items():
        name = re.sub(r"\B(?=[A-Z])", "_", event).lower()
        identity = {"event_name": name, "hooks": [{"async": False, **group["hooks"][0]}]}
        text = json.dumps(identity, sort_keys=True, separators=(",", ":"))
        digest = hashlib.sha256(text.encode()).hexdigest()
        lines.append(f'hooks.state."{file}:{name}:0:0".trusted_hash = "sha256:{digest}"')
    project.write("../home/.codex/config.toml", "\n".join([*lines, ""]))


@pytest.mark.parametrize("host", ["codex"])
def test_doctor_passes_exactly_when_codex_runs_the_hooks(project, host):
    def verdicts():
        before = len(project.runs())
        project.drive(host, ONE_CALL, trusted=False)
        return project.checkrein("doctor", check=False).returncode, len(project.runs()) - before

    project.guard(host)
    assert verdicts() == (1, 0)

    trust_as_codex_does(project)
    assert verdicts() == (0, 1)

    hooks = (project.root / ".codex/hooks.json").read_text()
    project.write(".codex/hooks.json", re.sub(r'"timeout": \d+', '"timeout": 2', hooks))
    assert verdicts() == (1, 0)
