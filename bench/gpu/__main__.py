"""Times --device cuda against the GPU's bandwidth, PyTorch and the CPU. The exit status is 1 if a target is missed."""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

from bench import process
from bench.datasets import Datasets
from bench.gpu import gradient, training
from bench.scoreboard import Scoreboard, exit_status


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench.gpu", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--only", choices=["gradient", "training"], help="run one part")
    parser.add_argument("--program", type=Path, default="build/schuss", help="with the module and generator beside it")
    parser.add_argument("--data", type=Path, default="build/bench-data", help="where generated files are kept")
    return parser.parse_args()


def run_parts(arguments: argparse.Namespace, board: Scoreboard) -> None:
    program = arguments.program.absolute()
    process.require(program, "run `make build`")
    # First, while PyTorch holds none of the GPU's memory.
    if arguments.only != "gradient":
        print("training", flush=True)
        arguments.data.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=arguments.data) as scratch:
            datasets = Datasets(program.with_name("schuss-generate"), arguments.data)
            training.run(program, datasets, Path(scratch), board)
    if arguments.only != "training":
        print("gradient", flush=True)
        gradient.run(program, board)


if __name__ == "__main__":
    sys.exit(exit_status(partial(run_parts, parse_arguments())))
