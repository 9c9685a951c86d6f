"""Names, units and collisions, from the model file alone."""

import numpy as np
import pytest
from harness import EXACT, TEXTBOOK, mentions
from tables import amounts, as_csv, as_libsvm, numeric, rows_for, sigmoid

LINKS = {"squared": np.array, "huber": np.array, "quantile": np.array, "poisson": np.exp, "logistic": sigmoid}
ONE_STEP = (*TEXTBOOK, "--loss", "squared", "--method", "batch", "--rate", 1, "--passes", 1)


@pytest.mark.smoke
@pytest.mark.parametrize("loss", [*LINKS, "softmax"])
def test_weights_in_original_units_reproduce_predict(schuss, loss, mode):
    x, y = rows_for(loss, 400)
    x = (x * [1000, 0.01, 1] + [0, 3, 2000]).round(5)
    y = y * 100 + 5000 if LINKS.get(loss) is np.array else y
    levels = np.array(["p", "q", "r", "s"])[np.arange(400) % 4]
    is_missing = np.arange(400) % 7 == 0
    columns = numeric(x, y, k=levels) | {"c": np.where(is_missing, "", x[:, 2].astype(str))}
    schuss.train(schuss.write("data.csv", as_csv(columns)), "--label", "y", "--loss", loss, *mode)
    features = {"a": x[:, 0], "b": x[:, 1], "c": x[:, 2] * ~is_missing, "c=(missing)": is_missing}
    features |= {f"k={level}": levels == level for level in "pqrs"}
    rows = np.column_stack([np.ones(400), *features.values()])
    weights = schuss.coefficients(features)
    if loss == "softmax":
        terms = np.exp(rows @ np.array([[weight[k] for k in "012"] for weight in weights]))
        expected = terms[:, 1] / terms.sum(axis=1)
    else:
        expected = LINKS[loss](rows @ weights)
    column = "p_1" if loss in ("logistic", "softmax") else "prediction"
    assert schuss.numbers("data.csv", column=column) == pytest.approx(expected, rel=2e-4)


def test_sparse_weights_are_in_original_units(schuss, mode):
    x, y = amounts(400)
    x = x * [1000, 0.01, 1]
    schuss.train(schuss.write("data.svm", as_libsvm(x, y)), *mode)
    intercept, *weights = schuss.coefficients("123")
    assert schuss.numbers("data.svm") == pytest.approx(intercept + x @ weights, abs=1e-4)


def test_weights_are_ranked_by_effect(schuss):
    x, y = amounts(400)
    x = x * [0.001, 1000, 1]
    schuss.train(schuss.write("data.csv", as_csv(numeric(x, y))), "--label", "y", *EXACT)
    (schuss.folder / "data.csv").unlink()
    inspection = schuss.inspect()
    assert list(inspection["weights"]) == ["b", "a", "c"]
    assert inspection["effects"]["b"] == pytest.approx(abs(inspection["weights"]["b"]) * x[:, 1].std(), rel=1e-3)
    lines = schuss.run("inspect", "model", "--top", 2).stdout.splitlines()
    assert [line.split()[-1] for line in lines[-4:-1]] == ["(intercept)", "b", "a"]
    assert "1 more" in lines[-1]


@pytest.mark.parametrize("bits", [(), ("--bits", 1)])
def test_numbers_and_few_levels_never_collide(schuss, bits):
    y = np.arange(2000) % 1000 + 1.0
    columns = {f"n{j}": y * j for j in range(40)} | {name: [f"v{i % 1000}" for i in range(2000)] for name in "kl"}
    data = schuss.write("data.csv", as_csv(columns | {"y": y}))
    schuss.train(data, "--label", "y", *TEXTBOOK, "--method", "batch", "--rate", 1e-12, "--passes", 1, *bits)
    expected = {f"n{j}": j * np.mean(y**2) for j in range(40)}
    expected |= {f"{name}=v{i}": (i + 1) / 1000 for name in "kl" for i in range(1000)}
    inspection = schuss.inspect()
    assert {name: 1e12 * weight for name, weight in inspection["weights"].items()} == pytest.approx(expected, rel=1e-4)
    assert inspection["collisions"]["hashed_features"] == 0
    assert mentions(schuss.run("inspect", "model").stdout.splitlines(), "Collisions", "none")


def test_libsvm_indices_never_collide(schuss):
    indices = [i << shift for i in range(1, 2000, 2) for shift in (0, 12, 22, 32)]
    data = schuss.write("data.svm", "".join(f"{row + 1} {index}:1\n" for row, index in enumerate(indices)))
    schuss.train(data, *ONE_STEP, "--bits", 1)
    expected = {str(index): (row + 1) / len(indices) for row, index in enumerate(indices)}
    assert schuss.inspect()["weights"] == pytest.approx(expected, rel=1e-5)


def test_a_huge_vocabulary_is_hashed_and_its_frequent_levels_are_named(schuss, mode):
    rare = 20_000
    levels = [f"r{i}" for i in range(rare // 2)] + [level for i in range(rare // 2) for level in (f"s{i}", "star")]
    if mode:  # a stream names only what is frequent in its first rows
        levels[:0] = ["star"] * 3
    labels = np.random.default_rng(0).normal(size=len(levels)).round(2) + [5 * (level == "star") for level in levels]
    data = schuss.write("data.csv", as_csv({"k": levels, "y": labels}))
    sizes = []
    for bits in (15, 13):
        summary = schuss.train(data, "--label", "y", "--bits", bits, "--passes", 1, *mode)
        assert summary["columns"][0]["hashed"]
        inspection = schuss.inspect()
        hashed = rare + 1 - summary["columns"][0]["levels"]
        collisions = inspection["collisions"]
        assert collisions["table_slots"] == 2**bits
        assert collisions["hashed_features"] == pytest.approx(hashed, rel=0.05)
        assert collisions["colliding_share"] == pytest.approx(1 - np.exp(-hashed / 2**bits), abs=0.02)
        assert next(iter(inspection["weights"])) == "k=star"
        assert schuss.numbers("-", feed="k\nstar\n") == pytest.approx(schuss.coefficients(["k=star"]).sum(), rel=1e-5)
        sizes.append(len(schuss.read("model")))
    assert sizes[1] < sizes[0]
    assert mentions(schuss.run("inspect", "model").stdout.splitlines(), "Collisions", "collide", "--bits")


def test_names_cannot_steer_the_terminal_or_a_spreadsheet(schuss):
    columns = {"k\x1b[2J": ["\x1b[31mred", "blue"] * 10, "y": ["=1+1", "plain"] * 10}
    data = schuss.write("data.csv", as_csv(columns))
    training = schuss.run("train", data, "--label", "y", "-o", "model")
    assert "\x1b" not in training.stdout + training.stderr + schuss.run("inspect", "model").stdout
    assert schuss.predict(data)[0]["prediction"] == "'=1+1"
