"""Estimators for Spark ML. docs/clusters.md describes them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from schuss.spark._estimators import Classifier, Regressor
    from schuss.spark._models import ClassifierModel, RegressorModel, load

__all__ = ["Classifier", "ClassifierModel", "Regressor", "RegressorModel", "load"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Executors import this package too, and should not wait for pyspark.ml.
        if name not in __all__:
            raise AttributeError(f"module 'schuss.spark' has no attribute {name!r}")
        module = "_estimators" if name in ("Classifier", "Regressor") else "_models"
        return getattr(import_module(f"schuss.spark.{module}"), name)

    def __dir__() -> list[str]:
        return __all__
