"""Findings, for the answer, the things to check and findings.csv."""

import pandas as pd

from pipeline.errors import listing
from pipeline.facts import findings as found
from pipeline.report.content import in_words, number, with_minus_signs
from pipeline.report.wording.notes import word_reason
from pipeline.runs.folder import StudyRun
from pipeline.shell import command_line

ORDER_EFFECTS = {
    "time": "so models train on the past and are tested on what follows",
    "folds": "so the folds train on the past",
    "blocks": "so stretches of rows stay on one side of every split",
}


def findings_table(run: StudyRun) -> pd.DataFrame:
    rows = [
        (finding.kind, ", ".join(finding.columns) or None, word_finding(finding, run))
        for finding in run.info.findings
    ]
    return pd.DataFrame(rows, columns=["kind", "column", "message"])


def word_finding(finding: found.Finding, run: StudyRun, in_suite: bool = False) -> str:
    """A suite refuses `data` overrides, so `in_suite` the advice names the data set's entry."""
    if isinstance(finding, found.Diagnostic):
        return _diagnostic(finding, run, in_suite)
    return _on_trials(finding, run) or word_data_finding(finding, in_suite)


def word_data_finding(finding: found.Finding, in_suite: bool = False) -> str:
    """One that is known before the search."""
    names = listing(map(repr, finding.columns), 4)
    keep = _data_setting("keep", ",".join(finding.columns), in_suite)
    match finding:
        case found.WordedFinding():
            return finding.text
        case found.MissingCode():
            code = f"{finding.code:.15g}"
            return (
                f"{code} fills {finding.cells:,} cells of {names}, far from the other values. If "
                f"it stands for no value, set {_data_setting('missing', code, in_suite)}."
            )
        case found.Giveaway():
            return (
                f"{names} is left out, as {word_reason(finding.reason)}. If you do know it when "
                f"you predict, {keep} keeps it."
            )
        case found.MadeRows():
            labels = in_words([f"“{label}”" for label in finding.labels])
            return (
                f"{finding.rows:,} rows of {labels} are left out: each lies on a line between two "
                "others, so it was made from them, and would give their answers away."
            )
        case found.GroupFound():
            parts = "fold" if finding.in_folds_only else "split"
            return (
                f"Rows that share a value of {names} stay on one side of every {parts}; {keep} "
                "would make it an ordinary feature."
            )
        case found.GroupsInTestSet():
            return (
                f"{finding.shared_rows:,} of the {finding.test_rows:,} given test rows share their "
                "group with a training row, so their score is not for new groups."
            )
        case found.Ordered():
            where = f"along {names}" if names else "in the file"
            return f"Rows resemble their neighbours {where}, {_effect_of_order(finding)}."
    raise TypeError(f"there are no words for {finding!r}")


def _data_setting(key: str, values: str, in_suite: bool) -> str:
    return f"{key}:[{values}] in the data set’s entry" if in_suite else f"data.{key}=[{values}]"


def _effect_of_order(finding: found.Ordered) -> str:
    if finding.handled_by:
        return ORDER_EFFECTS[finding.handled_by]
    safe = "time" if finding.columns else "blocked"
    return (
        f"which inflates these scores; set split.protocols=[{safe}], with fewer split.folds if "
        "classes are small"
    )


def _on_trials(finding: found.Finding, run: StudyRun) -> str | None:
    match finding:
        case found.Naive():
            result = _trial(finding.trial, run)
            return f"With nothing left out, {result}; do not expect that of new rows."
        case found.OtherRows():
            return _other_rows(finding, run)
        case found.KnownGroups():
            return _format_known_groups(finding, run)
        case found.NamedLikeId():
            names = in_words(list(map(repr, finding.columns)))
            keep = command_line(f"data.keep=[{','.join(finding.columns)}]")
            return (
                f"Only the name says that {names} is an id, and it is left out. With {keep}, "
                f"{_trial(finding.trial, run)}."
            )
        case found.NearGiveaway():
            return _near_giveaway(finding, run)
        case found.WeakSubgroup():
            return _weak_subgroup(finding, run)
        case found.ExcessErrors():
            return _format_excess_errors(finding, run)
        case found.TwinsInTestSet():
            return (
                f"{finding.twins:,} of the {finding.test_rows:,} test rows repeat a training row. "
                f"On those, {run.label(run.winner)} has {run.metric.label} "
                f"{_score(finding.with_twin, run)}, and on the rest "
                f"{_score(finding.without_twin, run)}."
            )
    return None


def _format_excess_errors(finding: found.ExcessErrors, run: StudyRun) -> str:
    (column,) = finding.columns
    where = f"{run.label(run.winner)} is poor where {column!r} is {finding.value}"
    rows = f"of those {finding.row_count:,} rows"
    if finding.error_type == "outside_interval":
        return (
            f"{where}: its {1 - finding.expected / finding.row_count:.0%} prediction interval "
            f"covers {1 - finding.observed / finding.row_count:.0%} {rows}."
        )

    outcomes = {
        "misclassified": "are misclassified",
        "false_negative": f"are “{run.classes[1]}” but not predicted so",
        "false_positive": f"are wrongly predicted “{run.classes[1]}”",
    }
    return (
        f"{where}: {finding.observed:,.0f} {rows} {outcomes[finding.error_type]}, where its own "
        f"probabilities predict {finding.expected:,.0f}."
    )


def _weak_subgroup(finding: found.WeakSubgroup, run: StudyRun) -> str:
    (column,) = finding.columns
    where = f"{run.label(run.winner)} is poor where {column!r} is {finding.value}"
    right = f"{round(finding.rows * (1 - finding.inside)):,} of"
    elsewhere = f"against {100 * (1 - finding.outside):.0f} of 100 elsewhere"
    if finding.loss == "missed":
        positive = run.classes[1]
        return f"{where}: it catches {right} the {finding.rows:,} “{positive}” there, {elsewhere}."
    if finding.loss == "wrong":
        return f"{where}: it gets {right} those {finding.rows:,} rows right, {elsewhere}."
    return (
        f"{where}: on those {finding.rows:,} rows it is off by {number(finding.inside)} on "
        f"average, against {number(finding.outside)} elsewhere."
    )


def _format_known_groups(finding: found.KnownGroups, run: StudyRun) -> str:
    (column,) = finding.columns
    overrides = command_line(f"data.keep=[{column}]", f"split.protocols=[{finding.protocol}]")
    return (
        f"For a {column!r} that is in the table, the saved model uses "
        f"{run.label(finding.trial.model)} with that column, and scores {run.metric.label} "
        f"{_score(finding.trial.test_score, run)} ({overrides} studies such rows)."
    )


def _other_rows(finding: found.OtherRows, run: StudyRun) -> str:
    unit = finding.unit
    if finding.rows == "new_units":
        question = f"For a {unit!r} that it has not seen"
        overrides = [f"data.group={unit}", "split.protocols=[grouped]"]
    elif finding.rows == "later":
        question = f"For later rows of a known {unit!r}"
        overrides = [f"data.time={finding.time}", "split.protocols=[time]"]
    else:
        question = "For any row, split at random"
        overrides = [*([f"data.keep=[{unit}]"] if unit else []), "split.protocols=[random]"]
    return f"{question} ({command_line(*overrides)}), {_trial(finding.trial, run)} instead."


def _near_giveaway(finding: found.NearGiveaway, run: StudyRun) -> str:
    names = in_words(list(map(repr, finding.columns)))
    ending, subject = ("s", "it is") if len(finding.columns) == 1 else ("", "they are")
    if finding.is_exact:
        text = f"{names} determine{ending} the target exactly, and no other feature is left"
    elif finding.is_alone:
        text = f"{names} nearly give{ending} the answer away"
    else:
        text = f"{names} hold{ending} much of the lead over guessing"
    if finding.without is None or run.info.headline is None:
        return f"{text}; check that {subject} known before the target is."

    expected = f"{run.metric.label} {_score(run.info.headline.test_score, run)}"
    return (
        f"{text}. Expect {expected} if {subject} known when you predict; else "
        f"{_trial(finding.without, run)}."
    )


def _trial(trial: found.Trial, run: StudyRun) -> str:
    winner = run.label(trial.model)
    if not trial.has_result:
        return f"{winner} would have no result"
    if trial.test_score is None:
        return f"{winner} would have no test score"
    return f"{winner} would show {run.metric.label} {_score(trial.test_score, run)}"


def _score(value: float | None, run: StudyRun) -> str:
    return "undefined" if value is None else with_minus_signs(number(run.metric.shown(value)))


def _diagnostic(finding: found.Diagnostic, run: StudyRun, in_suite: bool) -> str:
    match finding:
        case found.NoResult() | found.LostPoints() | found.UnfinishedRefits():
            return _unfinished(finding, run)
        case found.TooUnevenForAccuracy():
            return (
                "The classes are too unbalanced for accuracy: the largest has "
                f"{finding.largest_share:.0%} of the rows and the smallest "
                f"{finding.smallest_share:.1%}. Run again with search.metric=balanced_accuracy."
            )
        case found.NoBetterThanBlind():
            return _no_better_than_blind(finding, run)
        case found.NearPerfect():
            setting = "drop in the data set’s entry" if in_suite else "data.drop"
            return (
                f"{run.label(run.winner)} is nearly perfect. Unless the task is that easy, some "
                f"columns give the answer away together; see what it relies on, and set {setting}."
            )
        case found.Indefinite():
            return _indefinite(finding, run)
        case found.GridEdge():
            change = finding.change
            return (
                f"{run.label(change.model)}: the best {change.axis} is the {finding.side} one "
                f"tried, and the score still rises there. Add {override(change)}"
            )
        case found.UnjudgedClaim():
            return f"This run has no numbers for the claim {finding.claim}, so it is not judged."
    raise TypeError(f"there are no words for {finding!r}")


def override(change: found.GridChange) -> str:
    texts = ("null" if value is None else str(value) for value in change.values)
    return command_line(f"models.{change.model}.grid.{change.axis}=[{','.join(texts)}]")


def _unfinished(
    finding: found.NoResult | found.LostPoints | found.UnfinishedRefits, run: StudyRun
) -> str:
    entry = run.info.models[finding.model]
    if isinstance(finding, found.UnfinishedRefits):
        advice = _remedy("iterations", finding.model, run)
        return f"{entry.label}: {finding.refits} of the refits did not converge. {advice}"

    cause = entry.problem or "the score is undefined"
    advice = _remedy(finding.remedy, finding.model, run)
    if isinstance(finding, found.NoResult):
        return (
            f"{entry.label} has no result on {finding.lacking} of {finding.splits} splits: no grid "
            f"point converged with a score ({cause}). {advice}"
        )
    if finding.change:
        advice = f"{override(finding.change)} leaves them out."
    return (
        f"{entry.label}: {finding.lost:,} of {finding.points:,} grid points did not converge or "
        f"have no score, and could not win ({cause}). {advice}"
    )


def _remedy(remedy: found.Remedy, model: str, run: StudyRun) -> str:
    if remedy == "metric":
        return "Choose a search.metric that every fold can have, or set fewer split.folds."
    if remedy == "grid":
        return "Check its grid and its parameters."
    recipe = run.info.models[model].recipe
    if recipe and recipe.is_pipeline:
        return f"If a step has a max_iter, raise it with 'models.{model}.grid.STEP__max_iter=[N]'."
    return f"If it has a max_iter, raise that with models.{model}.estimator.max_iter=N."


def _no_better_than_blind(finding: found.NoBetterThanBlind, run: StudyRun) -> str:
    if run.info.more_repeats:
        advice = f"split.repeats={run.info.more_repeats.repeats} would tell more."
    elif any(isinstance(each, found.TooUnevenForAccuracy) for each in run.info.findings):
        advice = "With such classes, that says little about them."
    elif run.winner in finding.models:
        advice = "Even the winner is among them: the features may say little about the target."
    else:
        advice = "Do not rely on these; if they matter, check their grids and features."
    blind = "the majority class" if run.classes else "the mean"
    names = listing(map(run.label, finding.models))
    return f"Not clearly better than always predicting {blind}: {names}. {advice}"


def _indefinite(finding: found.Indefinite, run: StudyRun) -> str:
    shares = [
        f"{run.label(model)} on {count} of {splits} splits"
        for model, (count, splits) in finding.splits.items()
    ]
    text = (
        f"The best point's kernel is indefinite for {listing(shares)}, so another solver may score "
        "differently."
    )
    if not finding.changes:
        return text
    return f"{text} To search only where it is not, add {' '.join(map(override, finding.changes))}"
