"""Stopping worker threads between frames.

Ctrl-C reaches only the main thread, and Python aborts if it exits while another is inside OpenCV.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

__all__ = ["stop_if_asked", "stoppable", "stopping_workers_on_error", "videos_at_work"]

_change = threading.Condition()
_working: set[int] = set()
_asked_to_stop: set[int] = set()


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
