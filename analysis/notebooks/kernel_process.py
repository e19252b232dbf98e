"""The process behind `Kernel`: IPython's kernel, which imports while its client connects."""

import atexit
import gc
from importlib import import_module
from threading import Thread
from typing import Any


def _import_what_chapters_need() -> None:
    try:
        import_module("analysis.report.run")
        import_module("seaborn")
    finally:
        gc.freeze()
        gc.set_threshold(100_000)
        gc.enable()


def _main() -> None:
    # Collecting garbage would take a fifth of the time of importing, and frees next to nothing.
    gc.disable()
    from ipykernel.kernelapp import IPKernelApp

    app: Any = IPKernelApp.instance()
    app.initialize()
    # A client waits 0.2 s after the kernel's first answer, so that answer should not wait for this.
    importing = Thread(target=_import_what_chapters_need)
    importing.start()
    app.shell.events.register("pre_execute", importing.join)
    atexit.register(gc.freeze)
    app.start()
    # The thread that answers the request to end flushes the output last. If Python's exit has
    # closed the output by then, that thread hangs, and the client waits seconds before it kills us.
    app.control_thread.join(timeout=1)


if __name__ == "__main__":
    _main()
