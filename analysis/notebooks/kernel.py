"""A private kernel of this environment's Python.

This module loads quickly, so that a run can start its kernel first and import the rest meanwhile.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager
from jupyter_client.provisioning import LocalProvisioner

from analysis._runtime.locations import RUN_FOLDER_VARIABLE
from analysis._runtime.pools import CORES_VARIABLE
from analysis._runtime.progress import RELAY_VARIABLE

__all__ = ["Kernel", "started_kernel"]

_THREAD_LIMITS = (
    CORES_VARIABLE,
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "POLARS_MAX_THREADS",
)
_COMMAND = [
    sys.executable,
    # With ignore_cwd, this keeps a researcher's own analysis.py from being imported as ours.
    "-P",
    "-m",
    "analysis.notebooks.kernel_process",
    "--InteractiveShellApp.ignore_cwd=True",
    "--InteractiveShell.colors=nocolor",
    "--HistoryManager.enabled=False",
    # Compiled libraries' chatter goes to the kernel's log, not into a report.
    "--IPKernelApp.capture_fd_output=False",
    "-f",
    "{connection_file}",
]


class Kernel(KernelManager):
    """A kernel that ignores those that the user has registered. Its files are in `scratch`."""

    kernel_spec = KernelSpec(argv=_COMMAND, language="python", display_name="Python 3")

    def __init__(self, scratch: Path, folder: Path | None) -> None:
        # Sockets in a private folder are closed even to this machine's other users. Windows has
        # none, and elsewhere their paths are limited to about 100 bytes.
        private = os.name == "posix" and len(os.fsencode(scratch)) < 90
        super().__init__(
            connection_file=str(scratch / "kernel.json"),
            transport="ipc" if private else "tcp",
            ip=str(scratch / "k") if private else "127.0.0.1",
            client_class="jupyter_client.asynchronous.AsyncKernelClient",
        )
        # Left to itself, the manager would search every installed package for others.
        self.provisioner = LocalProvisioner(kernel_spec=self.kernel_spec, parent=self)
        self.scratch, self.folder = scratch, folder
        self.log_file, self.progress_file = scratch / "log", scratch / "progress"
        self._clients: list[Any] = []

    def client(self, **options: Any) -> Any:
        """Return a client, which `close_clients` will close."""
        self._clients.append(super().client(**options))
        return self._clients[-1]

    def close_clients(self) -> None:
        """Close what papermill leaves open on a kernel that it did not start."""
        while self._clients:
            self._clients.pop().stop_channels()


@contextmanager
def started_kernel(folder: Path | None, *, cores: int | None = None) -> Iterator[Kernel]:
    """Start a kernel without waiting for it, and end it and its workers after the block.

    Inside `parallel.cluster`, it uses the cluster.

    Parameters
    ----------
    folder
        Where a chapter's `Report` saves tables, figures and results.json, if anywhere.
    cores
        The most cores that it may use. By default, FACEPAIN_CORES or else all.
    """
    with TemporaryDirectory(prefix="facepain-") as temporary:
        kernel = Kernel(Path(temporary), folder)
        environment = os.environ | {
            RUN_FOLDER_VARIABLE: str(folder.absolute()) if folder else "",
            RELAY_VARIABLE: str(kernel.progress_file),
            # The user's IPython profile and choice of plotting window must not change a report.
            "IPYTHONDIR": temporary,
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        }
        if budget := cores or os.environ.get(CORES_VARIABLE):
            environment |= dict.fromkeys(_THREAD_LIMITS, str(budget))
        try:
            with kernel.log_file.open("wb") as log:
                kernel.start_kernel(env=environment, stdout=log, stderr=log)
            yield kernel
        except BaseException:
            if kernel.has_kernel:
                kernel.shutdown_kernel(now=True)
            raise
        kernel.finish_shutdown(pollinterval=0.01)
        kernel.cleanup_resources()
