"""Calls the CUDA module as src/cuda/module.h describes it, so that PyTorch and schuss can be given the same rows."""

import ctypes
from collections.abc import Iterable
from ctypes import POINTER, byref, c_char_p, c_float, c_uint64, c_void_p
from pathlib import Path

import numpy as np
import torch

from bench.process import BenchError

MODULE_VERSION = 2
LOGISTIC = 1
SOFTMAX = 2


class Task(ctypes.Structure):
    _fields_ = (
        *((name, c_uint64) for name in ("columns", "stride", "most_rows", "memory", "buffers", "loss", "outputs")),
        ("parameter", c_float),
        ("rounding", c_float),
        ("has_weights", c_uint64),
        ("hidden_layers", c_uint64),
        ("hidden", c_void_p),
        ("batch_rows", c_uint64),
    )


class StagedRows(ctypes.Structure):
    _fields_ = tuple((name, POINTER(c_float)) for name in ("values", "labels", "weights"))


class Pass:
    """Rows that stay on the GPU. The columns must be a multiple of 4, so that rows need no padding."""

    def __init__(self, module: Path, rows: int, columns: int, outputs: int) -> None:
        self._module = ctypes.CDLL(str(module))
        if self._module.schuss_cuda_version() != MODULE_VERSION:
            raise BenchError(f"{module} is from another version")
        self._handle = c_void_p()
        self._outputs = outputs
        self._width = 1 if outputs == 1 else -(-outputs // 8) * 8
        task = Task(columns, columns, rows, 2**63, 1, LOGISTIC if outputs == 1 else SOFTMAX, outputs)
        kept_rows = c_uint64()
        self._call("open", byref(task), byref(self._handle), byref(kept_rows))
        if kept_rows.value < rows:
            raise BenchError(f"only {kept_rows.value:,} of {rows:,} rows fit on this GPU")

    def close(self) -> None:
        self._module.schuss_cuda_close(self._handle)

    def gradient(self, weights: torch.Tensor, chunks: Iterable[tuple[torch.Tensor, torch.Tensor]] = ()) -> torch.Tensor:
        """The mean gradient. Both it and the weights are [column][output] on the host. The first call brings rows."""
        padded = np.zeros((-(-len(weights) // 8) * 8, self._width), np.float32)
        padded[: len(weights), : self._outputs] = weights.numpy()
        self._call("begin", self._handle, c_void_p(padded.ctypes.data))
        first_row = 0
        for x, y in chunks:
            staged = StagedRows()
            self._call("borrow", self._handle, c_uint64(0), c_uint64(len(x)), byref(staged))
            torch.from_numpy(np.ctypeslib.as_array(staged.values, x.shape)).copy_(x)
            torch.from_numpy(np.ctypeslib.as_array(staged.labels, y.shape)).copy_(y)
            self._call("send", self._handle, c_uint64(0), c_uint64(first_row))
            first_row += len(x)
        sums = np.empty(padded.shape)
        cost_and_weight = np.empty(2)
        self._call("finish", self._handle, c_void_p(sums.ctypes.data), c_void_p(cost_and_weight.ctypes.data))
        return torch.from_numpy(sums[: len(weights), : self._outputs] / cost_and_weight[1])

    def _call(self, name: str, *arguments: object) -> None:
        function = getattr(self._module, f"schuss_cuda_{name}")
        function.restype = c_char_p
        if message := function(*arguments):
            raise BenchError(f"the GPU failed: {message.decode()}")
