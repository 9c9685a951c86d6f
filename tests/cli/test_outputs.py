"""An output that cannot be written, or that is also something else, gives an error and harms no file."""

import fcntl
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from harness import finish
from tables import shop

LABEL = ("--label", "bought")
TRAIN = ("train", "data.csv", *LABEL, "--passes", 1)
STREAM = ("train", "data.csv", *LABEL, "--stream")
PREDICT = ("predict", "model", "data.csv")
TUNE = ("tune", "data.csv", *LABEL, "--time", "10ms")
WRITERS = {
    "model": (*TRAIN, "-o"),
    "tuned model": (*TUNE, "-o"),
    "trace": (*TRAIN, "--window", 1, "--trace"),
    "report": (*TRAIN, "--report"),
    "curve": ("curve", "data.csv", *LABEL, "--report"),
    "packed rows": ("pack", "data.csv", *LABEL, "-o"),
    "predictions": (*PREDICT, "-o"),
    "a stream's predictions": (*STREAM, "--predictions"),
}


@pytest.fixture(autouse=True)
def _files(schuss):
    schuss.train(schuss.write("data.csv", shop(100)), *LABEL, "--passes", 1)
    schuss.write("old", "precious")


def contents(schuss):
    return {path: path.read_bytes() for path in schuss.folder.rglob("*") if path.is_file()}


def refused(schuss, *call, status=1, **popen):
    """Returns the message."""
    before = contents(schuss)
    message = schuss.fails(*call, status=status, **popen)
    assert contents(schuss) == before
    return message


def small_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))


@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk_keeps_the_old_file(schuss, name):
    assert "No space left" in refused(schuss, *WRITERS[name], "/dev/full")
    assert "cannot write" in refused(schuss, *WRITERS[name], "old", preexec_fn=small_disk)


def test_a_full_disk_under_checkpoints_and_spilled_rows(schuss):
    schuss.write("old.checkpoint", "earlier")
    call = (*TRAIN, "-o", "old")
    assert "old.checkpoint" in refused(schuss, *call, "--checkpoint-every", "0s", preexec_fn=small_disk)
    assert "TMPDIR" in refused(schuss, *call, "--memory", "1K", preexec_fn=small_disk)


PRINTERS = [
    ("--help",),
    ("--version",),
    ("train", "--help"),
    TRAIN,
    (*STREAM, "--predictions", "-"),
    PREDICT,
    ("eval", "model", "data.csv"),
    ("inspect", "model", "--json"),
    ("serve", "model", "--port", 0, "--read-only"),
]


@pytest.mark.parametrize("call", PRINTERS, ids=str)
def test_standard_output_that_is_full_closed_or_unread(schuss, call):
    with Path("/dev/full").open("wb") as full:
        assert "standard output: No space" in refused(schuss, *call, stdout=full)
    assert "standard output" in refused(schuss, *call, preexec_fn=lambda: os.close(1))
    reader, writer = os.pipe()
    os.close(reader)
    assert "standard output: Broken pipe" in refused(schuss, *call, stdout=writer)
    os.close(writer)


def test_a_pipe_that_does_not_block_gets_everything(schuss):
    schuss.write("data.csv", shop(2000))
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    os.set_blocking(writer, False)
    process = schuss.start(*PREDICT, stdout=writer)
    os.close(writer)
    with open(reader) as lines:  # noqa: PTH123
        assert len(list(lines)) == 2001
    finish(process)


@pytest.mark.parametrize("name", WRITERS)
def test_an_input_is_never_overwritten(schuss, name):
    (schuss.folder / "soft").symlink_to("data.csv")
    (schuss.folder / "hard").hardlink_to(schuss.folder / "data.csv")
    for path in ("soft", "hard"):
        assert "is an input" in refused(schuss, *WRITERS[name], path, status=2)
    call = ["parts" if word == "data.csv" else word for word in WRITERS[name]]
    assert "is an input" in refused(schuss, *call, schuss.write("parts/deep/a.csv", shop(100)), status=2)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ((*PREDICT, "-o", "./model"), "is an input"),
        ((*TRAIN, "--validate", "old", "-o", "old"), "is an input"),
        (("train", "old.checkpoint", *LABEL, "-o", "old"), "is an input"),
        ((*TUNE, "-o", "new", "--report", "new.best"), "the model"),
        ((*TRAIN, "--resume", "model", "--report", "model"), "the model"),
        ((*STREAM, "-o", "new", "--predictions", "./new"), "the model"),
        ((*STREAM, "-o", "new", "--predictions", "new.checkpoint"), "the model"),
        ((*STREAM, "-o", "new", "--trace", "ahead"), "the model"),
        ((*STREAM, "--trace", "new", "--predictions", "ahead"), "the same file"),
        (("train", "--output=", "old", "data.csv", *LABEL), "lacks its value"),
        ((*TRAIN, "-o", "--no-shuffle"), "lacks its value"),
        ((*TRAIN, "--trace", "old", "--report", "old"), "the same file"),
    ],
    ids=str,
)
def test_no_file_has_two_roles(schuss, call, cause):
    schuss.write("old.checkpoint", shop(100))
    (schuss.folder / "ahead").symlink_to("new")
    assert cause in refused(schuss, *call, status=2)


@pytest.mark.parametrize(
    ("call", "path"),
    [
        (PREDICT, "data.csv"),
        (PREDICT, "model"),
        (("inspect", "model"), "model"),
        (("predict", "model", "parts"), "parts/a.csv"),
        ((*TRAIN, "-o", "model"), "model"),
        ((*TRAIN, "--trace", "old"), "old"),
    ],
    ids=str,
)
def test_a_shell_cannot_append_to_an_input_or_an_output(schuss, call, path):
    schuss.write("parts/a.csv", shop(100))
    with (schuss.folder / path).open("ab") as file:
        assert "standard output goes to" in refused(schuss, *call, status=2, stdout=file)


def test_standard_input_is_an_input_too(schuss):
    with (schuss.folder / "data.csv").open("rb") as file:
        assert "is an input" in refused(schuss, "train", "-", *LABEL, "-o", "data.csv", status=2, stdin=file)


def test_a_descriptor_that_appends_keeps_what_was_there(schuss):
    with (schuss.folder / "old").open("ab") as file:
        schuss.run(*PREDICT, "-o", "/dev/stdout", stdout=file)
    assert schuss.read("old").decode() == "precious" + schuss.run(*PREDICT).stdout


def test_a_link_to_a_model_that_is_yet_to_come_stays_a_link(schuss):
    (schuss.folder / "ahead").symlink_to("new")
    schuss.run(*TRAIN, "-o", "ahead")
    assert (schuss.folder / "ahead").is_symlink()
    assert schuss.read("new") == schuss.read("model")


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write any file")
def test_a_protected_file_is_not_replaced(schuss):
    (schuss.folder / "old").chmod(0o444)
    assert "Permission denied" in refused(schuss, *TRAIN, "-o", "old")


def test_a_stream_that_fails_keeps_its_older_predictions(schuss):
    schuss.write("data.csv", shop(9000) + "oops\n")
    assert "--skip-bad-rows" in refused(schuss, *STREAM, "--predictions", "old")
    assert "no rows" in refused(schuss, "train", "-", "--predictions", "old", stdin=subprocess.DEVNULL)


def test_a_kill_while_writing_leaves_the_old_file_and_no_other(schuss):
    before = contents(schuss)
    process = schuss.start("predict", "model", "-", "-o", "old")
    header, rows = shop(1000).encode().split(b"\n", 1)
    process.stdin.write(header + b"\n")
    while not any(link.is_file() and link.stat().st_size for link in Path(f"/proc/{process.pid}/fd").iterdir()):
        process.stdin.write(rows * 20)
    process.kill()
    finish(process, status=-signal.SIGKILL)
    assert contents(schuss) == before
