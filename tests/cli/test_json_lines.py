"""JSON Lines is a table like any other."""

import csv
import gzip
import io
import json

import pytest
from harness import kinds
from tables import shop

TEXT = shop(900)
LABEL = ("--label", "bought")


def value_of(cell):
    try:
        return json.loads(cell) if cell else None
    except ValueError:
        return cell


ROWS = [{name: value_of(cell) for name, cell in row.items()} for row in csv.DictReader(io.StringIO(TEXT, newline=""))]


def lines(rows, end="\n", **style):
    return "".join(json.dumps(row, **style) + end for row in rows)


SPELLINGS = {
    "plain": lambda: lines(ROWS),
    "compact, with a mark and blank lines": lambda: "\ufeff" + lines(ROWS, "\r\n\r\n", separators=(",", ":")).strip(),
    "nulls left out and keys shuffled": lambda: lines(
        [ROWS[0], *({name: row[name] for name in sorted(row) if row[name] is not None} for row in ROWS[1:])]
    ),
    "gzip": lambda: gzip.compress(lines(ROWS).encode()),
}


@pytest.mark.smoke
def test_it_gives_the_model_of_the_same_table_in_csv(schuss, mode):
    options = (*LABEL, *(mode or ("--passes", 2)))
    expected = schuss.model_bytes(schuss.write("data.csv", TEXT), *options)
    for name, spell in SPELLINGS.items():
        assert schuss.model_bytes(schuss.write("data", spell()), *options) == expected, name


def test_every_command_reads_it(schuss):
    table, data = schuss.write("data.csv", TEXT), schuss.write("data.jsonl", lines(ROWS))
    schuss.train(table, *LABEL, "--validate", data, "--passes", 2)
    assert schuss.predict(data) == schuss.predict(table)
    assert schuss.evaluate(data) == schuss.evaluate(table)
    assert schuss.json("curve", data, *LABEL)["points"] == schuss.json("curve", table, *LABEL)["points"]
    schuss.run("pack", data, *LABEL, "-o", "data.rows")
    assert schuss.predict("data.rows") == schuss.predict(table)
    assert schuss.train(table, data, *LABEL, "--passes", 1)["rows"] == 1800


def test_values_keep_their_meaning(schuss):
    rows = [
        {"flag": i % 2 == 0, "id": 2**63 + i % 3, "né\n": f'"{i % 2}é', "more": {"deep": [i]}, "y": i}
        for i in range(60)
    ]
    data = schuss.write("data", lines(rows))
    assert "'more' holds an object" in schuss.fails("train", data, "--label", "y")
    summary = schuss.train(data, "--label", "y", "--ignore", "more", "--categorical", "id")
    assert kinds(summary) == {"flag": "category", "id": "category", "né\n": "category", "more": "ignored", "y": "label"}
    assert {"flag=true", f"id={2**63 + 2}", 'né\n="1é'} <= set(schuss.inspect()["weights"])


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"price": 1', "not valid JSON"),
        ("[1, 2]", "JSON object"),
        ('{"price": 1} {}', "more after"),
        ('{"price": tru}', "'tru'"),
        ('{"price": "dear", "bought": "no"}', "'dear' is not a number"),
    ],
)
def test_a_bad_line_is_named_or_skipped(schuss, mode, bad, cause):
    data = schuss.write("data", lines(ROWS[:50]) + "\n" + bad + "\n" + lines(ROWS[50:100]))
    message = schuss.fails("train", data, *LABEL, *mode)
    assert "line 52" in message
    assert cause in message
    summary = schuss.train(data, *LABEL, *mode, "--skip-bad-rows")
    assert (summary["rows"], summary["skipped_rows"]) == (100, 1)
    assert [row["prediction"] for row in schuss.predict(data, "--skip-bad-rows")].index("") == 50
