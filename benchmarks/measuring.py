"""Timing one case in a process of its own, while this one watches its memory."""

import contextlib
import multiprocessing
import os
import statistics
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import cloudpickle
import psutil

from benchmarks.harness import Case, Size, Skip, Timed

__all__ = ["Measurement", "Timing", "cpu_seconds", "measure"]

_REPEAT_IF_UNDER_S = 15
_ENOUGH_S = 2
_MOST_REPEATS = 15
_SAMPLE_EVERY_S = 0.02
_SAMPLES_PER_SEARCH = 10


class Timing(NamedTuple):
    """One side's median call, and the most that its processes held at once."""

    wall_s: float
    cpu_s: float
    peak_bytes: int


@dataclass(frozen=True)
class Measurement:
    """A row of the table. Without `ours`, the case was skipped or it failed."""

    ours: Timing | None = None
    baseline: Timing | None = None
    baseline_name: str = ""
    baseline_scale: float = 1.0
    agreed: bool | None = None
    note: str = ""
    failed: bool = False


def measure(case: Case, size: Size) -> Measurement:
    """Run a case at one size."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    # The most bytes held by the child with its descendants, and by its descendants alone.
    peak = context.RawArray("q", 2)
    with TemporaryDirectory(prefix="facepain-benchmark-") as folder:
        # Cloudpickle can also send a case that another function made.
        arguments = (cloudpickle.dumps(case), size, folder, peak, sender)
        child = context.Process(target=_child, args=arguments)
        child.start()
        sender.close()
        samples = 0
        while not receiver.poll(_SAMPLE_EVERY_S):
            with contextlib.suppress(psutil.Error):
                if samples % _SAMPLES_PER_SEARCH == 0:
                    family = _family(psutil.Process(child.pid))
                held = [process.memory_info().rss for process in family]
                peak[:] = max(peak[0], sum(held)), max(peak[1], sum(held[1:]))
            samples += 1
        try:
            return receiver.recv()
        except EOFError:
            return Measurement(note="its process died", failed=True)
        finally:
            child.join()


def _family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


def _child(pickled: bytes, size: Size, folder: str, peak: Any, sender: Any) -> None:
    # Standard output is for the table alone.
    os.dup2(2, 1)
    case = cloudpickle.loads(pickled)
    os.chdir(folder)
    try:
        sender.send(_compare(case, size, peak))
    except Skip as reason:
        sender.send(Measurement(note=f"skipped: {reason}"))
    except Exception as error:
        traceback.print_exc()
        sender.send(Measurement(note=type(error).__name__, failed=True))
    if "joblib" in sys.modules:
        # Idle workers would otherwise keep this process from ending for minutes.
        import_module("joblib.externals.loky").get_reusable_executor(reuse=True).shutdown()


def _compare(case: Case, size: Size, peak: Any) -> Measurement:
    comparison = case.prepare(size)
    our_value, ours = _time(comparison.ours, peak)
    if comparison.baseline is None:
        return Measurement(ours, note=comparison.note)
    their_value, theirs = _time(comparison.baseline, peak)
    agreed = None
    if comparison.agree is not None:
        verdict = comparison.agree(our_value, their_value)
        agreed = verdict is None or bool(verdict)
    return Measurement(
        ours,
        theirs,
        comparison.baseline_name,
        comparison.baseline_scale,
        agreed,
        comparison.note,
        failed=agreed is False,
    )


def _time(call: Callable[[], Any], peak: Any) -> tuple[Any, Timing]:
    """Time a call. The first imports and compiles, so it counts only if too slow to repeat."""
    peak[:] = 0, 0
    own_cpu_s = time.process_time()
    value, *first = _once(call)
    only_waited = time.process_time() - own_cpu_s < first[1] / 10
    later: list[list[float]] = []
    started = time.perf_counter()
    while first[0] < _REPEAT_IF_UNDER_S and len(later) < _MOST_REPEATS:
        del value
        value, *times = _once(call)
        later.append(times)
        if time.perf_counter() - started > _ENOUGH_S:
            break
    wall_s, cpu_s = map(statistics.median, zip(*(later or [first]), strict=True))
    # A command's memory is its own, without that of the process that waits for it.
    held = peak[1] if only_waited and peak[1] else max(peak[0], psutil.Process().memory_info().rss)
    return value, Timing(wall_s, cpu_s, held)


def _once(call: Callable[[], Any]) -> tuple[Any, float, float]:
    cpu_before, before = cpu_seconds(), time.perf_counter()
    value = call()
    wall_s, cpu_s = time.perf_counter() - before, cpu_seconds() - cpu_before
    if isinstance(value, Timed):
        return value.value, value.seconds, value.seconds
    return value, wall_s, cpu_s


def cpu_seconds() -> float:
    """Return the CPU time of this process and of those that it has waited for."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
