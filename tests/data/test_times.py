"""Times and dates that leave something unsaid: the unit, the day or the century."""

import json
from datetime import datetime, timedelta

import pytest

from splinefit_gui.data.reading import dates, read_table, read_text


def logged(heading, cells):
    (table,) = read_text(f"{heading},y\n" + "".join(f"{cell},{k}.5\n" for k, cell in enumerate(cells)))
    return list(table.columns[table.order[0]]), table.notes


@pytest.mark.parametrize(
    ("heading", "unit"),
    [
        ("Time (mm:ss)", 1),
        ("t [min:sec]", 1),
        ("elapsed_MM:SS", 1),
        ("Time,Load\nm:s", 1),
        ("Time (minutes:seconds)", 1),
        ("时间(分:秒)", 1),
        ("Time (hh:mm)", 60),
        ("t [h:min]", 60),
    ],
)
def test_the_heading_gives_the_units_of_a_time(heading, unit):
    assert logged(heading, ["00:30", "01:00", "75:10"]) == ([30 * unit, 60 * unit, 4510 * unit], ())


def test_minutes_may_run_on_into_hours():
    assert logged("t (mm:ss)", ["59:30", "1:00:00"]) == ([3570, 3600], ())


def test_a_key_in_json_is_a_heading(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps([{"t (mm:ss)": f"0{k}:30", "y": k} for k in range(3)]))
    assert list(read_table(tmp_path / "a.json")["t"]) == [30, 90, 150]


@pytest.mark.parametrize("heading", ["Time", "Time (hh:mm:ss)"])
def test_a_note_says_how_times_of_two_parts_were_read(heading):
    values, (note,) = logged(heading, ["00:30", "01:00"])
    assert values == [1800, 3600] and note.startswith(heading) and "hours and minutes" in note


def test_the_cells_may_show_the_units():
    assert logged("Time", ["00:30.5", "01:00", "01:30.5"]) == ([30.5, 60, 90.5], ())
    assert logged("Time", ["1:30 AM", "1:00 PM"]) == ([5400, 46800], ())
    assert logged("Time", ["00:30:00", "01:00:00"]) == ([1800, 3600], ())


@pytest.mark.parametrize("direction", [1, -1])
def test_a_log_goes_on_past_midnight(direction):
    values, (note,) = logged("Time (hh:mm)", ["23:58", "23:59", "00:00", "00:01"][::direction])
    assert values[::direction] == [86280, 86340, 86400, 86460] and "midnight" in note


def test_a_log_of_several_nights_with_a_time_missing():
    hours = range(20, 80)
    values, _ = logged("Time", ["NA" if hour == 24 else f"{hour % 24}:00:00" for hour in hours])
    assert values[:4] + values[5:] == [3600 * hour for hour in hours if hour != 24]


@pytest.mark.parametrize(
    "hours", [[8, 12, 17, 8, 12, 17], [23, 1, 15, 4, 22, 9], [0, 10, 20, 30, 0, 10], [*range(15), *range(15)], [22, 1]]
)
def test_times_that_fall_for_other_reasons_stay_as_they_are(hours):
    assert logged("Time", [f"{hour}:00:00" for hour in hours]) == ([3600 * hour for hour in hours], ())


def test_times_beside_their_dates_stay_times_of_day():
    (table,) = read_text("day,time,y\n2024-01-01,23:58:00,1\n2024-01-01,23:59:00,2\n2024-01-02,00:00:00,3\n")
    assert list(table["time"]) == [86280, 86340, 0] and not table.notes


def years_of(values):
    return [(datetime(1970, 1, 1) + timedelta(seconds=value)).year for value in values]


@pytest.mark.parametrize("spelling", ["01-Jan-{:02}", "31/01/{:02}", "Jan-{:02}"])
@pytest.mark.parametrize(("first", "last"), [(1960, 1975), (1960, 1966), (1995, 2026), (1927, 2026), (1921, 1946)])
@pytest.mark.parametrize("direction", [1, -1])
def test_years_of_two_digits_are_in_one_piece(spelling, first, last, direction, monkeypatch):
    monkeypatch.setattr(dates, "latest_year", lambda: 2036)
    years = list(range(first, last + 1))[::direction]
    values, (note,) = logged("Date", [spelling.format(year % 100) for year in years])
    assert years_of(values) == years and f"{first} to {last}" in note


def test_years_of_two_digits_may_lie_a_little_ahead():
    years = [datetime.now().year + ahead for ahead in range(5)]
    assert years_of(logged("Date", [f"31/01/{year % 100:02}" for year in years])[0]) == years


def test_years_of_four_digits_show_the_century_of_the_others():
    assert years_of(logged("Date", ["31/01/1910", "31/01/11", "31/01/1912"])[0]) == [1910, 1911, 1912]
    assert not logged("Date", ["31/01/1910", "31/01/1912"])[1]
