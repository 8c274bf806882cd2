"""What the user should act on: the lines of findings.csv."""

from typing import Annotated, Any, ClassVar, Literal

from pipeline.facts import STORED, Fact
from pipeline.facts.reasons import Reason


class Finding(Fact):
    KIND: ClassVar[str]
    columns: list[str] = []

    @property
    def kind(self) -> str:
        return self.KIND


AnyFinding = Annotated[Finding, *STORED]


class WordedFinding(Finding):
    """From a folder of format 2 or 3, which stored only the words."""

    stored_kind: str
    text: str

    @property
    def kind(self) -> str:
        return self.stored_kind


# On the data. These stand in the answer.


class Trial(Fact):
    """How the winner does when it is tuned and tested on other columns or splits."""

    model: str  # a blend's heaviest member may stand for it
    has_result: bool
    test_score: float | None = None


class MissingCode(Finding):
    KIND = "missing_code"
    code: float
    cells: int


class Giveaway(Finding):
    KIND = "giveaway"
    reason: Reason


class NearGiveaway(Finding):
    KIND = "near_giveaway"
    without: Trial | None  # None if no other column is left
    is_alone: bool = True  # whether it needs no other column to tell the target
    is_exact: bool = False  # the columns determine the target, but no other is left


class NamedLikeId(Finding):
    KIND = "named_like_id"
    trial: Trial  # with these columns


class MadeRows(Finding):
    KIND = "made_rows"
    rows: int
    labels: list[str]


class GroupFound(Finding):
    KIND = "group"
    in_folds_only: bool


class GroupsInTestSet(Finding):
    KIND = "group"
    shared_rows: int
    test_rows: int


class Ordered(Finding):
    """Rows resemble their neighbours along the one column, or without one, in the file."""

    handled_by: Literal["time", "folds", "blocks"] | None

    @property
    def kind(self) -> str:
        return "time" if self.handled_by in ("time", "folds") else "runs"


class Naive(Finding):
    KIND = "naive"
    trial: Trial


NewRows = Literal["any", "later", "new_units"]  # what a score can be for


class OtherRows(Finding):
    rows: NewRows
    unit: str  # each is empty if the table has none
    time: str
    trial: Trial

    @property
    def kind(self) -> str:
        return "naive" if self.rows == "any" else self.rows


class KnownGroups(Finding):
    """The saved model's score on further rows of the groups in the table."""

    KIND = "known_groups"
    protocol: str
    trial: Trial


class TwinsInTestSet(Finding):
    KIND = "test_twins"
    twins: int
    test_rows: int
    with_twin: float | None  # the winner's score
    without_twin: float | None


Loss = Literal["missed", "wrong", "error"]  # of the positive rows, of all rows, or of a number


class WeakSubgroup(Finding):
    """Stored by formats up to 4, which compared a subgroup's loss with that of the other rows."""

    KIND = "weak_group"
    value: str
    loss: Loss
    rows: int  # that the loss is counted on
    inside: float  # the winner's mean loss
    outside: float


ErrorType = Literal["misclassified", "false_negative", "false_positive", "outside_interval"]


class ExcessErrors(Finding):
    """A subgroup with more errors than the winner's probabilities or intervals predict."""

    KIND = "weak_group"
    value: str
    error_type: ErrorType
    row_count: int  # distinct test rows in the subgroup
    observed: float  # a row that was tested repeatedly counts once, with its mean
    expected: float


# On the search and its results. These are the things to check.


class Diagnostic(Finding):
    pass


class GridChange(Fact):
    """New values for one axis of a model's grid."""

    model: str
    axis: str
    values: list[Any]


Remedy = Literal["metric", "iterations", "grid"]  # what to change


class NoResult(Diagnostic):
    KIND = "unfinished"
    model: str
    lacking: int
    splits: int
    remedy: Remedy


class LostPoints(Diagnostic):
    KIND = "unfinished"
    model: str
    lost: int
    points: int
    change: GridChange | None
    remedy: Remedy


class UnfinishedRefits(Diagnostic):
    KIND = "unfinished"
    model: str
    refits: int


class TooUnevenForAccuracy(Diagnostic):
    KIND = "unbalanced"
    largest_share: float
    smallest_share: float


class NoBetterThanBlind(Diagnostic):
    KIND = "weak"
    models: list[str]


class NearPerfect(Diagnostic):
    KIND = "near_perfect"


class Indefinite(Diagnostic):
    KIND = "indefinite"
    splits: dict[str, tuple[int, int]]  # by model: on how many, and of how many
    changes: list[GridChange]


class GridEdge(Diagnostic):
    KIND = "grid_edge"
    side: Literal["smallest", "largest"]
    change: GridChange


class UnjudgedClaim(Diagnostic):
    KIND = "unjudged_claim"
    claim: str
