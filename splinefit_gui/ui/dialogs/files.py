"""Asking which file to read, or where to write."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.data.reading import SUFFIXES
from splinefit_gui.data.table import listed
from splinefit_gui.ui.preferences import preference, remember


def _data_kinds(*more_suffixes: str) -> str:
    patterns = " ".join("*" + suffix for suffix in (*SUFFIXES, *more_suffixes))
    return f"{tr('Data files')} ({patterns});;{tr('All files')} (*)"


def ask_for_data(parent: QWidget) -> str:
    path = QFileDialog.getOpenFileName(parent, tr("Open"), preference("folder", ""), _data_kinds())[0]
    if path:
        remember("folder", str(Path(path).parent))
    return path


def ask_for_files(parent: QWidget, *more_suffixes: str) -> list[str]:
    paths = QFileDialog.getOpenFileNames(parent, tr("Open"), preference("folder", ""), _data_kinds(*more_suffixes))[0]
    if paths:
        remember("folder", str(Path(paths[0]).parent))
    return list(paths)


def ask_for_folder(parent: QWidget, title: str) -> str:
    return QFileDialog.getExistingDirectory(parent, title, preference("folder", ""))


def may_replace(parent: QWidget, title: str, paths: Sequence[Path]) -> bool:
    if not (existing := [path.name for path in paths if path.exists()]):
        return True
    question = tr("{name} already exists. Replace it?", name=listed(existing, 4))
    return QMessageBox.question(parent, title, question) == QMessageBox.StandardButton.Yes


def ask_where(parent: QWidget, title: str, name: str, kinds: dict[str, str]) -> str:
    """A path to write, ending in one of the suffixes that are the keys of `kinds`; or nothing."""
    filters = {f"{text} (*{suffix})": suffix for suffix, text in kinds.items()}
    start = str(Path(preference("folder", ""), name + next(iter(kinds))))
    path, chosen = QFileDialog.getSaveFileName(parent, title, start, ";;".join(filters))
    if path and Path(path).suffix.lower() not in kinds:
        path += filters.get(chosen, next(iter(kinds)))
        if not may_replace(parent, title, [Path(path)]):
            return ""
    if path:
        remember("folder", str(Path(path).parent))
    return path
