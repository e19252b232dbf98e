"""Hashing files, and writing them so that a failure or a mistaken name loses nothing."""

import errno
import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from analysis.errors import InputError

__all__ = [
    "SCRATCH_PREFIX",
    "atomic_file",
    "file_hash",
    "files_hash",
    "require_free",
    "require_suffix",
    "require_writable",
    "split_reference",
    "tells_of_full_disk",
]

SCRATCH_PREFIX = ".facepain-"


@contextmanager
def atomic_file(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path to write, which replaces `path` only if the block succeeds.

    The temporary file has the same name, and missing parent folders are made.
    """
    path = Path(path)
    _refuse_folder(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=SCRATCH_PREFIX) as folder:
        temporary = Path(folder, path.name)
        yield temporary
        temporary.replace(path)


def file_hash(path: str | Path) -> str:
    """Return a file's SHA-256 in hexadecimal."""
    with Path(path).open("rb", buffering=0) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_hash(paths: Iterable[Path]) -> str:
    """Return the SHA-256 of what sha256sum prints for some files of one folder."""
    lines = (f"{file_hash(path)}  {path.name}\n" for path in paths)
    return hashlib.sha256(os.fsencode("".join(lines))).hexdigest()


def split_reference(value: Any) -> tuple[Path, str] | None:
    """Return the file and the attribute that ``file.py:attribute`` names, or None for all else."""
    if isinstance(value, str) and ".py:" in value:
        file, _, attribute = value.strip().rpartition(":")
        if file.endswith(".py") and re.fullmatch(r"[\w.]+", attribute):
            return Path(file), attribute
    return None


def require_suffix(path: Path, suffixes: tuple[str, ...], option: str) -> None:
    """Refuse a name whose ending promises another kind of file."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f'{option} is "{path}". Name a file that ends in {" or ".join(suffixes)}.')


def require_free(path: Path, is_ours: Callable[[], bool], what: str) -> None:
    """Refuse to replace anything but an empty file or an earlier output of the same kind."""
    _refuse_folder(path)
    require_writable(path.parent)
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only. Allow writing to it, or choose another name.")
    if path.exists() and not (path.is_file() and (not path.stat().st_size or is_ours())):
        raise InputError(
            f"{path} exists and is not {what}, so it was not overwritten. Move it, or choose "
            "another name."
        )


def require_writable(folder: Path, *, remedy: str = "Choose another --out.") -> None:
    """Refuse, before any work, a folder in which files cannot be made. It need not exist yet."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, but a folder is needed. {remedy}")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{nearest} is read-only, or you lack permission to write there. {remedy}")


def _refuse_folder(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder, but a file is to be written. Name a file.")


def tells_of_full_disk(message: str) -> bool:
    """Return whether an error's text, from this process or another, says that space ran out."""
    causes = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]
    # The last is what tempfile says when it cannot write its trial file anywhere.
    return any(cause in message for cause in (*causes, "No usable temporary directory"))
