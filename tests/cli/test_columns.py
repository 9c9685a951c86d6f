"""Kinds of columns, their overrides, and finding them again."""

import csv
import io

import numpy as np
import pytest
from harness import EXACT, kinds, mentions
from tables import HEAD, amounts, as_csv, numeric, shop

LABEL = ("--label", "bought")
KINDS = {"price": "number", "age": "number", "city": "category", "user": "category", "review": "text"}
KINDS |= {"bought": "label"}


@pytest.mark.smoke
def test_kinds_are_inferred_and_stated(schuss, mode):
    data = schuss.write("data.csv", shop(500))
    assert kinds(schuss.train(data, *LABEL, *mode)) == kinds(schuss.inspect()) == KINDS
    lines = schuss.run("train", data, *LABEL, *mode).stdout.splitlines()
    for parts in [("Numbers", "price, age"), ("Categories", "city (4)"), ("Text", "review"), ("not saved",)]:
        assert mentions(lines, *parts)


@pytest.mark.smoke
def test_overrides_by_name_and_position(schuss, mode):
    options = ("--label", 6, "--categorical", "AGE", "--text", 3, "--ignore", "user,review", "--weight", "price")
    summary = schuss.train(schuss.write("data.csv", shop(500)), *options, *mode)
    assert list(kinds(summary).values()) == ["weight", "category", "text", "ignored", "ignored", "label"]
    assert {"age=30", "age=(missing)", "city:york"} < schuss.inspect()["weights"].keys()
    assert len(schuss.predict("-", feed="city,age\nBern,30\n")) == 1


def test_numeric_makes_words_errors(schuss):
    data = schuss.write("data.csv", as_csv({"x": ["1", "2", "3", "many"] * 10, "y": range(40)}))
    summary = schuss.train(data, "--label", "y")
    assert kinds(summary)["x"] == "category"
    assert mentions(summary["notes"], "'x'", "--numeric")
    assert "line 5" in schuss.fails("train", data, "--label", "y", "--numeric", "x")


@pytest.mark.parametrize("spelling", ["NA", "N/A", "null", "?", "NaN", " "])
def test_spellings_of_a_missing_cell(schuss, spelling):
    def model(gap):
        columns = {"x": [1, 2, gap, 4, 7] * 6, "k": ["p", gap, "q"] * 10, "y": [*range(29), gap]}
        return schuss.model_bytes(schuss.write("data.csv", as_csv(columns)), "--label", "y")

    assert model(spelling) == model("")


def test_a_missing_number_has_a_weight_of_its_own(schuss):
    data = schuss.write("data.csv", as_csv({"x": [1, 2, 3, ""] * 10, "y": [12, 14, 16, 100] * 10}))
    schuss.train(data, "--label", "y", *EXACT)
    assert schuss.coefficients(["x", "x=(missing)"]) == pytest.approx([10, 2, 90], rel=1e-4)


def table_with_late_change(early, late, late_rows):
    """The header and the first rows fill more than the head of the input."""

    def rows(pairs, count):
        return "".join(f"{'-' * 200},{x},{y}\n" for x, y in pairs) * (count // len(pairs))

    return "pad,x,y\n" + rows(early, (HEAD + HEAD // 8) // 200) + rows(late, late_rows)


NUMBERS = [(1, 1), (2, 2), (3, 4)]
WORDS = [("p", 1), ("q", 2), ("r", 9)]
LATE_CHANGES = {
    "numbers to words": (NUMBERS, WORDS, 3000, "category", "squared", "--categorical"),
    "empty to words": ([("", 1), ("", 2), ("", 3)], WORDS, 3, "category", "squared", "--categorical"),
    "two labels to amounts": ([(1, 0), (2, 1)], [(3, 2.5), (4, 7)], 2, "number", "squared", "--loss squared"),
    "one label to amounts": ([(1, 0), (2, 0)], NUMBERS, 300, "number", "squared", "--loss squared"),
    "numbered to named classes": (NUMBERS, [(4, "other")], 3000, "number", "softmax", "--loss softmax"),
    "a third class": ([(1, "no"), (2, "yes")], [(3, "maybe")], 1, "number", "softmax", "--loss softmax"),
}


@pytest.mark.parametrize("name", LATE_CHANGES)
def test_kinds_come_from_all_rows_except_in_a_stream(schuss, name):
    early, late, late_rows, kind, loss, remedy = LATE_CHANGES[name]
    text = table_with_late_change(early, late, late_rows)
    options = (schuss.write("data.csv", text), "--label", "y", "--ignore", "pad")
    for skipping in [(), ("--skip-bad-rows",)]:
        summary = schuss.train(*options, *skipping, "--passes", 1)
        assert (kinds(summary)["x"], summary["loss"], summary["rows"]) == (kind, loss, text.count("\n") - 1)
    if name == "a third class":  # which a stream can take up
        assert schuss.train(*options, "--stream")["loss"] == loss
        options += ("--positive", "yes")
        assert mentions([schuss.fails("train", *options, "--stream")], "data.csv, line 11", remedy)
        return
    assert mentions([schuss.fails("train", *options, "--stream")], "data.csv, line 11", remedy)
    given = remedy.split() if "loss" in remedy else (remedy, "x")
    assert schuss.train(*options, "--stream", *given)["rows"] == summary["rows"]


def test_a_few_words_at_the_start_do_not_hide_a_column_of_numbers(schuss):
    text = table_with_late_change([("", 1)] * 500 + [("tbd", 2)], [(i / 8, i) for i in range(50)], 3000)
    message = schuss.fails("train", schuss.write("data.csv", text), "--label", "y", "--ignore", "pad")
    assert "'tbd' is not a number" in message


def test_scales_come_from_all_rows(schuss):
    text = table_with_late_change([(0, 5)], [(x * 1000, 5 + x) for x in range(50)], 1000)
    schuss.train(schuss.write("data.csv", text), "--label", "y", "--ignore", "pad")
    assert schuss.coefficients(["x"]) == pytest.approx([5, 0.001], rel=0.01)


@pytest.mark.smoke
def test_predict_finds_columns_by_name(schuss):
    schuss.train(schuss.write("data.csv", shop(300)), *LABEL)
    expected = schuss.predict("data.csv")
    assert len(expected) == 300
    rows = list(csv.DictReader(io.StringIO(shop(300))))
    columns = {name: [row[name] for row in rows] for name in ["review", "city", "user", "age", "price"]}
    assert schuss.predict("-", feed=as_csv(columns)) == expected
    assert schuss.predict("-", feed=as_csv({"extra": range(300), "bought": ["?!"] * 300} | columns)) == expected
    for row in range(5):
        alone = {name.upper(): cells[row : row + 1] for name, cells in columns.items()}
        assert schuss.predict("-", feed=as_csv(alone)) == expected[row : row + 1]
    assert "lacks the column 'bought'" in schuss.fails("eval", "model", "-", feed=as_csv(columns))
    del columns["age"]
    assert "lacks the column 'age'" in schuss.fails("predict", "model", "-", feed=as_csv(columns))


@pytest.mark.parametrize("label", [1, 4])
def test_without_a_header_predict_goes_by_position(schuss, label):
    x, y = amounts(50)
    rows = np.insert(x, label - 1, y, axis=1)
    schuss.train(schuss.write("data.csv", as_csv(dict(enumerate(rows.T)), header=False)), "--label", label)
    assert schuss.predict("-", feed=as_csv(dict(enumerate(x.T)), header=False)) == schuss.predict("data.csv")
    assert "needs the 4 columns" in schuss.fails("predict", "model", "-", feed="1,2\n")


def test_missing_values_at_the_end_of_rows_do_not_shift_columns(schuss):
    x, y = amounts(50)
    schuss.train(schuss.write("data.csv", as_csv({"y": y} | numeric(x, y), header=False)), "--label", 1)
    for row in ["9,1,2,\n", "9,1,,\n"]:
        assert schuss.predict("-", feed=row) == schuss.predict("-", feed=row + "0,0,0,0\n")[:1]


@pytest.mark.parametrize(
    "levels", [["a|b", "c|d", "e|f"], ["a;b", "c;d", "e;f"], ["1:2", "3:4", "5:6"], ["a b", "", "c"]]
)
def test_predict_from_a_single_column(schuss, levels):
    data = schuss.write("data.csv", as_csv({"k": levels * 5, "y": [1, 5, 9] * 5}))
    schuss.train(data, "--label", "y")
    assert schuss.predict("-", feed=as_csv({"k": levels * 5})) == schuss.predict(data)


def test_an_unknown_level_has_no_weight(schuss):
    schuss.train(schuss.write("data.csv", as_csv({"k": ["p", "q", "r"] * 5, "y": [1, 5, 9] * 5})), "--label", "y")
    assert schuss.numbers("-", feed="k\nnew\n") == pytest.approx([schuss.inspect()["intercept"]], rel=1e-5)


def test_a_whole_number_is_one_level_with_or_without_its_point(schuss):
    codes = [101, 202, 303] * 50
    table = as_csv({"zip": codes, "y": [code * code % 7 for code in codes]})
    schuss.train(schuss.write("data", table), "--label", "y", "--categorical", "zip", "--l2", 0)
    predicted = schuss.numbers(schuss.write("new", "zip\n101.0\n202.0\n303\n"))
    assert predicted == pytest.approx([2, 1, 4], abs=1e-3)
