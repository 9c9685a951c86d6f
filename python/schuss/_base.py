"""What Classifier and Regressor share."""

import inspect
import os
import textwrap
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from schuss import _native
from schuss._data import Rows, to_rows
from schuss._errors import Error, UsageError, in_keywords, warn, warn_of_skipped
from schuss._keywords import Keywords
from schuss._labels import NO_TARGETS, Targets, make_targets
from schuss._options import OPTIONS, check_keywords, make_options
from schuss._results import Leaderboard, Result, Summary
from schuss._snapshot import Snapshot
from schuss._state import State
from schuss._supervise import supervise

if TYPE_CHECKING:
    from matplotlib.axes import Axes

T = TypeVar("T")

_ROWS_WITHOUT_WATCH = 50_000
"""So few take too little time to need Ctrl-C."""

_FOR_FILES = frozenset(keyword for keyword, option in OPTIONS.items() if option.group == "Reading") - {
    "skip_bad_rows",
    "date_order",
}
_FOR_WHOLE_RUNS = frozenset(
    keyword for keyword, option in OPTIONS.items() if option.group == "Files and resources" and keyword != "threads"
) | {"validate", "passes", "stream", "no_shuffle"}


def keywords_from_table(*left_out: str) -> Callable[[type[T]], type[T]]:
    """Gives an estimator a signature and a reference of its keywords, as scikit-learn and help() read them."""

    def decorate(cls: Any) -> Any:
        options = {key: option for key, option in OPTIONS.items() if option.is_for_training and key not in left_out}
        cls._defaults = {keyword: option.default for keyword, option in options.items()} | {"progress": None}
        parameters = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)]
        parameters += [
            inspect.Parameter(keyword, inspect.Parameter.KEYWORD_ONLY, default=default)
            for keyword, default in cls._defaults.items()
        ]
        cls.__init__.__signature__ = inspect.Signature(parameters)
        helps = {keyword: in_keywords(option.help) for keyword, option in options.items()}
        helps["progress"] = "Whether to show progress. By default a terminal or a notebook shows it."
        reference = "".join(f"{keyword}\n    {text}\n" for keyword, text in helps.items())
        cls.__doc__ = f"{cls.__doc__}\n\n" + textwrap.indent(f"Parameters\n----------\n{reference}", "    ")
        return cls

    return decorate


class Estimator(BaseEstimator):  # type: ignore[misc]
    _defaults: ClassVar[dict[str, bool | None]]
    _has_classes: ClassVar[bool]
    _state: State
    leaderboard_: Leaderboard  # only where `tune` made it

    label: str | int | None
    threads: int | None
    skip_bad_rows: bool
    progress: bool | None

    def __init__(self, **keywords: Unpack[Keywords]) -> None:
        check_keywords(keywords, self._defaults, type(self).__name__)
        for keyword, value in (self._defaults | keywords).items():
            setattr(self, keyword, value)

    def set_params(self, **params: Any) -> Self:
        """Learning row by row goes on from the model so far, under the new keywords."""
        before = self._keywords()
        super().set_params(**params)
        state = getattr(self, "_state", None)
        if state and state.learner and repr(self._keywords()) != repr(before):
            state.model, state.learner = state.current().model, None
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_state" in vars(self)

    # Learning

    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | str | None = None) -> Self:
        """Learns a new model, as `schuss train` does.

        X is an array, a sparse matrix, a data frame, an Arrow stream, an iterator of any of these, or paths.
        y and sample_weight hold a value for each row, or name a column of X.
        """
        rows, keywords = self._training_rows(X, y, sample_weight)
        options = make_options(self._for_task(keywords), for_arrays=not rows.is_file)
        model, summary = supervise(lambda watch: _native.train(rows.data, options, watch), rows.errands, self.progress)
        self._adopt(model, summary, rows)
        return self

    def _adopt(self, model: _native.Model, summary: _native.Summary | None = None, rows: Rows | None = None) -> None:
        description = model.describe()
        if bool(description["classes"]) != self._has_classes:
            raise UsageError(f"the model to go on from is no {type(self).__name__}")
        class_type, width = (rows.targets.dtype, rows.width) if rows else (None, None)
        if summary:
            warn(summary.warnings())
        self._state = State(model, description["label"], class_type, width, Summary(summary) if summary else None)

    def _partial_fit(self, X: Any, y: Any, sample_weight: ArrayLike | str | None, classes: list[str]) -> Self:
        state = vars(self).get("_state")
        rows, keywords = self._training_rows(X, y, sample_weight, state)
        if state:
            self._check_width(rows, state.width or (state.current().width if state.model else None))
        else:
            label = rows.targets.name if rows.targets.labels is not None else str(keywords.get("label"))
            state = State(None, label, rows.targets.dtype, rows.width)
        learner = state.learner or self._new_learner(state, keywords, classes, rows.is_file)
        if rows.length is not None and rows.length <= _ROWS_WITHOUT_WATCH:
            left_out = learner.learn(rows.data)
        else:
            left_out = supervise(lambda watch: learner.learn(watch.guard(rows.data)), rows.errands)
        if state.learner is None and state.model is None and learner.rows() == 0:
            raise Error("X has no rows to learn from")
        if state.is_sparse is None and not rows.is_file:
            state.is_sparse = rows.is_sparse
        state.learner, state.model, state.snapshot = learner, None, None
        self._state = state
        warn_of_skipped(left_out)
        return self

    def learn_one(self, x: Mapping[Any, Any], y: Any) -> None:
        """Learns from one row, a dict of column names and values. Columns that it lacks are missing."""
        state = getattr(self, "_state", None)
        if state is not None and state.learner is not None:
            state.learner.learn_row(x, state.label, y)
            state.snapshot = None
            return
        if not state:
            label = self.label or next(name for name in ("label", "y", "__label__") if name not in x)
            state = State(None, str(label), np.dtype(object) if isinstance(y, str) else np.asarray(y).dtype)
        learner = self._new_learner(state, self._keywords(), [], False)
        learner.learn_row(x, state.label, y)
        state.learner, state.model, state.snapshot = learner, None, None
        self._state = state

    def _new_learner(
        self, state: State, keywords: dict[str, Any], classes: list[str], is_file: bool
    ) -> _native.Learner:
        if state.model is None:
            return _native.Learner(make_options(self._for_task(keywords), for_arrays=not is_file), classes)
        # These have served the run that made the model, whose columns and kind are settled now.
        spent = _FOR_WHOLE_RUNS | {keyword for keyword, option in OPTIONS.items() if option.group == "Columns"}
        if keywords.get("method") in ("batch", "lbfgs"):
            spent |= {"method", "update", "rate", "decay"}
        kept = {keyword: value for keyword, value in keywords.items() if keyword not in spent}
        return _native.Learner(state.model, make_options(kept | {"classify": self._has_classes}))

    def _keywords(self) -> dict[str, Any]:
        given = ((keyword, getattr(self, keyword)) for keyword in self._defaults if keyword != "progress")
        return {keyword: value for keyword, value in given if value is not None and value is not False}

    def _for_task(self, keywords: dict[str, Any]) -> dict[str, Any]:
        """Adds what makes the label a class or an amount."""
        raise NotImplementedError

    def _training_rows(
        self, X: Any, y: Any, sample_weight: ArrayLike | str | None, state: State | None = None
    ) -> tuple[Rows, dict[str, Any]]:
        keywords = {} if state and state.learner else self._keywords()
        if isinstance(y, str):
            keywords["label"], y = y, None
        if isinstance(sample_weight, str):
            keywords["weight"], sample_weight = sample_weight, None
        as_sparse = state.is_sparse if state else None
        rows = to_rows(X, self._targets(y, sample_weight), as_sparse=as_sparse, targets_of=self._targets)
        if rows.targets.labels is not None:
            keywords.pop("label", None)  # left from a run on a table that had them
        elif "label" not in keywords and not state and not rows.is_file:
            raise UsageError(
                f"{type(self).__name__} requires y to be passed, but the target y is None. "
                "Pass the labels, or the name of their column"
            )
        return rows, keywords

    def _targets(self, y: Any = None, sample_weight: Any = None) -> Targets:
        return make_targets(y, sample_weight, are_classes=self._has_classes)

    # Predicting

    def _fitted(self) -> State:
        try:
            return self._state
        except AttributeError:
            raise NotFittedError(f"This {type(self).__name__} has learned nothing yet. Call fit first.") from None

    def _predict(self, X: Any, quantity: int) -> tuple[NDArray[Any], Snapshot]:
        state = self._fitted()
        snapshot = state.snapshot or state.current()
        if type(X) is np.ndarray and not snapshot.is_sparse and not self.skip_bad_rows:
            values = snapshot.predictor(self.threads).predict_matrix(X, len(snapshot.features), quantity)
            if values is not None:
                return values, snapshot
        rows = to_rows(X, as_sparse=snapshot.is_sparse)
        self._check_width(rows, snapshot.width)
        reading = self._reading_keywords(rows)
        if reading.keys() <= {"threads"}:
            predictor = snapshot.predictor(self.threads)
        else:
            predictor = _native.Predictor(snapshot.model, make_options(reading))
        if rows.length is not None:
            values, left_out = predictor.predict(rows.data, quantity, rows.length)
        else:
            values, left_out = supervise(lambda w: predictor.predict(w.guard(rows.data), quantity, 0), rows.errands)
        warn_of_skipped(left_out)
        return values, snapshot

    def _predict_one(self, x: Mapping[Any, Any], in_full: bool) -> Any:
        state = vars(self).get("_state")
        return state and (state.learner or state.current().row_predictor).predict_row(x, in_full)

    def _reading_keywords(self, rows: Rows) -> dict[str, Any]:
        keywords = ("threads", "skip_bad_rows", *(_FOR_FILES if rows.is_file else ()))
        return {keyword: value for keyword in keywords if (value := getattr(self, keyword, None))}

    def _check_width(self, rows: Rows, width: int | None) -> None:
        if rows.width and width and rows.width != width:
            raise Error(
                f"X has {rows.width} features, but {type(self).__name__} is expecting {width} features as input."
            )

    def evaluate(self, X: Any, y: Any = None) -> Result:
        """The metrics of `schuss eval`, beside the constant baseline. Without y, X has the label's column."""
        snapshot = self._fitted().current()
        targets = NO_TARGETS if y is None else self._targets(y)
        rows = to_rows(X, targets, as_sparse=snapshot.is_sparse, targets_of=self._targets)
        self._check_width(rows, snapshot.width)
        options = make_options(self._reading_keywords(rows))
        return Result(supervise(lambda watch: snapshot.model.evaluate(watch.guard(rows.data), options), rows.errands))

    # What it has learned

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a model file, which the command, the server and `schuss.load` read."""
        self._fitted().current().model.save(os.fsencode(path))

    def inspect(self) -> Result:
        """Settings, columns and weights by name, as `schuss inspect` gives them."""
        return Result(self._fitted().current().model.inspect())

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draws the cost as it fell, with Matplotlib."""
        return self.summary_.plot(ax)

    @property
    def summary_(self) -> Summary:
        """The account of the last `fit`, or of all learning row by row since."""
        summary = self._fitted().summary()
        if summary is None:
            raise AttributeError("a model that was loaded has no summary of its training")
        return summary

    @property
    def n_features_in_(self) -> int:
        state = self._fitted()
        width = state.width or state.current().width
        if width is None:
            raise AttributeError("a model of LIBSVM or VW data has no fixed number of features")
        return width

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        snapshot = self._fitted().current()
        if not snapshot.description["has_names"]:
            raise AttributeError("the columns of the training data had no names")
        return np.array([name for name, _ in snapshot.features], dtype=object)

    @property
    def coef_names_(self) -> NDArray[np.object_]:
        """What each coefficient belongs to: a column of numbers, or a level such as `colour=red`."""
        return self._fitted().current().coefficients.names

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        bundle: dict[str, str] = super()._repr_mimebundle_(**kwargs)
        return bundle | {"text/html": self._repr_html_()} if hasattr(self, "summary_") else bundle

    @property
    def _repr_html_(self) -> Callable[[], str]:
        shown: Callable[[], str] = self.summary_._repr_html_ if hasattr(self, "summary_") else super()._repr_html_
        return shown
