"""Habits of saving, drawn at random and combined, through each way into schuss."""

import csv
import datetime
import gzip
import io

import numpy as np
import pytest
from harness import TEXTBOOK, cases

PLAIN = ("--label", "bought", *TEXTBOOK, "--rate", 1e-9)
WORDS = "très bon cher größer fine old new".split()  # noqa: SIM905
DAYS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d"]


def random_rows(random):
    def row(i):
        return {
            "price": None if i % 7 == 3 else round(random.uniform(-500, 20_000), 2),
            "share": int(random.integers(100)) / 100,
            "city": [None, "Zürich", "São Paulo", "Paris, TX", 'the "Hub"'][i % 5],
            "day": datetime.date(2024, 1, 25) + datetime.timedelta(int(random.integers(300)) * (i > 0)),
            "review": " ".join(random.choice(WORDS, 7)),
            "bought": ["no", "yes"][i % 2],
        }

    names = random.permutation(["price", "share", "city", "day", "review"])[: random.integers(1, 6)].tolist()
    names.insert(random.integers(len(names) + 1), "bought")
    return [{name: cells[name] for name in names} for cells in map(row, range(random.integers(25, 90)))]


def saved(rows, random=None):
    """Without `random`, the first of each choice: the clean file."""

    def pick(*choices):
        return choices[0 if random is None or random.random() < 0.3 else random.integers(len(choices))]

    separator = pick(",", ";", "\t", "|")
    marks = str.maketrans(",.", pick(",.", ".,", " ,", "'.", "\xa0,"))
    price, share = pick("{:.2f}", "{:,.2f}", "${:,.2f}", "{:,.2f} €", "EUR {:.2f}"), pick("{:.2f}", "{:.0%}")
    day, gap = pick(*DAYS), pick("", "NA", "N/A", "null", "?")
    spell = {
        "price": lambda value: price.format(value).translate(marks),
        "share": lambda value: share.format(value).translate(marks),
        "day": lambda value: value.strftime(day),
        "bought": lambda value: pick(value, value.title(), value.upper(), value + " "),
    }
    table = [list(rows[0])]
    table += [[gap if value is None else spell.get(name, str)(value) for name, value in row.items()] for row in rows]
    if pick(False, True):
        table = [[i - 1 if i else "", *cells] for i, cells in enumerate(table)]
    width = len(table[0])
    table.insert(9, pick(None, [], [""] * width))
    title = pick([], [["Orders of May"]], [["Orders, 2024"], []], [["Made", "2024-06-01"], ["By", "till 7"], []])
    footer = pick([], [[], []], [[f"({len(rows)} rows)"]], [[], ["Source: the tills"]])
    padding, spare = pick(0, width), pick([], [""])
    text = io.StringIO()
    quoting, ending = pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL), pick("\n", "\r\n")
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending)
    for cells in title + table + footer:
        if cells is not None:
            writer.writerow(cells + [""] * (padding - len(cells)) + spare)
    content = text.getvalue().removesuffix(pick("", ending)).encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))
    return gzip.compress(content) if pick(False, True) else content


@pytest.mark.parametrize("seed", cases(range(18), smoke=range(2)))
def test_any_mixture_gives_the_model_and_the_predictions_of_the_clean_file(schuss, seed):
    random = np.random.default_rng(seed)
    rows = random_rows(random)
    options = (*PLAIN, *(("--stream",) if seed % 2 else ("--passes", 1)))
    schuss.train(schuss.write("clean.csv", saved(rows)), *options, to="clean")
    data = schuss.write("data.csv", saved(rows, random))
    if seed % 6 == 0:
        schuss.run("pack", data, "--label", "bought", "-o", "data.rows")
    data = ["data.rows", "-", "-", data, data, data][seed % 6]
    schuss.train(data, *options, feed=schuss.read("data.csv") if data == "-" else "")
    assert schuss.inspect()["weights"] == pytest.approx(schuss.inspect("clean")["weights"], rel=1e-4, abs=1e-20)
    reordered = [dict(reversed(row.items())) for row in rows]
    assert schuss.predict("-", feed=saved(reordered, random), model="clean") == schuss.predict(
        "clean.csv", model="clean"
    )
