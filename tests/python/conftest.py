import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def numbers(rng):
    """Columns on different scales, and a score that they decide."""
    X = rng.normal(size=(600, 11)) * np.geomspace(0.01, 100, 11) + np.arange(11)
    return X, (X - X.mean(0)) / X.std(0) @ rng.normal(size=11) + rng.normal(size=600)


@pytest.fixture
def frame(rng):
    """A column of every kind, with nulls, and the labels `bought` and `spent`."""
    rows = 900
    words = np.array(["good", "bad", "cheap", "slow", "fine", "late", "nice", "poor"])
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 80, rows),
            "income": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(50_000, 9000, rows).round(2)),
            "city": rng.choice(["Oslo", "Lima", "São Paulo", "a rather long name, beyond 16 bytes", None], rows),
            "member": rng.random(rows) < 0.4,
            "when": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 3e7, rows), unit="s"),
            "review": [" ".join(rng.choice(words, 6)) for _ in range(rows)],
        }
    )
    score = table.age / 15 + 2 * (table.city == "Oslo") + table.member + table.review.str.count("good") - 5
    score += (table.when.dt.hour > 12) + rng.normal(size=rows)
    return table.assign(bought=np.where(score > 0, "yes", "no"), spent=(100 + 10 * score).round(2))


@pytest.fixture
def command(tmp_path):
    """Runs the program in the test's folder, and returns what it prints."""
    program = Path(os.environ.get("SCHUSS_PROGRAM", Path(sys.executable).with_name("schuss")))

    def run(*arguments, status=0):
        result = subprocess.run([program, *map(str, arguments)], cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == status, result.stderr
        return result.stderr if status else result.stdout

    return run


@pytest.fixture
def shared():
    if not (ROOT.parent / "shared" / "data").is_dir():
        pytest.skip("the public data is not in ../shared/data")
    return ROOT.parent / "shared" / "data"
