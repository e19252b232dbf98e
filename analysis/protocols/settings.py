"""Parameters that the analyses share, checked before any work starts."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeVar

import pandas as pd
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from analysis.epochs.choosing import cut_trials, measured
from analysis.errors import InputError, suggest
from analysis.facs import channel_name
from analysis.study import Study, label_key

if TYPE_CHECKING:
    from analysis.protocols.models import Model

PUBLISHED = "published"


def _split(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [value] if isinstance(value, int | float) else value


def _channel(value: Any) -> str:
    return channel_name(str(value)) or str(value).strip()


def typed_list(value: Any) -> Any:
    """Return a list or a mapping from a file of parameters as it would be typed."""
    if isinstance(value, Mapping):
        value = [f"{name}={each}" for name, each in value.items()]
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else value


def as_typed(name: str, value: Any) -> str:
    """Return a parameter's value as it follows ``-p NAME``."""
    is_rules = name in ("include", "exclude") and isinstance(value, list | tuple)
    return ";".join(map(str, value)) if is_rules else str(typed_list(value))


def _model(name: str) -> str:
    if name != PUBLISHED and ":" not in name:
        from analysis.protocols.models import MODELS

        if name not in MODELS:
            raise ValueError(f"it should be {', '.join([PUBLISHED, *MODELS])} or file.py:attribute")
    return name


def other_model(name: str) -> "Model | None":
    """Return the model that a parameter names, or None for an analysis's published one."""
    if name == PUBLISHED:
        return None
    from analysis.protocols.models import find_model  # which loads scikit-learn

    return find_model(name)


def _rules(value: Any) -> Any:
    rules = value.split(";") if isinstance(value, str) else value
    if not isinstance(rules, list | tuple):
        return rules
    rules = [str(rule) for rule in rules if str(rule).strip()]
    if not all(_split(rule.partition("=")[2]) for rule in rules):
        raise ValueError("write it as column=label,label and put ; between columns")
    return rules


CommaList = BeforeValidator(_split)
Channel = Annotated[str, BeforeValidator(_channel)]
Label = Annotated[str, BeforeValidator(lambda value: str(typed_list(value)).strip())]
ModelName = Annotated[Label, AfterValidator(_model)]
Covariates = Annotated[tuple[Label, ...], CommaList] | None
Rules = Annotated[tuple[str, ...], BeforeValidator(_rules)]


class Settings(BaseModel):
    """A notebook's parameters. Text is converted, and a wrong name or value is refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    seed: int = Field(default=0, ge=0, lt=2**32)
    """Seeds the simulated study and every random draw."""

    def __init__(self, **parameters: Any) -> None:
        try:
            super().__init__(**parameters)
        except ValidationError as error:
            raise InputError("\n".join(map(self._explain, error.errors()))) from None

    @classmethod
    def from_namespace(cls, namespace: Mapping[str, Any]) -> Self:
        """Return the settings that a notebook's variables hold.

        Parameters
        ----------
        namespace
            Usually ``globals()``. Other names are ignored, and a missing one takes its default.

        Returns
        -------
        Settings
            Of this class, with every value checked.

        Examples
        --------
        >>> Settings.from_namespace({"seed": "3", "study": None})
        Settings(seed=3)
        """
        return cls(**{name: namespace[name] for name in cls.model_fields if name in namespace})

    @classmethod
    def _explain(cls, problem: Any) -> str:
        reason = problem["msg"].removeprefix("Value error, ")
        if not problem["loc"]:
            return f"{reason}."
        name = problem["loc"][0]
        if problem["type"] == "extra_forbidden":
            return f'There is no parameter "{name}". {suggest(name, cls.model_fields)}'
        return f'Parameter {name} is "{problem["input"]}": {reason[0].lower()}{reason[1:]}.'


class StudySettings(Settings):
    """Parameters of every analysis of a table's rows."""

    title: Label | None = None
    """The report's title. By default, the name of the study's folder."""
    include: Rules | None = None
    """Use only these rows, as in `visit=1,2`. Put `;` between columns."""
    exclude: Rules | None = None
    """Leave out these rows, as in `participant=007,012`. Put `;` between columns."""

    def select_rows(self, study: Study) -> Study:
        """Return the study after `include` and `exclude`."""
        whole = study
        for parameter, rules in (("include", self.include), ("exclude", self.exclude)):
            for rule in rules or ():
                column, _, listed = rule.partition("=")
                labels = _split(listed)
                for label in labels:
                    require_label(whole, column, label, parameter=parameter)
                named = study.matches(column, *labels)
                unwanted = named if parameter == "exclude" else ~named
                study = study.without(unwanted, f"{parameter} {rule.strip()}")
        if study.table.empty:
            raise InputError(f"include and exclude leave no row of {study.name}. Loosen them.")
        return study


class RecordingSettings(StudySettings):
    """Parameters of every analysis of a study sheet."""

    columns: Label | None = None
    """The sheet's own headers for standard columns, as in `participant=ID,self_report=NRS`."""

    def load_study(self, path: str | Path) -> Study:
        """Read a study with this analysis's `columns` and, where it has them, `channels`."""
        from analysis.loading import load_study  # which a simulated study does not need

        return load_study(path, columns=self.columns, channels=getattr(self, "channels", None))

    def select_events(self, study: Study) -> Study:
        """Return the rows that `select_rows` keeps, each as the measured frames of its trial."""
        return self.select_rows(cut_trials(measured(study)))


class ContrastSettings(RecordingSettings):
    """Parameters of every analysis that compares two conditions."""

    label: Label = "condition"
    """The sheet's column that holds the two conditions."""
    positive: Label = "genuine"
    """The condition that high scores point to. `a,b` pools two labels."""
    negative: Label = "faked"
    """The other condition, or several."""
    span_s: float | None = Field(default=None, gt=0)
    """Seconds used of every recording. By default, the length of the shortest that is kept."""
    share_gaps: bool = True
    """Give each recording also the gaps of one in the other condition, so gaps tell nothing."""
    covariates: Covariates = None
    """Columns that define subgroups. By default `age`, `sex`, `gender`, `race` and `ethnicity`."""


class ClassifierSettings(ContrastSettings):
    """Parameters of every analysis that classifies two conditions."""

    channels: Annotated[tuple[Channel, ...], CommaList, Field(min_length=1)] | None = None
    """The channels to use, as in `AU04,AU26`. By default, all but head pose."""
    permutations: int = Field(default=199, ge=0, le=100_000)
    """Permutations of the labels in the test; 0 for no test."""
    exhaustive: bool = False
    """Hold out every participant or pair, and permute selection too, at any size."""


TwoLabels = TypeVar("TwoLabels", bound=Settings)


def spelt_as_in(column: pd.Series, settings: TwoLabels) -> TwoLabels:
    """Return the settings with `positive` and `negative` as a column spells those numbers.

    Papermill reads 01 as 1, and a spreadsheet may write 1.0. Where the column has several
    spellings of one number, such as 1.1 and 1.10, the label stays as typed.
    """
    spellings = column.drop_duplicates().map(label_key).drop_duplicates()
    numbers = pd.to_numeric(spellings, errors="coerce")
    respelt = {}
    for name, label in settings.model_dump(include={"positive", "negative"}).items():
        parts = pooled_labels(column, label)
        equal = (spellings[numbers == pd.to_numeric(part, errors="coerce")] for part in parts)
        pairs = zip(parts, equal, strict=True)
        respelt[name] = ",".join(same.iloc[0] if len(same) == 1 else part for part, same in pairs)
    return settings.model_copy(update=respelt)


def pooled_labels(column: pd.Series, typed: str) -> list[str]:
    """Return the labels that ``a,b`` pools, unless the column has a label with that comma."""
    whole = label_key(typed) in set(map(label_key, column.unique()))
    return [typed] if whole else _split(typed) or [typed]


def require_label(study: Study, column: str, label: str, *, parameter: str) -> None:
    """Refuse a label that no row has, since a misspelt one would otherwise pass unnoticed."""
    if not study.matches(column, label).any():
        present = sorted({label_key(value) for value in study.column(column)} - {""})
        raise InputError(
            f'{study.name}: no row has {column.strip()} "{label}", which parameter {parameter} '
            f"names. Correct the parameter or add such rows. {suggest(label_key(label), present)}"
        )
