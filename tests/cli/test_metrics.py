"""A proxy's metrics, as Prometheus's own parser reads them, and its log."""

import json
import shlex
from urllib.request import Request, urlopen

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.cli.notified import WORKS_FOR_EVER, converse
from tests.cli.reins import placed
from tests.rig.proxied import proxied


def samples(url, name):
    with urlopen(f"{url}/metrics") as page:
        families = list(text_string_to_metric_families(page.read().decode()))
    found = [it for family in families for it in family.samples if it.name == f"checkrein_{name}"]
    return {tuple(it.labels.values()): it.value for it in found}


def test_each_stop_has_one_line_and_counts_under_its_reason(project):
    project.write("checkrein.toml", "[budget]\nsteps = 3\n[prices.mock]\ninput = 2\noutput = 10\n")
    log = []
    with proxied(placed(project), WORKS_FOR_EVER, ledger=project.state, log=log) as url:
        assert samples(url, "stops_total")["steps",] == 0
        converse(url, 7, x_checkrein_run='a "b" c=d', x_checkrein_labels="team=search")
        converse(url, 1, x_checkrein_run="other")
        project.checkrein("stop", "other")
        converse(url, 3, x_checkrein_run="other")
        stops = {reason: count for reason, count in samples(url, "stops_total").items() if count}
        tokens, costs = samples(url, "model_tokens_total"), samples(url, "model_cost_usd_total")

    assert stops == {("steps",): 1, ("person",): 1}
    runs = project.runs()
    assert sum(tokens.values()) == sum(run["tokens"] for run in runs) > 0
    assert tokens["mock", "output"] == 4 * 50
    assert costs == {("mock",): pytest.approx(sum(run["cost_usd"] for run in runs))}
    lines = [shlex.split(line)[2:] for line in log if line.startswith("checkrein: stopped ")]
    first, second = (dict(pair.split("=", 1) for pair in line) for line in lines)
    assert (first["run"], first["reason"], first["name"]) == (runs[1]["id"], "steps", 'a "b" c=d')
    assert "team=search" in first["labels"].split(",")
    assert second["reason"] == "person"


def test_clients_cannot_make_labels_without_end(project):
    names = ['odd"} 1\\\nname', "ghp_" + "Zq9x" * 9, *(f"model-{n}" for n in range(110))]
    with proxied(placed(project), {}, ledger=project.state) as url:
        for name in names:
            body = {
                "model": name,
                "max_tokens": 60,
                "messages": [{"role": "user", "content": name}],
            }
            urlopen(Request(f"{url}/v1/chat/completions", json.dumps(body).encode())).close()
        responses = samples(url, "model_responses_total")

    assert (len(responses), responses["other",], sum(responses.values())) == (101, 12, 112)
    assert ('odd"} 1\\ name',) in responses
    assert "Zq9x" not in str(responses)
