"""The HTML reports, in headless Chromium."""

import csv
import shlex
import shutil
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from harness import Schuss
from playwright.sync_api import Browser, Page, sync_playwright
from serving import NEW, Server
from sklearn.metrics import confusion_matrix, roc_auc_score
from tasks import Task, amounts, classes, read_trace

Visit = Callable[..., Page]
PHONE = {"width": 375, "height": 740}


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    chromium = shutil.which("chromium")
    assert chromium, "install Debian's package chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(schuss: Schuss, browser: Browser, tmp_path: Path) -> Iterator[Visit]:
    """Runs a command and opens its report. Any message in the console and any other request fail the test."""
    page = browser.new_page(offline=True)
    report = tmp_path / "report.html"
    complaints: list[str] = []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: None if request.url == report.as_uri() else complaints.append(request.url))

    def run_and_open(*arguments: object, status: int = 0) -> Page:
        schuss.run(*arguments, "--report", report, status=status)
        page.goto(report.as_uri())
        return page

    yield run_and_open
    page.close()
    assert complaints == []


def series(page: Page, title: str) -> dict[str, Any]:
    """What a chart draws: for each label, an array of x and y."""
    script = "canvas => Chart.getChart(canvas).data.datasets.map(set => [set.label, set.data.map(p => [p.x, p.y])])"
    return {label: np.array(points) for label, points in page.get_by_role("img", name=title).evaluate(script)}


def titles(page: Page) -> list[str]:
    return page.locator("h2").all_inner_texts()


def fits_a_phone(page: Page) -> bool:
    page.set_viewport_size({"width": PHONE["width"], "height": PHONE["height"]})
    page.reload()
    return bool(page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"])


def test_convergence_chart_and_its_controls(visit: Visit, tmp_path: Path) -> None:
    page = visit("train", *classes(1, 16_000).write(tmp_path / "a.csv"), "--trace", tmp_path / "t.csv")
    trace = read_trace(tmp_path / "t.csv")
    drawn = series(page, "Convergence")
    assert list(drawn) == ["Mean of the last 1,000 rows", "L-BFGS, all rows", "Validation", "Constant baseline"]

    page.get_by_label("Smoothing").fill("2")
    wide = dict(series(page, "Convergence")["Mean of the last 4,000 rows"])
    assert wide[8000] == pytest.approx(trace["cost"][np.isin(trace["rows"], [5000, 6000, 7000, 8000])].mean(), rel=1e-5)

    page.get_by_role("button", name="Log likelihood").click()
    for axis in ("Passes", "Seconds", "Rows"):
        page.get_by_role("button", name=axis).click()
        drawn = series(page, "Convergence")
        points = np.vstack([drawn["Mean of the last 1,000 rows"], drawn["L-BFGS, all rows"]])
        np.testing.assert_allclose(points, np.column_stack([trace[axis.lower()], -trace["cost"]]), atol=1e-6)

    with page.expect_download() as download:
        page.get_by_role("button", name="Save image").first.click()
    assert download.value.suggested_filename == "convergence.png"
    assert download.value.path().read_bytes().startswith(b"\x89PNG")

    corner = "() => document.querySelector('canvas').toDataURL()"
    light = page.evaluate(corner)
    page.emulate_media(color_scheme="dark")
    page.wait_for_function(f"light => ({corner})() !== light", arg=light)


def test_charts_of_two_classes_agree_with_the_predictions(schuss: Schuss, visit: Visit, tmp_path: Path) -> None:
    task = classes(2, 4000)
    data = task.write(tmp_path / "a.csv")
    page = visit("train", *data, "--validate", tmp_path / "a.csv", "-o", tmp_path / "m")
    predictions = csv.DictReader(schuss.run("predict", tmp_path / "m", tmp_path / "a.csv").stdout.splitlines())
    chances = np.array([float(row["p_1"]) for row in predictions])

    roc = series(page, "ROC curve")["Model"]
    assert np.trapezoid(roc[:, 1], roc[:, 0]) == pytest.approx(roc_auc_score(task.y, chances), abs=1e-3)
    bins = np.column_stack([chances, task.y])[np.argsort(chances)].reshape(20, -1, 2).mean(axis=1)
    np.testing.assert_allclose(series(page, "Calibration")["Model"], bins, atol=1e-4)
    counts = [int(text.split()[0].replace(",", "")) for text in page.locator(".confusion td").all_inner_texts()]
    assert counts == confusion_matrix(task.y, chances > 0.5).ravel().tolist()
    strongest = np.abs(np.linalg.lstsq(task.x, task.y - 0.5)[0]).argmax()
    assert page.locator("canvas li").all_text_contents()[0].startswith(f"x{strongest}:")
    assert fits_a_phone(page)


def test_residuals_are_in_the_units_of_the_label(visit: Visit, tmp_path: Path) -> None:
    task = amounts(3, 600)
    task = Task(task.x, (5000 + 100 * task.y).round(1))
    page = visit("train", *task.write(tmp_path / "a.csv"), "--validate", tmp_path / "a.csv", "--l2", 0)
    x = np.column_stack([task.x, np.ones(600)])
    drawn = series(page, "Residuals")["Rows"]
    np.testing.assert_allclose(np.sort(drawn[:, 0]), np.sort(x @ np.linalg.lstsq(x, task.y)[0]), atol=0.1)
    np.testing.assert_allclose(np.sort(drawn.sum(axis=1)), np.sort(task.y), atol=0.1)


def test_names_and_values_stay_text(schuss: Schuss, visit: Visit, tmp_path: Path) -> None:
    names = ["</script><b>bold</b>", "<!--<script>", 'it\'s "@DATA@" &amp; \\u2028\u2028' + "long" * 40]
    values = [f"<i>{k}</i>" for k in range(15)]
    data = tmp_path / "my <rows>.csv"
    with data.open("w", newline="") as file:
        rows = [[values[row % 15], row % 7, values[row * row // 5 % 15]] for row in range(600)]
        csv.writer(file).writerows([names, *rows])
    page = visit("train", data, "--label", names[2], "--categorical", names[1], "--header")
    assert page.locator(".scroll td:first-child").all_text_contents() == names
    assert page.locator("h1 .label").text_content() == names[2]
    assert page.locator("i").count() == 0
    assert page.locator("b").all_text_contents() == ["schuss"]
    assert fits_a_phone(page)

    words = shlex.split(page.locator("pre.command").text_content() or "")
    assert words[:5] == ["schuss", "train", str(data), "--label", names[2]]
    schuss.run(*words[1:])


def test_policy_allows_only_the_page_itself(visit: Visit, tmp_path: Path) -> None:
    page = visit("train", *amounts(4, 100).write(tmp_path / "a.csv"), "--stream")
    policy = page.locator("meta[http-equiv]").get_attribute("content") or ""
    assert policy.startswith("default-src 'none';")
    assert "unsafe" not in policy


@pytest.mark.parametrize("rate", [0.3, 1e20])
def test_diverged_run(visit: Visit, tmp_path: Path, rate: float) -> None:
    page = visit("train", *amounts(5, 3000).write(tmp_path / "a.csv"), "--update", "plain", "--rate", rate, status=1)
    assert titles(page) == ["Rising", "Convergence", "Columns", "Repeat this run"]


def test_learning_curve(visit: Visit, tmp_path: Path) -> None:
    page = visit("curve", *classes(6, 3000, 3).write(tmp_path / "a.csv"))
    drawn = series(page, "Learning curve")
    assert titles(page)[0] == "These rows are enough"
    assert drawn["Validation"][-1, 0] == drawn["Training"][-1, 0] == 2700
    assert fits_a_phone(page)


def test_curves_of_knots(visit: Visit, schuss: Schuss, tmp_path: Path) -> None:
    page = visit("train", *amounts(7, 500).write(tmp_path / "a.csv"), "--knots", 4, "-o", "model")
    name, curve = list(schuss.inspect()["curves"].items())[1]
    page.get_by_role("button", name=name, exact=True).click()
    np.testing.assert_allclose(series(page, "Curves")[name], np.array([curve["x"], curve["y"]]).T)
    assert fits_a_phone(page)


def test_search(visit: Visit, tmp_path: Path) -> None:
    page = visit("tune", *classes(6, 200, 2).write(tmp_path / "a.csv"), "--model", "linear")
    lines = page.locator("section", has=page.get_by_role("heading", name="Leaderboard")).locator("tbody tr")
    assert len(series(page, "The search")["linear"]) == lines.count() > 8
    assert lines.filter(has_text="kept").count() == 1
    assert "ROC curve" in titles(page)
    assert fits_a_phone(page)


def test_comparison(visit: Visit, tmp_path: Path) -> None:
    compare = ["compare", *amounts(7, 3000).write(tmp_path / "a.csv"), "--update", "plain"]
    page = visit(*compare, "--rates", "0.01,1e9")
    by_passes, by_seconds = series(page, "By passes"), series(page, "By seconds")
    assert len(by_passes) == 7
    np.testing.assert_array_equal(by_passes["batch, rate 0.01"][:, 1], by_seconds["batch, rate 0.01"][:, 1])
    assert fits_a_phone(page)
    visit(*compare, "--rates", 1e20, "--batch-sizes", 1)


def test_the_live_page_follows_a_server(serve: Callable[..., Server], browser: Browser) -> None:
    token, label = "a-token-for-this-test-only", "<img src=x>"
    server = serve("--label", label, "--loss", "logistic", env={"SCHUSS_TOKEN": token})
    page = browser.new_page()
    complaints: list[str] = []
    page.on("console", lambda message: "401" in message.text or complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.goto(server.url)
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Connect").click()
    page.get_by_text("Waiting for rows").wait_for()

    authorised = {"Authorization": f"Bearer {token}"}
    server.ok("/learn", [{"a": i % 7, label: int(i % 7 > 2) if i < 6000 else i % 2} for i in range(9000)], **authorised)
    page.get_by_text("9,000").wait_for()
    trace = server.ok("/status?trace=true", **authorised)["trace"]
    assert series(page, "Convergence")["moving cost"].tolist() == trace
    assert "Changes" in titles(page)
    assert (page.locator("h1").inner_text(), page.locator("img").count()) == (f"Predicting {label}", 0)
    assert fits_a_phone(page)
    assert complaints == []
    server.stop()
    page.get_by_text("No answer from the server").wait_for()
    page.close()


class EmptyPage(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()


def test_a_page_of_another_origin_cannot_teach_or_read(serve: Callable[..., Server], browser: Browser) -> None:
    server = serve(*NEW)
    with ThreadingHTTPServer(("127.0.0.1", 0), EmptyPage) as site:
        threading.Thread(target=site.serve_forever, args=(0.01,)).start()
        page = browser.new_page()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        site.shutdown()
    script = """url => {
        const body = '{"rows": [{"a": 1, "y": 1}]}';
        const tries = [
            fetch(`${url}/learn`, {method: "POST", body, mode: "no-cors"}),
            fetch(`${url}/learn`, {method: "POST", body, headers: {"Content-Type": "application/json"}}),
            fetch(`${url}/status`),
        ];
        return Promise.all(tries.map(attempt => attempt.then(response => response.text(), () => "")));
    }"""
    assert page.evaluate(script, server.url) == ["", "", ""]
    page.close()
    assert server.rows == 0
    assert 'path="/learn",code="403"} 2' in server.request("GET", "/metrics").text  # they did arrive
