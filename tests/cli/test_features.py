"""Knots, crosses and n-grams."""

import itertools

import numpy as np
import pytest
from harness import EXACT
from tables import as_csv

LABEL = ("--label", "y")


def bent(rows, seed=0):
    random = np.random.default_rng(seed)
    x, w = random.uniform(-3, 3, rows).round(3), random.exponential(size=rows).round(3)
    flag = random.integers(0, 2, rows)
    y = np.sin(2 * x) + np.sqrt(w) + flag + random.normal(size=rows) / 10
    return {"x": x, "w": w, "flag": flag, "y": y.round(3)}


def interacting(rows, seed=0):
    random = np.random.default_rng(seed)
    a, b, c = random.integers(0, 4, (3, rows))
    u, v = random.normal(2, 1, (2, rows)).round(2)
    y = (a + b) % 2 + (c - 1.5) * u + u * v
    return {"a": [f"a{i}" for i in a], "b": [f"b{i}" for i in b], "c": [f"c{i}" for i in c], "u": u, "v": v, "y": y}


CROSSES = ("--cross", "a,b", "--cross", "c,u", "--cross", "u,v")


def as_vw(columns):
    rows = zip(*columns.values(), strict=True)
    return "".join(f"{y} |left {a} {c} |right {b} u:{u} |other v:{v}\n" for a, b, c, u, v, y in rows)


@pytest.mark.smoke
def test_knots_fit_curves(schuss, mode):
    schuss.train(schuss.write("data.csv", as_csv(bent(8000))), *LABEL, "--knots", 24, *mode)
    assert schuss.evaluate(schuss.write("test.csv", as_csv(bent(1000, seed=1))))["rmse"] < 0.115


def test_knots_are_least_squares_on_hinges_at_the_quantiles(schuss):
    columns = bent(1000)
    schuss.train(schuss.write("data.csv", as_csv(columns)), *LABEL, "--knots", 3, *EXACT)
    basis = [np.ones(1000), columns["flag"]]
    for name in "xw":
        knots = np.quantile(columns[name], [0.25, 0.5, 0.75], method="inverted_cdf")
        assert schuss.inspect()["curves"][name]["x"][1:-1] == pytest.approx(knots)
        basis += [columns[name], *(np.maximum(columns[name] - knot, 0) for knot in knots)]
    design = np.array(basis).T
    assert schuss.numbers("data.csv") == pytest.approx(design @ np.linalg.lstsq(design, columns["y"])[0], abs=2e-3)


def test_the_curves_and_weights_of_inspect_add_up_to_the_prediction(schuss, mode):
    columns = bent(2000)
    columns["x"] = columns["x"] + 1.7e9
    missing = np.arange(2000) % 10 == 0
    written = columns | {"w": np.where(missing, "", columns["w"].astype(str))}
    schuss.train(schuss.write("data.csv", as_csv(written)), *LABEL, "--knots", 8, *mode)
    model = schuss.inspect()
    assert set(model["weights"]) == {"flag", "w=(missing)"}
    x, w = (np.interp(columns[name], model["curves"][name]["x"], model["curves"][name]["y"]) for name in "xw")
    rest = model["intercept"] + model["weights"]["flag"] * columns["flag"]
    expected = rest + x + np.where(missing, model["weights"]["w=(missing)"], w)
    assert schuss.numbers("data.csv") == pytest.approx(expected, abs=1e-3)
    assert model["curves"]["x"]["effect"] == pytest.approx(x.std(), rel=0.35)
    assert "█" in schuss.run("inspect", "model").stdout


def test_a_column_of_mostly_zeros_spends_its_knots_on_the_rest(schuss):
    x = np.concatenate([np.zeros(900), np.arange(1, 101)])
    schuss.train(schuss.write("data.csv", as_csv({"x": x, "y": np.sin(x / 20)})), *LABEL, "--knots", 5)
    assert schuss.inspect()["curves"]["x"]["x"] == [0, 20, 40, 60, 80, 100]


def test_each_class_has_a_curve(schuss):
    x = np.linspace(-3, 3, 600)
    labels = np.where(abs(x) < 1, "middle", np.where(abs(x) < 2, "near", "far"))
    schuss.train(schuss.write("data.csv", as_csv({"x": x, "y": labels})), *LABEL, "--knots", 11)
    assert schuss.evaluate("data.csv")["accuracy"] > 0.98
    curve = schuss.inspect()["curves"]["x"]
    assert abs(curve["x"][np.argmax(curve["y"]["middle"])]) < 1


@pytest.mark.smoke
def test_crosses_learn_products_of_categories_and_numbers(schuss, mode):
    schuss.train(schuss.write("data.csv", as_csv(interacting(6000))), *LABEL, *CROSSES, *mode)
    assert schuss.evaluate(schuss.write("test.csv", as_csv(interacting(500, seed=1))))["rmse"] < (0.1 if mode else 0.01)


def test_inspect_names_crossed_features_in_their_own_units(schuss, mode):
    schuss.train(schuss.write("data.csv", as_csv(interacting(6000))), *LABEL, *CROSSES, *mode)
    model = schuss.inspect()
    assert model["settings"]["cross"] == ["a,b", "c,u", "u,v"]
    weights = model["weights"]

    def weight(start):
        (found,) = (value for name, value in weights.items() if name.startswith(start))
        return found

    corners = weights["a=a0*b=b1"] + weights["a=a1*b=b0"] - weights["a=a0*b=b0"] - weights["a=a1*b=b1"]
    assert corners == pytest.approx(2, abs=0.15)
    assert weight("c=c3*(u-") - weight("c=c0*(u-") == pytest.approx(3, abs=0.1)
    assert weight("(u-") == pytest.approx(1, abs=0.05)


def test_three_sides_wildcards_and_parts_of_dates(schuss):
    days = np.datetime64("2024-01-01") + np.arange(900)
    a, b = np.random.default_rng(0).integers(0, 2, (2, 900))
    columns = {"a": np.array(["p", "q"])[a], "b": np.array(["p", "q"])[b], "day": days.astype(str)}
    schuss.write("data.csv", as_csv(columns | {"y": 3.0 * (a ^ b ^ (np.arange(900) % 7 == 5)) + a / 2}))
    schuss.train("data.csv", *LABEL, "--cross", "A,2,day.weekday")
    assert schuss.evaluate("data.csv")["rmse"] < 0.01
    assert "a=p*b=q*day.weekday=Sat" in schuss.inspect()["weights"]
    schuss.train("data.csv", *LABEL, "--cross", "a,:", "--cross", "b,a")
    crossed = {name.split("*")[1].split("=")[0] for name in schuss.inspect()["weights"] if "*" in name}
    assert {name[:10] for name in crossed} == {"b", "day.hour", "day.weekda", "day.month", "(day.trend"}


def test_with_knots_a_cross_of_numbers_is_a_surface(schuss):
    x, w = np.random.default_rng(0).uniform(-2, 2, (2, 4000)).round(3)
    schuss.write("data.csv", as_csv({"x": x, "w": w, "y": np.exp(-(x**2) - w**2)}))
    schuss.train("data.csv", *LABEL, "--cross", "x,w", "--knots", 10)
    assert schuss.evaluate("data.csv")["r2"] > 0.995


@pytest.mark.smoke
@pytest.mark.smoke
def test_rows_without_features_have_no_crosses(schuss):
    data = schuss.write("data.vw", "1 |a x |b y\n3 |a z |b y\n" * 5)
    schuss.train(data, "--loss", "squared", "--cross", "a,b", "--bits", 4)
    predictions = schuss.numbers(schuss.write("empty.vw", "1 |a\n" * 50))
    assert predictions == pytest.approx(schuss.inspect()["intercept"], abs=1e-5)


def test_namespaces_are_crossed_by_name_or_first_letter(schuss, mode):
    schuss.write("data.vw", as_vw(interacting(6000)))
    schuss.write("test.vw", as_vw(interacting(500, seed=1)))
    schuss.train("data.vw", "--cross", "left,right", "--cross", "right,other", *mode)
    assert schuss.evaluate("test.vw")["rmse"] < (0.3 if mode else 0.01)
    weights = schuss.inspect()["weights"]
    assert weights["right^u*other^v"] == pytest.approx(1, abs=0.1)
    schuss.train("data.vw", "--cross", "l,r", "--cross", "r,o", *mode)
    assert schuss.inspect()["weights"] == weights


def test_the_order_of_a_line_does_not_change_its_crosses(schuss):
    schuss.train(schuss.write("data.vw", as_vw(interacting(500))), "--cross", ":,:")
    parts = ["|left a1", "|left c2", "|right b3", "|right u:1.5", "|other v:2"]
    lines = ["|left a1 c2 |right b3 u:1.5 |other v:2", *map(" ".join, itertools.permutations(parts))]
    predictions = schuss.numbers(schuss.write("test.vw", "\n".join(lines) + "\n"))
    assert predictions == pytest.approx(predictions[0], abs=1e-4)


@pytest.mark.parametrize(
    ("name", "reading", "features"),
    [("data.csv", LABEL, (*CROSSES, "--knots", 4)), ("data.vw", (), ("--cross", "right,other"))],
)
def test_packed_rows_and_threads_give_the_same_model(schuss, mode, name, reading, features):
    schuss.write(name, (as_csv if reading else as_vw)(interacting(3000)))
    schuss.run("pack", name, *reading, "-o", "data.rows")
    schuss.train("data.rows", *features, *mode, "--threads", 3)
    packed = schuss.run("predict", "model", "data.rows").stdout
    schuss.train(name, *reading, *features, *mode, "--threads", 1)
    assert schuss.run("predict", "model", name).stdout == packed


def test_a_resumed_model_keeps_its_features_and_takes_new_levels(schuss, mode):
    schuss.train(schuss.write("data.csv", as_csv(interacting(3000))), *LABEL, *CROSSES, "--knots", 3, to="first")
    more = interacting(1000, seed=2)
    more["a"][:200] = [f"new{i}" for i in range(200)]
    schuss.train(schuss.write("more.csv", as_csv(more)), "--resume", "first", *mode)
    assert schuss.inspect()["settings"]["knots"] == 3
    assert schuss.evaluate(schuss.write("test.csv", as_csv(interacting(500, seed=1))))["rmse"] < 0.3
    assert "--knots differs" in schuss.fails("train", "more.csv", "--resume", "first", "--knots", 5, status=2)


@pytest.mark.parametrize("model", [("--shards", 3), ("--model", "fm"), ("--hidden", 16), ("--method", "batch")])
def test_every_kind_of_run_takes_the_features(schuss, model):
    schuss.train(schuss.write("data.csv", as_csv(interacting(1000))), *LABEL, *CROSSES, "--knots", 2, *model)
    assert schuss.evaluate(schuss.write("test.csv", as_csv(interacting(500, seed=1))))["r2"] > 0.99
    assert ("curves" in schuss.inspect()) == (model[0] not in ("--model", "--hidden"))


def test_studies_use_the_features(schuss):
    schuss.write("data.csv", as_csv(interacting(1500)))
    assert schuss.json("curve", "data.csv", *LABEL, *CROSSES)["points"][-1]["validation_loss"] < 0.01
    assert schuss.json("compare", "data.csv", *LABEL, *CROSSES, "--passes", 2)["mark"] < 1


def reviews(rows, seed=0):
    random = np.random.default_rng(seed)
    texts, labels = [], []
    for good, negated, filler in random.integers(0, [2, 2, 500], (rows, 3)):
        word, other = ("good", "bad") if good else ("bad", "good")
        texts.append(f"Item {filler}: NOT  {word}, {other}" if negated else f"Item {filler}: {word}; not {other}")
        labels.append(int(good != negated))
    return {"text": texts, "y": labels}


@pytest.mark.smoke
def test_ngrams_see_the_order_of_words(schuss, mode):
    schuss.write("data.csv", as_csv(reviews(600)))
    schuss.write("test.csv", as_csv(reviews(200, seed=1)))
    schuss.train("data.csv", *LABEL, *mode)
    assert schuss.evaluate("test.csv")["accuracy"] < 0.65
    schuss.train("data.csv", *LABEL, "--ngrams", 3, *mode)
    assert schuss.evaluate("test.csv")["accuracy"] == 1
    weights = schuss.inspect()["weights"]
    assert weights["text:not bad"] > 0 > weights["text:not good"]
    assert "text:not good bad" in weights


def test_packed_text_keeps_its_ngrams(schuss):
    schuss.run("pack", schuss.write("data.csv", as_csv(reviews(300))), *LABEL, "--ngrams", 2, "-o", "data.rows")
    schuss.train("data.rows")
    assert schuss.evaluate("data.csv")["accuracy"] == 1
    assert "packed with --ngrams 2" in schuss.fails("train", "data.rows", "--ngrams", 3, status=2)
    schuss.train("data.csv", *LABEL)
    assert "packed with --ngrams 2" in schuss.fails("predict", "model", "data.rows")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("data.csv", *LABEL, "--cross", "a"), "two to four names"),
        (("data.csv", *LABEL, "--cross", "a,nope"), "no column 'nope'"),
        (("data.csv", *LABEL, "--cross", "a,y"), "'y' is read as label"),
        (("data.csv", *LABEL, "--cross", "a,a"), "with itself"),
        (("data.csv", *LABEL, "--cross", "a,b", "--text", "b"), "'b' is read as text"),
        (("data.csv", *LABEL, "--ngrams", 2), "this data has none"),
        (("data.csv", *LABEL, "--date-order", "dmy"), "this data has none"),
        (("data.csv", *LABEL, "--knots", 0), "from 1 to 255"),
        (("data.vw", "--knots", 4), "numeric columns of a table"),
        (("data.vw", "--cross", "left,nope"), "no namespace 'nope'. Theirs are 'left', 'right', 'other'"),
        (("data.svm", "--cross", "1,2"), "--model fm"),
    ],
)
def test_a_feature_that_cannot_work_is_an_error(schuss, mode, arguments, message):
    schuss.write("data.csv", as_csv(interacting(30)))
    schuss.write("data.vw", as_vw(interacting(30)))
    schuss.write("data.svm", "1 1:1 2:1\n0 1:2\n")
    assert message in schuss.fails("train", *arguments, *mode, status=2)
