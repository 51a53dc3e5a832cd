"""What a person sees of a real host's run."""

import json

import pytest


def test_a_run_is_tied_to_its_hosts_process(project, host):
    project.guard(host)
    project.drive(host, "finish")
    [record] = project.state.glob("sessions/*/1.jsonl")
    assert json.loads(record.read_text().splitlines()[0])["start"]["process"]
    assert project.checkrein("runs", "--check", check=False).returncode == 0


@pytest.mark.parametrize("host", ["claude"])
def test_the_status_line_shows_the_sessions_run(project, host):
    project.write("checkrein.toml", "[budget]\nsteps = 23\n")
    project.checkrein("init", "--host", host, "--status-line")
    result = project.drive(host, "finish", tui=True, typed=["Do the task."])
    assert "finished" in result.output
    assert "23" in result.output[result.output.rindex("finished") :]
