"""The commands as functions. Each takes files or anything else that `fit` takes, and the options as keywords."""

import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, Unpack

from schuss import _native
from schuss._data import existing_path, to_rows
from schuss._errors import warn
from schuss._estimators import Classifier, Regressor
from schuss._keywords import Keywords
from schuss._options import make_options
from schuss._results import Comparison, Leaderboard, LearningCurve
from schuss._supervise import supervise

T = TypeVar("T")


def run_command(
    command: Callable[[_native.Data, _native.Options, _native.Watch], T], data: Any, keywords: Mapping[str, Any]
) -> T:
    """Calls a command of the extension, with progress and Ctrl-C."""
    rows = to_rows(data)
    options = make_options({k: v for k, v in keywords.items() if k != "progress"}, for_arrays=not rows.is_file)
    return supervise(lambda watch: command(rows.data, options, watch), rows.errands, keywords.get("progress"))


def estimator_for(
    model: _native.Model, summary: _native.Summary | None = None, keywords: Mapping[str, Any] | None = None
) -> Classifier | Regressor:
    """A fitted estimator, whose parameters are those of the keywords that it takes."""
    kind = Classifier if model.describe()["classes"] else Regressor
    estimator = kind(**{keyword: value for keyword, value in (keywords or {}).items() if keyword in kind._defaults})
    estimator._adopt(model, summary)
    return estimator


def train(data: Any, **keywords: Unpack[Keywords]) -> Classifier | Regressor:
    """Makes the run of `schuss train`, in which the labels decide between classes and amounts."""
    return estimator_for(*run_command(_native.train, data, keywords), keywords)


def tune(data: Any, **keywords: Unpack[Keywords]) -> Classifier | Regressor:
    """Searches settings and models within `time`. The best comes back fitted, with the search as `leaderboard_`."""
    model, result = run_command(_native.tune, data, keywords)
    board = Leaderboard(result)
    estimator = estimator_for(model, result.summary(), {**keywords, **board.keywords})
    estimator.leaderboard_ = board
    return estimator


def load(path: str | os.PathLike[str]) -> Classifier | Regressor:
    """Reads a model file or a checkpoint."""
    return estimator_for(_native.Model.load(existing_path(path)))


def curve(data: Any, **keywords: Unpack[Keywords]) -> LearningCurve:
    """Learns from samples of growing size: would more rows help?"""
    result = LearningCurve(run_command(_native.curve, data, keywords))
    warn(result.warnings)
    return result


def compare(data: Any, **keywords: Unpack[Keywords]) -> Comparison:
    """Races stochastic, mini-batch and batch descent."""
    result = Comparison(run_command(_native.compare, data, keywords))
    warn(result.warnings)
    return result
