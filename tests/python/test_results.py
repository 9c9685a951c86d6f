"""train, curve and compare, and how their results show themselves."""

import json
import pickle
import subprocess
import sys

import pytest
from matplotlib.figure import Figure

import schuss


@pytest.fixture
def table(frame, tmp_path):
    frame[["age", "city", "spent"]].rename(columns={"city": "<b>city"}).to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "rows.csv"


@pytest.mark.parametrize(("name", "field"), [("train", "verdict"), ("curve", "points"), ("compare", "mark")])
def test_a_result_is_the_commands_and_shows_itself(table, command, name, field):
    returned = getattr(schuss, name)(table, label="spent")
    result = pickle.loads(pickle.dumps(returned.summary_ if name == "train" else returned))
    assert (
        getattr(result, field) == result[field] == json.loads(command(name, table, "--label", "spent", "--json"))[field]
    )
    assert "spent" in repr(result)

    axes = returned.plot(Figure().subplots())
    assert len(axes.lines) >= 3
    if name == "curve":
        assert list(axes.lines[1].get_ydata()) == [point.validation_loss for point in result.points]
    page = returned._repr_html_()
    assert "<svg" in page
    assert "<b>" not in page


def test_the_labels_decide_the_estimator_and_files_are_written(frame, tmp_path):
    table = frame[["age", "member", "spent"]]
    model = schuss.train(table, label="member", output=tmp_path / "model", report=tmp_path / "report.html")
    assert isinstance(model, schuss.Classifier)
    assert schuss.load(tmp_path / "model").classes_.tolist() == [False, True]
    assert (tmp_path / "report.html").stat().st_size > 10_000
    assert isinstance(schuss.train(table, label="spent"), schuss.Regressor)


def test_the_engines_warnings_are_pythons(frame):
    with pytest.warns(schuss.DataWarning, match="'spent' alone gives the label away.*`ignore`") as caught:
        schuss.train(frame[["spent", "bought"]], label="bought")
    assert caught[0].filename == __file__


def test_importing_loads_nothing_heavy():
    code = "import schuss, sys; print(*sys.modules, open('/proc/self/maps').read())"
    loaded = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
    assert [name for name in ("sklearn", "pyarrow", "pyspark", "libmpi", "libcuda") if name in loaded] == []
