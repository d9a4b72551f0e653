"""Threads for the hot paths.

Work is cut into blocks that don't depend on the number of threads, and results come back in order, so one
core and many give the same bits. Plain threads over `nogil` functions survive `fork`; Numba's own don't.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

import scipy.linalg  # noqa: F401  (loads both BLAS libraries before the controller looks for them)
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Worker(threading.local):
    busy = False


_worker = _Worker()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _openmp() -> ThreadpoolController:
    import sklearn  # noqa: F401  (loads its OpenMP library)

    return ThreadpoolController().select(user_api="openmp")


def thread_count() -> int:
    """As many threads as BLAS may use, so `OMP_NUM_THREADS`, threadpoolctl and joblib's workers all apply."""
    if _worker.busy:
        return 1
    # Apple's BLAS can't be seen, but the same limits apply to OpenMP.
    libraries = _blas().lib_controllers or _openmp().lib_controllers
    return min((library.num_threads for library in libraries), default=1)


def one_blas_thread() -> AbstractContextManager[object]:
    """For algebra whose last bits would otherwise depend on the number of threads."""
    return _blas().limit(limits=1)


def blocks(length: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `range(length)`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def thread_map(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map` on threads, with one BLAS thread each and few results in waiting. Consume it to its end."""
    threads = thread_count()
    if threads == 1:
        yield from map(function, items)
        return
    with one_blas_thread():
        if len(items) == 1:
            yield function(items[0])
            return
        with ThreadPoolExecutor(threads, initializer=setattr, initargs=(_worker, "busy", True)) as pool:
            waiting: deque[Future[Result]] = deque()
            for item in items:
                waiting.append(pool.submit(function, item))
                if len(waiting) > 4 * threads:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
