"""What executors do in the rounds of a fit. Each task is a pure function of its arguments, so Spark may repeat it.

A failure of the engine would only come again, so it takes the place of the task's result instead of failing the task.
"""

import pickle
from collections.abc import Iterable, Iterator, Mapping
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Protocol

from schuss import _native
from schuss._errors import Error
from schuss._options import make_options

if TYPE_CHECKING:
    import pyarrow as pa

    from schuss.spark._columns import Columns

Result = bytes | Error
SUM, FRAME, FAILURE = range(3)
"""The kinds of rows that reading gives."""


class RowsChanged(Error):  # noqa: N818
    """Spark has computed a lost partition again, and it came out differently."""


class Request(Protocol):
    @property
    def value(self) -> bytes: ...


def _worker(resources: Mapping[str, Any]) -> _native.Worker:
    return _native.Worker(make_options({**resources, "threads": 1}))


def read(request: Request, columns: "Columns", batches: Iterable["pa.RecordBatch"]) -> Iterator["pa.RecordBatch"]:
    import pyarrow as pa
    from pyspark import TaskContext

    def row(kind: int, content: bytes) -> pa.RecordBatch:
        offsets = pa.array([0, len(content)], pa.int32()).buffers()[1]
        cell = pa.Array.from_buffers(pa.binary(), 1, [None, offsets, pa.py_buffer(content)])
        return pa.record_batch([pa.array([kind], pa.int32()), cell], names=["kind", "content"])

    task = TaskContext.get()
    assert task is not None
    try:
        total, frames = _worker({}).read(request.value, columns.data_of(batches), task.partitionId())
    except Error as error:
        yield row(FAILURE, pickle.dumps(error))
        return
    yield row(SUM, total)
    frames.reverse()
    while frames:
        yield row(FRAME, frames.pop())


def sum_of_share(index: int, rows: Iterable[tuple[int, bytes]]) -> list[tuple[int, Result]]:
    return [
        (index, pickle.loads(content) if kind == FAILURE else bytes(content)) for kind, content in rows if kind != FRAME
    ]


def deal(
    request: Request, shards: int, index: int, rows: Iterable[tuple[int, bytes]]
) -> Iterator[tuple[int, tuple[int, Result]]]:
    worker = _worker({})
    worker.begin_dealing(request.value, index)
    for kind, content in rows:
        if kind == FRAME:
            yield from worker.deal(bytes(content))
    if not worker.end_dealing():
        yield from ((shard, (-1, RowsChanged())) for shard in range(shards))


def map_shard(
    request: Request,
    placement: bytes,
    resources: Mapping[str, Any],
    index: int,
    rows: Iterable[tuple[int, tuple[int, Result]]],
) -> list[tuple[int, Result]]:
    pieces = sorted((piece for _, piece in rows), key=itemgetter(0), reverse=True)

    def in_order() -> Iterator[bytes]:
        while pieces:  # each is freed as soon as it is stored
            yield checked(pieces.pop()[1])

    worker = _worker(resources)
    try:
        worker.hold(placement, index, in_order())
        return [(index, worker.map(request.value))]
    except Error as error:
        return [(index, error)]


def add(index: int, rows: Iterable[tuple[int, tuple[int, Result]]]) -> list[tuple[int, Result]]:
    try:
        return [(index, _worker({}).add(in_order_of_index(row for _, row in rows)))]
    except Error as error:
        return [(index, error)]


def in_order_of_index(results: Iterable[tuple[int, Result]]) -> list[bytes]:
    """Raises the first failure."""
    return [checked(result) for _, result in sorted(results, key=itemgetter(0))]


def checked(result: Result) -> bytes:
    if isinstance(result, Error):
        raise result
    return result
