"""Fitted models, as transformers."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa
from pyspark import Broadcast
from pyspark.ml import Model
from pyspark.ml.functions import array_to_vector
from pyspark.ml.util import DefaultParamsReader, DefaultParamsWriter, MLReadable, MLReader, MLWritable, MLWriter
from pyspark.sql import Column, DataFrame, functions

from schuss import _native
from schuss._data import existing_path
from schuss._errors import UsageError
from schuss._labels import classes_from
from schuss._results import Summary
from schuss.spark import _scoring
from schuss.spark._columns import Columns
from schuss.spark._frames import check_names, for_arrow, is_vector
from schuss.spark._params import ClassParams, SchussParams, new_param

if TYPE_CHECKING:
    import schuss

_ELEMENT = re.compile(r"(.*)\[\d+\]", re.DOTALL)
_BYTES_IN_A_ROW = 1 << 24


class SchussModel(Model, SchussParams, MLReadable[Any], MLWritable):
    skip_bad_rows = new_param("skip_bad_rows", "Give null for a row that cannot be read, instead of failing.")

    def __init__(self, model: _native.Model, label_type: str | None = None, summary: Summary | None = None) -> None:
        super().__init__()
        self._model = model
        self._description = model.describe()
        self._label_type = label_type
        self._summary = summary
        self._sent: tuple[object, Broadcast[_native.Model]] | None = None

    @property
    def hasSummary(self) -> bool:
        return self._summary is not None

    @property
    def summary(self) -> Summary:
        """The account of the fit."""
        if self._summary is None:
            raise AttributeError("a model that was loaded has no summary of its training")
        return self._summary

    def to_local(self) -> "schuss.Classifier | schuss.Regressor":
        """The same model without Spark. Its `save` writes an ordinary model file."""
        from schuss._commands import estimator_for

        return estimator_for(self._model)

    def write(self) -> MLWriter:
        return _Writer(self)

    @classmethod
    def read(cls) -> MLReader[Self]:
        return _Reader(cls)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        outputs = {name: column for name, column in self._outputs(dataset) if name}
        if taken := outputs.keys() & dataset.columns:
            raise UsageError(
                f"the DataFrame already has a column {min(taken)!r}. Drop it, or name the output otherwise"
            )
        return dataset.withColumns(outputs)

    def _outputs(self, frame: DataFrame) -> list[tuple[str, Column]]:
        raise NotImplementedError

    def _predicted(self, frame: DataFrame, quantity: int, result_type: str) -> Column:
        context = frame.sparkSession.sparkContext
        if self._sent is None or self._sent[0] is not context:
            self._sent = context, context.broadcast(self._model)
        inputs, columns = self._inputs(frame)
        arguments = self._sent[1], columns, quantity, bool(self._given("skip_bad_rows"))

        def predict(structs: Iterator[pa.Array]) -> Iterator[pa.Array]:
            return _scoring.predict(*arguments, structs)

        return functions.arrow_udf(predict, result_type)(functions.struct(inputs))

    def _inputs(self, frame: DataFrame) -> tuple[list[Column], Columns]:
        """The frame's columns that hold the model's features."""
        given = self._given("featuresCol") or "features"
        vector = given if isinstance(given, str) else given[0]
        if self._description["format"] != "csv":
            check_names(frame, [vector], "featuresCol")
            if not is_vector(frame, vector):
                raise UsageError(f"the model's features are sparse, so {vector!r} must hold vectors")
            return [for_arrow(frame, vector)], Columns(sparse=vector)

        features = [(name, kind) for name, kind in self._description["columns"] if kind not in ("label", "weight")]
        if not self._description["has_names"] and vector in frame.columns and is_vector(frame, vector):
            return [for_arrow(frame, vector)], Columns(dense={vector: len(features)}, has_names=False)
        names, sizes = [], Counter[str]()
        for name, kind in features:
            if name not in frame.columns and (element := _ELEMENT.fullmatch(name)):
                sizes[element[1]] += 1
            elif kind != "ignored" or name in frame.columns:
                names.append(name)
        # A model of one vector takes it under any name.
        sources = {
            name: vector if len(sizes) == 1 and not names and self.isSet("featuresCol") else name for name in sizes
        }
        check_names(frame, [*names, *sources.values()], "the model's features")
        inputs = [for_arrow(frame, name) for name in names]
        return inputs + [for_arrow(frame, source).alias(name) for name, source in sources.items()], Columns(dict(sizes))


class ClassifierModel(SchussModel, ClassParams):
    """Adds the likeliest class, and vectors of probabilities and of raw scores in the order of `classes`."""

    __module__ = "schuss.spark"

    @property
    def classes(self) -> list[Any]:
        """Numbers are floats, as Spark's evaluators need them."""
        names = self._description["classes"]
        classes = classes_from(names, np.dtype(object) if self._label_type in ("string", "date") else None)
        return (classes.astype(float) if classes.dtype.kind in "iu" else classes).tolist()

    def _outputs(self, frame: DataFrame) -> list[tuple[str, Column]]:
        def vectors(quantity: int) -> Column:
            lists = self._predicted(frame, quantity, "array<double>")
            return functions.when(lists.isNotNull(), array_to_vector(lists))

        index = self._predicted(frame, _native.PREDICTION, "long").cast("int")
        return [
            (self.getRawPredictionCol(), vectors(_native.SCORES)),
            (self.getProbabilityCol(), vectors(_native.PROBABILITIES)),
            (self.getPredictionCol(), functions.get(functions.lit(self.classes), index)),
        ]


class RegressorModel(SchussModel):
    """Adds the predicted amount."""

    __module__ = "schuss.spark"

    def _outputs(self, frame: DataFrame) -> list[tuple[str, Column]]:
        return [(self.getPredictionCol(), self._predicted(frame, _native.PREDICTION, "double"))]


def load(path: str | os.PathLike[str]) -> ClassifierModel | RegressorModel:
    """Reads an ordinary model file on the driver."""
    model = _native.Model.load(existing_path(path))
    description = model.describe()
    transformer = ClassifierModel(model) if description["classes"] else RegressorModel(model)
    return transformer.setParams(labelCol=description["label"])


class _Writer(MLWriter):
    """The model file goes through Spark, and so to any file system that Spark can write to."""

    def __init__(self, model: SchussModel) -> None:
        super().__init__()
        self._transformer = model

    def saveImpl(self, path: str) -> None:
        extra = {"labelType": self._transformer._label_type}
        DefaultParamsWriter.saveMetadata(self._transformer, path, self.sparkSession, extra)
        content = self._transformer._model.__getstate__()
        starts = range(0, len(content), _BYTES_IN_A_ROW)
        parts = pa.table({"start": starts, "bytes": [content[start : start + _BYTES_IN_A_ROW] for start in starts]})
        self.sparkSession.createDataFrame(parts).coalesce(1).write.parquet(f"{path}/data")


class _Reader(MLReader[Any]):
    def __init__(self, model_type: type[SchussModel]) -> None:
        super().__init__()
        self._type = model_type

    def load(self, path: str) -> SchussModel:
        metadata = DefaultParamsReader.loadMetadata(path, self.sparkSession)
        if metadata["class"] != f"schuss.spark.{self._type.__name__}":
            raise UsageError(f"{path} holds a {metadata['class']}, not a {self._type.__name__}")
        parts = sorted(self.sparkSession.read.parquet(f"{path}/data").collect())
        native = _native.Model.__new__(_native.Model)
        native.__setstate__(b"".join(part for _, part in parts))
        model = self._type(native, metadata["labelType"])._resetUid(metadata["uid"])
        DefaultParamsReader.getAndSetParams(model, metadata)
        return model
