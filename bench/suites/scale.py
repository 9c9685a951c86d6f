"""Hundreds of millions of rows in bounded memory and linear time. Each size runs once."""

from bench.context import Context
from bench.process import Usage
from bench.scoreboard import MEBIBYTES, NUMBER
from bench.workloads import TALL

BASE_ROWS = 10_000_000
FILE_ROWS = 100_000_000
PIPE_ROWS = 300_000_000
FILE_MEMORY_MIB = 1024
PIPE_MEMORY_MIB = 256
# Three digits of coefficients of order 1. The standard error is 1e-4 at 100 million rows.
COEFFICIENT_ERROR = 1e-3
# Single runs vary by a third, and only the large file spills to disk.
TIME_PER_ROW_GROWTH = 1.5


def run(context: Context) -> None:
    if TALL not in context.workloads:
        print(f"  skipped: it runs on {TALL.name} only")
        return

    base, large = _from_file(context, BASE_ROWS), _from_file(context, FILE_ROWS)
    _judge_coefficients(context, f"file, {_millions(FILE_ROWS)}")
    _judge_growth(context, "file: time per row", base.seconds, large.seconds, FILE_ROWS)

    base, large = _from_pipe(context, BASE_ROWS), _from_pipe(context, PIPE_ROWS)
    _judge_coefficients(context, f"pipe, {_millions(PIPE_ROWS)}")
    # The clock would time the generator, which is the slower end of the pipe.
    _judge_growth(context, "pipe: processor time per row", base.cpu_seconds, large.cpu_seconds, PIPE_ROWS)


def _from_file(context: Context, rows: int) -> Usage:
    usage = context.schuss(TALL).train_usage(context.datasets.train(TALL, rows=rows), "--memory", "1G")
    _judge_memory(context, f"file, {_millions(rows)}", usage, FILE_MEMORY_MIB)
    return usage


def _from_pipe(context: Context, rows: int) -> Usage:
    with context.datasets.pipe(TALL, rows) as pipe:
        usage = context.schuss(TALL).stream_usage(pipe, rows)
    _judge_memory(context, f"pipe, {_millions(rows)}", usage, PIPE_MEMORY_MIB)
    return usage


def _judge_memory(context: Context, source: str, usage: Usage, limit_mib: int) -> None:
    context.board.at_most(f"{source}: peak memory", ("schuss", usage.peak_mib), ("limit", limit_mib), MEBIBYTES)


def _judge_coefficients(context: Context, source: str) -> None:
    found, truth = context.schuss(TALL).coefficients(), context.datasets.tall_truth()
    errors = [abs(found.weights.get(name, 0.0) - weight) for name, weight in truth.weights.items()]
    worst = max(abs(found.intercept - truth.intercept), *errors)
    context.board.at_most(f"{source}: coefficient error", ("schuss", worst), ("limit", COEFFICIENT_ERROR), NUMBER)


def _judge_growth(context: Context, topic: str, base_seconds: float, large_seconds: float, large_rows: int) -> None:
    base = (_millions(BASE_ROWS), 1e9 * base_seconds / BASE_ROWS)
    large = (_millions(large_rows), 1e9 * large_seconds / large_rows)
    context.board.at_most(topic, large, base, "{:.1f} ns", TIME_PER_ROW_GROWTH)


def _millions(rows: int) -> str:
    return f"{rows // 1_000_000}M"
