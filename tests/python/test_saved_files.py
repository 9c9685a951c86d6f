"""Files as people save them, and frames whose levels are spelled otherwise."""

import pandas as pd
import pytest

import schuss

CITIES = ["Zürich", "São Paulo", 'the "Hub"']
FRAME = pd.DataFrame({"city": CITIES * 10, "x": [i * 1.5 for i in range(30)], "y": [i % 3 + i / 9 for i in range(30)]})


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_spreadsheets_file_gives_the_model_of_the_frame(tmp_path, encoding):
    path = tmp_path / "saved.csv"
    path.write_bytes(("Report;2024\n" + FRAME.to_csv(sep=";", decimal=",")).encode(encoding))
    expected = schuss.train(FRAME, label="y").predict(FRAME)
    assert schuss.train(path, label="y").predict(FRAME) == pytest.approx(expected, rel=1e-4, abs=1e-4)
    assert schuss.train(path, label="y", encoding=encoding).predict(path) == pytest.approx(expected, rel=1e-4, abs=1e-4)


def test_respelled_levels_are_the_same_or_are_named():
    model = schuss.train(FRAME, label="y")
    assert list(model.predict(FRAME.assign(city=FRAME.city.str.normalize("NFD")))) == list(model.predict(FRAME))
    for call in (model.predict, model.evaluate):
        with pytest.warns(schuss.DataWarning, match="'city' has a level that training never saw"):
            call(FRAME.assign(city=FRAME.city.str.upper()))
