"""Where the user's own files live, and how any file is written."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from splinefit_gui.base.errors import InputError
from splinefit_gui.base.language import tr

PathLike = str | os.PathLike[str]


def user_folder(kind: str) -> Path:
    """The per-user `cache`, `config`, `data` or `log` folder. SPLINEFIT_HOME moves all four."""
    import platformdirs

    home = os.environ.get("SPLINEFIT_HOME")
    return Path(home, kind) if home else Path(getattr(platformdirs, f"user_{kind}_dir")("SplineFit", False))


def refuse_overwriting(path: PathLike, *inputs: PathLike | None) -> None:
    """Raise if `path` is one of the `inputs`, by whatever name or link."""
    for source in filter(None, inputs):
        if Path(path).is_file() and Path(source).exists() and Path(path).samefile(source):
            raise InputError(tr("{path} is an input, and would be lost. Choose another name.", path=path))


def stamp_of(path: PathLike) -> tuple[int, ...] | None:
    """Something that changes whenever the file is written, or None if there is no file."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def _flush_to_disk(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # as against a full disk, which shows only now on a share
            raise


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
            _flush_to_disk(written.fileno())
        with suppress(OSError):  # there may be no file yet, and network shares often refuse to set modes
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
