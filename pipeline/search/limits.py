"""What is settled before the search: which models can run on this data, and on how many workers."""

from pipeline.config.settings import Settings
from pipeline.data.dataset import Dataset
from pipeline.data.features import encoded_width
from pipeline.errors import StudyError
from pipeline.facts.notes import Note, TargetOutOfRange
from pipeline.metrics import Metric
from pipeline.metrics.checks import check_metric
from pipeline.protocols import Protocol
from pipeline.search.building import OtherTask, build_model
from pipeline.search.models import Model
from pipeline.work.memory import MAX_KERNEL_ROWS, fit_workers

MATRIX_COPIES = 5  # of the features: each encoding, and an estimator's own
# Confidence intervals need up to the eighth power of an error, which must fit into float64.
MIN_TARGET_SPAN = 1e-30
MAX_TARGET_SPAN = 1e30


def usable_models(
    settings: Settings, data: Dataset, metric: Metric
) -> tuple[list[Model], list[Note]]:
    """The models to search, and why any other was left out."""
    _check_target_span(data)
    models = []
    notes: list[Note] = []
    for name, described in settings.models.items():
        try:
            model = build_model(name, described, data, settings.split.seed, settings.search)
        except OtherTask:
            if _may_be_left_out(name, settings):
                continue
            raise

        lowest = data.y.min()
        needs_positive = described.target_range == "positive"
        if described.target_range and (lowest <= 0 if needs_positive else lowest < 0):
            note = TargetOutOfRange(
                model=name, target=data.target, needs_positive=needs_positive, lowest=lowest
            )
            notes.append(note)
        else:
            models.append(model)
    if not models:
        needs = "of 0 or more" if data.y.min() < 0 else "above 0"
        raise StudyError(
            f"no model can run: each one's family needs a target {needs}, and {data.target!r} "
            f"goes down to {data.y.min():g}"
        )
    estimators = {model.name: model.estimator for model in models}
    check_metric(metric, data.y, data.n_classes, estimators)
    return models, notes


def _check_target_span(data: Dataset) -> None:
    span = float(data.y.max()) - float(data.y.min())
    if span and not MIN_TARGET_SPAN <= span <= MAX_TARGET_SPAN:
        raise StudyError(
            f"the target {data.target!r} runs from {data.y.min():g} to {data.y.max():g}, and its "
            f"errors can only be analysed for a span of {MIN_TARGET_SPAN:g} to "
            f"{MAX_TARGET_SPAN:g}; give it in another unit, or as its logarithm"
        )


def with_those_derivable(
    settings: Settings, models: list[Model], protocols: list[Protocol]
) -> list[Model]:
    """A default list loses its blend if there is nothing to blend, and so on."""
    is_in_time = all(protocol.keeps_time for protocol in protocols)
    members = sum(model.can_be_blended for model in models)
    kept = []
    for model in models:
        if model.is_derived and all(each.is_derived for each in models):
            raise StudyError(f"{model.name} needs another model beside it")
        if model.is_yardstick and not is_in_time:
            needs = "the protocol time; set data.time to the column that orders the rows"
        elif model.is_derived and not model.is_yardstick and members < 2:
            needs = "two or more models that use the table's columns"
        else:
            kept.append(model)
            continue
        if not _may_be_left_out(model.name, settings) or model.name == settings.baseline:
            raise StudyError(f"{model.name} needs {needs}")
    return kept


def _may_be_left_out(name: str, settings: Settings) -> bool:
    """A default list has models for both tasks. One that the user adds or picks is meant to run."""
    defaults = set(settings.default_models)
    return name in defaults and defaults <= set(settings.models)


def worker_count(settings: Settings, data: Dataset, models: list[Model], rows: int) -> int:
    """Fit the workers to the memory that training on `rows` rows takes, or refuse the study."""
    width = encoded_width(data.columns, data.features, "scaled")
    task_bytes = 8.0 * MATRIX_COPIES * len(data.y) * width
    task_bytes += 8.0 * 2 * rows * len(data.y) if data.grams else 0
    task_bytes += max(
        m.path_scorer.memory(m.estimator, data, m.rows_of(len(data.y))) for m in models
    )
    ways_out = f"take a seeded sample with data.sample={min(10_000, len(data.y) // 2)}"
    if any(model.has_kernel for model in models):
        plain = "logistic,svm_linear,nb_gaussian" if data.classes else "least_squares,network"
        ways_out += f", or choose models that need no Gram matrix, such as models=[{plain}]"
        if any(m.has_kernel and m.rows_of(data.distinct_rows) > MAX_KERNEL_ROWS for m in models):
            raise StudyError(
                f"{data.distinct_rows:,} rows are over the limit of {MAX_KERNEL_ROWS:,} for kernel "
                f"models; {ways_out}"
            )
    if settings.cluster not in (None, "local"):
        return 1  # other machines hold the Gram matrices
    return fit_workers(settings.n_jobs, task_bytes, settings.memory_gb, ways_out)
