"""The claims, results and tables that every report on a two-condition classifier has."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.evaluation.verdict import Finding, Verdict
from analysis.plots.estimates import estimate_rows
from analysis.protocols.baselines import BASELINES, SIMPLE
from analysis.protocols.contrast import Contrast
from analysis.report.escaping import text
from analysis.report.prose import Prose
from analysis.report.summary import Headline, Summary
from analysis.report.verdict import verdict_warnings
from analysis.report.wording import sentence_case
from analysis.stats.estimate import Estimate, flat_estimates
from analysis.stats.permutation import PermutationTest
from analysis.stats.roc import percent_correct

if TYPE_CHECKING:  # The report on mouth openings shares some words, and needs no scikit-learn.
    from analysis.evaluation.design import Design
    from analysis.evaluation.predictions import Predictions

says = Prose("classifier")


class Rival(NamedTuple):
    """The baseline that a conclusion sets beside the model, and the model's gain over it."""

    sees: str
    auc: Estimate
    gain: Estimate


class Claims(NamedTuple):
    """What a conclusion about a classifier asserts.

    Attributes
    ----------
    rival
        The best baseline of those that clearly beat the model, if it is `beaten`. Otherwise the
        closest without timing, where the gain over those was tested.
    gain, timing
        Whether each secondary claim is made. `timing_auc` is there only if the second was tested.
    """

    verdict: Verdict
    auc: Estimate
    rival: Rival | None
    beaten: bool
    gain: bool
    timing_auc: Estimate | None
    timing: bool


def choose_rival(gains: Mapping[str, Estimate], finding: Finding) -> tuple[str | None, bool]:
    """Return the baseline to set beside a model, if any, and whether it clearly does better."""
    if better := [name for name, gain in gains.items() if gain.side() < 0]:
        return min(better, key=lambda name: gains[name].value), True
    if "gain" in finding.secondary:
        tested = [name for name in gains.keys() & SIMPLE if not np.isnan(gains[name].p)]
        return min(tested, key=lambda name: (gains[name].ci[0], name)), False
    return None, False


def claims(model: Predictions, baselines: Mapping[str, Predictions], finding: Finding) -> Claims:
    """Return what may be said of a model beside its baselines."""
    gains = {name: model.compare(each, "auc") for name, each in baselines.items()}
    name, beaten = choose_rival(gains, finding)
    return Claims(
        finding.verdict,
        model.estimate("auc"),
        Rival(BASELINES[name], baselines[name].estimate("auc"), gains[name]) if name else None,
        beaten,
        finding.claims("gain"),
        baselines["standardised"].estimate("auc") if "timing" in finding.secondary else None,
        finding.claims("timing"),
    )


def labels(contrast: Contrast) -> tuple[str, str]:
    """Return the positive and the negative condition's names, as Markdown."""
    return text(contrast.settings.positive), text(contrast.settings.negative)


def summary(
    contrast: Contrast, name: str, found: Claims, test: PermutationTest | None, finding: Finding
) -> Summary:
    """Return the opening of a report on the model that `name` describes."""
    return Summary(
        says.conclusion(contrast, name, found),
        says.compared(contrast),
        [Headline(says.headline(found.auc, test), finding.verdict)],
        verdict_warnings(finding, labels(contrast), test),
        contrast.study,
    )


def baseline_rows(
    name: str, model: Predictions, baselines: Mapping[str, Predictions]
) -> pd.DataFrame:
    """Return the AUC of the model and of each baseline, for `plot_estimates`."""
    models = {name: model} | {BASELINES[key]: each for key, each in baselines.items()}
    aucs = {sentence_case(key): each.estimate("auc") for key, each in models.items()}
    return estimate_rows(aucs, role=["model", *["baseline"] * len(baselines)])


def model_results(model: Predictions) -> dict[str, Any]:
    """Return a model's estimates, each with its interval, for results.json."""
    auc = model.estimate("auc")
    return {
        **flat_estimates({name: model.estimate(name) for name in ("auc", "auc_pooled")}),
        "scheme": model.scheme.name,
        "percent_correct": percent_correct(auc.value),
        "percent_correct_ci": [percent_correct(end) for end in auc.ci],
        **flat_estimates({"balanced_accuracy": model.estimate("balanced_accuracy")}),
    }


def permutation_results(test: PermutationTest | None) -> dict[str, Any]:
    """Return a permutation test for results.json; without one, its p is null."""
    if test is None:
        return {"p_permutation": None}
    details = {"n": len(test.null), "smallest_p": test.smallest_p, "refitted": True}
    return {"p_permutation": test.p, "permutation": details | {"auc_tested": test.observed}}


def design_results(contrast: Contrast, design: Design) -> dict[str, Any]:
    """Return what was compared, and how, for results.json."""
    return {
        "positive": contrast.settings.positive,
        "negative": contrast.settings.negative,
        "paired": contrast.paired,
        "scheme": design.scheme.name,
        "span_s": None if contrast.epochs is None else contrast.span_s,
        "n_left_out": len(contrast.study.left_out),
    }


def baseline_results(model: Predictions, baselines: Mapping[str, Predictions]) -> dict[str, Any]:
    """Return each baseline's estimates, and the model's ``gain`` in AUC over it."""
    return {
        name: model_results(each) | flat_estimates({"gain": model.compare(each, "auc")})
        for name, each in baselines.items()
    }


def baseline_table(model: Predictions, baselines: Mapping[str, Predictions]) -> pd.DataFrame:
    """Return a row for each baseline: what it sees, its AUC, and the model's gain over it."""
    table = pd.DataFrame(baseline_results(model, baselines).values())
    named = pd.DataFrame({"baseline": list(baselines), "sees": map(BASELINES.get, baselines)})
    return named.join(table.filter(items=["auc", "auc_ci", "gain", "gain_ci"]))


def prediction_table(
    contrast: Contrast, models: Mapping[str, Predictions], *, by_fold: bool = False
) -> pd.DataFrame:
    """Return a row for each model and recording or, `by_fold`, for each score of the headline."""
    settings, tables = contrast.settings, []
    for name, model in models.items():
        found = model.where(np.argsort(model.fold, kind="stable")) if by_fold else model.each_once
        tables.append(
            contrast.study.table.loc[found.rows, ["file", "participant"]].assign(
                model=name,
                truth=found.truth,
                score=found.scores,
                condition=np.where(found.truth, settings.positive, settings.negative),
                fold=found.fold + 1,
            )
        )
    return pd.concat(tables, ignore_index=True)
