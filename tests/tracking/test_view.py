"""``weka-ca ui`` in a real browser. It guards the saved view, whose format MLflow may change."""

import json
import os
import re
import shutil
import sys
from urllib.parse import quote, urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

import weka_ca
from tests.harness import get_all_runs, make_task, run_cli, start_process
from weka_ca.tracking.store import open_store

expect.set_options(timeout=40_000)


@pytest.fixture(scope="module")
def ui_server(tmp_path_factory, empty_store, program):
    """The latest of two comparisons, its child runs, the URL that the command prints, and its processes."""
    program("chromium")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory := tmp_path_factory.mktemp("ui"))
        shutil.copy(empty_store, directory)
        weka_ca.compare(make_task(name="earlier"), "ZeroR", folds=2)
        tasks = [make_task(seed=seed, name=f"set{seed}") for seed in range(4)]
        comparison = weka_ca.compare(tasks, ["ZeroR", "J48", "NaiveBayes"], folds=3)
        children = [
            run for run in get_all_runs(open_store().client)[1] if run.data.params["dataset"] != "earlier"
        ]
    (directory / "statistics.py").write_text(
        "raise SystemExit('a module in the working directory was imported')"
    )
    with start_process(
        sys.executable, "-P", "-m", "weka_ca", "ui", "--no-browser", "--port", 0, cwd=directory
    ) as ui:
        url = ui.stdout.readline().split()[-1]
        server_processes = psutil.Process(ui.pid).children(recursive=True)
        yield comparison, children, url, server_processes
    assert not psutil.wait_procs(server_processes, timeout=30)[1]


@pytest.fixture(scope="module")
def page(program):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        yield browser.new_page(viewport={"width": 1900, "height": 1200})


def save_screenshot(page, name):
    if directory := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{directory}/{name}.png")


def test_server_listens_only_on_loopback(ui_server):
    *_, server_processes = ui_server
    sockets = [
        socket
        for server in server_processes
        for socket in server.net_connections()
        if socket.status == "LISTEN"
    ]
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}


def test_url_opens_a_sorted_leaderboard_with_populated_charts(ui_server, page):
    _, children, url, _ = ui_server
    page.goto(url)
    names = page.locator(".ag-row a", has_text=" · ")
    expect(names).to_have_count(12)
    accuracy = {run.info.run_name: run.data.metrics["accuracy"] for run in children}
    displayed = [
        accuracy[name.inner_text()] for name in sorted(names.all(), key=lambda n: n.bounding_box()["y"])
    ]
    assert displayed == sorted(accuracy.values(), reverse=True)
    expect(page.get_by_role("columnheader").filter(has_text="balanced_accuracy").first).to_be_visible()
    save_screenshot(page, "leaderboard")

    page.goto(f"{page.url}&compareRunsMode=CHART")
    bars = page.locator(".js-plotly-plot").first.locator(".bars .point path")
    expect(bars).to_have_count(12)
    assert len(set(bars.evaluate_all("bars => bars.map(bar => bar.style.fill)"))) == 3
    save_screenshot(page, "charts")


def test_compare_view_shows_child_runs_side_by_side(ui_server, page):
    _, children, url, _ = ui_server
    runs = [run for run in children if run.data.params["dataset"] == "set0"]
    ids, experiments = (
        quote(json.dumps(x)) for x in ([r.info.run_id for r in runs], [runs[0].info.experiment_id])
    )
    page.goto(f"http://{urlsplit(url).netloc}/#/compare-runs?runs={ids}&experiments={experiments}")
    row = page.get_by_role("row").filter(has_text=re.compile("^classifier"))
    for name in ("ZeroR", "J48", "NaiveBayes"):
        expect(row).to_contain_text(name)
    expect(page.locator(".parcoords .axis-title")).to_have_text(["classifier", "accuracy"])
    save_screenshot(page, "compare")


def test_report_renders_inside_mlflow(ui_server, page):
    comparison, children, url, _ = ui_server
    run = f"experiments/{children[0].info.experiment_id}/runs/{comparison.run_id}"
    page.goto(f"http://{urlsplit(url).netloc}/#/{run}/artifacts/report.html")
    report = page.frame_locator("iframe")
    expect(report.get_by_role("heading", name="Leaderboard").first).to_be_visible()
    expect(report.locator("svg").first).to_be_attached()
    save_screenshot(page, "report")


def test_ui_without_a_store_fails_and_creates_none(tmp_path):
    process = run_cli("ui", "--no-browser", cwd=tmp_path)
    assert (process.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "run weka-ca compare" in process.stderr
