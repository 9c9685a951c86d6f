"""The exercises of Andrew Ng's course."""

import numpy as np
import pytest
from harness import EXACT, mentions
from reference import with_ones

pytestmark = pytest.mark.smoke


def test_plain_batch_descent(schuss, shared):
    data = shared / "course/ex1data1.txt"
    summary = schuss.train(
        data, "--method", "batch", "--update", "plain", "--no-scale", "--rate", 0.01, "--passes", 1500
    )
    assert schuss.coefficients(["c1"]) == pytest.approx([-3.63029, 1.16636], abs=2e-5)
    assert summary["progressive_loss"] == pytest.approx(32.0727, abs=1e-4)
    assert schuss.evaluate(data)["rmse"] ** 2 / 2 == pytest.approx(4.48339, abs=1e-5)
    assert (summary["rows"], summary["passes"], summary["shard_rows"]) == (97, 1500, [97])
    assert mentions(summary["notes"], "no header", "last column")


@pytest.mark.parametrize("options", [EXACT, ("--l2", 0)])
def test_least_squares(schuss, shared, options):
    schuss.train(shared / "course/ex1data2.txt", *options)
    assert schuss.coefficients(["c1", "c2"]) == pytest.approx([89597.91, 139.2107, -8738.019], rel=1e-4)


@pytest.mark.parametrize("options", [EXACT, ("--l2", 0), (*EXACT, "--no-scale")])
def test_logistic_regression(schuss, shared, options):
    data = shared / "course/ex2data1.txt"
    schuss.train(data, *options)
    answer = [-25.1613, 0.206232, 0.201472]
    assert schuss.coefficients(["c1", "c2"]) == pytest.approx(answer, rel=1e-4)
    scores = with_ones(np.loadtxt(data, delimiter=",")[:, :2]) @ answer
    assert schuss.numbers(data, column="p_1") == pytest.approx(1 / (1 + np.exp(-scores)), abs=1e-3)


def test_classes_that_no_line_separates_get_a_warning(schuss, shared):
    assert mentions(schuss.train(shared / "course/ex2data2.txt")["warnings"], "no better than the constant")
