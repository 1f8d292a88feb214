import numpy as np
import pytest

from splinefit_gui import InputError
from splinefit_gui.data.domain import completed, parse_domain
from splinefit_gui.data.sampling import FormulaSource
from splinefit_gui.expressions.formula import Formula
from splinefit_gui.expressions.parser import FormulaError, parse
from splinefit_gui.expressions.printing import Markup, Notation


def value(text, x):
    return Formula(text, ["x"]).evaluate(["x"], np.array(x, float).reshape(-1, 1), np.array([2.0]))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2", -9), ("2^x^2", 512), ("2^-x", 0.125), ("x - 1 - 1", 1), ("12/x/2", 2), ("2x + 1", 7), ("2(x+1)", 8),
        ("x**2", 9), ("x.^2 .* 2", 18), ("x² − 1", 8), ("y = max(x, 4)", 4), ("f(x) = COS(pi*x)", -1), ("1e-1x", 0.3),
        ("（x＋1）×2", 8), ("ln(e^x)", 3), ("x + 2πx", 3 + 6 * np.pi), ("2pix", 6 * np.pi), ("sin x", np.sin(3)),
        ("xsin(x)", 3 * np.sin(3)), ("sin^2(x)", np.sin(3) ** 2), ("sin²x + cos^2 x", 1), ("|1 - x|", 2), ("2|x||-x|", 18),
        ("||x| - 5|", 2), ("(x>3)", 0), ("x(x≥3)", 3), ("(1 < x < 2)", 0), ("y＝sin（x）", np.sin(3)), ("sin2x", np.sin(6)),
        ("sin 2x cos x", np.sin(6) * np.cos(3)), ("sin x/x", np.sin(3) / 3), ("(x+1)(x-1)", 8), ("xe^-x", 3 * np.exp(-3)),
        ("√x", 3**0.5), ("x⁻¹", 1 / 3), ("tan^-1(x)", np.arctan(3)), ("2[x + 1]", 8), ("if(x = 3, 1, 2)", 1),
        ("e^2x", np.exp(6)), ("x^2x", 27), ("Asin(x/6)", np.pi / 6), ("lnx", np.log(3)), ("+".join("x" * 900), 2700),
    ],
)  # fmt: skip
def test_reads_as_mathematics_does(text, expected):
    assert value(text, [3]) == pytest.approx([expected])
    if len(text) < 99:
        assert value(Notation().print(Formula(text, ["x"]).tree), [3]) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("formula", "domain"),
    [
        ("z = xy", "x=0:3, y=-1:1"), ("a*sin(b*x)", "x=0:3, a=5, b=1"), ("y = ax^2 + bx + c", "x=0:3, a=5, b=1, c=1"),
        ("Asin(2πft)", "t=-1:1, A=1, f=1"), ("speed * torque", "speed=-1:1, torque=-1:1"), ("f(a) = a k", "a=-1:1, k=1"),
        ("sin(w)", "w=-1:1"), ("exp(-(x-xc)^2/sigma)", "x=0:3, xc=1, sigma=1"), ("Ae^(-t/tau)", "t=-1:1, A=1, tau=1"),
    ],
)  # fmt: skip
def test_a_typed_formula_gets_ranges_for_its_inputs_and_values_for_its_letters(formula, domain):
    assert completed(formula, "x=0:3", {"a": 5}, follow=True) == domain
    assert np.isfinite(FormulaSource(formula, domain).dataset().y).all()


@pytest.mark.parametrize(
    "text", ["[0, 2pi]", "x∈[0,2π)", "0 < x ≤ 2pi", "0:2*pi", "x = 0..2pi", "x in （0，2π）", "0 to 2pi"]
)
def test_a_domain_is_read_as_it_is_written(text):
    assert parse_domain(text, "sin x").ranges == {"x": (0, 2 * np.pi)}


def test_unnamed_ranges_go_to_the_inputs_in_order_and_a_named_input_is_never_split():
    assert parse_domain("[0,1]×[2,3]", "z = yx").ranges == {"x": (0, 1), "y": (2, 3)}
    assert FormulaSource("2xy + cost + e", "xy=0:1, cost=0:1, e=0:1", 8).dataset().y[-1] == 4


def test_names_may_hold_spaces_and_units_and_stay_text():
    tree = parse("2 T (°C)^2 / '<b>'", ["T (°C)", "T"])
    assert Markup().print(tree) == "2·\u200b<i>T (°C)</i><sup>2</sup>/<i>&lt;b&gt;</i>"


@pytest.mark.parametrize(
    ("text", "position", "words"),
    [
        ("sinn(x)", 0, "did you mean sin"),
        ("x + * 2", 4, "Expected a number"),
        ("(x + 1", 6, "closing"),
        ("x 2", 2, "operator"),
        ("x^2 + x = 1", 8, "operator"),
        ("|x + 1", 6, "closing"),
        ("__import__('os')", 0, "Unknown function"),
    ],
)
def test_a_typo_is_pointed_at(text, position, words):
    with pytest.raises(FormulaError, match=words) as caught:
        Formula(text, ["x"])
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
