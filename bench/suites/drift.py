"""Progressive loss on River's streams, with no options, against VW by default and at its best rate."""

import csv
import itertools
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from river import datasets
from river.datasets import synth
from vowpalwabbit import Workspace

from bench import process
from bench.context import Context
from bench.scoreboard import NUMBER

Rows = Iterable[tuple[dict[Any, Any], Any]]

ROWS = 20_000
VW_RATES = [0.1, 0.5, 2, 10, 50, 250]


def _in_turn(*concepts: Rows) -> Rows:
    return itertools.chain.from_iterable(itertools.islice(rows, ROWS // len(concepts)) for rows in concepts)


STREAMS: dict[str, Callable[[], Rows]] = {
    "SEA, 4 concepts": lambda: _in_turn(*(synth.SEA(variant, noise=0.1, seed=variant) for variant in range(4))),
    "Sine, reversed": lambda: _in_turn(*(synth.Sine(function, seed=function) for function in range(4))),
    "STAGGER": lambda: _in_turn(*(synth.STAGGER(function % 3, seed=function) for function in range(5))),
    "Agrawal, 4 concepts": lambda: _in_turn(*(synth.Agrawal(function, seed=function) for function in (6, 2, 8, 4))),
    "turning hyperplane": lambda: synth.Hyperplane(seed=1, n_drift_features=5, mag_change=0.002),
    "moving centroids": lambda: synth.RandomRBFDrift(1, 1, n_centroids=10, n_drift_centroids=10, change_speed=0.001),
    "Friedman, drifting": lambda: synth.FriedmanDrift("gra", (7000, 14_000), seed=1),
    "Friedman, steady": lambda: synth.Friedman(seed=1),
    "phishing": datasets.Phishing,
    "approval ratings": datasets.TrumpApproval,
    "chick weights": datasets.ChickWeights,
}


def run(context: Context) -> None:
    for name, make in STREAMS.items():
        rows = list(itertools.islice(make(), ROWS))
        labels = np.array([float(label) for _, label in rows])
        is_binary = len(set(labels)) == 2
        table, text = context.scratch / "stream.csv", context.scratch / "stream.vw"
        _write(rows, 2 * labels - 1 if is_binary else labels, table, text)
        summary = json.loads(process.run([context.program, "train", table, "--label", "y", "--stream", "--json"]))
        ours = ("schuss", summary["progressive_loss"])
        losses = {rate: _vw_loss(text, is_binary, rate) for rate in VW_RATES}
        context.board.at_most(name, ours, ("VW", losses[0.5]), NUMBER)
        context.board.show("", ours, ("VW tuned", min(losses.values())), NUMBER)


def _write(rows: list[tuple[dict[Any, Any], Any]], labels: Iterable[float], table: Path, text: Path) -> None:
    with table.open("w", newline="") as table_file, text.open("w") as text_file:
        writer = csv.writer(table_file)
        writer.writerow([*(f"x{name}" for name in rows[0][0]), "y"])
        for (features, _), label in zip(rows, labels, strict=True):
            writer.writerow([*features.values(), label])
            text_file.write(f"{label} |f {' '.join(f'x{name}:{value}' for name, value in features.items())}\n")


def _vw_loss(text: Path, is_binary: bool, rate: float) -> float:
    loss = "logistic" if is_binary else "squared"
    workspace = Workspace(arg_list=process.words(["-d", text, "--loss_function", loss, "-l", rate, "--quiet"]))
    mean = float(workspace.get_sum_loss() / workspace.get_weighted_examples())
    workspace.finish()
    return mean if is_binary else mean / 2  # our squared loss is halved
