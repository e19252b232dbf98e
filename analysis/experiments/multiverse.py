"""The deception analysis, run again under other readings of what the paper leaves open."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from analysis._runtime.pools import parallel_map
from analysis.errors import InputError
from analysis.evaluation.predictions import Predictions
from analysis.evaluation.verdict import Finding, beats_chance, decide
from analysis.experiments.specifications import (
    CHECKS,
    MultiverseSettings,
    Specification,
    choose_specifications,
    reading_levels,
)
from analysis.protocols.deception import (
    Deception,
    DeceptionSettings,
    prepare_deception,
    published_model,
)
from analysis.stats.estimate import Estimate, difference
from analysis.stats.permutation import PermutationTest
from analysis.study import Study

# It needs no fit of its own, being another summary of the default's scores.
_POOLED = Specification((("pooled", True),))


@dataclass(frozen=True, eq=False)
class Fit:
    """One specification's held-out scores.

    Attributes
    ----------
    rows
        The sheet's rows that it used. A shorter span can lose a recording whose face comes late.
    models
        ``all_channels`` and, unless `n_channels` is 0, ``selected``.
    test
        The permutation test of the model on all channels.
    """

    specification: Specification
    rows: tuple[int, ...]
    models: dict[str, Predictions]
    test: PermutationTest | None

    @property
    def pooled(self) -> bool:
        """Whether it takes the pooled AUC in a design where that is biased."""
        return self.specification == _POOLED

    def auc(self, model: str) -> Estimate:
        """Return the AUC that this specification would report."""
        return self.models[model].estimate("auc_pooled" if self.pooled else "auc")

    def change_from(self, other: "Fit", model: str) -> Estimate:
        """Return this AUC less another's. Without two scores of each row, it errs on width."""
        paired = self.rows == other.rows and self.pooled == other.pooled
        return difference(self.auc(model), other.auc(model), paired=paired)


@dataclass(frozen=True, eq=False, repr=False)
class MultiverseResult:
    """Every specification that was run, the default first.

    Attributes
    ----------
    prepared
        The default's rows, features and folds.
    levels
        The levels of each reading that was varied, the default's first.
    notes
        Why any specification could not be run, as sentences.
    """

    settings: MultiverseSettings
    prepared: Deception
    levels: Mapping[str, tuple[Any, ...]]
    fits: list[Fit]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<MultiverseResult: {len(self.fits)} specifications, {self.finding.verdict}>"

    @property
    def finding(self) -> Finding:
        """The verdict on the median of the all-channel curve."""
        middle = sorted((fit.auc("all_channels") for fit in self.curve), key=lambda auc: auc.value)
        return decide(
            beats_chance(middle[(len(middle) - 1) // 2], 0.5, self.joint_test(np.median)),
            n_arrangements=self.prepared.design.exchangeability.n_arrangements,
            confounds=self.prepared.contrast.confounds,
        )

    @property
    def default(self) -> Fit:
        """The analysis as the deception notebook runs it."""
        return self.fits[0]

    @property
    def models(self) -> list[str]:
        """The models that were run, the headline one last."""
        return list(self.default.models)

    @property
    def curve(self) -> list[Fit]:
        """The specifications that summaries and tests count: all but the checks."""
        return [fit for fit in self.fits if fit.specification.kind != "check"]

    @property
    def n_possible(self) -> int:
        """How many specifications the curve would hold with every combination."""
        return prod(len(levels) for name, levels in self.levels.items() if name not in CHECKS)

    def readings(self, fit: Fit) -> dict[str, Any]:
        """Return a specification's level of every reading that was varied."""
        own = {name: levels[0] for name, levels in self.levels.items()}
        return own | fit.specification.changes

    @property
    def tests(self) -> list[PermutationTest]:
        """The curve's tests on the default's recordings, which share their permutations."""
        return [fit.test for fit in self.curve if fit.test and fit.rows == self.default.rows]

    def joint_test(self, statistic: Callable[..., Any]) -> PermutationTest | None:
        """Test a summary of the all-channel curve, such as `np.median`, on each permutation."""
        if not (tests := self.tests):
            return None
        observed = float(statistic([test.observed for test in tests]))
        null = statistic([test.null for test in tests], axis=0)
        return replace(tests[0], observed=observed, null=null)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """What each other level of a reading does to each model's AUC.

        ``change`` is with the other readings at their default. ``average_change`` is over the whole
        curve, by least squares; it describes these specifications, and a check has none.
        """
        singles = [fit for fit in self.fits if len(fit.specification.changes) == 1]
        rows = []
        for model in self.models:
            averages = self._average_changes(model)
            for fit in singles:
                (change,) = fit.specification.departures
                alone = fit.change_from(self.default, model)
                rows.append((model, *change, alone.value, alone.ci, averages.get(change, np.nan)))
        columns = ["model", "reading", "level", "change", "change_ci", "average_change"]
        return pd.DataFrame(rows, columns=columns)

    def _average_changes(self, model: str) -> dict[tuple[str, Any], float]:
        made = [fit.specification.departures for fit in self.curve]
        changes = list(dict.fromkeys(change for each in made for change in each))
        design = np.array([[1, *(change in each for change in changes)] for each in made], float)
        weights = np.linalg.lstsq(design, [fit.auc(model).value for fit in self.curve], rcond=None)[
            0
        ]
        return dict(zip(changes, weights[1:].tolist(), strict=True))


def _with_features(default: Deception, changes: Mapping[str, Any]) -> Deception:
    if not changes or default.contrast.epochs is None:
        return default
    # Start from the default's rows, so that a shorter span lets no other recording in.
    same = {"span_s": default.contrast.span_s, "channels": tuple(default.channels)}
    settings = default.settings.model_copy(
        update={"include": None, "exclude": None, **same, **changes}
    )
    return prepare_deception(default.contrast.study, settings)


def _fit_alike(default: Deception, select: bool, alike: Sequence[Specification]) -> list[Fit] | str:
    """Fit specifications that share their features, or say why the study does not allow them."""
    try:
        shared = _with_features(default, dict(alike[0].feature_changes))
    except InputError as error:
        return str(error).splitlines()[0]
    fits = []
    for specification in alike:
        settings = shared.settings.model_copy(update=specification.changes)
        model = published_model(settings, columns_per_channel=shared.features.shape[2])
        models = {"all_channels": shared.validate(model.classifier)}
        if select:
            models["selected"] = shared.validate(model.selector)
        test = shared.test(models["all_channels"], model.classifier)
        fits.append(Fit(specification, tuple(shared.contrast.study.rows), models, test))
    return fits


def run_multiverse(study: Study, settings: MultiverseSettings) -> MultiverseResult:
    """Run the default analysis, every single change to it, and a draw of their combinations.

    Parameters
    ----------
    study
        Recordings, or summaries, in two conditions.
    settings
        The notebook's parameters.

    Returns
    -------
    MultiverseResult
        With a ``curve`` of specifications, the ``effects`` of each change, and the ``finding``.

    Examples
    --------
    >>> from analysis.simulate import deception_study
    >>> study = deception_study(participants=4, duration_s=2, channels=["AU26"])
    >>> run_multiverse(study, MultiverseSettings(vary="bias"))
    <MultiverseResult: 2 specifications, too few>
    """
    shared = settings.model_dump(exclude={"combinations", "vary", "n_channels"})
    protocol = DeceptionSettings(**shared, n_channels=max(settings.n_channels, 1))
    default = prepare_deception(study, protocol)
    levels = reading_levels(default, settings)
    chosen = choose_specifications(levels, settings.combinations, seed=settings.seed)

    alike: dict[tuple, list[Specification]] = {}
    for specification in chosen:
        if specification != _POOLED:
            alike.setdefault(specification.feature_changes, []).append(specification)
    work = partial(_fit_alike, default, settings.n_channels > 0)
    done = parallel_map(work, alike.values(), description="Running specifications")
    fitted = {fit.specification: fit for each in done if isinstance(each, list) for fit in each}
    fitted[_POOLED] = replace(fitted[chosen[0]], specification=_POOLED, test=None)
    fits = [fitted[each] for each in chosen if each in fitted]

    notes = []
    if reasons := [each for each in done if isinstance(each, str)]:
        failed = len(chosen) - len(fits)
        notes.append(f"{failed} of {len(chosen)} specifications could not be run. {reasons[0]}")
    if fewer := sum(fit.rows != fits[0].rows for fit in fits):
        notes.append(f"{fewer} of {len(fits)} specifications lose recordings with too little face.")
    return MultiverseResult(settings, default, levels, fits, tuple(notes))
