"""What every suite works with."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.datasets import Datasets
from bench.losses import mean_loss, read_labels
from bench.schuss import Schuss
from bench.scoreboard import Scoreboard, Side
from bench.vw import Vw
from bench.workloads import Workload


@dataclass(frozen=True)
class Context:
    program: Path
    datasets: Datasets
    scratch: Path
    workloads: list[Workload]
    shapes: list[str]
    repeats: int
    board: Scoreboard

    def schuss(self, workload: Workload) -> Schuss:
        return Schuss(self.program, self.scratch, workload)

    def vw(self, workload: Workload) -> Vw:
        return Vw(self.scratch, workload)

    def race(self, *contestants: Callable[[], float]) -> list[float]:
        """The best time of each. They take turns, so that a slow spell of the machine falls on all of them."""
        rounds = [[contestant() for contestant in contestants] for _ in range(self.repeats)]
        return [min(times) for times in zip(*rounds, strict=True)]

    def test_losses(self, workload: Workload) -> tuple[Side, Side]:
        """Of the models that schuss and VW trained last."""
        vw_rows = self.datasets.test(workload, "vw")
        labels = read_labels(vw_rows)
        ours = mean_loss(workload, labels, self.schuss(workload).predictions(self.datasets.test(workload)))
        theirs = mean_loss(workload, labels, self.vw(workload).predictions(vw_rows))
        return ("schuss", ours), ("VW", theirs)
