"""What silently wrecks other learners."""

import numpy as np
import pytest
from harness import mentions
from reference import least_squares
from tables import NAMES, amounts, answers, as_csv, classes, numeric, sigmoid

ROWS = 6000
TIMES = 1_700_000_000 + np.arange(ROWS) * 7


def fit(schuss, columns, *options):
    return schuss.train(schuss.write("data.csv", as_csv(columns)), "--label", "y", *options)


def loss_on(schuss, columns):
    result = schuss.evaluate(schuss.write("test.csv", as_csv(columns)))
    return result.get("log_loss") or result["rmse"]


def with_value(column, row, value):
    return np.where(np.arange(len(column)) == row, value, column)


NUISANCES = {
    "outlier in the first row": lambda c: {"a": with_value(c["a"], 0, 1e12)},
    "outlier later": lambda c: {"a": with_value(c["a"], 5000, -1e12)},
    "outlier in the last row": lambda c: {"a": with_value(c["a"], ROWS - 1, 1e30)},
    "constant": lambda c: {"z": [7] * ROWS},
    "huge constant": lambda c: {"z": [1.23456789e20] * ROWS},
    "empty": lambda c: {"z": [""] * ROWS},
    "constant at first": lambda c: {"z": np.where(np.arange(ROWS) < 5000, 0, c["c"][::-1] * 1000)},
    "unix seconds": lambda c: {"z": TIMES},
    "unix nanoseconds": lambda c: {"z": TIMES * 10**9},
    "row numbers": lambda c: {"z": range(ROWS)},
    "identifiers": lambda c: {"z": [f"id-{hash((i, c['a'][0])):x}" for i in range(ROWS)]},
    "twin": lambda c: {"z": c["a"] * 2},
}


@pytest.mark.parametrize("make", [amounts, answers])
@pytest.mark.parametrize("name", NUISANCES)
def test_a_nuisance_costs_little(schuss, name, make, mode):
    train, test = numeric(*make(ROWS)), numeric(*make(ROWS, seed=1))
    fit(schuss, train, *mode)
    clean = loss_on(schuss, test)
    fit(schuss, train | NUISANCES[name](train), *mode)
    assert loss_on(schuss, NUISANCES[name](test) | test) <= 1.02 * clean


def test_one_wild_label_costs_little_and_is_reported(schuss, mode):
    x, y = amounts(ROWS)
    summary = fit(schuss, numeric(x, with_value(y, 5000, 1e12)), *mode)
    assert loss_on(schuss, numeric(*amounts(ROWS, seed=1))) < 1
    assert mentions(summary["warnings"], "'y'", "1e+12")


def test_unix_times_keep_their_seconds(schuss, mode):
    seconds = np.random.default_rng(0).integers(0, 60, ROWS)
    columns = {"t": 1_700_000_000 + seconds, "y": 1_800_000_000 + 2 * seconds}
    fit(schuss, columns, *mode)
    assert schuss.numbers("data.csv") == pytest.approx(columns["y"], rel=0, abs=0.5)


@pytest.mark.parametrize("descent", [(), ("--stream",), ("--method", "sgd"), ("--method", "minibatch")], ids=str)
@pytest.mark.parametrize("unit", [2.0**-40, 2.0**40])
def test_units_do_not_matter(schuss, unit, descent):
    x, y = amounts(2000)
    fit(schuss, numeric(x, y), *descent)
    expected = schuss.numbers("data.csv")
    fit(schuss, numeric(x * [unit, 1 / unit, 1000] + [0, 0, 50_000], y * unit), *descent)
    assert schuss.numbers("data.csv") / unit == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    "descent", [(), ("--method", "sgd"), ("--passes", 1), ("--passes", 1, "--memory", "1K")], ids=str
)
@pytest.mark.parametrize("make", [amounts, answers, classes])
def test_a_file_sorted_by_label_trains_like_a_shuffled_one(schuss, make, descent):
    x, y = make(10_000)
    loss = ("--loss", "softmax") if make is classes else ()
    test = numeric(*make(3000, seed=1))
    fit(schuss, numeric(x, y), *loss, *descent)
    shuffled = loss_on(schuss, test)
    order = np.argsort(y, kind="stable")
    fit(schuss, numeric(x[order], y[order]), *loss, *descent)
    assert loss_on(schuss, test) <= 1.01 * shuffled


def test_a_file_sorted_by_date_is_not_learned_from_its_end(schuss):
    x, y = amounts(20_000)
    y = (y + x[:, 0] * np.linspace(-2, 2, 20_000)).round(3)  # the slope drifts
    fit(schuss, numeric(x, y), "--passes", 1)
    assert schuss.coefficients(NAMES) == pytest.approx(least_squares(x, y), abs=0.05)


def test_a_long_sorted_file_is_shuffled_on_disk(schuss):
    x, y = answers(20_000)
    parts = [as_csv(numeric(x[y == label], y[y == label]), header=False) for label in (0, 1)]
    data = schuss.write("data.csv", parts[0] * 50 + parts[1] * 50)
    summary = schuss.train(data, "--passes", 1, "--memory", "4M", "--no-average")
    best = schuss.train(schuss.write("once.csv", "".join(parts)), to="best")["verdict"]["log_loss"]
    assert schuss.evaluate("once.csv")["log_loss"] <= 1.02 * best
    assert summary["progressive_loss"] == pytest.approx(best, rel=0.02)


@pytest.mark.parametrize("make", [amounts, answers])
def test_a_sorted_stream_gets_a_warning(schuss, make):
    x, y = make(ROWS)
    assert not fit(schuss, numeric(x, y), "--stream")["warnings"]
    order = np.argsort(y, kind="stable")
    assert mentions(fit(schuss, numeric(x[order], y[order]), "--stream")["warnings"], "sorted", "--stream")


def test_a_rare_class_gets_calibrated_probabilities(schuss, mode):
    random = np.random.default_rng(0)
    x = random.normal(size=(30_000, 3)).round(3)
    truth = sigmoid(1.5 * x[:, 0] - 7)
    y = (random.random(30_000) < truth).astype(int)
    fit(schuss, numeric(x, y), *mode)
    p = schuss.numbers("data.csv", column="p_1")
    assert p.mean() == pytest.approx(y.mean(), rel=0.3)

    def expected_loss(q):
        return -np.mean(truth * np.log(q) + (1 - truth) * np.log1p(-q))

    assert expected_loss(p) <= 1.05 * expected_loss(truth)


def test_a_class_of_one_row(schuss, mode):
    x, y = classes(ROWS)
    labels = np.array(["p", "q", "r", "s"])
    test_x, test_y = classes(2000, seed=1)
    fit(schuss, numeric(x, labels[y]), *mode)
    clean = loss_on(schuss, numeric(test_x, labels[test_y]))
    assert fit(schuss, numeric(x, labels[with_value(y, 5000, 3)]), *mode)["classes"] == list(labels)
    assert loss_on(schuss, numeric(test_x, labels[test_y])) <= 1.02 * clean


def test_an_identifier_is_left_out_and_said_to_be(schuss):
    summary = fit(schuss, numeric(*amounts(300), key=[f"k{i}" for i in range(300)]))
    assert mentions(summary["notes"], "'key'", "--categorical")
    assert set(schuss.inspect()["weights"]) == set(NAMES)


@pytest.mark.parametrize("descent", [(), ("--method", "sgd"), ("--method", "batch")], ids=str)
def test_the_model_learns_from_the_held_out_rows_too(schuss, descent):
    x, y = amounts(600)
    text = "".join(
        f"{label} | a:{a} b:{b} c:{c} own{i}\n" for i, (label, (a, b, c)) in enumerate(zip(y, x, strict=True))
    )
    assert schuss.train(schuss.write("data.vw", text), *descent)["verdict"]["measured_on"] == "held-out rows"
    assert all(schuss.coefficients([f"own{i}" for i in range(600)]))


def test_ill_conditioned_columns_are_solved(schuss):
    x, _ = amounts(300)
    x = np.column_stack([x[:, 0], x[:, 0] + x[:, 1] / 50, x[:, 2]]).round(6)
    y = (50 * (x[:, 1] - x[:, 0]) + np.random.default_rng(1).normal(size=300) / 10).round(4)
    fit(schuss, numeric(x, y))
    assert schuss.coefficients(NAMES) == pytest.approx(least_squares(x, y), rel=0.02, abs=0.01)


@pytest.mark.parametrize("rows", [2, 3, 10])
@pytest.mark.parametrize("labels", [(0, 1), ("p", "q", "r"), (1.5, 2, 7)], ids=str)
def test_a_handful_of_rows(schuss, rows, labels, mode):
    assert fit(schuss, numeric(amounts(rows)[0], (labels * 5)[:rows]), *mode)["rows"] == rows
    assert "nan" not in schuss.run("predict", "model", "data.csv").stdout


@pytest.mark.parametrize("mode", [("--stream",), ("--passes", 1)])
def test_one_pass_learns_hundreds_of_classes_from_a_few_rows_of_each(schuss, mode):
    """Each class has 30 words of its own, of which a row has 4 beside 12 common ones."""
    random = np.random.default_rng(0)

    def rows(count):
        for label in random.integers(0, 200, count):
            words = {*(100 + 30 * label + random.integers(0, 30, 4)), *random.integers(1, 100, 12)}
            yield f"{label} " + " ".join(f"{word}:1" for word in sorted(words)) + "\n"

    schuss.train(schuss.write("data.svm", "".join(rows(8000))), "--loss", "softmax", *mode)
    result = schuss.evaluate(schuss.write("test.svm", "".join(rows(500))))
    assert result["accuracy"] > 0.85
    assert result["log_loss"] < np.log(200) / 3


@pytest.mark.parametrize("mode", [(), ("--passes", 1), ("--stream",)])
def test_a_heavy_tail_does_not_wreck_sparse_rows(schuss, mode):
    random = np.random.default_rng(1)
    signal, debt = random.normal(size=2 * ROWS), random.pareto(0.6, 2 * ROWS)
    chance = sigmoid(2 * signal + np.minimum(debt, 2) - 1)
    labels = random.random(2 * ROWS) < chance
    lines = [f"{y:d} 1:{a:.4f} 2:{b:.4f}\n" for y, a, b in zip(labels.tolist(), signal, debt, strict=True)]
    schuss.train(schuss.write("data.svm", "".join(lines[:ROWS])), *mode)
    best = -np.mean(np.log(np.where(labels, chance, 1 - chance))[ROWS:])
    assert schuss.evaluate(schuss.write("test.svm", "".join(lines[ROWS:])))["log_loss"] < 1.2 * best
