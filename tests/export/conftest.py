"""Models of every kind, most of them built from random weights so that no fit is needed."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest

from splinefit_gui import fit
from splinefit_gui.data.table import Table
from splinefit_gui.expressions.equation import read_equation
from splinefit_gui.expressions.functions import NAMED
from splinefit_gui.expressions.library import entry_named
from splinefit_gui.fitting.preparing.region import find_support
from splinefit_gui.fitting.splitting.units import Units
from splinefit_gui.models.cores.additive import Additive, Piece
from splinefit_gui.models.cores.basis import Axis
from splinefit_gui.models.cores.blend import Blend
from splinefit_gui.models.cores.bspline import BSpline
from splinefit_gui.models.cores.equation import Equation
from splinefit_gui.models.cores.kernel import SHAPES, Kernel, Neurons
from splinefit_gui.models.cores.network import Network, weight_count
from splinefit_gui.models.model import Model
from splinefit_gui.models.scaling import Scale, Scaling
from splinefit_gui.models.support import Cells, Support

NAMES = ("=1+1", "a*/b /* ??/", '2θ (°) """\\', "<b>x\n%{ @")
SPEED, STAMP, HERTZ, UNIT = (1000, 6000), (1.7e9 + 0.1, 1.7e9 + 3600.3), (0.1, 1e4), (-1, 1)
PLAIN, UNSCALED = Scale(1e4, 3.0), Scale()


class Case(NamedTuple):
    model: Model
    x: np.ndarray  # inside and outside the data

    def check(self, y, inside, tolerance=1e-9, rows=slice(None)):
        expected = self.model.predict_columns(self.x)
        spans = np.ptp(expected[self.model.in_range(self.x)], axis=0)
        errors = np.abs(np.reshape(y, expected[rows].shape) - expected[rows]) / np.where(spans > 0, spans, 1)
        assert np.array_equal(np.isnan(np.reshape(y, errors.shape)), np.isnan(expected[rows]))
        assert np.nanmax(errors) <= tolerance
        assert np.array_equal(np.ravel(inside), self.model.in_range(self.x[rows]))


def build_cases():
    random = np.random.default_rng(0)

    def network(activation, *sizes):
        return Network(sizes, activation, random.normal(0, 0.7, weight_count(sizes)))

    def spline(*degrees):
        axes = tuple(Axis(np.sort([-1, 1, *random.uniform(-0.9, 0.9, 3)]), degree) for degree in degrees)
        return BSpline(axes, random.normal(0, 0.3, [axis.count for axis in axes]))

    def case(core, spans, outputs=(PLAIN,), used=None, limits=(-math.inf, math.inf), flatness=1.0):
        floors = [0.05 if span is HERTZ else None for span in spans]
        ends = [np.log(span) if span is HERTZ else span for span in spans]
        scales = [Scale((a + b) / 2, (b - a) / 2, floor) for (a, b), floor in zip(ends, floors, strict=True)]

        def in_units(u):
            return np.column_stack([scale.to_user(column) for scale, column in zip(scales, u.T, strict=True)])

        u = random.uniform(-1, 1, (4000, len(spans)))
        u[:, -1] = flatness * u[:, -1] + (1 - flatness) * u[:, 0]
        data = in_units(u[(u[:, :2] < 0).any(axis=1) | (u[:, 0] > 0.7) & (len(spans) == 1)])  # with a gap or a corner
        support = find_support(Support(data.min(axis=0), data.max(axis=0), tuple(scales)), data, Units)
        scaling = Scaling(tuple(scales), outputs, tuple(range(len(spans))) if used is None else used, *limits)
        model = Model(NAMES[: len(spans)], ("=y", "z\\")[: len(outputs)], scaling, support, core, len(outputs) == 1)
        x = [data[:4], in_units(random.uniform(-1.15, 1.15, (200, len(spans)))), [support.low, support.high]]
        return Case(model, np.vstack([*x, np.full(len(spans), np.nan)]))

    def with_cells(plain):
        """As models from format 1 have them."""
        support = plain.model.support
        scales = tuple(Scale(low - 0.01, (high - low) / 6) for low, high in zip(support.low, support.high, strict=True))
        regions = Cells((0, 1), random.random((6, 6)) < 0.8), Cells((1,), np.arange(6) != 2)
        return plain._replace(model=replace(plain.model, support=replace(support, scales=scales, regions=regions)))

    def with_switch(plain):
        support, x = replace(plain.model.support, switches=(0,)), plain.x.copy()
        x[:150, 0] = random.choice([support.low[0], support.high[0]], 150)
        return Case(replace(plain.model, support=support), x)

    def kernel(shape):
        neurons = Neurons(shape, np.array([1.5, 0.7]), random.uniform(-1, 1, (6, 2)))
        return Kernel(neurons, random.normal(size=6), random.normal(0, 0.3, 3))

    def tamed(plain):
        model, x = plain
        scaling = replace(model.scaling, inputs=tuple(replace(each, is_clipped=True) for each in model.scaling.inputs))
        bounds = np.quantile(model.core.predict(scaling.scale_inputs(x[:-1])), [0.2, 0.8], axis=0)
        return Case(replace(model, scaling=scaling, bounds=bounds), x)

    pieces = Piece((1,), spline(3)), Piece((0, 2), spline(3, 2))
    mixed = Blend((network("tanh", 2, 3, 2), spline(3, 3), spline(2, 1)), np.array([[0.4, 0.5], [0.6, 0], [0, 0.5]]))

    def equation(text, spans, outputs=(UNSCALED,), **options):
        """Its inputs have the awkward names, and it sees them unscaled."""
        plain = case(network("tanh", len(spans), len(outputs)), spans, outputs, **options)
        reading = read_equation(text, NAMES[: len(spans)])
        values = random.uniform(0.5, 1.5, (len(outputs), len(reading.parameters)))
        logged = tuple(scale.log_floor is not None for scale in outputs)
        core = Equation(reading.tree, NAMES[: len(spans)], reading.parameters, values, logged)
        scaling = replace(plain.model.scaling, inputs=(Scale(),) * len(spans))
        return plain._replace(model=replace(plain.model, core=core, scaling=scaling))

    def with_levels(method, inputs, **settings):
        """Fitted, with awkward labels, a category of numbers, and a level that covers only part of the range."""
        kind, run = random.integers(3, size=150), random.choice([-1, 20240101, 20240102], 150)
        t = random.uniform(0, 1, 150) * np.where(kind == 2, 0.4, 1)
        y = (1 + kind) * np.exp(-(1 + 2 * kind) * t) + 0.2 * (run > 0) + random.normal(0, 0.02, 150)
        labels = np.array(["=a*/", 'b"\\', "?*"], object)[kind]
        table = Table("", {"t": t, "run": 1.0 * run, "y": y}, texts={"kind": labels})
        model = fit(
            table, "y", method, x=inputs, categories="run" if "run" in inputs else None, validation=0, **settings
        ).model
        choices = {
            "kind": [0, 1, 2, 2, -1],
            "run": [-1, 20240101, 20240102, 20240102, 7],
            "t": random.uniform(-0.1, 1.1, 99),
        }
        x = np.column_stack([random.choice(choices[name], 100) for name in inputs])
        return Case(model, np.vstack([x, np.full(len(inputs), np.nan)]).astype(float))

    unary = [name for name, function in NAMED.items() if function.operands == 1 and name != "acosh"]
    every_function = " + ".join(f"{name}(0.4 + k*x/5)" for name in unary) + (
        " + acosh(2 + x) + atan2(x, k) + hypot(x, k) + min(x, 0) - max(x, k) + mod(x, k) + if(x > 0, int, x) + cbrt(x)"
        " + (x < 0.2 and x != 0)*lambda - (not x >= 0.5 or x == 1)/λ + (-x^2) + 2^-x + (x - k)^3 + 1/2*NAN"
    )
    built = {
        "functions": equation(every_function, [UNIT]),
        "names": equation("a + A*x2/1000 + y + u - -R1^2", [UNIT, SPEED], (Scale(), Scale(log_floor=1e-9))),
        "far": equation(entry_named("poly10").filled([STAMP]), [STAMP]),
        "constant": case(Network((1, 1), "tanh", np.array([0, 0.5])), [SPEED]),
        "plane": case(network("tanh", 2, 1), [SPEED, UNIT, STAMP], used=(0, 2)),
        "logsig": case(network("logsig", 1, 6, 1), [STAMP]),
        "ramps": case(network("relu", 2, 5, 1), [HERTZ, SPEED], (Scale(2.0, 0.3),)),
        "deep": case(network("softplus", 2, 5, 4, 1), [HERTZ, SPEED], (Scale(2.0, 0.3, 1e-3),)),
        "curve": case(spline(5), [HERTZ], (Scale(50, 400),), limits=(0, 100)),
        "surface": case(spline(3, 2), [STAMP, SPEED]),
        "four_axes": case(spline(3, 1, 2, 3), [UNIT, SPEED, HERTZ, STAMP]),
        "cells": with_cells(case(network("tanh", 2, 3, 1), [SPEED, UNIT])),
        "switch": with_switch(case(network("tanh", 2, 1), [SPEED, UNIT])),
        "flat": case(network("tanh", 3, 1), [SPEED, UNIT, STAMP], flatness=0.1),
        **{shape: case(kernel(shape), [SPEED, HERTZ]) for shape in SHAPES},
        "sum": case(Additive(np.array([0.3, 0, -0.2, 0.1]), pieces), [SPEED, UNIT, HERTZ]),
        "tamed": tamed(case(network("relu", 2, 5, 1), [SPEED, UNIT])),
        "mixed": case(mixed, [SPEED, UNIT], (PLAIN, Scale(-2.0, 0.5, 1e-9))),
    }
    return {
        "level_splines": with_levels("spline", ["kind", "t", "run"]),
        "level_network": with_levels("bp", ["t", "kind", "run"], hidden=3, epochs=20),
        "level_equations": with_levels("equation", ["kind", "t"], equation="a*exp(-k*x) + c", shared="c"),
        "levels_alone": with_levels("spline", ["kind"]),
        **built,
    }


@pytest.fixture(scope="session")
def cases():
    return build_cases()
