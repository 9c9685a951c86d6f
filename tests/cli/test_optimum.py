"""The objective that the options describe has the optimum that scikit-learn finds."""

import numpy as np
import pytest
from harness import EXACT
from reference import cost_and_slope, least_squares, with_ones
from sklearn import linear_model, metrics, svm
from tables import NAMES, amounts, answers, as_csv, as_libsvm, classes, counts, numeric, shop

ROWS = 600
RAW = ("--label", "y", "--method", "lbfgs", "--no-scale")


def theirs(peer):
    return np.append(peer.intercept_, peer.coef_)


def logistic(l2, rows=ROWS, **options):
    return linear_model.LogisticRegression(C=1 / (l2 * rows), tol=1e-10, max_iter=10_000, **options)


def fit(schuss, x, y, *options, **columns):
    schuss.train(schuss.write("data.csv", as_csv(numeric(x, y, **columns))), *options)
    return schuss.coefficients(NAMES)


def test_ridge(schuss):
    x, y = amounts(ROWS)
    peer = linear_model.Ridge(alpha=0.3 * ROWS).fit(x, y)
    assert fit(schuss, x, y, *RAW, "--l2", 0.3) == pytest.approx(theirs(peer), rel=1e-4)


@pytest.mark.parametrize("l2", [0, 0.2])
def test_l1_gives_exact_zeros(schuss, l2):
    x, y = amounts(ROWS)
    peer = linear_model.ElasticNet(alpha=0.8 + l2, l1_ratio=0.8 / (0.8 + l2), tol=1e-10).fit(x, y)
    ours = fit(schuss, x, y, *RAW, "--l1", 0.8, "--l2", l2)
    assert ours == pytest.approx(theirs(peer), rel=1e-3)
    assert ours[3] == 0


@pytest.mark.parametrize("update", ["adaptive", "ftrl"])
def test_descent_with_l1_nears_the_same_optimum(schuss, update):
    x, y = amounts(ROWS)
    options = ("--update", update, "--l1", 0.8, "--passes", 50, "--rate", 0.3)
    ours = fit(schuss, x, y, "--label", "y", "--no-scale", *options)
    assert ours == pytest.approx(theirs(linear_model.Lasso(alpha=0.8).fit(x, y)), abs=0.05)
    assert ours[3] == 0


def test_the_penalty_is_on_scaled_features(schuss):
    x, y = answers(ROWS)
    x = x * [100, 0.1, 1]
    peer = logistic(0.05).fit((x - x.mean(0)) / x.std(0), y)
    ours = fit(schuss, x, y, "--label", "y", "--method", "lbfgs", "--l2", 0.05)
    assert ours[1:] == pytest.approx(peer.coef_[0] / x.std(0), rel=1e-3)


def test_sparse_logistic_regression(schuss):
    random = np.random.default_rng(0)
    x = (random.random((ROWS, 200)) * (random.random((ROWS, 200)) < 0.1)).round(3)
    y = np.where(x @ random.normal(size=200) + random.logistic(size=ROWS) > 0, 1, -1)
    data = schuss.write("data.svm", as_libsvm(x, y))
    schuss.train(data, *RAW[2:], "--l2", 0.001)
    assert schuss.numbers(data, column="p_1") == pytest.approx(
        logistic(0.001).fit(x, y).predict_proba(x)[:, 1], abs=1e-3
    )


def test_softmax(schuss):
    x, y = classes(ROWS)
    fit(schuss, x, y, *RAW, "--loss", "softmax", "--l2", 0.01)
    expected = logistic(0.01).fit(x, y).predict_proba(x)
    for k in range(3):
        assert schuss.numbers("data.csv", column=f"p_{k}") == pytest.approx(expected[:, k], abs=2e-4)
    result = schuss.evaluate("data.csv")
    assert result["log_loss"] == pytest.approx(metrics.log_loss(y, expected), rel=1e-4)
    assert result["accuracy"] == pytest.approx(metrics.accuracy_score(y, expected.argmax(1)))
    assert "auc" not in result


def test_poisson(schuss):
    x, y = counts(ROWS)
    peer = linear_model.PoissonRegressor(alpha=0, tol=1e-10).fit(x, y)
    assert fit(schuss, x, y, "--label", "y", "--loss", "poisson", *EXACT) == pytest.approx(theirs(peer), rel=1e-3)
    assert schuss.numbers("data.csv") == pytest.approx(peer.predict(x), rel=1e-3)


@pytest.mark.parametrize("quantile", [0.1, 0.5, 0.9])
def test_quantile(schuss, quantile):
    x, y = amounts(ROWS)
    fit(schuss, x, y, "--label", "y", "--loss", "quantile", "--quantile", quantile, *EXACT)
    ours = metrics.mean_pinball_loss(y, schuss.numbers("data.csv"), alpha=quantile)
    peer = linear_model.QuantileRegressor(quantile=quantile, alpha=0).fit(x, y)
    assert ours <= 1.005 * metrics.mean_pinball_loss(y, peer.predict(x), alpha=quantile)
    assert schuss.evaluate("data.csv")["quantile_loss"] == pytest.approx(ours, rel=1e-4)


def test_hinge(schuss):
    x, y = answers(ROWS)

    def objective(w):
        return cost_and_slope("hinge", with_ones(x) @ w[:, None], y)[0].mean() + 0.01 / 2 * w[1:] @ w[1:]

    peer = svm.SVC(kernel="linear", C=1 / (0.01 * ROWS), tol=1e-6).fit(x, y)
    assert objective(fit(schuss, x, y, *RAW, "--loss", "hinge", "--l2", 0.01)) <= 1.005 * objective(theirs(peer))


def test_huber_shrugs_off_wrong_labels(schuss):
    x, clean = amounts(ROWS)
    y = np.where(np.arange(ROWS) % 30 == 0, clean + 100, clean)
    ours = fit(schuss, x, y, "--label", "y", "--loss", "huber", "--huber-delta", 1, *EXACT)
    gradient = with_ones(x).T @ cost_and_slope("huber", with_ones(x) @ ours[:, None], y, 1)[1] / ROWS
    assert np.abs(gradient).max() < 1e-4
    assert ours == pytest.approx(least_squares(x, clean), abs=0.1)


def test_row_weights(schuss):
    x, y = answers(ROWS)
    w = np.random.default_rng(1).choice([0, 10, 20, 70], ROWS)
    peer = logistic(0.02, w.sum()).fit(x, y, sample_weight=w)
    assert fit(schuss, x, y, *RAW, "--weight", "w", "--l2", 0.02, w=w) == pytest.approx(theirs(peer), rel=1e-3)
    p = schuss.numbers("data.csv", column="p_1")
    result = schuss.evaluate("data.csv")
    assert result["log_loss"] == pytest.approx(metrics.log_loss(y, p, sample_weight=w), rel=1e-5)
    assert result["auc"] == pytest.approx(metrics.roc_auc_score(y, p, sample_weight=w), abs=1e-4)


@pytest.mark.parametrize(("ours", "peers"), [("balanced", "balanced"), ("1=5,0=0.5", {1: 5, 0: 0.5}), ("0=3", {0: 3})])
def test_class_weights(schuss, ours, peers):
    x, y = answers(ROWS)
    peer = logistic(1e-12, class_weight=peers).fit(x, y)
    assert fit(schuss, x, y, "--label", "y", *EXACT, "--class-weight", ours) == pytest.approx(theirs(peer), abs=1e-3)


def test_metrics_of_two_classes(schuss, mode):
    schuss.train(schuss.write("train.csv", shop(2000)), "--label", "bought", *mode)
    test = schuss.write("test.csv", shop(5000, seed=1))
    y = np.array([line.endswith(",yes") for line in shop(5000, seed=1).splitlines()[2::2]])
    p = schuss.numbers(test, column="p_yes")
    result = schuss.evaluate(test)
    assert result["rows"] == 5000
    assert result["log_loss"] == pytest.approx(metrics.log_loss(y, p), rel=1e-5)
    assert result["accuracy"] == pytest.approx(metrics.accuracy_score(y, p > 0.5))
    assert result["auc"] == pytest.approx(metrics.roc_auc_score(y, p), abs=1e-4)
    share = shop(2000).count(",yes\n") / 2000
    assert result["baseline"]["log_loss"] == pytest.approx(metrics.log_loss(y, np.full(5000, share)), rel=1e-5)


def test_metrics_of_amounts(schuss, mode):
    x, seen = amounts(ROWS)
    fit(schuss, x, 1000 + 30 * seen, "--label", "y", *mode)
    x, y = amounts(ROWS, seed=1)
    y = 1020 + 30 * y
    test = schuss.write("test.csv", as_csv(numeric(x, y)))
    result = schuss.evaluate(test)
    for figures, h in [(result, schuss.numbers(test)), (result["baseline"], np.full(ROWS, 1000 + 30 * seen.mean()))]:
        assert figures["rmse"] == pytest.approx(metrics.root_mean_squared_error(y, h), rel=1e-4)
        assert figures["mae"] == pytest.approx(metrics.mean_absolute_error(y, h), rel=1e-4)
        assert figures["r2"] == pytest.approx(metrics.r2_score(y, h), abs=1e-4)
