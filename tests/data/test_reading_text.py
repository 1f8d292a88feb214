import locale
import random
import subprocess
import sys
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.parallel import Stopped, stoppable
from splinefit_gui.data.reading import choose_table, preview_text, read_table, read_tables, read_text, text
from splinefit_gui.data.reading.options import AmbiguousFile, ReadOptions

NAN = np.nan
X, Y = [1, 2, 3], [1200.5, -2.25, 30]


def pasted(cells, **options):
    return choose_table(read_text(cells, ReadOptions(**options)))


def assert_columns(table, expected):
    assert list(table.columns) == list(expected)
    for name, values in expected.items():
        assert_array_equal(table[name], values)


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (path := tmp_path / "data.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize(
    "cells",
    [
        "x,y\n1,1200.5\n2,-2.25\n3,30",
        "x,y\r\n1,1200.5\r\n2,-2.25\n3,30\r\n\r\n",
        "x,y\r1,1200.5\r2,-2.25\r3,30\r",
        "x;y\n1;1200,5\n2;-2,25\n3;30\n;\n;\n",
        "x;y;\n1;1.200,5;\n2;-2,25;\n3;30;\n",
        "x\ty\n1\t1\u00a0200,5\n2\t−2,25\n3\t３０\n",
        "x;y\n1;1'200.5\n2;2.25-\n3;30\n",
        'x,y\n1,"$1,200.50"\n2,(2.25)\n3,30\n',
        '"x", "y"\n"1", "1200,5"\n"2", "-2,25"\n"3", "30"\n',
        "x y\n1 1200,5\n2 -2,25\n3 30\n",
        "  x      y\n  1  0.12005D+04\n  2  -2.25d0\n  3  3E1\n",
        "sep=;\nx;y\n1;1200.5\n2;-2.25\n3;30\n",
        "# made on 2024-01-01\n# x y\n1 1200.5\n# pause\n2 -2.25\n3 30\n",
        "Results\n\nx,y\n1,1200.5\n\n2,-2.25\n   \n3,30\nTotal,1228.25\n",
        "x,y\n1,1200.5\n2,-2.25\n3,30\n,1228.25\n",
        "Operator,Ann\nPoints,3\nGain,2.5\nx,y\n1,1200.5\n2,-2.25\n3,30\nEnd of file\n",
        "Input,Output\nx,y\n1,1200.5\n2,-2.25\n3,30\n",
        "x,y\n1,1200.5\n2,-2.25\nx,y\n3,30\n",
        "x,y\n1,1200.5\n2,-2.25\n9,1,500.5\n3,30\n",
        'x,note,y\n1,"two\nlines",1200.5\n2,5" pipe,-2.25\n3,,30\n',
        "```\n| x | y |\n|---|---|\n| 1 | 1200.5 |\n| 2 | -2.25 |\n| 3 | 30 |\n```\n",
    ],
)
def test_spellings_of_one_table(cells):
    assert_columns(pasted(cells), {"x": X, "y": Y})


@pytest.mark.parametrize(
    ("cells", "columns"),
    [
        ("0,435;1,286", [[0.435], [1.286]]),
        ("1.1E1,1.2E3", [[11], [1200]]),
        ("1,2\n2,4\n3,9\n", [[1, 2, 3], [2, 4, 9]]),
        ("1,5\n2\n3,25\n", [[1.5, 2, 3.25]]),
        ("100 200\n300 400\n", [[100, 300], [200, 400]]),
        ("3\n1 2\n3 4\n5 6\n", [[1, 3, 5], [2, 4, 6]]),
        ("Gain,2\nRate,5\n1,2\n3,4\n5,6\n", [[1, 3, 5], [2, 4, 6]]),
        ("1,2\n3,4\n5,6\nlost,7\n8,9\n", [[1, 3, 5, NAN, 8], [2, 4, 6, 7, 9]]),
    ],
)
def test_without_a_header(cells, columns):
    assert_columns(pasted(cells), {f"column{k}": column for k, column in enumerate(columns, 1)})


def test_the_system_locale_has_no_say(monkeypatch):
    german = locale.localeconv() | {"decimal_point": ",", "thousands_sep": "."}
    monkeypatch.setattr(locale, "localeconv", lambda: german)
    assert_columns(pasted("1.1E1,1.2E3"), {"column1": [11], "column2": [1200]})


@pytest.mark.parametrize(
    ("header", "encoding"),
    [
        ("x,y", "utf-8-sig"),
        ("x,y", "utf-16"),
        ("温度,压力", "gbk"),
        ("T (°C),Länge (µm)", "cp1252"),
        ("温度,压力", "utf-8"),
    ],
)
def test_encodings(saved, header, encoding):
    path = saved(f"{header}\r\n1,2.5\r\n2,3.5\r\n3,4.5\r\n".encode(encoding))
    assert read_table(path).order == tuple(header.split(","))
    assert preview_text(path).splitlines()[:2] == [header, "1,2.5"]


def test_a_byte_order_mark_costs_no_row(saved):
    assert_array_equal(read_table(saved("1,2\n3,4\n".encode("utf-8-sig")))["column1"], [1, 3])


@pytest.mark.parametrize("mark", ["-", "NA", "#N/A", "", "#DIV/0!", "inf", "about 3"])
def test_missing_values(mark):
    table = pasted(f"x,y\n{mark},1\n2,{mark}\n3,3\n4,4\n")
    assert_columns(table, {"x": [NAN, 2, 3, 4], "y": [1, NAN, 3, 4]})
    assert ("unreadable cells: 2" in table.summary) == (mark == "about 3")


def test_names_stay_as_they_are():
    assert pasted("=1+1,<b>x,a*/b,2θ (°),a,a\n1,2,3,4,5,6\n").order == ("=1+1", "<b>x", "a*/b", "2θ (°)", "a", "a_2")
    assert pasted("#,x,2020\n1,2,3\n2,5,6\n").order == ("#", "x", "2020")
    assert pasted("Time (s) Load (kN)\n1 2\n3 4\n").order == ("Time (s)", "Load (kN)")


def test_units_join_the_names_but_need_not_be_typed():
    table = pasted("Time,Load\ns,[kN]\n1,2\n3,4\n")
    assert table.order == ("Time (s)", "Load (kN)")
    assert_array_equal(table["load"], [2, 4])
    with pytest.raises(InputError, match=r"Load \(kN\)"):
        table["Load (lb)"]


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        ("\t10\t20\t30\n1\t1\t2\t3\n2\t4\t5\t6\n", ("x", "y", "value")),
        ("10 20 30\n1 1 2 3\n2 4 5 6\n", ("x", "y", "value")),
        ("rpm\\load,10,20,30\n1,1,2,3\n2,4,5,6\n", ("rpm", "load", "value")),
        ("gain,,load,,\n,,10,20,30\nrpm,1,1,2,3\n,2,4,5,6\n", ("rpm", "load", "gain")),
    ],
)
def test_a_matrix_comes_in_long_form(cells, names):
    assert_columns(pasted(cells), dict(zip(names, [[1, 1, 1, 2, 2, 2], [10, 20, 30] * 2, range(1, 7)], strict=True)))


def test_a_missing_first_value_makes_no_matrix():
    assert pasted("a,b,c\n,2,3\n4,5,6\n7,8,9\n").order == ("a", "b", "c")


@pytest.mark.parametrize(
    "day", ["2024-01-31", "31/01/2024", "1/31/24", "31.01.2024", "2024/1/31", "31 Jan 2024", "2024年1月31日"]
)
def test_dates(day):
    table = pasted(f"day;stamp;clock;y\n{day};{day} 01:00:30;1:30 PM;5\n")
    assert_columns(table, {"day": [1706659200], "stamp": [1706662830], "clock": [48600], "y": [5]})
    assert table.dates == {"day", "stamp"}


@pytest.mark.parametrize(
    ("cells", "option", "readings"),
    [
        ("x;y\n1,234;5\n2,500;6\n", "decimal", {",": 1.234, ".": 1234}),
        ("x;y\n1.234;5\n987;6\n", "decimal", {",": 1234, ".": 1.234}),
        ("x,y\n01/02/1970,5\n03/02/1970,6\n", "date_order", {"dmy": 31 * 86400, "mdy": 86400}),
    ],
)
def test_an_ambiguous_file_asks(cells, option, readings):
    with pytest.raises(AmbiguousFile) as question:
        pasted(cells)
    assert (question.value.option, tuple(question.value.choices)) == (option, tuple(readings))
    for choice, value in readings.items():
        assert pasted(cells, **{option: choice})["x"][0] == value


def test_several_tables():
    tables = read_text("Cold\nx,y\n1,2\n3,4\n\nHot\nu,v\n1,2\n3,4\n5,6\n")
    assert [(table.name, len(table)) for table in tables] == [("Cold", 2), ("Hot", 3)]
    assert [choose_table(tables, wanted).name for wanted in (None, "1", "cold")] == ["Hot", "Cold", "Cold"]
    with pytest.raises(InputError, match="Cold, Hot"):
        choose_table(tables, "3")


def test_options_overrule_guesses():
    assert_columns(pasted("9,9\n10,20\n1,-200\n3,4\n", header_row=2, missing="-200"), {"10": [1, 3], "20": [NAN, 4]})
    assert_columns(pasted("x,y\n1,2\n", header_row=0), {"column1": [1], "column2": [2]})
    assert_columns(pasted("x:y\n1:20\n", separator=":"), {"x": [1], "y": [20]})


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "No table"),
        ("x,y\n", {}, "No table"),
        ("x,y\n1,5,2,5\n2,5,3,5\n", {}, "more cells"),
        ("1,2\n", {"encoding": "klingon"}, "klingon"),
        ("1,2\n", {"separator": ";;"}, "one character"),
    ],
)
def test_refusals(saved, content, options, cause):
    with pytest.raises(InputError, match=cause):
        read_table(saved(content), **options)


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr(text, "MOST_ROWS", 1000)
    with pytest.raises(InputError, match="1,000 rows"):
        pasted("1,2\n" * 1002)


@pytest.fixture(scope="module")
def numbers():
    values = np.random.default_rng(0).normal(size=(12_000, 3))
    values[9000, 0] = 0.000000012345678912
    return values


def lines_of(values, separator=",", decimal="."):
    return [separator.join(map(np.format_float_positional, row)).replace(".", decimal) for row in values]


@pytest.mark.parametrize(("separator", "decimal"), [",.", ";,", "\t,", " ."])
def test_a_large_file_is_exact_and_mostly_left_to_pandas(numbers, separator, decimal, monkeypatch):
    examined, make_row = [], text.make_row
    monkeypatch.setattr(text, "make_row", lambda *row: examined.append(row) or make_row(*row))
    table = pasted("\n".join([separator.join("abc"), *lines_of(numbers, separator, decimal)]))
    assert_columns(table, dict(zip("abc", numbers.T, strict=True)))
    assert len(examined) < len(numbers) / 4


def test_surprises_deep_in_a_large_file(numbers):
    lines, expected = [f"2024-01-01,site {k},{line}" for k, line in enumerate(lines_of(numbers))], numbers.copy()
    lines[5000], expected[5000] = "2024-01-01,site 5000,1,broken,−3", [1, NAN, -3]
    lines[7000] += "\n\n# paused"
    first, second = read_text("\n".join(["day,site,a,b,c", *lines, "Total,,1,2,3", "", "u,v", *["1,2"] * 3000]))
    assert_columns(first, {"day": np.full(len(lines), 1704067200), **dict(zip("abc", expected.T, strict=True))})
    assert list(first.texts["site"]) == [f"site {k}" for k in range(len(lines))]
    assert "unreadable cells: 1, lines left out: 2" in first.summary
    assert len(second) == 3000


def test_quoted_line_breaks_throughout_a_large_file():
    table = pasted("x,note,y\n" + "".join(f'{k},"first line\n2,of,3",{k}.5\n' for k in range(20_000)))
    assert_columns(table, {"x": np.arange(20_000), "y": np.arange(20_000) + 0.5})


def test_progress_and_cancel(saved, numbers):
    path, signal, seen = saved("\n".join(lines_of(numbers))), threading.Event(), []
    read_tables(path, progress=seen.append)
    assert seen == sorted(seen) and len(seen) > 2 and seen[-1] == 1
    with stoppable(signal), pytest.raises(Stopped):
        read_tables(path, progress=lambda _: signal.set())


def test_pandas_is_loaded_only_when_needed():
    script = "import sys, splinefit_gui.data.selection; sys.exit('pandas' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_mangled_text_gives_a_table_or_a_clear_error(saved):
    seeds = [
        b'Title\nday,x,y\n,s,m\n2024-01-31 10:00,"1,200.5",2\n31/01/2024,3,NA\n2024-02-01,5,6\nTotal,7,8\n',
        b"a\\b;1;2;3\n1;0,5;1,5;2\n2;3;4;5\n3;6;7;8\n",
        b"# t   v   w\n1.0  2D3  4\n2.0  3e1  5\n\nu v\n1 2\n3 4\n",
    ]
    pieces = [*(bytes([byte]) for byte in b'\n\r\t ,;."#-e:/\0\xff'), b"", b"1e999", b"9" * 400, b"\n\n", "²٣".encode()]
    chance, read = random.Random(0), 0
    for _ in range(1000):
        content = bytearray(chance.choice(seeds))
        for _ in range(chance.randint(1, 12)):
            at = chance.randrange(len(content) + 1)
            content[at : at + chance.choice([0, 1, 1, 8])] = chance.choice(pieces)
        try:
            table = read_table(saved(bytes(content)), encoding="utf-8", header_row=chance.choice([None, None, 0, 1, 2]))
        except InputError as error:
            assert "\n" not in str(error)
            continue
        read += 1
        assert {len(column) for column in (table.columns | table.texts).values()} == {len(table)}
        assert sorted(table.order) == sorted(table.columns | table.texts)
    assert read > 500


def test_a_unit_typed_into_every_cell_joins_the_name():
    assert_columns(pasted("x;Load\n1;2,5 kN\n2;NA\n3;-4kN\n"), {"x": X, "Load (kN)": [2.5, NAN, -4]})
    assert list(pasted("x,U\n1,5 mV\n2,2 V\n3,1 V\n").texts) == ["U"]
