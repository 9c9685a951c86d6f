"""Files that an earlier schuss wrote still mean the same. make_fixtures.py wrote them."""

from pathlib import Path

import numpy as np
import pytest

pytestmark = [pytest.mark.smoke, pytest.mark.parametrize("version", ["version-1"])]
DATA = dict.fromkeys(["stored", "stream", "fm", "mlp"], "table.csv") | {"libsvm": "libsvm.txt", "vw": "vw.txt"}


@pytest.fixture
def old(version):
    return Path(__file__).parent / version


def check_predictions(schuss, model, data, expected, tolerance=1e-5):
    ours, theirs = schuss.run("predict", model, data).stdout.splitlines(), expected.read_text().splitlines()
    assert ours[0] == theirs[0]
    ours, theirs = (np.loadtxt(lines[1:], delimiter=",", usecols=-1) for lines in (ours, theirs))
    assert ours == pytest.approx(theirs, abs=tolerance)


@pytest.mark.parametrize("name", DATA)
def test_a_model(schuss, old, name):
    check_predictions(schuss, old / f"{name}.schuss", old / DATA[name], old / f"{name}.predictions")
    assert schuss.inspect(old / f"{name}.schuss")["effects"]


def test_packed_rows(schuss, old):
    check_predictions(schuss, old / "stored.schuss", old / "table.rows", old / "stored.predictions")
    assert schuss.model_bytes(old / "table.rows") == schuss.model_bytes(
        old / "table.csv", "--label", "sold", "--text", "note"
    )


@pytest.mark.parametrize("name", ["stored", "stream"])
def test_a_checkpoint(schuss, old, name):
    assert schuss.train(old / "table.csv", "--resume", old / f"{name}.checkpoint")["rows"] == 16
    # Another processor rounds the remaining steps differently.
    check_predictions(schuss, "model", old / "table.csv", old / f"{name}.predictions", tolerance=0.01)


def test_a_server_log(schuss, serve, old):
    for name in ("served.schuss", "served.schuss.log"):
        schuss.write(name, (old / name).read_bytes())
    retried = serve(model="served.schuss").ok(
        "/learn", (old / "table.csv").read_text(), "text/csv", Idempotency_Key="table"
    )
    assert retried == {"learned": 0, "duplicates": 16, "rows": 32}
