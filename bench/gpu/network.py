"""A pass of the 784-256-128-10 network with Adam, against PyTorch with and without CUDA graphs."""

from pathlib import Path

import numpy as np

from bench import fashion, process
from bench.scoreboard import Scoreboard
from bench.torch_network import TorchNetwork

ROWS = 60_000
EAGER_SPEEDUP = 3
# For each batch size: so many that starting the GPU, whose time varies, does not count.
TIMED_PASSES = {100: 60, 1000: 300}


def run(program: Path, scratch: Path, board: Scoreboard) -> None:
    # On a GPU the time does not depend on the pixels.
    random = np.random.default_rng(0)
    images = random.integers(0, 256, (ROWS, fashion.PIXELS), dtype=np.uint8)
    labels = random.integers(0, fashion.CLASSES, ROWS, dtype=np.uint8)
    train: list[process.Argument] = [program, "train", fashion.write_csv(images, labels, scratch / "images.csv")]
    train += ["--label", "label", "--loss", "softmax", "--hidden", ",".join(map(str, fashion.HIDDEN))]
    train += ["--update", "adam", "--device", "cuda", "--batch-size"]
    for size, passes in TIMED_PASSES.items():
        one, more = (min(process.seconds([*train, size, "--passes", n]) for _ in range(2)) for n in (1, 1 + passes))
        ours = ("schuss", (more - one) / passes)
        peer = TorchNetwork(images, labels, "cuda")
        eager = min(peer.pass_seconds(size) for _ in range(4))
        graphed = min(peer.graphed_pass_seconds(size) for _ in range(4))
        board.faster(f"batch {size}: eager", ours, ("PyTorch", eager), EAGER_SPEEDUP)
        board.faster(f"batch {size}: CUDA graphs", ours, ("PyTorch", graphed), 1)
