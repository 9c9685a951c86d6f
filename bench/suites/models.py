"""Factorisation machines against VW's --lrq, and a network against PyTorch."""

import json

from bench import fashion, process
from bench.context import Context
from bench.scoreboard import NUMBER
from bench.workloads import ADS

FM_SPEEDUP = 5
NETWORK_SPEEDUP = 3
RANKS = (4, 8)
MOST_ERRORS = 1 - 0.885
TIMED_PASSES = 4


def run_factors(context: Context) -> None:
    schuss, vw, board = context.schuss(ADS), context.vw(ADS), context.board
    rows, vw_rows = context.datasets.train(ADS), context.datasets.train(ADS, "vw")

    def measure(rank: int) -> None:
        # VW is told which two namespaces interact. schuss takes all pairs of columns.
        ours, theirs = context.race(
            lambda: schuss.train(rows, "--stream", "--rank", rank), lambda: vw.train(vw_rows, "--lrq", f"ua{rank}")
        )
        board.faster(f"ads: FM of rank {rank}", ("schuss", ours), ("VW", theirs), FM_SPEEDUP)
        board.at_most(f"ads: test loss at rank {rank}", *context.test_losses(ADS), NUMBER)

    for rank in RANKS:
        measure(rank)


def run_network(context: Context) -> None:
    from bench.torch_network import TorchNetwork  # which takes seconds

    images, labels = fashion.load("train")
    rows = fashion.write_csv(images, labels, context.scratch / "fashion.csv")
    test = fashion.write_csv(*fashion.load("t10k"), context.scratch / "fashion-test.csv")
    model = context.scratch / "fashion.schuss"
    hidden = ",".join(map(str, fashion.HIDDEN))
    train: list[process.Argument] = [context.program, "train", rows, "--label", "label", "--loss", "softmax"]
    train += ["--hidden", hidden, "-o", model]

    process.run(train)
    errors = 1 - json.loads(process.run([context.program, "eval", model, test, "--json"]))["accuracy"]
    context.board.at_most("fashion: test errors", ("schuss", errors), ("limit", MOST_ERRORS), NUMBER)

    train += ["--update", "adam", "--batch-size", 100, "--passes"]
    usual, fused = TorchNetwork(images, labels, fused=False), TorchNetwork(images, labels)
    one, more, theirs, with_fused_adam = context.race(
        lambda: process.seconds([*train, 1]),
        lambda: process.seconds([*train, 1 + TIMED_PASSES]),
        lambda: usual.pass_seconds(100),
        lambda: fused.pass_seconds(100),
    )
    ours = (more - one) / TIMED_PASSES
    context.board.faster("fashion: a pass", ("schuss", ours), ("PyTorch", theirs), NETWORK_SPEEDUP)
    context.board.faster("fashion: a pass, fused Adam", ("schuss", ours), ("PyTorch", with_fused_adam), NETWORK_SPEEDUP)
