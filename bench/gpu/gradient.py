"""One batch gradient over rows that are on the GPU, against its memory bandwidth and against PyTorch."""

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from torch.nn import functional

from bench.gpu.module import Pass
from bench.scoreboard import Scoreboard

MILLISECONDS = "{:.2f} ms"
CHUNK_FLOATS = 1 << 26


@dataclass(frozen=True)
class Case:
    rows: int
    columns: int
    outputs: int = 1
    has_targets: bool = False

    def __str__(self) -> str:
        return f"{self.rows // 10**6}M x {self.columns}" + (f" x {self.outputs}" if self.outputs > 1 else "")

    def useful_bytes(self) -> int:
        """Each number and each label once."""
        return 4 * self.rows * (self.columns + 1)

    def chunks(self) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        """The same rows on each call, since the GPU may not have room for two copies."""
        random = torch.Generator("cuda").manual_seed(1)
        step = CHUNK_FLOATS // self.columns
        for first in range(0, self.rows, step):
            x = torch.randn(min(step, self.rows - first), self.columns, device="cuda", generator=random)
            noisy = x[:, : self.outputs] + torch.randn(len(x), self.outputs, device="cuda", generator=random)
            yield x, (noisy[:, 0] > 0 if self.outputs == 1 else noisy.argmax(dim=1)).float()


CASES = [
    Case(100_000_000, 28, has_targets=True),
    Case(10_000_000, 1000, has_targets=True),
    Case(100_000_000, 8),
    Case(20_000_000, 132),
    Case(1_000_000, 4096),
    Case(1_000_000, 5000),
    Case(20_000_000, 28, outputs=10),
    Case(4_000_000, 784, outputs=10),
    Case(1_000_000, 784, outputs=100),
]


def median_seconds(work: Callable[[], object], repeats: int = 15) -> float:
    times = []
    for _ in range(2 + repeats):
        torch.cuda.synchronize()
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[2:])


def memory_bandwidth() -> float:
    """Bytes read and written in a second by a large copy."""
    source = torch.randn(1 << 30, device="cuda")
    target = torch.empty_like(source)
    return float(2 * source.nbytes / median_seconds(lambda: target.copy_(source)))


def by_autograd(x: torch.Tensor, y: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    weights = weights.detach().requires_grad_()
    if weights.shape[1] == 1:
        cost = functional.binary_cross_entropy_with_logits(x @ weights[:-1, 0] + weights[-1], y)
    else:
        cost = functional.cross_entropy(x @ weights[:-1] + weights[-1], y.long())
    return torch.autograd.grad(cost, weights)[0]


def by_formula(x: torch.Tensor, y: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """The least that PyTorch can do: no graph, and not even the cost."""
    if weights.shape[1] == 1:
        slopes = (x @ weights[:-1, 0]).add_(weights[-1]).sigmoid_().sub_(y)
        return torch.cat([slopes @ x, slopes.sum()[None]])[:, None] / len(x)
    slopes = torch.addmm(weights[-1], x, weights[:-1]).softmax(dim=1)
    slopes.scatter_add_(1, y.long()[:, None], slopes.new_full((len(x), 1), -1))
    return torch.cat([x.T @ slopes, slopes.sum(dim=0)[None]]) / len(x)


def time_pytorch(case: Case, weights: torch.Tensor) -> tuple[float, float]:
    x = torch.empty(case.rows, case.columns, device="cuda")
    y = torch.empty(case.rows, device="cuda")
    first = 0
    for some_x, some_y in case.chunks():
        x[first : first + len(some_x)] = some_x
        y[first : first + len(some_y)] = some_y
        first += len(some_x)
    return median_seconds(lambda: by_autograd(x, y, weights)), median_seconds(lambda: by_formula(x, y, weights))


def measure(case: Case, module: Path, bandwidth: float, board: Scoreboard) -> None:
    random = torch.Generator().manual_seed(2)
    weights = torch.randn(case.columns + 1, case.outputs, generator=random) / case.columns**0.5
    exact = sum(by_formula(x.double(), y.double(), weights.cuda().double()).cpu() * len(x) for x, y in case.chunks())
    exact /= case.rows
    autograd, formula = time_pytorch(case, weights.cuda())
    torch.cuda.empty_cache()

    rows = Pass(module, case.rows, case.columns, case.outputs)
    error = float(torch.dist(rows.gradient(weights, case.chunks()), exact) / torch.linalg.norm(exact))
    ours = ("schuss", 1e3 * median_seconds(lambda: rows.gradient(weights)))
    rows.close()

    board.at_most(f"{case}, error", ("schuss", error), ("allowed", 1e-4), "{:.1e}")
    floor = ("floor", 1e3 * case.useful_bytes() / bandwidth)
    peers = [("autograd", 1e3 * autograd), ("formula", 1e3 * formula)]
    for peer, most in [(floor, 1 / 0.8), *((peer, 1 / 2) for peer in peers)]:
        if case.has_targets:
            board.at_most(str(case), ours, peer, MILLISECONDS, most)
        else:
            board.show(str(case), ours, peer, MILLISECONDS)


def run(program: Path, board: Scoreboard) -> None:
    bandwidth = memory_bandwidth()
    print(f"  {torch.cuda.get_device_name()} copies {bandwidth / 1e9:.0f} GB/s. PyTorch {torch.__version__}")
    for case in CASES:
        measure(case, program.with_name("libschuss_cuda.so"), bandwidth, board)
