"""The one thread pool, and the signal that stops work inside it."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, Generic, Self, TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")

_available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
CORES = max(1, int(os.environ.get("SPLINEFIT_THREADS", min(_available, 16))))

# Whoever waits for a batch also works on it, so the pool needs one thread fewer than there are cores.
_pool = ThreadPoolExecutor(max(CORES - 1, 1), thread_name_prefix="splinefit-pool")
_stop_signals: ContextVar[tuple[threading.Event, ...]] = ContextVar("stop_signals", default=())


class Stopped(Exception):
    """Raised inside work whose stop signal has been set."""


@contextmanager
def stoppable(signal: threading.Event | None) -> Iterator[None]:
    """Within this block, and in the batches that it starts, `checkpoint` obeys `signal`."""
    token = _stop_signals.set(() if signal is None else (signal,))
    try:
        yield
    finally:
        _stop_signals.reset(token)


def checkpoint() -> None:
    """Long loops call this at least every 50 ms."""
    for signal in _stop_signals.get():
        if signal.is_set():
            raise Stopped


class Batch(Generic[Item, Value]):
    """Jobs that start at once and whose results come in order, so timing never changes an answer.

    A waiting thread runs unclaimed jobs itself. Nested batches therefore cannot deadlock or starve.
    """

    def __init__(self, function: Callable[[Item], Value], items: Iterable[Item]) -> None:
        self._function = function
        self._items = list(items)
        self._abandoned = threading.Event()
        context = copy_context()
        context.run(_stop_signals.set, (*_stop_signals.get(), self._abandoned))
        self._futures: dict[int, Future[Value]] = {
            position: _pool.submit(context.copy().run, self._run, position) if CORES > 1 else Future()
            for position in range(len(self._items))
        }

    def _run(self, position: int) -> Value:
        checkpoint()
        return self._function(self._items[position])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure:  # Ctrl+C, for one, must not wait for the jobs that are under way
            self._abandoned.set()
        wait([future for future in self._futures.values() if not future.cancel()])
        self._futures.clear()
        self._items.clear()

    def __iter__(self) -> Iterator[Value]:
        own: dict[int, Value] = {}
        unclaimed = iter(list(self._futures))
        for position in range(len(self._items)):
            future = self._futures[position]
            while not future.done():
                spare = next((p for p in unclaimed if p in self._futures and self._futures[p].cancel()), None)
                if spare is None:
                    break
                own[spare] = self._run(spare)
            yield own.pop(position) if position in own else future.result()
            del self._futures[position]


def in_parallel(function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    items = list(items)
    if len(items) == 1:
        checkpoint()
        return [function(items[0])]
    with Batch(function, items) as batch:
        return list(batch)


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401 - its copy of OpenBLAS must be loaded before it can be limited
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _hand_over() -> None:
    """threadpoolctl ignores other threads until the one that last set a limit has left a `with` block."""
    with _blas().limit():
        pass


_blas_lock = threading.Lock()
_blas_users: list[Any] = []


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Small solves are faster on one thread, and their rounding then does not depend on the core count."""
    with _blas_lock:
        _blas_users.append(None if _blas_users else _blas().limit(limits=1))
        if len(_blas_users) == 1:
            _hand_over()
    try:
        yield
    finally:
        with _blas_lock:
            if original := _blas_users.pop():
                original.restore_original_limits()
                _hand_over()
