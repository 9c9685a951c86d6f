"""A run ends with its metrics beside the baseline, and warns where they should not be trusted."""

import numpy as np
import pytest
from harness import mentions
from tables import amounts, answers, as_csv, as_libsvm, numeric, shop


def warnings(schuss, columns, *options):
    result = schuss.run("train", schuss.write("data.csv", as_csv(columns)), "--label", "y", "-o", "model", *options)
    return [line for line in result.stderr.splitlines() if line.startswith("warning: ")]


@pytest.mark.smoke
def test_a_good_run_has_an_honest_verdict_and_no_warning(schuss, mode):
    summary = schuss.train(schuss.write("data.csv", shop(3000)), "--label", "bought", *mode)
    verdict = summary["verdict"]
    fresh = schuss.evaluate(schuss.write("test.csv", shop(3000, seed=1)))
    assert not summary["warnings"]
    assert verdict["log_loss"] == pytest.approx(fresh["log_loss"], rel=0.1)
    assert verdict["baseline"]["log_loss"] == pytest.approx(fresh["baseline"]["log_loss"], rel=0.02)


@pytest.mark.parametrize("make", [amounts, answers])
@pytest.mark.parametrize("levels", [3, 400])
def test_noise_is_no_better_than_the_baseline(schuss, make, levels, mode):
    columns = numeric(make(1000)[0], make(1000, seed=1)[1], k=[f"k{i % levels}" for i in range(1000)])
    assert mentions(warnings(schuss, columns, *mode), "no better than the constant baseline")


LEAKS = {
    "copy": (answers, lambda y: y),
    "word": (answers, lambda y: np.array(["open", "paid"])[y]),
    "amount": (answers, lambda y: y * (10 + np.arange(len(y)) % 90)),
    "missing": (answers, lambda y: np.where(y, (np.arange(len(y)) % 90).astype(str), "")),
    "multiple": (amounts, lambda y: (y * 1.19).round(2)),
}


@pytest.mark.parametrize("name", LEAKS)
def test_a_column_that_gives_the_label_away_is_named(schuss, name, mode):
    make, leak = LEAKS[name]
    x, y = make(1000)
    found = warnings(schuss, numeric(x, y, z=leak(y)), *mode)
    assert found
    assert all("'z" in line and "gives the label away" in line for line in found)


@pytest.mark.smoke
def test_a_sparse_feature_that_gives_the_label_away_is_named(schuss, mode):
    x, y = answers(1000)
    summary = schuss.train(schuss.write("data.svm", as_libsvm(np.column_stack([x, y]), y)), *mode)
    assert mentions(summary["warnings"], "'4'", "gives the label away")


def test_a_constant_amount_gives_a_constant(schuss, mode):
    assert mentions(warnings(schuss, numeric(amounts(100)[0], [7.5] * 100), *mode), "same label")
    assert schuss.numbers("data.csv") == pytest.approx(7.5)


def test_the_verdict_is_on_the_model_that_was_saved(schuss):
    schuss.write("rows.csv", "x,y\n" + "".join(f"{i % 17},{3 * (i % 17) + i % 3}\n" for i in range(300)))
    summary = schuss.train("rows.csv", "--label", "y", "--passes", 1, "--rate", 1e-3)
    assert summary["verdict"]["rmse"] == pytest.approx(schuss.evaluate("rows.csv")["rmse"], rel=1e-4)
