"""Files as people and instruments lay them out: the right table, or a question, and an account of the rest."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from splinefit_gui import InputError, fit, read_table, read_tables
from splinefit_gui.data.reading import names_by_encoding, read_text
from splinefit_gui.data.reading.options import AmbiguousFile, ReadOptions
from splinefit_gui.data.selection import choose_columns, select


def pasted(text, **options):
    (table,) = read_text(text, ReadOptions(**options))
    return table


def lists(table):
    return {name: list((table.columns | table.texts)[name]) for name in table.order}


@pytest.mark.parametrize(("rows", "second"), [(30, 8), (16_000, 15_000)])
def test_two_stray_quotes_swallow_no_rows(rows, second):
    notes = {rows // 5: '"6 inch', second: 'pipe of 6"'}
    table = pasted("x,note,y\n" + "".join(f"{k},{notes.get(k, 'fine')},{k}.5\n" for k in range(rows)))
    assert_array_equal(table["y"], np.arange(rows) + 0.5)
    assert not table.left_out


def test_every_line_is_used_or_listed_with_its_reason():
    rows = [f"{k},{k * k}.5" for k in range(20_000)]
    rows[9_000:9_000] = ["", "# pump restarted", "9000,5,7"]
    table = pasted("\n".join(["Pump trial", "x,y", *rows, "Total,12"]))
    assert len(table) == 20_000 and "lines left out: 4" in table.summary
    assert [(line, text) for line, _, text in table.left_out] == [
        (1, "Pump trial"),
        (9_004, "#pump restarted"),
        (9_005, "9000 5 7"),
        (20_006, "Total 12"),
    ]
    assert len({reason for _, reason, _ in table.left_out}) == 4


@pytest.mark.parametrize(
    ("ending", "kept"), [("average,7,70\naverage,8,90\n", 5), ("average,7,70\n", 4), ("average,2,20\n", 3)]
)
def test_a_group_may_be_called_average(ending, kept):
    assert len(pasted("grade,x,y\ngood,1,10\nfair,2,20\npoor,3,30\n" + ending)) == kept


@pytest.mark.parametrize("before", [0, 15_000])
def test_labels_that_are_mostly_numbers_stay_labels(before):
    labels = ["7", "B8", "9"] + ["007"] * 6 + ["B1", "12", "13"] * (before // 3)
    table = pasted("well,x,y\n" + "".join(f"{label},{k},{k}.5\n" for k, label in enumerate(labels)))
    assert list(table.texts["well"]) == labels


def test_two_header_rows_are_joined():
    assert pasted(",Inlet,,Outlet\nt,T,p,T\n1,2,3,4\n2,3,4,6\n").order == ("t", "Inlet T", "Inlet p", "Outlet T")
    assert pasted("A,B,Start,\nVolt,Volt,-2e-3\n0.1,3.0,\n0.2,2.9,\n0.3,2.5,\n").order == ("A (Volt)", "B (Volt)")
    assert pasted("Operator,Smith\ntime,volt\n1,2\n2,3\n").order == ("time", "volt")


def test_series_side_by_side_are_tables_of_their_own():
    cold, warm = read_text("cold,,warm,\nX,Y,X,Y\n1,2,3,4\n2,3,5,6\n3,5,7,9\n,,8,11\n")
    assert (cold.name, lists(cold)) == ("cold", {"X": [1, 2, 3], "Y": [2, 3, 5]})
    assert (warm.name, lists(warm)) == ("warm", {"X": [3, 5, 7, 8], "Y": [4, 6, 9, 11]})
    assert warm.typed.column("Y") == ["4", "6", "9", "11"]


def test_an_empty_column_that_may_be_a_spacer_gives_both_readings():
    tables = read_text("a,b,,c,d\n1,2,,3,4\n2,3,,5,6\n3,5,,7,9\n")
    assert [table.order for table in tables] == [("a", "b", "c", "d"), ("a", "b"), ("c", "d")]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["Step: Vg=1  (Step: 1/2)", "Step: Vg=2.5  (Step: 2/2)"], {"Vg": [1, 2.5]}),
        (["Step: R=500", "Step: R=1K"], {"R": [500, 1000]}),
        (["# T = 20 °C", "# T = -5 °C"], {"T (°C)": [20, -5]}),
        (["Vg=500mV", "Vg=1V"], {"Vg (V)": [0.5, 1]}),
        (["speed\t100", "speed\t200"], {"speed": [100, 200]}),
        (["steel", "brass"], {"block": ["steel", "brass"]}),
    ],
)
def test_a_label_before_each_block_becomes_a_column(labels, expected):
    table = pasted("x\ty\n" + "".join(f"{label}\n1\t2.5\n2\t3.5\n3\t5.5\n" for label in labels))
    repeated = {name: list(np.repeat(values, 3)) for name, values in expected.items()}
    assert lists(table) == repeated | {"x": [1, 2, 3] * 2, "y": [2.5, 3.5, 5.5] * 2}


def test_a_change_of_unit_begins_a_new_table():
    first, second = read_text("f (Hz);U\n100;1\n200;2\n400;3\nkHz;\n0.8;4\n1.6;5\n")
    assert (lists(first), lists(second)) == (
        {"f (Hz)": [100, 200, 400], "U": [1, 2, 3]},
        {"f (kHz)": [0.8, 1.6], "U": [4, 5]},
    )


def test_a_first_row_that_may_be_names_is_asked_about():
    text = "0;5;10\n" + "2,5;1,5;3,5\n" * 4
    with pytest.raises(AmbiguousFile) as question:
        pasted(text)
    readings = [pasted(text, header_row=choice) for choice in question.value.choices]
    assert [(table.order[1], len(table)) for table in readings] == [("5", 4), ("column2", 5)]


def test_series_in_rows():
    table = pasted("Scan\n[nm],400,410,420,430\nA1,0.1,0.3,0.2,0.1\nB1,0.2,0.6,0.4,0.3\n")
    assert lists(table) == {"nm": [400, 410, 420, 430], "A1": [0.1, 0.3, 0.2, 0.1], "B1": [0.2, 0.6, 0.4, 0.3]}
    assert choose_columns(table).inputs == ("nm",)


def test_a_word_before_the_header_and_settings_above_it():
    assert pasted("Data:   load    sag\n     1.0    2.0\n     2.0    4.1\n").order == ("load", "sag")
    settings = "Columns\tNo\n\nChannels\t2\nSamples\t3\t3\nStep\t0.1\t0.1\n***\n"
    assert pasted(settings + "X\ta\tb\n\t1\t2\n\t2\t3\n\t4\t5\n\t6\t6\n")["b"].sum() == 16


@pytest.mark.parametrize(
    ("cell", "names"), [("(-{}.5dB,-9e-1°)", ("V 1 (dB)", "V 2 (°)")), ("-{}.5-0.9j", ("V 1", "V 2 (j)"))]
)
def test_a_cell_of_two_numbers_gives_two_columns(cell, names):
    table = pasted("f\tV\n" + "".join(f"{k}.000e+01\t{cell.format(k)}\n" for k in (1, 2, 3)))
    assert lists(table) == {"f": [10, 20, 30], names[0]: [-1.5, -2.5, -3.5], names[1]: [-0.9] * 3}
    assert choose_columns(table).inputs == ("f",)


@pytest.mark.parametrize(
    ("encoding", "header"),
    [
        ("cp932", "経過時間,測定した温度"),
        ("cp949", "시간,압력"),
        ("big5", "測量時間,環境溫度"),
        ("cp1251", "время,давление"),
        ("cp1252", "Größe,Länge"),
        ("cp1252", "°,µm"),
        ("cp1252", "°C,m²"),
    ],
)
def test_names_in_older_encodings(tmp_path, encoding, header):
    (path := tmp_path / "a.csv").write_bytes((header + "".join(f"\n{k},{k}.5" for k in range(500))).encode(encoding))
    assert read_table(path).order == tuple(header.split(","))
    readings = names_by_encoding(path, [encoding, "utf-8"])
    assert readings[encoding] == header.replace(",", ", ") != readings["utf-8"]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("##TITLE=a\n##JCAMP-DX=4.24\n1 2 3\n4 5 6\n7 8 9\n", "JCAMP-DX"),
        ("<Document>\n <Cells>\n1\n2\n3\n</Cells>\n</Document>", "XML"),
        ('{"sets": [{"tint": [1, 2, 3], "name": "a"}, {"tint": [4, 5, 6], "name": "b"}]}', "JSON"),
        ("%PDF-1.4\n1 0\n2 0\n3 0\n", "PDF"),
    ],
)
def test_what_is_not_a_table_is_refused_by_name(tmp_path, content, named):
    (tmp_path / "a.txt").write_text(content)
    with pytest.raises(InputError, match=named):
        read_tables(tmp_path / "a.txt")


@pytest.mark.parametrize(
    ("names", "inputs", "output", "unused"),
    [
        ("day,temperature,growth", ("day", "temperature"), "growth", None),
        ("x,y,run id", ("x",), "y", "run id"),
        ("x,y,sparse", ("x", "y"), "sparse", None),
        ("x,y,constant", ("x",), "y", "constant"),
        ("id,sparse,x,y", ("x",), "y", "id (an identifier), sparse (mostly empty)"),
    ],
)
def test_the_first_choice_of_columns(random, names, inputs, output, unused):
    counts = [str(k) for k in range(1, 31)]
    special = {"day": counts, "id": counts, "run id": counts, "constant": ["5"] * 30}
    special["sparse"] = [f"{k}.5" if k % 3 == 0 else "" for k in range(30)]
    columns = [special.get(name) or [f"{v:.4f}" for v in random.random(30)] for name in names.split(",")]
    table = pasted("\n".join([names, *map(",".join, zip(*columns, strict=True))]))
    chosen = choose_columns(table)
    assert (chosen.inputs, chosen.outputs) == (inputs, (output,))
    assert [unused in remark for remark in select(table, chosen).remarks] == [True] * bool(unused)


def test_a_fit_says_which_table_it_took_and_what_it_left():
    rows = "".join(f"{k},{k * k},7\n" for k in range(9))
    table = read_text(f"rest\nt,u,gain\n{rows}\nsweep\nf,z\n1,2\n2,3\n3,5\n")[0]
    notes = " ".join(fit(table, method="spline").report["notes"])
    assert "also has: sweep" in notes and "gain (constant)" in notes


@pytest.mark.parametrize("rows", [3, 15_000])
def test_numbered_samples_are_rows_but_rows_that_were_commented_out_are_not(rows):
    lines = [f"#{k},{k},{k}.5" for k in range(rows)]
    table = pasted("\n".join(["sample,x,y", *lines[: rows // 2], "#steel,1,2", *lines[rows // 2 :]]))
    assert len(table) == rows and table.notes == (f"Lines of the table that were left out: {rows // 2 + 2}.",)
    assert lists(pasted("x,y\n#1,9\n2,3.5\n#3,9\n4,5.5\n5,6.5\n")) == {"x": [2, 4, 5], "y": [3.5, 5.5, 6.5]}


def test_subtotals_replicates_and_headings_merged_downwards():
    assert list(pasted("x,y\n1,2.5\n2,3.5\nSubtotal,6\n3,5.5\n4,6.5\nMean,4.5\nSD,1.8\n,18\n")["x"]) == [1, 2, 3, 4]
    assert pasted("conc,signal,,\n,1,2,3\n0.5,7,8,7\n1.5,9,9,8\n").order == ("conc", "replicate", "signal")
    assert pasted("t,Pressure,\nt,in,out\n1,2,3\n2,3,5\n").order == ("t", "Pressure in", "Pressure out")
    assert pasted("~A  depth  gamma\n  1.0  2.0\n  2.0  4.1\n").order == ("depth", "gamma")


@pytest.mark.parametrize("preamble", ['{"gain": 2, "probe": "A"}', "<Run>\n<Gain>2</Gain>\n</Run>"])
def test_markup_may_be_the_preamble_of_a_table(tmp_path, preamble):
    (tmp_path / "a.txt").write_text(preamble + "\nx,y\n" + "".join(f"{k},{k}.5\n" for k in range(20)))
    assert len(read_table(tmp_path / "a.txt")["y"]) == 20


def test_a_change_of_unit_in_one_of_two_tables_side_by_side():
    tables = read_text("t;U;;f, Hz;I\n1;5;;100;9\n2;6;;200;8\n3;8;;400;6\n;;;kHz;\n;;;0.8;4\n;;;1.6;3\n")
    assert [table.order for table in tables] == [("t", "U"), ("f, Hz", "I"), ("f (kHz)", "I")]


@pytest.mark.parametrize(("name", "word"), [("S{}", "cloudy"), ("{:c}", "<LOD"), ("", "OVER")])
@pytest.mark.parametrize("spoiled", [0, 5, 59])
def test_a_word_in_place_of_a_rows_only_reading_neither_ends_the_table_nor_heads_it(name, word, spoiled, tmp_path):
    rows = [[name.format(0x4E00 + k), word if k == spoiled else f"{k}.5"][not name :] for k in range(60)]
    (tmp_path / "a.csv").write_text("\n".join(map(",".join, [["id", "abs"][not name :], *rows])), encoding="utf-8")
    np.testing.assert_array_equal(
        read_table(tmp_path / "a.csv")["abs"], [np.nan if k == spoiled else k + 0.5 for k in range(60)]
    )
