"""How the CPU path gains from the cores of a large machine."""

import os
from pathlib import Path

from bench.datasets import Datasets
from bench.schuss import Schuss
from bench.workloads import CLICKS, DENSE

ROWS = {DENSE: 10_000_000, CLICKS: 4_000_000}
SHARDS = "one for each thread"
RUNS = [
    (DENSE, ["--stream"]),
    (CLICKS, ["--stream"]),
    (DENSE, []),
    (DENSE, ["--method", "batch", "--passes", "30"]),
    (DENSE, ["--passes", "8"]),
    (DENSE, ["--passes", "8", "--shards", SHARDS]),
    (CLICKS, ["--passes", "8", "--shards", SHARDS]),
    (DENSE, ["--model", "mlp", "--batch-size", "1000", "--passes", "1"]),
    (DENSE, ["--model", "mlp", "--passes", "1", "--shards", SHARDS]),
]


def run(program: Path, datasets: Datasets, scratch: Path) -> None:
    counts = [count for count in (1, 2, 4, 8, 16) if count <= len(os.sched_getaffinity(0))]
    print(f"  {'seconds of a whole run, by threads':<64}", *(f"{count:6}" for count in counts))
    files = {workload: datasets.train(workload, rows=rows) for workload, rows in ROWS.items()}
    for workload, options in RUNS:
        schuss = Schuss(program, scratch, workload)
        times = [
            schuss.train(files[workload], "--threads", count, *(count if word == SHARDS else word for word in options))
            for count in counts
        ]
        name = f"{workload.name} {' '.join(options)}".replace(SHARDS, "N")
        print(f"  {name:<64}", *(f"{seconds:6.2f}" for seconds in times), flush=True)
