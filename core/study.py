"""The study file: what to measure, in which outlets and over which periods."""

import datetime as dt
import tomllib
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    ValidationError,
    field_validator,
    model_validator,
)

from mediastance.core.defaults import DEFAULT_MODEL, SMALL_MODEL
from mediastance.core.errors import UserError, format_validation_error
from mediastance.core.records import Network, Source
from mediastance.core.text import make_text_key, normalise_whitespace

NonEmptyText = Annotated[str, Field(min_length=1)]
NormalisedText = Annotated[NonEmptyText, AfterValidator(normalise_whitespace)]


class SettingsSection(BaseModel):
    """Field names are the documented keys of study.toml, and reports store them.

    Give a new setting `Field(exclude_if=...)` for its default, so that existing reports stay up to date.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, values: object) -> object:
        for key in values if isinstance(values, dict) else []:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'; {cls._suggest_fix(key)}")
        return values

    @classmethod
    def _suggest_fix(cls, key: str) -> str:
        if matches := get_close_matches(key.lower(), cls.model_fields, 1, 0.75):
            return f"did you mean '{matches[0]}'?"
        if key in Study.model_fields:
            return "move it up, above the first line in square brackets"
        for name, field in Study.model_fields.items():
            if isinstance(field.default, SettingsSection) and key in type(field.default).model_fields:
                return f"move it under [{name}]"
        return f"remove it, or use one of {', '.join(cls.model_fields)}"


class Hypothesis(SettingsSection):
    text: NormalisedText
    negation: NormalisedText | None = None
    same_as: NormalisedText | None = None


class Period(SettingsSection):
    name: NonEmptyText
    start: dt.date
    end: dt.date

    @model_validator(mode="after")
    def _validate_dates(self) -> Self:
        if self.end < self.start:
            raise ValueError(f"'{self.name}' ends before it starts; swap the dates")
        return self


class Contrast(SettingsSection):
    """A difference in differences: the change of the `treated` networks minus that of the `control` networks."""

    name: NonEmptyText
    treated: list[Network] = Field(min_length=1)
    control: list[Network] = Field(min_length=1)
    before: list[NonEmptyText] = Field(min_length=1)
    after: list[NonEmptyText] = Field(min_length=1)

    @field_validator("treated", "control", "before", "after", mode="before")
    @classmethod
    def _wrap_single_name(cls, names: object) -> object:
        return [names] if isinstance(names, str) else names

    @model_validator(mode="after")
    def _validate_groups(self) -> Self:
        for names in [*self.treated, *self.control], [*self.before, *self.after]:
            if repeated := [name for name in names if names.count(name) > 1]:
                raise ValueError(f"'{self.name}' lists '{repeated[0]}' twice; remove one")
        return self


class SelectionSettings(SettingsSection):
    """Which of the corpus's sentences the study counts. Shows match by name or by CNN's code, in any case."""

    networks: list[Network] = []
    shows: list[NormalisedText] = []
    exclude_shows: list[NormalisedText] = []
    packages: bool = True


class TrainingSettings(SettingsSection):
    recipe: Literal["default", "plain"] = "default"
    starter_labels: bool = True
    seed: int = Field(default=0, ge=0, lt=2**31)
    epochs: int | None = Field(default=None, ge=1)


class DistillationSettings(SettingsSection):
    student: NonEmptyText = SMALL_MODEL
    sentences: int = Field(default=8000, ge=100)


class LabellingSettings(SettingsSection):
    budget: int = Field(default=2276, ge=50)
    schedule: Literal["default", "training", "paper"] = "default"
    precision: float = Field(default=0.1, gt=0, lt=0.5)
    """The half-width that every corrected ratio's interval should reach."""
    context: bool = True
    """Whether labellers see the sentences around the one that they label."""


class SeparabilitySettings(SettingsSection):
    encoder: NonEmptyText = "google-bert/bert-base-uncased"
    sentences: int = Field(default=4000, ge=50)
    """At most this many from each network of a pair."""
    epochs: int = Field(default=2, ge=1)


class CrawlSettings(SettingsSection):
    contact: str = ""
    sources: list[Source] = ["official", "captions"]
    delay: float = Field(default=1.0, ge=0)
    timeout: float = Field(default=60.0, gt=0)
    mirrors: dict[str, HttpUrl] = {}


class NightlySettings(SettingsSection):
    at: dt.time = dt.time(4, 30)
    """In US Eastern time."""
    notify: list[NonEmptyText] = []
    """Prefect notification blocks, as "type/name", that are notified of a failed run."""


class Study(SettingsSection):
    title: NonEmptyText = "Untitled study"
    notice: str = ""
    keywords: list[NonEmptyText] = Field(min_length=1)
    model: NonEmptyText = DEFAULT_MODEL
    corpus: NonEmptyText = "corpus"
    dask: str = ""
    """The address of a Dask scheduler, whose workers then clean and score."""
    hypotheses: list[Hypothesis] = Field(min_length=1)
    periods: list[Period] = Field(min_length=1)
    contrasts: list[Contrast] = Field(default=[], exclude_if=lambda contrasts: not contrasts)
    selection: SelectionSettings = SelectionSettings()
    training: TrainingSettings = TrainingSettings()
    distillation: DistillationSettings = DistillationSettings()
    labelling: LabellingSettings = LabellingSettings()
    separability: SeparabilitySettings = SeparabilitySettings()
    crawl: CrawlSettings = CrawlSettings()
    nightly: NightlySettings = NightlySettings()

    @field_validator("keywords")
    @classmethod
    def _validate_keywords(cls, keywords: list[str]) -> list[str]:
        for keyword in keywords:
            if not make_text_key(keyword) or {*keyword} & {*"*|"}:
                raise ValueError(f"'{keyword}' is not a word or phrase; list each form (see `mediastance keywords`)")
        return keywords

    @model_validator(mode="after")
    def _validate_periods(self) -> Self:
        if len({period.name for period in self.periods}) < len(self.periods):
            raise ValueError("periods: two have the same name; rename one")
        for earlier, later in pairwise(self.timeline):
            if later.start <= earlier.end:
                raise ValueError(
                    f"periods: '{earlier.name}' and '{later.name}' overlap; both end days count, "
                    f"so start '{later.name}' after {earlier.end}"
                )
        return self

    @model_validator(mode="after")
    def _validate_contrasts(self) -> Self:
        if len({contrast.name for contrast in self.contrasts}) < len(self.contrasts):
            raise ValueError("contrasts: two have the same name; rename one")
        period_names = [period.name for period in self.timeline]
        for contrast in self.contrasts:
            if unknown := [name for name in [*contrast.before, *contrast.after] if name not in period_names]:
                raise ValueError(
                    f"contrasts: '{contrast.name}' names period '{unknown[0]}'; use one of {', '.join(period_names)}"
                )
            if max(map(period_names.index, contrast.before)) > min(map(period_names.index, contrast.after)):
                raise ValueError(f"contrasts: in '{contrast.name}', every period of before must precede those of after")
        return self

    @model_validator(mode="after")
    def _validate_hypotheses(self) -> Self:
        texts = [
            make_text_key(text)
            for hypothesis in self.hypotheses
            for text in (hypothesis.text, hypothesis.negation)
            if text
        ]
        if len(set(texts)) < len(texts):
            raise ValueError("hypotheses: a text or negation appears twice; remove one")
        for hypothesis in self.hypotheses:
            if hypothesis.same_as and hypothesis.same_as not in self.canonical_claims:
                raise ValueError(
                    f"hypotheses: same_as of '{hypothesis.text}' must be the text of one that has no same_as"
                )
        return self

    @property
    def timeline(self) -> list[Period]:
        return sorted(self.periods, key=lambda period: period.start)

    @property
    def claims(self) -> list[str]:
        """The hypotheses that get ratios. Negations only serve training and sampling."""
        return [hypothesis.text for hypothesis in self.hypotheses]

    @property
    def canonical_texts(self) -> dict[str, str]:
        """Maps each claim to the one that represents its equivalents: its `same_as`, or else itself."""
        return {hypothesis.text: hypothesis.same_as or hypothesis.text for hypothesis in self.hypotheses}

    @property
    def canonical_claims(self) -> list[str]:
        """One claim for each group of equivalent hypotheses."""
        return [hypothesis.text for hypothesis in self.hypotheses if not hypothesis.same_as]

    def get_equivalent_texts(self, text: str) -> list[str]:
        return [hypothesis.text for hypothesis in self.get_equivalents(text)]

    def get_equivalents(self, text: str) -> list[Hypothesis]:
        """The hypotheses that mean the same as `text`, itself included. Empty if the study lacks it."""
        canonical = self.canonical_texts
        return [hypothesis for hypothesis in self.hypotheses if canonical[hypothesis.text] == canonical.get(text)]

    def normalise_hypothesis(self, text: str) -> str:
        """Return the study's spelling of `text`, matched by text key. An empty string means the first claim."""
        texts_by_key = {
            make_text_key(spelling): spelling
            for hypothesis in self.hypotheses
            for spelling in (hypothesis.text, hypothesis.negation)
            if spelling
        }
        return texts_by_key.get(make_text_key(text), text) if text else self.claims[0]


def load_study(path: Path) -> Study:
    try:
        return Study.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        raise UserError(f"{path}: {format_validation_error(error)}") from error
    except tomllib.TOMLDecodeError as error:
        advice = 'write text in "straight quotes", and dates as YYYY-MM-DD'
        raise UserError(f"{path} is not valid TOML: {error}; {advice}") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8, which TOML requires; save it as UTF-8") from error
