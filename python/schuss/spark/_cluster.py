"""The engine's rounds as Spark jobs."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from pyspark import RDD, Broadcast, StorageLevel
from pyspark.sql import DataFrame

from schuss import _native
from schuss._options import make_options
from schuss._supervise import Errands, supervise
from schuss.spark import _tasks
from schuss.spark._columns import Columns

_FAN_IN = 16
"""The most sums that one task, or the driver, adds. A power of two, so that they make one subtree."""
_LARGE_REQUEST = 1 << 19
_PARTITIONS_IN_A_SHARD = 8
_ATTEMPTS = 3
_RESOURCES = ("memory", "device", "device_memory")


class _SmallRequest(NamedTuple):
    value: bytes


class SparkCluster:
    """What python/native/cluster.cpp calls. Jobs start on the caller's thread, and so belong to its job group."""

    def __init__(self, rows: DataFrame, columns: Columns, resources: Mapping[str, Any]) -> None:
        self.errands = Errands()
        self._rows = rows
        self._columns = columns
        self._resources = resources
        self._lots: RDD[Any] | None = None
        self._shards: RDD[Any] | None = None
        self._placement = b""
        self._broadcasts: list[Broadcast[bytes]] = []

    def read(self, request: bytes, keeps_frames: bool) -> list[bytes]:
        return self.errands.call(partial(self._read, request, keeps_frames))

    def map(self, request: bytes) -> list[bytes]:
        return self.errands.call(partial(self._map, request))

    def deal(self, request: bytes, placement: bytes, shards: int) -> None:
        self.errands.call(partial(self._deal, request, placement, shards))

    def close(self) -> None:
        for cached in (self._lots, self._shards):
            if cached is not None:
                cached.unpersist()
        self._destroy_broadcasts(0)

    def _read(self, request: bytes, keeps_frames: bool) -> list[bytes]:
        task = partial(_tasks.read, self._send(request), self._columns)
        lots = self._rows.mapInArrow(task, "kind int, content binary").rdd
        if keeps_frames:
            if self._lots is not None:
                self._lots.unpersist()
            self._lots = lots.persist(StorageLevel.MEMORY_AND_DISK_DESER)
        return _reduce(lots.mapPartitionsWithIndex(_tasks.sum_of_share))

    def _deal(self, request: bytes, placement: bytes, shards: int) -> None:
        """It happens within the job of the next round."""
        assert self._lots is not None
        pieces = self._lots.mapPartitionsWithIndex(partial(_tasks.deal, self._send(request), shards))
        self._shards = pieces.partitionBy(shards, int).persist(StorageLevel.MEMORY_AND_DISK_DESER)
        self._placement = placement

    def _map(self, request: bytes) -> list[bytes]:
        assert self._shards is not None
        lasting = len(self._broadcasts)  # Spark needs those to compute a lost shard again
        task = partial(_tasks.map_shard, self._send(request), self._placement, self._resources)
        sums = _reduce(self._shards.mapPartitionsWithIndex(task))
        self._destroy_broadcasts(lasting)
        if self._lots is not None:
            self._lots.unpersist()
            self._lots = None
        return sums

    def _send(self, request: bytes) -> _tasks.Request:
        if len(request) < _LARGE_REQUEST:
            return _SmallRequest(request)
        self._broadcasts.append(self._rows.sparkSession.sparkContext.broadcast(request))
        return self._broadcasts[-1]

    def _destroy_broadcasts(self, kept: int) -> None:
        while len(self._broadcasts) > kept:
            self._broadcasts.pop().destroy()


def _reduce(sums: RDD[tuple[int, _tasks.Result]]) -> list[bytes]:
    """As treeReduce, but of neighbours and in their order, so that the result is the same on any executors."""
    while (count := sums.getNumPartitions()) > _FAN_IN:
        grouped = sums.keyBy(lambda row: row[0] // _FAN_IN).partitionBy(-(-count // _FAN_IN), int)
        sums = grouped.mapPartitionsWithIndex(_tasks.add)
    return _tasks.in_order_of_index(sums.collect())


def train(
    rows: DataFrame, columns: Columns, head: _native.Data, has_more_rows: bool, keywords: Mapping[str, Any]
) -> tuple[_native.Model, _native.Summary]:
    options = make_options({key: value for key, value in keywords.items() if key != "progress"}, for_arrays=True)
    resources = {key: keywords[key] for key in _RESOURCES if key in keywords}
    shards = rows.sparkSession.sparkContext.defaultParallelism
    if has_more_rows and "shards" not in keywords:  # a task holds its shard in memory
        shards = max(shards, rows.rdd.getNumPartitions() // _PARTITIONS_IN_A_SHARD)
    for _ in range(_ATTEMPTS):
        cluster = SparkCluster(rows, columns, resources)
        try:
            work = partial(_native.train_on_cluster, cluster, shards, has_more_rows, head, options)
            return supervise(work, cluster.errands, keywords.get("progress", False))
        except _tasks.RowsChanged:
            continue
        finally:
            cluster.close()
    raise _tasks.RowsChanged(
        "Spark keeps losing partitions of the DataFrame, which has other rows or another order each time it is "
        "computed. Checkpoint it, or write it to files first"
    )
