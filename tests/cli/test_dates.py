"""Date and time columns."""

import datetime as dt

import numpy as np
import pytest
from harness import cases, kinds
from tables import HEAD, as_csv

START = dt.datetime(2015, 1, 1)
EPOCH = dt.datetime(1970, 1, 1)


def times(rows, seed=0, step=60):
    seconds = np.random.default_rng(seed).integers(0, 5 * 365 * 86400 // step, rows) * step
    return [START + dt.timedelta(seconds=int(s)) for s in seconds]


def demand(time):
    return 5 * (time.hour == 17) - 3 * (time.weekday() == 6) + 2 * (time.month == 2) + (time - START).days / 1000


def table(moments, spell=str):
    return as_csv({"when": [spell(t) for t in moments], "y": [round(demand(t), 3) for t in moments]})


def predictions(schuss, text, *options):
    schuss.train(schuss.write("data.csv", text), "--label", "y", *options)
    return schuss.run("predict", "model", "data.csv").stdout


def test_a_date_yields_hour_weekday_month_and_trend(schuss):
    summary = schuss.train(schuss.write("data.csv", table(times(3000))), "--label", "y")
    assert kinds(summary)["when"] == "date"
    weights = schuss.inspect()["weights"]
    assert len(weights) == 24 + 7 + 12 + 1
    assert weights["when.hour=17"] - weights["when.hour=3"] == pytest.approx(5, abs=0.01)
    assert weights["when.weekday=Sun"] - weights["when.weekday=Tue"] == pytest.approx(-3, abs=0.01)
    assert weights["when.month=Feb"] - weights["when.month=Oct"] == pytest.approx(2, abs=0.01)
    assert weights["when.trend"] == pytest.approx(0.001, rel=0.01)


def test_the_last_second_of_an_hour_is_in_that_hour_after_centuries(schuss):
    schuss.train(schuss.write("data.csv", table(times(3000))), "--label", "y")
    edges = "when\n2415-03-03 16:59:59.999\n2415-03-03 17:00:00\n2415-03-03 17:59:59\n2415-03-03 18:00:00\n"
    assert np.diff(schuss.numbers(schuss.write("edges.csv", edges))) == pytest.approx([5, 0, -5], abs=0.02)


SPELLINGS = [
    "%Y-%m-%dT%H:%M:%S",
    "%Y-%m-%dT%H:%M:%S.000Z",
    "%Y-%m-%d %H:%M:%S+02:00",
    "%Y-%m-%d %H:%M:%S UTC",
    "%Y/%m/%d %H:%M",
    "%Y%m%dT%H%M%S",
    "%d/%m/%Y %H:%M",
    "%-m/%-d/%Y %-I:%M:%S %p",
    "%-m/%-d/%y %-H:%M",
    "%d.%m.%Y %H:%M",
    "%d-%m-%Y %H:%M",
    "%d-%b-%y %H:%M",
    "%A, %B %-d, %Y at %-I:%M%p",
    "%a, %d %b %Y %H:%M:%S GMT",
    "%a %b %e %H:%M:%S %Y",
    "%d/%b/%Y:%H:%M:%S -0700",
]


@pytest.mark.parametrize("spelling", cases(SPELLINGS, smoke=[SPELLINGS[7], SPELLINGS[12]]))
def test_the_common_spellings_give_the_same_model(schuss, mode, spelling):
    moments = times(300)
    spelled = predictions(schuss, table(moments, lambda t: t.strftime(spelling)), *mode)
    assert spelled == predictions(schuss, table(moments), *mode)


@pytest.mark.parametrize("unit", [1, 1000, 10**9])
def test_unix_times_are_dates_when_named_so(schuss, unit):
    moments = times(300)
    unix = table(moments, lambda t: int((t - EPOCH).total_seconds()) * unit)
    assert predictions(schuss, unix, "--date", "when") == predictions(schuss, table(moments))


def test_a_day_is_its_midnight(schuss):
    days = times(300, step=86400)
    expected = predictions(schuss, table(days))
    assert predictions(schuss, table(days, lambda t: t.date())) == expected
    assert predictions(schuss, table(days, lambda t: t.strftime("%Y%m%d")), "--date", "when") == expected


def test_an_order_that_no_date_shows_must_be_given(schuss, mode):
    moments = [t for t in times(600) if t.day <= 12]
    expected = predictions(schuss, table(moments), *mode)
    schuss.write("open.csv", table(moments, lambda t: t.strftime("%m/%d/%Y %H:%M")))
    message = schuss.fails("train", "open.csv", "--label", "y", *mode)
    assert "day or the month first" in message
    assert "--date-order" in message
    assert "'when'" in message
    assert predictions(schuss, schuss.read("open.csv"), "--date-order", "mdy", *mode) == expected
    assert predictions(schuss, table(moments, lambda t: t.strftime("%d.%m.%Y %H:%M")), *mode) == expected


def test_a_late_row_can_show_the_order(schuss):
    moments = [START + dt.timedelta(seconds=10 * i) for i in range(110_000)]
    text = table(moments, lambda t: t.strftime("%d/%m/%Y %H:%M:%S"))
    assert text.index("13/01") > HEAD
    assert predictions(schuss, text, "--passes", 1) == predictions(schuss, table(moments), "--passes", 1)


def test_a_model_reads_other_spellings_and_never_swaps_day_and_month(schuss):
    moments = times(300)
    expected = predictions(schuss, table(moments))
    schuss.write("us.csv", table(moments, lambda t: t.strftime("%m/%d/%Y %H:%M")))
    assert schuss.run("predict", "model", "us.csv").stdout == expected

    predictions(schuss, table(moments, lambda t: t.strftime("%d/%m/%Y %H:%M")))
    assert "--date-order mdy" in schuss.fails("predict", "model", "us.csv")
    assert schuss.run("predict", "model", "us.csv", "--date-order", "mdy").stdout == expected
    one, same = (schuss.write(f"{i}.csv", f"when\n{d}\n") for i, d in enumerate(["03/02/2016", "2016-02-03"]))
    assert schuss.predict(one) == schuss.predict(same)


def test_missing_and_impossible_dates(schuss):
    text = table(times(300))
    summary = schuss.train(schuss.write("data.csv", text + "NaT,1\n,2\n0000-00-00,3\n"), "--label", "y")
    assert summary["rows"] == 303
    assert "when.hour=(missing)" in schuss.inspect()["weights"]
    message = schuss.fails("train", schuss.write("bad.csv", text + "2021-02-29,1\n"), "--label", "y")
    assert "line 302" in message
    assert "'2021-02-29' is not a date" in message
    assert schuss.train("bad.csv", "--label", "y", "--skip-bad-rows")["rows"] == 300


@pytest.mark.parametrize("form", ["1.{}.10", "{}-12", "09:00-1{}:00", "May", "10.0.{}.1", "555-01{}0"])
def test_what_only_resembles_a_date_is_a_category(schuss, form):
    columns = {"c": [form.format(i % 7 + 1) for i in range(60)], "y": np.arange(60)}
    assert kinds(schuss.train(schuss.write("data.csv", as_csv(columns)), "--label", "y"))["c"] == "category"


@pytest.mark.smoke
def test_packed_dates_give_the_same_model(schuss):
    moments = times(300)
    columns = {"other": times(300, seed=1), "when": moments, "x": np.arange(300), "y": [demand(t) for t in moments]}
    schuss.run("pack", schuss.write("data.csv", as_csv(columns)), "--label", "y", "-o", "data.rows")
    schuss.train("data.rows", "--ignore", "other")
    packed = schuss.inspect()["weights"]
    schuss.train("data.csv", "--label", "y", "--ignore", "other")
    assert packed == schuss.inspect()["weights"]
