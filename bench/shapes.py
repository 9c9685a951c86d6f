"""Data as users bring it and the main workloads do not: the rows, and how their files are stored."""

import itertools
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from bench import process
from bench.datasets import Datasets, load_into_page_cache
from bench.workloads import CLICKS, DENSE, Workload

Storage = Literal["csv", "gz", "zst", "parquet", "jsonl", "parts"]

ROWS_IN_PART = 100
PACKERS = {"gz": "gzip", "zst": "zstd"}  # at their default levels


@dataclass(frozen=True)
class Shape:
    workload: Workload  # with the rows of the large size
    storage: Storage = "csv"
    is_numeric: bool = True  # Encoding words takes scikit-learn many times as long as VW's whole run.

    @property
    def suits_vw(self) -> bool:
        return self.storage not in ("parquet", "jsonl")

    def files(self, datasets: Datasets, form: Literal["native", "vw"]) -> Path:
        """A file or a folder, current and in the page cache."""
        plain = datasets.train(self.workload, form)
        if self.storage == "csv":
            return plain
        path = plain.with_name(f"{plain.name}.{self.storage}")
        if not path.exists() or path.stat().st_mtime < plain.stat().st_mtime:
            partial = path.with_name(f"{path.name}.partial")
            self._convert(plain, partial)
            shutil.rmtree(path, ignore_errors=True)
            partial.replace(path)
        for file in parts_of(path):
            load_into_page_cache(file)
        return path

    def _convert(self, plain: Path, path: Path) -> None:
        import polars

        if self.storage in PACKERS:
            process.require(PACKERS[self.storage], "install it")
            with path.open("wb") as file:
                process.run([PACKERS[self.storage], "-c", plain], stdout=file)
        elif self.storage == "parquet":
            polars.read_csv(plain).to_pandas().to_parquet(path)
        elif self.storage == "jsonl":
            polars.scan_csv(plain).sink_ndjson(path)
        else:
            _split(plain, path)


def parts_of(path: Path) -> list[Path]:
    return sorted(path.iterdir()) if path.is_dir() else [path]


def _split(plain: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    with plain.open("rb") as file:
        header = file.readline() if plain.suffix == ".csv" else b""
        for index, lines in enumerate(iter(lambda: b"".join(itertools.islice(file, ROWS_IN_PART)), b"")):
            (folder / f"part-{index:06}{plain.suffix}").write_bytes(header + lines)


def _own(name: str, rows: int) -> Workload:
    return Workload(name, rows, "logistic", "label")


_CLICKS = replace(CLICKS, rows=1_000_000)

SHAPES = {
    "wide": Shape(_own("wide", 10_000)),
    "classes": Shape(replace(_own("classes", 20_000), classes=1000)),
    "prose": Shape(_own("prose", 200_000), is_numeric=False),
    "digits": Shape(_own("digits", 1_000_000)),
    "savetxt": Shape(_own("savetxt", 1_000_000)),
    "exponents": Shape(_own("exponents", 1_000_000)),
    "gzip": Shape(_CLICKS, "gz", is_numeric=False),
    "zstd": Shape(_CLICKS, "zst", is_numeric=False),
    "parquet": Shape(DENSE, "parquet"),
    "jsonl": Shape(replace(DENSE, rows=1_000_000), "jsonl"),
    "files": Shape(_CLICKS, "parts", is_numeric=False),
}
