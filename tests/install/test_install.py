"""Each way of installing schuss, into a fresh place outside the checkout. ccache spares them the compiling."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SCHUSS_PROGRAM", ROOT / "build" / "schuss")).parent
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "LD_LIBRARY_PATH")}
# ccache does not serve nvcc, and these tests use no GPU.
ENVIRONMENT["SKBUILD_CMAKE_DEFINE"] = "SCHUSS_CUDA=OFF"
pytestmark = pytest.mark.xdist_group("install")

SESSION = """
import schuss
model = schuss.train("rows.parquet", label="y")
model.save("model")
print(schuss.__file__, model.predict({"x": [10], "colour": ["red"]})[0], open("/proc/self/maps").read())
"""


def run(*command, folder, status=0, **environment):
    result = subprocess.run(
        list(map(str, command)), cwd=folder, env=ENVIRONMENT | environment, capture_output=True, text=True
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + (result.stderr if status else "")


@pytest.fixture
def rows(tmp_path):
    """y = 2 x + 5 for red."""
    x, colours = [i % 17 for i in range(300)], ["red", "blue", "green"] * 100
    y = [2 * value + 5 * (colour == "red") for value, colour in zip(x, colours, strict=True)]
    pq.write_table(pa.table({"x": x, "colour": colours, "y": y}), tmp_path / "rows.parquet")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as the only commit of a new repository."""
    folder = tmp_path_factory.mktemp("repository")
    ignored = shutil.ignore_patterns(".git", ".venv", "build", "build-cp*", "dist", ".*_cache", "__pycache__")
    shutil.copytree(ROOT, folder, ignore=ignored, dirs_exist_ok=True)
    run("git", "init", folder=folder)
    run("git", "add", ".", folder=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "All", folder=folder)
    return folder


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """A new virtual environment. The installs take turns in it, as unpacking the dependencies takes longest."""
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", "--without-pip", folder, folder=folder)
    return folder


@pytest.mark.usefixtures("rows")
@pytest.mark.parametrize("way", ["wheel", "sdist", "git"])
def test_pip_gives_the_package_and_the_command(way, repository, environment, tmp_path):
    source = f"git+{repository.as_uri()}"
    if way != "git":
        run(sys.executable, "-m", "build", f"--{way}", "--outdir", tmp_path / "dist", folder=repository)
        (source,) = (tmp_path / "dist").iterdir()
    pip = sys.executable, "-m", "pip", "--python", environment / "bin/python"
    run(*pip, "uninstall", "--yes", "schuss", folder=tmp_path)
    assert not (environment / "bin/schuss").exists()
    run(*pip, "install", "--no-compile", source, folder=tmp_path)

    module, prediction, maps = run(environment / "bin/python", "-c", SESSION, folder=tmp_path).split(maxsplit=2)
    assert Path(module).is_relative_to(environment)
    assert float(prediction) == pytest.approx(25, abs=0.05)
    assert str(ROOT) not in maps
    assert [name for name in ("libmpi", "libcuda", "libjvm") if name in maps] == []

    program = environment / "bin/schuss"
    assert json.loads(run(program, "eval", "model", "rows.parquet", "--json", folder=tmp_path))["r2"] > 0.999
    libraries = [line.split() for line in run("ldd", program, folder=tmp_path).splitlines() if "=>" in line]
    of_system = {name.partition(".")[0] for name, _, path, *_ in libraries if not path.startswith(str(environment))}
    assert of_system <= {"libc", "libgcc_s", "libm", "libpthread", "libstdc++"}
    assert "batch_size: int | None" in Path(module).with_name("_keywords.pyi").read_text()
    licences = " ".join(path.name for path in (Path(module).parent / "lib/licences").rglob("*"))
    assert [name for name in ("blis", "zstd", "chart.js", "nanobind", "Apache-2.0") if name not in licences] == []


@pytest.mark.usefixtures("rows")
def test_cmake_installs_the_program_its_manual_and_the_library(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first", folder=tmp_path)
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    run("cmake", "-S", ROOT / "examples/cpp", "-B", "example", f"-DCMAKE_PREFIX_PATH={prefix}", folder=tmp_path)
    run("cmake", "--build", "example", folder=tmp_path)
    printed = dict(map(str.split, run("example/example", "rows.parquet", "y", "model", folder=tmp_path).splitlines()))
    assert float(printed["first_prediction"]) == pytest.approx(5, abs=0.05)

    predicted = run(prefix / "bin/schuss", "predict", "model", "rows.parquet", folder=tmp_path).split()[1]
    assert float(predicted) == pytest.approx(float(printed["first_prediction"]), rel=1e-5)
    manual = (prefix / "share/man/man1/schuss.1").read_text()
    assert r"\-\-batch\-size N" in manual
    assert "schuss train DATA..." in manual

    # Without its pyarrow, all but Parquet still works.
    next(prefix.glob("lib*/schuss/libparquet.so.*")).unlink()
    message = run(prefix / "bin/schuss", "train", "rows.parquet", "--label", "y", folder=tmp_path, status=1)
    assert "pyarrow" in message
    assert "libparquet.so" in message
    assert "colour=red" in run(prefix / "bin/schuss", "inspect", "model", folder=tmp_path)


def test_a_build_that_lacks_packages_names_the_command_that_installs_them(tmp_path):
    hidden = "-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON"
    message = run("cmake", "-S", ROOT, "-B", "build", hidden, folder=tmp_path, status=1, PKG_CONFIG_LIBDIR="/nowhere")
    assert "sudo apt-get install libfmt-dev libhwy-dev libisal-dev libxxhash-dev libzstd-dev" in message
