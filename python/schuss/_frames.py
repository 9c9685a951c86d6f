"""Tables that have no Arrow form of their own, or not a suitable one."""

import datetime
import decimal
import numbers
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np


def plain_value(value: object, column: str) -> float | int | str | None:
    """One cell as a value of a built-in type."""
    pandas = sys.modules.get("pandas")
    if value is None or (pandas and (value is pandas.NA or value is pandas.NaT)):
        return None
    if isinstance(value, datetime.date | datetime.time | np.datetime64):
        return str(value)
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return float(value / np.timedelta64(1, "s"))
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real | decimal.Decimal):
        return float(value)
    if isinstance(value, str | bytes):
        return value if isinstance(value, str) else value.decode(errors="replace")
    raise TypeError(f"column {column!r}: the argument must be a string, a number or a date, not {type(value).__name__}")


def arrow_column(values: Any, name: str) -> Any:
    import pyarrow as pa

    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # a mixture, which is read as the cells of a text file are
        cells = (plain_value(value, name) for value in values)
        return pa.array([None if cell is None or cell != cell else str(cell) for cell in cells], pa.large_string())


def table_of(columns: Iterable[Any], names: Sequence[str]) -> Any:
    import pyarrow as pa

    pairs = enumerate(zip(columns, names, strict=True), 1)
    return pa.table([arrow_column(values, name or f"c{position}") for position, (values, name) in pairs], names=names)


def names_of(frame: Any) -> list[str]:
    """All empty where pandas has only numbered the columns."""
    labels = frame.columns.tolist()
    if all(isinstance(label, numbers.Integral) for label in labels):
        if labels != sorted(labels):
            raise ValueError(
                "the columns are numbered, but not in order. To go by their numbers pass frame.sort_index(axis=1), "
                "and to go by position frame.to_numpy()"
            )
        return [""] * len(labels)
    return [str(label) for label in labels]


def pandas_table(frame: Any, names: Sequence[str]) -> Any:
    """Without the index. Columns of numbers and of Arrow's strings are not copied."""
    return table_of((_pandas_values(series) for _, series in frame.items()), names)


def _pandas_values(series: Any) -> Any:
    import pandas as pd
    import pyarrow as pa

    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iuf":
        return pa.array(series.to_numpy())  # NaN is missing as it stands
    if isinstance(dtype, pd.SparseDtype):
        return series.sparse.to_dense()
    if isinstance(dtype, pd.PeriodDtype):
        return series.dt.to_timestamp()
    if isinstance(dtype, pd.CategoricalDtype) and isinstance(dtype.categories, pd.IntervalIndex | pd.PeriodIndex):
        return series.cat.rename_categories(str)
    return series
