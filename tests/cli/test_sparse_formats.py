"""The rules of LIBSVM's and VW's text, on rows made for them."""

import numpy as np
import pytest
from harness import EXACT, TEXTBOOK, cases
from reference import read_vw_line
from tables import amounts, as_libsvm

SGD = (*TEXTBOOK, "--loss", "squared", "--rate", 0.001, "--passes", 1)


def check_against_sgd(schuss, text, rows):
    """Each row is its label or None, its importance, its base and its features."""
    intercept, weights = 0, {}

    def score(base, features):
        return base + intercept + sum(weights.get(name, 0) * value for name, value in features.items())

    for label, importance, base, features in rows:
        if label is not None:
            step = 0.001 * importance * (float(label) - score(base, features))
            intercept += step
            weights |= {name: weights.get(name, 0) + step * value for name, value in features.items()}
    data = schuss.write("data", text)
    schuss.train(data, *SGD, "--threads", 3)
    assert schuss.inspect()["weights"] == pytest.approx(weights, abs=1e-5)
    assert schuss.numbers(data) == pytest.approx([score(*row[2:]) for row in rows], abs=1e-4)


def random_number(random):
    return ["{:.0f}", "{:.2f}", "{:+.3f}", "{:.17g}", "{:.3e}"][random.integers(5)].format(random.uniform(0.6, 2))


@pytest.mark.parametrize("seed", cases(range(2), smoke=[0]))
def test_random_vw_lines(schuss, seed):
    random = np.random.default_rng(seed)

    def pick(*patterns):
        return patterns[random.integers(len(patterns))].format(n=random_number(random), i=random.integers(9))

    def namespace():
        features = [
            pick("w{i}", "x{i}:{n}", "x{i}:-0.5", "colour:red{i}", "{i}:{n}") for _ in range(random.integers(5))
        ]
        return pick("|", "|a", "|a_rather_long_namespace{i}", "|b:{n}") + " " + pick(" ", "  ", "\t").join(features)

    def line():
        start = pick("{n} ", "{n} {n} ", "{n} {n} {n} ", "{n} 'tag{i} ", "{n} {n} tag{i}", "'tag{i} ", "")
        return start + " ".join(namespace() for _ in range(1 + random.integers(3)))

    lines = [line() for _ in range(3000)]
    rows = [read_vw_line(line) for line in lines]
    check_against_sgd(schuss, ["\n", "\r\n"][seed].join(lines), [(*row[:3], row[4]) for row in rows])
    assert [row["tag"] for row in schuss.predict("data")] == [row[3] for row in rows]


@pytest.mark.parametrize("seed", cases(range(2), smoke=[0]))
def test_random_libsvm_lines(schuss, seed):
    random = np.random.default_rng(seed)
    indices = [0, 1, 2, 9, 10, 999, 2**18 - 1, 2**18, 2**24 + 1, 2**24 + 2, 2**32 + 1, 2**63]
    lines, rows = [], []
    for _ in range(3000):
        pairs = {str(indices[i]): random_number(random) for i in random.permutation(12)[: random.integers(6)]}
        label = random_number(random)
        words = [label, *["qid:3"] * random.integers(2), *(f"{index}:{value}" for index, value in pairs.items())]
        lines.append([" ", " ", "  ", "\t"][random.integers(4)].join(words) + ["", " ", " # 5:1"][random.integers(3)])
        rows.append((label, 1, 0, {index: float(value) for index, value in pairs.items()}))
    check_against_sgd(schuss, ["\n", "\r\n"][seed].join(lines), rows)


def test_libsvm_rows_need_no_label_and_may_have_unknown_indices(schuss):
    schuss.train(schuss.write("data.svm", as_libsvm(*amounts(100))), *EXACT)
    intercept, first = schuss.coefficients(["1"])
    rows = "1:2\n0 1:2 4:7 300000:1\n0\n"
    assert schuss.numbers("-", feed=rows) == pytest.approx([intercept + 2 * first] * 2 + [intercept], rel=1e-5)


def test_a_base_is_added_in_the_units_of_the_label(schuss, mode):
    x, y = amounts(3000)
    base = 50 * x[:, 0]
    rows = (f"{1000 + 10 * y[i] + base[i]:.3f} 1 {base[i]:.3f} | a:{a} b:{b} c:{c}\n" for i, (a, b, c) in enumerate(x))
    schuss.train(schuss.write("data.vw", "".join(rows)), *mode)
    assert schuss.coefficients(["a", "b", "c"]) == pytest.approx([1010, 15, -20, 5], abs=1)


@pytest.mark.parametrize("update", ["momentum", "adam"])
@pytest.mark.parametrize("loss", ["squared", "softmax"])
def test_a_repeated_index_adds_up_under_inertia(schuss, update, loss):
    def predictions(feature):
        schuss.write("data", "".join(f"{i % 3} {feature(1 + i % 3)} 4:{i % 5}\n" for i in range(60)))
        schuss.train("data", "--no-scale", "--passes", 1, "--update", update, "--loss", loss, "--rate", 0.001)
        return schuss.numbers("data", column="prediction" if loss == "squared" else "p_0")

    repeated = predictions(lambda index: " ".join([f"{index}:1"] * 10))
    np.testing.assert_allclose(repeated, predictions(lambda index: f"{index}:10"), atol=1e-4)


def test_a_vw_tag_may_hold_a_comma(schuss):
    schuss.train(schuss.write("data", "".join(f"{i % 7}.5 'Smith,John{i} |n a:{i % 7}\n" for i in range(60))))
    assert schuss.predict("data")[1]["tag"] == "Smith,John1"
