"""Shapes that nothing was tuned for, through each interface, beside the faster of VW and a scikit-learn script.

VW is timed without any start-up and without HTTP, and so is the script, except as a command.
"""

import itertools
import os
import subprocess
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bench import script
from bench.context import Context
from bench.process import timed
from bench.server import Connection, post, running
from bench.shapes import SHAPES, Shape, parts_of

SPEEDUP = 2
SMALL_ROWS = 1000
SMALL_TRIES = 3  # One try of a few milliseconds says little.
BATCH_ROWS = 1000
BATCH_BYTES = 4 << 20
MOST_BATCHES = 100
CONTENT_TYPES = {"csv": "text/csv", "jsonl": "application/jsonl"}

Contestant = Callable[[], float]


def run(context: Context) -> None:
    from sklearn.exceptions import ConvergenceWarning

    import schuss

    warnings.simplefilter("ignore", ConvergenceWarning)
    warnings.simplefilter("ignore", schuss.DataWarning)
    warnings.filterwarnings("ignore", "The number of unique classes")
    for name in context.shapes:
        shape = SHAPES[name]
        small = replace(shape, workload=replace(shape.workload, rows=SMALL_ROWS))
        tries = 1 if name in ("wide", "classes") else SMALL_TRIES
        _Corner(replace(context, repeats=context.repeats * tries), name, small).measure()
        _Corner(context, name, shape).measure()


class _Corner:
    def __init__(self, context: Context, name: str, shape: Shape) -> None:
        self.context, self.shape, self.rows = context, shape, shape.workload.rows
        self.topic = f"{name} {self.rows:,}"
        self.data = shape.files(context.datasets, "native")
        self.vw_data = shape.files(context.datasets, "vw") if shape.suits_vw else None
        self.schuss, self.vw = context.schuss(shape.workload), context.vw(shape.workload)
        self.script = script.Script(shape) if shape.is_numeric else None
        self.loss = {"loss": "softmax"} if shape.workload.classes > 2 else {}
        os.sync()  # or new files would be written out during a measurement

    def measure(self) -> None:
        import schuss

        options = [word for key, value in self.loss.items() for word in (f"--{key}", value)]
        settings: dict[str, Any] = {"label": self.shape.workload.label, "stream": True, **self.loss}
        times = self._race(
            command=partial(self.schuss.train, self.data, "--stream", *options),
            python=timed(partial(schuss.train, self.data, **settings)),
            VW=self._on_vw_rows(self.vw.train),
            sklearn=self._in_script(lambda peer: peer.train(self.data)),
        )
        self._judge("train", times["command"], _as_commands(times))
        self._judge("train, Python", times["python"], times)

        model, output = schuss.load(self.schuss.model), self.context.scratch / "script.csv"
        times = self._race(
            command=partial(self.schuss.predict, self.data),
            VW=self._on_vw_rows(partial(self.vw.predict, rows=self.rows)),
            sklearn=self._in_script(lambda peer: peer.write_predictions(self.data, output)),
        )
        self._judge("predict", times["command"], _as_commands(times))
        if self.shape.storage in CONTENT_TYPES:
            self._measure_server(times.get("VW"))

        times = self._race(
            command=partial(self.schuss.evaluate, self.data),
            python=timed(partial(model.predict_proba, self.data)),
            VW=self._on_vw_rows(partial(self.vw.evaluate, rows=self.rows)),
            sklearn=self._in_script(lambda peer: peer.evaluate(self.data)),
            in_memory=self._in_script(lambda peer: peer.probabilities(self.data)),
        )
        self._judge("eval", times["command"], _as_commands(times))
        if "in_memory" in times:
            times["sklearn"] = times["in_memory"]
        self._judge("predict, Python", times["python"], times)  # VW writes no predictions here

    def _measure_server(self, vw_seconds: float | None) -> None:
        batches, rows = _batches(self.data, self.shape.storage == "csv")
        requests = [post("/predict", batch, CONTENT_TYPES[self.shape.storage]) for batch in batches]
        with running(self.context.program, self.schuss.model, "--read-only") as server:
            times = self._race(
                server=timed(partial(_send, requests, server.port)),
                sklearn=self._in_script(lambda peer: peer.answer(batches)),
            )
        if vw_seconds is not None:
            times["VW"] = vw_seconds * rows / self.rows
        self._judge("predict, HTTP", times["server"], times)

    def _race(self, **contestants: Contestant | None) -> dict[str, float]:
        present = {name: contestant for name, contestant in contestants.items() if contestant is not None}
        return dict(zip(present, self.context.race(*present.values()), strict=True))

    def _judge(self, task: str, ours: float, times: dict[str, float]) -> None:
        fastest = min(((name, times[name]) for name in ("VW", "sklearn") if name in times), key=lambda side: side[1])
        self.context.board.faster(f"{self.topic}: {task}", ("schuss", ours), fastest, SPEEDUP)

    def _in_script(self, task: Callable[[script.Script], object]) -> Contestant | None:
        return timed(partial(task, self.script)) if self.script else None

    def _on_vw_rows(self, task: Callable[[Path], float]) -> Contestant | None:
        """VW opens one file, plain or gzip. Anything else reaches it through a pipe."""
        data = self.vw_data
        if data is None or self.shape.storage in ("csv", "gz"):
            return partial(task, data) if data else None
        command = (
            ["zstd", "-dc", str(data)] if self.shape.storage == "zst" else ["cat", *(p.name for p in parts_of(data))]
        )

        def through_pipe() -> float:
            with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=data if data.is_dir() else None) as writer:
                assert writer.stdout is not None
                return task(Path(f"/dev/fd/{writer.stdout.fileno()}"))

        return through_pipe


def _as_commands(times: dict[str, float]) -> dict[str, float]:
    return {name: seconds + (script.start_seconds() if name == "sklearn" else 0) for name, seconds in times.items()}


def _batches(path: Path, has_header: bool) -> tuple[list[bytes], int]:
    """The first rows as bodies of requests, and their number."""
    batches, total = [], 0
    with path.open("rb") as file:
        header = file.readline() if has_header else b""
        for _ in range(MOST_BATCHES):
            lines, rows, size, quotes = [header], 0, 0, 0
            for line in file:
                lines.append(line)
                size, quotes = size + len(line), quotes + line.count(b'"')
                rows += quotes % 2 == 0
                if quotes % 2 == 0 and (rows == BATCH_ROWS or size > BATCH_BYTES):
                    break
            batches += [b"".join(lines)] if rows else []
            total += rows
    return batches, total


def _send(requests: list[bytes], port: int) -> None:
    """From two clients, as the peers have two threads."""

    def send(first: int) -> None:
        with Connection(port) as connection:
            for request in itertools.islice(requests, first, None, 2):
                connection.exchange(request)

    with ThreadPoolExecutor(1) as pool:
        others = [pool.submit(send, 1)] if len(requests) > 1 else []
        send(0)
        for other in others:
            other.result()
