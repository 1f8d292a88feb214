"""Colours, the style sheet and icons."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QColor, QFontDatabase, QIcon, QPainter, QPalette, QPen, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from splinefit_gui.base.resources import RESOURCES


@dataclass(frozen=True)
class Theme:
    window: str
    surface: str
    field: str
    hover: str
    border: str
    text: str
    muted: str
    faint: str
    accent: str  # also the fitted model, in every plot
    accent_fill: str
    accent_hover: str
    tint: str
    good_tint: str
    warning_tint: str
    bad_tint: str
    bad: str  # also errors
    data: str
    truth: str
    unseen: str  # validation
    mark: str  # what is picked or pointed at
    series: tuple[str, ...]
    levels: tuple[str, ...]  # of a category, or of groups


THEMES = {
    "light": Theme(
        "#eef1f5", "#ffffff", "#ffffff", "#edf0f5", "#d8dde6", "#1b2330", "#5b6678", "#a3acbb",
        "#2563eb", "#2563eb", "#1d4ed8", "#e3ecfd", "#e2f5e9", "#fdf1d7", "#fde5e7", "#d1344b", "#4b5668", "#e8820c",
        "#9b4fd8", "#d6249f", ("#0f9d8a", "#c2389b", "#7a8b1c", "#8a5a2b", "#0e91c2", "#5b6678"),
        ("#2563eb", "#e8820c", "#0f9d8a", "#c2389b", "#7a8b1c", "#7c4fd8", "#8a5a2b", "#0fb0dc", "#5b6678", "#c9a60a"),
    ),
    "dark": Theme(
        "#12151b", "#1c212a", "#161a21", "#272e3a", "#323a48", "#e5e9f0", "#9aa5b6", "#5f6a7c",
        "#6aa2ff", "#3572ee", "#4b83f3", "#22324f", "#1b3529", "#3e331a", "#432229", "#ff7a8a", "#b4bdcc", "#ffab45",
        "#c58cf5", "#ff6ad0", ("#34d1b8", "#f08ad0", "#bccf4f", "#c9a27c", "#4cc3f0", "#9aa5b6"),
        ("#6aa2ff", "#ffab45", "#34d1b8", "#f08ad0", "#bccf4f", "#b597ff", "#c9a27c", "#7fe0ff", "#9aa5b6", "#f5e06a"),
    ),
}  # fmt: skip

_current = [THEMES["light"]]
_line_scale = [1.0]


def theme() -> Theme:
    return _current[0]


def on_paper(tone: QColor) -> QColor:
    """What stands for this colour of the present theme in the light one."""
    paper = colour(_light_tones(theme()).get(tone.name(), tone.name()))
    paper.setAlpha(tone.alpha())
    return paper


@cache
def _light_tones(own: Theme) -> dict[str, str]:
    def flat(each: Theme) -> list[str]:
        return [tone for value in vars(each).values() for tone in ((value,) if isinstance(value, str) else value)]

    return dict(zip(flat(own)[::-1], flat(THEMES["light"])[::-1], strict=True))


@contextmanager
def paper_theme() -> Iterator[None]:
    """For painting that must not depend on the user's theme."""
    before, _current[0] = _current[0], THEMES["light"]
    try:
        yield
    finally:
        _current[0] = before


def level_colour(position: int) -> str:
    return theme().levels[position % len(theme().levels)]


def colour(name: str, alpha: float = 1.0) -> QColor:
    value = QColor(name)
    value.setAlphaF(alpha)
    return value


def line_scale() -> float:
    """Device pixels for each unit of a line's width. A cosmetic pen ignores the device's own ratio."""
    return _line_scale[0]


def set_line_scale(scale: float) -> None:
    _line_scale[0] = scale


def pen(tone: str, width: float = 1.0, dashed: bool = False, alpha: float = 1.0) -> QPen:
    result = QPen(colour(tone, alpha), width * line_scale(), Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)
    result.setCosmetic(True)
    return result


def apply_theme(name: str, text_scale: float, boldness: float) -> None:
    """`name` is `light`, `dark` or `system`. Plots keep their colours until they are rebuilt."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    if name not in THEMES:
        name = "dark" if application.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"
    _current[0] = colours = THEMES[name]
    set_line_scale(boldness * application.primaryScreen().devicePixelRatio())
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont)
    font.setPointSizeF(font.pointSizeF() * text_scale)
    palette, role = QPalette(QColor(colours.surface), QColor(colours.window)), QPalette.ColorRole
    for roles, value in (
        ((role.Text, role.WindowText, role.ButtonText, role.ToolTipText), colours.text),
        ((role.Base, role.Button, role.ToolTipBase), colours.surface),
        ((role.Highlight,), colours.accent_fill),
        ((role.HighlightedText,), "white"),
        ((role.PlaceholderText,), colours.muted),
        ((role.Link,), colours.accent),
    ):
        for each in roles:
            palette.setColor(each, QColor(value))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.faint))
    sizes = {"figure": round(font.pointSizeF() * 2), "title": round(font.pointSizeF() * 2.2)}
    sheet = Template((RESOURCES / "style.qss").read_text(encoding="utf-8"))
    application.setStyleSheet("")  # a sheet in force would keep the old font
    application.setPalette(palette)
    application.setFont(font)
    application.setStyleSheet(sheet.substitute(asdict(colours), icons=(RESOURCES / "icons").as_posix(), **sizes))


@cache
def _pixmap(name: str, tone: str, size: int) -> QPixmap:
    source = (RESOURCES / "icons" / f"{name}.svg").read_bytes().replace(b"currentColor", tone.encode())
    pixmap = QPixmap(size, size)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(QByteArray(source)).render(painter)
    return pixmap


def icon(name: str, tone: str | None = None, size: int = 64) -> QIcon:
    result = QIcon(_pixmap(name, tone or theme().text, size))
    result.addPixmap(_pixmap(name, theme().faint, size), QIcon.Mode.Disabled)
    return result
