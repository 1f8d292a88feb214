"""Where the user's own files live, and how any file is written."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr

PathLike = str | os.PathLike[str]


def user_folder(kind: str) -> Path:
    """The per-user `cache`, `config`, `data` or `log` folder. SPLINEFIT_HOME moves all four."""
    import platformdirs

    home = os.environ.get("SPLINEFIT_HOME")
    return Path(home, kind) if home else Path(getattr(platformdirs, f"user_{kind}_dir")("SplineFit", False))


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only once it is whole and on disk."""
    target = Path(path).resolve()
    if Path(path).is_char_device() or Path(path).is_fifo():
        yield Path(path)
        return
    scratch = target.with_name(f".{target.stem[:60]}.{uuid.uuid4().hex[:8]}.part{target.suffix}")
    try:
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        if target.is_file():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise InputError(tr("Cannot write {path}: {reason}.", path=path, reason=error.strerror or error)) from error
    finally:
        if scratch.exists():
            scratch.unlink()


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def cannot_open(path: PathLike, error: OSError) -> InputError:
    return InputError(tr("Cannot open {path}: {reason}.", path=path, reason=error.strerror))


def read_bytes(path: PathLike) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise cannot_open(path, error) from error
