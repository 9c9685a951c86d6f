"""Every way of holding the same rows gives the same model."""

import datetime
import decimal
import io
import sqlite3
import tracemalloc

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import schuss


def chunks(table, size):
    return (table[first : first + size] for first in range(0, len(table), size))


FRAMES = {
    "pandas": lambda frame: frame,
    "pandas with an index": lambda frame: frame.set_axis(frame.index[::-1] * 2),
    "pandas of objects": lambda frame: frame.astype(object),
    "pandas of nullable types": lambda frame: frame.convert_dtypes(),
    "pandas with categories": lambda frame: frame.astype({"city": "category", "bought": "category"}),
    "polars": pl.from_pandas,
    "polars with categories": lambda frame: pl.from_pandas(frame).cast({"city": pl.Categorical}),
    "lazy polars": lambda frame: pl.from_pandas(frame).lazy(),
    "pyarrow": pa.table,
    "slices of pyarrow": lambda frame: pa.concat_tables(chunks(pa.table(frame), 77)),
    "reader": lambda frame: pa.table(frame).to_reader(100),
    "duckdb": lambda frame: duckdb.from_arrow(pa.table(frame)),
    "iterator of pandas": lambda frame: chunks(frame, 250),
    "list of batches": lambda frame: pa.table(frame).to_batches(301),
    "dict of lists": lambda frame: pa.table(frame).to_pydict(),
    "list of dicts": lambda frame: pa.table(frame).to_pylist(),
}


@pytest.mark.parametrize("convert", FRAMES.values(), ids=FRAMES)
def test_a_table_agrees_with_the_command_on_its_csv(frame, command, tmp_path, convert):
    frame = frame.drop(columns="spent")
    frame.to_csv(tmp_path / "rows.csv", index=False)
    command("train", "rows.csv", "--label", "bought", "-o", "of-text")
    expected = pd.read_csv(io.StringIO(command("predict", "of-text", "rows.csv")))

    model = schuss.Classifier().fit(convert(frame), "bought")
    assert [column.kind for column in model.summary_.columns] == [
        "number",
        "number",
        "category",
        "category",
        "date",
        "text",
        "label",
    ]
    np.testing.assert_allclose(model.predict_proba(convert(frame))[:, 1], expected.p_yes, atol=1e-4)
    np.testing.assert_allclose(model.predict_proba(tmp_path / "rows.csv")[:, 1], expected.p_yes, atol=1e-4)
    assert list(schuss.load(tmp_path / "of-text").predict(convert(frame))) == list(expected.prediction)


@pytest.mark.parametrize(
    "convert",
    [list, pd.Series, pl.Series, pa.array, pd.Categorical, lambda y: pl.Series(y).cast(pl.Categorical)],
    ids=["list", "pandas", "polars", "pyarrow", "categorical", "polars categorical"],
)
@pytest.mark.parametrize("names", [["no", "yes"], [0, 1], [False, True]], ids=str)
def test_labels_in_any_container(numbers, convert, names):
    X, score = numbers
    y = [names[int(value > 0)] for value in score]
    if convert.__name__ == "<lambda>" and names[0] != "no":
        y = list(map(str, y))
    model = schuss.Classifier().fit(X, convert(y))
    assert model.predict(X).tolist() == schuss.Classifier().fit(X, np.array(y)).predict(X).tolist()


@pytest.mark.parametrize("seed", range(12))
def test_any_layout_of_an_array_gives_the_same_predictions(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 100, (rng.integers(30, 9000), rng.integers(1, 20))).astype(np.float64)
    y = X.sum(1) + rng.normal(size=len(X))
    keywords = {"passes": 1, "l2": 0}
    expected = schuss.Regressor(**keywords).fit(X, y).predict(X)
    unaligned = np.ndarray(X.shape, X.dtype, bytearray(X.nbytes + 1), 1)
    unaligned[:] = X
    layouts = [X.astype(dtype) for dtype in ("f2", "f4", ">f8", "i1", "u2", "i4", "u8", "g", "O")]
    layouts += [np.asfortranarray(X), X[::-1, ::-1].copy()[::-1, ::-1], X.repeat(2, 1)[:, ::2], unaligned, X.tolist()]
    layouts += [pd.DataFrame(X), pd.DataFrame(X, copy=False), pl.DataFrame(X), np.ma.masked_array(X)]
    for layout in layouts:
        np.testing.assert_array_equal(schuss.Regressor(**keywords).fit(layout, y).predict(layout), expected)


@pytest.mark.parametrize("seed", range(8))
def test_a_sparse_matrix_agrees_with_its_libsvm_file(seed, tmp_path):
    rng = np.random.default_rng(seed)
    rows, used = rng.integers(40, 3000), rng.integers(2, 60)
    values = rng.integers(-9, 9, (rows, used)) * (rng.random((rows, used)) < rng.random())
    y = values @ rng.normal(size=used) + rng.normal(size=rows)
    packed = sparse.csr_array(values)
    indices = np.sort(rng.choice(1 << 20 if seed % 2 else 500, used, replace=False)).astype(np.int32)
    X = sparse.csr_array((packed.data, indices[packed.indices], packed.indptr), shape=(rows, 1 << 20))
    dump_svmlight_file(X, y, str(tmp_path / "rows.svm"))
    keywords = {"passes": 2, "l2": 0}
    expected = schuss.Regressor(**keywords).fit(tmp_path / "rows.svm").predict(tmp_path / "rows.svm")
    wide = sparse.csr_array((X.data, X.indices.astype(np.int64), X.indptr.astype(np.int64)), shape=X.shape)
    for form in X, X.astype(np.float32), X.astype(np.float64), X.tocoo(), X.tocsc(), wide:
        np.testing.assert_allclose(
            schuss.Regressor(**keywords).fit(form, y).predict(form), expected, rtol=1e-4, atol=1e-4
        )


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.filterwarnings("ignore::schuss.DataWarning")
def test_passes_over_a_sparse_matrix_as_it_lies_equal_those_over_stored_rows(rng, dtype):
    def form(X):
        return sparse.csr_array(X, dtype=dtype)

    X = rng.normal(size=(70_000, 24)) * (rng.random((70_000, 24)) < 0.7)
    y, weights = np.where(X[:, 0] + X[:, 1] > rng.normal(size=len(X)), "up", "down"), rng.random(len(X))
    lent = schuss.Classifier(passes=2).fit(form(X), y, sample_weight=weights)
    # A row that is left out makes it store the others.
    spoiled = form(np.r_[X, np.full((1, 24), np.inf)])
    stored = schuss.Classifier(passes=2, skip_bad_rows=True).fit(spoiled, [*y, "up"], sample_weight=[*weights, 1])
    np.testing.assert_array_equal(lent.coef_, stored.coef_)
    # So do indices of 64 bits.
    narrow, wide = form(X), form(X)
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    for keywords in {"passes": 2, "batch_size": 50}, {"passes": 1, "model": "fm"}:
        ours, expected = (schuss.Classifier(**keywords).fit(rows, y).predict_proba(rows) for rows in (narrow, wide))
        np.testing.assert_array_equal(ours, expected)


def test_a_wild_value_late_in_a_large_sparse_matrix_is_held_back(rng):
    X = sparse.csr_array(rng.random((80_000, 20)) + 0.5)
    y = X @ np.arange(20) + rng.normal(size=80_000)
    clean = schuss.Regressor(passes=1).fit(X, y).score(X, y)
    spoiled = X.copy()
    spoiled.data[-100::19] = 1e12
    assert schuss.Regressor(passes=1).fit(spoiled, y).score(X, y) > clean - 0.02 > 0.9


def test_arrays_are_not_copied(rng):
    X = rng.normal(size=(100_000, 20))
    y = X[:, 0] > 0
    forms = [
        X,
        np.asfortranarray(X, np.float32),
        sparse.csr_array(X),
        pd.DataFrame(X),
        pd.DataFrame(dict(enumerate(X.T.copy())), copy=False),
    ]
    for form in forms:
        arrow_before = pa.total_allocated_bytes()
        tracemalloc.start()
        rows = schuss.Classifier(passes=1, l2=0, rate=0.1).fit(form, y).summary_.rows
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert (rows, pa.total_allocated_bytes()) == (len(X), arrow_before)
        assert peak < X.nbytes / 10


INSTANTS = [datetime.datetime(2024, 1, 1) + datetime.timedelta(hours=61 * i, minutes=i) for i in range(140)]
DIGITS = [i * 37 % 101 - 50 for i in range(140)]


@pytest.mark.parametrize(
    "array",
    [
        *(pa.array(DIGITS).cast(t) for t in (pa.int8(), pa.float32(), pa.duration("s"))),
        pa.array(np.array(DIGITS, np.float16) / 4),
        *(
            pa.array([decimal.Decimal(n) / 4 for n in DIGITS], t)
            for t in (pa.decimal32(6, 2), pa.decimal64(12, 3), pa.decimal128(30, 20), pa.decimal256(60, 50))
        ),
        *(
            pa.array([f"w{n % 7}" * (n % 7 + 1) * 2 for n in DIGITS], t)
            for t in (pa.string(), pa.string_view(), pa.large_binary())
        ),
        *(pa.array(INSTANTS, pa.timestamp(unit)) for unit in ("s", "ms", "us", "ns")),
        *(pa.array(INSTANTS, pa.timestamp("ms", zone)) for zone in ("UTC", "America/New_York", "+05:30", "-08:00")),
        *(pa.array([t.date() for t in INSTANTS], kind) for kind in (pa.date32(), pa.date64())),
        *(pa.array([t.time() for t in INSTANTS], kind) for kind in (pa.time32("s"), pa.time64("ns"))),
    ],
    ids=lambda array: str(array.type),
)
@pytest.mark.filterwarnings("ignore::schuss.DataWarning")
def test_each_type_of_arrow_reads_as_its_text_does(array, rng, tmp_path):
    array = pa.concat_arrays([array, pa.nulls(2, array.type), array])[3:]
    table = pa.table({"x": array, "y": rng.normal(size=len(array)).round(3)})

    def spell(value):
        if isinstance(value, datetime.timedelta):
            return value.total_seconds()
        return "" if value is None else value.decode() if isinstance(value, bytes) else str(value)

    lines = [f"{spell(row['x'])},{row['y']}\n" for row in table.to_pylist()]
    (tmp_path / "rows.csv").write_text("x,y\n" + "".join(lines))
    of_text = schuss.Regressor(l2=0.01, method="lbfgs").fit(tmp_path / "rows.csv", "y")
    expected = of_text.predict(tmp_path / "rows.csv")
    assert expected.std() > 0.001
    np.testing.assert_allclose(of_text.predict(table), expected, atol=1e-6)
    np.testing.assert_allclose(of_text.fit(table, "y").predict(table), expected, atol=1e-4)


def test_types_decide_between_numbers_and_categories(rng):
    codes = rng.integers(1000, 1005, 200)
    table = pd.DataFrame(
        {
            "plain": codes,
            "declared": pd.Categorical(codes),
            "postcode": codes.astype(str),
            "price": [f"${code:,}" for code in codes],
            "marked": ["?", *codes[1:].astype(str)],
            "bins": pd.cut(codes, 3),
        }
    )
    summary = schuss.Regressor().fit(table, codes % 2 + rng.normal(size=200)).summary_
    kinds = [column.kind for column in summary.columns]
    assert kinds == ["number", "category", "category", "number", "number", "category", "label"]


def test_columns_are_found_by_name_and_arrays_by_position(frame):
    X = frame[["age", "income"]]
    model = schuss.Regressor().fit(X, frame.spent)
    for other in frame[frame.columns[::-1]], X.to_numpy(), frame.to_records(index=False)[["income", "age"]]:
        np.testing.assert_array_equal(model.predict(other), model.predict(X))
    assert model.predict(X[:0]).shape == (0,)


def test_batches_are_drawn_on_the_callers_thread_and_may_change_type(frame):
    connection = sqlite3.connect(":memory:")  # which refuses any other thread
    table = pd.concat([frame[["age", "income", "spent"]]] * 250).sort_values("income", na_position="last")
    table["age"] = table.age.where(np.arange(len(table)) < 200_000)
    table.to_sql("sales", connection, index=False)
    batches = pd.read_sql("select * from sales", connection, chunksize=10_000)
    model = schuss.Regressor(method="lbfgs", l2=0.01).fit(batches, "spent")
    np.testing.assert_allclose(
        model.coef_, schuss.Regressor(method="lbfgs", l2=0.01).fit(table, "spent").coef_, rtol=1e-3
    )
    connection.close()


def test_batches_may_be_pairs_of_arrays(numbers):
    X, score = numbers
    y = np.where(score > 0, "up", "down")
    pairs = ((a.copy(), b.copy()) for a, b in zip(chunks(X, 50), chunks(y, 50), strict=True))
    model = schuss.Classifier().fit(pairs)
    np.testing.assert_allclose(
        model.predict_proba(chunks(X, 7)), schuss.Classifier().fit(X, y).predict_proba(X), atol=1e-4
    )


def test_a_lone_categorical_of_numbers_is_a_category():
    frame = pd.DataFrame({"zip": pd.Categorical([101, 202, 303] * 100)})
    y = (frame.zip == 202) * 10.0
    assert schuss.Regressor().fit(frame, y).score(frame, y) > 0.99


def test_numbered_columns_out_of_order_are_refused():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 3)))
    model = schuss.Regressor().fit(frame, frame @ [1, 2, 3])
    with pytest.raises(ValueError, match="numbered, but not in order"):
        model.predict(frame[[2, 1, 0]])


def test_a_row_of_arrow_that_is_null_as_a_whole_is_refused():
    class Rows:
        cells = [pa.array([1.0, 2.0, 3.0])] * 2
        rows = pa.StructArray.from_arrays(cells, ["x", "y"], mask=pa.array([False, True, False]))
        __arrow_c_stream__ = pa.chunked_array([rows]).__arrow_c_stream__

    with pytest.raises(schuss.Error, match="null as a whole"):
        schuss.train(Rows(), label="y")
