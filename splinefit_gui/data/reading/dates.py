"""Dates as seconds since 1970, and times of day as seconds since midnight. No result depends on the time zone."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import pairwise

import numpy as np

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import tr
from splinefit_gui.data.reading.options import AmbiguousFile

_MONTHS = {
    name: number
    for number, names in enumerate(
        ["jan", "feb", "mar mär", "apr", "may mai", "jun", "jul", "aug", "sep", "oct okt", "nov", "dec dez"], 1
    )
    for name in names.split()
}
_NAME = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_CLOCK = r"(?P<h>\d{1,4})[:.](?P<m>[0-5]\d)(?:[:.](?P<s>[0-6]\d(?:[.,]\d{1,12})?))? ?(?P<half>[ap]m)?"
_REST = rf"(?:(?:T|,? {{1,3}}){_CLOCK} ?(?:Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<zh>\d\d):?(?P<zm>\d\d)?)?)?"
_TIME = re.compile(rf"(?=.*:|\d\d\.\d\d\.\d\d$){_CLOCK}", re.I)
_EITHER_ORDER = re.compile(rf"(?P<a>\d\d?)(?P<mark>[-/.]) ?(?P<b>\d\d?)(?P=mark) ?(?P<year>\d{{4}}|\d\d){_REST}", re.I)
_DATES = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"(?P<year>\d{{4}})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?{_REST}",
        r"(?P<year>\d{4})[-/年](?P<month>0[1-9]|1[0-2]|\d(?=月))月?",
        rf"(?:(?P<day>\d\d?)\.?[- ]?)?(?P<month>{_NAME})[- ,]{{0,2}}(?P<year>\d{{4}}|(?<=-)\d\d){_REST}",
        rf"(?P<month>{_NAME}) (?P<day>\d\d?),? (?P<year>\d{{4}}){_REST}",
    )
]
_STOPWATCH = re.compile(r"(\d{1,4}):([0-5]\d[.,]\d{1,9})")
_TWO_PARTS = re.compile(r"(\d{1,4}):([0-5]\d(?:[.,]\d{1,9})?)")
_HOURS, _MINUTES, _SECONDS = r"hh?|hrs?|hours?|std|小?时", r"mm?|mins?|minutes?|分钟?", r"ss?|se[ck]s?|seconds?|秒"
_TWO_UNITS = re.compile(
    rf"(?<![a-z])(?:(?P<hours>{_HOURS}) ?[:：] ?)?(?:{_MINUTES})(?: ?[:：] ?(?P<seconds>{_SECONDS}))?(?![a-z])", re.I
)
_EPOCH = datetime(1970, 1, 1)
_YEARS_AHEAD = 10
MINUTE, HOUR, DAY = 60, 3600, 86400


def looks_temporal(text: str) -> bool:
    return len(text) < 48 and any(pattern.fullmatch(text) for pattern in (*_DATES, _EITHER_ORDER, _TIME, _STOPWATCH))


def _clock(parts: dict[str, str]) -> float:
    if not parts.get("h"):
        return 0.0
    hour = int(parts["h"])
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    zone = int(parts["sign"] + "1") * (int(parts["zh"]) * 60 + int(parts["zm"] or 0)) if parts.get("sign") else 0
    return (hour * 60 + int(parts["m"]) - zone) * 60 + float((parts["s"] or "0").replace(",", "."))


def leading_unit(heading: str, texts: Iterable[str]) -> int | None:
    """What the first part of 12:30 counts, in seconds, if the heading says so or a cell such as 12:30.5 shows it."""
    for match in _TWO_UNITS.finditer(heading):
        if bool(match["hours"]) != bool(match["seconds"]):
            return HOUR if match["hours"] else MINUTE
    return MINUTE if any(map(_STOPWATCH.fullmatch, texts)) else None


def has_two_parts(text: str) -> bool:
    return bool(_TWO_PARTS.fullmatch(text))


def parse_time(text: str, unit: int = HOUR) -> float | None:
    """`unit` is that of the first part, where there are only two."""
    if match := _TWO_PARTS.fullmatch(text):
        return unit * int(match[1]) + unit // 60 * float(match[2].replace(",", "."))
    match = _TIME.fullmatch(text)
    return _clock(match.groupdict()) if match else None


def _midnights(times: Array) -> Array | None:
    """How many have passed at each time, if they are what makes a rising log fall."""
    steps = np.diff(times)
    is_midnight = steps <= -DAY / 2
    others = steps[~is_midnight]
    # With only a row or two to a day, times in no order would pass for a log.
    if not (is_midnight.any() and (others > 0).any() and np.median(others) <= DAY / 3):
        return None
    # A logger may write the odd row late, or its clock may be put back.
    rises = others.min() >= -HOUR and np.mean(others < 0) <= 0.1
    # After a night without readings, it is more likely that another series has begun.
    is_unbroken = steps[is_midnight].max() + DAY <= max(3 * others.max(), 6 * HOUR)
    return np.cumsum(np.append(0, is_midnight)) if rises and is_unbroken else None


def past_midnight(times: Array) -> Array | None:
    """Times of day as seconds since the first day began, or None if they are no log that runs past midnight."""
    known = np.flatnonzero(np.isfinite(times))
    if (times[known] > DAY).any():
        return None
    for rows in (known, known[::-1]):  # some logs have the newest row first
        if (days := _midnights(times[rows])) is not None:
            continued = times.copy()
            continued[rows] += DAY * days
            return continued
    return None


def latest_year() -> int:
    """The last that two digits can mean. Measurements are seldom dated far ahead."""
    return datetime.now(UTC).year + _YEARS_AHEAD


def _full_year(digits: str, last_year: int) -> int:
    return last_year - (last_year - int(digits)) % 100 if len(digits) == 2 else int(digits)


def year_digits(text: str) -> str:
    """The year as it is written, or nothing if `text` is no date."""
    match = next(filter(None, (pattern.fullmatch(text) for pattern in (_EITHER_ORDER, *_DATES))), None)
    return match["year"] if match else ""


def year_span(written: list[str]) -> tuple[int, int]:
    """The first and the last of the years with two digits, in the centuries that keep all `written` in one piece."""
    distinct, steps = set(written), Counter(pairwise(written))

    def disorder(last_year: int) -> tuple[int, int]:
        years = {digits: _full_year(digits, last_year) for digits in distinct}
        # Where the years fill a century, only the order of the rows shows where they begin.
        jumps = sum(count * abs(years[before] - years[after]) for (before, after), count in steps.items())
        return max(years.values()) - min(years.values()), jumps

    latest_first = range(latest_year(), latest_year() - 200, -1)
    last_year = min(latest_first, key=disorder)
    completed = [_full_year(digits, last_year) for digits in distinct if len(digits) == 2]
    return min(completed), max(completed)


def parse_date(text: str, order: str | None = None, last_year: int | None = None) -> float | None:
    """Without an `order`, only the spellings that need none are dates. A year of two digits is `last_year` at most."""
    try:
        if text[4:5] == "-" == text[7:8] and text[10:11] in ("", " ", "T") and text[13:14] in ("", ":"):
            moment = datetime.fromisoformat(text)  # ten times faster than the patterns
            return (moment - (_EPOCH.replace(tzinfo=UTC) if moment.tzinfo else _EPOCH)).total_seconds()
    except ValueError:
        pass
    if order and (match := _EITHER_ORDER.fullmatch(text)):
        parts = match.groupdict()
        parts["day"], parts["month"] = (parts["a"], parts["b"]) if order == "dmy" else (parts["b"], parts["a"])
    elif match := next(filter(None, (pattern.fullmatch(text) for pattern in _DATES)), None):
        parts = match.groupdict()
    else:
        return None
    try:
        year = _full_year(parts["year"], last_year or latest_year())
        day = datetime(year, _MONTHS.get(parts["month"][:3].lower()) or int(parts["month"]), int(parts.get("day") or 1))
    except ValueError:
        return None
    return (day - _EPOCH).total_seconds() + _clock(parts)


def are_times(texts: list[str]) -> bool:
    """18.00.00 is a time, but 18.03.24 could be a date: it is one if every cell can be."""
    times = [text for text in texts if parse_time(text) is not None]
    return 2 * len(times) > len(texts) and any(parse_date(text, "dmy") is None for text in times)


def date_order(texts: Iterable[str]) -> str:
    """Whether the day or the month comes first, as the first date that has only one reading shows."""
    doubtful = None
    for match in filter(None, map(_EITHER_ORDER.fullmatch, texts)):
        first, second = int(match["a"]), int(match["b"])
        if max(first, second) > 12:
            return "dmy" if first > 12 else "mdy"
        if first != second and match["mark"] != ".":  # nobody writes the month first with points
            doubtful = doubtful or match[0]
    if doubtful:
        message = tr("In “{text}” the day or the month may come first. Set the date order: dmy or mdy.", text=doubtful)
        raise AmbiguousFile(message, "date_order", {"dmy": tr("day first"), "mdy": tr("month first")})
    return "dmy"
