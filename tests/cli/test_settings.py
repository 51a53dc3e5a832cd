"""Where the hook finds checkrein.toml, and what it does with a broken one."""


def steps_allowed(project, chat, most=8):
    replies = [project.hook(chat.before(f"echo {n}")) for n in range(most)]
    return sum(reply.get("continue", True) for reply in replies), replies[0]


def test_a_broken_file_is_reported_while_the_last_good_one_holds(project, chat):
    project.write("checkrein.toml", "[budget]\nsteps = 3\n")
    project.hook(chat.prompt())
    project.write("checkrein.toml", "[budget]\nstpes = 300\n")
    allowed, first = steps_allowed(project, chat)
    assert allowed == 3
    for part in ["checkrein.toml:2:1", "`stpes`", "`steps`", "last good"]:
        assert part in first["systemMessage"]
        assert part in project.checkrein("show").stdout


def test_with_no_good_file_yet_the_defaults_hold(project, chat):
    project.write("checkrein.toml", "[budget\n")
    allowed, first = steps_allowed(project, chat)
    assert allowed == 8
    assert "default limits" in first["systemMessage"]


def test_a_run_keeps_its_settings_when_the_agent_leaves_the_project(project, chat):
    project.write("checkrein.toml", "[budget]\nsteps = 3\n")
    (project.root / "src").mkdir()
    chat.cwd = project.root / "src"
    project.hook(chat.prompt())
    chat.cwd = project.home
    assert steps_allowed(project, chat)[0] == 3


def test_the_users_file_serves_a_project_that_has_none(project, chat):
    (project.home / ".config/checkrein").mkdir(parents=True)
    (project.home / ".config/checkrein/checkrein.toml").write_text("[budget]\nsteps = 2\n")
    assert steps_allowed(project, chat)[0] == 2
