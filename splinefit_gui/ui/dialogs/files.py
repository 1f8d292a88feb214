"""Asking which file to read, or where to write."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.data.reading import SUFFIXES
from splinefit_gui.ui.preferences import preference, remember


def ask_for_data(parent: QWidget, *more_suffixes: str) -> str:
    patterns = " ".join("*" + suffix for suffix in (*SUFFIXES, *more_suffixes))
    kinds = f"{tr('Data files')} ({patterns});;{tr('All files')} (*)"
    path = QFileDialog.getOpenFileName(parent, tr("Open"), preference("folder", ""), kinds)[0]
    if path:
        remember("folder", str(Path(path).parent))
    return path


def ask_where(parent: QWidget, title: str, name: str, kinds: dict[str, str]) -> str:
    """A path to write, ending in one of the suffixes that are the keys of `kinds`; or nothing."""
    filters = {f"{text} (*{suffix})": suffix for suffix, text in kinds.items()}
    start = str(Path(preference("folder", ""), name + next(iter(kinds))))
    path, chosen = QFileDialog.getSaveFileName(parent, title, start, ";;".join(filters))
    if path and Path(path).suffix.lower() not in kinds:
        path += filters.get(chosen, next(iter(kinds)))
        question = tr("{name} already exists. Replace it?", name=Path(path).name)
        if Path(path).exists() and QMessageBox.question(parent, title, question) != QMessageBox.StandardButton.Yes:
            return ""
    if path:
        remember("folder", str(Path(path).parent))
    return path
