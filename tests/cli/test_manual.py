"""The completions in real shells, and the manual in `man`."""

import os
import re
import subprocess

import pytest

BASH = """source <(checkrein completions bash)
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
$(complete -p checkrein | grep -o '_checkrein') checkrein "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
printf '%s\\n' "${COMPREPLY[@]}"
"""
FISH = 'checkrein completions fish | source; complete --do-complete "$argv" | cut -f1'
# zsh completes only at a prompt, so it is given a terminal, a line and a tab.
ZSH = """zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'autoload compinit; compinit -u -D; source <(checkrein completions zsh)'
zpty -w shell 'say() { print -- ${${(z)BUFFER}[-1]} >completed; exit }'
zpty -w shell 'zle -N say; bindkey "^X" say; print RE""ADY'
zpty -r shell seen '*READY*'
zpty -w -n shell "$*"$'\\t\\C-x'
zpty -r shell >/dev/null
cat completed
"""
SHELLS = {
    "bash": ["bash", "-c", BASH, "bash"],
    "fish": ["fish", "--no-config", "-c", FISH, "--"],
    "zsh": ["zsh", "-f", "-c", ZSH, "zsh"],
}


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize(
    ("typed", "word"),
    [("cali", "calibrate"), ("rules lock --ins", "--install-hook"), ("init --host gem", "gemini")],
)
def test_a_shell_completes_commands_flags_and_values(project, shell, typed, word):
    done = project.run("timeout", "120", *SHELLS[shell], "checkrein", *typed.split())
    assert done.stdout.split() == [word]


def read(project, page):
    done = project.run("env", "MANWIDTH=200", "man", "--warnings", "--local-file", page)
    assert not done.stderr
    return done.stdout


def test_the_manual_has_a_page_for_each_command_that_it_names(project):
    project.write("checkrein.1", project.checkrein("man").stdout)
    front = read(project, "checkrein.1")
    assert "CHECKREIN_HOME" in front
    project.checkrein("man", "--out", "man/man1")
    pages = {page.stem: read(project, page) for page in project.root.glob("man/man1/*.1")}
    named = set(re.findall(r"(checkrein-[a-z-]+)\(1\)", front + "".join(pages.values())))
    assert named == set(pages) - {"checkrein"}
    assert "--install-hook" in pages["checkrein-rules-lock"]


def test_a_folder_that_cannot_be_made_is_named(project):
    project.write("taken", "")
    done = project.checkrein("man", "--out", "taken/man1", check=False)
    assert (done.returncode, "taken/man1" in done.stderr) == (2, True)


@pytest.mark.parametrize("args", [["completions", "bash"], ["man"], ["schema"]])
def test_a_reader_that_has_gone_is_no_error(project, args):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as gone:
        command = ["checkrein", *args]
        done = subprocess.run(command, env=project.env, stdout=gone, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, b"")
