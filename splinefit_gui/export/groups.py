"""All groups at once: a summary of their fits, and a file for each model."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, count
from pathlib import Path

import numpy as np

from splinefit_gui.base.arrays import Array, rms
from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr
from splinefit_gui.base.parallel import checkpoint
from splinefit_gui.base.paths import PathLike, refuse_overwriting
from splinefit_gui.data.table import Table, unique_names
from splinefit_gui.export import TARGETS, export_model
from splinefit_gui.export.provenance import provenance
from splinefit_gui.export.sheets import add_notes, workbook
from splinefit_gui.export.tables.writing import add_sheet, write_table
from splinefit_gui.fitting.groups.grouped import Grouped

MODEL, SUMMARY = "model", "summary.xlsx"
_SUFFIXES = {MODEL: ".json", **{name: target.suffix for name, target in TARGETS.items()}}
_ESTIMATES = ("", "_standard_error", "_low", "_high")


def summary_table(grouped: Grouped) -> Table:
    """A row for each group. With several outputs, each error is that of them all."""
    reports = grouped.to_json()["groups"]
    is_fitted = np.array([name in grouped.fitted for name in grouped.results])

    def numbers(values: Iterable[object]) -> Array:
        column = np.full(len(reports), np.nan)
        column[is_fitted] = np.array(list(values), float)
        return column

    def texts(values: Iterable[str | None]) -> Array:
        return np.array([value or "" for value in values], object)

    def overall(key: str) -> Array:
        return numbers(rms(np.array(each.report[key], float)) for each in grouped.fitted.values())

    columns = [
        (grouped.by, texts(grouped.results)),
        *((key, texts(report.get(key) for report in reports)) for key in ("verdict", "odd")),
        ("rows", numbers(each.summary.rows for each in grouped.fitted.values())),
        *((key, overall(key)) for key in ("validation_rmse", "train_rmse")),
    ]
    for name in grouped.parameter_names:
        columns += zip((name + part for part in _ESTIMATES), map(numbers, grouped.parameter(name).T), strict=True)
    columns += [
        ("model", texts(report.get("equation") or report.get("model") for report in reports)),
        ("notes", texts(" ".join(report["notes"]) for report in reports)),
    ]
    named = dict(zip(unique_names(name for name, _ in columns), (values for _, values in columns), strict=True))
    amounts = {name: values for name, values in named.items() if values.dtype == float}
    return Table("", amounts, texts={n: v for n, v in named.items() if n not in amounts}, order=tuple(named))


def write_summary(grouped: Grouped, path: PathLike, files: Sequence[str] = ()) -> None:
    """As a workbook if `path` ends in .xlsx, and otherwise as CSV. `files` names each group's model."""
    table = summary_table(grouped)
    if files:
        name = unique_names([*table.order, "exported_as"])[-1]
        table = Table(
            "", table.columns, texts={**table.texts, name: np.array(files, object)}, order=(*table.order, name)
        )
    if Path(path).suffix.lower() != ".xlsx":
        write_table(table, path)
        return
    with workbook(path) as book:
        add_sheet(book, "Groups", table)
        add_notes(book, "Notes", grouped.sentences)
        abouts = (provenance(each.model, f"The fit of {name},") for name, each in grouped.fitted.items())
        add_notes(book, "About", chain.from_iterable(abouts))


def file_stems(names: Iterable[str], is_identifier: bool) -> list[str]:
    """Safe on every system, and different even where letter case tells no files apart."""
    stems, taken = [], {Path(SUMMARY).stem}
    for name in names:
        stem = re.sub(r"\.[A-Za-z]{2,7}$", "", name)
        stem = re.sub(r"[^A-Za-z0-9]+" if is_identifier else r"[^\w.+-]+", "_", stem).strip("_.")[:50]
        if is_identifier or not stem[:1].isalnum() or re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)", stem):
            stem = f"fit_{stem}".removesuffix("_")
        unique = next(each for each in chain([stem], (f"{stem}_{k}" for k in count(2))) if each.lower() not in taken)
        taken.add(unique.lower())
        stems.append(unique)
    return stems


def planned_files(grouped: Grouped, folder: PathLike, to: str) -> dict[str, Path]:
    """Each fitted group's."""
    if to not in _SUFFIXES:
        raise InputError(tr("There is no export “{name}”. Choose from: {names}.", name=to, names=", ".join(_SUFFIXES)))
    stems = file_stems(grouped.fitted, is_identifier=to in ("matlab", "python"))
    return {name: Path(folder, stem + _SUFFIXES[to]) for name, stem in zip(grouped.fitted, stems, strict=True)}


def export_groups(
    grouped: Grouped,
    folder: PathLike,
    to: str = MODEL,
    *,
    prefix: str = "model",
    precision: str = "double",
    sources: Sequence[PathLike] = (),
) -> list[Path]:
    """Every model, and the summary last. In `prefix`, {group} stands for the group. No file of `sources` is replaced."""
    paths, summary = planned_files(grouped, folder, to), Path(folder, SUMMARY)
    for path in (*paths.values(), summary):
        refuse_overwriting(path, *sources)
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(tr("Cannot write {path}: {reason}.", path=folder, reason=error.strerror)) from error
    words = (stem.removeprefix("fit_") for stem in file_stems(paths, is_identifier=True))
    for (name, path), word in zip(paths.items(), words, strict=True):
        checkpoint()
        if to == MODEL:
            grouped.fitted[name].model.save(path)
        else:
            export_model(
                grouped.fitted[name].model, to, path, prefix=prefix.replace("{group}", word), precision=precision
            )
    write_summary(grouped, summary, [paths[name].name if name in paths else "" for name in grouped.results])
    return [*paths.values(), summary]
