"""Studies of the same rows, on the test rows that they share."""

from pathlib import Path

import numpy as np
import pandas as pd

from pipeline.analysis.subgroups import comparable
from pipeline.analysis.tested import as_arrays
from pipeline.comparing.sheet import Layout, Sheet
from pipeline.comparing.split_checks import check_same_question
from pipeline.config.settings import Settings
from pipeline.data.target import typed_labels
from pipeline.errors import StudyError, listing, suggestion, without_secrets
from pipeline.facts.compared import Compared, Source
from pipeline.files import flattened
from pipeline.loading import load_study
from pipeline.metrics.checks import check_metric
from pipeline.metrics.choosing import typed_metric
from pipeline.metrics.predictions import Predictions
from pipeline.runs.folder import StudyRun

WITHOUT_EFFECT = ("name", "output_dir", "tracking", "n_jobs", "memory_gb", "cluster", "reuse")


def sheet_of_folders(folders: dict[str, Path], settings: Settings) -> Sheet:
    if len(folders) < 2:
        raise StudyError("name two run folders; a study's own report compares its models")
    if settings.by or settings.data.group or settings.data.time or settings.data.target:
        raise StudyError("run folders bring their own rows; leave out by and the data settings")
    runs = {name: load_study(folder) for name, folder in folders.items()}
    (name, first), *others = runs.items()
    for other_name, other in others:
        if differences := _how_data_differ(first, other):
            raise StudyError(f"{name} and {other_name} cannot be paired: {'; '.join(differences)}")
    check_same_question(runs)

    models = _models(runs, settings.compare.models)
    if len(models) < 2:
        raise StudyError(f"models: only {listing(models)} has it, and compare needs two")
    lines = [
        run.select("predictions", protocol=run.main_protocol, model=m) for run, m in models.values()
    ]
    truth, _ = as_arrays(lines[0], first.classes)
    options = settings.search.model_copy()
    options.metric = options.metric or first.metric.as_typed
    typed = typed_metric(options, truth, typed_labels(first.classes))
    assert typed is not None
    metric = typed[0]
    check_metric(metric, truth, len(first.classes), {})

    lines = _shared(lines, metric.needs == "ranking")
    _check_same_truths(lines, list(models))
    said = [
        _predictions(own, run, first.classes)
        for own, (run, _) in zip(lines, models.values(), strict=True)
    ]
    compared = Compared(
        name=first.info.data.name,
        rows_are="runs",
        sources=[
            Source(model=name, file=run.folder.name, columns=[run.label(model)], holds=[])
            for name, (run, model) in models.items()
        ],
        target=first.info.data.target,
        classes=first.info.data.classes,
        differences=_differences(list(runs.values())),
    )
    sheet = Sheet(
        compared,
        metric,
        as_arrays(lines[0], first.classes)[0],
        _stacked(said),
        _layout(lines, runs),
    )
    if metric.needs == "probabilities" and not _add_up(sheet.predictions):
        raise StudyError(f"{metric.label} needs probabilities, which one of the models lacks")
    is_picked = [
        not settings.compare.models and run.metric.name == metric.name for run, _ in models.values()
    ]
    sheet.luck = np.array([_luck(run) for run, _ in models.values()]) * is_picked
    return sheet


def _add_up(said: Predictions) -> bool:
    return said.scores is not None and np.allclose(said.scores.sum(axis=-1), 1)


def _how_data_differ(one: StudyRun, other: StudyRun) -> list[str]:
    """Other columns of the same rows are a fair thing to compare."""
    a = one.info.data
    b = other.info.data
    found = []
    if a.rows != b.rows:
        found.append(f"they have {a.rows:,} and {b.rows:,} rows")
    if a.target != b.target:
        found.append(f"they predict {a.target!r} and {b.target!r}")
    if sorted(a.classes) != sorted(b.classes):
        sizes = [
            listing(f"{label} ({count:,})" for label, count in each.classes) for each in (a, b)
        ]
        found.append(f"their classes are {sizes[0] or 'none'} and {sizes[1] or 'none'}")
    if not found and (a.columns, a.classes) == (b.columns, b.classes) and a.hash != b.hash:
        found.append("their tables have the same shape, but other values or another order of rows")
    return found


def _models(runs: dict[str, StudyRun], wanted: list[str]) -> dict[str, tuple[StudyRun, str]]:
    """Each study's winner, or its models that are `wanted`."""
    if not wanted:
        return {name: (run, run.winner) for name, run in runs.items()}
    known = {model for run in runs.values() for model in run.summary.model}
    if unknown := [model for model in wanted if model not in known]:
        raise StudyError(f"models: no run has {unknown[0]!r}; {suggestion(unknown[0], known)}")
    return {
        name if len(wanted) == 1 else f"{name}/{model}": (run, model)
        for name, run in runs.items()
        for model in wanted
        if model in set(run.summary.model)
    }


def _shared(lines: list[pd.DataFrame], is_ranked: bool) -> list[pd.DataFrame]:
    """Each model's lines for the same rows. If the splits differ, each row's first line."""
    repeats = set.intersection(*(set(own.repeat) for own in lines))
    common = [own[own.repeat.isin(repeats)].reset_index(drop=True) for own in lines]
    if repeats and all(
        own[["repeat", "row"]].equals(common[0][["repeat", "row"]]) for own in common
    ):
        return common

    firsts = [(comparable(own) if is_ranked else own).drop_duplicates("row") for own in lines]
    rows = pd.Index(sorted(set.intersection(*(set(own.row) for own in firsts))))
    if len(rows) < 2:
        raise StudyError("these studies share no test rows; run them with the same split settings")
    return [own.set_index("row", drop=False).loc[rows].reset_index(drop=True) for own in firsts]


def _check_same_truths(lines: list[pd.DataFrame], names: list[str]) -> None:
    for own, name in zip(lines, names, strict=True):
        differs = own.truth != lines[0].truth
        if differs.any():
            raise StudyError(
                f"{names[0]} and {name} cannot be paired: the truths differ on {differs.sum():,} "
                f"test rows, such as row {own.row[differs].iloc[0]}"
            )


def _predictions(lines: pd.DataFrame, run: StudyRun, classes: list[str]) -> Predictions:
    """With the classes in this order."""
    _, said = as_arrays(lines, run.classes)
    if said.scores is None or said.decisions is None:
        return said
    order = pd.Index(run.classes).get_indexer(classes)
    return Predictions(
        order.argsort()[said.predicted], said.scores[..., order], said.decisions[..., order]
    )


def _stacked(said: list[Predictions]) -> Predictions:
    parts = zip(*(vars(each).values() for each in said), strict=True)
    predicted, *others = (None if part[0] is None else np.concatenate(part) for part in parts)
    assert predicted is not None
    return Predictions(predicted, *others)


def _layout(lines: list[pd.DataFrame], runs: dict[str, StudyRun]) -> Layout:
    """Rows are linked as the strictest study links them."""
    rules = [run.info.protocols[run.main_protocol] for run in runs.values()]
    return Layout(
        lines[0].row.to_numpy(),
        folds=lines[0].repeat.to_numpy(),
        links=[min((own.family for own in lines), key=pd.Series.nunique).to_numpy()],
        overlap=max(rule.overlap for rule in rules),
        rotates=all(rule.rotates for rule in rules),
    )


def _luck(run: StudyRun) -> float:
    score = run.select("summary", protocol=run.main_protocol, model=run.winner).test_score.item()
    expected = run.info.headline and run.info.headline.test_score
    return score - expected if expected and run.info.winner.by == "test" else 0.0


def _differences(runs: list[StudyRun]) -> list[tuple[str, list[str]]]:
    settings = []
    for run in runs:
        config = {key: value for key, value in run.config.items() if key not in WITHOUT_EFFECT}
        shared = {
            name: model
            for name, model in config.get("models", {}).items()
            if all(name in other.info.models for other in runs)
        }
        config |= {"models": shared, "version": run.info.versions, "commit": run.info.commit}
        settings.append({"models": list(run.info.models)} | flattened(config, depth=4))

    keys = dict.fromkeys(key for own in settings for key in own)
    texts = {key: [without_secrets(str(own.get(key, "unset"))) for own in settings] for key in keys}
    return [(key, values) for key, values in texts.items() if len(set(values)) > 1]
