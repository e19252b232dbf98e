"""A run's folder, opened again."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analysis._runtime.outputs import read_csv, read_json
from analysis.errors import InputError, suggest
from analysis.loading.problems import list_some

if TYPE_CHECKING:
    from analysis.evaluation.predictions import Predictions
    from analysis.plots.chart import Chart

__all__ = ["RESULTS_FORMAT", "Run", "changed_inputs", "load_run"]

RESULTS_FORMAT = 1

_MOST_NAMED = 50
# A participant 007 is not a participant 7.
_LABELS = ["channel", "condition", "file", "level", "observer", "participant", "probe", "video"]
_LABELS += ["group", "label", "model", "visit"]


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """What `facepain run` wrote, as `load_run` returns it.

    Attributes
    ----------
    folder
        Where it is.
    results
        Its results.json.

    Examples
    --------
    >>> Run(Path("runs/first"), {"notebook": "deception", "parameters": {"seed": 3}}).parameters
    {'seed': 3}
    """

    folder: Path
    results: dict[str, Any]

    def __repr__(self) -> str:
        simulated = ", simulated" * bool(self.results.get("simulated"))
        return f"<Run: {self.results.get('notebook')} in {self.folder.name}{simulated}>"

    @property
    def parameters(self) -> dict[str, Any]:
        """Every parameter, defaults included."""
        return self.results.get("parameters", {})

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table by its name, unrounded, with labels as text."""
        labels = _LABELS + ["truth", "predicted"] * bool(self.results.get("confusion"))
        paths = sorted(self.folder.glob("tables/[!.]*.csv"))
        return {path.stem: read_csv(path, text=labels) for path in paths}

    @property
    def predictions(self) -> pd.DataFrame:
        """A row for each held-out score. It is empty where the analysis predicts nothing."""
        return self.tables.get("predictions", pd.DataFrame())

    @cached_property
    def figures(self) -> "dict[str, Chart]":
        """Each figure of an analysis by its name, ready to draw. Release 0.1.0 kept none."""
        from analysis.plots.chart import Chart

        path = self.folder / "figures.json"
        saved = read_json(path) if path.exists() else {}
        return {name: Chart.from_json(each) for name, each in saved.items()}

    def held_out(self, model: str, **where: str) -> "Predictions":
        """Return one model's scores with their folds, for any metric or plot.

        Parameters
        ----------
        model
            A name in the column ``model`` of `predictions`.
        **where
            Values of other columns. A pediatric run needs ``probe`` and ``task``.

        Returns
        -------
        Predictions
            Its folds have no training rows, so they cannot serve as another model's ``cv``.
        """
        return self._as_predictions(self._scores_of(model, **where), model)

    def _scores_of(self, model: str, **where: str) -> pd.DataFrame:
        table = self.tables.get("predictions_by_fold", self.predictions)
        for column, value in {"model": model, **where}.items():
            present = table[column].unique().tolist() if column in table else []
            if value not in present:
                raise InputError(
                    f'{self.folder.name} has no predictions whose {column} is "{value}". '
                    f"{suggest(value, present)}"
                )
            table = table[table[column] == value]
        if mixed := [c for c in ("probe", "task") if c in table and table[c].nunique() > 1]:
            raise InputError(f"Name the {mixed[0]}: {', '.join(table[mixed[0]].unique())}.")
        return table

    def _as_predictions(self, table: pd.DataFrame, model: str) -> "Predictions":
        from analysis.evaluation.design import REFIT_INFLATION
        from analysis.evaluation.predictions import Predictions
        from analysis.models import ForwardSelectionSVM
        from analysis.splits import Fold, Method, Scheme

        levels, fold = self.results.get("levels") or [], table["fold"].to_numpy() - 1
        # A file may hold several rows, which then keep their order within each fold.
        place = table.filter(items=["participant", "file", "row", "time"])
        place = place.assign(nth=table.groupby([*place, "fold"], dropna=False).cumcount())
        rows = place.groupby(list(place), dropna=False).ngroup().to_numpy()
        participants, person = np.unique(table["participant"].to_numpy(str), return_inverse=True)
        scores = table.filter(items=[f"score_{each}" for each in levels] * (len(levels) > 2))
        scores = scores.to_numpy() if scores.size else table["score"].to_numpy()
        is_detection = "task" in table and table["task"].iloc[0] == "detection"
        classes = np.array(levels or [False, True] * (is_detection or "condition" in table))
        probabilities = len(classes) > 0 and bool(((scores >= 0) & (scores <= 1)).all())
        truth, predicted = table["truth"].to_numpy(), scores
        if levels:
            truth, predicted = (
                pd.Index(levels).get_indexer(table[c]) for c in ("truth", "predicted")
            )
        elif len(classes):
            truth, predicted = truth.astype(np.intp), (scores > probabilities / 2).astype(np.intp)
        selects = model.endswith("selected") and "selection" in self.results
        folds = [Fold(rows[:0], rows[fold == each]) for each in np.unique(fold)]
        return Predictions(
            rows, person, fold, truth, predicted, scores,
            np.asarray(table.get("training_mean", _training_means(truth, rows, fold))),
            participants, classes, Scheme(folds, Method.GIVEN),
            pooled=bool(self.results.get("paired"))
            and "predictions_by_fold" not in self.tables,
            probabilities=probabilities,
            inflation=ForwardSelectionSVM.variance_inflation if selects else REFIT_INFLATION,
            of_trials=self.results.get("notebook") == "decoding",
        ).where(np.argsort(rows, kind="stable"))  # fmt: skip


def _training_means(truth: np.ndarray, rows: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Return, for each score, the mean truth of the scored rows outside its fold."""
    once = truth[np.unique(rows, return_index=True)[1]]
    others = np.maximum(len(once) - np.bincount(fold), 1)
    return ((once.sum() - np.bincount(fold, truth)) / others)[fold]


def load_run(folder: str | Path) -> Run:
    """Open the folder of a run, from this release or an earlier one. Nothing is refitted.

    Parameters
    ----------
    folder
        The ``--out`` of `facepain run`.

    Returns
    -------
    Run
        With ``results``, ``parameters``, ``tables``, ``predictions`` and ``figures``.

    Examples
    --------
    >>> load_run("nowhere")
    Traceback (most recent call last):
    analysis.errors.InputError: nowhere has no results.json, so it is not the folder of a run. \
Name the --out of facepain run.
    """
    path = Path(folder).expanduser()
    if not (path / "results.json").is_file():
        raise InputError(
            f"{folder} has no results.json, so it is not the folder of a run. Name the --out of "
            "facepain run."
        )
    results = read_json(path / "results.json")
    if (found := results.get("format")) not in range(1, RESULTS_FORMAT + 1):
        raise InputError(
            f"{folder}: results.json has format {found}, but this release reads formats up to "
            f"{RESULTS_FORMAT}. If facepain wrote it, install a later release."
        )
    return Run(path, results)


def changed_inputs(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """Return the names of the files that were ``changed``, ``added`` or ``removed``, if any."""
    kinds = {
        "changed": [name for name in after if name in before and before[name] != after[name]],
        "added": [name for name in after if name not in before],
        "removed": [name for name in before if name not in after],
    }
    return {kind: list_some(names, _MOST_NAMED) for kind, names in kinds.items() if names}
