"""Judges predictions, so that neither side marks its own work."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.process import BenchError
from bench.workloads import Workload

Vector = NDArray[np.float64]

# Keeps the loss finite where a printed probability has been rounded to 0 or 1.
SMALLEST_PROBABILITY = 1e-15


def read_labels(vw_file: Path) -> Vector:
    with vw_file.open("rb") as file:
        return np.array([float(line.partition(b" ")[0]) for line in file])


def mean_loss(workload: Workload, labels: Vector, predictions: Vector) -> float:
    """Log loss or mean squared error."""
    if len(predictions) != len(labels):
        raise BenchError(f"{len(predictions):,} predictions for {len(labels):,} rows of {workload.name}")
    if workload.loss == "squared":
        return float(np.mean((predictions - labels) ** 2))
    likelihoods = np.where(labels > 0, predictions, 1 - predictions)
    return float(-np.mean(np.log(np.maximum(likelihoods, SMALLEST_PROBABILITY))))
