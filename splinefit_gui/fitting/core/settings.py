"""A setting is declared once. Forms, `--set`, validation, sweeps and saved files all derive from that."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import phrase, tr
from splinefit_gui.fitting.core.named import named_text, parse_named

Settings = Mapping[str, Any]
AUTO = "auto"

_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
_TEXT_FORMS = {
    "text": phrase("formulas, parted by semicolons"),
    "equation": phrase("auto, a name from the library, or a formula"),
    "values": phrase("values by name, as in a=1, k=0.5"),
    "names": phrase("names, as in K, n"),
    "ranges": phrase("ranges by name, as in k=0:10, a=0:"),
}


@dataclass(frozen=True)
class Setting:
    name: str
    label: str
    help: str
    kind: Literal["int", "float", "choice", "bool", "text", "equation", "names", "values", "ranges"]
    default: Any
    limits: tuple[float, float] = (-math.inf, math.inf)
    slider: tuple[float, float] | None = None  # the useful part of the limits
    log: bool = False
    choices: tuple[str, ...] = ()
    words: Mapping[str, str] = field(default_factory=dict, compare=False)  # phrases for choices that are codes
    most: int = 1  # values in a list, such as one for each input or layer
    per_input: bool = False
    along_input: bool = False  # in an input's units, and so void once the inputs change
    advanced: bool = False
    absolute: bool = False  # an error in the output's units: while it is set, no log output is chosen
    applies: Callable[[Settings], bool] = lambda _: True

    @property
    def can_be_auto(self) -> bool:
        return bool(self.default == AUTO)

    def parse(self, value: Any) -> Any:
        """Typed text or a Python value, in the plain form that JSON keeps: a lone value, or a list of several."""
        if self.kind in _TEXT_FORMS:
            return self._parse_text(value)
        if isinstance(value, str):
            text = re.sub(r"[\[\]()'\"]", "", value.lower()).strip()
            parts: list[Any] = [text]
            if self.most > 1:
                parts = re.split(r"\s*(?:[,;×，]|(?<=[0-9])\s*x|\s)\s*", text.rstrip(","))
        else:
            parts = list(value) if isinstance(value, list | tuple) or np.ndim(value) else [value]
        if self.default is None and parts in ([None], [""], ["none"], ["null"]):
            return None
        if self.can_be_auto and parts == [AUTO]:
            return AUTO
        try:
            if not 1 <= len(parts) <= self.most:
                raise ValueError
            parsed = [self._parse_one(part) for part in parts]
        except (KeyError, TypeError, ValueError, OverflowError):
            raise self._refusal(value) from None
        return parsed[0] if len(parsed) == 1 else parsed

    def _refusal(self, value: Any) -> InputError:
        return InputError(
            tr("{name} cannot be “{value}”. It takes {what}.", name=self.name, value=value, what=self.takes())
        )

    def _parse_text(self, value: Any) -> Any:
        if value is None or (isinstance(value, str) and value.strip().lower() in ("", "none", AUTO)) or value == {}:
            return self.default
        try:
            if self.kind == "names":
                names = re.sub(r"[\s\[\]]+", ",", value) if isinstance(value, str) else value
                return list(parse_named(names, are_ranges=False)) or None
            if self.kind in ("values", "ranges"):
                return parse_named(value, self.kind == "ranges")
            if isinstance(value, Mapping):
                return "; ".join(f"{name} = {text}" for name, text in value.items())
            return value.strip() if isinstance(value, str) else "; ".join(value)
        except (TypeError, ValueError):
            raise self._refusal(value) from None

    def _parse_one(self, value: Any) -> Any:
        if self.kind == "bool":
            return _TRUTH[str(value).lower()]
        if self.kind == "choice":
            return self.choices[self.choices.index(str(value).lower())]
        number = float(value)
        whole = self.kind == "float" or number.is_integer()
        if not (whole and math.isfinite(number) and self.limits[0] <= number <= self.limits[1]):
            raise ValueError
        return number if self.kind == "float" else int(number)

    def shown(self, value: Any) -> str:
        """`value` as the window words it."""
        if isinstance(value, list):
            return ",".join(map(self.shown, value))
        if isinstance(value, bool):
            return tr("yes") if value else tr("no")
        if isinstance(value, str):
            return tr(self.words.get(value, value))
        return tr("none") if value is None else as_text(value)

    def takes(self) -> str:
        if self.kind in _TEXT_FORMS:
            return tr(_TEXT_FORMS[self.kind])
        low, high = self.limits
        if self.kind in ("bool", "choice"):
            options = list(self.choices or ("yes", "no"))
        elif self.kind == "int":
            options = [tr("a whole number from {low:,} to {high:,}", low=int(low), high=int(high))]
        else:
            options = [
                tr("a number from {low:g} to {high:g}", low=low, high=high) if high < math.inf else tr("a number")
            ]
        text = ", ".join([AUTO, *options] if self.can_be_auto else options)
        return text if self.most == 1 else tr("{what} (up to {count} values)", what=text, count=self.most)


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list) else [value]


def as_value(values: Sequence[Any]) -> Any:
    return values[0] if len(values) == 1 else list(values)


def as_text(value: Any) -> str:
    """The text that `Setting.parse` reads back as `value`."""
    if isinstance(value, dict):
        return named_text(value)
    if isinstance(value, list):
        return ",".join(map(as_text, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value).removesuffix(".0")


def per_input(name: str, value: Any, inputs: int, used: Sequence[int]) -> list[Any]:
    """One value for each used input, from one for all, one for each input or one for each used input."""
    values = as_list(value)
    if len(values) == inputs:
        return [values[k] for k in used]
    if len(values) not in (1, len(used)):
        raise InputError(
            tr("{name} has {given} values for {count} inputs.", name=name, given=len(values), count=inputs)
        )
    return values * (len(used) // len(values))


def significant(value: float, digits: int = 3) -> float:
    """Automatic choices are rounded before use, so that what is shown is what was fitted."""
    return float(f"{value:.{digits}g}")


def complete(declared: Sequence[Setting], given: Settings, method: str) -> dict[str, Any]:
    by_name = {setting.name: setting for setting in declared}
    for name in sorted(given.keys() - by_name.keys()):
        raise InputError(
            tr("{method} has no setting “{name}”. It has: {names}.", method=method, name=name, names=", ".join(by_name))
        )
    return {name: setting.parse(given[name]) if name in given else setting.default for name, setting in by_name.items()}


SCALING = Setting(
    "scaling", phrase("Scale the data"),
    phrase("Maps inputs to ±1 and standardises outputs, so that units do not matter. The source examples turn it off."),
    "bool", True, advanced=True,
)  # fmt: skip

# These describe the problem, not a method, and so keep their values when the method changes.
PROBLEM_SETTINGS = (
    Setting("lower_limit", phrase("Lower limit"), phrase("No prediction falls below this value."), "float", None),
    Setting("upper_limit", phrase("Upper limit"), phrase("No prediction rises above this value."), "float", None),
    Setting(
        "monotone", phrase("Monotone"), phrase("Forces the fit to only rise, or only fall, along an input."),
        "choice", "none", choices=(phrase("none"), phrase("rising"), phrase("falling")), most=200, per_input=True,
    ),
    Setting(
        "log_inputs", phrase("Log scale"),
        phrase("Fits against the logarithm of an input. Auto does so where it spans decades, unless the data is simpler without."),
        "bool", AUTO, most=200, per_input=True,
    ),
    Setting(
        "log_output", phrase("Log output"),
        phrase("Fits the logarithm of the output, so that relative errors count. Auto does so where the data calls for it."),
        "bool", AUTO, most=50,
    ),
    Setting(
        "robust", phrase("Discount outliers"), phrase("Gives little weight to rows far from the fit, and marks them."),
        "bool", False,
    ),
    Setting(
        "drift", phrase("Fit the trend only"), phrase("Treats wiggles a few rows long as drifting noise, and fits the trend."),
        "bool", False,
    ),
    Setting(
        "validation", phrase("Hold out"),
        phrase("The share of rows that tests the fit; 0 for none. Auto cross-validates small data. The final fit uses all rows."),
        "float", AUTO, limits=(0, 0.9),
    ),
)  # fmt: skip
