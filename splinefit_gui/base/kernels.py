"""Compiling numba kernels. Only modules that hold kernels import this, and only when first needed."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba

from splinefit_gui.base.paths import user_folder

# Not `fastmath=True`: that would let LLVM drop the checks for NaN.
REORDERED_SUMS = {"contract", "reassoc", "nsz", "arcp"}

numba.config.CACHE_DIR = numba.config.CACHE_DIR or str(user_folder("cache") / "kernels")


def kernel(fastmath: set[str] | bool = False) -> Callable[[Callable[..., Any]], Any]:
    """Compile on first use, release the GIL, and keep the machine code where a folder is writable."""

    def compile_lazily(function: Callable[..., Any]) -> Any:
        compiled = numba.njit(nogil=True, fastmath=fastmath, error_model="numpy", no_cfunc_wrapper=True)(function)
        with suppress(RuntimeError):
            compiled.enable_caching()
        return compiled

    return compile_lazily
