"""The Arrow batches of a DataFrame, as the engine's Data. Both the driver and the executors use this."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from schuss import _native
from schuss._errors import Error
from schuss._labels import NO_TARGETS, Targets, make_targets


def element_name(vector: str, index: int) -> str:
    return f"{vector}[{index}]"


@dataclass(frozen=True)
class Columns:
    """What to make of a batch. Columns that it does not name go to the engine as they are."""

    dense: Mapping[str, int] = field(default_factory=dict)
    """The vectors that become a column for each element, and their sizes."""
    sparse: str | None = None
    """A vector that stays sparse, and is then the only feature. The engine takes labels and weights apart from it."""
    label: str | None = None
    weight: str | None = None
    has_classes: bool = False
    has_names: bool = True
    """Otherwise the model knows the elements of the only vector by their position."""

    def data_of(self, batches: Iterable[pa.RecordBatch]) -> _native.Data | None:
        """It can be read once. None if there are no rows."""
        filled = (batch for batch in batches if batch.num_rows > 0)
        if (first := next(filled, None)) is None:
            return None
        if self.sparse is not None:
            pieces = map(self.data_in, itertools.chain([first], filled))
            return _native.Data.batches(lambda: next(pieces, None))
        first = self._expanded(first)
        reader = pa.RecordBatchReader.from_batches(first.schema, itertools.chain([first], map(self._expanded, filled)))
        return _native.Data.arrow(reader.__arrow_c_stream__(), False, NO_TARGETS)

    def data_in(self, batch: pa.RecordBatch) -> _native.Data:
        if not self.has_names:
            ((name, size),) = self.dense.items()
            return _native.Data.dense(Vectors(batch.column(name)).columns(name, size).T, [], NO_TARGETS)
        if self.sparse is None:
            return _native.Data.arrow(self._expanded(batch).__arrow_c_stream__(), True, NO_TARGETS)
        vectors = Vectors(batch.column(self.sparse))
        return _native.Data.sparse(vectors.starts, vectors.indices(), vectors.values, self._targets(batch))

    def _targets(self, batch: pa.RecordBatch) -> Targets:
        if self.label is None:
            return NO_TARGETS
        targets = make_targets(pa.chunked_array([batch.column(self.label)]), None, are_classes=self.has_classes)
        weights = _numbers_of(batch.column(self.weight)) if self.weight else None
        return targets._replace(name=self.label, weights=weights)

    def _expanded(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        if not self.dense:
            return batch
        columns: dict[str, Any] = {}
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            if name in self.dense:
                elements = Vectors(column).columns(name, self.dense[name])
                columns |= {element_name(name, index): values for index, values in enumerate(elements)}
            else:
                columns[name] = column
        return pa.record_batch(columns)


class Vectors:
    """A column of Spark ML's vectors, each dense or sparse, or one of arrays of numbers."""

    def __init__(self, column: pa.Array) -> None:
        self._sparse_indices = None
        if pa.types.is_struct(column.type):
            _, sizes, self._sparse_indices, column = column.flatten()
        self.values = _numbers_of(column.flatten())
        self._lengths: NDArray[np.int64] = column.value_lengths().fill_null(0).to_numpy().astype(np.int64)
        self.starts = np.concatenate([[0], np.cumsum(self._lengths)])
        self._is_null = column.is_null().to_numpy(zero_copy_only=False)
        self._is_sparse = np.zeros(len(column), bool)
        self.sizes = self._lengths[~self._is_null]
        if self._sparse_indices is not None:
            self._is_sparse = self._sparse_indices.is_valid().to_numpy(zero_copy_only=False)
            self.sizes = np.where(self._is_sparse, sizes.fill_null(0).to_numpy(), self._lengths)[~self._is_null]

    def indices(self) -> NDArray[Any]:
        """Of each value in its vector."""
        if self._sparse_indices is not None and self._is_sparse.all():
            return self._sparse_indices.flatten().to_numpy()
        indices = np.arange(len(self.values)) - np.repeat(self.starts[:-1], self._lengths)
        if self._sparse_indices is not None:
            indices[np.repeat(self._is_sparse, self._lengths)] = self._sparse_indices.flatten().to_numpy()
        return indices

    def columns(self, name: str, size: int) -> NDArray[np.float64]:
        """A row for each element. Those of a null vector are missing."""
        if (self.sizes != size).any():
            raise Error(f"{name!r} has a vector of size {self.sizes[self.sizes != size][0]}, where {size} is needed")
        rows = len(self._lengths)
        if len(self.values) == rows * size and not self._is_sparse.any():
            return np.ascontiguousarray(self.values.reshape(rows, size).T)
        columns = np.zeros((size, rows))
        columns[self.indices(), np.repeat(np.arange(rows), self._lengths)] = self.values
        columns[:, self._is_null] = np.nan
        return columns


def _numbers_of(array: pa.Array) -> NDArray[np.float64]:
    return array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
