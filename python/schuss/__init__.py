"""Learns from data too large for memory, at the speed of reading it."""

from importlib import import_module
from typing import TYPE_CHECKING

from schuss import _native
from schuss._errors import DataWarning, Diverged, Error, UsageError

if TYPE_CHECKING:
    from schuss._commands import compare, curve, load, train, tune
    from schuss._estimators import Classifier, Regressor
    from schuss._results import Comparison, Leaderboard, LearningCurve, Result, Summary

__version__ = _native.version()
__all__ = [
    "Classifier",
    "Comparison",
    "DataWarning",
    "Diverged",
    "Error",
    "Leaderboard",
    "LearningCurve",
    "Regressor",
    "Result",
    "Summary",
    "UsageError",
    "compare",
    "curve",
    "load",
    "train",
    "tune",
]

# Importing scikit-learn takes a second, so each name is imported when it is first used.
_MODULES = {
    "_commands": ("compare", "curve", "load", "train", "tune"),
    "_estimators": ("Classifier", "Regressor"),
    "_results": ("Comparison", "Leaderboard", "LearningCurve", "Result", "Summary"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"schuss.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'schuss' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
