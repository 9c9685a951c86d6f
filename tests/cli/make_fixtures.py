"""Writes the files that test_stored_formats.py opens: python tests/cli/make_fixtures.py tests/cli/version-N

Files of a released version must stay readable, so a new format gets a new folder and the old ones stay as they are.
"""

import gzip
import sys
from pathlib import Path

from harness import Schuss
from interruption import checkpoints_of
from serving import Server, as_rows
from tables import as_csv, as_libsvm, as_vw, classes

ROWS = range(16)
# Whole numbers, so that the sums by which a checkpoint knows its data are the same on every processor.
TABLE = {
    "size": [i * 7 % 16 for i in ROWS],
    "town": ["Bern", "Graz", "", "Llanfairpwllgwyngyll"] * 4,
    "note": ["very good", "bad"] * 8,
    "sold": ["yes" if i * 7 % 16 > 5 + i % 4 else "no" for i in ROWS],
}
COLUMNS = ("--label", "sold", "--text", "note")


def main(folder):
    schuss = Schuss(folder)
    table = schuss.write("table.csv", as_csv(TABLE))
    schuss.run("pack", table, *COLUMNS, "-o", "table.rows")
    for name, options in [("stored", ("--passes", 3)), ("stream", ("--stream",))]:
        checkpoints = checkpoints_of(schuss, table, *COLUMNS, *options)
        # A stream's state is mostly zeros, and schuss reads gzip.
        schuss.write(f"{name}.checkpoint", gzip.compress(checkpoints[len(checkpoints) // 2], mtime=0))
        (folder / "model").rename(folder / f"{name}.schuss")
        schuss.run("predict", f"{name}.schuss", table, "-o", f"{name}.predictions")
    for name, options in [("fm", ("--rank", 2, "--knots", 2)), ("mlp", ("--hidden", "8,6"))]:
        schuss.train(table, *COLUMNS, *options, "--passes", 30, "--rate", 0.02, to=f"{name}.schuss")
        schuss.run("predict", f"{name}.schuss", table, "-o", f"{name}.predictions")
    server = Server(schuss, *COLUMNS, "--loss", "logistic", model="served.schuss")
    server.ok("/learn", as_csv(TABLE), "text/csv", Idempotency_Key="table")
    server.ok("/learn", as_rows(TABLE))
    server.kill()
    (folder / "served.schuss.lock").unlink()
    x, y = classes(9)
    for name, write, loss in [("libsvm", as_libsvm, "softmax"), ("vw", as_vw, "squared")]:
        data = schuss.write(f"{name}.txt", write(x, y))
        schuss.train(data, "--loss", loss, to=f"{name}.schuss")
        schuss.run("predict", f"{name}.schuss", data, "-o", f"{name}.predictions")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    main(Path(sys.argv[1]))
