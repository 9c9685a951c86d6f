"""Vowpal Wabbit, timed in this process so that starting Python does not count against it."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from vowpalwabbit import Workspace

from bench.losses import Vector
from bench.process import Argument, BenchError, words
from bench.workloads import TEST_ROWS, Workload


@dataclass(frozen=True)
class Vw:
    """The methods other than `train` use the model that was trained last."""

    scratch: Path
    workload: Workload

    def train(self, data: Path, *options: Argument) -> float:
        """Returns the seconds that one pass takes."""
        settings: list[Argument] = ["--loss_function", self.workload.loss, "-b", self.workload.vw_bits]
        if self.workload.classes > 2:
            settings += ["--oaa", self.workload.classes, "--probabilities"]
        return _run(self.workload.rows, "-d", data, *settings, *options, "-f", self._model)

    def write_cache(self, data: Path) -> None:
        self.train(data, "--cache_file", self._cache, "--kill_cache")

    def train_from_cache(self) -> float:
        # The binding reads nothing without -d. An empty text file proves that the rows come from the cache.
        return self.train(Path(os.devnull), "--cache_file", self._cache)

    def predict(self, data: Path, rows: int) -> float:
        """Returns the seconds taken."""
        self._predictions.unlink(missing_ok=True)
        return _run(rows, "-d", data, "-t", "-i", self._model, "-p", self._predictions)

    def evaluate(self, data: Path, rows: int) -> float:
        """Returns the seconds taken."""
        return _run(rows, "-d", data, "-t", "-i", self._model)

    def predictions(self, data: Path) -> Vector:
        """Probabilities of class 1, or predicted numbers."""
        self.predict(data, TEST_ROWS)
        scores = np.loadtxt(self._predictions)
        return 1 / (1 + np.exp(-scores)) if self.workload.loss == "logistic" else scores

    @property
    def _model(self) -> Path:
        return self.scratch / "model.vw"

    @property
    def _cache(self) -> Path:
        return self.scratch / "cache.vw"

    @property
    def _predictions(self) -> Path:
        return self.scratch / "predictions.txt"


def _run(rows: int, *arguments: Argument) -> float:
    start = time.perf_counter()
    # Given -d, the constructor runs the driver and the parser thread of the `vw` program over the whole input.
    workspace = Workspace(arg_list=words([*arguments, "--quiet"]))
    seen = workspace.get_weighted_examples()
    workspace.finish()
    elapsed = time.perf_counter() - start
    if seen != rows:
        raise BenchError(f"VW read {seen:,.0f} of {rows:,} rows")
    return elapsed
