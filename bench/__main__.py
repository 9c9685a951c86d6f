"""Times schuss against its peers. The exit status is 1 if a target is missed."""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

from bench import process
from bench.context import Context
from bench.datasets import Datasets
from bench.scoreboard import Scoreboard, exit_status
from bench.shapes import SHAPES
from bench.suites import (
    convergence,
    corners,
    drift,
    endurance,
    features,
    growth,
    lbfgs,
    models,
    python,
    scale,
    serve,
    shards,
    spark,
    stored,
    stream,
)
from bench.workloads import WORKLOADS

SUITES = {
    "stream": stream.run,
    "stored": stored.run,
    "lbfgs": lbfgs.run,
    "convergence": convergence.run,
    "factors": models.run_factors,
    "network": models.run_network,
    "crosses": features.run_crosses,
    "lanes": features.run_lanes,
    "fit": python.run_fit,
    "predict": python.run_predict,
    "rows": python.run_rows,
    "corners": corners.run,
    "growth": growth.run,
    "drift": drift.run,
    "serve": serve.run,
    "kills": endurance.run_kills,
    "soak": endurance.run_soak,
    "shards": shards.run,
    "shard-loss": shards.run_loss,
    "spark": spark.run,
    "scale": scale.run,
}
DEFAULT_SUITES = [name for name in SUITES if name not in ("scale", "soak")]  # which take many minutes


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", default=DEFAULT_SUITES, help=", ".join(SUITES))
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS), help="which rows to use")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES), help="the same for corners")
    parser.add_argument("--repeats", type=int, default=3, metavar="N", help="report the best of N times")
    parser.add_argument("--program", type=Path, default="build/schuss", help="with schuss-generate beside it")
    parser.add_argument("--data", type=Path, default="build/bench-data", help="where generated files are kept")
    arguments = parser.parse_args()
    # Before Python 3.12, `choices` rejects the default of a positional list.
    for suite in arguments.suites:
        if suite not in SUITES:
            parser.error(f"no suite is called {suite}: choose from {', '.join(SUITES)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    return arguments


def run_suites(arguments: argparse.Namespace, board: Scoreboard) -> None:
    program = arguments.program.absolute()
    datasets = Datasets(program.with_name("schuss-generate"), arguments.data)
    for executable in (program, datasets.generator):
        process.require(executable, "run `make build`")
    datasets.folder.mkdir(parents=True, exist_ok=True)
    workloads = [WORKLOADS[name] for name in arguments.workloads]
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=datasets.folder) as scratch:
        context = Context(program, datasets, Path(scratch), workloads, arguments.shapes, arguments.repeats, board)
        for suite in arguments.suites:
            print(suite, flush=True)
            SUITES[suite](context)


if __name__ == "__main__":
    sys.exit(exit_status(partial(run_suites, parse_arguments())))
