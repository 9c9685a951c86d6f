"""Parquet, on the command line and in Python."""

import gzip
import io
import json

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import schuss

WRITERS = {
    "pandas": lambda frame, path: frame.set_axis(frame.index * 2 + frame.index % 2).to_parquet(path),
    "polars": lambda frame, path: pl.from_pandas(frame).write_parquet(path),
    "duckdb": lambda frame, path: duckdb.from_df(frame).write_parquet(str(path)),
    "small groups": lambda frame, path: frame.to_parquet(path, row_group_size=64, compression="gzip"),
    "as Spark": lambda frame, path: frame.to_parquet(path, use_deprecated_int96_timestamps=True, store_schema=False),
}


def predictions(command, model, data):
    return pd.read_csv(io.StringIO(command("predict", model, data))).prediction


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
@pytest.mark.parametrize("mode", [(), ("--stream",)], ids=["stored", "stream"])
def test_it_agrees_with_csv(frame, command, tmp_path, write, mode):
    write(frame, tmp_path / "rows")
    frame.to_csv(tmp_path / "rows.csv", index=False)
    for data, model in ("rows", "a"), ("rows.csv", "b"):
        command("train", data, "--label", "spent", "--ignore", "bought", "-o", model, *mode)
    expected = predictions(command, "b", "rows.csv")
    np.testing.assert_allclose(predictions(command, "a", "rows"), expected, rtol=1e-4)
    np.testing.assert_allclose(predictions(command, "a", "rows.csv"), expected, rtol=1e-4)
    np.testing.assert_allclose(schuss.load(tmp_path / "b").predict(tmp_path / "rows"), expected, rtol=1e-6)


def test_the_census_agrees_with_csv(shared, command, tmp_path):
    path = shared / "formats/as-found/adult.parquet"
    pyarrow.csv.write_csv(pq.read_table(path), tmp_path / "adult.csv")
    ours, of_text = (json.loads(command("train", data, "--label", "income", "--json")) for data in (path, "adult.csv"))
    assert ours["columns"] == of_text["columns"]
    assert ours["verdict"]["log_loss"] == pytest.approx(of_text["verdict"]["log_loss"], rel=1e-5)


def test_python_and_the_command_make_the_same_file(frame, command, tmp_path):
    frame.to_parquet(tmp_path / "rows.parquet")
    command("train", "rows.parquet", "--label", "bought", "--ignore", "spent", "--threads", 1, "-o", "by-command")
    schuss.train(tmp_path / "rows.parquet", label="bought", ignore=["spent"]).save(tmp_path / "by-python")
    assert (tmp_path / "by-python").read_bytes() == (tmp_path / "by-command").read_bytes()


def test_a_folder_gives_its_partitions_as_columns(frame, tmp_path):
    table = frame[["age", "spent", "city"]].assign(year=2020 + frame.age % 3)
    pq.write_to_dataset(pa.table(table), tmp_path / "sales", partition_cols=["city", "year"])
    (tmp_path / "sales" / "_SUCCESS").touch()
    pq.write_table(pa.table(table[["age", "spent"]])[:0], tmp_path / "sales" / "empty.parquet")
    keywords = {"label": "spent", "method": "lbfgs", "l2": 0.01}
    ours, expected = schuss.train(tmp_path / "sales", **keywords), schuss.train(table, **keywords)
    assert list(ours.coef_names_) == list(expected.coef_names_)
    np.testing.assert_allclose(ours.predict(table), expected.predict(table), rtol=1e-4)


def test_columns_that_are_not_needed_are_not_read(frame, command, tmp_path):
    path = tmp_path / "rows.parquet"
    frame[["age", "review", "spent"]].assign(nested=[[{"a": 1}]] * len(frame)).to_parquet(path)
    chunk = pq.read_metadata(path).row_group(0).column(1)
    with path.open("r+b") as file:
        file.seek(chunk.dictionary_page_offset)
        file.write(b"\xff" * chunk.total_compressed_size)
    command("train", path, "--label", "spent", "--ignore", "review,nested", "-o", "model")
    assert len(predictions(command, "model", path)) == len(frame)
    assert "cannot read" in command("train", path, "--label", "spent", "--ignore", "nested", status=1)
    assert "'nested' holds lists" in command("train", path, "--label", "spent", "--ignore", "review", status=1)


def test_files_that_cannot_be_read_say_why(frame, command, tmp_path):
    whole = frame.to_parquet()
    (tmp_path / "cut").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "zipped").write_bytes(gzip.compress(whole))
    frame[:0].to_parquet(tmp_path / "empty")
    frame.assign(income=frame.income.where(frame.index != 700, np.inf)).to_parquet(
        tmp_path / "wild", row_group_size=100
    )
    for name, reason in {
        "cut": "cannot read cut as Parquet",
        "zipped": "cannot come through a pipe or in gzip",
        "empty": "empty has no rows",
        "wild": "wild, row index 700, column 'income'",
    }.items():
        assert reason in command("train", name, "--label", "spent", status=1)
    assert "is not text" in command("train", "wild", "--label", "spent", "--separator", ";", status=2)


def test_a_table_whose_first_name_is_the_mark_of_parquet_is_text(command, tmp_path):
    (tmp_path / "genes.csv").write_text("PAR1,y\n" + "".join(f"{i},{2 * i}\n" for i in range(50)))
    assert json.loads(command("train", "genes.csv", "--label", "y", "--json"))["rows"] == 50


def test_a_damaged_page_is_refused_where_it_has_a_checksum(frame, command, tmp_path):
    path = tmp_path / "rows.parquet"
    frame[["income", "spent"]].to_parquet(path, compression=None, write_page_checksum=True)
    content = bytearray(path.read_bytes())
    content[1000] ^= 1
    path.write_bytes(content)
    assert "checksum" in command("train", path, "--label", "spent", "-o", "model", status=1)
    assert not (tmp_path / "model").exists()
