"""manifest.json: all that a run records beside its tables."""

from typing import Any, Literal

from pydantic import BaseModel

from pipeline.config.claims import Claim
from pipeline.config.settings import Article
from pipeline.config.types import Design, FeatureStyle, Requirement, Task
from pipeline.data.dataset import DataSummary
from pipeline.facts.compared import Compared
from pipeline.facts.findings import AnyFinding

FORMAT_VERSION = 5


class ProtocolEntry(BaseModel):
    """What the analysis and the report need of a protocol, so that they do without its code."""

    caption: str  # its own; empty where it stands for each data set's main protocol
    optimistic: bool
    rotates: bool
    overlap: float
    test_share: float
    folds: int
    has_shared_folds: bool = False  # whether they are its other test sets
    useful_repeats: int = 30
    design: Design
    most_folds: int  # a split has fewer where windows with one class were merged
    # Where a difference takes its variance from: the rows, the splits, or whichever is wider.
    pair_interval: Literal["rows", "splits", "wider"]


class Encoding(BaseModel):
    """How categories and dates became numbers."""

    most_values: int  # that get a column each
    most_values_for_trees: int
    has_mean_target: bool  # whether a column with more values also gave their mean targets
    has_calendar: bool = False  # whether a date also gave its weekday, month and hour


class Recipe(BaseModel):
    """What a model was made of."""

    estimator: str = ""  # its class's import path
    features: FeatureStyle
    grid: dict[str, list[Any]]
    fixed: dict[str, Any]  # the parameters that its config sets
    given: str | None  # how it prints, if it came as an object
    max_rows: int | None
    kernels: list[str]  # the shipped ones that it holds
    is_pipeline: bool
    # The ranges that a random search samples. None: every list of positive real numbers.
    log_uniform: list[str] | None = None


class ModelEntry(BaseModel):
    label: str
    axes: list[str] = []  # its hyperparameters, by their column names in the tables
    has_kernel: bool = False
    breakdown: str | None = None
    is_blind: bool = False
    is_simple: bool = False
    is_blend: bool = False
    is_yardstick: bool = False  # it knows earlier test rows' targets, so it is never advised
    is_lone_blend: bool = False  # a blend that came down to one model, and so only repeats it
    our_axes: list[str] = []  # those that the default for a user's table chose
    refused: dict[str, list[float]] = {}  # of the values just past each axis's ends
    drop: list[str] = []
    original: str | None = None  # the same model, with more of the columns
    problem: str | None = None  # the first reason why a grid point did not converge
    recipe: Recipe | None = None  # also in an older folder that has lost its config

    @property
    def is_rival(self) -> bool:
        """Whether it can be advised, or rule another model out."""
        return not (self.is_yardstick or self.is_lone_blend)


class TableEntry(BaseModel):
    rows: int | None  # None where format 1 did not say
    text_columns: list[str]


class SavedModel(BaseModel):
    types: list[str] = []  # what loading it imports
    problem: str | None = None  # why it could not be saved


class FinalModel(SavedModel):
    """The winner, as fitted on all rows."""

    point: dict[str, str] = {}
    rows: int = 0
    converged: bool = True
    threshold: float | None = (
        None  # the probability from which it flags a row, if that is not its own
    )


class Winner(BaseModel):
    protocol: str
    model: str
    # The mean test scores, the CV scores less their flattery, or the CV scores as they are.
    by: Literal["test", "fair_cv", "cv"] = "cv"


class Headline(BaseModel):
    """The score to expect of the winner, without the luck that made it win."""

    protocol: str
    model: str
    test_score: float | None
    ci_low: float | None
    ci_high: float | None


class MoreRepeats(BaseModel):
    """What would sharpen the comparisons."""

    repeats: int
    width: float  # of the intervals then, as a share of their width now


class SuiteMember(BaseModel):
    name: str
    folder: str
    rows: int
    credit: str | None
    is_shipped: bool
    protocol: str | None = None  # its main one


class Provenance(BaseModel):
    """How a study or a suite was run."""

    format_version: int = FORMAT_VERSION
    name: str
    task: Task
    command: str
    started: str
    seed: int
    metric: str
    method: str
    budget: int  # of a random search
    encoding: Encoding
    article: Article | None
    show_times: bool
    own_packages: list[str]
    versions: dict[str, str]
    commit: str | None
    machine: dict[str, Any]


class Gate(BaseModel):
    """Whether the evidence shows what `require` asks for."""

    requirement: Requirement
    is_met: bool
    baseline: str | None = None
    model: str | None = None  # that was held against the baseline
    lowest_lead: float | None = None  # the lower end of its interval
    p_value: float | None = None  # in its place, over data sets
    open_claims: list[str] = []  # those that are not shown to hold


class Manifest(Provenance):
    title: str
    protocols: dict[str, ProtocolEntry]
    models: dict[str, ModelEntry]
    claims: dict[str, Claim]  # those that applied
    gate: Gate | None = None
    tables: dict[str, TableEntry] = {}  # filled in as they are saved


class JudgedManifest(Manifest):
    """Of a run that names a winner."""

    rows: int
    repeats: int
    margin: float
    winner: Winner
    headline: Headline | None = None  # filled in by the comparison
    baseline: str | None = None


class ComparisonManifest(JudgedManifest):
    compared: Compared


class StudyManifest(JudgedManifest):
    features: list[str]
    data_hash: str
    data: DataSummary
    more_repeats: MoreRepeats | None = None
    probes: list[str]  # a shipped one's name, or the user's `module.Class`
    findings: list[AnyFinding] = []  # filled in by the comparison too
    saved_models: dict[str, dict[str, SavedModel]]  # by protocol and model
    final: FinalModel | None = None  # from format 3
    # The winner's decision threshold on each split, if it has one.
    test_thresholds: list[float] = []
    timings: dict[str, float]
    model_timings: list[dict[str, Any]] = []  # the table `timings`, which differs on every run


class SuiteManifest(Manifest):
    sets: list[SuiteMember]
    failed: list[tuple[str, str]]  # each data set and why
    main_protocol: str
