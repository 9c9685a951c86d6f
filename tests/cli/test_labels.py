"""What labels mean, however they are spelled."""

import numpy as np
import pytest
from harness import mentions
from tables import amounts, answers, as_csv, as_libsvm, as_vw, classes, numeric

X, Y = answers(200)


def train(schuss, labels, *options, x=X):
    return schuss.train(schuss.write("data.csv", as_csv(numeric(x, labels))), "--label", "y", *options)


@pytest.mark.parametrize(
    "pair",
    [("-1", "+1"), ("1", "2"), ("9", "10"), ("no", "yes"), ("False", "True"), ("<=50K", ">50K"), ('a, "b"', "雪")],
    ids=lambda pair: ascii(pair[0]),
)
def test_any_two_spellings_give_the_same_probabilities(schuss, pair, mode):
    train(schuss, Y, *mode)
    expected = schuss.numbers("data.csv", column="p_1")
    assert expected.mean() == pytest.approx(Y.mean(), abs=0.05)
    summary = train(schuss, np.array(pair)[Y], *mode)
    assert (summary["loss"], summary["classes"]) == ("logistic", list(pair))
    rows = schuss.predict("data.csv")
    assert list(rows[0]) == ["prediction", *(f"p_{name}" for name in pair)]
    assert [float(row[f"p_{pair[1]}"]) for row in rows] == pytest.approx(expected, abs=1e-5)
    assert [float(row[f"p_{pair[0]}"]) for row in rows] == pytest.approx(1 - expected, abs=1e-5)
    assert [row["prediction"] for row in rows] == [pair[int(p > 0.5)] for p in expected]


@pytest.mark.parametrize("spellings", [[("no", "yes"), ("NO", "Yes"), (" no", "yes ")], [("0", "1"), ("0.0", "1.00")]])
def test_variants_of_a_spelling_are_one_class(schuss, spellings, mode):
    clean = train(schuss, [spellings[0][y] for y in Y], *mode)
    mixed = train(schuss, [spellings[i % len(spellings) if i % 5 == 4 else 0][y] for i, y in enumerate(Y)], *mode)
    assert mixed["classes"] == clean["classes"]
    assert mixed["verdict"]["log_loss"] == pytest.approx(clean["verdict"]["log_loss"], rel=1e-4)


@pytest.mark.parametrize("write", [as_libsvm, as_vw])
@pytest.mark.parametrize("pair", [("0", "1"), ("-1", "+1"), ("ham", "spam")])
def test_two_labels_in_sparse_formats(schuss, write, pair):
    data = schuss.write("data", write(X, np.array(pair)[Y]))
    assert schuss.train(data)["classes"] == list(pair)
    assert schuss.numbers(data, column=f"p_{pair[1]}").mean() == pytest.approx(Y.mean(), abs=1e-3)


def test_positive_turns_the_weights_round(schuss, mode):
    labels = np.array(["no", "yes"])[Y]
    train(schuss, labels, *mode)
    usual = schuss.coefficients("abc")
    assert train(schuss, labels, "--positive", "no", *mode)["classes"] == ["yes", "no"]
    assert schuss.coefficients("abc") == pytest.approx(-usual, rel=1e-2)
    assert "no, yes" in schuss.fails("train", "data.csv", "--label", "y", "--positive", "ja", *mode, status=2)


@pytest.mark.smoke
def test_more_words_are_classes_and_more_numbers_amounts(schuss, mode):
    x, y = classes(200)
    summary = train(schuss, np.array(["red", "green", "blue"])[y], *mode, x=x)
    assert (summary["loss"], summary["classes"]) == ("softmax", ["blue", "green", "red"])
    for row in schuss.predict("data.csv"):
        best = row.pop("prediction")
        assert sum(map(float, row.values())) == pytest.approx(1, abs=1e-5)
        assert max(row, key=lambda name, row=row: float(row[name])) == f"p_{best}"
    summary = train(schuss, y, *mode, x=x)
    assert summary["loss"] == "squared"
    assert mentions(summary["warnings"], "--loss softmax")


@pytest.mark.smoke
def test_rows_without_a_label_are_counted_and_predicted_but_not_learned(schuss, mode):
    x, y = amounts(200)
    train(schuss, y[1::2], *mode, x=x[1::2])
    expected = schuss.coefficients("abc")
    summary = train(schuss, [label if i % 2 else ["", "NA"][i % 4 // 2] for i, label in enumerate(y)], *mode, x=x)
    assert schuss.coefficients("abc") == pytest.approx(expected)
    for result in (summary, schuss.evaluate("data.csv")):
        assert (result["rows"], result["unlabelled_rows"]) == (100, 100)
    assert len(schuss.predict("data.csv")) == 200


@pytest.mark.parametrize(
    ("labels", "options", "complaint"),
    [
        (["yes"] * 200, (), "same label"),
        ([""] * 200, (), "no rows with a label"),
        (["a", "b", "c", "d"] * 50, ("--loss", "logistic"), "--loss softmax"),
        (["a", "b"] * 100, ("--loss", "squared"), "'a' is not a number"),
        ([1, 2, -3, 4] * 50, ("--loss", "poisson"), "0 or more"),
    ],
)
def test_labels_that_do_not_suit(schuss, labels, options, complaint, mode):
    data = schuss.write("data.csv", as_csv(numeric(X, labels)))
    assert complaint in schuss.fails("train", data, "--label", "y", *options, *mode, "-o", "model")
    assert schuss.files() == [data]


@pytest.mark.smoke
def test_eval_refuses_a_class_that_the_model_lacks(schuss):
    train(schuss, np.array(["no", "yes"])[Y])
    test = schuss.write("test.csv", "a,b,c,y\n1,2,3,YES\n1,2,3,maybe\n3,2,1,no\n")
    assert mentions([schuss.fails("eval", "model", test)], "line 3", "'maybe'")
    result = schuss.evaluate(test, "--skip-bad-rows")
    assert (result["rows"], result["skipped_rows"]) == (2, 1)
    assert result["log_loss"] == schuss.evaluate(schuss.write("test.csv", "a,b,c,y\n1,2,3,yes\n3,2,1,no\n"))["log_loss"]
