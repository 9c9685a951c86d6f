"""What an estimator tells of the model that it holds."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from schuss._results import Leaderboard, Result, Summary
from schuss._state import State

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ModelHolder(BaseEstimator):  # type: ignore[misc]
    _state: State
    leaderboard_: Leaderboard  # only where `tune` made it

    def __sklearn_is_fitted__(self) -> bool:
        return "_state" in vars(self)

    def _fitted(self) -> State:
        try:
            return self._state
        except AttributeError:
            raise NotFittedError(f"This {type(self).__name__} has learned nothing yet. Call fit first.") from None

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
