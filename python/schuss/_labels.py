"""Labels and weights on their way to the engine, and classes on their way back."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from schuss._errors import Error, warn


class Targets(NamedTuple):
    """As the extension reads them. Labels are numbers, or indices into `classes`."""

    labels: NDArray[Any] | None = None
    classes: Sequence[str] = ()
    name: str = "label"
    weights: NDArray[Any] | None = None
    dtype: np.dtype[Any] | None = None
    """What the classes are to come back as."""


NO_TARGETS = Targets()


def make_targets(y: object, sample_weight: object, *, are_classes: bool) -> Targets:
    weights = None if sample_weight is None else _weights_of(sample_weight)
    if y is None:
        return Targets(weights=weights)
    name = getattr(y, "name", None)
    name = name if isinstance(name, str) and name else "label"
    values, classes, dtype = _encode(y)
    if classes and not are_classes:
        try:
            values, classes = np.array(classes, dtype=np.float64)[values], []
        except ValueError as error:
            raise Error(f"y must hold numbers, or else needs a Classifier: {error}") from None
    if values.dtype.kind == "f":
        _check_floats(values, are_classes)
    if values.dtype.kind == "b" and are_classes:
        classes = ["False", "True"]
    return Targets(values, classes, name, weights, dtype)


def readable(values: NDArray[Any]) -> NDArray[Any]:
    """The same numbers in a type that the engine reads, which they usually have."""
    if values.dtype.kind == "c":
        raise Error("Complex data not supported")
    if values.dtype.char in "eg":
        return values.astype(np.float64)
    return values if values.dtype.isnative else values.astype(values.dtype.newbyteorder("="))


def _weights_of(sample_weight: object) -> NDArray[Any]:
    weights = np.asarray(sample_weight)
    if weights.ndim != 1:
        raise Error(f"sample_weight must have one dimension, not the shape {weights.shape}")
    weights = readable(weights if weights.dtype.kind in "biufc" else weights.astype(np.float64))
    if len(weights) > 0 and not weights.any():
        raise Error("every sample weight is zero")
    return weights


def _encode(y: Any) -> tuple[NDArray[Any], list[str], np.dtype[Any]]:
    """Numbers as they are, or codes and the words that they stand for."""
    is_foreign = hasattr(y, "__arrow_c_stream__") and not isinstance(getattr(y, "dtype", None), np.dtype)
    if is_foreign and not hasattr(y, "columns"):
        column, dtype = y, np.dtype(object)
    else:
        column = np.asarray(y)
        if column.ndim != 1:
            from sklearn.utils import column_or_1d

            column = column_or_1d(column, warn=True)
        if column.dtype.kind in "biufc":
            return readable(column), [], column.dtype
        dtype = column.dtype
    import pyarrow as pa

    try:
        array = (
            pa.chunked_array(column)
            if column is y and is_foreign
            else pa.chunked_array([pa.array(column, from_pandas=True)])
        )
    except pa.ArrowException as error:
        raise Error(f"Unknown label type: y must hold numbers alone or strings alone ({error})") from None
    if pa.types.is_dictionary(array.type):
        levels = pa.large_string() if pa.types.is_string_view(array.type.value_type) else array.type.value_type
        array = array.cast(pa.dictionary(array.type.index_type, levels)).cast(levels)
    if array.null_count > 0:
        raise Error(f"y contains NaN or another missing value, first at index {array.is_null().index(True)}")
    if pa.types.is_decimal(array.type):
        array = array.cast(pa.float64())
    if pa.types.is_integer(array.type) or pa.types.is_floating(array.type) or pa.types.is_boolean(array.type):
        numbers = array.to_numpy()
        return readable(numbers), [], numbers.dtype
    encoded = array.cast(pa.large_string()).combine_chunks().dictionary_encode()
    return encoded.indices.to_numpy(), encoded.dictionary.to_pylist(), dtype if dtype.kind in "UM" else np.dtype(object)


def _check_floats(values: NDArray[Any], are_classes: bool) -> None:
    if not np.isfinite(values).all():
        index = int(np.argmin(np.isfinite(values)))
        raise Error(f"y contains {'NaN' if np.isnan(values[index]) else 'infinity'}, first at index {index}")
    if are_classes and (values != np.trunc(values)).any():
        raise Error("Unknown label type: y is continuous. Amounts need a Regressor")


def warn_of_merged(given: Sequence[str], learned: Sequence[str]) -> None:
    """`predict` never gives the other spellings, so scikit-learn's metrics would count their rows as wrong."""
    if learned and set(learned) < set(given) and set(given) != {"False", "True"}:
        others = ", ".join(map(repr, sorted(set(given) - set(learned))[:5]))
        warn([f"y spells one class in several ways, and `predict` never gives {others}. Spell each class one way."])


def classes_from(names: Sequence[str], dtype: np.dtype[Any] | None) -> NDArray[Any]:
    """The classes that the engine spells like this. Without a type, as from a model file, the spelling decides."""
    kind = dtype.kind if dtype is not None else None
    if kind == "M":
        return np.array(names, dtype=dtype)
    if kind in (None, "b") and all(name.lower() in ("true", "false") for name in names):
        return np.array([name.lower() == "true" for name in names])
    if kind in (None, "b", "i", "u") and all(re.fullmatch(r"[+-]?(0|[1-9]\d*)", name) for name in names):
        whole = np.array([int(name) for name in names])
        return whole.astype(dtype) if kind in ("i", "u") and np.array_equal(whole.astype(dtype), whole) else whole
    if kind not in ("U", "O") and all(re.fullmatch(r"[+-]?(0|[1-9]\d*)(\.\d*)?(e[+-]?\d+)?", name) for name in names):
        return np.array(names, dtype=np.float64).astype(dtype if kind == "f" else np.float64)
    return np.array(names, dtype=str if kind == "U" else object)
