"""Passes over stored rows against VW on its cache, and whole runs with no options."""

from collections.abc import Callable
from functools import partial

from bench.context import Context
from bench.scoreboard import NUMBER, SECONDS
from bench.workloads import CLICKS, DENSE, SPARSE, TALL, Workload

PASS_SPEEDUP = {CLICKS: 8, SPARSE: 4, DENSE: 20, TALL: 20}
DEFAULT_RUN_SPEEDUP = {CLICKS: 2, DENSE: 2, TALL: 2}
SMALL_RUN_ROWS = 100
SMALL_RUN_SECONDS = 0.05

# Two runs that differ by this many passes cancel the time of starting, parsing and saving.
EXTRA_PASSES = 5


def run(context: Context) -> None:
    for workload in context.workloads:
        _pass_against_vw(context, workload)
        if workload == DENSE:
            _minibatch_against_sgd(context, workload)
        if workload in DEFAULT_RUN_SPEEDUP:
            _default_run(context, workload)
        _small_run(context, workload)


def _short_and_long_runs(context: Context, workload: Workload, method: str) -> list[Callable[[], float]]:
    train = partial(context.schuss(workload).train, context.datasets.train(workload), "--method", method, "--rate", 0.1)
    # A first run pays for memory that later ones find ready, which would shrink the difference.
    train("--passes", 1)
    return [partial(train, "--passes", passes) for passes in (1, 1 + EXTRA_PASSES)]


def _pass_against_vw(context: Context, workload: Workload) -> None:
    vw = context.vw(workload)
    vw.write_cache(context.datasets.train(workload, "vw"))
    short, long, theirs = context.race(*_short_and_long_runs(context, workload, "sgd"), vw.train_from_cache)
    ours = (long - short) / EXTRA_PASSES
    context.board.faster(f"{workload.name}: one pass", ("schuss", ours), ("VW", theirs), PASS_SPEEDUP[workload])


def _minibatch_against_sgd(context: Context, workload: Workload) -> None:
    minibatch_short, minibatch_long, sgd_short, sgd_long = context.race(
        *_short_and_long_runs(context, workload, "minibatch"), *_short_and_long_runs(context, workload, "sgd")
    )
    minibatch, sgd = (minibatch_long - minibatch_short) / EXTRA_PASSES, (sgd_long - sgd_short) / EXTRA_PASSES
    context.board.faster(f"{workload.name}: one pass at batch 100", ("minibatch", minibatch), ("sgd", sgd), 1)


def _default_run(context: Context, workload: Workload) -> None:
    ours, theirs = context.race(
        partial(context.schuss(workload).train, context.datasets.train(workload)),
        partial(context.vw(workload).train, context.datasets.train(workload, "vw")),
    )
    topic = f"{workload.name}: default run"
    context.board.faster(topic, ("schuss", ours), ("VW", theirs), DEFAULT_RUN_SPEEDUP[workload])
    context.board.show(f"{topic}, test loss", *context.test_losses(workload), NUMBER)


def _small_run(context: Context, workload: Workload) -> None:
    rows = context.datasets.train(workload, rows=SMALL_RUN_ROWS)
    (ours,) = context.race(partial(context.schuss(workload).train, rows))
    topic = f"{workload.name}: default run on {SMALL_RUN_ROWS} rows"
    context.board.at_most(topic, ("schuss", ours), ("limit", SMALL_RUN_SECONDS), SECONDS)
