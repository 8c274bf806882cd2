"""The task that the user's choice of metric and models implies."""

from pipeline.config.settings import Settings
from pipeline.config.types import Task
from pipeline.errors import StudyError
from pipeline.metrics.checks import get_metric_task
from pipeline.search.building import get_model_task


def get_implied_task(settings: Settings) -> Task | None:
    """Return `task` if it is set, or else the task of the user-specified metric and models.

    The result is None if all of them support both tasks. Contradictory ones are a `StudyError`.
    """
    if settings.task:
        return settings.task

    metric = "the metric" if settings.search.scorer else f"search.metric={settings.search.metric}"
    tasks = {metric: get_metric_task(settings.search)}
    for name in _get_specified_models(settings):
        tasks[f"the model {name}"] = get_model_task(name, settings.models[name])

    sources = {task: source for source, task in reversed(tasks.items()) if task}
    if len(sources) > 1:
        raise StudyError(
            f"{sources[Task.CLASSIFICATION]} is for classification, but "
            f"{sources[Task.REGRESSION]} is for regression; change one of them"
        )
    return next(iter(sources), None)


def _get_specified_models(settings: Settings) -> list[str]:
    """Return the models that the user named. The default list has models for both tasks."""
    defaults = set(settings.default_models)
    if not defaults <= set(settings.models):
        return list(settings.models)
    return [name for name in settings.models if name not in defaults or name == settings.baseline]
