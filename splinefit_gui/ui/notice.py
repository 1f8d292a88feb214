"""What the window tells the user in passing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from splinefit_gui.base.language import tr
from splinefit_gui.data.reading.options import AmbiguousFile, ReadOptions
from splinefit_gui.reporting.findings import Severity

Offer = tuple[str, Callable[[], Any]]  # a button's text, and what it does
VERDICT_STYLES = {Severity.PRAISE: "good", Severity.DOUBT: "warning", Severity.STOPPED: "busy", Severity.FAILURE: "bad"}


@dataclass(frozen=True)
class Notice:
    """A sentence that floats over the window, with what can be done about it."""

    text: str
    style: str = "bad"
    actions: Sequence[Offer] = ()
    lasting: bool = False  # it comes back after other notices, until it is answered or dismissed


def saved_notice(path: str, remarks: Sequence[str] = (), actions: Sequence[Offer] = ()) -> Notice:
    return Notice(" ".join([tr("Saved {name}.", name=Path(path).name), *remarks]), "good", actions)


def copied_notice() -> Notice:
    return Notice(tr("Copied to the clipboard."), "good")


def reading_offers(doubt: AmbiguousFile, options: ReadOptions, read: Callable[[ReadOptions], object]) -> list[Offer]:
    """A button for each way to read the file."""
    return [
        (words.replace("&", "&&"), partial(read, replace(options, **{doubt.option: choice})))
        for choice, words in doubt.choices.items()
    ]
