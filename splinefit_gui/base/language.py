"""Translation, free of Qt so that the engine's sentences are translated like the window's."""

import json

from splinefit_gui.base.resources import RESOURCES

LANGUAGES = {"en": "English", "zh_CN": "简体中文"}

_catalogue: dict[str, str] = {}


def use_language(code: str) -> None:
    _catalogue.clear()
    if code != "en":
        _catalogue.update(json.loads((RESOURCES / "translations" / f"{code}.json").read_text(encoding="utf-8")))


def tr(text: str, /, **values: object) -> str:
    """`text` in the current language, with its {fields} filled in."""
    translated = _catalogue.get(text, text)
    return translated.format(**values) if values else translated


def phrase(text: str) -> str:
    """Mark text that is declared now and passed to `tr` when it is shown."""
    return text
