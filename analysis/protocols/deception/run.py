"""The whole deception analysis: its models, their tests, and the baselines."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.epochs.resampling import intensity_scaling
from analysis.evaluation.attribution import Attribution
from analysis.evaluation.design import Design
from analysis.evaluation.predictions import Predictions
from analysis.evaluation.selection import SelectionPath, selection_path
from analysis.evaluation.verdict import Finding
from analysis.features.static import STATISTICS, static_features
from analysis.features.temporal import bag_of_temporal_features
from analysis.models import ForwardSelectionSVM, HardMarginSVM
from analysis.models.sizes import MOST_EXACT_ROWS, svm_part_size
from analysis.protocols.classifier import (
    classifier_subgroups,
    contrast_baselines,
    contrast_design,
    judge,
    validate_each,
)
from analysis.protocols.contrast import Contrast
from analysis.protocols.deception.rows import DeceptionSettings, choose_rows
from analysis.protocols.models import Model
from analysis.protocols.settings import other_model
from analysis.stats.permutation import PermutationTest
from analysis.study import Study

# Beyond both, repeating selection for every permutation takes hours.
SELECTION_RECORDINGS, SELECTION_PARTICIPANTS = 120, 12


def published_model(
    settings: DeceptionSettings, *, columns_per_channel: int, n_rows: int = 0
) -> Model:
    """Return the paper's classifier, on all channels and with selection."""
    svm = HardMarginSVM(
        ridge=settings.ridge,
        width=settings.kernel_width,
        bias=settings.bias,
        part_size=svm_part_size(n_rows),
    )
    selector = ForwardSelectionSVM(
        settings.n_channels, columns_per_channel=columns_per_channel, **svm.get_params()
    )
    methods = (
        f"The classifier was a support vector machine {'with' if settings.bias else 'without'} a "
        f"bias term and with a Gaussian kernel (σ = {settings.kernel_width:g} at unit total "
        f"variance), whose hard margin was softened by a ridge of {settings.ridge:g}."
    )
    if svm.part_size:
        methods += (
            f" As there were over {MOST_EXACT_ROWS:,} recordings, every such machine was the mean "
            f"of ones fitted on random parts of at most {svm.part_size} training recordings, and "
            "selection judged channels within ten parts of 300."
        )
    return Model("the model on all channels", svm, methods=methods, selector=selector)


@dataclass(frozen=True, eq=False, repr=False)
class Deception:
    """A study's rows, folds and models, checked and ready to validate.

    Attributes
    ----------
    model, published
        The model that was asked for, and the paper's, which may be the same.
    """

    settings: DeceptionSettings
    contrast: Contrast
    channels: list[str]
    design: Design
    model: Model
    published: Model

    def __repr__(self) -> str:
        return f"<Deception: {len(self.design.labels)} rows, {self.design.scheme.name}>"

    @cached_property
    def features(self) -> NDArray:
        """The paper's features, shaped (recordings, channels, values): bags, or else summaries."""
        if self.contrast.epochs is None:
            return _summaries(self.contrast.study, self.channels)
        bank, normalise = self.settings.bank, self.settings.normalise
        bags = bag_of_temporal_features(self.contrast.epochs, bank=bank, normalise=normalise)
        return bags.reshape(*bags.shape[:2], -1)

    @property
    def X(self) -> NDArray:
        """The same, with a row for each recording."""
        return self.features.reshape(len(self.features), -1)

    @property
    def can_permute_selection(self) -> bool:
        """Whether the study is small enough to repeat selection for every permutation."""
        large = len(self.design.labels) > SELECTION_RECORDINGS
        large &= len(self.design.participants) > SELECTION_PARTICIPANTS
        return self.settings.exhaustive or not (large and self.settings.permutations)

    def validate(self, estimator: Any = None, X: Any = None) -> Predictions:
        """Cross-validate an estimator: by default, the paper's on all channels of its features."""
        return self.design.cross_validate(*self._or_published(estimator, X))

    def test(
        self, observed: Predictions, estimator: Any = None, X: Any = None
    ) -> PermutationTest | None:
        """Test what `validate` gave by permutation, unless `permutations` is 0."""
        if not self.settings.permutations:
            return None
        scorer = self.design.scorer(*self._or_published(estimator, X))
        return self.design.permutation_test(scorer, observed, self.settings.permutations)

    def _or_published(self, estimator: Any, X: Any) -> tuple[Any, Any]:
        estimator = self.published.classifier if estimator is None else estimator
        return estimator, self.X if X is None else X


@dataclass(frozen=True, eq=False, repr=False)
class DeceptionResult:
    """Every model's held-out predictions, and the verdict.

    Attributes
    ----------
    models, tests
        For ``all_channels`` and ``selected``. Where the model selects nothing, the two are one.
    headline
        Which of them the verdict is about.
    single_channels
        The published classifier on each channel alone.
    path
        Selection step by step, where there is any.
    attribution
        What carried the result, where the model can say.
    """

    prepared: Deception
    models: dict[str, Predictions]
    tests: dict[str, PermutationTest | None]
    headline: str
    finding: Finding
    single_channels: dict[str, Predictions]
    baselines: dict[str, Predictions]
    subgroups: list[dict[str, Any]]
    path: SelectionPath | None = None
    attribution: Attribution | None = None

    def __repr__(self) -> str:
        auc = self.models[self.headline].estimate("auc").value
        return f"<DeceptionResult: AUC {auc:.2f}, {self.finding.verdict}>"


def prepare_deception(study: Study, settings: DeceptionSettings) -> Deception:
    """Choose the rows, channels, folds and models, and refuse what could not be run.

    Parameters
    ----------
    study, settings
        As for `run_deception`.

    Returns
    -------
    Deception
        Its ``validate()`` gives the published classifier's `Predictions`.

    Examples
    --------
    >>> from analysis.simulate import deception_study
    >>> prepare_deception(deception_study(participants=4, duration_s=2), DeceptionSettings())
    <Deception: 8 rows, leave-one-participant-out>
    """
    model = other_model(settings.model)
    contrast, channels = choose_rows(study, settings, model)
    columns = len(STATISTICS) if study.summaries is not None else 96
    published = published_model(settings, columns_per_channel=columns, n_rows=len(contrast.truth))
    design = contrast_design(contrast, settings)
    return Deception(settings, contrast, channels, design, model or published, published)


def _summaries(study: Study, channels: list[str]) -> NDArray[np.float64]:
    # A statistic that a channel lacks is the same in every row, and so adds no distance.
    features = np.zeros((len(study.table), len(channels), len(STATISTICS)))
    for position, channel in enumerate(channels):
        values = static_features(study, [channel]).to_numpy()
        factor = intensity_scaling(values.reshape(-1, 1))[1] if study.own_units else 1
        features[:, position, : values.shape[1]] = values * factor
    return features


def run_deception(study: Study, settings: DeceptionSettings) -> DeceptionResult:
    """Run the whole analysis: models, permutation tests, single channels and baselines.

    Parameters
    ----------
    study
        Recordings, or summaries, in two conditions.
    settings
        The notebook's parameters.

    Returns
    -------
    DeceptionResult
        With ``models`` and ``baselines`` as `Predictions`, and the ``finding``.

    Examples
    --------
    >>> from analysis.simulate import deception_study
    >>> study = deception_study(participants=4, duration_s=2, channels=["AU04", "AU26"])
    >>> str(run_deception(study, DeceptionSettings()).finding.verdict)
    'too few'
    """
    prepared = prepare_deception(study, settings)
    contrast, design, model = prepared.contrast, prepared.design, prepared.model
    svm = prepared.published.classifier
    X = model.describe(contrast.epochs) if model.takes_signals and contrast.epochs else prepared.X
    classifier = model.classifier if model.scorer is None else model.scorer
    found = prepared.validate(classifier, X)
    models = dict.fromkeys(["all_channels", "selected"], found)
    tests: dict[str, PermutationTest | None]
    tests = dict.fromkeys(models, prepared.test(found, classifier, X))
    path, headline = None, "selected"
    if model.selector:
        path = selection_path(model.selector, X, design)
        models["selected"], tests["selected"] = path.steps[-1], None
        if prepared.can_permute_selection:
            tests["selected"] = prepared.test(path.steps[-1], model.selector, X)
        else:
            headline = "all_channels"

    n_selected = settings.n_channels if path else 0
    baselines = contrast_baselines(
        contrast, prepared.X, svm=svm, bank=settings.bank, n_selected=n_selected
    )
    if model is not prepared.published:
        baselines["published"] = svm, prepared.X
    validated = validate_each(design, baselines)
    alone = zip(prepared.channels, prepared.features.swapaxes(0, 1), strict=True)
    explain = model.explain
    return DeceptionResult(
        prepared,
        models,
        tests,
        headline,
        judge(
            contrast, design, models[headline], tests[headline], baselines, validated, settings.bank
        ),
        validate_each(design, {name: (svm, x) for name, x in alone}),
        validated,
        classifier_subgroups(contrast, models[headline]),
        path,
        explain(X, contrast.truth, contrast.groups, design.scheme.folds) if explain else None,
    )
