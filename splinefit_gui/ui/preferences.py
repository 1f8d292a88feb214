"""What the app remembers between launches."""

from functools import cache
from typing import Any

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QLocale, QSettings, QTranslator

from splinefit_gui.base.language import LANGUAGES, use_language
from splinefit_gui.base.paths import user_folder
from splinefit_gui.ui.theme import apply_theme

MOST_RECENT_FILES = 8
SMALLEST_TEXT, LARGEST_TEXT = 0.8, 2.0  # times the system's size
_PRESENTED_TEXT, _PRESENTED_LINES = 1.8, 2.2


def _store() -> QSettings:
    return QSettings(str(user_folder("config") / "preferences.ini"), QSettings.Format.IniFormat)


def preference(name: str, default: Any) -> Any:
    return _store().value(name, default, type(default))


def remember(name: str, value: Any) -> None:
    _store().setValue(name, value)


def remember_file(path: str) -> None:
    remember("recent", [path, *(other for other in preference("recent", []) if other != path)][:MOST_RECENT_FILES])


@cache
def _qt_translator() -> QTranslator:
    return QTranslator(QCoreApplication.instance())


def apply_preferences(presenting: bool = False) -> None:
    language = preference("language", "system")
    if language not in LANGUAGES:
        language = "zh_CN" if QLocale.system().language() == QLocale.Language.Chinese else "en"
    use_language(language)
    # Qt's own buttons and dialogs.
    QCoreApplication.removeTranslator(_qt_translator())
    if _qt_translator().load(f"qtbase_{language}", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)):
        QCoreApplication.installTranslator(_qt_translator())
    text_scale = min(max(preference("text_scale", 1.0), SMALLEST_TEXT), LARGEST_TEXT)
    if presenting:
        text_scale = max(text_scale, _PRESENTED_TEXT)
    apply_theme(
        preference("theme", "system"), text_scale, _PRESENTED_LINES if presenting else max(text_scale, 1.0) ** 0.5
    )
