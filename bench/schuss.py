"""Our side: whole processes of the program, as a user would start them."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bench import process
from bench.losses import Vector
from bench.process import Argument
from bench.workloads import Workload


@dataclass(frozen=True)
class Coefficients:
    intercept: float
    weights: dict[str, float]

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "Coefficients":
        return Coefficients(fields["intercept"], fields["weights"])


@dataclass(frozen=True)
class Schuss:
    """The methods other than `train` use the model that was trained last."""

    program: Path
    scratch: Path
    workload: Workload

    def train(self, data: Path, *options: Argument) -> float:
        """Returns the seconds taken."""
        return process.seconds(self._train_command(data, *options))

    def train_usage(self, data: Path | process.Stream, *options: Argument) -> process.Usage:
        if isinstance(data, Path):
            return process.usage(self._train_command(data, *options))
        return process.usage(self._train_command("-", *options), stdin=data)

    def stream_usage(self, data: Path | process.Stream, rows: int) -> process.Usage:
        """Also checks that the pass saw every row."""
        usage = self.train_usage(data, "--stream", "--json")
        seen = json.loads(usage.output)["rows"]
        if seen != rows:
            raise process.BenchError(f"schuss learned from {seen:,} of {rows:,} rows")
        return usage

    def curve(self, data: Path) -> float:
        """Returns the seconds taken."""
        return process.seconds([self.program, "curve", data, *self.workload.label_options])

    def compare(self, data: Path, *options: Argument) -> list[dict[str, Any]]:
        """Returns the runs."""
        output = process.run([self.program, "compare", data, *self.workload.label_options, *options, "--json"])
        return list(json.loads(output)["runs"])

    def tune(self, data: Path, *options: Argument) -> list[dict[str, Any]]:
        """Returns the leaderboard."""
        output = process.run([self.program, "tune", data, *self.workload.label_options, *options, "--json"])
        return list(json.loads(output)["leaderboard"])

    def predict(self, data: Path) -> float:
        """Returns the seconds taken."""
        with self._predictions.open("wb") as file:
            return process.seconds([self.program, "predict", self.model, data], stdout=file)

    def evaluate(self, data: Path) -> float:
        """Returns the seconds taken."""
        return process.seconds([self.program, "eval", self.model, data])

    def predictions(self, data: Path) -> Vector:
        """Probabilities of class 1, or predicted numbers."""
        self.predict(data)
        column = "p_1" if self.workload.loss == "logistic" else "prediction"
        with self._predictions.open(newline="") as file:
            return np.array([float(row[column]) for row in csv.DictReader(file)])

    def coefficients(self) -> Coefficients:
        return Coefficients.from_json(json.loads(process.run([self.program, "inspect", self.model, "--json"])))

    def _train_command(self, data: Path | str, *options: Argument) -> list[Argument]:
        # VW's format marks its own label.
        label = [] if Path(data).suffix == ".vw" else self.workload.label_options
        return [self.program, "train", data, *label, *options, "-o", self.model]

    @property
    def model(self) -> Path:
        return self.scratch / "model.schuss"

    @property
    def _predictions(self) -> Path:
        return self.scratch / "predictions.csv"
