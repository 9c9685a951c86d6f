"""Compressed files, folders, pipes and several files."""

import gzip
import subprocess

import pytest
from harness import TEXTBOOK, finish
from tables import amounts, answers, as_csv, as_libsvm, as_vw, numeric, shop, zstd

LABEL = ("--label", "bought")
QUICK = (*LABEL, "--passes", 1, "--l2", 0, "--rate", 0.3)
IN_ORDER = (*TEXTBOOK, "--rate", 0.01, "--passes", 1)


def in_two(compress):
    return lambda content: compress(content[:100_001]) + compress(content[100_001:])


@pytest.mark.parametrize(
    "compress", [gzip.compress, zstd, in_two(gzip.compress), in_two(zstd)], ids=["gzip", "zstd", "members", "frames"]
)
def test_compression_is_known_by_content(schuss, compress):
    plain = schuss.write("plain.csv", shop(6000))
    packed = schuss.write("packed.txt", compress(shop(6000).encode()))
    assert schuss.model_bytes(packed, *QUICK) == schuss.model_bytes(plain, *QUICK)
    assert schuss.predict("-", feed=schuss.read(packed)) == schuss.predict(plain)


@pytest.mark.smoke
@pytest.mark.parametrize("compress", [gzip.compress, zstd], ids=["gzip", "zstd"])
@pytest.mark.parametrize("cut", [3, 5000])
def test_a_truncated_archive_fails(schuss, compress, cut, mode):
    data = schuss.write("data", compress(shop(3000).encode())[:-cut])
    assert "cut short" in schuss.fails("train", data, *LABEL, *mode, "--skip-bad-rows", "-o", "model")
    assert schuss.files() == [data]


@pytest.mark.parametrize("compress", [gzip.compress, zstd], ids=["gzip", "zstd"])
def test_bytes_after_an_archive_fail(schuss, compress):
    assert "cannot unpack" in schuss.fails(
        "train", schuss.write("data", compress(shop(30).encode()) + b"1,2\n"), *LABEL
    )


def test_a_gzip_header_may_lie_across_two_reads(schuss):
    """bgzip gives each of its many members an extra field."""
    header, rows = shop(20).encode().split(b"\n", 1)
    schuss.train(schuss.write("plain", header + b"\n" + rows * 2), *QUICK)
    later = b"\x1f\x8b\x08\x0c\0\0\0\0\0\3" + b"\6\0BC\2\0..name\0" + gzip.compress(rows)[10:]
    for before_end in range(1, 26, 2):
        first = gzip.compress(header + b"\n" + rows).ljust((128 << 10) - before_end, b"\0")
        assert schuss.evaluate(schuss.write("data", first + later)) == schuss.evaluate("plain")


def test_zstd_with_skippable_frames_and_a_long_window(schuss):
    schuss.train(schuss.write("plain", shop(20)), *QUICK)
    long = subprocess.check_output(["zstd", "--long=28", "-1"], input=shop(20).encode())
    skipped = b"\x5e\x2a\x4d\x18\3\0\0\0abc"
    assert schuss.evaluate(schuss.write("data", skipped + long + skipped)) == schuss.evaluate("plain")


def test_a_wrong_gzip_checksum_fails(schuss):
    content = bytearray(gzip.compress(shop(300).encode()))
    content[-6] ^= 1
    assert "checksum" in schuss.fails("train", schuss.write("data.gz", content), *LABEL)


@pytest.mark.smoke
def test_standard_input_is_a_stream(schuss):
    data = schuss.write("data.csv", shop(6000))
    assert schuss.model_bytes("-", *LABEL, feed=shop(6000)) == schuss.model_bytes(data, *LABEL, "--stream")
    assert schuss.inspect()["settings"]["stream"] is True


def test_standard_input_is_stored_for_several_passes(schuss):
    data = schuss.write("data.csv", shop(1000))
    options = (*LABEL, "--passes", 3)
    assert schuss.model_bytes("-", *options, feed=shop(1000)) == schuss.model_bytes(data, *options)


def test_a_pipe_with_a_path_is_read_like_a_file(schuss):
    data = schuss.write("data.csv", shop(6000))
    assert schuss.model_bytes("/dev/stdin", *QUICK, feed=shop(6000)) == schuss.model_bytes(data, *QUICK)


@pytest.mark.smoke
def test_files_and_folders_are_read_in_order(schuss, mode):
    x, y = amounts(300)
    whole = schuss.write("whole.csv", as_csv(numeric(x, y)))
    first, second, third = (numeric(x[i : i + 100], y[i : i + 100]) for i in (0, 100, 200))
    parts = [
        schuss.write("parts/0.csv", ""),
        schuss.write("parts/1.csv", as_csv(first).rstrip()),
        schuss.write("parts/2.csv.gz", gzip.compress(as_csv(dict(reversed(second.items()))).encode())),
        schuss.write("parts/3.csv", "a,b,c,y\n"),
        schuss.write("parts/4.csv", "\n"),
        schuss.write("parts/5/6.tsv", as_csv(third, delimiter="\t")),
    ]
    schuss.write("parts/_SUCCESS", "done")
    schuss.write("parts/.1.csv.crc", b"\0\1")
    schuss.train(whole, "--label", "y", *IN_ORDER, *mode)
    expected = schuss.predict(whole)
    for data in [parts, ["parts"]]:
        assert schuss.train(*data, "--label", "y", *IN_ORDER, *mode)["rows"] == 300
        assert schuss.predict(*data) == expected


def test_later_parts_may_lack_the_header(schuss):
    lines = as_csv(numeric(*amounts(100))).splitlines(keepends=True)
    parts = schuss.write("xaa", "".join(lines[:40])), schuss.write("xab", "".join(lines[40:]))
    assert schuss.train(*parts, "--label", "y")["rows"] == 100


@pytest.mark.parametrize(("header", "complaint"), [("a,b,y", "lacks the column 'c'"), ("a,b,c,d,y", "column 'd'")])
def test_parts_must_have_the_same_columns(schuss, header, complaint):
    first = schuss.write("first.csv", as_csv(numeric(*amounts(50))))
    second = schuss.write("second.csv", f"{header}\n1{',1' * header.count(',')}\n")
    message = schuss.fails("train", first, second, "--label", "y")
    assert second in message
    assert complaint in message


@pytest.mark.parametrize(("write", "name"), [(as_libsvm, "libsvm"), (as_vw, "vw")])
def test_the_format_is_known_by_content(schuss, write, name):
    schuss.write("parts/blank.csv", "\n\n")
    schuss.write("parts/data.csv", write(*answers(100)))
    assert schuss.train("parts")["format"] == name
    table = schuss.write("table.csv", as_csv(numeric(*answers(10))))
    assert f"{name} data is needed" in schuss.fails("predict", "model", table)


def test_the_format_can_be_named(schuss):
    data = schuss.write("data", "1\t12:30\n2\t13:40\n4\t11:10\n")
    assert schuss.train(data)["format"] == "libsvm"
    assert schuss.train(data, "--format", "csv", "--label", 1)["format"] == "csv"


@pytest.mark.smoke
def test_a_reader_that_leaves_ends_the_run(schuss):
    data = schuss.write("data.csv", shop(6000))
    schuss.train(data, *QUICK)
    process = schuss.start("predict", "model", data, data, data)
    subprocess.run(["head", "-n", "1"], stdin=process.stdout, stdout=subprocess.DEVNULL, check=True)
    process.stdout.close()
    process.stdout = None
    assert "cannot write standard output" in finish(process, status=1).stderr
