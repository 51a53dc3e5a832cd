"""The files of a release, made by scripts/package and installed as a user would."""

import json
import os
import re
import signal
import subprocess
import sys
import tarfile
import tomllib

import pytest

from tests.rig.hosts import ROOT

from .conftest import NODE, npm
from .test_package import VERSION

pytestmark = pytest.mark.xdist_group("package")


@pytest.fixture(scope="module")
def dist(tmp_path_factory, packed):
    """It waits for `packed`, which builds into the same folder."""
    folder = tmp_path_factory.mktemp("dist")
    env = {"DIST": str(folder), "PYTHON": sys.executable, "CHECKREIN_PROFILE": "dev"}
    command = [ROOT / "scripts/package", "archive", "npm", "common"]
    subprocess.run(command, env=os.environ | env, check=True)
    return folder


def install(project, *tarballs):
    (project.bin / "node").symlink_to(NODE)
    (project.bin / "checkrein").unlink()
    (project.bin / "checkrein").symlink_to(project.root / "node_modules/.bin/checkrein")
    project.write("package.json", "{}")
    cache = f"--cache={project.home / 'npm'}"
    npm("install", "--offline", "--no-audit", cache, *tarballs, cwd=project.root)


def test_every_package_has_the_same_version():
    python = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    node = json.loads((ROOT / "bindings/node/package.json").read_text())
    assert python["version"] == node["version"] == VERSION


def test_the_checksums_cover_every_file(dist):
    checked = subprocess.check_output(["sha256sum", "--check", "SHA256SUMS"], cwd=dist, text=True)
    assert {*re.findall("(.*): OK", checked), "SHA256SUMS"} == {it.name for it in dist.iterdir()}


def test_the_archive_has_the_command_and_what_goes_with_it(dist, project):
    with tarfile.open(*dist.glob("*-linux-gnu.tar.gz")) as archive:
        archive.extractall(project.home, filter="data")
    (folder,) = project.home.glob("checkrein-*")
    schema = project.run(folder / "checkrein", "schema").stdout
    assert (folder / "checkrein.schema.json").read_text() == schema
    for path in ("completions/_checkrein", "man/man1/checkrein-run.1", "LICENSE-MIT"):
        assert (folder / path).read_text()


def test_the_main_package_takes_its_native_files_from_the_platforms(dist, project):
    install(project, *dist.glob("*.tgz"))
    (platform,) = project.root.glob("node_modules/@checkrein/*")
    main = json.loads((project.root / "node_modules/checkrein/package.json").read_text())
    assert main["optionalDependencies"] == {f"@checkrein/{platform.name}": VERSION}

    project.run("node", "--eval", "require('checkrein').govern('Hello', {}, () => {})")
    assert "Hello" in project.checkrein("show").stdout
    assert project.run("checkrein", "run", "cat", stdin="heard").stdout == "heard"
    assert project.checkrein("run", "--", "sh", "-c", "exit 7", check=False).returncode == 7

    project.checkrein("init", "--host", "claude")
    link = project.state / "bin/checkrein"
    assert link.readlink() == platform / "checkrein", "a hook has no time to start Node"
    project.checkrein("doctor")

    line = "trap 'exit 9' TERM; echo up; while :; do sleep 0.1; done"
    command = ["checkrein", "run", "--time=2m", "--", "sh", "-c", line]
    with subprocess.Popen(
        command, cwd=project.root, env=project.env, stdout=subprocess.PIPE
    ) as run:
        assert run.stdout.readline() == b"up\n"
        run.send_signal(signal.SIGTERM)
    assert run.returncode == 9


def test_without_the_platforms_package_both_entries_name_the_cure(dist, project):
    install(project, "--omit=optional", dist / f"checkrein-{VERSION}.tgz")
    for command in (["checkrein", "runs"], ["node", "--eval", "require('checkrein')"]):
        done = project.run(*command, check=False)
        assert done.returncode not in (0, 2)
        assert "optional dependencies" in done.stderr
