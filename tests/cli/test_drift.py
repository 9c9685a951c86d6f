"""A stream follows what changes, settles on what does not, and says which it has seen."""

import numpy as np
import pytest
from harness import mentions
from tables import as_csv, numeric, sigmoid

ROWS = 40_000
SLOPES = np.array([1.5, -1, 0.5])
TIME = np.arange(ROWS)


def stream(schuss, columns, *options):
    return schuss.train(schuss.write("data.csv", as_csv(columns)), "--label", "y", "--stream", *options)


def labels_for(scores, loss, random):
    """Also returns the cost of knowing the scores."""
    if loss == "squared":
        noise = random.normal(size=len(scores))
        return (scores + noise).round(3), np.mean(noise**2) / 2
    if loss == "softmax":
        logits = np.c_[scores, -scores, 0 * scores]
        y = np.argmax(logits + random.gumbel(size=logits.shape), axis=1)
        return np.array(list("pqr"))[y], np.mean(np.log(np.exp(logits).sum(axis=1)) - logits[np.arange(len(y)), y])
    y = random.random(len(scores)) < sigmoid(scores)
    return y.astype(int), -np.mean(np.log(sigmoid(np.where(y, scores, -scores))))


DRIFTS = {
    "flip": lambda x: x @ SLOPES * np.where(TIME // 8000 % 2, -1, 1),
    "turn": lambda x: 2 * (x[:, 0] * np.cos(TIME / 1500) + x[:, 1] * np.sin(TIME / 1500)),
    "level": lambda x: x @ SLOPES + 2 * np.sin(TIME / 200),
}


@pytest.mark.parametrize("loss", ["logistic", "squared", "softmax"])
@pytest.mark.parametrize("drift", DRIFTS)
def test_drift_costs_little_more_than_knowing_the_truth(schuss, drift, loss):
    random = np.random.default_rng(1)
    x = random.normal(size=(ROWS, 3)).round(2)
    y, best = labels_for(DRIFTS[drift](x), loss, random)
    assert stream(schuss, numeric(x, y))["progressive_loss"] < 1.12 * best
    assert stream(schuss, numeric(x, y), "--rate", 0.1)["progressive_loss"] > 1.15 * best  # a given rate is kept to


def test_a_stream_that_goes_on_from_a_model_follows_drift_unless_a_rate_is_given(schuss):
    random = np.random.default_rng(1)
    x = random.normal(size=(ROWS, 3)).round(2)
    y, best = labels_for(DRIFTS["flip"](x), "logistic", random)
    stream(schuss, numeric(x[:5000], y[:5000]), "--rate", 0.03)
    following = stream(schuss, numeric(x, y), "--resume", schuss.write("first", schuss.read("model")))
    assert following["settings"]["rate"] == 0.03
    assert following["progressive_loss"] < 1.15 * best
    assert stream(schuss, numeric(x, y), "--resume", "first", "--rate", 0.03)["progressive_loss"] > 1.3 * best


def test_tastes_for_categories_are_followed(schuss):
    random = np.random.default_rng(2)
    level = random.integers(20, size=ROWS)
    y, best = labels_for(2 * np.sin(TIME / 2000 + level), "logistic", random)
    assert stream(schuss, {"offer": [f"o{i}" for i in level], "y": y})["progressive_loss"] < 1.1 * best


@pytest.mark.parametrize(("loss", "shift"), [("logistic", 0), ("logistic", -7), ("squared", 0), ("softmax", 0)])
def test_steady_rows_settle_and_raise_no_alarm(schuss, loss, shift):
    random = np.random.default_rng(3)
    x = random.normal(size=(ROWS, 3)).round(2)
    y, best = labels_for(x @ SLOPES + shift, loss, random)
    summary = stream(schuss, numeric(x, y))
    assert summary["progressive_loss"] < 1.005 * best + 0.002
    assert (summary["stream"]["changes"], summary["warnings"]) == ([], [])
    if loss != "softmax" and not shift:
        assert schuss.coefficients("abc") == pytest.approx([0, *SLOPES], abs=0.05)


def test_changes_are_reported_where_they_happen(schuss):
    random = np.random.default_rng(4)
    x = random.normal(size=(ROWS, 3)).round(2)
    y, _ = labels_for(np.where(TIME < 25_000, x @ SLOPES * 2 - 3 * (TIME < 12_000), 0), "logistic", random)
    changes = stream(schuss, numeric(x, y))["stream"]["changes"]
    share = next(change for change in changes if change["what"] == "the share of '1'")
    assert share["row"] == pytest.approx(12_000, abs=600)
    assert (share["before"], share["after"]) == pytest.approx((y[:12_000].mean(), 0.5), abs=0.06)
    assert (changes[-1]["what"], changes[-1]["row"]) == ("the loss", pytest.approx(25_000, abs=600))
    assert "the loss rose" in schuss.run("train", "data.csv", "--label", "y", "--stream").stdout


def test_the_model_is_that_of_the_latest_rows_after_a_change(schuss):
    random = np.random.default_rng(5)
    x = random.normal(size=(ROWS, 3)).round(2)
    y, _ = labels_for(x @ SLOPES * np.where(TIME < 37_000, 1, -1), "squared", random)
    stream(schuss, numeric(x, y))
    assert schuss.coefficients("abc") == pytest.approx([0, *-SLOPES], abs=0.3)


def test_repeating_the_last_label_is_measured(schuss):
    random = np.random.default_rng(6)
    x = random.normal(size=(5000, 3)).round(2)
    walk = random.normal(size=5000).cumsum().round(2)
    summary = stream(schuss, numeric(x, walk), "--rate", 0.1)
    assert summary["stream"]["last_label_rmse"] == pytest.approx(np.sqrt(np.mean(np.diff(walk) ** 2)), rel=0.01)
    assert mentions(summary["warnings"], "Repeating the last label")
    runs = np.repeat(random.integers(2, size=1000), 5)
    accuracy = stream(schuss, numeric(x, runs))["stream"]["last_label_accuracy"]
    assert accuracy == pytest.approx(np.mean(runs[1:] == runs[:-1]), abs=1e-3)


def test_late_classes_and_categories_are_learned(schuss):
    random = np.random.default_rng(7)
    kind = np.concatenate(
        [random.integers(2, size=6000), random.integers(3, size=3000), random.integers(12, size=6000)]
    )
    summary = stream(schuss, {"kind": [f"k{i}" for i in kind], "y": [f"c{i:02}" for i in kind]})
    assert mentions(summary["warnings"], "third class", "'c02'")
    predicted = schuss.predict(schuss.write("new.csv", as_csv({"kind": [f"k{i}" for i in range(12)]})))
    assert [row["prediction"] for row in predicted] == [f"c{i:02}" for i in range(12)]
