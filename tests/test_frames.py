"""pandas frames, and the other ways in which Python's callers name rows and columns."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from splinefit_gui import InputError, fit
from splinefit_gui.data.reading import read_text

QUICK = {"method": "spline", "validation": 0}


@pytest.fixture
def frame(random):
    frame = pd.DataFrame(random.random((40, 2)), columns=["speed", "load"], index=np.arange(40) * 3)
    return frame.assign(sag=frame["speed"] + 5 * frame["load"])


def test_columns_go_by_name(frame):
    model = fit(frame[["speed", "load"]], frame["sag"].iloc[::-1], **QUICK).model
    assert (model.inputs, model.outputs) == (("speed", "load"), ("sag",))
    assert_allclose(model.predict(frame[["sag", "load", "speed"]]), frame["sag"], atol=1e-4)
    assert_allclose(model.predict(frame.iloc[0][::-1]), frame["sag"].iloc[0], atol=1e-4)
    assert_allclose(model.predict(read_text("load,speed\n0.5,0.25\n0.5,0.5")[0]), [2.75, 3], atol=1e-4)
    with pytest.raises(InputError, match="no column “load”"):
        model.predict(frame[["speed", "sag"]])


def test_the_output_and_roles_may_be_names_or_values(frame):
    frame = frame.assign(sd=np.linspace(0.1, 0.2, 40))
    for y, sigma in (("sag", "sd"), (frame["sag"], frame["sd"])):
        assert fit(frame, y, sigma=sigma, **QUICK).model.inputs == ("speed", "load")
    assert fit(frame[["speed"]], frame[["sag"]], sigma=0.1, **QUICK).model.predict([[0.5]]).shape == (1, 1)


def test_a_model_without_names_takes_a_frame_in_order(frame):
    x = frame[["speed", "load"]]
    model = fit(x.to_numpy(), frame["sag"].to_numpy(), **QUICK).model
    assert_array_equal(model.predict(x), model.predict(x.to_numpy()))


def test_dates_time_zones_and_missing_values():
    days = pd.date_range("2024-03-25", periods=20, tz="Europe/Paris")
    level = pd.array([*range(19), pd.NA], "Int64")
    result = fit(pd.DataFrame({"day": days, "level": level}), ranges={"day": (days[2], None)}, **QUICK)
    assert (result.report["rows"], result.report["rows_dropped"], result.model.dates) == (17, 1, {"day"})
    elsewhere = pd.DataFrame({"day": days[10:11].tz_convert("Asia/Tokyo")})
    assert result.model.predict(elsewhere) == result.model.predict(days[10].timestamp()) == pytest.approx(10, abs=0.05)


def test_rows_are_excluded_by_position_or_by_mask(frame):
    mask = frame["speed"] > 0.5
    models = [fit(frame, exclude=rows, **QUICK).model for rows in (mask, np.flatnonzero(mask))]
    assert models[0].support.high[0] == models[1].support.high[0] <= 0.5
    for wrong in ([999], [0.5], [True, False], ["a"]):
        with pytest.raises(InputError, match="exclude takes"):
            fit(frame, exclude=wrong)
    with pytest.raises(InputError, match="ranges takes"):
        fit(frame, ranges={"speed": 0.5})


def test_a_lone_column_is_fitted_against_a_named_index():
    frame = pd.DataFrame({"sag": np.arange(9.0)}, index=pd.Index(np.arange(9) * 10, name="load"))
    model = fit(frame, **QUICK).model
    assert model.inputs == ("load",)
    assert_allclose(model.predict(frame), frame["sag"], atol=1e-6)
