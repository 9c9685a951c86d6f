"""What programs put round a table, and how they spell its cells, changes neither the model nor the predictions."""

import datetime
import gzip
import json
import unicodedata

import numpy as np
import pytest
from harness import EXACT, TEXTBOOK, cases, kinds, mentions
from tables import CHUNK, HEAD, as_csv

RANDOM = np.random.default_rng(0)
SHOPS = RANDOM.choice(["Bern", "Graz", "Linz"], 30).tolist()
X = RANDOM.uniform(1000, 9000, 30).round(2).tolist()
Y = RANDOM.uniform(10, 99, 30).round(2).tolist()
COLUMNS = {"shop": SHOPS, "x": X, "y": Y}
CLEAN = as_csv(COLUMNS)
HEADER, *ROWS = CLEAN.splitlines()
BODY = CLEAN.removeprefix(HEADER + "\n")
PLAIN = ("--label", "y", *TEXTBOOK, "--rate", 1e-9, "--passes", 1)


def lines(pattern, rows=ROWS):
    return "".join(pattern.format(*row.split(","), i=i + 1) + "\n" for i, row in enumerate(rows))


RULE = "+------+---------+-------+\n"
EXPORTS = {
    "bank": 'Konto:;123 456\nVon:;01.01.2024\nSaldo:;"1.234,50"\n\n'
    + CLEAN.replace(",", ";").replace(".", ",")
    + "\nEndsaldo:;12,00\n",
    "long title": "".join(f"Setting {i},{i}\n" for i in range(45)) + CLEAN,
    "title with numbers": "Sales,2024,\n" + CLEAN,
    "groups above the names": "Where,What,Outcome\n" + CLEAN,
    "analytics": f"# ------\n# Shops, by day, in all\n# 20240101-20240131\n# ------\n\n{CLEAN},{sum(X)},{sum(Y)}\n",
    "separator line": '"sep=^"\n' + CLEAN.replace(",", "^"),
    "totals": CLEAN + f"Total,{sum(X):.2f},{sum(Y):.2f}\n",
    "totals and averages": CLEAN + f",,\nAverage,{np.mean(X):.2f},{np.mean(Y):.2f}\nGrand Total:,,{sum(Y):.0f}\n",
    "totals in another language": CLEAN + f"Yhteensä,{sum(X):.2f},{sum(Y):.2f}\n",
    "padded notes": "Shops,,\n,,\n" + CLEAN + ",,\nSource: our tills,,\nAll rights reserved,,\n",
    "comments": CLEAN.replace(ROWS[9], "# the second week\n" + ROWS[9]) + "# end\n",
    "psql": " shop | x | y \n------+---+---\n" + lines(" {} | {} | {}") + "(30 rows)\n\n",
    "mysql": RULE + "| shop | x | y |\n" + RULE + lines("| {} | {} | {} |") + RULE + "30 rows in set (0.00 sec)\n",
    "sqlcmd": HEADER + "\n----,---,---\n" + BODY + "\n(30 rows affected)\n",
    "markdown": "```\n| shop | x | y |\n|:---|---:|---:|\n" + lines("| {} | {} | {} |") + "```\n",
    "r": '"shop" "x" "y"\n' + lines('"{i}" "{}" {} {}'),
    "r with commas": '"shop","x","y"\n' + lines('"{i}","{}",{},{}'),
    "pandas twice": ",Unnamed: 0," + HEADER + "\n" + lines("{i},{i},{},{},{}"),
    "indented": ",,,,\n,," + CLEAN.replace("\n", "\n,,"),
    "ragged": CLEAN.replace("1\n", "1,\n").replace("2\n", "2,,,\n"),
    "aligned with quotes": "Shops of May\nshop    x   y\n" + lines('"{}"\t{:>9}{:>7}'),
    "runs of tabs": CLEAN.replace(",", "\t").replace("z\t", "z\t\t"),
    "dos": CLEAN.replace("\n", "\r\n") + "\x1a",
    "old mac": '"Shops\nof May"\r' + CLEAN.replace("\n", "\r"),
}


@pytest.fixture(scope="module")
def memory():
    return {}


@pytest.mark.parametrize("name", cases(EXPORTS, smoke=["bank", "totals and averages", "mysql", "r"]))
def test_exports(schuss, name, memory):
    if not memory:
        memory["model"] = schuss.model_bytes(schuss.write("clean.csv", CLEAN), *PLAIN)
        memory |= {"weights": schuss.inspect()["weights"], "predictions": schuss.predict("clean.csv")}
    data = schuss.write("data.csv", EXPORTS[name])
    assert schuss.train(data, *PLAIN)["rows"] == 30
    assert schuss.inspect()["weights"] == pytest.approx(memory["weights"], rel=1e-6, abs=0)
    assert schuss.train("-", "--label", "y", feed=EXPORTS[name])["rows"] == 30
    assert schuss.predict(data, model=schuss.write("clean", memory["model"])) == memory["predictions"]


@pytest.mark.parametrize("shift", [0, 9, 30])
def test_a_footer_across_the_end_of_a_chunk(schuss, shift, mode):
    start = HEADER + "\n" + BODY * (CHUNK // len(BODY) - 1)
    text = start + "p" * (CHUNK - len(start) - 5 - shift) + ",1,2\nTotal,9e7,9e6\n\nMade by our till on Monday\n"
    summary = schuss.train(schuss.write("data.gz", gzip.compress(text.encode(), 1)), "--label", "y", *mode)
    assert summary["rows"] == start.count("\n")
    assert mentions(summary["warnings"], "under the table", "'Total,9e7,9e6'")


@pytest.mark.parametrize("last", ["Total,2000,50", "Mean,,", "New York,,"])
def test_a_last_row_that_only_resembles_a_footer_is_a_row(schuss, last):
    schuss.train(schuss.write("clean.csv", CLEAN), *PLAIN)
    above = "Mean,1,2\n" if last == "Mean,," else ""
    assert len(schuss.predict("-", feed=f"{CLEAN}{above}{last}\n")) == 31 + bool(above)


def test_a_level_may_be_called_total_in_the_last_chunk(schuss):
    count = CHUNK // len("Total,1,2\n") + 4
    assert (
        schuss.train(schuss.write("data.csv", "k,x,y\nsum,2,1\n" + "Total,1,2\n" * count), *PLAIN)["rows"] == count + 1
    )


@pytest.mark.parametrize("last", ["Ber", "New Yo", "Bern,12"])
def test_a_row_that_is_cut_short_is_no_footer(schuss, last):
    assert "line 32" in schuss.fails("train", schuss.write("data.csv", CLEAN + last), *PLAIN)


def test_bare_separators_are_a_row_only_among_features_alone(schuss):
    schuss.train(schuss.write("clean.csv", CLEAN), *PLAIN)
    assert len(schuss.predict("-", feed="shop,x\n,\nBern,1\n,\n")) == 3
    assert len(schuss.predict("-", feed="id,shop,x\n,,\n1,,\n,,\n")) == 1


def test_a_header_of_years(schuss):
    data = schuss.write("data.csv", "land,2022,2023\n" + BODY)
    assert kinds(schuss.train(data, "--label", 2023)) == {"land": "category", "2022": "number", "2023": "label"}
    years = as_csv({"born": range(1950, 1980), "moved": range(1951, 1981)}, header=False)
    assert schuss.train(schuss.write("data.csv", years))["rows"] == 30


def test_a_title_above_a_table_without_a_header(schuss):
    expected = schuss.model_bytes(schuss.write("clean.csv", BODY), *PLAIN[2:])
    assert schuss.model_bytes(schuss.write("data.csv", "Shops of May,,\n,,\n" + BODY), *PLAIN[2:]) == expected


def test_numpys_header_is_a_comment(schuss):
    for separator in " ,":
        np.savetxt(schuss.folder / "data", np.c_[X, Y], header=f"made today\nx{separator}y", delimiter=separator)
        assert kinds(schuss.train("data", *PLAIN)) == {"x": "number", "y": "label"}


AMOUNTS = {
    "1'234.50": 1234.5,
    "1\N{RIGHT SINGLE QUOTATION MARK}234.50": 1234.5,
    "1\N{NARROW NO-BREAK SPACE}234.50\N{NO-BREAK SPACE}€": 1234.5,
    "12,34,567.5": 1234567.5,
    "CHF 12.5": 12.5,
    "-12.5 EUR": -12.5,
    "R$ 7": 7,
    "7 zł": 7,
    " $ (1,234.00)": -1234,
    "($3)": -3,
    "-$3": -3,
    "3.5- €": -3.5,
    " $ -   ": 0,
    "\N{EN DASH}4": -4,
    "12.5\N{NO-BREAK SPACE}%": 0.125,
    "\N{LEFT-TO-RIGHT MARK}8": 8,
}
GAPS = ["#DIV/0!", "#VALUE!", "NONE", "(null)", "n.a.", "\N{EM DASH}", "\N{NO-BREAK SPACE}", "-nan"]


def test_amounts_and_gaps_as_people_write_them(schuss):
    schuss.train(schuss.write("data.csv", "x,y\n0,0\n1,1\n2,2\n,5\n"), "--label", "y", *EXACT, "--no-scale")
    predicted = schuss.numbers("-", feed=as_csv({"id": range(len(AMOUNTS) + len(GAPS)), "x": [*AMOUNTS, *GAPS]}))
    assert predicted == pytest.approx([*AMOUNTS.values()] + [5] * len(GAPS), rel=1e-3, abs=1e-3)
    for word in ["USD100", "12,34", "1-2", "$", "5 kg"]:
        assert "not a number" in schuss.fails("predict", "model", "-", "--decimal", ".", feed=f'id,x\n1,"{word}"\n')


DATES = {
    "45322.75": "2024-01-31 18:00",
    "1/31/2024 6:00\N{NARROW NO-BREAK SPACE}PM": "2024-01-31 18:00",
    "Jan. 31, 2024, 6:00 p.m.": "2024-01-31 18:00",
    "31-JAN-24 06.00.00.000000 PM": "2024-01-31 18:00",
    "2024-01-31 18:00:00 +0000 UTC": "2024-01-31 18:00",
    "2024-01-31T18:00+01:00[Europe/Paris]": "2024-01-31 18:00",
    "Wed Jan 31 2024 18:00:00 GMT+0100 (Central European Standard Time)": "2024-01-31 18:00",
    "2024. 1. 31.": "2024-01-31",
    "Mar-24": "2024-03-01",
    "03/2024": "2024-03-01",
}
DAYS = [datetime.datetime(2024, 1, 1) + datetime.timedelta(hours=102 * i) for i in range(30)]


def test_dates_as_programs_write_them(schuss):
    schuss.train(schuss.write("data.csv", as_csv({"when": DAYS, "y": Y})), "--label", "y", "--l2", 0.01)
    written, clean = (as_csv({"id": range(len(DATES)), "when": list(cells)}) for cells in (DATES, DATES.values()))
    assert schuss.predict("-", feed=written) == schuss.predict("-", feed=clean)


def test_json_lines_find_the_order_of_dates_as_a_table_does(schuss):
    schuss.train(schuss.write("data.csv", as_csv({"when": DAYS, "y": Y})), "--label", "y", "--l2", 0.01)
    expected = schuss.predict("-", feed="when\n2024-02-03\n2024-02-13\n")
    rows = ["// days\n", '{"when": "03/02/2024"}\n', '{"when": "13/02/2024"}\n']
    assert schuss.predict("-", feed="".join(rows)) == expected
    assert schuss.predict("-", "--date-order", "dmy", feed=rows[1]) == expected[:1]
    assert "--date-order" in schuss.fails("predict", "model", "-", feed=rows[1])


@pytest.mark.parametrize(
    ("cells", "advice"),
    [([45292 + i * 7 for i in range(30)], "--date"), ([f"{x} kg" for x in X], "without a unit")],
    ids=["serial dates", "units"],
)
def test_a_kind_in_doubt_is_named(schuss, cells, advice):
    summary = schuss.train(schuss.write("data.csv", as_csv({"x": cells, "y": Y})), "--label", "y")
    assert mentions(summary["notes"], "'x'", advice)


def test_names_are_found_in_any_case_and_spacing(schuss):
    schuss.train(schuss.write("data.csv", "Café Name,unit price,y\n" + BODY), *PLAIN)
    expected = schuss.predict("data.csv")
    for header in ["CAFÉ_NAME,Unit.Price,Y", "cafe\u0301 name,unit\N{NO-BREAK SPACE}price\N{NO-BREAK SPACE},y"]:
        assert schuss.predict("-", feed=f"{header}\n{BODY}") == expected
    assert schuss.predict("-", feed=json.dumps({"caféName": SHOPS[0], "unitPrice": X[0]})) == expected[:1]
    assert "lacks the column 'unit price'" in schuss.fails(
        "predict", "model", "-", feed="café name,unit price %\na,1\n"
    )


def test_shards_may_differ_in_their_index_and_in_the_place_of_repeated_names(schuss):
    first = schuss.write("first.csv", "shop,x,x,y\n" + lines("{0},{1},{i},{2}"))
    second = schuss.write("second.csv", ",y,x,shop,x\n" + lines("{i},{2},{1},{0},{i}"))
    assert schuss.model_bytes(first, second, *PLAIN) == schuss.model_bytes(first, first, *PLAIN)


LEVELS = ['5" disk', "São Paulo", '"big"deal', "plain"]


def test_a_level_is_the_same_in_each_format_and_form(schuss, mode):
    schuss.train(
        schuss.write("data.csv", as_csv({"k": LEVELS * 1500, "y": [1, 3, 5, 9] * 1500})), "--label", "y", *mode
    )
    assert schuss.inspect()["weights"].keys() == {f"k={level}" for level in LEVELS}
    other = [unicodedata.normalize("NFD", level).replace(" ", "\N{NO-BREAK SPACE}") + "\u200b" for level in LEVELS]
    for levels in (LEVELS, other):
        tabs = "i\tk\n" + "".join(f"1\t{level}\n" for level in levels)
        for text in (as_csv({"k": levels}), tabs, "\n".join(json.dumps({"k": level}) for level in levels)):
            assert schuss.numbers("-", feed=text) == pytest.approx([1, 3, 5, 9], abs=0.1)


def test_letters_beyond_ascii_have_a_case_too(schuss):
    texts = ["«ÉTÉ» très chaud", "e\u0301te\u0301, TRÈS froid", "Été — très chaud"] * 5
    data = schuss.write("data.csv", as_csv({"t": texts, "y": ["Élevé", "ÉLEVÉ", "Élevé", "bas", "Bas\xa0"] * 3}))
    assert [name.lower() for name in schuss.train(data, "--label", "y", "--text", "t")["classes"]] == ["bas", "élevé"]
    assert schuss.inspect()["weights"].keys() == {"t:été", "t:très", "t:chaud", "t:froid"}


def test_levels_that_are_spelled_in_two_ways_are_named(schuss, mode):
    summary = schuss.train(schuss.write("data.csv", CLEAN + "BERN,1,2\n"), "--label", "y", *mode)
    assert mentions(summary["warnings"], "'shop'", "'Bern'", "'BERN'")
    assert not mentions(schuss.train(schuss.write("data.csv", CLEAN), "--label", "y", *mode)["warnings"], "'shop'")
    respelled = schuss.write("new.csv", HEADER + "\n" + BODY.upper())
    for command in ["predict", "eval"]:
        assert mentions([schuss.run(command, "model", respelled).stderr], "100%", "'shop'", "never saw", "'Graz'")
        assert schuss.run(command, "model", "-", feed=CLEAN + "Wien,1,2\n").stderr == ""
    summary = schuss.train("data.csv", "--label", "y", "--validate", respelled, *mode)
    assert mentions(summary["warnings"], "new.csv", "'shop'", "never saw")


def test_a_stored_pipe_takes_its_kinds_from_all_rows(schuss):
    def rows(cells, count):
        return "".join(f"{'-' * 200},{cell},{i}\n" for i, cell in enumerate(cells)) * count

    text = "pad,x,y\n" + rows([1, 2, 3], HEAD // 500) + rows("pqr", 2000)
    options = ("--label", "y", "--ignore", "pad", "--passes", 1)
    assert schuss.model_bytes("-", *options, feed=text) == schuss.model_bytes(schuss.write("data.csv", text), *options)
    assert kinds(schuss.inspect())["x"] == "category"


@pytest.mark.parametrize("last", ["Total,,", "Average,,", "#2,,", "Mean,5000,high"])
def test_a_last_row_without_totals_in_it_is_a_row(schuss, last):
    schuss.train(schuss.write("clean.csv", CLEAN), *PLAIN)
    assert len(schuss.predict("-", feed=f"{HEADER}\n" + "Bern,5000,1\n" * 9 + f"{last}\n")) == 10


def test_short_rows_after_a_blank_line_are_no_notes(schuss):
    assert "line 33" in schuss.fails("train", schuss.write("data.csv", CLEAN + "\nBern,1\nGraz,4\n"), *PLAIN)


@pytest.mark.parametrize("end", ["", "\n\n", "(3 rows)\n\n"])
def test_one_column_has_missing_values_within_it_but_not_under_it(schuss, end):
    schuss.train(schuss.write("data.csv", as_csv({"x": X, "y": Y})), *PLAIN)
    assert len(schuss.predict("-", feed="x\n1\n\n2\n" + end)) == 3


@pytest.mark.parametrize("before", [0, CHUNK // 8])
def test_two_stray_quotes_between_tabs_swallow_no_rows(schuss, before):
    rows = ['a\t"quoted"'] + ["b\tplain text"] * before + ['a\t"Hello there', "b\tplain", 'a\tof 12"', "b\tmore"]
    assert schuss.train(schuss.write("data.tsv", "y\ttext\n" + "\n".join(rows)), "--label", "y")["rows"] == len(rows)


def test_a_first_row_with_one_odd_cell_is_no_header(schuss):
    rows = "a,<5,yes\n" + "".join(f"{'ab'[i % 2]},{i},{('yes', 'no')[i % 3 == 0]}\n" for i in range(30))
    assert "line 1," in schuss.fails("train", schuss.write("data.csv", rows))


def test_predict_tells_of_lines_above_a_table_without_a_header(schuss):
    schuss.train(schuss.write("clean.csv", CLEAN), *PLAIN)
    assert mentions([schuss.run("predict", "model", "-", feed="Wien,,\n,,\n" + BODY).stderr], "2 lines", "--no-header")


def test_a_warning_of_a_title_does_not_hide_that_of_a_footer(schuss):
    schuss.train(schuss.write("clean.csv", CLEAN), *PLAIN)
    errors = schuss.run("predict", "model", "-", feed="Shops of May,,\n,,\n" + BODY + "(30 rows)\n").stderr
    assert mentions([errors], "above the table", "under the table")
