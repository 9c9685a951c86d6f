"""However a table is spelled, it gives the same model."""

import csv

import numpy as np
import pytest
from harness import EXACT, TEXTBOOK, cases, kinds, mentions
from reference import least_squares
from tables import CHUNK, as_csv

LETTERS = list("abcXYZ019 ,;|\t\"'\n\\#:é雪")
PLAIN = ("--label", "y", *TEXTBOOK, "--rate", 1e-9, "--passes", 1)


def random_table(random, rows):
    def level():
        return "k" + "".join(random.choice(LETTERS, random.integers(0, 24))) + "k"

    columns = {}
    for j in range(random.integers(1, 6)):
        if random.random() < 0.5:
            columns[f"level {j}"] = random.choice([level() for _ in range(3)] + [""], rows)
        else:
            values = (random.normal(size=rows) * 10.0 ** random.integers(-2, 4)).round(random.integers(0, 18))
            columns[f"number {j}"] = [None if random.random() < 0.05 else value for value in values.tolist()]
    columns["y"] = (random.normal(size=rows) * 10).round(2)
    return {name: columns[name] for name in random.permutation(list(columns)).tolist()}


def random_spelling(random, columns):
    text = as_csv(
        columns,
        delimiter=random.choice(list(",;\t|")),
        quoting=[csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC][random.integers(3)],
        lineterminator=["\n", "\r\n"][random.integers(2)],
    )
    return ["", "\ufeff"][random.integers(2)] + [text, text.rstrip("\r\n"), text + "\n\n"][random.integers(3)]


@pytest.mark.parametrize("seed", cases(range(48), smoke=range(1, 6)))
def test_random_tables_in_random_dialects(schuss, seed):
    random = np.random.default_rng(seed)
    rows = 6000 if seed % 12 == 0 else int(random.integers(30, 300))
    columns = random_table(random, rows)
    summary = schuss.train(schuss.write("clean.csv", as_csv(columns)), *PLAIN)
    assert summary["rows"] == rows
    weights = schuss.inspect()["weights"]
    levels = {f"{name}={cell or '(missing)'}" for name in columns if "level" in name for cell in columns[name]}
    assert {name for name in weights if name.startswith("level")} == levels
    assert {name for name, kind in kinds(summary).items() if kind == "number"} == {n for n in columns if "number" in n}
    expected = schuss.predict("clean.csv")
    for _ in range(3):
        data = schuss.write("data.csv", random_spelling(random, columns))
        schuss.train(data, *PLAIN)
        assert schuss.inspect()["weights"] == pytest.approx(weights, rel=1e-5, abs=1e-18)
        assert len(schuss.predict(data)) == len(expected) == rows


@pytest.mark.parametrize("shift", range(-12, 3))
def test_a_quoted_cell_across_the_end_of_a_chunk(schuss, shift):
    start = "k,y\r\n" + "plain,1.5\r\n" * 11_000
    text = start + "p" * (CHUNK - len(start) - 6 + shift) + ',2\r\n"a""\r\n,b",3\r\nlast,4\r\n'
    assert schuss.train(schuss.write("data.csv", text), *PLAIN)["rows"] == 11_003
    assert {'k=a"\r\n,b', "k=last"} < schuss.inspect()["weights"].keys()


X = np.random.default_rng(0).uniform(-9000, 9000, 40).round(2)
Y = (X / 100 + np.arange(40) % 7).round(2)


def table(spell=str, separator=",", label=str):
    return as_csv({"x": [spell(x) for x in X.tolist()], "y": [label(y) for y in Y.tolist()]}, delimiter=separator)


def comma(value):
    return str(value).replace(".", ",")


def signed(value, pattern):
    return pattern.format(-value) if value < 0 else str(value)


SPELLINGS = {
    "decimal commas": table(comma, ";", comma),
    "quoted decimal commas": table(comma, ",", comma),
    "thousands": table("{:,.2f}".format),
    "thousands with points": table(lambda x: f"{x:,.2f}".translate(str.maketrans(",.", ".,")), ";", comma),
    "thousands with spaces": table(lambda x: f"{x:,.2f}".replace(",", " ")),
    "dollars": table("${:.2f}".format),
    "euros": table(lambda x: comma(x) + " €", ";", comma),
    "percent": table(lambda x: f"{100 * x:.0f}%"),
    "exponents": table("{:+.8E}".format),
    "brackets": table(lambda x: signed(x, "({})")),
    "minus sign": table(lambda x: signed(x, "\N{MINUS SIGN}{}")),
    "trailing minus": table(lambda x: signed(x, "{}-")),
    "spaces after commas": table().replace(",", ", "),
    "spaces": table(separator=" "),
    "aligned": "\n" + "".join("{:>10} {:>9} \r\n".format(*line.split(",")) for line in table().splitlines()),
    "padded bars": as_csv({"": range(40), "x": X, "y": Y}).replace(",", " | "),
    "carriage returns": table().replace("\n", "\r"),
    "title": "Sales in 2024\n\n" + table().replace("\n", ",,\n"),
    "comments": "# made by hand\n# in May\n" + table(),
    "separator line": "sep=;\n" + table(separator=";"),
    "blank rows": table().replace("\n", "\n\n  \n"),
    "trailing separators": table().replace("\n", ",\n"),
    "index": as_csv({"": range(40), "x": X, "y": Y}),
}


@pytest.mark.smoke
@pytest.mark.parametrize("name", SPELLINGS)
def test_tables_as_people_save_them(schuss, name):
    summary = schuss.train(schuss.write("data.csv", SPELLINGS[name]), "--label", "y", *EXACT)
    assert summary["rows"] == 40
    assert schuss.inspect()["weights"].keys() == {"x"}
    assert schuss.coefficients(["x"]) == pytest.approx(least_squares(X, Y), rel=1e-4)


def test_stray_quotes_between_tabs_are_text(schuss):
    rows = "".join(f"{size}\t{i}.5\n" for i, size in enumerate(['"big', '5" disk', "plain"] * 9))
    assert schuss.train(schuss.write("data.tsv", "size\ty\n" + rows), "--label", "y")["rows"] == 27


def test_one_bare_quote_shows_that_later_ones_are_text(schuss):
    rows = "plain\t1\n" * 300 + '5" disk\t2\n' + "plain\t3\n" * 20_000 + '"big\t4\nplain\t5\ndeal"\t6\n'
    assert schuss.train(schuss.write("data.tsv", "size\ty\n" + rows), *PLAIN)["rows"] == 20_304


def test_an_ambiguous_mark_is_a_question(schuss):
    data = schuss.write("data.csv", "x;y\n1.234;1\n2.500;2\n7.125;4\n")
    assert "--decimal" in schuss.fails("train", data, "--label", "y")
    for mark, unit in [(".", 1), (",", 1000)]:
        schuss.train(data, "--label", "y", "--decimal", mark, *EXACT)
        expected = least_squares(np.array([1.234, 2.5, 7.125]) * unit, [1, 2, 4])
        assert schuss.coefficients(["x"]) == pytest.approx(expected, rel=1e-4)


def test_decimal_commas_that_start_late_are_not_categories(schuss):
    rows = [f"{i % 5};{i % 7}" for i in range(300)] + [f"{i},5;{i % 7}" for i in range(300)]
    assert kinds(schuss.train(schuss.write("data.csv", "x;y\n" + "\n".join(rows)), "--label", "y"))["x"] == "number"
    data = schuss.write("data.csv", "x;y\n" + "\n".join(rows[:300] * 120 + rows[300:]))
    assert mentions([schuss.fails("train", data, "--label", "y")], "line 36002", "--decimal ,")
    assert kinds(schuss.train(data, "--label", "y", "--decimal", ","))["x"] == "number"


def test_header_and_separator_can_be_named(schuss):
    data = schuss.write("data", "400~410\n1~2\n2~4\n5~9\n")
    assert schuss.train(data, "--separator", "~")["rows"] == 4
    assert schuss.train(data, "--separator", "~", "--header", "--label", 410)["rows"] == 3
    words = schuss.write("words.csv", "red,yes\nblue,no\ngreen,maybe\n")
    assert schuss.train(words, "--no-header")["rows"] == 3


def test_repeated_and_empty_names_stay_apart(schuss):
    data = schuss.write("data.csv", "x,x,,y\n1,0,0,1\n0,1,0,2\n0,0,1,4\n0,0,0,0\n")
    schuss.train(data, "--label", "y", *EXACT)
    assert schuss.inspect()["weights"] == pytest.approx({"x": 1, "x.2": 2, "c3": 4}, abs=1e-4)


def test_a_last_column_that_starts_empty_is_a_column(schuss):
    rows = "".join(f"{i % 9},{i % 4},{i % 5 if i > 300 else ''}\n" for i in range(400))
    assert list(kinds(schuss.train(schuss.write("data.csv", rows), "--label", 1))) == ["c1", "c2", "c3"]
