import math

import numpy as np
import pytest

from splinefit_gui.base.errors import InputError
from splinefit_gui.data.dataset import Roles
from splinefit_gui.data.selection import choose_columns, select
from splinefit_gui.data.table import Table
from splinefit_gui.data.typing_in import parse_ranges, parse_rows

NAN = np.nan
A, B = [0.5, 0.1, 0.7, 0.2], [3.0, 1.0, 4.0, 1.5]


def table_of(**columns):
    return Table("t", {name: np.array(values, float) for name, values in columns.items()})


@pytest.mark.parametrize(
    ("columns", "inputs"),
    [
        ({"n": [1, 2, 3, 4], "a": A, "y": B}, ("a",)),
        ({"Sample ID": [17, 4, 90, 23], "a": A, "y": B}, ("a",)),
        ({"n": [1, 2, 3, 4], "y": B}, ("n",)),
        ({"year": [2001, 2002, 2003, 2004], "a": A, "y": B}, ("year", "a")),
        ({"a": A, "sparse": [1, NAN, NAN, NAN], "y": B, "empty": [NAN] * 4}, ("a",)),
        ({"y": B}, ("row",)),
    ],
)
def test_default_columns(columns, inputs):
    selection = choose_columns(table_of(**columns))
    assert (selection.inputs, selection.outputs) == (inputs, ("y",))


def test_a_lone_column_is_fitted_against_its_row_number():
    table = table_of(y=B)
    assert list(select(table, choose_columns(table)).x[:, 0]) == [1, 2, 3, 4]


def test_given_roles_are_kept_out_of_the_defaults():
    table = table_of(a=A, b=B, c=A, s=B)
    selection = choose_columns(table, outputs=["A", "b"], roles=Roles(sigma="S"))
    assert (selection.inputs, selection.outputs, selection.roles.sigma) == (("c",), ("a", "b"), "s")
    assert not select(table, selection).flat_output
    with pytest.raises(InputError, match="both"):
        choose_columns(table, ["a"], ["a"])


def test_only_unusable_rows_count_as_dropped():
    table = table_of(x=[0, 10, NAN, 30, 40, 50], y=[1, 2, 3, 4, 5, 6])
    data = select(table, choose_columns(table, ranges=parse_ranges("X=5:")), parse_rows("5", 6))
    assert (list(data.ids), data.dropped, list(data.y[:, 0])) == ([1, 3, 5], 1, [2, 4, 6])
    with pytest.raises(InputError, match="leave no row"):
        select(table, choose_columns(table, ranges=parse_ranges("y=99:")))


def test_ranges():
    assert parse_ranges("a, b=-1:2*2; =c=:5,t=1970-01-02 01:00:1970-01-03") == (
        ("a, b", -1, 4),
        ("=c", -math.inf, 5),
        ("t", 90000, 172800),
    )
    for text in ("a", "a=1", "a=2:1", "a=x:y, b=1:2"):
        with pytest.raises(InputError):
            parse_ranges(text)


def test_rows():
    assert list(parse_rows("3, 7 - 9,3", 9)) == [2, 6, 7, 8]
    for text in ("0", "10", "5-3", "x"):
        with pytest.raises(InputError, match="1 to 9"):
            parse_rows(text, 9)
