"""From models' grids to the distinct jobs behind them."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pipeline.config.settings import SearchSettings
from pipeline.metrics import Metric
from pipeline.search.candidate import Candidate
from pipeline.search.models import Model, Point, identity
from pipeline.search.scoring import PathJob
from pipeline.svm.nested import kernels_in
from pipeline.work.fingerprint import Fingerprints

MOST_KEPT_POINTS = 64  # of a grid whose predictions are kept; for a larger one, few would be used


class Place(NamedTuple):
    """Where a value is found: in which job's result, and where within it."""

    job: str
    position: int


@dataclass
class Plan:
    """Jobs are named by their fingerprints, so two models with a path in common share it."""

    points: dict[str, list[Point]] = field(default_factory=dict)  # by model
    places: dict[str, list[Place]] = field(default_factory=dict)  # by model, for each point
    paths: dict[str, PathJob] = field(default_factory=dict)
    kernel_groups: dict[str, list[Candidate]] = field(default_factory=dict)
    kernel_places: dict[str, Place] = field(default_factory=dict)  # by path


def make_plan(
    models: list[Model],
    settings: SearchSettings,
    metric: Metric,
    seed: list[int],
    names: Fingerprints,
    keep: bool = False,
) -> Plan:
    plan = Plan()
    for model in models:
        plan.points[model.name] = model.points(settings, seed)
        is_small = len(plan.points[model.name]) <= MOST_KEPT_POINTS
        _add_paths(plan, model, metric, names, keep and is_small)
    _add_kernel_groups(plan, names)
    return plan


def _add_paths(plan: Plan, model: Model, metric: Metric, names: Fingerprints, keep: bool) -> None:
    axis = model.path_scorer.axis
    values = model.path_values
    jobs: dict[tuple[str | int, ...], str] = {}  # by the point's other values
    plan.places[model.name] = []
    for point in plan.points[model.name]:
        rest = {name: value for name, value in point.items() if name != axis}
        path = identity(rest)
        if path not in jobs:
            job = PathJob(model.path_scorer, model.candidate(rest), values, metric, keep)
            jobs[path] = names.of(job)
            plan.paths[jobs[path]] = job
        position = values.index(point[axis]) if axis and axis in point else 0
        plan.places[model.name].append(Place(jobs[path], position))


def _add_kernel_groups(plan: Plan, names: Fingerprints) -> None:
    """Kernels at one σ are tested together, as a mixture's answer often follows from its parts'."""
    together: dict[Any, list[str]] = defaultdict(list)
    for key, job in plan.paths.items():
        kernels = kernels_in(job.candidate.estimator)
        if not all(kernel.semidefinite for kernel in kernels):
            rows = job.candidate.encoding, job.candidate.max_rows
            together[rows, getattr(kernels[0], "sigma", None)].append(key)
    for members in together.values():
        candidates = [plan.paths[key].candidate for key in members]
        group = names.of(candidates)
        plan.kernel_groups[group] = candidates
        plan.kernel_places |= {key: Place(group, k) for k, key in enumerate(members)}
