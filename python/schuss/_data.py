"""Whatever a user passes as X, as the engine's Data."""

import errno
import itertools
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from schuss import _frames, _native
from schuss._errors import Error, UsageError
from schuss._labels import NO_TARGETS, Targets, readable
from schuss._supervise import Errands


class Rows(NamedTuple):
    data: _native.Data
    length: int | None = None
    """Known for data in memory."""
    width: int | None = None
    """Known for arrays whose columns have no names."""
    is_file: bool = False
    targets: Targets = NO_TARGETS
    errands: Errands | None = None
    is_sparse: bool = False


def to_rows(
    x: Any,
    targets: Targets = NO_TARGETS,
    *,
    as_sparse: bool | None = None,
    targets_of: Callable[..., Targets] | None = None,
) -> Rows:
    """`as_sparse` is the form that a model needs. `targets_of` serves batches that are (X, y) or (X, y, weights)."""
    if isinstance(x, np.ndarray):
        return _from_array(x, targets, as_sparse)
    if _is_instance(x, "scipy.sparse", "sparray", "spmatrix"):
        return _from_array(x.toarray(), targets, False) if as_sparse is False else _from_sparse(x, targets)
    if _is_instance(x, "pandas", "DataFrame"):
        return _from_pandas(x, targets, as_sparse)
    if _is_table(x):
        return _from_table(x, targets)
    if isinstance(x, _PATH) or (isinstance(x, list | tuple) and x and all(isinstance(item, _PATH) for item in x)):
        return _from_paths([x] if isinstance(x, _PATH) else x, targets)
    if _is_instance(x, "polars", "LazyFrame"):
        x = x.collect_batches()
    if _is_instance(x, "pyarrow.dataset", "Dataset", "Scanner"):
        x = (x.scanner() if hasattr(x, "scanner") else x).to_reader()
    if hasattr(x, "__arrow_c_stream__") and getattr(type(x), "__name__", "") not in ("Series", "ChunkedArray"):
        return Rows(_native.Data.arrow(x.__arrow_c_stream__(), False, targets), targets=targets)
    if isinstance(x, Mapping):
        return _from_table(_frames.table_of(x.values(), [str(name) for name in x]), targets)
    first = x[0] if isinstance(x, list | tuple) and x else None
    if isinstance(first, Mapping):
        return to_rows({name: [row.get(name) for row in x] for name in dict.fromkeys(itertools.chain(*x))}, targets)
    if isinstance(x, Iterator) or _is_table(first) or _is_instance(first, "pandas", "DataFrame"):
        return _from_batches(iter(x), targets, as_sparse, targets_of)
    array = np.asarray(x)
    return _from_array(np.asarray(x, dtype=object) if array.dtype.kind == "U" else array, targets, as_sparse)


_PATH = (str, bytes, os.PathLike)


def _is_instance(x: object, module: str, *names: str) -> bool:
    """Without importing a library that the user has not."""
    library = sys.modules.get(module)
    return library is not None and isinstance(x, tuple(getattr(library, name) for name in names))


def _is_table(x: object) -> bool:
    return _is_instance(x, "polars", "DataFrame") or _is_instance(x, "pyarrow", "Table", "RecordBatch")


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise Error(
            f"X must have two dimensions, not the shape {shape}. "
            "Reshape your data with X.reshape(-1, 1) if it is one column, or X.reshape(1, -1) if it is one row"
        )
    if shape[1] == 0:
        raise Error(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")


def _from_array(x: NDArray[Any], targets: Targets, as_sparse: bool | None) -> Rows:
    if x.dtype.names and x.ndim == 1:
        return _from_table(_frames.table_of((x[name] for name in x.dtype.names), x.dtype.names), targets)
    _check_shape(x.shape)
    if x.dtype.kind not in "biufc":
        columns: Iterable[Any] = x.T
        if x.dtype.kind == "O":  # as text, a list or a dict would pass for a category
            for position, cell in enumerate(x[0] if len(x) else (), 1):
                _frames.plain_value(cell, f"c{position}")
        return _from_table(_frames.table_of(columns, [""] * x.shape[1]), targets)._replace(width=x.shape[1])
    x = readable(x.astype(np.float64).filled(np.nan) if _is_instance(x, "numpy.ma", "MaskedArray") else x)  # type: ignore[attr-defined]
    if as_sparse:
        from scipy.sparse import csr_array

        return _from_sparse(csr_array(x), targets)
    return Rows(_native.Data.dense(x, [], targets), len(x), x.shape[1], targets=targets)


def _from_sparse(x: Any, targets: Targets) -> Rows:
    _check_shape(x.shape)
    x = x.tocsr()
    starts, indices, values = (np.ascontiguousarray(readable(part)) for part in (x.indptr, x.indices, x.data))
    return Rows(
        _native.Data.sparse(starts, indices, values, targets), x.shape[0], x.shape[1], targets=targets, is_sparse=True
    )


def _from_pandas(frame: Any, targets: Targets, as_sparse: bool | None) -> Rows:
    _check_shape(frame.shape)
    if as_sparse:
        return _from_array(frame.to_numpy(dtype=np.float64), targets, True)
    names = _frames.names_of(frame)
    width = None if any(names) else len(names)
    # A frame that was made from one array still is that array. Otherwise its columns lie apart.
    sample = frame.iloc[:2].to_numpy()
    is_view = sample.dtype.kind in "iuf" and not sample.flags.owndata and not sample.flags.writeable
    if is_view and isinstance(frame.dtypes.iloc[0], np.dtype):  # a lone categorical gives a view of its numbers too
        data = _native.Data.dense(readable(frame.to_numpy()), [] if width else names, targets)
        return Rows(data, len(frame), width, targets=targets)
    return _from_table(_frames.pandas_table(frame, names), targets)._replace(width=width)


def _from_table(table: Any, targets: Targets) -> Rows:
    _check_shape(table.shape)
    return Rows(_native.Data.arrow(table.__arrow_c_stream__(), True, targets), len(table), targets=targets)


def _from_paths(paths: Iterable[Any], targets: Targets) -> Rows:
    if targets.labels is not None or targets.weights is not None:
        raise UsageError(
            "X is taken for the names of files, whose labels and weights are columns of their own: pass the name of "
            "the label as y. If X holds texts to learn from, give them a column, as in {'text': X}"
        )
    return Rows(_native.Data.paths([existing_path(path) for path in paths]), is_file=True)


def existing_path(path: Any) -> bytes:
    if path != "-" and not Path(os.fsdecode(path)).exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))
    return os.fsencode(path)


def _from_batches(
    batches: Iterator[Any], targets: Targets, as_sparse: bool | None, targets_of: Callable[..., Targets] | None
) -> Rows:
    if targets.labels is not None or targets.weights is not None:
        raise UsageError("batches bring their own labels and weights: name their columns, or make each batch (X, y)")

    def convert(batch: Any) -> Rows:
        if not isinstance(batch, tuple):
            return to_rows(batch, as_sparse=as_sparse)
        return to_rows(batch[0], targets_of(*batch[1:]) if targets_of else NO_TARGETS, as_sparse=as_sparse)

    converted = map(convert, batches)
    first = next(converted, None)
    if first is None:
        raise Error("X has no batches. An iterator can be read only once")
    datas = (rows.data for rows in itertools.chain([first], converted))
    errands = Errands()
    data = _native.Data.batches(lambda: errands.call(lambda: next(datas, None)))
    return first._replace(data=data, length=None, errands=errands)
