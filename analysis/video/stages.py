"""Passing frames through decoding, tracking and measuring in the order that is quickest."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from analysis.parallel import workers
from analysis.video.decode import Frame

__all__ = ["in_runs", "map_alongside"]

_RUN_BYTES = 12 * 2**20

Item = TypeVar("Item")
Value = TypeVar("Value")


def in_runs(frames: Iterable[Frame]) -> Iterator[list[Frame]]:
    """Yield a few frames at a time.

    The mesh network empties the processor's cache, so the other steps are quicker between runs of
    frames than between single ones.
    """
    run: list[Frame] = []
    for frame in frames:
        run.append(frame)
        if len(run) * frame.pixels.nbytes >= _RUN_BYTES:
            yield run
            run = []
    if run:
        yield run


def map_alongside(function: Callable[[Item], Value], items: Iterable[Item]) -> Generator[Value]:
    """Do as `map`, but on a second core if one is free. Close the result to release it.

    `function` is given one item at a time, in order. Meanwhile the caller uses the last value and
    makes the next item.
    """
    if workers() == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(1) as helper:
        coming: deque[Future[Value]] = deque()
        for item in items:
            coming.append(helper.submit(function, item))
            if len(coming) > 1:
                yield coming.popleft().result()
        yield from (last.result() for last in coming)
