"""Two cores against one, as threads and as MPI ranks, and what a round between ranks costs."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from bench import process
from bench.context import Context
from bench.losses import mean_loss, read_labels
from bench.process import Argument
from bench.scoreboard import NUMBER, SECONDS
from bench.workloads import Workload

GRADIENT_SPEEDUP = 1.8
PASS_SPEEDUP = 1.6
SHARDED_LOSS = 1.005
BATCH: list[Argument] = ["--method", "batch", "--update", "plain", "--rate", 0.01, "--passes", 9]
STOCHASTIC: list[Argument] = ["--method", "sgd", "--rate", 0.1, "--passes", 5]
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1", "--mca", "btl", "self,vader"]
TWO_RANKS = [*MPIRUN, "--mca", "oob_tcp_if_include", "lo", "-n", "2"]


def run(context: Context) -> None:
    process.require("mpirun", "install Open MPI (Debian's package openmpi-bin)")
    for workload in context.workloads:
        _two_cores(context, workload, "batch gradient", BATCH, [], GRADIENT_SPEEDUP)
        _two_cores(context, workload, "sharded pass", STOCHASTIC, ["--shards", 2], PASS_SPEEDUP)


def run_loss(context: Context) -> None:
    """The test loss of a default run on many shards."""
    for workload in context.workloads:
        schuss, test = context.schuss(workload), context.datasets.test(workload)
        labels = read_labels(context.datasets.test(workload, "vw"))
        losses = {}
        for shards in (1, 4, 16):
            schuss.train(context.datasets.train(workload), "--shards", shards)
            losses[shards] = mean_loss(workload, labels, schuss.predictions(test))
        for shards in (4, 16):
            ours, alone = (f"{shards} shards", losses[shards]), ("1 shard", losses[1])
            context.board.at_most(f"{workload.name}: test loss", ours, alone, NUMBER, SHARDED_LOSS)


def _two_cores(
    context: Context, workload: Workload, topic: str, method: list[Argument], on_threads: list[Argument], times: float
) -> None:
    summaries: list[dict[str, Any]] = []
    timed = partial(_seconds_a_pass, context, workload, summaries)
    unsharded = [partial(timed, [], [*method, "--threads", 1])] if on_threads else []
    *plain, one, threads, ranks = context.race(
        *unsharded,
        partial(timed, [], [*method, *on_threads, "--threads", 1]),
        partial(timed, [], [*method, *on_threads, "--threads", 2]),
        partial(timed, TWO_RANKS, [*method, "--threads", 1]),
    )
    for side in (("2 threads", threads), ("2 ranks", ranks)):
        context.board.faster(f"{workload.name}: {topic}", side, ("1 core", one), times)
        if plain:  # which pays for no merges
            context.board.show(f"{workload.name}: 1 core, no shards", ("1 core", plain[0]), side, SECONDS)
    show_rounds(summaries[-1], ["read", "deal", "survey", "descent"] if on_threads else ["gradient"])


def _seconds_a_pass(
    context: Context,
    workload: Workload,
    summaries: list[dict[str, Any]],
    launcher: Sequence[Argument],
    options: Sequence[Argument],
) -> float:
    """From the run's own trace, over all passes but the first."""
    path = context.scratch / "trace.csv"
    call = [context.program, "train", context.datasets.train(workload), *workload.label_options, *options]
    summaries.append(json.loads(process.run([*launcher, *call, "--trace", path, "--json"])))
    trace = np.genfromtxt(path, delimiter=",", names=True)
    passes, seconds = trace["passes"], trace["seconds"]
    return float((seconds[-1] - np.interp(1, passes, seconds)) / (passes[-1] - 1))


def show_rounds(summary: Any, steps: Sequence[str]) -> None:
    for step in steps:
        if tally := summary["rounds"].get(step):
            seconds, request, total = (tally[key] / tally["count"] for key in ("seconds", "request_bytes", "sum_bytes"))
            sizes = f"{request:12,.0f} bytes out, {total:12,.0f} back"
            print(f"    {tally['count']:4} x {step:<9}{1e3 * seconds:9.2f} ms, {sizes}")
