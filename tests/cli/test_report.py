"""The page that checkrein audit --html writes, in Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.cli.recorded import billed, looping, reading, record, run

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
HOSTILE = "\"'></title></svg><script>ran=1</script><img src=x.png onerror=ran=1>"


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert path, "chromium is missing: run scripts/setup, or set CHROMIUM to a browser's path"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*QUIET, "--disable-quic"])


@pytest.fixture
def report(project, browser):
    """Open the report of some runs. Afterwards, check that it loaded nothing and broke no rule."""
    file, requests, complaints = project.root / "report.html", [], []

    def open_report(runs, *paths, **options):
        done = project.checkrein(
            "audit", record(project, runs), *paths, "--html", file.name, check=False
        )
        assert done.returncode in (0, 1), done.stderr
        page = browser.new_page(**options)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(file.as_uri())
        return page

    yield open_report
    assert (set(requests), complaints) == ({file.as_uri()}, [])


def stuck(prepare=billed):
    return run("loop", prepare(reading(10) + looping(30)), "failed", task="Mend the tests")


def test_a_stuck_run_leads_the_page_with_its_curve_and_folded_steps(project, report):
    project.write("checkrein.toml", "[budget]\nsteps = 35\n")
    page = report([stuck(), run("good", billed(reading(5)))])
    assert "1 of 2 runs" in page.inner_text("h1")
    assert "limit 35" in page.locator(".charts figure").first.text_content()
    card = page.locator(".run").first
    assert "30 times in a row" in card.inner_text()
    chart, line = (card.locator(part).first for part in (".grid", ".mark.stop line"))
    step = int(card.locator(".mark.stop").text_content().split()[-1])
    assert 10 < step < 20
    across = (line.bounding_box()["x"] - chart.bounding_box()["x"]) / chart.bounding_box()["width"]
    assert across == pytest.approx(step / 40, abs=0.02)


def test_a_run_with_no_usage_has_no_curve_and_claims_no_cost(report):
    page = report([stuck(list)])
    assert page.locator(".run .chart").count() == 0
    assert "$" not in page.inner_text("body")


def test_a_run_of_no_steps_makes_a_page(report):
    page = report([run("empty", [])])
    assert "1 run" in page.inner_text("body")
    assert "NaN" not in page.content()


def test_trace_text_stays_text_even_without_the_content_policy(project, report):
    project.write("<img src=x.png>.txt", "no trace")
    steps = [{"tool": HOSTILE, "args": {"n": noun}, "result": HOSTILE} for noun in "abcdef"]
    hostile = run(HOSTILE, billed(steps + looping(20, HOSTILE)), task=HOSTILE, source=HOSTILE)
    page = report([hostile], "<img src=x.png>.txt", bypass_csp=True)
    assert page.evaluate("window.ran") is None
    assert page.locator("script, img, a").count() == 0
    assert page.inner_text(".what b") == HOSTILE
    assert "<img src=x.png>.txt" in page.inner_text("body")


def test_the_content_policy_lets_no_script_run(project, report):
    page = report([stuck()]).context.browser.new_page()
    page.set_content((project.root / "report.html").read_text() + "<script>ran=1</script>")
    assert page.evaluate("window.ran") is None


def test_it_fits_a_narrow_screen_and_follows_the_theme(report):
    wide = run("x" * 300, billed(looping(20, "y" * 300)), task="z" * 300)
    page = report([stuck(), wide], viewport={"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    colours = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(colours) == 2


def test_more_runs_make_no_larger_page_and_the_worst_keeps_its_steps(project, report):
    sizes = []
    for count in (50, 2000):
        runs = [run(f"loop-{n}", looping(8), "failed") for n in range(count)]
        page = report([*runs, stuck()])
        assert "src/orders" in page.locator(".run").first.inner_text()
        sizes.append((project.root / "report.html").stat().st_size)
    assert sizes[1] < sizes[0] * 1.1


def test_the_page_is_not_written_over_a_recorded_run(project):
    file = record(project, [stuck()])
    before = (project.root / file).read_text()
    done = project.checkrein("audit", "--html", file, file, check=False)
    assert (done.returncode, (project.root / file).read_text()) == (2, before)
    assert "would overwrite" in done.stderr
