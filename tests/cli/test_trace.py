"""--trace against descents written out in NumPy, and the display of progress."""

import contextlib
import os
import pty
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from harness import Schuss
from tasks import Array, Task, amounts, classes, read_trace

TEXTBOOK = ["--update", "plain", "--no-scale"]


def costs_before_updates(task: Task, rate: float, batch: int, passes: int, logistic: bool) -> Array:
    x = np.column_stack([task.x, np.ones(len(task.y))])
    weights = np.zeros(x.shape[1])
    costs = []
    for first in list(range(0, len(task.y), batch)) * passes:
        rows, labels = x[first : first + batch], task.y[first : first + batch]
        scores = rows @ weights
        errors = (1 / (1 + np.exp(-scores)) if logistic else scores) - labels
        costs.append(np.logaddexp(0, scores) - labels * scores if logistic else errors**2 / 2)
        weights -= rate * errors @ rows / len(labels)
    return np.concatenate(costs)


def moving_averages(costs: Array, ends: Array, window: int) -> list[float]:
    return [costs[max(0, int(end) - window) : int(end)].mean() for end in ends]


@pytest.mark.smoke
@pytest.mark.parametrize("logistic", [False, True])
@pytest.mark.parametrize(
    ("options", "batch", "passes", "window"),
    [
        (["--passes", 2, "--no-shuffle"], 1, 2, 1000),
        (["--passes", 1, "--no-shuffle", "--window", 77], 1, 1, 77),
        (["--stream", "--window", 2], 1, 1, 2),
        (["--passes", 3, "--no-shuffle", "--batch-size", 20], 20, 3, 600),
        (["--passes", 2, "--no-shuffle", "--method", "minibatch"], 100, 2, 3000),
    ],
)
def test_cost_is_the_moving_average(
    schuss: Schuss, tmp_path: Path, logistic: bool, options: list[object], batch: int, passes: int, window: int
) -> None:
    task = (classes if logistic else amounts)(1, 4300)
    schuss.run(
        "train", *task.write(tmp_path / "a.csv"), *TEXTBOOK, "--rate", 0.01, *options, "--trace", tmp_path / "t.csv"
    )
    trace = read_trace(tmp_path / "t.csv")
    costs = costs_before_updates(task, 0.01, batch, passes, logistic)
    np.testing.assert_allclose(trace["cost"], moving_averages(costs, trace["rows"], window), rtol=2e-4, atol=1e-6)
    np.testing.assert_allclose(trace["passes"], trace["rows"] / 4300)
    assert trace["rows"][-1] == len(costs)
    assert np.diff(trace["rows"]).min() > 0
    assert np.diff(trace["rows"]).max() <= window or len(costs) > 2000 * window
    assert np.diff(trace["seconds"]).min() >= 0
    if logistic:
        np.testing.assert_array_equal(trace["log_likelihood"], -trace["cost"])


def test_batch_descent_has_the_full_cost_of_each_iteration(schuss: Schuss, tmp_path: Path) -> None:
    task = classes(2, 500)
    options = ["--method", "batch", "--rate", 0.5, "--passes", 25, "--trace", tmp_path / "t.csv"]
    schuss.run("train", *task.write(tmp_path / "a.csv"), *TEXTBOOK, *options)
    expected = costs_before_updates(task, 0.5, 500, 25, logistic=True).reshape(25, 500).mean(axis=1)
    np.testing.assert_allclose(read_trace(tmp_path / "t.csv")["cost"], expected, rtol=1e-5)


def test_default_run_has_its_steps_and_then_its_finish(schuss: Schuss, tmp_path: Path) -> None:
    schuss.run("train", *classes(3, 5050).write(tmp_path / "a.csv"), "--trace", tmp_path / "t.csv")
    trace = read_trace(tmp_path / "t.csv")
    finish = trace[trace["passes"] > 1]
    assert 1 in trace["passes"]
    assert set(finish["window"]) == {5050}
    assert np.diff(finish["cost"]).max() < 1e-6


def test_long_stream_stays_small(schuss: Schuss, tmp_path: Path) -> None:
    (tmp_path / "a.csv").write_text("x,y\n" + "1,2.5\n2,4.5\n3,7.5\n" * 400_000)
    schuss.run("train", tmp_path / "a.csv", "--label", "y", "--stream", "--window", 8, "--trace", tmp_path / "t.csv")
    trace = read_trace(tmp_path / "t.csv")
    assert 1000 <= len(trace) <= 2001
    assert trace["rows"][-1] == 1_200_000


def test_run_resumed_in_its_finish_has_the_same_trace(schuss: Schuss, tmp_path: Path) -> None:
    # L1 on many sparse features keeps L-BFGS busy for long enough to be stopped.
    random = np.random.default_rng(4)
    words = np.sort(random.zipf(1.2, (6003, 30)) % 3000 + 1)
    lines = (f"{int(np.sin(row).sum() > 0)} " + " ".join(f"{word}:1" for word in np.unique(row)) for row in words)
    (tmp_path / "a.svm").write_text("\n".join(lines) + "\n")
    train = ["train", tmp_path / "a.svm", "--l1", 1e-5, "-o", tmp_path / "m", "--trace"]
    schuss.run(*train, tmp_path / "whole.csv")

    with schuss.start(*train, tmp_path / "no.csv", "--checkpoint-every", 0, stderr=subprocess.DEVNULL) as run:
        sizes: set[int] = set()
        while len(sizes) < 4 and run.poll() is None:  # a checkpoint grows with each pass
            with contextlib.suppress(FileNotFoundError):
                sizes.add((tmp_path / "m.checkpoint").stat().st_size)
            time.sleep(0.001)
        run.send_signal(signal.SIGINT)
    assert run.returncode == 1
    assert not (tmp_path / "no.csv").exists()
    schuss.run(*train, tmp_path / "resumed.csv", "--resume", tmp_path / "m.checkpoint")
    whole, resumed = read_trace(tmp_path / "whole.csv"), read_trace(tmp_path / "resumed.csv")
    np.testing.assert_array_equal(resumed[["rows", "cost"]], whole[["rows", "cost"]])
    assert np.diff(resumed["seconds"]).min() >= 0


@pytest.mark.smoke
def test_diverged_run_still_writes_its_files(schuss: Schuss, tmp_path: Path) -> None:
    files = ["--trace", tmp_path / "t.csv", "--report", tmp_path / "r.html", "-o", tmp_path / "m"]
    done = schuss.run("train", *amounts(5, 3000).write(tmp_path / "a.csv"), *TEXTBOOK, "--rate", 0.3, *files, status=1)
    assert "Lower --rate" in done.stderr
    assert read_trace(tmp_path / "t.csv")["cost"][-1] > 1e6
    assert '"state":"rising"' in (tmp_path / "r.html").read_text()
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize("option", ["--trace", "--report"])
@pytest.mark.parametrize("target", ["a.csv", "link.csv", "v.csv", "m", "./m", "m.checkpoint", "other"])
def test_output_replaces_no_other_file_of_the_run(schuss: Schuss, tmp_path: Path, option: str, target: str) -> None:
    data = amounts(6, 50).write(tmp_path / "a.csv")
    amounts(7, 50).write(tmp_path / "v.csv")
    (tmp_path / "link.csv").symlink_to(tmp_path / "a.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    other = ["--report" if option == "--trace" else "--trace", tmp_path / "other"]
    files = ["--validate", tmp_path / "v.csv", "-o", tmp_path / "m", *other]
    schuss.run("train", *data, *files, option, f"{tmp_path}/{target}", status=2)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("command", ["train", "curve", "compare"])
def test_report_is_opened_first_and_replaced_only_when_whole(schuss: Schuss, tmp_path: Path, command: str) -> None:
    (tmp_path / "bad.csv").write_text("x,y\n")
    data = [command, tmp_path / "bad.csv", "--label", "y", "--report"]
    assert "cannot write" in schuss.run(*data, tmp_path / "missing" / "r.html", status=1).stderr
    (tmp_path / "r.html").write_text("old")
    schuss.run(*data, tmp_path / "r.html", status=1)
    assert (tmp_path / "r.html").read_text() == "old"


@pytest.mark.parametrize(("locale", "curve"), [("C.UTF-8", "[▁-█]{3,12}"), ("C", r"[_.~^-]{3,12}")])
def test_terminal_shows_a_live_curve(schuss: Schuss, tmp_path: Path, locale: str, curve: str) -> None:
    data = classes(8, 2000).write(tmp_path / "a.csv")
    screen, terminal = pty.openpty()
    with schuss.start("train", *data, "--passes", 1_000_000, stderr=terminal, env={"LC_ALL": locale}) as run:
        os.close(terminal)
        shown = b""
        while shown.count(b"\rlearning") < 4:
            shown += os.read(screen, 4096)
        run.kill()
    os.close(screen)
    line = shown.split(b"\r")[-2].decode().removesuffix("\x1b[K")
    assert re.match(rf"learning \[[#.]+\] {curve} .*cost.* left", line)
    assert len(line) < 80


def test_log_gets_plain_lines_at_growing_intervals(schuss: Schuss, tmp_path: Path) -> None:
    data = classes(8, 2000).write(tmp_path / "a.csv")
    start = time.monotonic()
    with schuss.start("train", *data, "--passes", 1_000_000, "--threads", 1) as run:
        assert run.stderr
        lines = [run.stderr.readline() for _ in range(4)]
        run.kill()
    assert time.monotonic() - start >= 0.8  # 0.1 s, doubled three times
    assert not re.search(rb"[\r\x1b]", b"".join(lines))
