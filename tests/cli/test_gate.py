"""The GitHub Action and the pre-commit hooks install a release, here from a server on loopback."""

import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.cli.test_check import PROTECT, act, branch, commit, git
from tests.rig.hosts import ROOT
from tests.rig.project import CHECKREIN

VERSION = subprocess.check_output([CHECKREIN, "--version"], text=True).split()[1]
TARGET = subprocess.check_output(["rustc", "--print", "host-tuple"], text=True).strip()
NAME = f"checkrein-{VERSION}-{TARGET}"


class Forge:
    """A code host with the repository team/checkrein, whose source is a small stand-in."""

    def __init__(self, folder, url):
        self.url, self.source = url, folder / "team/checkrein"
        self.release = self.source / f"releases/download/v{VERSION}"
        self.archive = self.release / f"{NAME}.tar.gz"
        for made in (self.release, self.source / "scripts", self.source / "crates/cli/src"):
            made.mkdir(parents=True)
        for file in (".pre-commit-hooks.yaml", "scripts/released"):
            shutil.copy(ROOT / file, self.source / file)
        workspace = (
            f'[workspace]\nmembers = ["crates/cli"]\n[workspace.package]\nversion = "{VERSION}"'
        )
        package = '[package]\nname = "checkrein"\nversion.workspace = true\nedition = "2024"'
        (self.source / "Cargo.toml").write_text(workspace)
        (self.source / "crates/cli/Cargo.toml").write_text(package)
        (self.source / "crates/cli/src/main.rs").write_text('fn main() { println!("Built.") }')

    def publish(self):
        with tarfile.open(self.archive, "w:gz", compresslevel=0) as archive:
            archive.add(CHECKREIN, f"{NAME}/checkrein")
        checksum = hashlib.sha256(self.archive.read_bytes()).hexdigest()
        (self.release / "SHA256SUMS").write_text(f"{checksum}  {self.archive.name}\n")
        return checksum


@pytest.fixture
def forge(project, tmp_path):
    """The server, beside a project that breaks a rule and has no checkrein."""
    branch(project, PROTECT)
    project.write("scripts/ship.sh", "")
    commit(project)
    (project.root / "rule_report.json").unlink()
    (project.bin / "checkrein").unlink()
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "forge")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield Forge(tmp_path / "forge", f"http://127.0.0.1:{server.server_port}")
        server.shutdown()


def gate(project, forge, env=None, **inputs):
    """Run the action in a new job."""
    shutil.rmtree(project.home / "job", ignore_errors=True)
    runner = {
        "GITHUB_ACTION_PATH": str(forge.source),
        "GITHUB_SERVER_URL": forge.url,
        "RUNNER_TEMP": str(project.home / "job"),
    }
    return act(project, {"base": "main", "binary": "", **inputs}, **runner, **(env or {}))


def test_the_action_runs_a_release_only_if_its_checksum_is_right(project, forge):
    checksum = forge.publish()
    for inputs in [{}, {"sha256": checksum.upper()}]:
        done = gate(project, forge, **inputs)
        assert (done.returncode, "::error file=scripts/ship.sh" in done.stdout) == (1, True)
    assert git(project, "status", "--porcelain", "--ignored") == ""

    def refusal(**inputs):
        done = gate(project, forge, **inputs)
        assert (done.returncode, done.stdout) == (2, "")
        return done.stderr

    assert "does not have the checksum" in refusal(sha256="0" * 64)
    assert "64 hexadecimal digits" in refusal(sha256="../x")
    with forge.archive.open("ab") as archive:
        archive.write(b"\0")
    assert "does not have the checksum" in refusal()
    (forge.release / "SHA256SUMS").write_text("")
    assert "SHA256SUMS should list" in refusal()


def test_the_action_builds_only_when_there_is_no_release(project, forge):
    cargo = subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip()
    path = os.pathsep.join([str(Path(cargo, "bin")), project.env["PATH"]])

    done = gate(project, forge, {"PATH": path})

    assert (done.returncode, done.stdout) == (0, "Built.\n"), done.stderr
    forge.publish()
    assert gate(project, forge, {"PATH": path}).returncode == 1


def test_pre_commit_installs_the_release_of_its_origin_once(project, forge):
    for command in ["init", "add --all", "commit --message=Release", "tag v1"]:
        git(project, "-C", str(forge.source), *command.split())
    git(project, "clone", "--bare", str(forge.source), f"{forge.source}.git")
    git(project, "-C", f"{forge.source}.git", "update-server-info")
    forge.publish()
    hooks = "[{id: checkrein-rules-lock}, {id: checkrein-rules-lock-check}, {id: checkrein-lint}]"
    repository = f"{{repo: '{forge.url}/team/checkrein.git', rev: v1, hooks: {hooks}}}"
    project.write(".pre-commit-config.yaml", f"repos: [{repository}]")
    commit(project)
    run = partial(project.run, sys.executable, "-m", "pre_commit", "run", "--all-files")

    first = run(check=False)

    assert (project.root / "docs/agent-rules.lock.json").exists(), first.stdout
    assert (first.returncode, first.stdout.count("Failed")) == (1, 1), "the lock is not staged"
    forge.archive.unlink()
    git(project, "add", "--all")
    assert run().stdout.count("Passed") == 3
