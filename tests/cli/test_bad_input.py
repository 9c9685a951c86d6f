"""Bad rows stop the run with their place and a remedy, or are skipped and counted."""

import pytest
from harness import TEXTBOOK, mentions
from tables import amounts, as_csv, as_libsvm, as_vw, numeric, shop

pytestmark = pytest.mark.smoke
X, Y = amounts(60)
GOOD = {
    "csv": (as_csv(numeric(X, Y, w=[1] * 60)), ("--label", "y", "--weight", "w")),
    "libsvm": (as_libsvm(X, Y), ()),
    "vw": (as_vw(X, Y), ()),
}
BAD = [
    ("csv", "1,oops,3,4,1", "column 2 ('b')", "--categorical"),
    ("csv", "1,2,3,oops,1", "column 4 ('y')", "Correct it"),
    ("csv", "1,2,inf,4,1", "column 3 ('c')", "largest number"),
    ("csv", "1,2,1e99,4,1", "column 3 ('c')", "largest number"),
    ("csv", "1,2.3.4,3,4,1", "column 2 ('b')", "not a number"),
    ("csv", "1,2,3,4,-1", "column 5 ('w')", "0 or more"),
    ("csv", "1,2,3,4,nan", "column 5 ('w')", "0 or more"),
    ("csv", "1,2,3,4,inf", "column 5 ('w')", "largest number"),
    ("csv", "1,2,3", "column 4", "3 cells where 5"),
    ("csv", "1,2,3,4,5,6", "column 6", "quotes"),
    ("libsvm", "1 1:2 2:oops", "column 9", "not a number"),
    ("libsvm", "1 1:2 2:nan", "column 9", "not a number"),
    ("libsvm", "1 1:2 7", "column 7", "index:value"),
    ("libsvm", "1 1:2 -3:1", "column 7", "whole number"),
    ("libsvm", "1 1.5:2", "column 3", "whole number"),
    ("libsvm", "1,2 1:2", "column 1", "several labels"),
    ("vw", "1 |f 1:2x", "column 8", "not a number"),
    ("vw", "1 |f 1:nan", "column 8", "not a number"),
    ("vw", "1 |f:big 1:2", "column 4", "scale"),
    ("vw", "1 -2 |f 1:2", "column 1", "importance"),
    ("vw", "1 inf |f 1:2", "column 1", "importance"),
    ("vw", "1:0.5 2:1 |f 1:2", "column 1", "plain label"),
    ("vw", "1 no bar", "column 1", "no |"),
]


def with_line(text, number, line):
    lines = text.splitlines(keepends=True)
    return "".join([*lines[: number - 1], line + "\n", *lines[number - 1 :]])


@pytest.mark.parametrize(("form", "line", "column", "remedy"), BAD, ids=[f"{bad[0]} {bad[1]}" for bad in BAD])
def test_a_bad_row_is_named_or_skipped(schuss, form, line, column, remedy, mode):
    text, options = GOOD[form]
    old = schuss.model_bytes(schuss.write("good", text), *options, *mode)
    data = schuss.write("bad", with_line(text, 41, line))
    message = schuss.fails("train", data, *options, *mode, "-o", "model")
    assert mentions([message], f"bad, line 41, {column}", remedy, "--skip-bad-rows")
    assert schuss.read("model") == old
    summary = schuss.train(data, *options, *mode, "--skip-bad-rows")
    assert (summary["rows"], summary["skipped_rows"]) == (60, 1)
    assert mentions(summary["warnings"], "Skipped 1 bad row", "line 41")
    assert schuss.read("model") == old


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_lines_are_counted_across_chunks_titles_files_and_quoted_breaks(schuss, ending, mode):
    first = schuss.write("first.csv", shop(100))
    text = "Orders\n\n" + shop(6000) + "\n"
    bad = 'oops,30,Bern,u1,"a\nb",no\n'
    second = schuss.write("second.csv", (text + bad * 2).replace("\n", ending))
    message = schuss.fails("train", first, second, "--label", "bought", "--threads", 3, *mode)
    assert f"second.csv, line {text.count(chr(10)) + 1}, column 1 ('price'): 'oops'" in message


@pytest.mark.parametrize("later", ["2,z,4\n3,w,5\n", '2,z,4\n3,"w",5\n4,w,6\n'], ids=["never", "at the next quote"])
def test_a_quote_that_does_not_close_swallows_no_rows(schuss, later):
    data = schuss.write("data.csv", 'a,b,y\n0,v,1\n0,v,2\n1,"x,3\n' + later)
    assert mentions([schuss.fails("train", data, "--label", "y")], "line 4, column 2", "quote")


@pytest.mark.parametrize(
    ("form", "line"), [("csv", "1,oops,3,4,1"), ("csv", "1,2"), ("libsvm", "1 1:oops"), ("vw", "1 |f 1:2x")]
)
def test_a_skipped_row_keeps_its_place_in_the_predictions(schuss, form, line):
    text, options = GOOD[form]
    schuss.train(schuss.write("good", text), *options)
    lines = text.splitlines()
    header = [lines.pop(0)] if form == "csv" else []
    expected = schuss.predict("good") * 200
    lines *= 200
    for position in [0, 3, 4, 127, 128, 129, 5000, 11_111, 12_008]:
        lines.insert(position, line)
        expected.insert(position, {"prediction": ""})
    data = schuss.write("bad", "\n".join(header + lines))
    assert schuss.predict(data, "--skip-bad-rows", "--threads", 3) == expected
    assert "Skipped 9 bad rows" in schuss.run("predict", "model", data, "--skip-bad-rows").stderr
    assert f"line {1 + len(header)}," in schuss.fails("predict", "model", data, "-o", "out.csv")
    assert "out.csv" not in schuss.files()


def test_a_skipped_row_has_an_empty_field_for_each_class(schuss):
    schuss.train(schuss.write("data.csv", shop(100)), "--label", "bought")
    rows = schuss.predict("-", "--skip-bad-rows", feed=shop(3) + "oops,1,Bern,u1,good,no\n")
    assert rows[3:] == [{"prediction": "", "p_no": "", "p_yes": ""}]


@pytest.mark.parametrize("text", ["", "\n\n", "a,y\n", "a,y\n1,\n", "a,y\n1,2,3\n1\n"], ids=ascii)
def test_no_rows_make_no_model(schuss, text, mode):
    data = schuss.write("data.csv", text)
    assert "no rows" in schuss.fails("train", data, "--label", "y", "--skip-bad-rows", *mode, "-o", "model")
    assert schuss.files() == [data]


def test_rows_without_weight_make_no_model(schuss, mode):
    data = schuss.write("data.csv", as_csv(numeric(X, Y, w=[0] * 60)))
    assert "weight 0" in schuss.fails("train", data, "--label", "y", "--weight", "w", *TEXTBOOK, *mode)
    schuss.train(schuss.write("good.csv", GOOD["csv"][0]), *GOOD["csv"][1])
    assert "weight 0" in schuss.fails("eval", "model", data)


@pytest.mark.parametrize("cells", [("p", "q"), (1, 2)], ids=["words", "numbers"])
def test_a_second_header_is_no_row(schuss, cells, mode):
    data = schuss.write("joined.csv", as_csv({"k": cells * 10, "y": ["no", "yes"] * 10}) * 2)
    assert "line 22" in schuss.fails("train", data, "--label", "y", *mode)
    assert schuss.train(data, "--label", "y", "--skip-bad-rows", *mode)["classes"] == ["no", "yes"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (bytes(range(256)), "not text"),
        (b"\n<!DOCTYPE html>\n<p>a,y</p>\n", "web page"),
        (b'{\n  "a": 1,\n  "y": 2\n}\n', "JSON Lines"),
        (b'[\n  {"a": 1, "y": 2}\n]\n', "JSON array"),
        (b"PK\x03\x04....", "zip"),
    ],
    ids=["binary", "html", "json on many lines", "json", "zip"],
)
def test_other_kinds_of_file_are_refused_by_name(schuss, content, cause):
    assert cause in schuss.fails("train", schuss.write("data.csv", content), "--label", "y")


def test_absent_files_and_empty_folders(schuss):
    assert "cannot read absent.csv" in schuss.fails("train", "absent.csv")
    assert "cannot read absent" in schuss.fails("inspect", "absent")
    assert "no files" in schuss.fails("train", ".")


def test_two_late_stray_quotes_in_tsv_do_not_swallow_the_rows_between(schuss):
    rows = [f"{i % 7}\tplain\t{i % 2}" for i in range(30_000)]
    rows[25_000] = '3\t"opens\t1'
    rows[25_010] = '4\tcloses"\t0'
    schuss.write("rows.tsv", "x\tword\ty\n" + "\n".join(rows) + "\n")
    assert schuss.train("rows.tsv", "--label", "y", "--passes", 1)["rows"] == 30_000
    rows[20_000] = '3\t"a real\nbreak"\t1'  # so quotes count here
    schuss.write("rows.tsv", "x\tword\ty\n" + "\n".join(rows) + "\n")
    assert "line 25003, column 2" in schuss.fails("train", "rows.tsv", "--label", "y")


def test_a_chunk_may_have_no_good_row(schuss):
    schuss.train(schuss.write("good", GOOD["csv"][0]), *GOOD["csv"][1])
    assert schuss.predict(schuss.write("bad", "a,b,c\n1,oops,3\n"), "--skip-bad-rows") == [{"prediction": ""}]
