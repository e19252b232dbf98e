"""The threads at work on videos: lending them a second core, and stopping them between frames.

Ctrl-C reaches only the main thread, and Python aborts if it exits while another is inside OpenCV.
"""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from analysis._runtime.pools import cores

__all__ = ["has_cores", "map_alongside", "stop_if_asked", "stoppable", "stopping_workers_on_error"]

_change = threading.Condition()
_working: set[int] = set()
_asked_to_stop: set[int] = set()
Item = TypeVar("Item")
Value = TypeVar("Value")


@contextmanager
def stoppable() -> Iterator[None]:
    """Mark this thread as at work on a video."""
    thread = threading.get_ident()
    with _change:
        _working.add(thread)
    try:
        yield
    finally:
        with _change:
            _working.discard(thread)
            _asked_to_stop.discard(thread)
            _change.notify_all()


def videos_at_work() -> int:
    """Return how many of this process's threads are at work on a video."""
    return len(_working)


def stop_if_asked() -> None:
    """End this thread's work if its batch has been interrupted."""
    if threading.get_ident() in _asked_to_stop:
        raise KeyboardInterrupt


@contextmanager
def stopping_workers_on_error() -> Iterator[None]:
    """If the block fails or is interrupted, stop the threads at work and wait for them."""
    try:
        yield
    except BaseException:
        with _change:
            _asked_to_stop.update(_working)
            _change.wait_for(lambda: not _asked_to_stop)
        raise


def map_alongside(function: Callable[[Item], Value], items: Iterable[Item]) -> Generator[Value]:
    """Do as `map`, but on a second core while one is free. Close the result to release it.

    `function` is given one item at a time, in order. Meanwhile the caller uses the last value and
    makes the next item.
    """
    with ThreadPoolExecutor(1) as helper:
        coming: Future[Value] | None = None
        for item in items:
            # Asked each time, since a core comes free when a batch is down to its last video.
            previous = coming
            coming = helper.submit(function, item) if has_cores(2) else None
            if previous:
                yield previous.result()
            if not coming:
                yield function(item)
        if coming:
            yield coming.result()


def has_cores(count: int) -> bool:
    """Return whether there are so many cores for each video at work."""
    return count * max(videos_at_work(), 1) <= cores()
