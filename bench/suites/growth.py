"""Ten times the rows, columns, classes and text: processor time and peak memory must grow no faster than the input."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench import process
from bench.context import Context
from bench.process import Argument, Usage
from bench.scoreboard import MEBIBYTES, SECONDS

FACTOR = 10
MOST_GROWTH = 15  # Caches hold less of the larger run. A square would be 100.
# Searches would make a different number of passes on each side.
ONE_PASS = ("--passes", 1, "--rate", 0.1, "--l2", 0)

Column = Iterable[str]


def _numbers(random: np.random.Generator, rows: int, columns: int) -> list[Column]:
    return [map(str, column) for column in random.integers(0, 1000, (columns, rows)).tolist()]


def _words(random: np.random.Generator, rows: int, words: int) -> list[Column]:
    return [(" ".join(f"w{word}" for word in cell) for cell in (random.zipf(1.2, (rows, words)) % 10**6).tolist())]


@dataclass(frozen=True)
class Dimension:
    usual: int
    rows: Callable[[int], int]
    features: Callable[[np.random.Generator, int, int], list[Column]]
    classes: Callable[[int], int] = lambda _: 2

    def write(self, size: int, path: Path) -> None:
        random, rows = np.random.default_rng(0), self.rows(size)
        features = self.features(random, rows, size)
        labels = (f"k{label}" for label in random.permutation(rows) % self.classes(size))
        with path.open("w") as file:
            print(*(f"x{j}" for j in range(len(features))), "y", sep=",", file=file)
            file.writelines(",".join(row) + "\n" for row in zip(*features, labels, strict=True))


DIMENSIONS = {
    "rows": Dimension(100_000, lambda size: size, lambda random, rows, _: _numbers(random, rows, 8)),
    "columns": Dimension(2000, lambda _: 200, _numbers),
    "classes": Dimension(100, lambda _: 10_000, lambda random, rows, _: _numbers(random, rows, 8), lambda size: size),
    "words in a cell": Dimension(2000, lambda _: 200, _words),
}


def _measure(context: Context, data: Path) -> dict[str, Usage]:
    model = context.scratch / "growth.schuss"
    commands: dict[str, tuple[Argument, ...]] = {
        "train --stream": ("train", data, "--label", "y", "--stream"),
        "train": ("train", data, "--label", "y", *ONE_PASS, "-o", model),
        "predict": ("predict", model, data, "-o", "/dev/null"),
        "eval": ("eval", model, data),
        "inspect": ("inspect", model, "--json"),
    }
    return {
        name: min(
            (process.usage([context.program, *command]) for _ in range(context.repeats)),
            key=lambda usage: usage.cpu_seconds,
        )
        for name, command in commands.items()
    }


def run(context: Context) -> None:
    data = context.scratch / "growth.csv"
    for name, dimension in DIMENSIONS.items():
        sides = []
        for size in (FACTOR * dimension.usual, dimension.usual):
            dimension.write(size, data)
            sides.append((f"{size:,}", _measure(context, data)))
        for command in sides[0][1]:
            large, small = ((size, usages[command].cpu_seconds) for size, usages in sides)
            context.board.at_most(f"{name}: {command}", large, small, SECONDS, MOST_GROWTH)
            large, small = ((size, usages[command].peak_mib) for size, usages in sides)
            context.board.at_most("", large, small, MEBIBYTES, FACTOR)
