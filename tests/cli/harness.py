"""Runs the program as a user would, in a folder of the test's own."""

import csv
import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("SCHUSS_PROGRAM", ROOT / "build" / "schuss")).resolve()
SHARED = ROOT.parent / "shared" / "data"
HANG = 600  # seconds: only so that a deadlock ends the test

# The textbook rule on raw numbers in the file's order, which a few lines of NumPy can repeat.
TEXTBOOK = ("--update", "plain", "--no-scale", "--no-shuffle")
EXACT = ("--method", "lbfgs", "--l2", 0)
BOTH_MODES = [(), ("--stream",)]


class Schuss:
    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def read(self, name):
        return (self.folder / name).read_bytes()

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def start(self, *arguments, env=None, **popen):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [PROGRAM, *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, env=os.environ | (env or {}), **(pipes | popen))

    def run(self, *arguments, status=0, feed="", **popen):
        return finish(self.start(*arguments, **popen), status, feed)

    def fails(self, *arguments, status=1, **popen):
        """Returns the message."""
        result = self.run(*arguments, status=status, **popen)
        assert "schuss: " in result.stderr
        return result.stderr

    def json(self, *arguments, **popen):
        return json.loads(self.run(*arguments, "--json", **popen).stdout)

    def train(self, *arguments, to="model", **popen):
        return self.json("train", *arguments, "-o", to, **popen)

    def model_bytes(self, *arguments, **popen):
        self.train(*arguments, **popen)
        return self.read("model")

    def inspect(self, model="model"):
        return self.json("inspect", model)

    def evaluate(self, *arguments, model="model"):
        return self.json("eval", model, *arguments)

    def predict(self, *arguments, model="model", **popen):
        """Returns the rows as dictionaries."""
        text = self.run("predict", model, *arguments, **popen).stdout
        return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))

    def numbers(self, *arguments, column="prediction", **popen):
        return np.array([float(row[column]) for row in self.predict(*arguments, **popen)])

    def coefficients(self, names, model="model"):
        """The intercept, then the weights of these names."""
        inspection = self.inspect(model)
        return np.array([inspection["intercept"], *(inspection["weights"][name] for name in names)])


def finish(process, status=0, feed=""):
    with process:
        try:
            output, errors = process.communicate(feed.encode() if isinstance(feed, str) else feed, timeout=HANG)
        finally:
            process.kill()
    output, errors = ((stream or b"").decode(errors="replace") for stream in (output, errors))
    assert process.returncode == status, errors
    # A sanitizer also exits with 1, and could pass for an expected failure.
    assert "Sanitizer" not in errors
    assert "runtime error" not in errors
    return subprocess.CompletedProcess(process.args, status, output, errors)


def cases(values, smoke):
    """Parameters of a test, of which only some belong to the quick subset."""
    return [pytest.param(value, marks=pytest.mark.smoke if value in smoke else ()) for value in values]


def kinds(result):
    return {column["name"]: column["kind"] for column in result["columns"]}


def mentions(lines, *parts):
    return any(all(part in line for part in parts) for line in lines)
