"""A model at one moment, and what Python derives from it."""

import json
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from schuss import _native
from schuss._labels import classes_from
from schuss._options import make_options


class Coefficients(NamedTuple):
    names: NDArray[np.object_]
    weights: NDArray[np.float64]
    """A row for each output."""
    intercept: NDArray[np.float64]


class Snapshot:
    def __init__(self, model: _native.Model, class_type: np.dtype[Any] | None, width: int | None) -> None:
        self.model = model
        self.description = description = model.describe()
        self.is_sparse: bool = description["format"] != "csv"
        self.features = [column for column in description["columns"] if column[1] not in ("label", "weight")]
        self.width = width if self.is_sparse else len(self.features)
        self.classes = classes_from(description["classes"], class_type)
        """In the engine's order."""
        order = np.argsort(self.classes, kind="stable")
        self.order = None if np.array_equal(order, np.arange(len(order))) else order
        """From the engine's order to scikit-learn's, where they differ."""
        self._predictors: dict[int | None, _native.Predictor] = {}
        self._row_predictors: dict[bool, _native.RowPredictor] = {}

    def predictor(self, threads: int | None) -> _native.Predictor:
        if threads not in self._predictors:
            self._predictors[threads] = _native.Predictor(self.model, make_options({"threads": threads}))
        return self._predictors[threads]

    def row_predictor(self, skips_bad_rows: bool) -> _native.RowPredictor:
        if skips_bad_rows not in self._row_predictors:
            options = make_options({"skip_bad_rows": skips_bad_rows})
            self._row_predictors[skips_bad_rows] = _native.RowPredictor(self.model, options)
        return self._row_predictors[skips_bad_rows]

    def sorted_scores(self, scores: NDArray[Any]) -> NDArray[Any]:
        """Scores, or weights, with the outputs last. Two classes have one: that of the second against the first."""
        if self.description["loss"] != "softmax":
            return scores if self.order is None else -scores
        scores = scores if self.order is None else scores[..., self.order]
        return scores[..., 1] - scores[..., 0] if len(self.classes) == 2 else scores

    @cached_property
    def coefficients(self) -> Coefficients:
        inspection = json.loads(self.model.inspect().json())
        if self.description["model"] != "linear" or inspection.get("curves"):
            raise AttributeError("only a linear model without knots has coefficients. inspect() describes any model")

        def outputs(value: float | dict[str, float]) -> NDArray[np.float64]:
            return np.array(list(value.values()) if isinstance(value, dict) else value)

        intercept = outputs(inspection["intercept"])
        weights = {name: outputs(value) for name, value in inspection["weights"].items()}
        names = self._plain_names(weights, intercept)
        table = np.zeros((len(names), *intercept.shape))
        for row, name in enumerate(names):
            if name in weights:
                table[row] = weights[name]
        return Coefficients(
            np.array(names, dtype=object),
            np.atleast_2d(self.sorted_scores(table).T),
            np.atleast_1d(self.sorted_scores(intercept)),
        )

    def _plain_names(self, weights: dict[str, NDArray[np.float64]], intercept: NDArray[np.float64]) -> list[str]:
        """One name for each column where one weight can stand for each, and otherwise one for each weight."""
        if self.is_sparse:
            if not all(name.isdigit() for name in weights):
                return sorted(weights)
            return [str(index) for index in range(self.width or max(map(int, weights), default=-1) + 1)]
        levels: dict[str, list[str]] = {name: [] for name, _ in self.features}
        others: list[str] = []
        for name in sorted(weights):
            column = next((name[:i] for i, c in enumerate(name + "=") if c in "=:." and name[:i] in levels), None)
            column = name if name in levels else column
            (levels[column] if column is not None else others).append(name)
        names: list[str] = []
        for column, kind in self.features:
            found = {name.lower().removeprefix(column.lower()): name for name in levels[column]}
            if kind == "category" and found.keys() <= {"=true", "=false"}:  # which then counts as 1 and 0
                zero = weights.get(found.get("=false", ""), 0.0)
                intercept += zero
                weights[column] = weights.get(found.get("=true", ""), np.zeros_like(intercept)) - zero
                kind = "number"
            names += [column] if kind in ("number", "ignored") else levels[column]
        return names + others
