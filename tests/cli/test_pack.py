"""Packed rows stand for their text in every command."""

import gzip

import pytest
from harness import cases, kinds
from tables import amounts, answers, as_csv, as_libsvm, as_vw, classes, clicks, numeric, shop

LABEL = ("--label", "bought")
DATA = {
    "table": (lambda: shop(5000), LABEL),
    "hashed": (lambda: clicks(9000), ("--label", "y", "--bits", 10)),
    "weighted": (lambda: as_csv(numeric(*amounts(300), w=[1, 2, 0] * 100)), ("--label", "y", "--weight", "w")),
    "libsvm": (lambda: as_libsvm(*answers(9000)) + "1 5000000:1\n", ()),
    "vw": (lambda: as_vw(*amounts(9000)) + "1 2 3 |g colour:red\n", ()),
}


@pytest.mark.parametrize("name", cases(DATA, smoke=["hashed", "weighted"]))
def test_every_command_reads_packed_rows(schuss, name, mode):
    make, options = DATA[name]
    data = schuss.write("data", make())
    packing = schuss.json("pack", data, *options, "-o", "rows", "--threads", 3)
    training = ("--passes", 1, "--l2", 1e-4, *mode)
    summary = schuss.train(data, *options, *training, to="from-text")
    assert (packing["rows"], kinds(packing)) == (summary["rows"], kinds(summary))
    expected = schuss.predict(data, model="from-text")
    assert schuss.predict("rows", model="from-text") == expected
    assert schuss.evaluate("rows", model="from-text") == schuss.evaluate(data, model="from-text")
    schuss.train("rows", *training)
    assert schuss.predict(data) == expected
    schuss.run("pack", data, *options, "-o", "again", "--threads", 1)
    assert schuss.read("again") == schuss.read("rows")


def test_files_packed_apart_go_together(schuss):
    texts = [schuss.write(f"{seed}.csv", shop(300, seed)) for seed in range(3)]
    for text in texts:
        schuss.run("pack", text, *LABEL, "-o", f"{text}.rows")
    expected = schuss.train(*texts[:2], *LABEL, "--validate", texts[2])["verdict"]
    predictions = schuss.predict(texts[2])
    schuss.run("pack", "0.csv.rows", "1.csv.rows", "-o", "both.rows")
    for data in [("0.csv.rows", "1.csv.rows"), ("0.csv.rows", "1.csv"), ("0.csv", "1.csv.rows"), ("both.rows",)]:
        assert schuss.train(*data, *LABEL, "--validate", "2.csv.rows")["verdict"] == expected
        assert schuss.predict("2.csv.rows") == predictions


def test_packed_rows_come_through_a_pipe_and_from_one(schuss):
    schuss.run("pack", "-", *LABEL, "-o", "rows", feed=shop(300))
    assert schuss.train("-", feed=gzip.compress(schuss.read("rows")))["rows"] == 300


def test_loss_and_ignored_columns_can_change_after_packing(schuss):
    data = schuss.write("data.csv", as_csv(numeric(*classes(300))))
    schuss.run("pack", data, "--label", "y", "-o", "rows")
    options = ("--loss", "softmax", "--ignore", "b")
    schuss.train(data, "--label", "y", *options)
    expected = schuss.predict(data)
    schuss.train("rows", *options)
    assert schuss.predict(data) == expected


@pytest.mark.parametrize(
    "option", ["--label price", "--categorical age", "--separator ;", "--format vw", "--no-header"]
)
def test_an_option_that_comes_too_late_is_an_error(schuss, option):
    schuss.run("pack", "-", *LABEL, "-o", "rows", feed=shop(100))
    assert "packed" in schuss.fails("train", "rows", *option.split(), status=2)


@pytest.mark.parametrize("row", ["1,30,Bern,u1,good,\n", "oops,30,Bern,u1,good,no\n"], ids=["unlabelled", "bad"])
def test_predictions_are_refused_where_they_would_not_line_up(schuss, row):
    schuss.run("pack", "-", *LABEL, "--skip-bad-rows", "-o", "rows", feed=shop(100) + row)
    assert schuss.train("rows")["rows"] == 100
    assert "would not line up" in schuss.fails("predict", "model", "rows")


def test_no_rows_make_no_file(schuss):
    assert "no rows" in schuss.fails("pack", "-", "--label", "y", "-o", "rows", feed="a,y\n")
    assert not schuss.files()
