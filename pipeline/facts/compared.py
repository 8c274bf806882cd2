"""What a comparison was given, and what it found beside its tables."""

from typing import Literal

from pydantic import BaseModel

Rows = Literal["predictions", "runs", "cases", "folds", "datasets"]
Holds = Literal["labels", "probabilities", "scores", "numbers", "results"]
# The class that a single column of scores is about
Direction = Literal["positive", "negative", "predicted_label"]
GateObstacle = Literal["baseline_below_chance", "direction_unproved"]
Test = Literal["delong", "mcnemar", "paired_t", "resampled", "linked", "folds", "corrected_t"]


class Source(BaseModel):
    """Where a model's predictions came from."""

    model: str
    file: str
    columns: list[str]
    holds: list[Holds]
    strays: int = 0  # labels that are no class, and count as wrong
    direction: Direction = "positive"
    threshold: float | None = None  # from compare.thresholds


class Lead(BaseModel):
    """Of one model over another, where higher is better. The ends are None if unknown."""

    value: float
    low: float | None
    high: float | None


class Duel(BaseModel):
    """The best model against the next, or the best challenger against the baseline."""

    model: str
    rival: str
    lead: Lead
    wins: int | None  # rows on which it is right and the rival wrong, or it is closer
    losses: int | None
    rows_needed: int | None  # to decide it, if it is open


class Reversal(BaseModel):
    """A group of rows in which the duel clearly goes the other way."""

    column: str
    value: str
    lead: Lead


class Compared(BaseModel):
    name: str
    rows_are: Rows
    sources: list[Source]
    target: str | None = None
    classes: list[tuple[str, int]] = []  # each label and its number of rows
    ignored: list[str] = []  # columns
    unlabelled: int = 0  # rows
    key: str | None = None
    group: str | None = None
    time: str | None = None
    fold: str | None = None
    model_column: str | None = None
    dataset: str | None = None
    measure: str | None = None  # what the results are called
    filter: dict[str, str] = {}
    truth_file: str | None = None
    repeated_rows: int = 0  # that only repeat another, and are left out
    missing: Literal["worst", "drop"] | None = None
    incomplete_rows: int = 0  # to which `missing` applied
    failed_models: list[str] = []  # candidates of a search that have no score
    gate_obstacle: GateObstacle | None = None
    backwards: list[str] = []  # models that rank the positive rows last
    differences: list[tuple[str, list[str]]] = []  # each setting, and its value in each run
    test: Test | None = None
    # For how many of the tested pairs of models few units carry the difference
    small_sample_pairs: Literal["none", "some", "all"] = "none"
    duel: Duel | None = None
    reversals: list[Reversal] = []
