"""The time that L-BFGS needs to reach LIBLINEAR's objective, loading included."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache

from bench.context import Context
from bench.liblinear import Liblinear, Objective
from bench.workloads import SPARSE

SPEEDUP = 4
MOST_PASSES = 128


def run(context: Context) -> None:
    if SPARSE not in context.workloads:
        print(f"  skipped: it runs on {SPARSE.name} only")
        return
    rows = context.datasets.train(SPARSE)
    schuss, liblinear, objective = context.schuss(SPARSE), Liblinear(context.scratch), Objective(rows)

    def train(passes: int) -> float:
        # Dividing LIBLINEAR's objective by n gives mean loss + 1/n * |w|^2 / 2.
        return schuss.train(rows, "--method", "lbfgs", "--no-scale", "--l2", 1 / SPARSE.rows, "--passes", passes)

    @cache
    def objective_after(passes: int) -> float:
        train(passes)
        return objective(schuss.coefficients())

    liblinear.train(rows)
    goal = objective(liblinear.coefficients())
    passes = _fewest_passes(lambda passes: objective_after(passes) <= goal)
    reached = objective_after(passes)
    topic = f"{SPARSE.name}: objective at pass {passes}"
    context.board.at_most(topic, ("schuss", reached), ("LIBLINEAR", goal), "{:.2f}")
    if reached <= goal:
        ours, theirs = context.race(lambda: train(passes), lambda: liblinear.train(rows))
        context.board.faster(f"{SPARSE.name}: time to reach it", ("schuss", ours), ("LIBLINEAR", theirs), SPEEDUP)


def _fewest_passes(suffice: Callable[[int], bool]) -> int:
    """MOST_PASSES if none do. Doubling comes before bisection because long runs are the dear ones."""
    high = 1
    while not suffice(high):
        if high >= MOST_PASSES:
            return high
        high *= 2
    return bisect_left(range(high), True, lo=high // 2 + 1, key=suffice)
