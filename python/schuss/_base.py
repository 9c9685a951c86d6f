"""How Classifier and Regressor learn and predict."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags

from schuss import _native
from schuss._data import Rows, to_rows
from schuss._errors import Error, UsageError, warn
from schuss._fitted import ModelHolder
from schuss._keywords import Keywords
from schuss._labels import NO_TARGETS, Targets, make_targets, warn_of_merged
from schuss._options import check_keywords, is_given, make_options
from schuss._parameters import FOR_ANY_ROWS, FOR_FILES, for_task, to_go_on_with
from schuss._results import Result, Summary
from schuss._snapshot import Snapshot
from schuss._state import State
from schuss._supervise import supervise

_ROWS_WITHOUT_WATCH = 50_000
"""So few take too little time to need Ctrl-C."""


class Estimator(ModelHolder):
    _defaults: ClassVar[dict[str, bool | None]]
    _has_classes: ClassVar[bool]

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

    # Learning

    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | str | None = None) -> Self:
        """Learns a new model, as `schuss train` does.

        X is an array, a sparse matrix, a data frame, an Arrow stream, an iterator of any of these, or paths.
        y and sample_weight hold a value for each row, or name a column of X.
        """
        rows, keywords = self._training_rows(X, y, sample_weight)
        options = make_options(for_task(keywords, self._has_classes), for_arrays=not rows.is_file)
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
        if rows:
            warn_of_merged(rows.targets.classes, description["classes"])
        if hasattr(self, "leaderboard_"):
            del self.leaderboard_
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
        warn(left_out.warnings())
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
            return _native.Learner(make_options(for_task(keywords, self._has_classes), for_arrays=not is_file), classes)
        return _native.Learner(state.model, make_options(to_go_on_with(keywords, self._has_classes)))

    def _keywords(self) -> dict[str, Any]:
        given = ((keyword, getattr(self, keyword)) for keyword in self._defaults if keyword != "progress")
        return {keyword: value for keyword, value in given if is_given(keyword, value)}

    def _training_rows(
        self, X: Any, y: Any, sample_weight: ArrayLike | str | None, state: State | None = None
    ) -> tuple[Rows, dict[str, Any]]:
        keywords = {} if state and state.learner else self._keywords()
        if isinstance(y, str):
            if state:
                state.check_label(y)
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
        warn(left_out.warnings())
        return values, snapshot

    def _predict_one(self, x: Mapping[Any, Any], in_full: bool) -> Any:
        state = vars(self).get("_state")
        return state and (state.learner or state.current().row_predictor(self.skip_bad_rows)).predict_row(x, in_full)

    def _reading_keywords(self, rows: Rows) -> dict[str, Any]:
        keywords = (*FOR_ANY_ROWS, *(FOR_FILES if rows.is_file else ()))
        return {keyword: value for keyword in keywords if (value := getattr(self, keyword, None))}

    def _check_width(self, rows: Rows, width: int | None) -> None:
        if rows.width and width and rows.width != width:
            raise Error(
                f"X has {rows.width} features, but {type(self).__name__} is expecting {width} features as input."
            )

    def evaluate(self, X: Any, y: Any = None) -> Result:
        """The metrics of `schuss eval`, beside the constant baseline. Without labels in y, X has their column."""
        snapshot = self._fitted().current()
        if isinstance(y, str):
            self._state.check_label(y)
        targets = NO_TARGETS if y is None or isinstance(y, str) else self._targets(y)
        rows = to_rows(X, targets, as_sparse=snapshot.is_sparse, targets_of=self._targets)
        self._check_width(rows, snapshot.width)
        options = make_options(self._reading_keywords(rows))
        evaluation = supervise(lambda watch: snapshot.model.evaluate(watch.guard(rows.data), options), rows.errands)
        warn(evaluation.left_out.warnings())
        return Result(evaluation)
