"""checkrein calibrate."""

import json
import tomllib

from tests.cli.recorded import billed, looping, reading, record, run


def healthy(count, prepare=list, **more):
    """Runs of 6 to 15 steps."""
    return [run(f"good-{n}", prepare(reading(6 + n % 10)), **more) for n in range(count)]


def calibrate(project, runs):
    """Return the proposal's text, its budget and its JSON, once checkrein has accepted the file."""
    file = record(project, runs)
    facts = json.loads(project.checkrein("calibrate", file, "--format", "json").stdout)
    text = project.checkrein("calibrate", file).stdout
    project.write("checkrein.toml", text)
    again = json.loads(project.checkrein("calibrate", file, "--format", "json").stdout)
    for kind in ("unattended", "attended"):
        for limit in (again[kind] or {}).get("limits", []):
            assert limit["in_force"] == limit["proposed"]
    return text, tomllib.loads(text)["budget"], facts


def test_runs_that_end_within_15_steps_get_40_and_nothing_without_data(project):
    assert calibrate(project, healthy(100))[1] == {"steps": 40}


def test_every_recorded_amount_gets_a_round_limit(project):
    budget = calibrate(project, healthy(40, billed))[1]
    assert budget == {"steps": 40, "time": "15m", "tokens": "400k", "cost": "$0.40"}


def test_attended_runs_get_their_own_limits(project):
    watched = [run(f"long-{n}", reading(40), attended=True) for n in range(30)]
    budget = calibrate(project, healthy(30) + watched)[1]
    assert budget == {"steps": 40, "attended": {"steps": 100}}


def test_it_names_the_healthy_runs_cut_and_sums_what_the_others_save(project):
    others = [run("thorough", reading(50)), run("lost", billed(reading(100)), "failed")]
    text, budget, facts = calibrate(project, healthy(200) + others)
    assert budget == {"steps": 40}
    assert facts["healthy_cut"] == [
        {"id": "thorough", "steps": 50, "cut_at": 40, "reason": "steps"}
    ]
    assert (facts["saved"]["steps"], facts["saved"]["cost_usd"]) == (60, 0.6)
    assert "thorough" in text


def test_it_weighs_each_cap_against_the_runs_that_it_would_cut(project):
    lost = run("lost", billed(reading(100)), "failed")
    text, _, facts = calibrate(project, [*healthy(100, billed), lost])
    caps = {(cap["key"], cap["cap"]): cap for cap in facts["unattended"]["caps"]}
    for cap, cut, saved in [
        (("steps", 15), 0, 85),
        (("steps", 10), 50, 90),
        (("cost", 0.16), 0, 84),
    ]:
        assert (caps[cap]["healthy_cut"], caps[cap]["saved"]["steps"]) == (cut, saved)
    assert "steps = 10 50 (50.0%) 1 (100.0%) 90 (90.0%)" in " ".join(text.split())


def test_too_few_runs_tighten_nothing(project):
    project.write("checkrein.toml", '[budget]\ntokens = 1234567\ncost = "$7.125"\ntime = "3700s"')
    text, budget, _ = calibrate(project, healthy(5, billed))
    assert budget == {"steps": 500, "time": "3700s", "tokens": 1234567, "cost": "$7.125"}
    assert "too few runs" in text


def test_stuck_runs_at_a_limit_are_pointed_to_and_do_not_raise_it(project):
    project.write("checkrein.toml", "[budget]\nsteps = 25\n")
    stuck = [run(f"loop-{n}\n[stuck]\x7f", looping(25), "limit") for n in range(20)]
    text, budget, facts = calibrate(project, healthy(40) + stuck)
    assert budget == {"steps": 25}
    assert len(facts["stuck_at_limit"]) == 20
    assert "loop-0" in text
    assert "stuck" not in tomllib.loads(text)


def test_a_working_run_at_a_limit_does_raise_it(project):
    project.write("checkrein.toml", "[budget]\nsteps = 25\n")
    _, budget, facts = calibrate(project, [*healthy(40), run("busy", reading(25), "limit")])
    assert (budget, facts["working_at_limit"]) == ({"steps": 40}, ["busy"])


def test_with_no_run_that_ended_well_it_proposes_no_limit(project):
    assert calibrate(project, [run("loop", looping(30), "failed")])[1] == {}


def test_write_changes_the_limits_and_keeps_all_else(project):
    old = '# Ours\n[budget]\nsteps = 300 # agreed\n\n[tools.pay]\neffect = "external"\n'
    project.write("checkrein.toml", old)
    watched = [run(f"long-{n}", reading(40), attended=True) for n in range(30)]

    project.checkrein("calibrate", record(project, healthy(100) + watched), "--write")

    new = (project.root / "checkrein.toml").read_text()
    assert new.replace("\n[budget.attended]\nsteps = 100\n", "") == old.replace("300", "40")
