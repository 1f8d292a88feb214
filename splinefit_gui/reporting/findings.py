"""A finding is a kind and its values. It becomes a sentence only when shown, in the language of that moment."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from enum import IntEnum
from typing import Any, Self

from splinefit_gui.base.language import tr

GOOD = "good"


class Severity(IntEnum):
    """The gravest finding gives the verdict, so any doubt outranks praise."""

    NOTE = 0
    PRAISE = 1
    DOUBT = 2
    STOPPED = 3
    FAILURE = 4


@dataclass(frozen=True)
class Remedy:
    """A change that should cure what was found."""

    label: str  # a phrase
    settings: Mapping[str, Any] = field(default_factory=dict)
    method: str | None = None
    input: str | None = None  # a column to add

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "input" or value}


@dataclass(frozen=True)
class Kind:
    """Something that can be found. Make one with `declare`, and call it with the values of its sentence."""

    name: str
    severity: Severity
    text: str  # a phrase, with a {field} for each value
    code: str  # the verdict, when this is the gravest finding

    def __call__(self, remedy: Remedy | None = None, /, **values: Any) -> "Finding":
        return Finding(self, values, remedy)


_KINDS: dict[str, Kind] = {}


def declare(name: str, severity: Severity, text: str, code: str | None = None) -> Kind:
    """Saved findings know their kind by `name`, so a released name must keep its fields."""
    _KINDS[name] = Kind(name, severity, text, GOOD if severity == Severity.PRAISE else code or name)
    return _KINDS[name]


@dataclass(frozen=True)
class Finding:
    kind: Kind
    values: Mapping[str, Any] = field(default_factory=dict)
    remedy: Remedy | None = None

    @property
    def severity(self) -> Severity:
        return self.kind.severity

    @property
    def sentence(self) -> str:
        return tr(self.kind.text, **self.values)

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind.name,
            "code": self.kind.code,
            "severity": self.severity.name.lower(),
            "values": dict(self.values),
            "sentence": self.sentence,
            "remedy": self.remedy and self.remedy.to_json(),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        """A finding of a kind that is not known here keeps the sentence that it was saved with."""
        remedy = Remedy(**saved["remedy"]) if saved["remedy"] else None
        if saved["kind"] in _KINDS:
            kind = _KINDS[saved["kind"]]
            kind.text.format(**saved["values"])  # a damaged value must fail now, and not when it is shown
            return cls(kind, saved["values"], remedy)
        kind = Kind(str(saved["kind"]), Severity[saved["severity"].upper()], "{sentence}", str(saved["code"]))
        return cls(kind, {"sentence": str(saved["sentence"])}, remedy)
