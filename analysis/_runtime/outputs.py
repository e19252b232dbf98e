"""Tables and results as CSV and JSON, in which users' text stays text."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd

from analysis._runtime.files import atomic_file, split_reference
from analysis.errors import InputError

__all__ = ["plain_data", "read_csv", "read_json", "write_csv", "write_json"]

_FORMULA_START = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"\s*[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?\s*")


def write_csv(frame: pd.DataFrame, path: str | Path) -> None:
    """Write a table as UTF-8, without its index.

    Text that a spreadsheet would run as a formula (``=1+1``) gets a leading apostrophe. Numbers,
    negative ones included, are written as they are.
    """
    safe = frame.rename(columns=_as_spreadsheet_text)
    for position, kind in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            # Labels repeat, and each category is looked at only once.
            column = safe.iloc[:, position].astype("category" if kind == "str" else object)
            safe.isetitem(position, column.map(_as_spreadsheet_text))
    with atomic_file(path) as temporary:
        safe.to_csv(temporary, index=False, lineterminator="\r\n")


def read_csv(path: Path, *, text: Iterable[str] = ()) -> pd.DataFrame:
    """Read what `write_csv` wrote. The columns named in `text` stay text, whatever they hold."""
    frame = pd.read_csv(
        path,
        dtype=dict.fromkeys(text, str),
        keep_default_na=False,
        na_values=[""],
    )
    guarded = re.compile(rf"^'(?={_FORMULA_START.pattern})")
    return frame.replace(guarded, "").rename(columns=lambda name: guarded.sub("", name))


def _as_spreadsheet_text(value: Any) -> Any:
    if isinstance(value, str) and _FORMULA_START.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return _without_folder(value)


def _without_folder(value: Any) -> Any:
    """Take the absolute folder out of a model's ``file.py:attribute``."""
    if (reference := split_reference(value)) and reference[0].is_absolute():
        return f"{reference[0].name}:{reference[1]}"
    return value


def write_json(data: Any, path: str | Path, *, indent: int | None = 2) -> None:
    """Write strict JSON, in which NaN and infinity are null."""
    encoded = json.dumps(plain_data(data), indent=indent, ensure_ascii=False, allow_nan=False)
    with atomic_file(path) as temporary:
        temporary.write_text(encoded + "\n", encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    """Read a mapping that `write_json` wrote."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise InputError(
            f"{path} is damaged. Restore it, or move it away and run the analysis again."
        ) from None


def plain_data(value: Any) -> Any:
    """Return nested NumPy and pandas values as JSON's own types. A path keeps only its name."""
    if type(value) is float:  # Most values are, and the checks below are slow.
        return value if math.isfinite(value) else None
    if type(value) in (str, int, bool):
        return _without_folder(value)
    if isinstance(value, pd.DataFrame):
        return plain_data(value.to_dict("records"))
    if isinstance(value, Mapping | pd.Series):
        return {str(key): plain_data(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic | pd.Index):
        return plain_data(value.tolist())
    if isinstance(value, list | tuple):
        return [plain_data(item) for item in value]
    if isinstance(value, PurePath):
        return value.name
    if value is pd.NA:
        return None
    return _without_folder(value)
