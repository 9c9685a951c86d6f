"""--cross against VW's -q, and eight linear settings in one pass against one."""

from itertools import product

from bench.context import Context
from bench.losses import mean_loss, read_labels
from bench.process import Argument
from bench.scoreboard import NUMBER, SECONDS
from bench.workloads import ADS, Workload

CROSS_SPEEDUP = 5
EIGHT_SLOWDOWN = 3
TIMED_PASSES = 4


def run_crosses(context: Context) -> None:
    schuss, vw, board = context.schuss(ADS), context.vw(ADS), context.board
    rows, vw_rows = context.datasets.train(ADS), context.datasets.train(ADS, "vw")
    pairs = [word for u, a in product(range(1, 5), repeat=2) for word in ("--cross", f"u{u},a{a}")]

    # The table comes second, so that its model is the one tested next.
    from_vw_format, ours, theirs = context.race(
        lambda: schuss.train(vw_rows, "--stream", "--cross", "u,a"),
        lambda: schuss.train(rows, "--stream", *pairs),
        lambda: vw.train(vw_rows, "-q", "ua"),
    )
    board.faster("ads: crosses of columns", ("schuss", ours), ("VW", theirs), CROSS_SPEEDUP)
    board.faster("ads: crosses of namespaces", ("schuss", from_vw_format), ("VW", theirs), CROSS_SPEEDUP)
    our_loss, their_loss = context.test_losses(ADS)
    board.at_most("ads: test loss, columns", our_loss, their_loss, NUMBER)

    schuss.train(vw_rows, "--stream", "--cross", "u,a")
    test = context.datasets.test(ADS, "vw")
    loss = mean_loss(ADS, read_labels(test), schuss.predictions(test))
    board.at_most("ads: test loss, namespaces", ("schuss", loss), their_loss, NUMBER)


def run_lanes(context: Context) -> None:
    for workload in context.workloads:
        _eight_against_one(context, workload, "rates", ["--rates", "0.01,0.02,0.03,0.05,0.1,0.2,0.3,1"], 0)
        grid: list[Argument] = ["--rates", "0.03,0.1,0.3,1", "--penalties", "1e-7,1e-6"]
        _eight_against_one(context, workload, "with L2", grid, 1e-6)


def _eight_against_one(context: Context, workload: Workload, topic: str, grid: list[Argument], l2: float) -> None:
    schuss, rows = context.schuss(workload), context.datasets.train(workload)

    def pass_of_eight() -> float:
        # This includes clearing the table and judging the eight. Some rows are held out for that.
        line = schuss.tune(rows, *grid, "--passes", TIMED_PASSES)[0]
        assert line["side_by_side"] == 8
        return float(line["seconds"] / TIMED_PASSES * workload.rows / line["rows"])

    one: list[Argument] = ["--rate", 0.1, "--l2", l2, "--passes"]
    eight, first, more = context.race(
        pass_of_eight, lambda: schuss.train(rows, *one, 1), lambda: schuss.train(rows, *one, 1 + TIMED_PASSES)
    )
    single = (more - first) / TIMED_PASSES
    context.board.at_most(f"{workload.name}: {topic}", ("eight", eight), ("one", single), SECONDS, EIGHT_SLOWDOWN)
