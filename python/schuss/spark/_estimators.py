"""The estimators."""

from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeVar

import pyarrow as pa
from pyspark.ml import Estimator
from pyspark.ml.param.shared import HasWeightCol
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame

from schuss._errors import Error, UsageError, warn
from schuss._parameters import FOR_FILES, NOT_FOR_AMOUNTS, NOT_FOR_CLASSES, for_task, helps_for_training
from schuss._results import Summary
from schuss.spark import _cluster
from schuss.spark._columns import Columns, Vectors
from schuss.spark._frames import check_names, column_named, for_arrow, is_vector
from schuss.spark._models import ClassifierModel, RegressorModel, SchussModel
from schuss.spark._params import ClassParams, SchussParams, new_param

T = TypeVar("T")

_HEAD_ROWS = 4096
_HEAD_CELLS = 1 << 19
_LARGEST_DENSE_VECTOR = 1024
_NOT_FOR_SPARK = ("label", "weight", "stream", "follow", "predictions", *FOR_FILES)


def _params_from_table(*left_out: str) -> Callable[[type[T]], type[T]]:
    def decorate(cls: Any) -> Any:
        helps = helps_for_training(*_NOT_FOR_SPARK, *left_out)
        helps["progress"] = "Whether to show progress on the driver."
        for keyword, text in helps.items():
            setattr(cls, keyword, new_param(keyword, text))
        cls._keywords = tuple(helps)
        cls.__module__ = "schuss.spark"  # under which saved pipelines know it
        return cls

    return decorate


class SchussEstimator(Estimator[Any], SchussParams, HasWeightCol, DefaultParamsReadable[Any], DefaultParamsWritable):
    _keywords: ClassVar[tuple[str, ...]]
    _model_type: ClassVar[type[SchussModel]]

    def __init__(self, **keywords: Any) -> None:
        super().__init__()
        self.setParams(**keywords)

    def setWeightCol(self, value: str) -> Self:
        return self.setParams(weightCol=value)

    def _fit(self, dataset: DataFrame) -> SchussModel:
        if not hasattr(dataset.sparkSession, "sparkContext"):
            raise UsageError("schuss.spark caches RDDs, which a session of Spark Connect does not have")
        keywords = {keyword: value for keyword in self._keywords if (value := self._given(keyword)) is not None}
        label, weight = self.getLabelCol(), self._given("weightCol") or None
        targets = [label, weight] if weight else [label]
        check_names(dataset, targets, "labelCol or weightCol" if weight else "labelCol")
        features = self._features(dataset, targets, keywords.pop("ignore", []))
        vectors = [name for name in features if is_vector(dataset, name)]
        used = {*features, *targets}
        rows = dataset.select([for_arrow(dataset, name) for name in dataset.columns if name in used])

        head_rows = min(_HEAD_ROWS, max(64, _HEAD_CELLS // (len(features) + _LARGEST_DENSE_VECTOR * len(vectors))))
        head = rows.limit(head_rows).toArrow().combine_chunks()
        if head.num_rows == 0:
            raise Error("the DataFrame has no rows")
        columns = self._columns(head.to_batches()[0], features, vectors, label, weight)
        if columns.sparse is None:
            keywords |= {"label": label, "weight": weight}
        elif dataset.schema[label].nullable:
            rows = rows.where(column_named(label).isNotNull())
            head = rows.limit(head_rows).toArrow().combine_chunks() if head[label].null_count else head
            if head.num_rows == 0:
                raise Error("the DataFrame has no rows with a label")
        first_rows = columns.data_in(head.to_batches()[0])

        keywords = for_task(keywords, self._model_type is ClassifierModel)
        native, summary = _cluster.train(rows, columns, first_rows, len(head) == head_rows, keywords)
        warn(summary.warnings())
        model = self._model_type(native, dataset.schema[label].dataType.typeName(), Summary(summary))
        self._copyValues(model)
        return model.setParams(featuresCol=columns.sparse or self._given("featuresCol"))._resetUid(self.uid)

    def _features(self, frame: DataFrame, targets: list[str], ignored: str | list[str]) -> list[str]:
        given = self._given("featuresCol")
        if given is None and "features" in frame.columns and is_vector(frame, "features"):
            given = "features"
        names = [name for name in frame.columns if name not in targets] if given is None else given
        names = [names] if isinstance(names, str) else list(names)
        if isinstance(ignored, str):
            ignored = [ignored] if ignored in frame.columns else ignored.split(",")
        check_names(frame, ignored, "ignore")
        names = [name for name in dict.fromkeys(names) if name not in ignored]
        check_names(frame, names, "featuresCol")
        if not names or set(names) & set(targets):
            raise UsageError("featuresCol needs at least one column, and neither the label nor the weight")
        return names

    def _columns(
        self, head: pa.RecordBatch, features: list[str], vectors: list[str], label: str, weight: str | None
    ) -> Columns:
        sizes = {}
        for name in vectors:
            found = Vectors(head.column(name))
            if len(found.sizes) == 0:
                raise Error(f"the first rows have no vector in {name!r}, so its size is unknown. Drop its nulls")
            sizes[name] = int(found.sizes[0])
            if sizes[name] <= _LARGEST_DENSE_VECTOR or 4 * len(found.values) > found.sizes.sum():
                continue
            if len(features) > 1:
                raise UsageError(
                    f"{name!r} has long sparse vectors, which must be the only features. Join the columns with a "
                    "VectorAssembler, or give schuss the text or categories that they were made from"
                )
            return Columns(sparse=name, label=label, weight=weight, has_classes=self._model_type is ClassifierModel)
        return Columns(dense=sizes)


@_params_from_table(*NOT_FOR_CLASSES)
class Classifier(SchussEstimator, ClassParams):
    """Learns classes from a DataFrame. Its Params are Spark's for columns, and the options of `schuss train`."""

    _model_type = ClassifierModel


@_params_from_table(*NOT_FOR_AMOUNTS)
class Regressor(SchussEstimator):
    """Learns amounts from a DataFrame. Its Params are Spark's for columns, and the options of `schuss train`."""

    _model_type = RegressorModel
