"""Independent pieces of work, spread over this machine's cores or a Dask cluster."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cache, lru_cache, partial
from multiprocessing.pool import ThreadPool
from typing import Any, Literal, TypeVar

from threadpoolctl import ThreadpoolController

from analysis._runtime import dask_cluster
from analysis._runtime.progress import Update, progress
from analysis.errors import InputError

__all__ = [
    "CORES_VARIABLE",
    "SCHEDULER_VARIABLE",
    "cores",
    "parallel_map",
    "serial_blas",
    "workers",
]

# Both are environment variables so that they reach a notebook's kernel.
CORES_VARIABLE = "FACEPAIN_CORES"
SCHEDULER_VARIABLE = "FACEPAIN_SCHEDULER"

Item = TypeVar("Item")
Value = TypeVar("Value")

_this_thread = threading.local()


def parallel_map(
    function: Callable[[Item], Value],
    items: Iterable[Item],
    *,
    description: str,
    prefer: Literal["threads", "processes"] = "threads",
    local: bool = False,
) -> list[Value]:
    """Return `function` of each item, in order.

    Parameters
    ----------
    function
        Returns its result and changes nothing else, since it may run on another machine. A
        `parallel_map` inside it runs serially.
    description
        Labels the progress bar.
    prefer
        Threads suit work that releases the interpreter's lock, as NumPy and compiled loops do.
        On a cluster this does not matter.
    local
        Stay on this machine even if a cluster is named, for work that is quicker than sending it.
    """
    items = list(items)
    if _is_nested() or not items:
        return [function(item) for item in items]
    task = partial(_as_task, function)
    with progress(description, len(items)) as update:
        if not local and (address := os.environ.get(SCHEDULER_VARIABLE)):
            return dask_cluster.map_on(address, task, items, update)
        if len(items) == 1:
            return [function(items[0])]
        if prefer == "processes" and cores() > 1:
            from joblib import Parallel, delayed, parallel_config

            with parallel_config("loky", inner_max_num_threads=1):
                jobs = map(delayed(task), items)
                return _collect(Parallel(cores(), return_as="generator")(jobs), update)
        with serial_blas():
            if cores() == 1:
                return _collect(map(task, items), update)
            return _collect(_in_threads(task, items), update)


def _in_threads(task: Callable[[Item], Value], items: list[Item]) -> Iterator[Value]:
    """Use the pool that joblib uses, but without its wait of 10 ms between looks for a result."""

    def attempt(item: Item) -> tuple[Any, BaseException | None]:
        try:
            return task(item), None
        except BaseException as error:  # the pool itself would hang at SystemExit
            return None, error

    with ThreadPool(min(cores(), len(items))) as pool:
        for value, error in pool.imap(attempt, items):
            if error is not None:
                raise error
            yield value


def _collect(results: Iterable[Value], update: Update) -> list[Value]:
    values = []
    for value in results:
        values.append(value)
        update(len(values))
    return values


def serial_blas() -> AbstractContextManager[Any]:
    """Keep BLAS and its like to one thread in the block, where ours already fill the cores."""
    return _native_pools(len(sys.modules)).limit(limits=1)  # type: ignore[no-any-return]


@lru_cache(maxsize=1)
def _native_pools(modules_imported: int) -> ThreadpoolController:
    """Find BLAS and its like. The search is slow, so only a new import repeats it."""
    return ThreadpoolController()


def _as_task(function: Callable[[Item], Value], item: Item) -> Value:
    _this_thread.in_task = True
    try:
        return function(item)
    finally:
        _this_thread.in_task = False


def _is_nested() -> bool:
    return getattr(_this_thread, "in_task", False)


@cache
def _cpu_count() -> int:
    from joblib import cpu_count  # not sooner, since a run's kernel starts only after this import

    return int(cpu_count())


def cores() -> int:
    """Return how many of this machine's cores to use: all, or as many as FACEPAIN_CORES allows."""
    budget = os.environ.get(CORES_VARIABLE) or str(_cpu_count())
    if not budget.isdecimal() or int(budget) < 1:
        raise InputError(f'{CORES_VARIABLE} is "{budget}". Set it to a whole number from 1 up.')
    return int(budget)


def workers() -> int:
    """Return how many pieces of work `parallel_map` would run at once, to size batches by."""
    if _is_nested():
        return 1
    if address := os.environ.get(SCHEDULER_VARIABLE):
        return max(1, sum(dask_cluster.connect(address).nthreads().values()))
    return cores()
