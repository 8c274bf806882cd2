"""Which claims apply to a study, and whether it will have the numbers that they name."""

from pipeline.config.claims import ENDS, Claim, Likeness, Published, Reading, ShareBest
from pipeline.config.settings import Settings
from pipeline.config.types import cell
from pipeline.errors import StudyError, listing, suggestion
from pipeline.facts.notes import ClaimWithoutModel, Note
from pipeline.files import CONF
from pipeline.metrics import Metric, reported_metrics
from pipeline.runs.tables import SPLIT_AND_MODEL, Schema
from pipeline.search.models import Model


def about_these_models(settings: Settings) -> dict[str, Claim]:
    claims = {name: claim for name, claim in settings.claims.items() if claim}
    return {name: c for name, c in claims.items() if set(c.models) <= set(settings.models)}


def check_claims(
    settings: Settings,
    metric: Metric,
    models: list[Model],
    n_classes: int,
    schemas: dict[str, Schema],
) -> list[Note]:
    """Refuse a claim that cannot be judged, and name those about models that nobody knows."""
    by_name = {model.name: model for model in models}
    notes: list[Note] = []
    known = {*settings.models, *(path.stem for path in CONF.glob("models/*.yaml"))}
    for name, claim in settings.claims.items():
        if claim is None:
            continue
        if unknown := [model for model in claim.models if model not in known]:
            notes.append(ClaimWithoutModel(claim=name, models=unknown))
        elif set(claim.models) <= set(by_name):
            for model in claim.models:
                if problem := _problem(claim, by_name[model], settings, metric, n_classes, schemas):
                    raise StudyError(f"claims.{name}: {problem}")
    return notes


def _problem(
    claim: Claim,
    model: Model,
    settings: Settings,
    metric: Metric,
    n_classes: int,
    schemas: dict[str, Schema],
) -> str | None:
    if settings.suite and isinstance(claim, Published):
        return None  # it belongs to one data set, and is skipped
    if isinstance(claim, ShareBest) and not settings.suite:
        return "share_best counts data sets, so it needs a suite"
    readable = _readable(schemas, is_suite=settings.suite is not None)
    if claim.table not in readable:
        return f"there is no table {claim.table!r} to read; {suggestion(claim.table, readable)}"
    if claim.table == "breakdown" and not model.settings.breakdown:
        return f"{model.name} has no breakdown"
    schema = readable[claim.table]
    columns = schema.spelled_out(model.grid, reported_metrics(n_classes), settings.split.folds)
    numbers = [name for name in columns if name not in schema.text_columns(bool(n_classes))]
    if claim.column not in numbers:
        hint = suggestion(claim.column, numbers)
        return f"{claim.table} has no numbers named {claim.column!r}; {hint}"
    is_negated = metric.is_error and claim.column in ("test_score", "cv_mean")
    bounds = [claim.value, claim.above, claim.below]
    is_one_score = len(claim.models) == 1 and isinstance(claim, Reading | Published)
    if is_negated and is_one_score and any(bound and bound > 0 for bound in bounds):
        return f"{claim.column} holds errors negated, so read a column such as test_rmse"
    if isinstance(claim, Published):
        return None  # its `where` only places it in a table
    known = list(model.grid) if isinstance(claim, Likeness) else columns
    for column, value in claim.where.items():
        if column not in known:
            return f"{model.name} has no {column!r} in {claim.table}; {suggestion(column, known)}"
        tried = model.grid.get(column) if settings.search.method == "grid" else None
        if tried and not isinstance(claim, Likeness) and not _is_among(value, tried):
            return f"{model.name} is not tried at {column} = {value}, only at {listing(tried)}"
    return None


def _readable(schemas: dict[str, Schema], is_suite: bool) -> dict[str, Schema]:
    """The tables that have rows for each model and repeat, or in a suite for each data set."""
    if is_suite:
        return {"suite": schemas["suite"], "results": schemas["suite"]}
    return {name: s for name, s in schemas.items() if set(SPLIT_AND_MODEL) <= set(s.columns)}


def _is_among(value: object, tried: list[object]) -> bool:
    return value in ENDS or value in tried or cell(value) in map(cell, tried)
