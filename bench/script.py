"""The script that a user of scikit-learn would write: Polars reads, and SGD makes one pass with no scaler."""

import sys
from functools import cache
from pathlib import Path
from typing import Any

from bench import process
from bench.shapes import Shape


@cache
def start_seconds() -> float:
    """What it costs as a command, before its first line."""
    return min(process.seconds([sys.executable, "-c", "import polars, sklearn.linear_model"]) for _ in range(2))


class Script:
    """The methods other than `train` use the model that was trained last."""

    def __init__(self, shape: Shape) -> None:
        import polars
        from sklearn.linear_model import SGDClassifier

        self._polars = polars
        self._label = shape.workload.label or ""
        self._reader = {"parquet": polars.read_parquet, "jsonl": polars.read_ndjson}.get(shape.storage, polars.read_csv)
        self._model = SGDClassifier(loss="log_loss", max_iter=1, tol=None, shuffle=False, n_jobs=-1)

    def train(self, data: Path) -> None:
        self._model.fit(*self._read(data))

    def probabilities(self, data: Path | bytes) -> Any:
        return self._model.predict_proba(self._read(data)[0])

    def write_predictions(self, data: Path, output: Path) -> None:
        self._polars.from_numpy(self.probabilities(data)).write_csv(output)

    def evaluate(self, data: Path) -> None:
        from sklearn.metrics import log_loss

        X, y = self._read(data)
        log_loss(y, self._model.predict_proba(X), labels=self._model.classes_)

    def answer(self, batches: list[bytes]) -> None:
        """A server's work, without its HTTP."""
        for batch in batches:
            self._polars.from_numpy(self.probabilities(batch)).write_json()

    def _read(self, data: Path | bytes) -> tuple[Any, Any]:
        frame = self._reader(data)  # type: ignore[operator]
        return frame.drop(self._label).to_numpy(order="c"), frame[self._label].to_numpy()
