"""The table of models. No other code asks which one is running.

A new model is one row of `MODELS`.
"""

import pkgutil
import runpy
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

from sklearn.base import clone, is_classifier, is_regressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from analysis._runtime.files import split_reference
from analysis.epochs import Epochs
from analysis.errors import InputError
from analysis.evaluation.adapters import ClassificationRegressor, RegressionClassifier
from analysis.evaluation.attribution import Attribution, attribute
from analysis.evaluation.cross_validation import is_model
from analysis.evaluation.fitting import reads_epochs, split_off_features
from analysis.features import ActivityDescriptors, ExtendedFeatures, SummaryStatistics
from analysis.models import (
    ExtendedClassifier,
    ExtendedRegressor,
    L1Linear,
    L1Logistic,
    LinearClassifier,
    LinearRegressor,
)
from analysis.models.sizes import LANDMARKS, MOST_EXACT_ROWS

# About the number of descriptors, at which their kernel and the penalty are equally large.
_RIDGE_PENALTY = 1000
_DESCRIPTORS = (
    "Following Werner et al. (2017), each channel's level, speed and acceleration were smoothed at "
    "1 Hz and described by 16 statistics each."
)


@dataclass(frozen=True, eq=False)
class Model:
    """What an analysis needs to know of a model.

    Attributes
    ----------
    title, methods
        Its name in a sentence, and what a methods paragraph says of it.
    classifier, regressor
        Its estimators of classes and of a rating.
    scorer
        The classifier where no probability is needed, if that is another.
    selector
        The classifier with selection of channels, if it has one.
    takes_signals
        Whether it reads `Epochs`, and not the features of the analysis's own paper.
    features
        What turns the epochs into the estimators' X. Without it, they take the epochs.
    costly
        Whether it is too slow to fit once for each of many participants.
    shares_fits
        Whether permuted labels cost it little, even in a large study.
    estimator_methods
        What a methods paragraph says of its estimators alone, where they get other features.
    when_large
        What it adds for a study of over `MOST_EXACT_ROWS` rows.
    explain
        Splits its held-out result among the features, as `attribute` does.
    """

    title: str
    classifier: Any
    regressor: Any = None
    methods: str = ""
    scorer: Any = None
    selector: Any = None
    takes_signals: bool = False
    features: Any = None
    costly: bool = False
    shares_fits: bool = False
    estimator_methods: str = ""
    when_large: str = ""
    explain: Callable[..., Attribution] | None = None

    def approximation(self, n_rows: int) -> str:
        """Return what a methods paragraph must add at this size of study."""
        return self.when_large * (n_rows > MOST_EXACT_ROWS)

    def describe(self, epochs: Epochs) -> Any:
        """Return what the estimators take as X."""
        if self.features is None:
            return epochs
        return clone(self.features).fit_transform(epochs)


def _row(
    title: str,
    features: Any,
    described: str,
    classifier: Any,
    regressor: Any,
    fitted: str,
    **more: Any,
) -> Model:
    more |= {"takes_signals": True, "features": features, "estimator_methods": fitted}
    return Model(title, classifier, regressor, f"{described} {fitted}", **more)


MODELS = {
    "extended": Model(
        "the extended model",
        ExtendedClassifier(),
        ExtendedRegressor(),
        "Each recording was described in eight fixed ways (views): its level and slow course, the "
        "published bags of temporal features, the energy of filters an octave apart, the "
        "proportions of their outputs beyond fixed thresholds, where in the clip they responded, "
        "and the synchrony, covariance and order of movements across channels. A ridge regression "
        "with a Gaussian kernel was fitted on each view. Their predictions were averaged, each "
        "weighted by its squared correlation (if positive) with the labels when one training "
        "participant at a time was held out. All scaling and weighting used training participants "
        "only.",
        scorer=ExtendedClassifier(probability=False),
        takes_signals=True,
        features=ExtendedFeatures(),
        costly=True,
        shares_fits=True,
        when_large=f"In training sets of over {MOST_EXACT_ROWS:,} rows, each kernel was centred "
        f"on {LANDMARKS} random ones (Nyström's method).",
        estimator_methods="They were standardised for a ridge regression with a Gaussian kernel.",
        explain=attribute,
    ),
    "descriptors": _row(
        "the linear model of descriptors",
        ActivityDescriptors(),
        _DESCRIPTORS,
        LinearClassifier(_RIDGE_PENALTY, equal_priors=True),
        LinearRegressor(_RIDGE_PENALTY),
        f"They were standardised for a ridge regression with a penalty of {_RIDGE_PENALTY:,}.",
        shares_fits=True,
    ),
    "forest": _row(
        "the random forest",
        ActivityDescriptors(),
        _DESCRIPTORS,
        RandomForestClassifier(class_weight="balanced", random_state=0),
        RandomForestRegressor(max_features="sqrt", random_state=0),
        "A random forest of 100 trees was fitted to them (scikit-learn).",
        costly=True,
    ),
    "summaries": _row(
        "the sparse model of summaries",
        SummaryStatistics(),
        "Following Sikka et al. (2015), each channel was described by its mean and quartiles.",
        L1Logistic(),
        L1Linear(),
        "They were standardised for a regression with an L1 penalty, tuned in each training set.",
        costly=True,
    ),
}


def find_model(name: str) -> Model:
    """Return a row of `MODELS`, or a user's ``file.py:attribute``."""
    if ":" not in name:
        return MODELS[name]
    found = _load(name)
    given = list(found) if isinstance(found, list | tuple) else [found]
    if not (0 < len(given) == len(set(map(is_classifier, filter(is_model, given))))):
        raise InputError(
            f"Parameter model names {short_name(name)}, which is a {type(found).__name__}. "
            "Expected an unfitted scikit-learn classifier, regressor or pipeline, such as "
            "LogisticRegression(), or a pair of a classifier and a regressor."
        )
    takes_signals = set(map(_takes_signals, given))
    steps = list(map(split_off_features, given))
    # One set of features serves both tasks, unless each estimator has its own.
    features = steps[0][0] if len({repr(first) for first, _ in steps}) == 1 else None
    if len(takes_signals) > 1:
        raise InputError(
            f"One model of {short_name(name)} takes signals and one does not. Make them alike."
        )
    estimators = [rest for _, rest in steps] if features else given
    classifier = next(filter(is_classifier, estimators), None)
    regressor = next(filter(is_regressor, estimators), None)
    what = "the signals" if any(takes_signals) else "those features"
    shown = " and ".join(f"`{' '.join(repr(each).replace('`', '').split())}`" for each in given)
    return Model(
        f"the model {name.rpartition(':')[2]}",
        RegressionClassifier(regressor) if classifier is None else classifier,
        ClassificationRegressor(classifier) if regressor is None else regressor,
        f"The model was {shown} (scikit-learn), fitted on {what} within each training set.",
        takes_signals=any(takes_signals),
        features=features,
        estimator_methods=f"The model was {shown} (scikit-learn).",
    )


def short_name(name: str) -> str:
    """Return a model's name without the folders of its file."""
    file = split_reference(name)
    return f"{file[0].name}:{file[1]}" if file else name


def _load(name: str) -> Any:
    try:
        if reference := split_reference(name):
            first, *rest = reference[1].split(".")
            found = reduce(getattr, rest, runpy.run_path(str(reference[0].expanduser()))[first])
        else:
            found = pkgutil.resolve_name(name)
        # A class, or a function that makes the model.
        return found() if callable(found) and not is_model(found) else found
    except Exception as error:
        raise InputError(
            f"Parameter model names {short_name(name)}, which could not be loaded "
            f"({type(error).__name__}: {error}). Name a file or module, a colon, and the variable "
            "in it that holds the estimator."
        ) from error


def _takes_signals(estimator: Any) -> bool:
    while isinstance(estimator, Pipeline) or hasattr(estimator, "refit"):
        estimator = estimator[0] if isinstance(estimator, Pipeline) else estimator.estimator
    tagged = hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.three_d_array
    return reads_epochs(estimator) or tagged
