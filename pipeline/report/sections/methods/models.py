"""The models, with their grids and their fixed parameters."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from pipeline.config.types import GRAM
from pipeline.report.content import SYMBOLS, in_words, setting
from pipeline.report.sections.methods.sentences import Studies, for_each_set
from pipeline.runs.folder import Run, StudyRun
from pipeline.runs.manifest import Recipe

BOOSTED = "pipeline.fitted.boosted_trees."
FEW_VALUES = 4  # more are given as a range
AXES = SYMBOLS | {
    GRAM: "the kernel matrix",
    "pca": "the principal components kept (a number, or a share of the variance)",
}


def recipes_of(study: StudyRun) -> dict[str, Recipe]:
    return {name: entry.recipe for name, entry in study.info.models.items() if entry.recipe}


def models(run: Run, studies: Studies) -> Iterator[str]:
    labels = list(map(run.label, run.info.models))
    yield f"We {'compared' if len(labels) > 1 else 'evaluated'} {in_words(labels)}."
    yield from for_each_set(studies, partial(_parameters, searched=True))
    yield from for_each_set(studies, partial(_parameters, searched=False))
    yield from for_each_set(studies, _objects)
    yield from for_each_set(studies, _our_estimators)
    yield from for_each_set(studies, _samples)
    yield from for_each_set(studies, _derived)
    yield from for_each_set(studies, _rule)


def _parameters(study: StudyRun, searched: bool) -> Iterator[str]:
    users: dict[str, list[str]] = {}  # of each parameter, with its values
    for name, model in recipes_of(study).items():
        fixed = {axis: [value] for axis, value in model.fixed.items()}
        for axis, values in (fixed | model.grid).items():
            if (len(values) > 1) == searched:
                is_step = axis == "pca" and model.features == "raw"  # of the user's Pipeline
                text = f"{axis if is_step else AXES.get(axis, axis)} {_values(axis, values)}"
                users.setdefault(text, []).append(study.label(name))

    if users:
        parts = "; ".join(f"{text} for {in_words(labels)}" for text, labels in users.items())
        yield f"the grids had {parts}" if searched else f"we fixed {parts}"


def _objects(study: StudyRun) -> Iterator[str]:
    for name, model in recipes_of(study).items():
        if given := model.given:
            yield f"we built {study.label(name)} as {given}"


def _our_estimators(study: StudyRun) -> Iterator[str]:
    """What they do that their parameters do not say."""
    for name, model in recipes_of(study).items():
        label = study.label(name)
        if model.estimator.endswith(".KernelSVR"):
            yield f"for {label}, the target was standardised, and C and ε are on that scale"
        if model.estimator.startswith(BOOSTED) and "learning_rate" not in model.fixed | model.grid:
            yield (
                f"{label} had the learning rate {0.08 if study.classes else 0.14} × (n / 600)^0.25 "
                "for n training rows, within 0.05 and 0.25, and n / 10 bins, within 32 and 254"
            )


def _derived(study: StudyRun) -> Iterator[str]:
    for entry in study.info.models.values():
        if entry.is_blend:
            outputs = "calibrated probabilities" if study.classes else "predictions"
            yield (
                f"{entry.label} averaged the other models’ {outputs}, with weights that minimised "
                "the squared error on the validation folds and were shrunk towards equal ones"
            )
        if entry.is_yardstick:
            yield f"{entry.label} repeated the target of the latest earlier time"


def _rule(study: StudyRun) -> Iterator[str]:
    costs = study.info.data.costs
    source = "labels came from probabilities"
    if study.metric.needs != "probabilities":
        source += " that were calibrated on the validation folds by Platt’s method"
    if costs == "equal_classes":
        yield f"{source}, each divided by its class’s share of the training rows"
    elif costs:
        yield f"{source}, with a missed positive row costing {costs:g} false alarms"


def _samples(study: StudyRun) -> Iterator[str]:
    kind = "stratified" if study.classes else "random"
    for name, model in recipes_of(study).items():
        if rows := model.max_rows:
            yield f"we trained {study.label(name)} on a {kind} sample of at most {rows:,} rows"


def _values(axis: str, values: list[Any]) -> str:
    if axis == GRAM:
        values = [str(path).rpartition("/")[2] for path in values]
    texts = ["none" if value is None else setting(value) for value in values]
    if len(values) == 1:
        return f"{'as' if axis == GRAM else '='} {texts[0]}"

    if len(values) > FEW_VALUES and all(type(v) in (int, float) and v > 0 for v in values):
        span = f"from {texts[0]} to {texts[-1]}"
        spacings = {"factors": np.divide(values[1:], values[:-1]), "steps": np.diff(values)}
        for word, steps in spacings.items():
            if all(math.isclose(step, steps[0]) for step in steps):
                return f"{span} in {word} of {steps[0]:g}"
    return f"in {{{', '.join(texts)}}}"
