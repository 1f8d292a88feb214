"""Where a model came from and what error it reached. It travels with the model into every export."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from splinefit_gui.data.table import EDITED


@dataclass(frozen=True)
class Origin:
    source: str  # a table's name or a formula; empty for plain arrays
    checksums: Mapping[str, str]  # SHA-256, for each file
    rows: int
    method: str
    errors: tuple[float, ...]  # the RMSE of each output: at unseen points if it was validated, or else in training
    validation_kind: str | None
    verdict: str
    measured: tuple[tuple[float, float], ...]  # the least and the most of each output
    landmarks: tuple[tuple[float, ...], ...]  # the inputs of those rows, and then of some others

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(
            str(saved["source"]),
            {name: str(checksum) for name, checksum in saved["checksums"].items()},
            int(saved["rows"]),
            str(saved["method"]),
            tuple(map(float, saved["errors"])),
            saved["validation_kind"] and str(saved["validation_kind"]),
            str(saved["verdict"]),
            tuple((float(low), float(high)) for low, high in saved["measured"]),
            tuple(tuple(map(float, row)) for row in saved["landmarks"]),
        )

    def lines(self, outputs: tuple[str, ...]) -> list[str]:
        """In English, like the rest of an export."""
        measured = (
            f"on unseen points ({self.validation_kind})" if self.validation_kind else "in training (not validated)"
        )
        return [
            f"It was fitted to {self.rows:,} rows of {self.source or 'an array'}, with the method {self.method}.",
            *(
                f"{name} was edited by hand." if checksum == EDITED else f"SHA-256 of {name}: {checksum}"
                for name, checksum in self.checksums.items()
            ),
            *(f"RMSE of {name} {measured}: {error:.4g}" for name, error in zip(outputs, self.errors, strict=True)),
            f"Verdict: {self.verdict}.",
        ]
