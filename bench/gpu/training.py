"""Whole runs of the program on all cores, without the GPU and with it."""

from pathlib import Path

from bench.datasets import Datasets
from bench.schuss import Schuss
from bench.scoreboard import SECONDS, Scoreboard
from bench.workloads import DENSE

ROWS = 20_000_000
BATCH = ["--method", "batch", "--passes", "200"]
# The options of both sides, and those for the GPU alone. The rows take 2.3 GB there.
RUNS: dict[str, tuple[list[str], list[str]]] = {
    "default": ([], []),
    "lbfgs": (["--method", "lbfgs"], []),
    "batch": (BATCH, []),
    "batch, 1G of GPU memory": (BATCH, ["--device-memory", "1G"]),
    "batch, 128M of GPU memory": (BATCH, ["--device-memory", "128M"]),
}


def run(program: Path, datasets: Datasets, scratch: Path, board: Scoreboard) -> None:
    data = datasets.train(DENSE, rows=ROWS)
    schuss = Schuss(program, scratch, DENSE)
    for name, (options, gpu_options) in RUNS.items():
        cpu = min(schuss.train(data, *options) for _ in range(2))
        cuda = min(schuss.train(data, *options, "--device", "cuda", *gpu_options) for _ in range(2))
        board.show(name, ("cuda", cuda), ("cpu", cpu), SECONDS)
