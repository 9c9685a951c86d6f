"""Choosing the columns of a DataFrame."""

from collections.abc import Iterable

from pyspark.ml.linalg import VectorUDT
from pyspark.sql import Column, DataFrame, functions
from pyspark.sql.types import ArrayType, NumericType

from schuss._errors import UsageError


def is_vector(frame: DataFrame, name: str) -> bool:
    kind = frame.schema[name].dataType
    return isinstance(kind, VectorUDT) or (isinstance(kind, ArrayType) and isinstance(kind.elementType, NumericType))


def check_names(frame: DataFrame, names: Iterable[str], role: str) -> None:
    for name in names:
        if (count := frame.columns.count(name)) != 1:
            problem = "no column" if count == 0 else "several columns called"
            raise UsageError(f"{role}: the DataFrame has {problem} {name!r}. Its columns are {frame.columns[:30]}")


def column_named(name: str) -> Column:
    """A dot in the name is no path."""
    return functions.col("`" + name.replace("`", "``") + "`")


def for_arrow(frame: DataFrame, name: str) -> Column:
    is_wrapped = isinstance(frame.schema[name].dataType, VectorUDT)
    return (functions.unwrap_udt(column_named(name)) if is_wrapped else column_named(name)).alias(name)
