"""How the user wants plots to look, on screen and on paper. None of it touches a model."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

Ends = tuple[float | None, float | None]  # in the user's units; None is automatic


def _ends(saved: Any) -> Ends:
    low, high = (None if end is None else float(end) for end in saved)
    return low, high


@dataclass(frozen=True)
class Style:
    """Of one plot. An empty text is automatic."""

    title: str = ""
    labels: tuple[str, str] = ("", "")  # across and up
    limits: tuple[Ends, Ends] = ((None, None), (None, None))
    legend: str = ""  # a corner, or "none"
    names: Mapping[str, str] = field(default_factory=dict)  # of the legend's keys
    error_bars: str = ""
    line_width: float = 1.0  # a factor
    point_size: float = 1.0  # another, for paper
    has_grid: bool | None = None  # by default on screen, but not on paper

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        across, up = map(str, saved["labels"])
        across_ends, up_ends = map(_ends, saved["limits"])
        line_width, point_size = float(saved["line_width"]), float(saved["point_size"])
        if not (0 < line_width < 100 and 0 < point_size < 100):
            raise ValueError("a size is out of range")
        return cls(
            title=str(saved["title"]),
            labels=(across, up),
            limits=(across_ends, up_ends),
            legend=str(saved["legend"]),
            names={name: str(text) for name, text in saved["names"].items()},
            error_bars=str(saved["error_bars"]),
            line_width=line_width,
            point_size=point_size,
            has_grid=saved["has_grid"],
        )


@dataclass(frozen=True)
class Colouring:
    """Of one output, in every map of it."""

    palette: str = ""
    ends: Ends = (None, None)
    levels: tuple[float, ...] = ()
    title: str = ""  # of the colour bar


@dataclass(frozen=True)
class Page:
    """The size of an exported figure."""

    width: float = 85.0  # millimetres
    height: float = 65.0
    dpi: float = 600.0
    text_points: float = 8.0
    in_pixels: bool = False  # how the size is typed
    with_residuals: bool = False

    def __post_init__(self) -> None:
        if not all(0 < size < math.inf for size in (self.width, self.height, self.dpi, self.text_points)):
            raise ValueError("a size is not positive")

    @property
    def pixels(self) -> tuple[int, int]:
        return round(self.width / 25.4 * self.dpi), round(self.height / 25.4 * self.dpi)


@dataclass(frozen=True)
class Looks:
    styles: Mapping[str, Style] = field(default_factory=dict)
    logs: Mapping[str, bool] = field(default_factory=dict)  # for a column, on every axis that shows it
    colourings: Mapping[str, Colouring] = field(default_factory=dict)
    page: Page = Page()

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(
            {key: Style.from_json(style) for key, style in saved["styles"].items()},
            {name: bool(is_log) for name, is_log in saved["logs"].items()},
            {
                name: Colouring(
                    str(each["palette"]), _ends(each["ends"]), tuple(map(float, each["levels"])), str(each["title"])
                )
                for name, each in saved["colourings"].items()
            },
            Page(**saved["page"]),
        )
