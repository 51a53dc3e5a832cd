"""An override waives a rule within its scope, while its signer is allowed and its chain whole."""

import json

import pytest

from tests.cli.ruled import decide, rule

RULES = rule("frozen", "forbidden", 'writes("a", "b")') + rule("push", "forbidden", 'runs("push")')


@pytest.fixture(autouse=True)
def signed_up(project):
    (project.home / ".ssh").mkdir()
    for key in (".ssh/id_ed25519", "stranger"):
        project.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(project.home / key))
    project.write("docs/agent-rules.md", RULES)
    allow(project, 'namespaces="git,checkrein-override"')


def allow(project, options):
    key = (project.home / ".ssh/id_ed25519.pub").read_text().strip()
    project.write("docs/allowed_signers", f"# Leads\r\nann@example.com {options} {key}\r\n")
    commit(project)


def commit(project):
    project.run("git", "add", ".")
    project.run("git", "-c", "user.name=Ann", "-c", "user.email=a@example.com", "commit", "-m", "x")


def override(project, *args, check=True):
    return project.checkrein("rules", "override", *args, "--reason", "a hotfix", check=check)


def verify(project):
    return project.checkrein("rules", "override", "--verify", check=False)


@pytest.mark.parametrize(
    ("terms", "freed", "refused"),
    [
        (["frozen"], "touch a b", "push"),
        (["frozen", "--paths", "a"], "touch a c", "touch a b"),
        (["frozen", "--paths", "a"], "touch a", "touch web/a"),
        (["push", "--command", "push dev"], "push dev", "push dev && push prod"),
    ],
)
def test_it_frees_its_scope_and_no_more(project, chat, terms, freed, refused):
    assert decide(project, chat.before(freed))[0] == "deny"

    override(project, *terms)

    assert decide(project, chat.before(freed)) == (None, "")
    assert decide(project, chat.before(refused))[0] == "deny"


def test_one_for_a_commit_ends_with_the_next(project, chat):
    override(project, "push", "--commit", "HEAD")
    assert decide(project, chat.before("push"))[0] is None
    commit(project)
    assert decide(project, chat.before("push"))[0] == "deny"


def test_it_expires(project, chat):
    override(project, "push", "--expires", "1ms")
    assert verify(project).stdout.startswith("expired")
    assert decide(project, chat.before("push"))[0] == "deny"


@pytest.mark.parametrize(
    "options", ['namespaces="git"', 'valid-before="20200101"', "cert-authority"]
)
def test_it_ends_with_its_signers_right_to_sign(project, chat, options):
    override(project, "push")
    allow(project, options)
    assert decide(project, chat.before("push"))[0] == "deny"


def test_a_key_that_is_not_committed_signs_nothing(project):
    project.write("docs/allowed_signers", "bob " + (project.home / "stranger.pub").read_text())

    done = override(project, "push", "--key", str(project.home / "stranger"), check=False)

    assert (done.returncode, "may not sign" in done.stderr) == (2, True)
    assert not (project.root / "docs/overrides.jsonl").exists()


@pytest.mark.parametrize(
    "tamper",
    [
        pytest.param(lambda a, b, c: [a, b, c.replace("hotfix", "whim")], id="edited"),
        pytest.param(lambda a, b, c: [a, c, b], id="reordered"),
        pytest.param(lambda a, b, c: [a, c], id="middle-removed"),
        pytest.param(lambda a, b, c: [a, b], id="last-removed"),
    ],
)
def test_a_broken_chain_waives_nothing(project, chat, tamper):
    for name in ("push", "frozen", "frozen"):
        override(project, name)
    rows = (project.root / "docs/overrides.jsonl").read_text().splitlines()
    project.write("docs/overrides.jsonl", "\ufeff" + "\r\n\r\n".join(rows))
    assert verify(project).returncode == 0, "saving it another way is no change"

    project.write("docs/overrides.jsonl", "\n".join(tamper(*rows)))

    decision, said = decide(project, chat.before("push"))
    assert (decision, "is broken" in said) == ("deny", True)
    assert verify(project).returncode == 1
    assert override(project, "push", check=False).returncode == 2


def test_a_person_may_accept_a_shorter_file(project):
    override(project, "push")
    (project.root / "docs/overrides.jsonl").unlink()
    assert verify(project).returncode == 1
    project.checkrein("rules", "override", "--accept")
    assert verify(project).returncode == 0


def test_a_row_signed_with_a_shared_secret_is_named_and_not_honoured(project, chat):
    row = {"task_id": "T-1", "finding_code": "rule.failed", "signature": "0" * 32}
    project.write("overrides.jsonl", json.dumps(row))

    assert "HMAC" in verify(project).stdout
    assert decide(project, chat.before("push"))[0] == "deny"
    override(project, "push")
    assert decide(project, chat.before("push"))[0] is None
