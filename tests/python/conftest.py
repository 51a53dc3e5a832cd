import pytest


@pytest.fixture(autouse=True)
def _in_the_project(project, monkeypatch):
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("CHECKREIN_HOME", str(project.state))
