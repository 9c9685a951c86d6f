"""One pass over text, and prediction, against VW."""

from bench.context import Context
from bench.scoreboard import MEBIBYTES, NUMBER
from bench.workloads import CLICKS, DENSE, SPARSE, TALL, Workload

TRAIN_SPEEDUP = {CLICKS: 10, SPARSE: 5, DENSE: 10, TALL: 10}
VW_FORMAT_SPEEDUP = 5
PREDICT_SPEEDUP = 5
MEMORY_MIB = 256


def run(context: Context) -> None:
    for workload in context.workloads:
        _measure(context, workload)


def _measure(context: Context, workload: Workload) -> None:
    schuss, vw, board, name = context.schuss(workload), context.vw(workload), context.board, workload.name
    rows, vw_rows = context.datasets.train(workload), context.datasets.train(workload, "vw")

    peak = schuss.stream_usage(rows, workload.rows).peak_mib
    board.at_most(f"{name}: peak memory", ("schuss", peak), ("limit", MEMORY_MIB), MEBIBYTES)

    # The native file comes second, so that its model is the one tested below.
    from_vw_format, ours, theirs = context.race(
        lambda: schuss.train(vw_rows, "--stream"),
        lambda: schuss.train(rows, "--stream"),
        lambda: vw.train(vw_rows),
    )
    board.faster(f"{name}: train", ("schuss", ours), ("VW", theirs), TRAIN_SPEEDUP[workload])
    board.faster(f"{name}: train on VW's format", ("schuss", from_vw_format), ("VW", theirs), VW_FORMAT_SPEEDUP)
    board.at_most(f"{name}: test loss", *context.test_losses(workload), NUMBER)

    ours, theirs = context.race(lambda: schuss.predict(rows), lambda: vw.predict(vw_rows, workload.rows))
    board.faster(f"{name}: predict", ("schuss", ours), ("VW", theirs), PREDICT_SPEEDUP)
