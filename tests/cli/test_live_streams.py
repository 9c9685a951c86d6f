"""Streams that do not end: pipes that trickle, and logs that rotate."""

import csv
import io
import json
import math
import signal
import time
import zlib

import pytest
from harness import HANG, cases, finish
from tables import amounts, answers, as_csv, as_libsvm, clicks, numeric

HEADER, *LINES = as_csv(numeric(*amounts(6000))).splitlines(keepends=True)
SQUARED = ("--label", "y", "--loss", "squared")


def wait_until(condition, process):
    deadline = time.monotonic() + HANG
    while not condition():
        assert process.poll() is None, finish(process).stderr
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.mark.parametrize("form", cases(["csv", "gzip", "jsonl", "libsvm"], smoke=["csv"]))
def test_each_row_is_answered_before_the_next_is_sent(schuss, form):
    lines = {
        "jsonl": [json.dumps(row) + "\n" for row in csv.DictReader([HEADER, *LINES])],
        "libsvm": as_libsvm(*amounts(6000)).splitlines(keepends=True),
    }.get(form, [HEADER + LINES[0], *LINES[1:]])
    options = SQUARED[2:] if form == "libsvm" else SQUARED
    process = schuss.start("train", "-", *options, "--predictions", "-", "-o", "model")
    packer = zlib.compressobj(wbits=31)
    answered = []

    def send(text):
        content = text.encode()
        process.stdin.write(packer.compress(content) + packer.flush(zlib.Z_SYNC_FLUSH) if form == "gzip" else content)
        process.stdin.flush()

    for first, end in [
        (0, 1),
        (1, 2),
        (2, 3),
        (3, 2000),
        (2000, 4000),
        (4000, 5990),
        *((i, i + 1) for i in range(5990, 6000)),
    ]:
        text = "".join(lines[first:end])
        send(text[:-3])
        time.sleep(0.01)
        send(text[-3:])
        while len(answered) < 1 + end:
            answered.append(process.stdout.readline())
    finish(process, feed=packer.flush() if form == "gzip" else "")
    schuss.train(schuss.write("data", "".join(lines)), *options, "--stream", "--predictions", "out", to="whole")
    assert (b"".join(answered), schuss.read("model")) == (schuss.read("out"), schuss.read("whole"))


def test_pauses_change_no_byte_of_a_hashed_model(schuss):
    content = clicks(30_000).encode()
    options = ("--label", "y", "--bits", 10, "--stream")
    process = schuss.start("train", "-", *options, "-o", "paused")
    for first in range(0, len(content), 50_001):
        process.stdin.write(content[first : first + 50_001])
        process.stdin.flush()
        time.sleep(0.01)
    finish(process)
    assert schuss.model_bytes(schuss.write("data.csv", content), *options) == schuss.read("paused")


def test_predictions_are_from_before_each_row_and_give_the_progressive_loss(schuss):
    x, y = answers(6000)
    summary = schuss.train(
        schuss.write("a.csv", as_csv(numeric(x, y))), "--label", "y", "--stream", "--predictions", "a"
    )
    rows = list(csv.DictReader(io.StringIO(schuss.read("a").decode())))
    assert rows[0] == {"prediction": "", "p_0": "", "p_1": ""}
    costs = [-math.log(float(row[f"p_{label}"])) for row, label in zip(rows[1:], y[1:], strict=True)]
    assert summary["progressive_loss"] == pytest.approx(sum(costs) / len(costs), rel=2e-3)
    for row in (0, 1, 15, 300, 4095, 5000):  # a row's own label must not matter
        changed = y.copy()
        changed[row] = 1 - y[row]
        schuss.train(
            schuss.write("b.csv", as_csv(numeric(x, changed))), "--label", "y", "--stream", "--predictions", "b"
        )
        assert schuss.read("a").splitlines()[: row + 2] == schuss.read("b").splitlines()[: row + 2]


@pytest.mark.parametrize("rotation", cases(["rename", "rename without a header", "truncate"], smoke=["rename"]))
def test_a_followed_log_loses_no_row_to_rotation_or_a_restart(schuss, rotation):
    log = schuss.folder / schuss.write("log.csv", HEADER + "".join(LINES[:10]))

    def append(text, path=log):
        with path.open("a") as file:
            file.write(text)

    def wait_for_predictions(name, count):
        path = schuss.folder / name
        wait_until(lambda: path.exists() and path.read_text().count("\n") == 1 + count, process)

    process = schuss.start("train", log, *SQUARED, "--follow", "--predictions", "first", "-o", "model")
    wait_for_predictions("first", 10)
    append("".join(LINES[10:4500]) + LINES[4500][:5])
    wait_for_predictions("first", 4500)
    append(LINES[4500][5:])
    if rotation == "truncate":
        wait_for_predictions("first", 4501)
        log.write_text(HEADER + "".join(LINES[4501:5000]))
    else:
        old = log.rename(schuss.folder / "log.1")
        log.touch()
        append(LINES[4501], old)  # its writer has not yet opened the new one
        append((HEADER if rotation == "rename" else "") + "".join(LINES[4502:5000]))
    wait_for_predictions("first", 5000)
    append("".join(LINES[5000:5100]))
    wait_for_predictions("first", 5100)
    process.send_signal(signal.SIGTERM)
    finish(process)
    assert schuss.inspect()["rows"] == 5100

    append("".join(LINES[5100:]))
    process = schuss.start(
        "train", log, "--follow", "--resume", "model.checkpoint", "--predictions", "second", "-o", "model"
    )
    wait_for_predictions("second", 900)
    process.send_signal(signal.SIGTERM)
    finish(process)
    followed = schuss.read("model")
    assert followed == schuss.model_bytes(schuss.write("all.csv", HEADER + "".join(LINES)), *SQUARED, "--stream")


def test_an_idle_pipe_gets_its_snapshot_and_tells_its_news(schuss):
    x, y = amounts(20_000)
    y[10_000:] += 30
    process = schuss.start("train", "-", *SQUARED, "-o", "model", "--checkpoint-every", "50ms")
    process.stdin.write(as_csv(numeric(x, y)).encode())
    process.stdin.flush()
    while b"the mean label rose" not in (line := process.stderr.readline()):
        assert line
    path = schuss.folder / "model.checkpoint"
    wait_until(lambda: path.exists() and schuss.inspect(path)["rows"] == 20_000, process)
    process.kill()
    finish(process, status=-signal.SIGKILL)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("- --follow", "needs a file"),
        ("a.csv --predictions p", "--stream"),
        ("a.csv --stream --predictions a.csv", "a.csv"),
    ],
)
def test_wrong_calls(schuss, arguments, cause):
    schuss.write("a.csv", HEADER + LINES[0])
    assert cause in schuss.fails("train", *arguments.split(), *SQUARED, status=2)
    assert schuss.read("a.csv").decode() == HEADER + LINES[0]
