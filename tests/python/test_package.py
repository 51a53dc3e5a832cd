"""The wheel, installed in an empty environment, and the code in the documentation."""

import os
import re
import subprocess
import sys
import tarfile
import venv
from pathlib import Path

import pytest

from tests.rig.hosts import ROOT
from tests.rig.player import Player
from tests.rig.server import serve

pytestmark = pytest.mark.xdist_group("package")
SCRIPT = {"steps": [{"tool": "search", "args": {"query": "ADR-019"}}], "loop_from": 0, "cap": 999}


def program(page):
    """A page's Python as one program, which writes the page's rules when it comes to them."""
    blocks = re.findall(r"^```(python|markdown)\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)
    write = "with open('docs/agent-rules.md', 'w') as rules: rules.write({!r})".format
    return "\n".join(text if language == "python" else write(text) for language, text in blocks)


def build(kind, folder):
    """In Cargo's dev profile, which `scripts/test` has built already."""
    command = [sys.executable, "-m", "build", "--no-isolation", kind, "--outdir", folder, ROOT]
    subprocess.run(command, env=os.environ | {"SETUPTOOLS_RUST_CARGO_PROFILE": "dev"}, check=True)
    (file,) = folder.iterdir()
    return file


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The new environment's `bin`."""
    wheel = build("--wheel", tmp_path_factory.mktemp("wheel"))
    assert "-cp310-abi3-" in wheel.name
    home = tmp_path_factory.mktemp("venv")
    venv.create(home, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", home / "bin/python"]
    subprocess.run([*pip, "install", "--no-index", wheel], check=True)
    return home / "bin"


def test_the_wheel_needs_nothing_else_and_brings_the_native_command(installed, project):
    code = "import checkrein as c\nwith c.Run('Hello'): print(c.__file__)"
    package = Path(project.run(installed / "python", "-c", code).stdout.strip()).parent
    assert package.is_relative_to(installed.parent)
    assert {"py.typed", "_native.pyi"} <= {file.name for file in package.iterdir()}
    assert (installed / "checkrein").read_bytes().startswith(b"\x7fELF")
    assert "Hello" in project.run(installed / "checkrein", "show").stdout


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_documentations_code_runs(installed, project, page):
    """It borrows the SDKs that it imports from these tests."""
    (project.root / "docs").mkdir()
    borrow = f"import sys; sys.path.append({str(Path(pytest.__file__).parents[1])!r})\n"
    project.write("page.py", borrow + program(page))
    with serve(Player(SCRIPT)) as url:
        keys = [
            f"OPENAI_BASE_URL={url}/v1",
            "OPENAI_API_KEY=dummy",
            "OPENAI_AGENTS_DISABLE_TRACING=1",
        ]
        printed = project.run("env", *keys, installed / "python", "page.py", stdin="y\n").stdout
    assert printed.startswith("checkrein stopped this run at step 4: it is stuck.")
    for promised in re.findall(r"print\(.*\)  # (.*)", program(page)):
        printed = printed.split(promised + "\n", 1)[1]


def test_the_sdist_has_all_that_cargo_needs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    with tarfile.open(build("--sdist", folder)) as sdist:
        sdist.extractall(folder, filter="data")
        names = {name.partition("/")[2] for name in sdist.getnames()}
    sources = ["git", "ls-files", "crates", "bindings/python"]
    assert set(subprocess.check_output(sources, cwd=ROOT, text=True).splitlines()) <= names
    (manifest,) = folder.glob("*/Cargo.toml")
    metadata = ["cargo", "metadata", "--locked", "--manifest-path", manifest]
    subprocess.run(metadata, check=True, stdout=subprocess.DEVNULL)
