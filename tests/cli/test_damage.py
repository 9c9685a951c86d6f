"""Damaged files are refused, and a file that is replaced keeps what belongs to it."""

import gzip
import os
import stat

import pytest
from tables import shop

pytestmark = pytest.mark.smoke
LABEL = ("--label", "bought")


@pytest.fixture
def data(schuss):
    schuss.train(schuss.write("data.csv", shop(200)), *LABEL)
    return "data.csv"


def damaged_copies(content):
    for position in [0, 9, 12, 19, 20, len(content) // 3, len(content) // 2, len(content) - 9, len(content) - 1]:
        yield content[:position]
        yield content[:position] + bytes([content[position] ^ 0x10]) + content[position + 1 :]
    yield content + b"\n"


def test_a_damaged_model_is_refused(schuss, data):
    commands = [("predict", "broken", data), ("eval", "broken", data), ("inspect", "broken")]
    commands.append(("train", data, "--resume", "broken"))
    for i, content in enumerate(damaged_copies(schuss.read("model"))):
        schuss.write("broken", content)
        result = schuss.run(*commands[i % len(commands)], status=1)
        assert not result.stdout
        assert (
            "broken is damaged" in result.stderr or "not a schuss model" in result.stderr or "version" in result.stderr
        )


def test_damaged_packed_rows_are_refused(schuss):
    schuss.run("pack", schuss.write("data.csv", shop(5000)), *LABEL, "-o", "data.rows")
    for i, content in enumerate(damaged_copies(schuss.read("data.rows"))):
        options = [(), ("--stream",), ("--skip-bad-rows",)][i % 3]
        assert "broken" in schuss.fails("train", schuss.write("broken", content), *options, "-o", "model")
    assert "model" not in schuss.files()


def test_a_newer_version_asks_for_an_upgrade(schuss, data):
    content = schuss.read("model")
    schuss.write("model", content[:8] + (99).to_bytes(4, "little") + content[12:])
    assert "version 99" in schuss.fails("predict", "model", data)


def test_model_and_data_in_each_others_place(schuss, data):
    assert "not a schuss model" in schuss.fails("predict", data, "model")
    assert "is a schuss model" in schuss.fails("train", "model")


def test_a_model_may_be_compressed(schuss, data):
    assert schuss.inspect(schuss.write("model.gz", gzip.compress(schuss.read("model")))) == schuss.inspect()


@pytest.mark.parametrize("path", ["absent/model", "."])
def test_a_wrong_output_path_fails_before_any_reading(schuss, path):
    assert "cannot write" in schuss.fails("train", "-", "-o", path)


def test_replacing_a_model_keeps_links_permissions_and_readers(schuss, data):
    model = schuss.folder / "model"
    old = model.read_bytes()
    model.chmod(0o640)
    (schuss.folder / "link").symlink_to("model")
    with model.open("rb") as reader:
        schuss.train(data, *LABEL, "--passes", 1, to="link")
        assert reader.read() == old != model.read_bytes()
    assert (schuss.folder / "link").is_symlink()
    assert stat.S_IMODE(model.stat().st_mode) == 0o640


def test_no_file_takes_the_place_of_a_closed_standard_stream(schuss, data):
    old = schuss.read("model")
    schuss.run("train", data, *LABEL, "-o", "model", preexec_fn=lambda: os.close(2))
    assert schuss.read("model") == old
    assert "standard input" in schuss.fails("predict", "model", "-", "-o", "out", preexec_fn=lambda: os.close(0))
