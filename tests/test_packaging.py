import runpy
from pathlib import Path

import pytest

from splinefit_gui.ui.app.log import environment_for_others

NOTICES = runpy.run_path(str(Path(__file__).parents[1] / "packaging" / "notices.py"))


def test_the_notices_name_qt_and_the_compiled_in_parts_and_hold_their_licences():
    text = NOTICES["notices"]([])
    wanted = [
        "The Qt Company",
        "HarfBuzz",
        "\ncalamine ",
        "\nparquet ",
        "Licence: LGPL-3.0-only",
        "Licence: Unicode-3.0",
    ]
    assert [each for each in wanted if each not in text] == []
    with pytest.raises(LookupError):
        NOTICES["texts_for"]("MIT AND Unheard-Of")


def test_other_programs_do_not_inherit_the_bundles_libraries():
    own = {"LD_LIBRARY_PATH": "/app:/mine", "LD_LIBRARY_PATH_ORIG": "/mine", "QT_PLUGIN_PATH": "/app/qt", "LANG": "C"}
    assert environment_for_others(own) == {"LD_LIBRARY_PATH": "/mine", "LANG": "C"}
    assert environment_for_others({"LD_LIBRARY_PATH": "/app"}) == {}
