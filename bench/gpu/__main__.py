"""Times --device cuda against the GPU's bandwidth, PyTorch and the CPU. The exit status is 1 if a target is missed."""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

from bench import process
from bench.datasets import Datasets
from bench.gpu import cores, gradient, network, training
from bench.scoreboard import Scoreboard, exit_status

PARTS = ["cores", "training", "network", "gradient"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench.gpu", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
    parser.add_argument("--program", type=Path, default="build/schuss", help="with the module and generator beside it")
    parser.add_argument("--data", type=Path, default="build/bench-data", help="where generated files are kept")
    return parser.parse_args()


def run_parts(arguments: argparse.Namespace, board: Scoreboard) -> None:
    program = arguments.program.absolute()
    process.require(program, "run `make build`")
    arguments.data.mkdir(parents=True, exist_ok=True)
    datasets = Datasets(program.with_name("schuss-generate"), arguments.data)
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=arguments.data) as scratch:
        # The gradient comes last, since PyTorch then holds most of the GPU's memory.
        parts = {
            "cores": partial(cores.run, program, datasets, Path(scratch)),
            "training": partial(training.run, program, datasets, Path(scratch), board),
            "network": partial(network.run, program, Path(scratch), board),
            "gradient": partial(gradient.run, program, board),
        }
        for name in PARTS:
            if name in arguments.only:
                print(name, flush=True)
                parts[name]()


if __name__ == "__main__":
    sys.exit(exit_status(partial(run_parts, parse_arguments())))
