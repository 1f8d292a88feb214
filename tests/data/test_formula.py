import numpy as np
import pytest

from splinefit_gui import InputError
from splinefit_gui.data.sampling import FormulaSource
from splinefit_gui.expressions.formula import Formula, FormulaError


def value(text, x):
    return Formula(text).evaluate(["x"], np.array(x, float).reshape(-1, 1), np.array([2.0]))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2", -9), ("2^x^2", 512), ("2^-x", 0.125), ("x - 1 - 1", 1), ("12/x/2", 2), ("2x + 1", 7), ("2(x+1)", 8),
        ("x**2", 9), ("x.^2 .* 2", 18), ("x² − 1", 8), ("y = max(x, 4)", 4), ("f(x) = COS(pi*x)", -1), ("1e-1x", 0.3),
        ("（x＋1）×2", 8), ("ln(e^x)", 3),
    ],
)  # fmt: skip
def test_reads_as_mathematics_does(text, expected):
    assert value(text, [3]) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("text", "position", "words"),
    [
        ("sinn(x)", 0, "did you mean sin"),
        ("x + * 2", 4, "Expected a number"),
        ("(x + 1", 6, "closing"),
        ("x y", 2, "operator"),
        ("__import__('os')", 0, "Unknown function"),
    ],
)
def test_a_typo_is_pointed_at(text, position, words):
    with pytest.raises(FormulaError, match=words) as caught:
        Formula(text)
    assert caught.value.position == position


@pytest.mark.parametrize(
    ("text", "limit"), [("sin(x)/x", 1), ("(1-cos(x))/x^2", 0.5), ("x*log(x)", 0), ("(exp(x)-1)/x", 1)]
)
def test_a_removable_singularity_takes_its_limit(text, limit):
    assert value(text, [0, 0.5, 1])[0] == pytest.approx(limit, abs=1e-5)


@pytest.mark.parametrize("text", ["1/x", "1/x^2", "log(x)", "x/abs(x)", "log(abs(x))"])
def test_a_true_singularity_is_left_out(text):
    assert np.isnan(value(text, [0, 0.5, 1])[0])


def test_a_variable_without_a_range_is_named():
    with pytest.raises(InputError, match="no range for z"):
        FormulaSource("x + z", "x=0:1").dataset()


def test_mangled_formulas_give_values_or_a_clear_error(random):
    pieces, parsed = [*"xy()+-*/^,.=e1 9²π", "sin(", "max(", "1e999", "(" * 80, "\0", "９"], 0
    for _ in range(4000):
        text = list("y*sin(x+y)*exp(-y^2)+1")
        for _ in range(random.integers(1, 4)):
            text[random.integers(len(text))] = pieces[random.integers(len(pieces))]
        try:
            data = FormulaSource("".join(text), "x=-1:1,y=-1:1", 9).dataset()
        except InputError as error:
            assert "\n" not in str(error)
        else:
            parsed += 1
            assert np.isfinite(data.y).all()
    assert parsed > 50
