"""The network that PyTorch trains for comparison, on rows that are already standardised and on its device."""

import time
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray

from bench.fashion import CLASSES, HIDDEN, PIXELS


class TorchNetwork:
    def __init__(
        self, images: NDArray[np.uint8], labels: NDArray[np.uint8], device: str = "cpu", fused: bool = True
    ) -> None:
        x = torch.tensor(images, dtype=torch.float32, device=device)
        self._x = (x - x.mean(0)) / x.std(0).clamp(min=1e-6)
        self._y = torch.tensor(labels, dtype=torch.int64, device=device)
        layers = [torch.nn.Linear(*sizes) for sizes in pairwise([PIXELS, *HIDDEN, CLASSES])]
        self._network = torch.nn.Sequential(*(part for layer in layers for part in (torch.nn.ReLU(), layer)))[1:].to(
            device
        )
        # The fused form is PyTorch's fastest Adam, but not its default.
        self._adam = torch.optim.Adam(
            self._network.parameters(), lr=1e-3, fused=fused or None, capturable=device == "cuda"
        )

    def pass_seconds(self, batch_size: int) -> float:
        start = time.perf_counter()
        for rows in self._shuffled(batch_size):
            self._step(rows)
        return self._seconds_since(start)

    def graphed_pass_seconds(self, batch_size: int) -> float:
        """With the whole step in a CUDA graph. Capturing it is not counted."""
        rows = self._shuffled(batch_size)[0].clone()
        warming = torch.cuda.Stream()
        warming.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(warming):
            for _ in range(3):
                self._step(rows)
        torch.cuda.current_stream().wait_stream(warming)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            self._step(rows)
        torch.cuda.synchronize()
        start = time.perf_counter()
        for batch in self._shuffled(batch_size):
            rows.copy_(batch)
            graph.replay()
        return self._seconds_since(start)

    def _shuffled(self, batch_size: int) -> list[torch.Tensor]:
        return list(torch.randperm(len(self._y), device=self._y.device).split(batch_size))

    def _step(self, rows: torch.Tensor) -> None:
        self._adam.zero_grad()
        torch.nn.functional.cross_entropy(self._network(self._x[rows]), self._y[rows]).backward()
        self._adam.step()

    def _seconds_since(self, start: float) -> float:
        if self._y.is_cuda:
            torch.cuda.synchronize()
        return time.perf_counter() - start
