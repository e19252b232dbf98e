"""One simulated study, analysed by its own protocol at each of several sizes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BeforeValidator, Field

from analysis.errors import InputError
from analysis.evaluation.design import Design
from analysis.evaluation.predictions import Predictions
from analysis.evaluation.verdict import Verdict, beats_chance, decide
from analysis.facs import CERT_CHANNELS, PEDIATRIC_CHANNELS
from analysis.protocols.classifier import contrast_design
from analysis.protocols.contrast import Contrast
from analysis.protocols.deception import Deception, DeceptionSettings, prepare_deception
from analysis.protocols.pediatric import PediatricSettings, prepare_events
from analysis.protocols.pediatric.raters import Tasks
from analysis.protocols.settings import Channel, CommaList, Label, Settings
from analysis.simulate import deception_study, pediatric_study
from analysis.stats.permutation import PermutationTest
from analysis.stats.significance import ALPHA
from analysis.study import Study

# With fewer, no p-value can reach ALPHA.
FEWEST_PERMUTATIONS = round(1 / ALPHA) - 1

DesignName = Annotated[
    Literal["paired", "unpaired", "pediatric"], BeforeValidator(lambda name: str(name).lower())
]
Size = Annotated[int, Field(ge=6, le=1000)]
Duration = Annotated[float, Field(ge=5, le=3600)]
_SOME = Field(min_length=1)
_ONCE = AfterValidator(lambda values: tuple(dict.fromkeys(values)))
_RISING = AfterValidator(lambda values: tuple(sorted(set(values))))


class PowerSettings(Settings):
    """Parameters of the planning notebook."""

    title: Label | None = None
    """The report's title."""
    designs: Annotated[tuple[DesignName, ...], CommaList, _SOME, _ONCE] = (
        "paired",
        "unpaired",
        "pediatric",
    )
    """`paired`: everyone gives two conditions. `unpaired`: one each. `pediatric`: three visits."""
    participants: Annotated[tuple[Size, ...], CommaList, _SOME, _RISING] = (10, 20, 40)
    """The numbers of people to try, in all, as in `20,40,60`."""
    durations_s: Annotated[tuple[Duration, ...], CommaList, _SOME, _RISING] = (15.0, 60.0)
    """The lengths of recording to try, in seconds."""
    effect: float = Field(default=1.0, ge=0, le=10)
    """Scales what the simulator plants; 0 for nothing. The report gives the AUC that follows."""
    studies: int = Field(default=12, ge=2, le=100_000)
    """Simulated studies for each design, size and length. Use 200 or more for a real plan."""
    target_power: float = Field(default=0.8, gt=0, lt=1)
    """The power that a size must reach."""
    permutations: int = Field(default=FEWEST_PERMUTATIONS, ge=0, le=100_000)
    """Permutations in each study's test. Under 19 there is no test, and its interval decides."""
    channels: Annotated[tuple[Channel, ...], CommaList, _SOME] | None = None
    """The channels to simulate and use, as in `AU04,AU26`. By default, each paper's."""
    n_channels: int | None = Field(default=None, ge=1)
    """Two conditions: choose this many channels in each training set. By default, use all."""
    exhaustive: bool = False
    """Two conditions: hold out everyone, and permute selection too, at any size."""
    probe: Literal["ongoing", "transient"] = "ongoing"
    """Pediatric: the kind of event that is analysed, and whose length is varied."""

    @property
    def tested(self) -> bool:
        """Whether a permutation test decides if a study finds the effect."""
        return self.permutations >= FEWEST_PERMUTATIONS


class Trial(NamedTuple):
    """One simulated study. Its first participants make the smaller studies."""

    design: str
    duration_s: float
    seed: int


class Outcome(NamedTuple):
    """What one study would report: NaN where it is too small to analyse, or was not tested."""

    auc: float = np.nan
    auc_ci_low: float = np.nan
    auc_ci_high: float = np.nan
    p: float = np.nan
    found: bool = False
    unselected: bool = False


def run_trial(settings: PowerSettings, trial: Trial) -> list[Outcome]:
    """Return the outcome at each of ``settings.participants``."""
    analyse = _pediatric if trial.design == "pediatric" else _two_conditions
    return analyse(settings, trial)


def _outcome(design: Design, found: Predictions, test: PermutationTest | None) -> Outcome:
    auc, arrangements = found.estimate("auc"), design.exchangeability.n_arrangements
    verdict = decide(beats_chance(auc, 0.5, test), n_arrangements=arrangements).verdict
    return Outcome(auc.value, *auc.ci, test.p if test else np.nan, verdict is Verdict.SUPPORTED)


def _first_people(study: Study, size: int) -> np.ndarray:
    return pd.unique(study.participants)[:size].astype(str)


def _only(study: Study, people: np.ndarray) -> Study:
    return study.without(~np.isin(study.participants, people), "")


def _two_conditions(settings: PowerSettings, trial: Trial) -> list[Outcome]:
    study = deception_study(
        seed=trial.seed,
        participants=settings.participants[-1],
        effect=settings.effect,
        duration_s=trial.duration_s,
        channels=settings.channels or CERT_CHANNELS,
        paired=trial.design == "paired",
    )
    protocol = DeceptionSettings(
        seed=trial.seed,
        permutations=settings.permutations * settings.tested,
        covariates=(),
        **settings.model_dump(include={"channels", "n_channels", "exhaustive"}, exclude_none=True),
    )
    outcomes = []
    for prepared, X in _largest_first(study, settings.participants, protocol):
        select = settings.n_channels is not None and prepared.can_permute_selection
        estimator = prepared.published.selector if select else None
        found = prepared.validate(estimator, X)
        outcome = _outcome(prepared.design, found, prepared.test(found, estimator, X))
        outcomes.append(outcome._replace(unselected=bool(settings.n_channels) and not select))
    return [Outcome()] * (len(settings.participants) - len(outcomes)) + outcomes[::-1]


def _largest_first(
    study: Study, sizes: tuple[int, ...], protocol: DeceptionSettings
) -> Iterator[tuple[Deception, np.ndarray]]:
    """Yield each size's study and features, until lost frames leave too few in a condition."""
    paired = None
    for size in reversed(sizes):
        people = _first_people(study, size)
        try:
            if paired is None:
                prepared = prepare_deception(_only(study, people), protocol)
                X = prepared.X
            else:
                contrast = Contrast(_only(paired.contrast.study, people), paired.contrast.settings)
                design = contrast_design(contrast, protocol)
                prepared = replace(paired, contrast=contrast, design=design)
                X = paired.X[np.isin(paired.contrast.groups, people)]
        except InputError:
            return
        # Only then are a person's features the same whoever else takes part. Otherwise the gaps
        # that they share come from other people.
        if paired is None and prepared.contrast.paired:
            paired = prepared
        yield prepared, X


def _pediatric(settings: PowerSettings, trial: Trial) -> list[Outcome]:
    ongoing = settings.probe == "ongoing"
    study = pediatric_study(
        seed=trial.seed,
        participants=settings.participants[-1],
        effect=settings.effect,
        ongoing_s=trial.duration_s if ongoing else 1,
        transient_s=1 if ongoing else trial.duration_s,
        channels=settings.channels or PEDIATRIC_CHANNELS,
    )
    protocol = PediatricSettings(
        seed=trial.seed,
        permutations=settings.permutations * settings.tested,
        include=(f"probe={settings.probe}",),
        rating_max=10,
        channels=settings.channels,
    )
    events, outcomes = prepare_events(study, protocol), []
    for size in settings.participants:
        rows = np.flatnonzero(np.isin(events.study.participants, _first_people(study, size)))
        if (design := Tasks(events, rows, protocol).detection) is None:
            outcomes.append(Outcome())
            continue
        scorer = design.scorer(events.model.classifier, events.features.to_numpy()[rows])
        found = design.predictions(scorer)
        test = design.permutation_test(scorer, found, protocol.permutations)
        outcomes.append(_outcome(design, found, test))
    return outcomes
