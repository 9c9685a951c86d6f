"""LIBLINEAR's logistic regression, and the objective that it minimises."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.datasets import load_svmlight_file

from bench import process
from bench.schuss import Coefficients

PROGRAM = "liblinear-train"


@dataclass(frozen=True)
class Liblinear:
    scratch: Path

    def train(self, data: Path) -> float:
        """Returns the seconds taken."""
        process.require(PROGRAM, "install Debian's package liblinear-tools")
        return process.seconds([PROGRAM, "-s", 0, "-c", 1, "-B", 1, "-q", data, self._model])

    def coefficients(self) -> Coefficients:
        header, _, body = self._model.read_text().partition("\nw\n")
        # The weights favour the class that the header lists first.
        sign = 1 if "\nlabel 1 " in header else -1
        *weights, intercept = (sign * float(word) for word in body.split())
        return Coefficients(intercept, {str(index): weight for index, weight in enumerate(weights, start=1)})

    @property
    def _model(self) -> Path:
        return self.scratch / "model.liblinear"


class Objective:
    """(|w|^2 + b^2) / 2 + sum of log(1 + exp(-y (w.x + b))), which is LIBLINEAR's at C = 1 with a bias of 1."""

    def __init__(self, data: Path) -> None:
        # Read as if from 0, so that a column's number is its LIBSVM index.
        self._features, self._labels = load_svmlight_file(str(data), zero_based=True)

    def __call__(self, model: Coefficients) -> float:
        weights = np.array([model.weights.get(str(index), 0.0) for index in range(self._features.shape[1])])
        margins = self._labels * (self._features @ weights + model.intercept)
        return float((np.sum(weights**2) + model.intercept**2) / 2 + np.sum(np.logaddexp(0, -margins)))
