"""What was made of a table, and what the plan decided."""

from typing import Annotated, Literal

from pipeline.facts import STORED, Fact


class Note(Fact):
    pass


AnyNote = Annotated[Note, *STORED]


class WordedNote(Note):
    """From a folder of format 3 or older, which stored only the words."""

    text: str


# On the file


class GuessedEncoding(Note):
    encoding: str


class HeaderBelow(Note):
    line: int


class SkippedLines(Note):
    what: Literal["title", "header", "footnote", "totals"]
    lines: list[int]
    start: str = ""  # of a footnote's text


class RowNames(Note):
    pass


class EmptyRows(Note):
    file: str
    lines: list[int]


class SkippedFiles(Note):
    files: list[str]


class FewerRowsThanDescribed(Note):
    described: int
    found: int


class Queries(Note):
    pass


# On the columns


class Renamed(Note):
    column: str
    new: str


class NestedColumn(Note):
    column: str
    holds: str


class PartlyLabelled(Note):
    column: str
    labels: dict[str, str]


class FullStops(Note):
    column: str


class TwoScales(Note):
    column: str
    small: tuple[int, float, float]  # how many cells, the lowest and the highest
    dates: tuple[int, float, float]


class Undated(Note):
    column: str
    rows: int


# On the target


class Unlabelled(Note):
    rows: int
    later_file: str | None = None


class UnseenLabels(Note):
    file: str
    labels: list[str]
    rows: int
    labelled_rows: int


class RareClasses(Note):
    labels: list[str]
    rows: int


class TakenAsAmount(Note):
    column: str
    values: int


class Thresholded(Note):
    column: str
    threshold: float


class LabelsWithFullStop(Note):
    labels: list[str]


class MergedLabels(Note):
    spellings: dict[str, str]


class DoubtfulLabel(Note):
    label: str
    is_class: bool


# On the plan


class Sampled(Note):
    rows: int
    available: int


class MetricForUnbalanced(Note):
    metric: str


class ScorerIsTotal(Note):
    scorer: str


class TargetOutOfRange(Note):
    model: str
    target: str
    needs_positive: bool
    lowest: float


class ClaimWithoutModel(Note):
    claim: str
    models: list[str]


class ScaledDown(Note):
    repeats: int
    usual_repeats: int
    smaller_grids: list[str]  # the models' labels
    fewer_rows: list[tuple[str, int]]  # a model's label and its rows
    training_rows: int
