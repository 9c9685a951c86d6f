"""curve and compare."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from harness import Schuss
from tasks import Task, amounts, classes

SEEDS = [1, 2, 3, 4]
Maker = Callable[..., Task]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("make", [amounts, classes])
def test_many_features_on_few_rows_want_more_rows(schuss: Schuss, tmp_path: Path, make: Maker, seed: int) -> None:
    curve = schuss.json("curve", *make(seed, 500, 120, signal=4).write(tmp_path / "a.csv"), "--seed", seed)
    assert (curve["more_data_helps"], curve["limit"]) == (True, "variance")
    assert curve["fewest_rows"] == curve["points"][-1]["rows"] == 450


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("make", "signal"), [(amounts, 2), (classes, 2), (classes, 0)])
def test_few_features_on_many_rows_do_not(
    schuss: Schuss, tmp_path: Path, make: Maker, signal: float, seed: int
) -> None:
    curve = schuss.json("curve", *make(seed, 12_000, 4, signal).write(tmp_path / "a.csv"), "--seed", seed)
    assert (curve["more_data_helps"], curve["limit"]) == (False, "bias")
    limit = 1.01 * curve["points"][-1]["validation_loss"]
    too_few = max((point["rows"] for point in curve["points"] if point["validation_loss"] > limit), default=0)
    assert curve["fewest_rows"] == min(point["rows"] for point in curve["points"] if point["rows"] > too_few) < 3000


def test_losses_follow_the_theory_of_least_squares(schuss: Schuss, tmp_path: Path) -> None:
    # With p weights and n rows, the squared error is 1 - p / n in training and 1 + p / (n - p - 1) on new rows.
    curve = schuss.json("curve", *amounts(5, 8000, 29).write(tmp_path / "a.csv"), "--l2", 0)
    for point in (point for point in curve["points"] if point["rows"] > 100):
        rows = point["rows"]
        assert point["train_loss"] == pytest.approx((1 - 30 / rows) / 2, abs=4 * point["train_error"])
        assert point["validation_loss"] == pytest.approx((1 + 30 / (rows - 31)) / 2, abs=4 * point["validation_error"])
    # Half a squared normal error has a standard deviation of sqrt(1 / 2).
    assert curve["points"][-1]["validation_error"] == pytest.approx(np.sqrt(0.5 / 8000), rel=0.5)


def test_last_point_is_the_fit_on_all_rows(schuss: Schuss, tmp_path: Path) -> None:
    # More rows than the sample that is kept at hand, so that the large subsets come from the store.
    task, test = amounts(6, 300_000, 2), amounts(7, 1000, 2)
    test.write(tmp_path / "v.csv")
    curve = schuss.json("curve", *task.write(tmp_path / "a.csv"), "--validate", tmp_path / "v.csv", "--l2", 0)
    weights = np.linalg.lstsq(np.column_stack([task.x, np.ones(len(task.y))]), task.y)[0]
    expected = np.mean((test.x @ weights[:2] + weights[2] - test.y) ** 2) / 2
    assert curve["points"][-1]["validation_loss"] == pytest.approx(expected, rel=5e-3)
    assert curve["points"][-1]["rows"] == 300_000
    assert curve["points"][-2]["rows"] == pytest.approx(150_000, rel=0.01)
    assert curve["baseline_loss"] == pytest.approx(np.mean((test.y - task.y.mean()) ** 2) / 2, rel=1e-3)


def test_curve_is_the_same_for_sorted_rows_and_any_threads(schuss: Schuss, tmp_path: Path) -> None:
    task = classes(8, 4000)
    order = np.argsort(task.y)
    data = Task(task.x[order], task.y[order]).write(tmp_path / "a.csv")
    alone, together = (schuss.json("curve", *data, "--threads", threads)["points"] for threads in (1, 3))
    assert alone == together
    assert alone[-3]["validation_loss"] < 0.5


def test_curve_descends_where_the_table_is_too_large_to_solve(schuss: Schuss) -> None:
    random = np.random.default_rng(9)
    # Nine classes, each with a weight for every index up to 260,000.
    text = "".join(f"{word % 9} {word * 130}:1\n" for word in random.integers(1, 2001, 3000))
    curve = schuss.json("curve", schuss.write("a.svm", text), "--loss", "softmax")
    assert [point["rows"] for point in curve["points"]] == [100, 300, 900, 2700]
    assert curve["more_data_helps"]


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_one_pass_of_mini_batches_is_worth_many_of_batch_descent(schuss: Schuss, tmp_path: Path, seed: int) -> None:
    task = classes(seed, 40_000)
    correlated = Task(task.x @ np.triu(np.ones((8, 8))), task.y)
    comparison = schuss.json("compare", *correlated.write(tmp_path / "a.csv"), "--update", "plain")
    stochastic, minibatch, batch = comparison["runs"]
    assert [run["method"] for run in comparison["runs"]] == ["sgd", "minibatch", "batch"]
    assert (stochastic["batch_size"], minibatch["batch_size"]) == (1, 100)
    assert comparison["mark"] == minibatch["loss_after_one_pass"]
    assert minibatch["passes_to_mark"] <= 1
    passes = batch["passes_to_mark"] or batch["points"][-1]["passes"]
    assert passes >= 20
    assert f" {passes:.0f} passes" in comparison["finding"]


@pytest.mark.smoke
def test_compared_losses_are_those_of_the_descents(schuss: Schuss, tmp_path: Path) -> None:
    task = classes(3, 3000)
    common = [*task.write(tmp_path / "a.csv"), "--validate", tmp_path / "a.csv", "--update", "plain", "--no-scale"]
    common += ["--passes", 4]
    runs = schuss.json("compare", *common, "--rates", "0.01,0.5", "--batch-sizes", "all,1,32")["runs"]
    assert [(run["batch_size"], run["rate"]) for run in runs] == [(n, a) for n in (1, 32, 3000) for a in (0.01, 0.5)]
    for run in runs[:4]:
        size = ["--batch-size", 32] if run["method"] == "minibatch" else []
        trained = schuss.json("train", *common, "--rate", run["rate"], *size)
        assert run["points"][-1]["loss"] == pytest.approx(trained["verdict"]["log_loss"], rel=1e-5)
        assert np.diff([point["seconds"] for point in run["points"]]).min() > 0

    x, weights = np.column_stack([task.x, np.ones(3000)]), np.zeros(9)
    for point in runs[-1]["points"]:
        weights -= 0.5 * (1 / (1 + np.exp(-x @ weights)) - task.y) @ x / 3000
        assert point["loss"] == pytest.approx(np.mean(np.logaddexp(0, x @ weights) - task.y * (x @ weights)), rel=1e-5)


def test_descent_that_diverges_does_not_stop_the_others(schuss: Schuss, tmp_path: Path) -> None:
    compare = ["compare", *amounts(4, 2000).write(tmp_path / "a.csv"), "--update", "plain", "--batch-sizes", "1,all"]
    runs = schuss.json(*compare, "--rates", "0.01,50")["runs"]
    assert [run["diverged"] for run in runs] == [False, True, False, True]
    assert "Every descent diverged" in schuss.run(*compare, "--rates", 50).stdout


@pytest.mark.smoke
@pytest.mark.parametrize(("command", "marks"), [("curve", "tv"), ("compare", "abc")])
def test_terminal_gets_a_plot(schuss: Schuss, tmp_path: Path, command: str, marks: str) -> None:
    text = schuss.run(command, *classes(5, 3000).write(tmp_path / "a.csv")).stdout
    plot = "".join(line.split("|")[1] for line in text.splitlines() if "|" in line)
    assert set(plot) == set(marks + ". ")


@pytest.mark.parametrize(
    "line",
    [
        "compare --rates 0",
        "compare --rates 0.1,fast",
        "compare --batch-sizes 0",
        "compare --batch-sizes 1,,2",
        "compare --rates 1,2,3,4,5,6,7,8,9",
        "compare --trace t.csv",
        "curve --passes 2",
        "train --rates 0.1",
    ],
)
def test_wrong_calls(schuss: Schuss, tmp_path: Path, line: str) -> None:
    command, *options = line.split()
    assert options[0] in schuss.run(command, *amounts(6, 50).write(tmp_path / "a.csv"), *options, status=2).stderr


@pytest.mark.smoke
@pytest.mark.parametrize("command", ["curve", "compare"])
def test_fewest_rows_that_can_be_studied(schuss: Schuss, tmp_path: Path, command: str) -> None:
    schuss.run(command, *amounts(7, 20).write(tmp_path / "a.csv"))
    assert "at least 20" in schuss.run(command, *amounts(7, 19).write(tmp_path / "a.csv"), status=1).stderr
