"""Generated rows, kept as files between runs."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bench import process
from bench.schuss import Coefficients
from bench.workloads import TALL, TEST_ROWS, Workload

Format = Literal["native", "vw"]

SEEDS = {"train": 1, "test": 2}


@dataclass(frozen=True)
class Datasets:
    """Every file that it hands out is current, complete and in the page cache."""

    generator: Path
    folder: Path

    def train(self, workload: Workload, form: Format = "native", rows: int | None = None) -> Path:
        return self._file(workload, form, "train", rows or workload.rows)

    def test(self, workload: Workload, form: Format = "native") -> Path:
        return self._file(workload, form, "test", TEST_ROWS)

    @contextmanager
    def pipe(self, workload: Workload, rows: int) -> Iterator[process.Stream]:
        command = process.words(self._command(workload, "native", "train", rows))
        with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
            assert writer.stdout is not None
            yield writer.stdout
        if writer.returncode != 0:
            raise process.BenchError(f"the generator ended with status {writer.returncode} before its {rows:,} rows")

    def tall_truth(self) -> Coefficients:
        return Coefficients.from_json(json.loads(process.run([self.generator, TALL.name, "--truth"])))

    def _command(self, workload: Workload, form: Format, part: str, rows: int) -> list[process.Argument]:
        return [self.generator, workload.name, "--rows", rows, "--seed", SEEDS[part], "--format", form]

    def _file(self, workload: Workload, form: Format, part: str, rows: int) -> Path:
        path = self.folder / f"{workload.name}-{part}-{rows}.{'vw' if form == 'vw' else workload.suffix}"
        # The first rows show a change to the generator, where its date would also show every rebuild.
        if not _starts_with(path, process.run(self._command(workload, form, part, min(rows, 1000)))):
            print(f"generating {path}", file=sys.stderr)
            partial = path.with_name(f"{path.name}.partial")
            with partial.open("wb") as file:
                process.run(self._command(workload, form, part, rows), stdout=file)
                # Otherwise the kernel writes it out during a measurement.
                os.fsync(file.fileno())
            partial.replace(path)
        load_into_page_cache(path)
        return path


def _starts_with(path: Path, head: bytes) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as file:
        return file.read(len(head)) == head


def load_into_page_cache(path: Path) -> None:
    with path.open("rb") as file:
        while file.read(1 << 20):
            pass
