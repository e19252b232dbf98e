"""Refusing data of another kind than a model was trained on."""

import numpy as np
import pandas as pd

from analysis.errors import InputError, suggest
from analysis.facs import POSE, STAND_INS
from analysis.loading.problems import list_some, name_rows, quote
from analysis.saved_models.inputs import describe_signals, is_simulated
from analysis.saved_models.model import PainModel, ProbeModel, Signals
from analysis.study import Study, label_key

# One child may never move a muscle. So many together do.
_ENOUGH_CHILDREN = 5
# A study's level may fall to a half of that in training, or rise threefold, whatever the spread.
_LEAST_RATIOS = np.array([2, 3])
# Calm and painful studies may lie so many SDs of events below and above it. Chance adds its SEs.
_CALM_AND_PAINFUL_SDS, _CHANCE_SES = np.array([1, 2]), 2.5
# A level that varies more than this, for its size, may well be 0 or change its sign.
_MOST_VARIATION = 1.5
# Lower quartiles are all 0 more often than a log-normal allows, and the more so the fewer they are.
_QUARTILE_SLACK = 0.5
_STATISTICS = {"mean": "mean", "p75": "upper quartile", "p25": "lower quartile"}


def require_same_signals(model: PainModel, study: Study) -> None:
    """Refuse real data for a simulated model, another tracker or form, and missing channels."""
    trained, given = model.signals, describe_signals(study)
    if model.simulated and not is_simulated(study):
        raise InputError(
            f"{study.name} holds real recordings, but the model was trained on simulated data and "
            "knows nothing of real faces. Train a model on a real study."
        )
    if given.form != trained.form:
        forms = {"frames": "recordings, frame by frame", "summaries": "a sheet of summaries"}
        raise InputError(
            f"{study.name} is {forms[given.form]}, but the model was trained on "
            f"{forms[trained.form]}. A sheet does not show how its summaries were scaled or over "
            "what time. Give data in the same form, or train a model on this form."
        )
    if given != trained:
        raise InputError(
            f"{study.name} comes from {_tracker(given)}, but the model was trained on "
            f"{_tracker(trained)}, and one tracker's values do not mean the same as another's. "
            "Process the videos with the same tracker, or train a model on this one. If it is the "
            "same tracker, name it in both studies' source column."
        )
    _require_channels(model, study)


def _tracker(signals: Signals) -> str:
    name = f"the tracker {quote(signals.tracker)}" if signals.tracker else "an unnamed tracker"
    return f"{name} (scale {signals.scale})" if signals.scale else name


def _require_channels(model: PainModel, study: Study) -> None:
    if study.summaries is not None:
        absent = [name for name in model.features if name not in study.summaries]
    else:
        # A channel that is empty in some files costs only those events their estimates.
        anywhere = {name for each in study.recordings for name in each.channels}
        absent = [name for name in model.channels if name not in anywhere]
    if not absent:
        return
    swaps = "".join(
        f" {other} cannot take the place of {name}: the weights were fitted to {name}."
        for pair in STAND_INS.items()
        for name, other in (pair, pair[::-1])
        if any(each.startswith(name) for each in absent) and other in study.channels
    )
    raise InputError(
        f"{study.name} lacks {list_some(absent, 14)}, which the model needs.{swaps} Export every "
        "channel, or train a model with the parameter channels set to those that both studies have."
    )


def choose_probes(model: PainModel, study: Study, probe: str | None) -> pd.Series:
    """Return each row's probe: the sheet's, or else `probe`, or else the model's only one."""
    if probe is not None and label_key(probe) not in model.probes:
        raise InputError(
            f"The model has no probe {quote(probe)}. {suggest(label_key(probe), model.probes)}"
        )
    default = label_key(probe) or (next(iter(model.probes)) if len(model.probes) == 1 else "")
    typed = study.table.get("probe", pd.Series("", study.table.index)).map(label_key)
    if probe is not None and not typed.isin(["", default]).all():
        raise InputError(
            f"{study.name} names other probes than {quote(probe)}, which is only for events that "
            f"have none. Leave it out. To score one probe alone, use -p include probe={default}."
        )
    probes = typed.mask(typed == "", default)
    if (unnamed := probes == "").any():
        rows = "" if unnamed.all() else f", {name_rows(np.array(study.rows)[unnamed])}"
        choices = " and ".join(
            quote(name) + (f" (events of {each.event.usual_s:g} s)" if each.event else "")
            for name, each in model.probes.items()
        )
        raise InputError(
            f"{study.name}{rows}: the probe is ambiguous, since none is named and the model has "
            f"{choices}. Choose one with --probe NAME, or fill in a sheet's probe column."
        )
    if not probes.isin(model.probes).any():
        raise InputError(
            f"{study.name} has the probe {quote(probes[0])}, which the model was not trained on. "
            f"Correct the name, or train a model for it. {suggest(probes[0], model.probes)}"
        )
    return probes


def require_like_training(
    model: PainModel, probe: str, features: pd.DataFrame, *, n_children: int, name: str
) -> None:
    """Refuse what only the values show: a shift, another scale, or a channel of one number."""
    fitted, features = model.probes[probe], features.dropna()
    if features.empty:
        return
    # A coder's letters have no scale to get wrong, and a calm face is 0 throughout.
    if model.signals.tracker == "facs":
        return
    units = [channel for channel in model.channels if channel not in POSE]
    for channels in [[each] for each in model.channels] if model.own_units else [units]:
        what = channels[0] if model.own_units else "the action units"
        for statistic, words in _STATISTICS.items():
            names = features.columns.intersection([f"{each}_{statistic}" for each in channels])
            if found := _implausible_level(fitted, features[names], n_children):
                raise InputError(
                    f"{name}: in {quote(probe)} events, the {words} of {what} is {found}, further "
                    "than calm or painful faces explain. That points to another scale or unit, or "
                    "to a baseline that was subtracted in one study only, as OpenFace does without "
                    "-au_static. Process both studies alike, or train a model on data like these."
                )
    if n_children < _ENOUGH_CHILDREN:
        return
    weighed = {
        feature.rpartition("_")[0]
        for linear in filter(None, (fitted.intensity, fitted.detection))
        for feature, term in linear.terms.items()
        if term.weight
    }
    owners = np.array([feature.rpartition("_")[0] for feature in features])
    values = features.to_numpy()
    if flat := [each for each in weighed if not np.ptp(values[:, owners == each])]:
        raise InputError(
            f"{name}: {', '.join(sorted(flat))} never moves in any {quote(probe)} event, as "
            "if it had been filled in, but the model relies on it. Export the measured values, or "
            "train a model with the parameter channels set to the others."
        )


def _implausible_level(fitted: ProbeModel, features: pd.DataFrame, n_children: int) -> str | None:
    """Return the features' average beside that in training, if the two lie too far apart."""
    terms = [fitted.intensity.terms[name] for name in features]
    if not terms or not (trained := np.mean([term.mean for term in terms])):
        return None
    # A file has no correlations. Real action units lie midway between none and perfect ones.
    sds = np.array([term.sd for term in terms]) / len(terms) / abs(trained)
    if (variation := np.sqrt(np.linalg.norm(sds) * sds.sum())) >= _MOST_VARIATION:
        return None
    chance = _CHANCE_SES * np.sqrt(1 / n_children + 1 / fitted.n_participants)
    log_sd = np.sqrt(np.log1p(variation**2))
    fall, rise = np.fmax(np.exp(log_sd * (_CALM_AND_PAINFUL_SDS + chance)), _LEAST_RATIOS)
    ratios = features.mean(axis="columns") / trained
    slack = _QUARTILE_SLACK / len(terms) * features.columns[0].endswith("_p25")
    # A few events that lie far out are withheld, and refuse no others.
    if ratios.mean() + slack < 1 / fall or ratios.median() > rise:
        return f"{ratios.mean() * trained:z.2g} on average, against {trained:.2g} in training"
    return None


def unchecked_notes(model: PainModel) -> list[str]:
    """Return what the data do not show, so that only the user can vouch for it."""
    notes = []
    if model.signals.tracker is None:
        notes.append("No tracker is named, so make sure that it is the one used in training.")
    if model.signals.form == "summaries":
        notes.append("Summaries show neither an event's length nor how much of it had a face.")
    return notes
