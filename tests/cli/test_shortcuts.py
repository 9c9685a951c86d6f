"""Shortcuts in reading, each against the same rows written so that it does not apply."""

import random

import pytest


def predictions(schuss, data, *options):
    schuss.train(data, *options)
    return schuss.predict(data)


def test_numbered_features_of_vw_are_names_like_any_other(schuss, tmp_path):
    draw = random.Random(1)
    names = [*map(str, range(3000)), "007", "1048576", "x"]
    lines = []
    for _ in range(12_000):
        pairs = " ".join(f"{name}:{draw.random():.3f}" for name in ["7", *draw.sample(names, 12)])
        lines.append(f"{draw.choice([-1, 1])} |{draw.choice(['', '', '', 'b'])} {pairs}")
    (tmp_path / "plain.vw").write_text("\n".join(lines))
    (tmp_path / "general.vw").write_text("\n".join(line + " |empty" for line in lines))
    plain, general = (predictions(schuss, f"{name}.vw", "--stream") for name in ("plain", "general"))
    assert plain == general


@pytest.mark.parametrize(("separator", "half"), [(";", "{},5"), (",", '"{},5"'), ("\t", "{},5"), (",", "{}.5")])
def test_a_later_file_with_the_same_header_may_show_its_own_decimal_mark(schuss, tmp_path, separator, half):
    for folder, between, spelling in (tmp_path / "parts", separator, half), (tmp_path / "clean", ",", "{}.5"):
        folder.mkdir()
        for part, cell in enumerate(["{}", spelling, "{}"]):
            rows = [f"{cell.format(x)}{between}{3 * x + part}\n" for x in range(40)]
            (folder / f"{part}.csv").write_text(f"x{between}y\n" + "".join(rows))
    parts, clean = (predictions(schuss, name, "--label", "y") for name in ("parts", "clean"))
    assert parts == clean
