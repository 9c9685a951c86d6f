"""Generated tasks whose convergence is known, for the tests of traces, diagnoses, studies and reports."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Task:
    """Independent standard normal features, rounded so that the file holds them exactly."""

    x: Array
    y: Array

    def write(self, path: Path) -> list[object]:
        """Returns the arguments that name the file and its label."""
        header = ",".join([*(f"x{j}" for j in range(self.x.shape[1])), "y"])
        np.savetxt(path, np.column_stack([self.x, self.y]), fmt="%.8g", delimiter=",", header=header, comments="")
        return [path, "--label", "y"]


def _scores(random: np.random.Generator, rows: int, features: int, signal: float) -> tuple[Array, Array]:
    x = random.standard_normal((rows, features)).round(2)
    weights = random.standard_normal(features)
    return x, x @ weights * signal / np.linalg.norm(weights)


def amounts(seed: int, rows: int, features: int = 8, signal: float = 2) -> Task:
    """The noise has variance 1, so the least possible half squared error is 0.5."""
    random = np.random.default_rng(seed)
    x, scores = _scores(random, rows, features, signal)
    return Task(x, (scores + random.standard_normal(rows)).round(3))


def classes(seed: int, rows: int, features: int = 8, signal: float = 2) -> Task:
    random = np.random.default_rng(seed)
    x, scores = _scores(random, rows, features, signal)
    return Task(x, (scores + random.logistic(size=rows) > 0).astype(float))


def read_trace(path: Path) -> NDArray[np.void]:
    return np.atleast_1d(np.genfromtxt(path, delimiter=",", names=True))
