import ast
import json
from pathlib import Path
from string import Formatter

import splinefit_gui
from splinefit_gui.base.resources import RESOURCES


def marked_texts():
    texts = {}
    for path in sorted(Path(splinefit_gui.__file__).parent.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            is_marked = isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("tr", "phrase")
            if is_marked and isinstance(node.args[0], ast.Constant):
                texts[node.args[0].value] = None
    return list(texts)


def fields(text):
    return {(name, style) for _, name, style, _ in Formatter().parse(text) if name}


def test_the_chinese_catalogue_matches_the_source():
    catalogue = json.loads((RESOURCES / "translations" / "zh_CN.json").read_text(encoding="utf-8"))
    assert set(catalogue) == set(marked_texts())
    assert [text for text, translated in catalogue.items() if fields(text) != fields(translated)] == []
