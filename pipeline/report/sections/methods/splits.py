"""How the rows were split, and how parameters were chosen within a split."""

import math
from collections.abc import Iterator

from pipeline.facts.findings import KnownGroups
from pipeline.metrics import Metric
from pipeline.metrics.own import GIVEN
from pipeline.report.content import counted, in_words
from pipeline.report.sections.methods.models import recipes_of
from pipeline.report.sections.methods.sentences import Studies, for_each_set
from pipeline.runs.folder import Run, StudyRun


def splits(run: Run, studies: Studies) -> Iterator[str]:
    yield from for_each_set(studies, _test_rows)
    if len(run.info.models) > 1:
        yield "All models had the same training and test rows."
    entries = (entry for study in studies.values() for entry in study.info.protocols.values())
    yield from dict.fromkeys(entry.caption for entry in entries)
    for clauses in (_groups, _conclusions, _tuning, _draws):
        yield from for_each_set(studies, clauses)


def _test_rows(study: StudyRun) -> Iterator[str]:
    protocol = study.info.protocols[study.main_protocol]
    count = study.info.repeats
    share = f"{protocol.test_share:.0%} of the rows"
    each = "each of which" if count > 1 else "which"
    if protocol.design == "given":
        yield f"we tested on a separate file, which held {share}"
    elif protocol.design == "forward":
        order = study.info.data.time or "time"
        yield (
            f"we ordered the rows by {order} and tested on the last {counted(count, 'window')}, "
            f"{each} held {share} and came after all of its training rows"
        )
    else:
        strata = "class" if study.classes else "quantiles of the target"
        how = f", stratified by {strata}" if protocol.design == "stratified" else ""
        made = f"{counted(count, 'split')} (seed {study.info.seed}){how}"
        yield f"we made {made}, {each} held out {share} for testing"


def _groups(study: StudyRun) -> Iterator[str]:
    if column := study.info.data.group:
        designs = {entry.design for entry in study.info.protocols.values()}
        parts = "fold" if designs == {"given"} else "split and fold"
        yield f"rows that share a value of {column} stayed on one side of every {parts}"
    if any(isinstance(finding, KnownGroups) for finding in study.info.findings):
        yield (
            f"for values of {column} that occur in the table, we selected and saved a second "
            "model, with that column as a feature and without this grouping"
        )


def _conclusions(study: StudyRun) -> Iterator[str]:
    if len(study.protocols) > 1:
        yield f"conclusions rest on the {study.main_protocol} protocol"


def _grid_sizes(study: StudyRun) -> dict[str, int]:
    models = recipes_of(study).items()
    return {name: math.prod(map(len, model.grid.values())) for name, model in models}


def _drawn(study: StudyRun) -> list[str]:
    """The models whose grids were too large for a random search to try them whole."""
    if study.info.method != "random":
        return []
    sizes = _grid_sizes(study)
    return [name for name in sizes if sizes[name] > study.info.budget]


def _tuning(study: StudyRun) -> Iterator[str]:
    protocol = study.info.protocols[study.main_protocol]
    metric = _metric(study.metric)
    validation = f"{protocol.folds}-fold cross-validation on the training rows"
    if protocol.has_shared_folds:
        validation += " (the folds were the other test sets of a round of splits)"
    if protocol.design == "forward" or (protocol.design == "given" and study.info.data.time):
        most = protocol.most_folds
        validation = (
            f"forward validation (up to {most} windows in the later half of the training rows, "
            "each predicted from the rows before it)"
        )

    if any(size > 1 for size in _grid_sizes(study).values()):
        search = "a random search" if _drawn(study) else "a full grid search"
        step = f"{search} with {validation} chose the parameters by {metric}"
    else:
        step = f"{validation} measured {metric}"

    within = "within each split, " if study.info.repeats > 1 else ""
    model = "each model" if len(study.info.models) > 1 else "the model"
    yield (
        f"{within}{step}; {model} was then fitted on the training rows and scored once on the "
        "test rows"
    )


def _metric(metric: Metric) -> str:
    if not metric.is_own:
        return metric.label
    is_nameless = metric.name.removeprefix("neg_") == f"{GIVEN}score"  # such as a lambda
    return "a custom scorer" if is_nameless else f"a custom scorer ({metric.label})"


def _draws(study: StudyRun) -> Iterator[str]:
    drawn = _drawn(study)
    if not drawn:
        return

    labels = in_words(list(map(study.label, drawn)))
    budget = study.info.budget
    yield (
        f"the search drew about {counted(budget, 'point')} for {labels}: "
        f"{_describe_sampling(study, drawn)}, while C or a number of boosting rounds kept all of "
        "its values"
    )
    if any(size > 1 for name, size in _grid_sizes(study).items() if name not in drawn):
        yield "smaller grids were searched fully"


def _describe_sampling(study: StudyRun, model_names: list[str]) -> str:
    """Say which parameters of these models were sampled continuously."""
    recipes = recipes_of(study)
    declared = [recipes[name].log_uniform for name in model_names]
    parameters = sorted({name for names in declared for name in names or []} - {"C"})
    if None in declared:
        subject = "positive real parameters"
    elif parameters:
        subject = f"{in_words(parameters)}, where given as a range,"
    else:
        return "parameters from their listed values"
    return f"{subject} log-uniformly between the ends, and others from their listed values"
