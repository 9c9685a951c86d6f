"""What executors do for `transform`."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from schuss import _native
from schuss._options import make_options
from schuss.spark._columns import Columns


class SentModel(Protocol):
    @property
    def value(self) -> _native.Model: ...


def predict(
    model: SentModel, columns: Columns, quantity: int, skips_bad_rows: bool, structs: Iterator[Any]
) -> Iterator[pa.Array]:
    """An amount, a class's index or a list for each row, and null for one that is skipped."""
    predictor = _native.Predictor(model.value, make_options({"threads": 1, "skip_bad_rows": skips_bad_rows}))
    for rows in structs:
        values, _ = predictor.predict(columns.data_in(pa.RecordBatch.from_struct_array(rows)), quantity, len(rows))
        if quantity == _native.PREDICTION:
            yield pa.array(values, mask=values < 0 if values.dtype.kind == "i" else np.isnan(values))
            continue
        if values.ndim == 1:  # one score for two classes
            values = np.column_stack([-values, values])
        offsets = np.arange(len(values) + 1, dtype=np.int32) * values.shape[1]
        yield pa.ListArray.from_arrays(offsets, values.ravel(), mask=pa.array(np.isnan(values[:, 0])))
