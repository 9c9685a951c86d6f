"""The Params that estimators and models share."""

from collections.abc import Callable
from typing import Any, Self

from pyspark.ml.param import Param, Params
from pyspark.ml.param.shared import HasLabelCol, HasPredictionCol, HasProbabilityCol, HasRawPredictionCol

from schuss._options import check_keywords


def _as_json(value: Any) -> Any:
    """Params are saved as JSON, which knows neither NumPy nor paths."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    return value.__fspath__() if hasattr(value, "__fspath__") else value


def new_param(name: str, doc: str) -> Param[Any]:
    return Param(Params._dummy(), name, doc, _as_json)


def _setter(name: str) -> Callable[[Any, str], Any]:
    return lambda self, value: self.setParams(**{name: value})


class SchussParams(HasLabelCol, HasPredictionCol):
    featuresCol = new_param(
        "featuresCol",
        "A column or a list of columns: plain ones, vectors or both. By default the vector 'features' if there is one, "
        "and otherwise all but the label and the weight.",
    )
    setFeaturesCol = _setter("featuresCol")
    setLabelCol = _setter("labelCol")
    setPredictionCol = _setter("predictionCol")

    def getFeaturesCol(self) -> str | list[str] | None:
        return self._given("featuresCol")

    def setParams(self, **keywords: Any) -> Self:
        """None clears a Param."""
        check_keywords(keywords, [param.name for param in self.params], type(self).__name__)
        for name, value in keywords.items():
            self.clear(self.getParam(name)) if value is None else self._set(**{name: value})
        return self

    def _given(self, name: str) -> Any:
        return self.getOrDefault(name) if self.isDefined(name) else None


class ClassParams(SchussParams, HasProbabilityCol, HasRawPredictionCol):
    setProbabilityCol = _setter("probabilityCol")
    setRawPredictionCol = _setter("rawPredictionCol")
