"""What it costs to see convergence, and how the kinds of descent compare."""

from functools import partial

from bench.context import Context
from bench.scoreboard import SECONDS
from bench.workloads import CLICKS, DENSE, Workload

TRACE_SLOWDOWN = 1.02
CURVE_SLOWDOWN = 3
# One pass of mini-batches must be worth at least this many passes of batch descent.
MANY_PASSES = 10


def run(context: Context) -> None:
    for workload in context.workloads:
        if workload in (CLICKS, DENSE):
            _against_default_run(context, workload)
        if workload == DENSE:
            _minibatch_against_batch(context, workload)


def _against_default_run(context: Context, workload: Workload) -> None:
    schuss, data = context.schuss(workload), context.datasets.train(workload)
    default, traced, reported, curve = context.race(
        partial(schuss.train, data),
        partial(schuss.train, data, "--trace", context.scratch / "trace.csv"),
        partial(schuss.train, data, "--report", context.scratch / "report.html"),
        partial(schuss.curve, data),
    )
    board, plain = context.board, ("default", default)
    board.at_most(f"{workload.name}: with --trace", ("traced", traced), plain, SECONDS, TRACE_SLOWDOWN)
    board.show(f"{workload.name}: with --report", ("reported", reported), plain, SECONDS)
    board.at_most(f"{workload.name}: curve", ("curve", curve), plain, SECONDS, CURVE_SLOWDOWN)


def _minibatch_against_batch(context: Context, workload: Workload) -> None:
    runs = context.schuss(workload).compare(context.datasets.train(workload), "--update", "plain", "--decay", 500)
    # A descent that never reaches the mark needs more than all the passes that it made.
    passes = {run["method"]: run["passes_to_mark"] or run["points"][-1]["passes"] for run in runs}
    topic = f"{workload.name}: passes to the same loss"
    context.board.at_most(topic, ("minibatch", 1), ("batch", passes["batch"]), "{:g}", 1 / MANY_PASSES)
