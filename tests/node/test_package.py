"""What a user gets from the tarball: the command, and the code of the docs."""

import re
import shutil
import tomllib

import pytest

from tests.rig.hosts import ROOT

from .conftest import AI_SDKS

VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
PAGES = {page: (ROOT / page).read_text() for page in ("README.md", "docs/node.md")}
# A program, and the start of what it prints, which a comment on its last line gives.
EXAMPLES = [
    pytest.param(code, id=f"{page}-{number}")
    for page, text in PAGES.items()
    for number, code in enumerate(re.findall(r"```js\n(.*?)```", text, re.DOTALL))
]
LOOP = {"steps": [{"tool": "search", "args": {"query": "ADR-019"}}], "loop_from": 0}


@pytest.mark.parametrize("ai_sdk", AI_SDKS)
@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_prints_what_it_says(app, code):
    if "checks:" in code:
        rules = re.search(r"```markdown\n(.*?)```", PAGES["docs/node.md"], re.DOTALL)[1]
        app.project.write("docs/agent-rules.md", rules)
    promised = code.rpartition("// ")[2].strip().removesuffix("…")
    name = "app.cjs" if "require(" in code else "app.mjs"
    assert app.run(code, LOOP, name).startswith(promised)


def test_npx_runs_the_native_command_and_its_hooks_outlive_the_cache(project, packed):
    for program in ("node", "npx"):
        (project.bin / program).symlink_to(shutil.which(program))
    (project.bin / "checkrein").unlink()
    tarball = packed / f"checkrein-{VERSION}.tgz"
    npx = ["npx", "--offline", "--yes", f"--package={tarball}", "checkrein"]
    assert project.run(*npx, "--version").stdout == f"checkrein {VERSION}\n"

    project.run(*npx, "init", "--host", "claude")
    shutil.rmtree(project.home / ".npm")
    binary = project.state / "bin/checkrein"
    assert not binary.read_bytes().startswith(b"#!")
    project.run(str(binary), "doctor")
