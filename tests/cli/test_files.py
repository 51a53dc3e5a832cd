"""Which files apply: the user's, the repository's and its packages', in every work tree."""

import json

import pytest

from .ruled import decide, rule

RULES = "docs/agent-rules.md"
WEB = "packages/web"
PROTECT = rule("protect", "forbidden", 'writes("scripts/release.sh", "*.lock")')
PLACES = [".claude/worktrees/feature", "../feature"]


def sh(project, line, check=True):
    return project.run("sh", "-c", line, check=check)


def commit(project):
    sh(project, "git add -A && git -c user.name=Ann -c user.email=a@example.com commit -qm work")


def users(project, name, text):
    project.write(f"../home/.config/checkrein/{name}", text)


def monorepo(project, web):
    project.write(RULES, PROTECT)
    project.write(f"{WEB}/{RULES}", web)
    for file in ["scripts/release.sh", "deps/a.lock", f"{WEB}/src/a.js", "packages/api/a.js"]:
        project.write(file, "old\n")
    project.write(".gitignore", ".claude/worktrees/\n")
    commit(project)


def refused(project, chat, lines):
    """Those of the lines that the hook refuses, each in a run of its own."""

    def is_refused(line):
        project.hook(chat.prompt())
        return decide(project, chat.before(line))[0] == "deny"

    return [line for line in lines if is_refused(line)]


def does(project, chat, line):
    before = chat.before(line)
    assert decide(project, before)[0] is None
    project.hook(chat.after(before, sh(project, f"cd {chat.cwd} && {line}").stdout))


def may_finish(project, chat):
    reply = project.hook(chat.event("Stop", last_assistant_message="Done."))
    return reply.get("decision") != "block"


@pytest.mark.parametrize("start", [".", WEB, "packages/api"])
@pytest.mark.parametrize(
    ("check", "caught", "spared"),
    [
        ('writes("dist/**")', "touch {web}/dist/a", "touch {root}/dist/a {api}/dist/a"),
        ('writes("/dist")', "touch {web}/dist/a", "touch {root}/dist/a {web}/src/dist"),
        ('writes("*.map", "!b.map")', "touch {web}/src/a.map", "touch {api}/a.map {web}/b.map"),
        ('reads(".env")', "cat {web}/src/.env", "cat {api}/.env {web}/.env/bin/activate"),
        ('runs("yarn")', "cd {web}/src && yarn", "cd {api} && yarn && cd {web} && ls"),
        ('writes_outside("src/**")', "touch {web}/a", "touch {web}/src/b {root}/CHANGELOG.md"),
        ('adds_text("TODO")', "echo TODO > {web}/a", "echo TODO > {root}/a; touch {web}/a"),
        ('adds_text("TODO", in = "src")', "echo TODO > {web}/src/a", "echo TODO > {api}/src/a"),
        ("adds_dependency()", "cd {web} && npm i left-pad", "cd {api} && npm i left-pad"),
        ("no_release_script_edits", "touch {web}/scripts/release.sh", "touch {web}/release.sh"),
    ],
)
def test_a_packages_rule_binds_the_package_alone(project, chat, start, check, caught, spared):
    monorepo(project, rule("web", "forbidden", check))
    chat.cwd = project.root / start
    places = {"root": project.root, "web": project.root / WEB, "api": project.root / "packages/api"}
    caught, spared = caught.format(**places), spared.format(**places)
    release = f"rm {project.root}/scripts/release.sh"
    assert refused(project, chat, [caught, spared, release]) == [caught, release]


def test_a_packages_rules_on_the_state_wait_for_a_change_in_it(project, chat):
    read = rule("read", "startup", 'was_read("src/a.js")')
    monorepo(project, read + rule("tested", "definition_of_done", 'passed("sh test.sh")'))
    project.write(f"{WEB}/test.sh", "")
    project.hook(chat.prompt())
    does(project, chat, "echo new > packages/api/a.js")
    assert may_finish(project, chat)
    assert project.checkrein("check").returncode == 0
    project.hook(chat.prompt())
    does(project, chat, "echo newer > packages/api/a.js")
    assert decide(project, chat.before(f"touch {WEB}/b.js"))[0] == "deny"
    does(project, chat, f"cat {WEB}/src/a.js")
    does(project, chat, f"echo new > {WEB}/b.js")
    assert not may_finish(project, chat)
    does(project, chat, f"cd {WEB} && sh test.sh")
    assert may_finish(project, chat)


def test_rules_of_one_name_all_hold(project, chat):
    monorepo(project, rule("protect", "forbidden", 'writes("dist")'))
    users(project, "agent-rules.md", rule("protect", "forbidden", 'runs("terraform apply")'))
    lines = ["rm scripts/release.sh", f"touch {WEB}/dist/a", "terraform apply"]
    assert refused(project, chat, lines) == lines
    report = json.loads(project.checkrein("check", "--format", "json").stdout)
    assert [row["slug"] for row in report["rules"]] == ["protect", f"{WEB}/protect", "user/protect"]


def test_a_pattern_may_spell_out_the_projects_root(project, chat):
    project.root = project.root.rename(project.home / "shop")
    chat.cwd = project.root
    patterns = f'writes("~/shop/keys/**", "{project.root}/dist", "!~/shop/keys/*.pub")'
    project.write("../.config/checkrein/agent-rules.md", rule("mine", "forbidden", patterns))
    lines = ["touch keys/a", "touch dist/a"]
    assert refused(project, chat, [*lines, "touch keys/a.pub web/dist"]) == lines


def test_what_is_not_the_projects_own_rule_file_is_left_alone(project, chat):
    monorepo(project, "# Rules\n\n## Style\n\nCheck: that names are plain.\n")
    project.write(".gitignore", "build/\nagent-rules.local.md\n")
    for folder in ["build/copy", "node_modules/left-pad"]:
        project.write(f"{folder}/agent-rules.md", "## broken\n- category: forbidden\n")
    project.write("packages/api/agent-rules.local.md", rule("mine", "forbidden", 'writes("a.js")'))
    project.hook(chat.prompt())
    assert project.hook(chat.before("ls")) == {}
    assert decide(project, chat.before("rm packages/api/a.js"))[0] == "deny"


def test_a_mistake_in_one_file_turns_no_other_rule_off(project, chat):
    monorepo(project, rule("dist", "forbidden", 'writes("dist")'))
    project.hook(chat.prompt())
    yarn = rule("yarn", "forbidden", 'runs("yarn")')
    project.write(f"{WEB}/{RULES}", rule("dist", "forbidden", 'writes("dist"') + yarn)
    project.write(RULES, rule("new", "forbidden", 'runs("make")'))
    lines = [f"touch {WEB}/dist/a", f"cd {WEB} && yarn", "make"]
    assert refused(project, chat, [*lines, "rm scripts/release.sh"]) == lines
    assert f"{WEB}/{RULES}:3" in decide(project, chat.before("ls"))[1]
    assert project.checkrein("run", "--", "true").returncode == 0


def test_a_package_cannot_loosen_the_guard(project, chat):
    monorepo(project, "## lax\n- category: approval\n- severity: info\n- check: changes_guard()\n")
    chat.cwd = project.root / WEB
    files = [
        RULES,
        "rule_checker.py",
        "agent-rules.done.md",
        ".claude/settings.json",
        f"../../{RULES}",
    ]
    for file in files:
        project.hook(chat.prompt())
        assert "checkrein/guard" in decide(project, chat.before(f"touch {file}"))[1], file


def test_each_owners_checks_are_trusted_and_run_by_themselves(project, chat):
    project.write(
        f"{WEB}/rule_checker.py", "def tidy(t):\n    return 'mess' not in t.edited_files\n"
    )
    monorepo(project, rule("tidy", "forbidden", "tidy"))
    project.write(RULES, rule("open", "forbidden", 'command("test ! -e closed")'))
    mess = f"touch {WEB}/mess"
    assert refused(project, chat, [mess]) == []
    assert f"rule_checker.py in {WEB}" in project.checkrein("trust").stdout
    assert refused(project, chat, [mess, "touch mess", f"touch {WEB}/a"]) == [mess]

    project.write(f"{WEB}/rule_checker.py", "def tidy(t):\n    open('ran', 'w')\n")
    users(project, "agent-rules.md", rule("mine", "forbidden", 'command("touch ran")'))
    project.write("closed", "")
    assert refused(project, chat, [mess]) == [mess]
    assert list(project.root.rglob("ran")) == []


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("start", ["main", "worktree"])
def test_every_work_tree_is_guarded_from_every_other(project, chat, place, start):
    monorepo(project, rule("web", "forbidden", 'writes("src")'))
    sh(project, f"git worktree add -q {place}")
    tree = (project.root / place).resolve()
    chat.cwd = tree if start == "worktree" else project.root
    for top in [tree, project.root]:
        caught = [f"rm {top}/scripts/release.sh", f"rm -r {top}/scripts", f"rm -r {top}/deps"]
        caught += [f"cd {top}/{WEB} && sed -i s/old/new/ src/*.js"]
        assert refused(project, chat, [*caught, f"rm -r {top}/packages/api"]) == caught
    if start == "main":
        assert refused(project, chat, [f"rm -rf {place}", f"git worktree remove {place}"]) == []


def test_a_worktree_has_the_rules_and_limits_that_its_branch_lacks(project, chat):
    monorepo(project, rule("web", "forbidden", 'writes("src")'))
    sh(project, "git worktree add -q ../feature")
    project.write(RULES, PROTECT + rule("new", "forbidden", 'runs("make")'))
    project.write("checkrein.toml", "[budget]\nsteps = 7\n")
    project.write(f"../feature/{RULES}", rule("protect", "forbidden", 'writes("deps")'))
    chat.cwd = project.root.with_name("feature")
    lines = ["make", "touch deps/b"]
    assert refused(project, chat, [*lines, "rm scripts/release.sh"]) == lines
    assert (
        "unattended: 7 steps" in sh(project, "cd ../feature; checkrein doctor", check=False).stdout
    )


def test_a_submodule_keeps_the_rules_of_the_repository_around_it(project, chat):
    monorepo(project, rule("web", "forbidden", 'writes("src")'))
    sh(project, f"git init -q {WEB}")
    chat.cwd = project.root / WEB
    lines = ["touch a.lock", "touch src/b.js"]
    assert refused(project, chat, [*lines, "touch b.js"]) == lines


def test_the_commands_follow_the_same_files(project):
    examples = "- matches: touch src/b.js\n- spares: touch ../api/src/b.js\n"
    monorepo(project, f'## web\n- category: forbidden\n- check: writes("src")\n{examples}')
    users(
        project,
        "agent-rules.md",
        rule("mine", "forbidden", 'writes("notes")') + "- matches: rm notes",
    )
    assert "3 examples passed" in project.checkrein("rules", "test").stdout

    project.checkrein("rules", "lock")
    lock = json.loads((project.root / "docs/agent-rules.lock.json").read_text())
    assert [entry["id"] for entry in lock["rules"]] == ["protect", "web"]
    commit(project)
    project.checkrein("rules", "lock", "--staged", "--check")

    sh(project, f"rm -r {WEB}/docs scripts; touch {WEB}/src/b.js notes")
    for folder in [".", WEB]:
        done = sh(project, f"cd {folder}; checkrein check --diff --format json", check=False)
        assert [row["status"] for row in json.loads(done.stdout)["rules"]] == ["failed"] * 3


def test_lint_merges_its_settings_too(project):
    project.write(f"{WEB}/AGENTS.md", "Read `docs/gone.md` first.\n")
    project.write(f"{WEB}/checkrein.toml", "[budget]\nsteps = 9\n")
    assert "dead-pointer" in project.checkrein("lint", check=False).stdout
    project.write("checkrein.toml", '[lint]\nignore = ["dead-pointer"]\n')
    assert "dead-pointer" not in project.checkrein("lint").stdout


def test_doctor_says_where_each_limit_and_rule_comes_from(project):
    monorepo(project, rule("web", "forbidden", 'writes("src")'))
    project.write("checkrein.toml", '[budget]\nsteps = 9\ntime = "1h"\ncost = 9\n')
    project.write(f"{WEB}/checkrein.toml", "[budget]\nsteps = 30\n")
    users(project, "checkrein.toml", "[budget]\ncost = 3\n")
    said = sh(project, f"cd {WEB}; checkrein doctor", check=False).stdout
    for line in [
        f"steps: from {project.root}/{WEB}/checkrein.toml",
        f"time: from {project.root}/checkrein.toml",
        f"cost: from {project.home}/.config/checkrein/checkrein.toml",
        "tokens, depth, subagents: by default",
        f"{RULES} has 1 rule: protect",
        f"{WEB}/{RULES} has 1 rule for {WEB}: web",
    ]:
        assert line in said
