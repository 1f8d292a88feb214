"""Compiling numba kernels. Only modules that hold kernels import this, and only when first needed."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache, InTreeCacheLocator

from splinefit_gui.base import processes
from splinefit_gui.base.paths import user_folder

# Not `fastmath=True`: that would let LLVM drop the checks for NaN.
REORDERED_SUMS = {"contract", "reassoc", "nsz", "arcp"}
_CACHE_FOLDER = str(user_folder("cache") / "kernels")


class _OwnFolder(InTreeCacheLocator):
    """numba's own setting for the folder is global, and belongs to whichever program has imported this package."""

    def get_cache_path(self) -> str:
        return str(Path(numba.config.CACHE_DIR or _CACHE_FOLDER, self.get_suitable_cache_subpath(self._py_file)))


class _InOwnFolder(CompileResultCacheImpl):
    _locator_classes = (_OwnFolder, *CompileResultCacheImpl._locator_classes)


class _OptionalCache(FunctionCache):
    """A cache only saves time. If it is damaged or its disk is full, the kernel is compiled afresh."""

    _impl_class = _InOwnFolder

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Another process that is compiling has had a head start, so waiting for it is quicker."""
        while True:
            is_coming = processes.compiler is not None and processes.compiler.poll() is None
            if (compiled := self._loaded(signature, context)) is not None or not is_coming:
                return compiled
            time.sleep(0.02)

    def _loaded(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged file can raise nearly anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


def kernel(fastmath: set[str] | bool = False) -> Callable[[Callable[..., Any]], Any]:
    """Compile on first use, release the GIL, and keep the machine code where a folder is writable."""

    def compile_lazily(function: Callable[..., Any]) -> Any:
        compiled = numba.njit(nogil=True, fastmath=fastmath, error_model="numpy", no_cfunc_wrapper=True)(function)
        with suppress(RuntimeError):
            compiled._cache = _OptionalCache(function)
        return compiled

    return compile_lazily
