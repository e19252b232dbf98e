"""The deception analysis's parameters, and the rows that it takes.

`facepain check` needs both, and would wait a second for scikit-learn if this imported it.
"""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from analysis.epochs.choosing import choose_channels
from analysis.errors import InputError
from analysis.features.static import static_features
from analysis.features.temporal import FilterBank, Normalisation
from analysis.models.sizes import MOST_EXACT_ROWS, MOST_ROWS, require_size
from analysis.protocols.contrast import Contrast, prepare_contrast, select_conditions
from analysis.protocols.settings import ClassifierSettings, ModelName
from analysis.study import Study

if TYPE_CHECKING:
    from analysis.protocols.models import Model


class PublishedSettings(ClassifierSettings):
    """Adds the places where the paper can be read in more than one way."""

    normalise: Normalisation = "none"
    """`centre` removes each channel's mean first, and `standardise` also divides by its SD."""
    filter_sigmas: float = Field(default=4.0, ge=1, le=8)
    """Where each filter is cut off, in SDs of its envelope."""
    unit_energy: bool = False
    """Scale each filter so that its squares sum to 1."""
    edges: Literal["zero", "reflect"] = "zero"
    """What a signal is taken to be outside its ends."""
    count_small_lobes: bool = False
    """Count lobes with an area under 1 in the first bin."""
    kernel_width: float = Field(default=1.0, ge=0.25, le=10)
    """The kernel's σ on data scaled to unit total variance."""
    ridge: float = Field(default=0.01, ge=1e-6, le=100)
    """ε, added to the kernel's diagonal. 0.000001 is a strict margin."""
    bias: bool = False
    """Give the score a constant term, by adding 1 to the kernel."""

    @property
    def bank(self) -> FilterBank:
        """The filters that these settings describe."""
        return FilterBank(self.filter_sigmas, self.unit_energy, self.edges, self.count_small_lobes)


class DeceptionSettings(PublishedSettings):
    """Parameters of the deception analysis."""

    model: ModelName = "published"
    """`published`, `extended`, `descriptors`, `forest`, `summaries`, or `file.py:attribute`."""
    n_channels: int = Field(default=5, ge=1)
    """How many channels forward selection chooses."""


def choose_rows(
    study: Study, settings: DeceptionSettings, model: "Model | None"
) -> tuple[Contrast, list[str]]:
    """Return the rows and the channels, or refuse. With no `model`, it is the published one."""
    of_signals = model if model and model.takes_signals else None
    if of_signals and settings.normalise != "none":
        raise InputError(
            f"{of_signals.title.capitalize()} always sees level and amplitude, so normalise cannot "
            "apply. Leave out normalise, or use the published model."
        )
    if len(study.table) > MOST_ROWS:
        require_size(select_conditions(study, settings).study)
    if study.summaries is None:
        contrast = prepare_contrast(
            study, settings, channels=settings.channels, fine_detail=bool(of_signals)
        )
        channels = contrast.channels
    elif of_signals or settings.normalise != "none":
        what, parameter = (of_signals.title, "model") if of_signals else ("normalise",) * 2
        raise InputError(
            f"{study.name} holds a summary of each clip, but {what} needs every frame. Give each "
            f'row a "file", or leave out {parameter}.'
        )
    else:
        kept = select_conditions(study, settings)
        channels = choose_channels(study, settings.channels)
        empty = static_features(kept.study, channels).isna().any(axis=1)
        contrast = Contrast(kept.study.without(empty, "a summary is empty"), kept.settings)
    if settings.exhaustive and (n_rows := len(contrast.truth)) > MOST_EXACT_ROWS:
        raise InputError(
            f"{study.name}: the two conditions have {n_rows:,} recordings, but with exhaustive "
            f"the limit is {MOST_EXACT_ROWS:,}. Leave it out, or choose some with include."
        )
    if model and not contrast.paired and len(set(contrast.groups)) < 4:
        raise InputError(
            f"{study.name}: there are 3 participants, and this design holds out two at a time, but "
            f"{model.title} needs two to train on. Add a participant, or use the published model."
        )
    return contrast, channels
