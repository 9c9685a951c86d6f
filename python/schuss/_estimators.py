"""The estimators of scikit-learn's interface."""

from collections.abc import Mapping
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin

from schuss import _native
from schuss._base import Estimator
from schuss._data import to_rows
from schuss._errors import Error
from schuss._keywords import Keywords
from schuss._parameters import NOT_FOR_AMOUNTS, NOT_FOR_CLASSES, keywords_from_table


@keywords_from_table(*NOT_FOR_CLASSES)
class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Learns classes. What is left unset, schuss chooses."""

    _has_classes = True

    def __init__(self, **keywords: Unpack[Keywords]) -> None:
        Estimator.__init__(self, **keywords)

    def partial_fit(
        self, X: Any, y: Any = None, classes: ArrayLike | None = None, sample_weight: ArrayLike | str | None = None
    ) -> Self:
        """Learns from each row once, in order. The model does not depend on how the rows are cut into calls.

        `classes` is never needed: a class is added when it first comes.
        """
        known = [] if classes is None else np.asarray(classes).tolist()
        names = [str(name).removesuffix(".0") if isinstance(name, float) else str(name) for name in known]
        return self._partial_fit(X, y, sample_weight, names)

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row. A row that `skip_bad_rows` leaves out gets None."""
        if (only := self._fitted().only_class()) is not None:
            return np.asarray(only.repeat(self._length_of(X)))
        indices, snapshot = self._predict(X, _native.PREDICTION)
        classes = snapshot.classes
        if self.skip_bad_rows and (indices < 0).any():
            classes = np.array([*classes.tolist(), None], dtype=object)
        predicted: NDArray[Any] = classes.take(indices)
        return predicted

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """A column for each of `classes_`."""
        if self._fitted().only_class() is not None:
            return np.ones((self._length_of(X), 1))
        probabilities, snapshot = self._predict(X, _native.PROBABILITIES)
        return probabilities if snapshot.order is None else probabilities[:, snapshot.order]

    def _length_of(self, X: Any) -> int:
        length = to_rows(X).length
        if length is None:
            raise Error("there is no model yet for files and batches: every row so far has the same class")
        return length

    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """A score for each of `classes_`, or of two classes one score that is positive for the second."""
        scores, snapshot = self._predict(X, _native.SCORES)
        return snapshot.sorted_scores(scores)

    def predict_one(self, x: Mapping[Any, Any]) -> Any:
        """The likeliest class of one row, or None before anything is learned."""
        name = self._predict_one(x, False)
        return None if name is None else self._state.class_named(name)

    def predict_proba_one(self, x: Mapping[Any, Any]) -> dict[Any, float]:
        """The probability of each class so far."""
        return {self._state.class_named(name): p for name, p in (self._predict_one(x, True) or {}).items()}

    @property
    def classes_(self) -> NDArray[Any]:
        only = self._fitted().only_class()
        return np.sort(self._state.current().classes) if only is None else only

    @property
    def coef_(self) -> NDArray[np.float64]:
        """In the units of X: a row for each class, or one for two classes, and a column for each of `coef_names_`."""
        return self._fitted().current().coefficients.weights

    @property
    def intercept_(self) -> NDArray[np.float64]:
        return self._fitted().current().coefficients.intercept


@keywords_from_table(*NOT_FOR_AMOUNTS)
class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    """Learns amounts. What is left unset, schuss chooses."""

    _has_classes = False

    def __init__(self, **keywords: Unpack[Keywords]) -> None:
        Estimator.__init__(self, **keywords)

    def partial_fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | str | None = None) -> Self:
        """Learns from each row once, in order. The model does not depend on how the rows are cut into calls."""
        return self._partial_fit(X, y, sample_weight, [])

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The amount for each row. A row that `skip_bad_rows` leaves out gets NaN."""
        return self._predict(X, _native.PREDICTION)[0]

    def predict_one(self, x: Mapping[Any, Any]) -> float:
        """The amount for one row. Before anything is learned it is 0, as in River."""
        return self._predict_one(x, False) or 0.0

    @property
    def coef_(self) -> NDArray[np.float64]:
        """In the units of X and y: one for each of `coef_names_`."""
        return self._fitted().current().coefficients.weights[0]  # type: ignore[no-any-return]

    @property
    def intercept_(self) -> float:
        return float(self._fitted().current().coefficients.intercept[0])
