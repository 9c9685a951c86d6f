"""Each method, loss and update against a reference."""

import itertools

import numpy as np
import pytest
from harness import TEXTBOOK, cases
from reference import cost_and_slope, descend, least_squares, with_ones
from tables import NAMES, amounts, answers, as_csv, as_libsvm, as_vw, numeric, rows_for

ROWS = 250  # so that the last mini-batch is short
LOSSES = {
    "squared": ((), None),
    "logistic": ((), None),
    "softmax": ((), None),
    "hinge": ((), None),
    "huber": (("--huber-delta", 0.7), 0.7),
    "quantile": (("--quantile", 0.8), 0.8),
    "poisson": ((), None),
}
METHODS = {
    "sgd": (("--method", "sgd"), 1),
    "minibatch": (("--method", "minibatch"), 100),
    "batch-of-7": (("--batch-size", 7), 7),
    "batch": (("--method", "batch"), ROWS),
}


def learned(schuss, names=NAMES):
    weights = schuss.coefficients(names)
    return np.array([list(row.values()) for row in weights]) if weights.dtype == object else weights


@pytest.mark.parametrize("method", cases(METHODS, smoke=["sgd", "batch-of-7"]))
@pytest.mark.parametrize("loss", LOSSES)
def test_plain_descent_is_the_textbook_rule(schuss, loss, method):
    (loss_options, parameter), (method_options, batch) = LOSSES[loss], METHODS[method]
    x, y = rows_for(loss, ROWS)
    data = schuss.write("data.csv", as_csv(numeric(x, y)))
    options = ("--loss", loss, *loss_options, *method_options, "--rate", 0.03, "--passes", 3)
    summary = schuss.train(data, "--label", "y", *TEXTBOOK, *options)
    weights, cost = descend(x, y, loss, 0.03, batch, passes=3, parameter=parameter)
    assert learned(schuss) == pytest.approx(weights, rel=1e-4, abs=1e-5)
    assert summary["progressive_loss"] == pytest.approx(cost, rel=1e-4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("form", ["csv", "libsvm", "vw"])
@pytest.mark.parametrize(
    "extras", [{"decay": 5}, {"l2": 0.5}, {"l2": 0.5, "decay": 50}, {"l1": 0.05}], ids=lambda extras: "-".join(extras)
)
def test_decay_and_penalties(schuss, form, method, extras):
    x, y = amounts(ROWS)
    x[np.random.default_rng(1).random(x.shape) < 0.6] = 0  # a sparse weight owes penalties for the rows that lack it
    text, names, label = {
        "csv": (as_csv(numeric(x, y)), NAMES, ("--label", "y")),
        "libsvm": (as_libsvm(x, y), ["1", "2", "3"], ()),
        "vw": (as_vw(x, y), ["f^1", "f^2", "f^3"], ()),
    }[form]
    method_options, batch = METHODS[method]
    options = [f"--{name}={value}" for name, value in extras.items()]
    schuss.train(
        schuss.write("data", text), *label, *TEXTBOOK, *method_options, *options, "--rate", 0.05, "--passes", 4
    )
    weights, _ = descend(x, y, "squared", 0.05, batch, passes=4, **extras)
    assert learned(schuss, names) == pytest.approx(weights, rel=2e-4, abs=2e-5)


@pytest.mark.parametrize("batch", cases([1, 100], smoke=[100]))
def test_a_stream_across_chunks_is_the_textbook_rule(schuss, batch):
    x, y = answers(15_050)
    options = ("--batch-size", batch, "--rate", 0.1, "--decay", 100, "--threads", 3)
    summary = schuss.train("-", "--label", "y", *TEXTBOOK, *options, feed=as_csv(numeric(x, y)))
    weights, cost = descend(x, y, "logistic", 0.1, batch, decay=100)
    assert learned(schuss) == pytest.approx(weights, rel=1e-3)
    assert summary["progressive_loss"] == pytest.approx(cost, rel=1e-5)


def test_plain_means_sgd_without_a_penalty(schuss):
    x, y = amounts(ROWS)
    data = schuss.write("data.csv", as_csv(numeric(x, y)))
    schuss.train(data, "--label", "y", *TEXTBOOK, "--rate", 0.01, "--passes", 1)
    assert learned(schuss) == pytest.approx(descend(x, y, "squared", 0.01)[0], rel=1e-4)


def test_scaling_is_standardisation(schuss):
    x, y = amounts(ROWS)
    x, y = x * [1000, 0.01, 1] + [5, 1, 100], y * 50 + 300
    data = schuss.write("data.csv", as_csv(numeric(x, y)))
    schuss.train(data, "--label", "y", "--update", "plain", "--method", "batch", "--rate", 0.1, "--passes", 5)
    z = (x - x.mean(0)) / x.std(0)
    weights, _ = descend(z, (y - y.mean()) / y.std(), "squared", 0.1, ROWS, passes=5)
    assert schuss.numbers(data) == pytest.approx(with_ones(z) @ weights * y.std() + y.mean(), rel=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_row_weights_multiply_gradients(schuss, method):
    x, y = answers(ROWS)
    row_weights = np.random.default_rng(2).choice([0, 0.5, 1, 3], ROWS)
    data = schuss.write("data.csv", as_csv(numeric(x, y, w=row_weights)))
    options, batch = METHODS[method]
    summary = schuss.train(data, "--label", "y", "--weight", "w", *TEXTBOOK, *options, "--rate", 0.05, "--passes", 2)
    weights, cost = descend(x, y, "logistic", 0.05, batch, passes=2, weights=row_weights)
    assert learned(schuss) == pytest.approx(weights, rel=1e-4)
    assert summary["progressive_loss"] == pytest.approx(cost, rel=1e-4)


# The intercept starts at its best, so Adam on a full batch would scale a gradient of pure rounding up to a whole step.
@pytest.mark.parametrize(
    ("update", "method"), [*itertools.product(["momentum", "adam"], ["sgd", "minibatch"]), ("momentum", "batch")]
)
def test_momentum_and_adam_follow_their_formulas(schuss, update, method):
    x, y = amounts(ROWS)
    data = schuss.write("data.csv", as_csv(numeric(x, y)))
    options, batch = METHODS[method]
    raw = ("--no-scale", "--no-shuffle", "--no-average", "--l2", 0)
    schuss.train(data, "--label", "y", "--update", update, *options, *raw, "--rate", 0.01, "--passes", 3)
    w, m, v = np.array([y.mean(), 0, 0, 0]), 0, 0
    for t, first in enumerate(list(range(0, ROWS, batch)) * 3, start=1):
        rows = with_ones(x[first : first + batch])
        g = rows.T @ (rows @ w - y[first : first + batch]) / len(rows)
        m, v = 0.9 * m + g, 0.999 * v + 0.001 * g**2
        w -= 0.01 * (m if update == "momentum" else 0.1 * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8))
    assert learned(schuss) == pytest.approx(w, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("method", ["sgd", "minibatch", "batch"])
@pytest.mark.parametrize("update", ["adaptive", "plain", "momentum", "adam", "ftrl"])
@pytest.mark.parametrize("loss", LOSSES)
def test_every_update_learns_every_loss_at_a_rate_of_its_choice(schuss, loss, update, method):
    x, y = rows_for(loss, 2000)
    data = schuss.write("data.csv", as_csv(numeric(x, y)))
    options, parameter = LOSSES[loss]

    def cost(*descent):
        schuss.train(data, "--label", "y", "--loss", loss, *options, *descent)
        return cost_and_slope(loss, with_ones(x) @ learned(schuss).reshape(4, -1), y, parameter)[0].mean()

    assert cost("--update", update, "--method", method) <= 1.05 * cost("--method", "lbfgs", "--l2", 0)


@pytest.mark.parametrize("update", ["adaptive", "plain", "momentum", "adam", "ftrl"])
def test_a_stream_recovers_the_coefficients(schuss, update):
    x, y = amounts(20_000)
    schuss.train("-", "--label", "y", "--update", update, feed=as_csv(numeric(x, y)))
    assert learned(schuss) == pytest.approx(least_squares(x, y), abs=0.1)


def test_averaging_quietens_a_high_rate(schuss):
    x, y = amounts(5000)
    data = schuss.write("data.csv", as_csv(numeric(x, y)))

    def error(*options):
        schuss.train(data, "--label", "y", "--rate", 3, "--passes", 1, "--l2", 0, *options)
        return np.abs(learned(schuss) - least_squares(x, y)).max()

    assert error() < error("--no-average") / 2


@pytest.mark.smoke
@pytest.mark.parametrize("method", [(), ("--stream",), ("--method", "minibatch"), ("--method", "batch")])
def test_divergence_fails_and_keeps_the_old_model(schuss, method):
    x, y = amounts(1000)
    data = schuss.write("data.csv", as_csv(numeric(x * 100, y)))
    old = schuss.model_bytes(data, "--label", "y")
    message = schuss.fails("train", data, "--label", "y", *TEXTBOOK, *method, "--rate", 1, "-o", "model")
    assert "diverged" in message
    assert "--rate" in message
    assert schuss.read("model") == old


def test_divergence_short_of_overflow_fails_too(schuss):
    data = schuss.write("data.csv", as_csv(numeric(*amounts(100))))
    options = ("--method", "batch", "--rate", 3, "--passes", 6)
    assert "diverged" in schuss.fails("train", data, "--label", "y", *TEXTBOOK, *options, "-o", "model")
    assert schuss.files() == [data]
