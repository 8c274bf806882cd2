"""The lines that name the model, and say what to expect of it.

Their `summary` has the main protocol's models as its index, the best test score first.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pipeline.analysis.comparisons import LARGE_LEAD
from pipeline.analysis.diagnostics import always_beats_blind
from pipeline.report.content import (
    counted,
    format_margin,
    in_words,
    number,
    shown_with_interval,
    with_minus_signs,
)
from pipeline.report.selection import join_model_names
from pipeline.runs.folder import JudgedRun, StudyRun


def recommendation(run: StudyRun, summary: pd.DataFrame) -> str:
    winner = run.label(run.winner)
    data = run.info.data.name
    if all(run.info.models[model].is_blind for model in summary.index):
        return f"On {data}, only {winner} ran, which ignores the features."
    if summary.ci_low.isna().all():
        return f"On {data}, cross-validation picks {winner}, which these test rows cannot judge."
    if not (summary.beats_blind.any() or always_beats_blind(run, run.winner)):
        blind = "the majority class" if run.classes else "the mean"
        return (
            f"On {data}, no model is clearly better than always predicting {blind}; the saved "
            f"model is {winner}."
        )
    return f"On {data}, use {winner}{_members(run)}."


def _members(run: StudyRun) -> str:
    if not (run.info.models[run.winner].is_blend and run.info.final and run.info.final.point):
        return ""
    weights = run.info.final.point.items()
    shares = [f"{run.label(member)} ({float(weight):.0%})" for member, weight in weights]
    return f", a weighted average of {in_words(shares)}"


def headline_row(run: JudgedRun) -> pd.DataFrame:
    assert run.info.headline is not None
    row = pd.DataFrame([dict(run.info.headline)]).fillna(np.nan).infer_objects()
    return shown_with_interval(row, "test_score", "ci", run.metric)


def expectation(run: StudyRun) -> str:
    (headline,) = headline_row(run).itertuples()
    if np.isnan(headline.value):
        return f"The {run.metric.label} is undefined on the test rows."

    basis = f"from {counted(run.info.repeats, f'{run.main_protocol} split')}"
    if not np.isnan(headline.low):
        basis = f"95 % interval {number(headline.low)} to {number(headline.high)}, {basis}"
    own = run.select("summary", protocol=run.main_protocol, model=run.winner).test_score.item()
    if number(run.metric.shown(own)) != number(headline.value):
        is_by_test = run.info.winner.by == "test"
        basis += (
            ", less the luck of being picked" if is_by_test else ", each scored by its own winner"
        )
    expected = f"{run.metric.label} {number(headline.value)}"
    return with_minus_signs(f"Expect {expected} {_which_rows(run)} ({basis}).")


def _which_rows(run: StudyRun) -> str:
    data = run.info.data
    design = run.info.protocols[run.main_protocol].design
    rows = "on later rows" if design == "forward" else "on new rows"
    if data.group and design != "given":
        return f"{rows}, of a {data.group!r} that it has not seen"
    return rows


def win_or_tie(run: StudyRun, summary: pd.DataFrame) -> Iterator[str]:
    others = summary.drop(run.winner)
    alive = others.index[others.could_be_best]
    out = others.index[~others.could_be_best]
    if others.empty:
        yield "No other model has a result to compare it with."
    elif alive.empty:
        yield "It is a clear win: every other model is ruled out as the best."
    elif summary.could_be_best[run.winner]:
        rivals = join_model_names(run, alive)
        yield f"It is a tie: this test cannot tell it from {rivals}. {_why(run, summary)}"
    else:
        yield f"It is no clear win: {run.label(alive[0])} scores better. {_why(run, summary)}"
    if len(alive) and len(out):
        yield f"Ruled out as the best: {join_model_names(run, out)}."


def _why(run: StudyRun, summary: pd.DataFrame) -> str:
    winner = run.label(run.winner)
    best = summary.index[0]
    if summary.splits[best] < summary.splits[run.winner]:
        return f"{run.label(best)} is not advised, as it has no result on some splits."
    if run.info.winner.by != "test":
        text = f"{winner} was picked on the training rows, so that the test stays fair"
        if not summary.could_be_best[run.winner]:
            text += f"; models=[{best}] would save {run.label(best)}"
        return f"{text}."
    if summary.test_score[run.winner] >= summary.test_score[best]:
        return f"{winner} has the best mean test score."
    return _explain_selection(run, summary)


def _explain_selection(run: StudyRun, summary: pd.DataFrame) -> str:
    """State which clause of the selection rule preferred the winner to the best mean test score."""
    best = summary.index[0]
    winner = run.label(run.winner)
    entry = run.info.models[run.winner]
    margin = run.info.margin
    difference = summary.test_score[best] - summary.test_score[run.winner]
    comparison = f"{run.label(best)} scores {number(difference)} better"
    if (entry.is_simple or entry.is_blind) and difference <= margin:
        within = f"within the margin of {format_margin(margin)}"
        return f"{comparison}, which is {within}, and {winner} is simpler."

    if entry.is_blend:
        low, high = _get_difference_interval(run, best, run.winner)
        if not np.isnan(low):
            comparison += f" (95 % interval {number(low)} to {number(high)})"
        return (
            f"{with_minus_signs(comparison)}; a single model replaces {winner} only if it is "
            f"clearly better, or better by more than {format_margin(LARGE_LEAD * margin)}."
        )

    blend = next((model for model in summary.index if run.info.models[model].is_blend), None)
    if blend is None or blend == best:
        return f"{comparison}."
    winner_low, _ = _get_difference_interval(run, run.winner, blend)
    best_low, _ = _get_difference_interval(run, best, blend)
    return with_minus_signs(
        f"{comparison}, but {winner} beats {run.label(blend)} more surely: the 95 % interval of "
        f"that difference starts at {number(winner_low, '+')}, against {number(best_low, '+')}."
    )


def _get_difference_interval(run: StudyRun, model: str, other: str) -> tuple[float, float]:
    """Return the confidence interval of `model`'s score minus `other`'s; higher is better."""
    pairs = run.select("comparisons", protocol=run.main_protocol)
    is_pair = pairs.model_a.isin([model, other]) & pairs.model_b.isin([model, other])
    (pair,) = pairs[is_pair].itertuples()
    if pair.model_a == model:
        return pair.ci_low, pair.ci_high
    return -pair.ci_high, -pair.ci_low


def in_counts(run: StudyRun) -> Iterator[str]:
    """What its labels get right, over the test rows of all splits."""
    if not run.classes or run.info.models[run.winner].is_blind:
        return
    lines = run.select("predictions", protocol=run.main_protocol, model=run.winner)
    is_right = lines.truth == lines.predicted
    caught = is_right.groupby(lines.truth).mean().sort_values(kind="stable")
    if len(run.classes) > 2:
        weighing = "Its labels weigh the classes equally. " if run.info.data.costs else ""
        yield (
            f"{weighing}Of 100 rows of a class, it finds from {100 * caught.iloc[0]:.0f} "
            f"(“{caught.index[0]}”) to {100 * caught.iloc[-1]:.0f} (“{caught.index[-1]}”)."
        )
        return

    positive = run.classes[1]
    if positive not in caught:
        return
    target = run.info.data.target
    text = f"Of 100 rows whose {target} is “{positive}”, it catches {100 * caught[positive]:.0f}"
    flagged = is_right[lines.predicted == positive]
    if len(flagged):
        text += f"; of 100 that it flags, {100 * flagged.mean():.0f} are “{positive}”"
    yield " ".join([f"{text}.", *_describe_thresholds(run)])


def _describe_thresholds(run: StudyRun) -> Iterator[str]:
    """State the decision threshold of the test predictions, and the saved model's if it differs.

    Each is derived from its own model's training rows.
    """
    if run.info.final is None or run.info.final.threshold is None:
        return
    saved = f"{run.info.final.threshold:.2g}"
    tested = list(dict.fromkeys(f"{value:.2g}" for value in sorted(run.info.test_thresholds)))
    if tested == [saved]:
        yield f"It flags from a probability of {saved}; miss_cost sets that."
        return

    if tested:
        span = " to ".join(dict.fromkeys([tested[0], tested[-1]]))
        yield f"That was measured at a probability threshold of {span}."
    else:  # formats up to 4 did not store them
        yield "That was measured at each split’s own threshold."
    yield f"The saved model, refitted on all rows, flags from {saved}; miss_cost sets that."


def against_last_value(run: StudyRun, summary: pd.DataFrame) -> Iterator[str]:
    """`summary` has the yardsticks too."""
    for model, row in summary.iterrows():
        if not run.info.models[model].is_yardstick or np.isnan(row.test_score):
            continue
        score = with_minus_signs(number(run.metric.shown(row.test_score)))
        repeating = f"repeating the last known {run.info.data.target} ({run.metric.label} {score})"
        if not row.could_be_best:
            yield f"The best model clearly beats {repeating}."
        elif row.lead < 0:
            yield f"No model clearly beats {repeating}."
        else:
            yield (
                f"Nothing beats {repeating}. If you know that value when you predict, use it, or "
                "add it to the table as a column. The advised model does without it."
            )


def against_baseline(run: JudgedRun) -> Iterator[str]:
    summary = run.select("summary", protocol=run.main_protocol).set_index("model")
    rows = run.select("baseline", protocol=run.main_protocol)
    if run.info.baseline is None or rows.empty:
        return
    rows = rows.sort_values("difference", ascending=False, kind="stable")
    better = rows.ci_low > 0
    worse = rows.ci_high < 0
    groups = {"clearly better": better, "cannot tell": ~(better | worse), "clearly worse": worse}
    parts = [
        f"{words}: {join_model_names(run, rows.model[mask])}"
        for words, mask in groups.items()
        if mask.any()
    ]
    line = f"Against the baseline, {run.label(run.info.baseline)}, {'; '.join(parts)}."
    undecided = [*rows.model[~(better | worse)], *([] if better.any() else [run.info.baseline])]
    if not summary.could_be_best[undecided].all():
        line += " This test is two-sided, and so stricter than ruling out."
    yield line
