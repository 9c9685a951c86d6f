"""Files that other people wrote."""

import csv
import gzip
import io
import json

import numpy as np
import pytest
from harness import TEXTBOOK, cases, kinds
from reference import read_vw_line
from tables import as_csv

TASKS = ["a9a", "adult", "credit", "flights", "houses", "letter", "reviews", "spam"]
SPECTRUM = [
    *("comma_in_quotes", "empty", "empty_crlf", "escaped_quotes", "json", "newlines", "newlines_crlf"),
    *("quotes_and_newlines", "simple", "simple_crlf", "utf8"),
]
VW = [
    *("0001.dat", "0002.dat", "0080.dat", "audit.dat", "chain_hash_text_test.dat", "frank.dat", "houses"),
    *("labeled-unlabeled-mix.dat", "long_line", "multi_namespace.dat", "multiclass", "poisson.dat"),
    *("single_empty_lines.txt", "tagged_data.dat", "xxor.dat", "../as-found/rcv1_small.dat.gz"),
]
# One step from zero gives each feature the rate times its mean product with the label, which shows every value read.
RATE = 2.0**-80
ONE_STEP = (*TEXTBOOK, "--loss", "squared", "--method", "batch", "--passes", 1, "--rate", RATE)


def text_of(path):
    content = path.read_bytes()
    return (gzip.decompress(content) if path.suffix == ".gz" else content).decode()


def check_one_step(schuss, data, rows, *options):
    """Each row is its label or None, its importance, its base and its features."""
    labelled = [row for row in rows if row[0] is not None]
    summary = schuss.train(data, *ONE_STEP, *options)
    assert (summary["rows"], summary["unlabelled_rows"]) == (len(labelled), len(rows) - len(labelled))
    sums, sizes = {}, {}
    total = sum(row[1] for row in labelled)
    for label, importance, base, features in labelled:
        for name, value in features.items():
            term = importance * (float(label) - base) * value * RATE / total
            sums[name], sizes[name] = sums.get(name, 0) + term, sizes.get(name, 0) + abs(term)
    inspection = schuss.inspect()
    weights = inspection["weights"]
    assert not weights.keys() - sums.keys()
    assert not [name for name in sums if abs(weights.get(name, 0) - sums[name]) > 1e-4 * sizes[name]]
    scores = [
        base + inspection["intercept"] + sum(weights.get(name, 0) * value for name, value in features.items())
        for _, _, base, features in rows
    ]
    assert schuss.numbers(data) == pytest.approx(scores, rel=1e-4, abs=1e-4 * np.abs(scores).mean())


@pytest.mark.parametrize("name", cases(VW, smoke=["audit.dat", "chain_hash_text_test.dat", "houses", "long_line"]))
def test_vw_files(schuss, shared, name):
    data = shared / "formats/vw" / name
    rows = [read_vw_line(line) for line in text_of(data).splitlines() if line.strip()]
    check_one_step(schuss, data, [(label, weight, base, features) for label, weight, base, _, features in rows])
    assert [row.get("tag", "") for row in schuss.predict(data)] == [row[3] for row in rows]
    assert schuss.train(data)["format"] == "vw"


def test_vw_file_with_named_labels(schuss, shared):
    data = shared / "formats/vw/test_named"
    summary = schuss.train(data, "--l2", 1e-4)
    assert (summary["classes"], summary["rows"], summary["unlabelled_rows"]) == (["det", "noun", "verb"], 5, 1)
    assert [row["prediction"] for row in schuss.predict(data)] == ["det", "noun", "verb", "det", "det", "noun"]


@pytest.mark.smoke
def test_libsvm_file_with_comments_and_tabs(schuss, shared):
    features = [{"3": 2.5, "11": -5.2, "16": 1.5}, {"6": 1, "13": -3}, {"21": 27}, {"2": 1.234567890123456e10}]
    data = shared / "formats/svmlight_classification.txt"
    check_one_step(schuss, data, [(label, 1, 0, row) for label, row in enumerate(features, 1)])


@pytest.mark.parametrize("name", SPECTRUM)
def test_csv_spectrum(schuss, shared, name):
    data = shared / f"formats/csv-spectrum/{name}.csv"
    rows = json.loads(data.with_suffix(".json").read_bytes())
    if name.endswith("_crlf"):  # a checkout may have changed its line ends
        data = schuss.write("data.csv", data.read_text().replace("\n", "\r\n"))
    # The file has too few rows to learn from. A model of the expected cells must find each of them in it.
    columns = {column: [row[column] for row in rows] + ["other"] for column in rows[0]}
    expected = schuss.write("expected.csv", as_csv(columns | {"y": np.arange(len(rows) + 1) + 1.5}))
    schuss.train(expected, "--label", "y", "--categorical", ",".join(columns), *ONE_STEP)
    names = {f"{column}={cell or '(missing)'}" for column, cells in columns.items() for cell in cells}
    assert schuss.inspect()["weights"].keys() == names
    assert schuss.predict(data) == schuss.predict(expected)[:-1]


def table_rows(records, names, label, numbers):
    def features(record):
        cells = {name: cell.strip() for name, cell in zip(names, record, strict=True) if name != label}
        found = {name: float(cell) for name, cell in cells.items() if name in numbers and cell}
        others = {name: cell for name, cell in cells.items() if name not in found}
        return found | {f"{name}={'(missing)' if cell in ('', '?') else cell}": 1 for name, cell in others.items()}

    return [(record[names.index(label)], 1, 0, features(record)) for record in records]


@pytest.mark.parametrize(
    ("name", "separator", "has_header", "label", "categories"),
    [
        ("adult.data.gz", ",", False, "c13", 9),
        ("criteo-tabs.csv", "\t", False, "c1", 26),
        ("criteo.csv", ",", True, "Label", 26),
        ("kc_house_data.csv.gz", ",", True, "price", 0),
    ],
)
def test_tables_as_found(schuss, shared, name, separator, has_header, label, categories):
    data = shared / "formats/as-found" / name
    records = [record for record in csv.reader(io.StringIO(text_of(data)), delimiter=separator) if record]
    names = records.pop(0) if has_header else [f"c{j + 1}" for j in range(len(records[0]))]
    found = kinds(schuss.train(data, "--label", label, "--stream"))
    assert list(found) == names
    assert list(found.values()).count("category") == categories
    numbers = {name for name, kind in found.items() if kind == "number"}
    dates = [word for name, kind in found.items() if kind == "date" for word in ("--categorical", name)]
    check_one_step(schuss, data, table_rows(records, names, label, numbers), "--label", label, *dates)


def test_adult_as_found_needs_no_option(schuss, shared):
    summary = schuss.train(shared / "formats/as-found/adult.data.gz")
    assert (summary["rows"], summary["classes"]) == (32561, ["<=50K", ">50K"])
    assert summary["verdict"]["auc"] > 0.89


@pytest.mark.parametrize("name", TASKS)
def test_every_task_trains_and_predicts(schuss, shared, name):
    task = json.loads((shared / "tasks/tasks.json").read_text())[name]
    train, test = (shared / f"tasks/{name}.{part}.{task['format']}.gz" for part in ("train", "test"))
    summary = schuss.train(train, *(("--label", task["label"]) if task["label"] else ()))
    assert summary["rows"] == task["rows"]
    assert [column for column, kind in kinds(summary).items() if kind == "text"] == task["text"]
    result = schuss.evaluate(test)
    assert result["rmse" if task["kind"] == "regression" else "log_loss"] <= 1.05 * min(task["peers"].values())
    lines = schuss.run("predict", "model", test).stdout.count("\n")
    assert lines == 1 + result["rows"] + result["unlabelled_rows"]


def test_a_stream_follows_drift(schuss, shared):
    summary = schuss.train(shared / "streams/elec2.csv.gz", "--label", "class", "--stream")
    assert summary["progressive_loss"] <= 0.25  # VW has 0.554 with its defaults
